#include "testing.hpp"

namespace test {
namespace {

namespace boundary = plait::boundary;

/// Not linear and not symmetric, and it tells each corner of the window from the others.
template <class Out, class T, int... Radius>
struct probe {
  PLAIT_FN Out operator()(plait::window<T, Radius...> u) const {
    const auto place = static_cast<Out>(u.index(0) % 7 + u.index(-1) % 5);
    return u((Radius * 0)...) * u(-Radius...) + 3 * u(Radius...) + 5 * u((Radius / 2)...) + place;
  }

  static dense expected(const dense& input, const axis_rules& rules) {
    return naive_stencil(input, {Radius...}, {Radius...}, rules, [](const neighbours& u, const index& at) {
      const auto place = static_cast<double>(at.front() % 7 + at.back() % 5);
      return u({(Radius * 0)...}) * u({-Radius...}) + 3 * u({Radius...}) + 5 * u({(Radius / 2)...}) + place;
    });
  }
};

/// A shape with at least half of each extent, which fills a GPU's tiles well.
index nearly(dice& rng, index most) {
  for (auto& extent : most) extent = rng.between(extent / 2 + 1, extent);
  return most;
}

/// Kernels for `sided` rules are compiled apart, so each kind is tested with both.
template <bool Sided, class Out, class T, int... Radius>
void check_probe(int rounds, const index& most) {
  constexpr int rank = sizeof...(Radius);
  dice rng(30 + rounds);
  for (int round = 0; round < rounds; ++round) {
    const axis_rules rules = round == 0 ? axis_rules(rank) : draw_rules<Sided>(rng, rank);
    CAPTURE(round);
    const large_shared_memory gpu(round % 4 != 3);
    scattered<T, rank> in(rng, round == 0 ? most : round % 2 == 0 ? nearly(rng, most) : rng.shape(most));
    const dense expected = probe<Out, T, Radius...>::expected(in.data, rules);
    scattered<Out, rank> out(rng, expected.shape);
    const auto e =
        plait::stencil<Radius...>(in.view(), probe<Out, T, Radius...>{}, boundary_for<rank, Sided>(rules));
    out.view() = e;
    CHECK(out.now() == expected);
    if constexpr (std::same_as<Out, T>) {
      if (rank < 3 || expected.shape != in.data.shape) continue;
      in.view() = e;
      CHECK(in.now() == expected);
    }
  }
}

TEST_CASE("a 1-D stencil is right for any length, layout and boundary") {
  check_probe<plain, float, float, 1>(40, {10'000});
  check_probe<sided, double, double, 7>(40, {5000});
}

TEST_CASE("a 1-D window may be longer than a block, the array or shared memory") {
  check_probe<plain, int, int, 1500>(20, {9000});
  check_probe<plain, int, int, 40'000>(12, {90'000});
}

TEST_CASE("a 2-D stencil is right for any shape, layout and boundary") {
  check_probe<plain, float, float, 1, 1>(60, {80, 300});
  check_probe<plain, int, std::uint8_t, 2, 5>(30, {50, 150});
  check_probe<sided, float, float, 9, 8>(20, {50, 150});
}

TEST_CASE("a 3-D stencil is right, and a radius of 0 gives batches and channels") {
  check_probe<plain, float, float, 1, 1, 1>(30, {12, 40, 140});
  check_probe<sided, int, std::int8_t, 1, 2, 0>(20, {60, 90, 5});
}

TEST_CASE("a 3-D stencil is right with a large radius, and along a long first axis") {
  check_probe<sided, double, double, 3, 2, 5>(is_device ? 80 : 12, {9, 40, 70});
  check_probe<plain, float, float, 1, 1, 1>(is_device ? 12 : 3, {140, 33, 65});
}

struct outer_difference {
  PLAIT_FN float operator()(plait::window<float, 1> u) const { return u(1) - u(-1); }
};

TEST_CASE("expressions fuse into both ends of a stencil") {
  dice rng(31);
  const index shape{9001};
  scattered<float, 1> a(rng, shape), b(rng, shape), c(rng, shape);
  const dense slope = naive_correlate(
      tabulate(shape, [&](const index& at) { return a.data[at] * b.data[at]; }), list({-1, 0, 1}), {{}});
  const auto e = c.view() + 0.5 * plait::stencil<1>(a.view() * b.view(), outer_difference{});
  CHECK(explain(c.view(), e).kernels() == 1);
  c.view() = e;
  CHECK(c.now() == tabulate(shape, [&](const index& at) { return c.data[at] + 0.5 * slope[at]; }));
}

struct coupled {
  PLAIT_FN cuda::std::tuple<float, int> operator()(plait::window<float, 1, 0> u,
                                                   plait::window<std::int16_t, 1, 0> v) const {
    return {u(-1, 0) + 2 * static_cast<float>(v(1, 0)), v(-1, 0) * v(0, 0)};
  }
};

TEST_CASE("a stencil may take several fields and return several") {
  dice rng(32);
  for (int round = 0; round < 12; ++round) {
    const index shape = rng.shape({70, 150});
    const axis_rules rules{{edge::wrap}, rng.rules(1)[0]};
    scattered<float, 2> u(rng, shape), first(rng, shape);
    scattered<std::int16_t, 2> v(rng, shape);
    scattered<int, 2> second(rng, shape);
    tie(first.view(), second.view()) =
        plait::stencil<1, 0>(zip(u.view(), v.view()), coupled{}, boundary_for<2>(rules));
    const auto row = [&](index at, int step) { return index{(at[0] + step + shape[0]) % shape[0], at[1]}; };
    CHECK(first.now() ==
          tabulate(shape, [&](const index& at) { return u.data[row(at, -1)] + 2 * v.data[row(at, 1)]; }));
    CHECK(second.now() == tabulate(shape, [&](const index& at) { return v.data[row(at, -1)] * v.data[at]; }));
  }
}

/// It takes one field as a whole window, one as a value, and one as a smaller window.
template <int... Radius>
struct leap {
  PLAIT_FN float operator()(plait::window<float, Radius...> u, float old,
                            plait::window<std::int16_t, Radius / 2 ...> medium) const {
    return u(Radius...) + 2 * u(-Radius...) - old + static_cast<float>(medium(-Radius / 2 ...));
  }
};

template <int... Radius>
void check_leap(const index& most) {
  constexpr int rank = sizeof...(Radius);
  dice rng(33);
  for (int round = 0; round < (is_device ? 80 : 8); ++round) {
    CAPTURE(round);
    const large_shared_memory gpu(round % 4 != 3);
    const index shape = round % 4 == 1 ? rng.shape(most) : nearly(rng, most);
    const axis_rules rules = rng.sided_rules(rank, true), beside = rng.rules_beside(rules);
    scattered<float, rank> u(rng, shape), old(rng, shape);
    scattered<std::int16_t, rank> medium(rng, shape);
    const auto e = plait::stencil<Radius...>(
        zip(u.view(), old.view(), medium.view()), leap<Radius...>{},
        boundary::per_field(sided_boundary_for<rank>(rules), sided_boundary_for<rank>(rules),
                            sided_boundary_for<rank>(beside)));
    CHECK(explain(old.view(), e).temporary_bytes() == 0);
    old.view() = e;

    const dense met =
        naive_stencil(medium.data, {Radius...}, {Radius...}, beside,
                      [](const neighbours& v, const index& /*at*/) { return v({-Radius / 2 ...}); });
    CHECK(old.now() ==
          naive_stencil(u.data, {Radius...}, {Radius...}, rules, [&](const neighbours& v, const index& at) {
            return v({Radius...}) + 2 * v({-Radius...}) - old.data[at] + met[at];
          }));
  }
}

TEST_CASE(
    "each field has its own radius and boundary, and one that is taken as a value may be the destination") {
  check_leap<2, 1>({70, 300});
  check_leap<4, 2, 3>({10, 40, 100});
}

struct three_windows {
  using field = plait::window<float, 3, 2, 1>;
  PLAIT_FN float operator()(field u, field v, field w) const {
    return u(3, -2, 1) + 2 * v(0, 0, 0) + 3 * v(-3, 2, -1) + 5 * w(1, -1, 1);
  }
};

TEST_CASE("three fields with deep windows are each read beyond the centre") {
  dice rng(35);
  for (int round = 0; round < (is_device ? 40 : 8); ++round) {
    CAPTURE(round);
    const large_shared_memory gpu;
    axis_rules rules = rng.sided_rules(3);
    for (auto& rule : rules) {
      for (edge* kind : {&rule.kind, &rule.high_kind})
        *kind = round % 4 != 3 && (*kind < edge::valid || *kind == edge::odd) ? edge::constant : *kind;
    }
    scattered<float, 3> u(rng, nearly(rng, {14, 60, 130})), v(rng, u.data.shape);
    const auto of = [&](const dense& cells, const auto& f) {
      return naive_stencil(cells, {3, 2, 1}, {3, 2, 1}, rules,
                           [&](const neighbours& n, const index& /*at*/) { return f(n); });
    };
    const dense others = of(v.data, [](const neighbours& n) {
      return 2 * n({0, 0, 0}) + 3 * n({-3, 2, -1}) + 5 * n({1, -1, 1}) + 1000;
    });
    const dense first = of(u.data, [](const neighbours& n) { return n({3, -2, 1}); });
    scattered<float, 3> out(rng, first.shape);
    out.view() = plait::stencil<3, 2, 1>(zip(u.view(), v.view(), v.view()), three_windows{},
                                         sided_boundary_for<3>(rules));
    // A cell that is held still lacks the 1000.
    CHECK(out.now() == tabulate(first.shape, [&](const index& at) {
            return first[at] + (others[at] > 500 ? others[at] - 1000 : 0);
          }));
  }
}

TEST_CASE("an expression fuses into both ends of a 3-D stencil") {
  dice rng(34);
  using rule = probe<float, float, 2, 1, 1>;
  for (int round = 0; round < 6; ++round) {
    CAPTURE(round);
    const index shape = nearly(rng, {6, 50, round < 5 ? 100 : 4});
    const axis_rules rules = rng.sided_rules(3, true);
    scattered<float, 3> a(rng, shape), b(rng, shape);
    const dense inner =
        rule::expected(tabulate(shape, [&](const index& at) { return a.data[at] + 1; }), rules);
    b.view() = b.view() - plait::stencil<2, 1, 1>(a.view() + 1, rule{}, sided_boundary_for<3>(rules));
    CHECK(b.now() == tabulate(shape, [&](const index& at) { return b.data[at] - inner[at]; }));
  }
}

struct add_left_count {
  PLAIT_FN int operator()(plait::window<int, 1> count, plait::window<complex64, 1> z) const {
    return count(-1) + static_cast<int>(z(1).imag());
  }
};

TEST_CASE("a stencil and iterate take complex fields beside others") {
  const vector<int> counts{1, 2, 3};
  const vector<complex64> z{{0, 10}, {0, 20}, {0, 30}};
  CHECK(values_of(plait::stencil<1>(zip(counts, z), add_left_count{}, boundary::fixed)) == list({1, 31, 3}));
  CHECK(values_of(plait::iterate<1>(zip(counts, z), add_left_count{}, 2)) == list({20, 50, 31}));
}

#ifndef PLAIT_TEST_EMULATED

TEST_CASE("a stencil may overwrite its input") {
  vector<float> u = plait::iota<float>(20'000);
  const float* const before = u.data();
  u = plait::stencil<1>(u, outer_difference{}, boundary::nearest);
  CHECK(u.data() == before);
  CHECK(values_of(u) == tabulate({20'000}, [](const index& at) { return at[0] % 19'999 == 0 ? 1 : 2; }));
}

TEST_CASE("a lambda can take the whole window, and is called for real cells only") {
  const vector<int> v{3, 1, 2};
  const int* const cells = v.data();
  const auto digits = [cells] PLAIT_FN(plait::window<int, 1> u) {
    const auto all = u.to_array();
    return 1000 * cells[u.index(0) + 1] + 100 * all[0] + 10 * all[1] + all[2];
  };
  CHECK(values_of(plait::stencil<1>(v, digits, boundary::fixed)) == list({3, 2312, 2}));
}

TEST_CASE("a debug build catches a read beyond the radius") {
  const plait::vector<int, plait::host> v{1, 2, 3};
  CHECK_THROWS_WITH_AS(eval(plait::stencil<1>(v, [](plait::window<int, 1> u) { return u(2); })),
                       "plait::window: offset (2,) is beyond the radius (1,)", plait::index_error);
}

#endif

}  // namespace
}  // namespace test
