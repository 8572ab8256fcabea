// Each kernel family in the differential test. Those that need a BLAS are in kron/linalg.cpp.

#include "differential.hpp"

namespace test {
namespace {

using plait::keepdims;

index moved(index at, int axis, std::int64_t to) {
  at[axis] = to;
  return at;
}

TEST_CASE("a column with any last stride takes a rolled column") {
  const matrix<float> column{{1}, {2}, {3}, {4}};
  vector<float> v = plait::zeros<float>(4);
  expand_dims(v, 1) = roll(column, 1, 0);
  CHECK(values_of(v) == list({4, 1, 2, 3}));

  vector<float> guarded = plait::zeros<float>(16);
  plait::make_strided_view<space>(guarded.data(), {4, 1}, {1, 5}) = roll(column, 1, 0);
  CHECK(values_of(guarded) == list({4, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_CASE("differential: maps, also of transposed operands and into several destinations") {
  for_each_trial(200, [](auto& t) {
    const auto a = t.draw(), b = t.draw();
    t.check(a.view * b.view + 1,
            tabulate(t.shape, [&](const index& at) { return a.data[at] * b.data[at] + 1; }));
    auto first = t.destination(t.shape);
    auto second = t.template destination<std::uint8_t>(t.shape);
    plait::tie(first.view(), second.view()) =
        zip(flip(roll(a.view, 0, 0), 0), plait::cast<std::uint8_t>(b.view));
    CHECK(first.now() ==
          tabulate(t.shape, [&](const index& at) { return a.data[moved(at, 0, t.shape[0] - 1 - at[0])]; }));
    CHECK(second.now() == b.data);
  });
}

TEST_CASE("differential: roll, concatenate and take") {
  for_each_trial(201, [](auto& t) {
    const int axis = t.axis();
    const std::int64_t n = t.shape[axis], shift = t.rng.between(0, 9);
    const auto a = t.draw(), b = t.draw(moved(t.shape, axis, t.rng.between(0, 2)));
    t.check(roll(a.view, -shift, axis), tabulate(t.shape, [&](const index& at) {
              return a.data[moved(at, axis, (at[axis] + shift) % n)];
            }));
    t.check(concatenate(axis, a.view, b.view),
            tabulate(moved(t.shape, axis, n + b.data.shape[axis]), [&](const index& at) {
              return at[axis] < n ? a.data[at] : b.data[moved(at, axis, at[axis] - n)];
            }));
    scattered<int, 1> picks(t.rng, t.rng.awkward_shape({9}));
    t.check(take(a.view, picks.view(), axis),
            tabulate(moved(t.shape, axis, picks.data.shape[0]), [&](const index& at) {
              const auto pick = static_cast<std::int64_t>(picks.data.values[at[axis]]);
              return pick < n ? a.data[moved(at, axis, pick)] : 0;
            }));
  });
}

TEST_CASE("differential: pad, kron, and reshape on either side") {
  for_each_trial(202, []<class Trial>(Trial& t) {
    const auto a = t.draw(), b = t.draw(t.rng.awkward_shape(index(Trial::rank, 2)));
    t.check(kron(a.view, b.view), naive_kron(a.data, b.data));
    index padded = t.shape;
    for (std::int64_t& extent : padded) extent += 2;
    t.check(pad(a.view, 1, plait::boundary::constant(7)), tabulate(padded, [&](index at) {
              bool inside = true;
              for (int k = 0; k < Trial::rank; ++k) {
                inside &= at[k] > 0 && at[k] <= t.shape[k];
                --at[k];
              }
              return inside ? a.data[at] : 7;
            }));
    const index reversed(t.shape.rbegin(), t.shape.rend());
    t.check(reshape(a.view, to_array<Trial::rank>(reversed)), {reversed, a.data.values});
    auto out = t.destination(reversed);
    reshape(out.view(), a.view.shape()) = a.view;
    CHECK(out.now() == dense{reversed, a.data.values});
  });
}

/// The two far corners of a window of radius 1.
struct corners {
  template <class T, int... Radius>
  PLAIT_FN T operator()(plait::window<T, Radius...> u) const {
    return static_cast<T>(u(-Radius...) + 2 * u(Radius...));
  }

  static dense expected(const dense& input, const axis_rules& rules) {
    const index radius(rules.size(), 1);
    cell_offset one, minus_one;
    one.fill(1);
    minus_one.fill(-1);
    return naive_stencil(input, radius, radius, rules,
                         [&](const neighbours& u, const index& /*at*/) { return u(minus_one) + 2 * u(one); });
  }
};

template <int Rank, class Body>
void with_unit_radii(const Body& body) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    body(std::integer_sequence<int, (K * 0 + 1)...>{});
  }(std::make_integer_sequence<int, Rank>{});
}

TEST_CASE("differential: stencil and iterate") {
  for_each_trial(203, []<class Trial>(Trial& t) {
    with_unit_radii<Trial::rank>([&]<int... Radius>(std::integer_sequence<int, Radius...>) {
      const auto a = t.draw();
      axis_rules rules = t.rng.sided_rules(Trial::rank);
      t.check(plait::stencil<Radius...>(a.view, corners{}, sided_boundary_for<Trial::rank>(rules)),
              corners::expected(a.data, rules));
      rules = t.rng.sided_rules(Trial::rank, true);
      const std::int64_t steps = t.rng.between(0, 4);
      dense expected = a.data;
      for (int step = 0; step < steps; ++step) expected = corners::expected(expected, rules);
      t.check(plait::iterate<Radius...>(a.view, corners{}, steps, sided_boundary_for<Trial::rank>(rules)),
              expected);
    });
  });
}

TEST_CASE("differential: correlate and box_sum") {
  for_each_trial(204, []<class Trial>(Trial& t) {
    const auto a = t.draw(), weights = t.draw(t.rng.shape(index(Trial::rank, 3)));
    const axis_rules rules = t.rng.sided_rules(Trial::rank);
    const auto boundary = sided_boundary_for<Trial::rank>(rules);
    t.check(correlate(a.view, weights.view, boundary), naive_correlate(a.data, weights.data, rules));
    const std::int64_t radius = t.rng.between(0, Trial::rank < 3 ? 2 : 1);
    t.check(box_sum(a.view, radius, boundary), naive_box_sum(a.data, index(Trial::rank, radius), rules));
  });
}

TEST_CASE("differential: reductions, alone and spread over their rows") {
  for_each_trial(205, [](auto& t) {
    const auto a = t.draw(), b = t.draw();
    const int axis = t.axis();
    const dense sums = naive_reduce(a.data, {axis}, total_of);
    t.check(sum(a.view, axis, keepdims), sums);
    t.check(b.view - sum(a.view, axis, keepdims),
            tabulate(t.shape, [&](const index& at) { return b.data[at] - sums[at]; }));
    CHECK(to_double(sum(a.view).item()) == total_of(a.data.values));
  });
}

TEST_CASE("differential: scans") {
  for_each_trial(206, [](auto& t) {
    const auto a = t.draw();
    const int axis = t.axis();
    t.check(cumsum(a.view, axis), naive_scan(a.data, axis, std::plus<>{}));
  });
}

TEST_CASE("differential: copies to and from the host") {
  for_each_trial(207, []<class Trial>(Trial& t) {
    const auto a = t.draw();
    CHECK(values_of(a.view) == a.data);
    auto out = t.destination(t.shape);
    plait::copy(plait::to_host(a.view), out.view());
    CHECK(out.now() == a.data);
  });
}

}  // namespace
}  // namespace test
