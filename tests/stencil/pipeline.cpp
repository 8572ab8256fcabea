#include <sstream>

#include "differential.hpp"

namespace test {
namespace {

namespace boundary = plait::boundary;
using plait::range;

/// Not linear and not symmetric, and it uses its index. Its values stay small whole numbers.
template <class T, int... Radius>
struct mixer {
  int bias = 0;

  PLAIT_FN T operator()(plait::window<T, Radius...> u) const {
    const auto mixed = u((Radius * 0)...) * u(-Radius...) + 3 * u(Radius...);
    return static_cast<T>((static_cast<int>(mixed) + u.index(0) % 7 + u.index(-1) % 5 + bias) % 11);
  }

  [[nodiscard]] dense of(const dense& input, const axis_rules& rules) const {
    return naive_stencil(input, {Radius...}, {Radius...}, rules, [&](const neighbours& u, const index& at) {
      const double mixed = u({(Radius * 0)...}) * u({-Radius...}) + 3 * u({Radius...});
      return static_cast<double>((static_cast<int>(mixed) + at.front() % 7 + at.back() % 5 + bias) % 11);
    });
  }
};

dense combined(const dense& a, const dense& b, double (*f)(double, double)) {
  return tabulate(a.shape, [&](const index& at) { return f(a[at], b[at]); });
}
dense plus(const dense& a, const dense& b) {
  return combined(a, b, [](double x, double y) { return x + y; });
}
dense times(const dense& a, const dense& b) {
  return combined(a, b, [](double x, double y) { return x * y; });
}

std::string text(const plait::plan& steps) { return (std::ostringstream() << steps).str(); }

/// One graph of every kind of step. Chance decides which of its stages are equal, wrap, or are too wide to fuse.
template <class T, int... Radius>
void check_random_graphs(unsigned seed) {
  constexpr int rank = sizeof...(Radius);
  int fused = 0;
  int cut = 0;
  run_trials<T, rank>(seed, [&](trial<T, rank>& t) {
    const axis_rules usual = t.rng.sided_rules(rank, true);
    const auto rules = [&] { return t.rng.one_in(3) ? t.rng.sided_rules(rank, true) : usual; };
    const axis_rules r1 = rules(), r2 = rules(), r3 = rules(),
                     r4 = t.rng.one_in(4) ? t.rng.sided_rules(rank) : rules();
    const auto a = t.draw(), b = t.rng.one_in(2) ? a : t.draw();
    const auto w =
        t.draw(t.rng.one_in(3) ? index(rank, 3) : t.rng.shape(index(rank, rank == 1 ? 70 : 9)), 0, 1);
    const mixer<T, Radius...> f{1}, g{static_cast<int>(t.rng.between(1, 2))};
    const auto radius = t.rng.between(0, 2);
    if (size_of(w.data.shape) == 0) return;

    const auto x = plait::stencil<Radius...>(a.view, f, sided_boundary_for<rank>(r1));
    const auto y = plait::stencil<Radius...>(b.view, g, sided_boundary_for<rank>(r2));
    const auto z = correlate(x * y + a.view, w.view, sided_boundary_for<rank>(r3));
    const auto e = box_sum(z + x, radius, sided_boundary_for<rank>(r4));
    const dense xs = f.of(a.data, r1);
    const dense zs = naive_correlate(plus(times(xs, g.of(b.data, r2)), a.data), w.data, r3);
    t.check(e, naive_box_sum(plus(zs, xs), index(rank, radius), r4));
    (explain(e).kernels() == 1 ? fused : cut) += 1;
  });
  CHECK(fused > 3);
  CHECK(cut > 3);
}

TEST_CASE("random pipelines give what their stages give one at a time") {
  check_random_graphs<float, 1, 2>(1);
#if PLAIT_TEST_WIDE && defined(PLAIT_TEST_DEVICE)
  check_random_graphs<std::int64_t, 3>(2);
#endif
}

/// While this lasts, a GPU streams every pipeline that it can, though only those of large grids pay.
struct slow_launches {
  slow_launches() = default;
  slow_launches(const slow_launches&) = delete;
  slow_launches& operator=(const slow_launches&) = delete;
  ~slow_launches() { plait::detail::tuning::stage_launch_time = usual; }
  double usual = std::exchange(plait::detail::tuning::stage_launch_time, 1e9);
};

/// Planes of a few tiles, or of one, and now and then several columns of them.
index draw_grid(dice& rng) {
  if (!plait::detail::gpu_space<space>)
    return {rng.between(16, 22), rng.between(16, 24), rng.one_in(6) ? 130 : rng.between(16, 24)};
  if (rng.one_in(6)) return {rng.between(65, 80), rng.between(18, 26), rng.between(36, 44)};
  return {rng.between(1, 8), rng.between(16, 60),
          rng.one_in(4) ? rng.between(120, 140) : rng.between(40, 70)};
}

TEST_CASE("differential: pipelines in three dimensions are stored, sliced and reduced") {
  dice rng(6);
  const slow_launches always;
  int fused = 0;
  const int rounds = is_device ? 240 : 36;
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    const large_shared_memory gpu(round % 10 != 9);
    const axis_rules usual = rng.sided_rules(3, true);
    const auto rules = [&] { return rng.one_in(8) ? rng.sided_rules(3, true) : usual; };
    const axis_rules r1 = rules(), r2 = rules(), r3 = rng.one_in(8) ? rng.sided_rules(3) : rules();
    scattered<float, 3> a(rng, draw_grid(rng)),
        w(rng, rng.values({rng.one_in(8) ? 2 : 2 * rng.between(0, 1) + 1, 2 * rng.between(0, 3) + 1,
                           2 * rng.between(0, 1) + 1},
                          0, 1));
    const mixer<float, 1, 1, 1> f{1};
    const mixer<float, 2, 1, 3> g{2};
    const auto x = plait::stencil<1, 1, 1>(a.view(), f, sided_boundary_for<3>(r1));
    const auto e = correlate(x * plait::stencil<2, 1, 3>(a.view(), g, sided_boundary_for<3>(r2)), w.view(),
                             sided_boundary_for<3>(r3));
    const dense all = naive_correlate(times(f.of(a.data, r1), g.of(a.data, r2)), w.data, r3);

    index start(3), step(3, 1);
    for (int k = 0; k < 3 && round % 3 == 1; ++k) {
      start[k] = std::min(rng.between(0, 2), all.shape[k]);
      step[k] = rng.between(1, 2);
    }
    const auto along = [&](int k) { return range{start[k], plait::none, step[k]}; };
    const auto part = slice(e, along(0), along(1), along(2));
    const dense expected = tabulate({part.extent(0), part.extent(1), part.extent(2)}, [&](const index& at) {
      return all[{start[0] + at[0] * step[0], start[1] + at[1] * step[1], start[2] + at[2] * step[2]}];
    });
    fused += explain(part).kernels() == 1 ? 1 : 0;

    const axis_rules simple = rng.rules(3, true);
    const dense residual = plus(a.data, f.of(a.data, simple));
    const auto greatest =
        static_cast<double>(std::ranges::max_element(residual.values) - residual.values.begin());
    CHECK(argmax(a.view() + plait::stencil<1, 1, 1>(a.view(), f, boundary_for<3>(simple))).item() ==
          greatest);

    scattered<float, 3> out(rng, expected.shape);
    auto& destination = round % 3 == 2 && expected.shape == a.data.shape ? a : out;
    destination.view() = part;
    CHECK(destination.now() == expected);
  }
  CHECK(fused > rounds / 4);
}

TEST_CASE("stencils of 3-D grids share a kernel where that pays") {
  const large_shared_memory gpu;
  const auto slopes = [](const auto& grid) {
    return box_sum(grid, {1, 0, 0}) + box_sum(grid, {0, 1, 0}) + box_sum(grid, {0, 0, 1});
  };
  const auto large = broadcast_to(vector<float>{1}, 500, 501, 503),
             flat = broadcast_to(vector<float>{1}, 4, 4000, 4000);
  CHECK(explain(slopes(large)).kernels() == 1);
  CHECK(explain(sum(slopes(large))).temporary_bytes() < large.size() / 100);
  CHECK(explain(box_sum(box_sum(flat, 1), 1)).kernels() == 2);
}

TEST_CASE("an inner stage is padded, and equal data under other weights or boundaries are both computed") {
  const vector<int> ones{1, 1, 1, 1}, v{1, 2, 3}, left{1, 0, 0}, right{0, 0, 1};
  CHECK(values_of(box_sum(box_sum(ones, 1), 1)) == list({5, 8, 8, 5}));
  CHECK(values_of(box_sum(v, 1) - box_sum(v, 1, boundary::wrap)) == list({-3, 0, -1}));
  CHECK(values_of(correlate(v, left) - correlate(v, right)) == list({-2, -2, 2}));
  CHECK(explain(box_sum(box_sum(ones, 1), 1)).kernels() == 1);
}

TEST_CASE("a slice of stencils has the whole's values, and computes little else") {
  run_trials<float, 2>(3, [](trial<float, 2>& t) {
    const axis_rules inner = t.rng.rules(2, true), outer = t.rng.rules(2);
    const auto a = t.draw();
    const mixer<float, 1, 2> f;
    const dense all = f.of(naive_box_sum(a.data, {1, 1}, inner), outer);
    index start(2), step(2), count(2);
    for (int k = 0; k < 2; ++k) {
      step[k] = std::array{1, 1, 2, 3, 7, -1}.at(t.rng.between(0, 5));
      start[k] = t.rng.one_in(2) ? 0 : t.rng.between(0, all.shape[k]);
    }
    const auto stop = [&](int k) { return t.rng.one_in(2) ? all.shape[k] : start[k] + t.rng.between(0, 9); };
    const auto along = [&](int k) {
      return step[k] < 0 ? range{start[k], plait::none, -1} : range{start[k], stop(k), step[k]};
    };
    const auto e =
        slice(plait::stencil<1, 2>(box_sum(a.view, 1, boundary_for<2>(inner)), f, boundary_for<2>(outer)),
              along(0), along(1));
    t.check(e, tabulate({e.extent(0), e.extent(1)}, [&](const index& at) {
              const auto cell = [&](int k) { return std::min(start[k], all.shape[k] - 1) + at[k] * step[k]; };
              return all[{cell(0), cell(1)}];
            }));
  });

  const auto grid = plait::ones<float>(1'000'000, 1'000'000);
  const auto corner = slice(box_sum(box_sum(grid, 1, boundary::wrap), 1, boundary::wrap), range{0, 4},
                            range{-4, plait::none});
  CHECK(values_of(corner).values == std::vector(16, 81.0));
  CHECK(plait::explain<space>(corner).temporary_bytes() == 0);
}

TEST_CASE("stencils in place read the old values over many tiles, and copy nothing back") {
  dice rng(4);
  const mixer<float, 1, 2> f;
  for (int round = 0; round < 8; ++round) {
    CAPTURE(round);
    const axis_rules rules = rng.rules(2, true);
    const auto b = boundary_for<2>(rules);
    const index shape = plait::detail::gpu_space<space> ? index{rng.between(65, 100), rng.between(257, 300)}
                                                        : index{rng.between(65, 80), rng.between(1025, 1100)};
    scattered<float, 2> cells(rng, shape), w(rng, rng.values({3, 2}, 0, 1));
    auto u = cells.view();
    const auto check = [&](const auto& e, const dense& expected) {
      CHECK(explain(u, e).temporary_bytes() < u.size() * 4);
      u = e;
      CHECK(cells.now() == expected);
    };
    const dense& old = cells.data;
    if (round % 4 == 0) check(u + plait::stencil<1, 2>(u, f, b), plus(old, f.of(old, rules)));
    if (round % 4 == 1) check(correlate(u, w.view(), b), naive_correlate(old, w.data, rules));
    if (round % 4 == 2) check(box_sum(u, 2, b), naive_box_sum(old, {2, 2}, rules));
    if (round % 4 == 3)
      check(u + box_sum(plait::stencil<1, 2>(u, f, b), 1, b),
            plus(old, naive_box_sum(f.of(old, rules), {1, 1}, rules)));
  }

  vector<int> u{1, 2, 3}, v{10, 20, 30};
  tie(u, v) = zip(box_sum(v, 1), box_sum(u, 1));
  CHECK(values_of(u) == list({30, 60, 50}));
  CHECK(values_of(v) == list({3, 6, 5}));
}

TEST_CASE("stencils feed reductions with no temporary of their size") {
  run_trials<float, 2>(5, [](trial<float, 2>& t) {
    const axis_rules rules = t.rng.rules(2, true);
    const auto a = t.draw(), b = t.draw();
    const mixer<float, 1, 2> f;
    const auto e = b.view + plait::stencil<1, 2>(a.view, f, boundary_for<2>(rules));
    const dense cells = plus(b.data, f.of(a.data, rules));
    const int axis = t.axis();
    t.check(sum(e, axis, plait::keepdims), naive_reduce(cells, {axis}, total_of));
    if (e.size() == 0) return;
    const auto greatest = static_cast<double>(std::ranges::max_element(cells.values) - cells.values.begin());
    const auto both = sum(e) + argmax(e);
    CHECK(both.item() == total_of(cells.values) + greatest);
    // Each tile leaves partial results, which across a short axis are nearly as many as its cells.
    if (e.size() < 4000 || std::ranges::min(e.shape()) < 16) return;
    CHECK(explain(both).temporary_bytes() < e.size());
    CHECK(explain(sum(e, axis, plait::keepdims)).temporary_bytes() < e.size());
  });
}

struct slopes {
  PLAIT_FN cuda::std::tuple<float, std::int8_t> operator()(plait::window<float, 1> u,
                                                           plait::window<std::int8_t, 1> v) const {
    return {u(1) - static_cast<float>(v(-1)), static_cast<std::int8_t>(v(1) + 1)};
  }
};

TEST_CASE("stages may take and give several fields") {
  const vector<float> u{1, 2, 4};
  const vector<std::int8_t> v{1, 2, 3};
  const auto product = [&](const boundary::rule<>& first) {
    const auto b = boundary::per_field(first, boundary::odd(1));
    const auto twice = plait::stencil<1>(plait::stencil<1>(zip(u, v), slopes{}, b), slopes{}, b);
    return plait::get<0>(twice) * plait::get<1>(twice);
  };
  CHECK(values_of(product(boundary::zero)) == list({20, -5, -12}));  // of 1 3 -2 and 3 4 0
  CHECK(explain(product(boundary::zero)).kernels() == 1);
  CHECK(values_of(product(boundary::wrap)) == list({20, -4, -9}));  // of 1 3 -1
}

TEST_CASE(
    "four Runge-Kutta stages take fewer trips than with named arrays, and explain shows where a longer chain "
    "is cut") {
  auto u = matrix<float>::uninitialized(1000, 1000);
  const auto slope = [](const auto& e) { return box_sum(e, 1, boundary::wrap); };
  const auto k1 = slope(u);
  const auto k2 = slope(u + 0.5F * k1);
  const auto k3 = slope(u + 0.5F * k2);
  const auto k4 = slope(u + k3);
  const plait::plan step = explain(u + (k1 + 2 * k2 + 2 * k3 + k4) / 6);
  CHECK(step.bytes_moved() <= 5 * 4 * u.size());  // named arrays would take 17 trips
  CHECK(text(step).find(" + 0.5 * s") != std::string::npos);

  const auto down = [](const auto& e) { return box_sum(e, {30, 0}); };
  const auto across = [](const auto& e) { return box_sum(e, {0, 30}); };
  const plait::plan chain = explain(down(across(down(across(down(down(u)))))));
  CHECK(chain.kernels() > 1);
  CHECK(text(chain).find("cut here") != std::string::npos);
}

}  // namespace
}  // namespace test
