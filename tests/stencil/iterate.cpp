#include "differential.hpp"

namespace test {
namespace {

namespace boundary = plait::boundary;

/// A rule that stays in range for ever, and in which a wrong neighbour, place or step shows.
template <int... Radius>
struct scramble {
  PLAIT_FN int operator()(plait::window<int, Radius...> u) const {
    const int when_and_where = static_cast<int>(u.step() + u.index(0) + 2 * u.index(-1));
    return (u((Radius * 0)...) + 2 * u(-Radius...) + 5 * u(Radius...) + 7 * u((-Radius / 2)...) +
            when_and_where) %
           101;
  }

  static dense expected(dense cells, int steps, const axis_rules& rules) {
    for (int step = 0; step < steps; ++step) {
      cells =
          naive_stencil(cells, {Radius...}, {Radius...}, rules, [&](const neighbours& u, const index& at) {
            const auto when_and_where = static_cast<double>(step + at.front() + 2 * at.back());
            return std::fmod(u({(Radius * 0)...}) + 2 * u({-Radius...}) + 5 * u({Radius...}) +
                                 7 * u({(-Radius / 2)...}) + when_and_where,
                             101);
          });
    }
    return cells;
  }
};

/// The first round has inner tiles as well as edges.
template <bool Sided, int... Radius>
void check_scramble(int rounds, const index& large, const index& most, int most_steps) {
  constexpr int rank = sizeof...(Radius);
  dice rng(70 + rounds);
  for (int round = 0; round < (is_device ? rounds : rounds / 3); ++round) {
    const axis_rules rules = draw_rules<Sided>(rng, rank, true);
    const int steps = round == 0 ? 5 : static_cast<int>(rng.between(0, most_steps));
    CAPTURE(round);
    scattered<int, rank> in(rng, round == 0 ? large : rng.shape(most)), out(rng, in.data.shape);
    auto& destination = round % 2 == 0 ? out : in;
    destination.view() =
        plait::iterate<Radius...>(in.view(), scramble<Radius...>{}, steps, boundary_for<rank, Sided>(rules));
    CHECK(destination.now() == scramble<Radius...>::expected(in.data, steps, rules));
  }
}

TEST_CASE("1-D steps are right for any count and boundary, also in place") {
  check_scramble<sided, 2>(30, {5000}, {2200}, 150);
}

TEST_CASE("2-D steps are right for any count and boundary, also in place") {
  check_scramble<plain, 1, 1>(30, {270, 290}, {140, 150}, 45);
  check_scramble<sided, 3, 2>(12, {230, 250}, {100, 130}, 25);
}

TEST_CASE("3-D steps are right for any count and boundary, also in place") {
  check_scramble<plain, 1, 1, 1>(14, {28, 60, 60}, {20, 36, 36}, 9);
}

/// Only a large grid has its steps cached on the host, or its planes streamed on a GPU, so this calls those kernels
/// itself. The host's is given tiles and buffers of any size that it allows.
template <class Destination, class Iterate>
void assign_as_if_large(dice& rng, const Destination& destination, const Iterate& e) {
  namespace detail = plait::detail;
  const auto& op = detail::node_of(e).op;
  const auto input = detail::nth<0>(detail::node_of(e).children);
  using rule = decltype(op.rule.one_step);
  using in = detail::value_of<std::remove_const_t<decltype(input)>>;
  const auto node = [&](const auto& several) {
    return detail::make_stencil<typename Iterate::value_type>(op.name, several, op.halo, input);
  };
  const auto run = [&](const auto& steps) {
    run_kernel(space{}, detail::node_of(destination), placeholder_for(steps), steps);
  };
  const detail::temporal_block_rule<rule> blocked{op.rule.one_step, static_cast<int>(op.rule.steps)};
  if constexpr (!detail::gpu_space<space>) {
    const auto steps = node(blocked);
    if (rng.one_in(4)) return run(steps);
    auto outputs = steps.shape;
    for (auto& extent : outputs) extent = rng.one_in(2) ? extent : rng.between(extent / 3 + 1, extent);
    const auto planes = detail::cached_steps<rule, in>::least_planes(blocked.steps) + rng.between(0, 3);
    run_skewed_tiles(detail::node_of(destination), placeholder_for(steps), steps, outputs, planes);
  } else if constexpr (Iterate::rank < 3) {
    run(node(blocked));
  } else {
    const large_shared_memory gpu;
    run(node(detail::streamed_steps_rule<rule>{blocked}));
  }
}

/// A round of the differential test for those kernels.
template <bool Sided, int... Radius>
void check_as_if_large(dice& rng, const index& shape, int most_steps) {
  constexpr int rank = sizeof...(Radius);
  const axis_rules rules = draw_rules<Sided>(rng, rank, true);
  const int steps = static_cast<int>(rng.between(2, most_steps));
  trial<int, rank> t(rng, shape);
  const auto in = t.draw(shape, 0, 100);
  auto out = t.destination(shape);
  assign_as_if_large(
      rng, out.view(),
      plait::iterate<Radius...>(in.view, scramble<Radius...>{}, steps, boundary_for<rank, Sided>(rules)));
  CHECK(out.now() == scramble<Radius...>::expected(in.data, steps, rules));
}

index draw_streamed_shape(dice& rng) {
  const auto side = [&] { return rng.one_in(2) ? rng.between(4, 12) : rng.between(28, 46); };
  return {rng.between(4, 14), rng.one_in(6) ? rng.between(78, 90) : side(),
          rng.one_in(4) ? rng.between(62, 72) : side()};
}

TEST_CASE("differential: the steps of a large 3-D grid") {
  dice rng(96);
  for (int round = 0; round < (is_device ? 96 : 24); ++round) {
    CAPTURE(round);
    check_as_if_large<plain, 1, 1, 1>(rng, draw_streamed_shape(rng), 4);
  }
}

/// Rules for another field that let several steps share a kernel.
axis_rules wrapping_as(const axis_rules& rules, dice& rng) {
  const auto wraps = [](const axis_rule& rule) { return rule.kind == edge::wrap; };
  axis_rules beside = rng.rules_beside(rules);
  while (!std::ranges::equal(rules, beside, {}, wraps, wraps)) beside = rng.rules_beside(rules);
  return beside;
}

struct drift {
  PLAIT_FN std::int16_t operator()(plait::window<std::int16_t, 1, 0, 1> u,
                                   plait::window<std::int8_t, 1, 1, 1> source) const {
    return static_cast<std::int16_t>((u(-1, 0, 0) + 2 * u(1, 0, 1) + 3 * u(0, 0, -1) + source(1, 1, -1)) %
                                     101);
  }
};

TEST_CASE("the steps of a large 3-D grid may read a field that does not evolve") {
  dice rng(73);
  for (int round = 0; round < (is_device ? 120 : 10); ++round) {
    CAPTURE(round);
    const axis_rules rules = rng.sided_rules(3, true), beside = wrapping_as(rules, rng);
    scattered<std::int16_t, 3> u(rng, draw_streamed_shape(rng)), out(rng, u.data.shape);
    scattered<std::int8_t, 3> source(rng, u.data.shape);
    assign_as_if_large(rng, out.view(),
                       plait::iterate<1, 1, 1>(
                           zip(u.view(), source.view()), drift{}, 2,
                           boundary::per_field(sided_boundary_for<3>(rules), sided_boundary_for<3>(beside))));
    const auto apply = [&](const dense& cells, const auto& f) {
      return naive_stencil(cells, {1, 1, 1}, {1, 1, 1}, rules, f);
    };
    const dense added = naive_stencil(source.data, {1, 1, 1}, {1, 1, 1}, beside,
                                      [](const neighbours& v, const index& /*at*/) { return v({1, 1, -1}); });
    const auto step = [&](const neighbours& v, const index& at) {
      return std::fmod(v({-1, 0, 0}) + 2 * v({1, 0, 1}) + 3 * v({0, 0, -1}) + added[at], 101);
    };
    CHECK(out.now() == apply(apply(u.data, step), step));
  }
}

struct echo {
  PLAIT_FN cuda::std::tuple<int, int> operator()(plait::window<int, 1, 1, 1> u, int old) const {
    return {(u(-1, 0, 0) + 2 * u(1, 1, -1) + old) % 101, u(0, 0, 0)};
  }
};

TEST_CASE("the steps of a large 3-D grid may evolve a field that is taken as a value") {
  dice rng(76);
  for (int round = 0; round < (is_device ? 120 : 6); ++round) {
    CAPTURE(round);
    const axis_rules odd_meets_constant{{edge::nearest}, {edge::odd, 60}, {edge::constant, 7}};
    const axis_rules rules = round == 0 ? odd_meets_constant : rng.sided_rules(3, true);
    const index shape = draw_streamed_shape(rng);
    scattered<int, 3> u(rng, shape), old(rng, shape), next(rng, shape), next_old(rng, shape);
    assign_as_if_large(
        rng, zip(next.view(), next_old.view()),
        plait::iterate<1, 1, 1>(zip(u.view(), old.view()), echo{}, 3, sided_boundary_for<3>(rules)));
    dense now = u.data;
    dense before = old.data;
    for (int step = 0; step < 3; ++step) {
      dense after =
          naive_stencil(now, {1, 1, 1}, {1, 1, 1}, rules, [&](const neighbours& v, const index& at) {
            return std::fmod(v({-1, 0, 0}) + 2 * v({1, 1, -1}) + before[at], 101);
          });
      before = naive_stencil(before, {1, 1, 1}, {1, 1, 1}, rules,
                             [&](const neighbours& /*v*/, const index& at) { return now[at]; });
      now = std::move(after);
    }
    CHECK(next.now() == now);
    CHECK(next_old.now() == before);
  }
}

TEST_CASE("differential: the steps of a large 2-D grid") {
  dice rng(74);
  for (int round = 0; round < (is_emulated ? 4 : 24); ++round) {
    CAPTURE(round);
    const index shape = round % 12 == 11 ? index{135, 1030} : index{rng.between(13, 60), rng.between(9, 40)};
    check_as_if_large<sided, 3, 2>(rng, shape, 4);
  }
}

#ifdef PLAIT_TEST_HOST

TEST_CASE("differential: the host's buffers slide along a tile of any rank") {
  dice rng(75);
  for (int round = 0; round < 40; ++round) {
    CAPTURE(round);
    check_as_if_large<sided, 2>(rng, {rng.between(33, 300)}, 16);
    check_as_if_large<sided, 0, 1>(rng, {rng.between(1, 9), rng.between(6, 20)}, 5);
    check_as_if_large<plain, 1, 1, 1>(rng, {rng.between(7, 50), rng.between(7, 10), rng.between(7, 10)}, 6);
  }
}

#endif

TEST_CASE("the steps of a large grid share trips through memory") {
  const vector<int> one{1};
  const auto square = plait::iterate<1, 1>(broadcast_to(one, 8192, 8192), scramble<1, 1>{}, 32);
  const auto cube = plait::iterate<1, 1, 1>(broadcast_to(one, 512, 512, 512), scramble<1, 1, 1>{}, 12);
  CHECK(explain(square).kernels() <= 4);
  if constexpr (plait::detail::gpu_space<space>) {
    CHECK(explain(cube).kernels() == 3);
  } else {
    CHECK(explain(cube).kernels() == (plait::detail::thread_count() < 8 ? 12 : 2));
  }
}

TEST_CASE("a radius too large for several steps in a kernel works one step at a time") {
  check_scramble<plain, 40>(8, {5000}, {300}, 5);
}

struct leapfrog {
  using real = plait::window<float, 1, 1>;
  PLAIT_FN cuda::std::tuple<float, float> operator()(real u, real old,
                                                     plait::window<std::int8_t, 1, 1> medium) const {
    const float sum = u(-1, 0) + 2 * u(0, 1) + old(1, -1) + static_cast<float>(medium(-1, 1));
    return {static_cast<float>(static_cast<int>(sum) % 50), u(0, 0)};
  }
};

TEST_CASE("several fields evolve beside a read-only one, each under its own boundary") {
  dice rng(71);
  for (int round = 0; round < (is_device ? 60 : 10); ++round) {
    CAPTURE(round);
    const index shape = round == 0 ? index{90, 270} : rng.shape({70, 140});
    const axis_rules rules = rng.sided_rules(2, true), old_rules = wrapping_as(rules, rng),
                     medium_rules = round % 5 == 4 ? rng.rules_beside(rules) : wrapping_as(rules, rng);
    const int steps = static_cast<int>(rng.between(1, 14));
    scattered<float, 2> u(rng, shape), old(rng, shape);
    scattered<std::int8_t, 2> medium(rng, shape);
    const auto e = plait::iterate<1, 1>(
        zip(u.view(), old.view(), medium.view()), leapfrog{}, steps,
        boundary::per_field(sided_boundary_for<2>(rules), sided_boundary_for<2>(old_rules),
                            sided_boundary_for<2>(medium_rules)));
    CHECK(explain(zip(u.view(), old.view()), e).temporary_bytes() == 2 * 4 * size_of(shape));
#ifdef PLAIT_TEST_HOST
    scattered<float, 2> cached_u(rng, shape), cached_old(rng, shape);
    const bool can_cache = steps < std::ranges::min(shape) && round % 5 != 4;
    if (can_cache) assign_as_if_large(rng, zip(cached_u.view(), cached_old.view()), e);
#endif
    tie(u.view(), old.view()) = e;

    const auto apply = [](const dense& field, const axis_rules& own, const auto& f) {
      return naive_stencil(field, {1, 1}, {1, 1}, own, f);
    };
    const dense added =
        apply(medium.data, medium_rules, [](const neighbours& v, const index& /*at*/) { return v({-1, 1}); });
    dense now = u.data;
    dense before = old.data;
    for (int step = 0; step < steps; ++step) {
      const dense past =
          apply(before, old_rules, [](const neighbours& v, const index& /*at*/) { return v({1, -1}); });
      before = apply(before, old_rules, [&](const neighbours& /*v*/, const index& at) { return now[at]; });
      now = apply(now, rules, [&](const neighbours& v, const index& at) {
        return std::fmod(v({-1, 0}) + 2 * v({0, 1}) + past[at] + added[at], 50);
      });
    }
    CHECK(u.now() == now);
    CHECK(old.now() == before);
#ifdef PLAIT_TEST_HOST
    if (can_cache) CHECK((cached_u.now() == now && cached_old.now() == before));
#endif
  }
}

#ifndef PLAIT_TEST_EMULATED

struct heat {
  PLAIT_FN float operator()(plait::window<float, 1, 1> u) const {
    return 0.6F * u(0, 0) + 0.1F * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

TEST_CASE("the result has the very bits of single steps") {
  matrix<float> single = plait::random_uniform<float>(1, is_device ? 400 : 70, is_device ? 390 : 150);
  const matrix<float> at_once = plait::iterate<1, 1>(single, heat{}, 31, boundary::reflect);
  for (int step = 0; step < 31; ++step) single = plait::stencil<1, 1>(single, heat{}, boundary::reflect);
  CHECK(values_of(at_once) == values_of(single));
}

struct add_left {
  PLAIT_FN int operator()(plait::window<int, 50> u, plait::window<int, 50> source) const {
    return u(-1) + source(0);
  }
};

TEST_CASE("the destination may also be a read-only field, or be read by the expression around") {
  const vector<int> u{1, 0, 0, 0};
  vector<int> v{0, 10, 100, 1000};
  const auto after = [&](int steps) { return plait::iterate<50>(zip(u, v), add_left{}, steps); };
  CHECK(explain(v, after(9)).temporary_bytes() == 2 * 16);
  v = after(3);
  CHECK(values_of(v) == list({0, 10, 110, 1111}));
  vector<int> w{1, 2, 3, 4};
  w = w + after(3);
  CHECK(values_of(w) == list({1, 12, 123, 1236}));
}

TEST_CASE("a negative count or a shrinking boundary throws") {
  const matrix<float> u{{1}};
  CHECK_THROWS_WITH_AS((plait::iterate<1, 1>(u, heat{}, -2)), "plait::iterate: the step count -2 is negative",
                       plait::value_error);
  CHECK_THROWS_AS((plait::iterate<1, 1>(u, heat{}, 2, boundary::per_axis(boundary::wrap, boundary::valid))),
                  plait::value_error);
}

#endif

}  // namespace
}  // namespace test
