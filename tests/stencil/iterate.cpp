#include "testing.hpp"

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
template <int... Radius>
void check_scramble(int rounds, const index& large, const index& most, int most_steps) {
  constexpr int rank = sizeof...(Radius);
  dice rng(70 + rounds);
  for (int round = 0; round < (is_device ? rounds : rounds / 3); ++round) {
    const axis_rules rules = rng.rules(rank, true);
    const int steps = round == 0 ? 5 : static_cast<int>(rng.between(0, most_steps));
    CAPTURE(round);
    scattered<int, rank> in(rng, round == 0 ? large : rng.shape(most)), out(rng, in.data.shape);
    auto& destination = round % 2 == 0 ? out : in;
    destination.view() =
        plait::iterate<Radius...>(in.view(), scramble<Radius...>{}, steps, boundary_for<rank>(rules));
    CHECK(destination.now() == scramble<Radius...>::expected(in.data, steps, rules));
  }
}

TEST_CASE("1-D steps are right for any count and boundary, also in place") {
  check_scramble<2>(30, {5000}, {2200}, 150);
}

TEST_CASE("2-D steps are right for any count and boundary, also in place") {
  check_scramble<1, 1>(30, {270, 290}, {140, 150}, 45);
  check_scramble<3, 2>(12, {230, 250}, {100, 130}, 25);
}

TEST_CASE("3-D steps are right for any count and boundary, also in place") {
  check_scramble<1, 1, 1>(14, {28, 60, 60}, {20, 36, 36}, 9);
}

/// Only a large grid has its steps cached on the host, or its planes streamed on a GPU, so this calls those kernels
/// itself.
template <class Destination, class Iterate>
void assign_as_if_large(const Destination& destination, const Iterate& e) {
  namespace detail = plait::detail;
  const auto& op = detail::node_of(e).op;
  const auto input = detail::nth<0>(detail::node_of(e).children);
  using rule = decltype(op.rule.one_step);
  const auto run = [&](const auto& several) {
    const auto steps = detail::make_stencil<typename Iterate::value_type>(op.name, several, op.halo, input);
    run_kernel(typename Destination::space{}, detail::node_of(destination), placeholder_for(steps), steps);
  };
  const detail::temporal_block_rule<rule> blocked{op.rule.one_step, static_cast<int>(op.rule.steps)};
  if constexpr (Iterate::rank < 3) {
    run(blocked);
  } else if constexpr (detail::gpu_space<typename Destination::space>) {
    using layout =
        typename detail::streamed_steps<rule, detail::value_of<std::remove_const_t<decltype(input)>>>::layout;
    const large_shared_memory gpu;
    run(detail::streamed_steps_rule<rule, layout>{blocked});
  } else {
    destination = e;
  }
}

index draw_streamed_shape(dice& rng) {
  const auto side = [&] { return rng.one_in(2) ? rng.between(4, 12) : rng.between(56, 66); };
  return {rng.between(4, 14), side(), rng.one_in(4) ? rng.between(118, 125) : side()};
}

template <int... Radius>
void check_streamed(int rounds, int most_steps) {
  dice rng(72 + rounds);
  for (int round = 0; round < (is_device ? 4 * rounds : rounds); ++round) {
    CAPTURE(round);
    const axis_rules rules = rng.rules(3, true);
    const int steps = static_cast<int>(rng.between(2, most_steps));
    scattered<int, 3> in(rng, draw_streamed_shape(rng)), out(rng, in.data.shape);
    assign_as_if_large(out.view(), plait::iterate<Radius...>(in.view(), scramble<Radius...>{}, steps,
                                                             boundary_for<3>(rules)));
    CHECK(out.now() == scramble<Radius...>::expected(in.data, steps, rules));
  }
}

TEST_CASE("the steps of a large 3-D grid are right at every kind of edge") { check_streamed<1, 1, 1>(24, 3); }

struct drift {
  PLAIT_FN std::int16_t operator()(plait::window<std::int16_t, 1, 0, 1> u,
                                   plait::window<std::uint8_t, 1, 0, 0> source) const {
    return static_cast<std::int16_t>((u(-1, 0, 0) + 2 * u(1, 0, 1) + 3 * u(0, 0, -1) + source(1, 0, 0)) %
                                     101);
  }
};

TEST_CASE("the steps of a large 3-D grid may read a field that does not evolve") {
  dice rng(73);
  for (int round = 0; round < (is_device ? 60 : 10); ++round) {
    CAPTURE(round);
    const axis_rules rules = rng.rules(3, true);
    scattered<std::int16_t, 3> u(rng, draw_streamed_shape(rng)), out(rng, u.data.shape);
    scattered<std::uint8_t, 3> source(rng, u.data.shape);
    assign_as_if_large(out.view(), plait::iterate<1, 0, 1>(zip(u.view(), source.view()), drift{}, 2,
                                                           boundary_for<3>(rules)));
    const auto apply = [&](const dense& cells, const auto& f) {
      return naive_stencil(cells, {1, 0, 1}, {1, 0, 1}, rules, f);
    };
    const dense added =
        apply(source.data, [](const neighbours& v, const index& /*at*/) { return v({1, 0, 0}); });
    const auto step = [&](const neighbours& v, const index& at) {
      return std::fmod(v({-1, 0, 0}) + 2 * v({1, 0, 1}) + 3 * v({0, 0, -1}) + added[at], 101);
    };
    CHECK(out.now() == apply(apply(u.data, step), step));
  }
}

TEST_CASE("the steps of a large 2-D grid are right at every kind of edge, and where tiles meet") {
  dice rng(74);
  for (int round = 0; round < (is_emulated ? 4 : 24); ++round) {
    CAPTURE(round);
    const axis_rules rules = rng.rules(2, true);
    const int steps = static_cast<int>(rng.between(2, 4));
    const index shape = round % 12 == 11 ? index{135, 1030} : index{rng.between(13, 30), rng.between(9, 40)};
    scattered<int, 2> in(rng, shape), out(rng, shape);
    assign_as_if_large(out.view(),
                       plait::iterate<3, 2>(in.view(), scramble<3, 2>{}, steps, boundary_for<2>(rules)));
    CHECK(out.now() == scramble<3, 2>::expected(in.data, steps, rules));
  }
}

TEST_CASE("the steps of a large grid share trips through memory") {
  const vector<int> one{1};
  const auto square = plait::iterate<1, 1>(broadcast_to(one, 8192, 8192), scramble<1, 1>{}, 32);
  const auto cube = plait::iterate<1, 1, 1>(broadcast_to(one, 512, 512, 512), scramble<1, 1, 1>{}, 12);
  CHECK(explain(square).kernels() <= 4);
  CHECK(explain(cube).kernels() == (plait::detail::gpu_space<space> ? 4 : 12));
}

TEST_CASE("a radius too large for several steps in a kernel works one step at a time") {
  check_scramble<40>(8, {5000}, {300}, 5);
}

struct leapfrog {
  using real = plait::window<float, 1, 1>;
  PLAIT_FN cuda::std::tuple<float, float> operator()(real u, real old,
                                                     plait::window<std::uint8_t, 1, 1> medium) const {
    const float sum = u(-1, 0) + 2 * u(0, 1) + old(1, -1) + static_cast<float>(medium(-1, 1));
    return {static_cast<float>(static_cast<int>(sum) % 50), u(0, 0)};
  }
};

TEST_CASE("several fields evolve beside a read-only one") {
  dice rng(71);
  for (int round = 0; round < 10; ++round) {
    const index shape = round == 0 ? index{90, 270} : rng.shape({70, 140});
    const axis_rules rules = rng.rules(2, true);
    const int steps = static_cast<int>(rng.between(1, 14));
    scattered<float, 2> u(rng, shape), old(rng, shape);
    scattered<std::uint8_t, 2> medium(rng, shape);
    const auto e = plait::iterate<1, 1>(zip(u.view(), old.view(), medium.view()), leapfrog{}, steps,
                                        boundary_for<2>(rules));
    CHECK(explain(zip(u.view(), old.view()), e).temporary_bytes() == 2 * 4 * size_of(shape));
    tie(u.view(), old.view()) = e;

    const auto shifted = [&](const dense& field, const index& offset) {
      return naive_stencil(field, {1, 1}, {1, 1}, rules,
                           [&](const neighbours& v, const index& /*at*/) { return v(offset); });
    };
    const dense zeros = tabulate(shape, [](const index& /*at*/) { return 0; });
    const dense moves = naive_stencil(zeros, {1, 1}, {1, 1}, rules,
                                      [](const neighbours& /*v*/, const index& /*at*/) { return 1; });
    dense now = u.data;
    dense before = old.data;
    for (int step = 0; step < steps; ++step) {
      const std::array terms{shifted(now, {-1, 0}), shifted(now, {0, 1}), shifted(before, {1, -1}),
                             shifted(medium.data, {-1, 1})};
      before = tabulate(shape, [&](const index& at) { return moves[at] == 1 ? now[at] : before[at]; });
      now = tabulate(shape, [&](const index& at) {
        return moves[at] == 1 ? std::fmod(terms[0][at] + 2 * terms[1][at] + terms[2][at] + terms[3][at], 50)
                              : now[at];
      });
    }
    CHECK(u.now() == now);
    CHECK(old.now() == before);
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
