#include "differential.hpp"
#include "oracle.hpp"

namespace test {
namespace {

/// The right side whose solution is `x`.
dense product_of(const dense& lower, const dense& diagonal, const dense& upper, const dense& x,
                 std::size_t axis) {
  return tabulate(x.shape, [&](const index& at) {
    index before = at, after = at;
    return (--before[axis] >= 0 ? lower[at] * x[before] : 0) + diagonal[at] * x[at] +
           (++after[axis] < x.shape[axis] ? upper[at] * x[after] : 0);
  });
}

/// Well-conditioned systems with NaN in the corners that are not read. If they `need_pivots`, pairs of unknowns are coupled
/// strongly and have small diagonals, many of them 0. Otherwise the diagonal dominates.
void check_systems(dice& rng, const index& shape, std::size_t axis, bool need_pivots) {
  CAPTURE(need_pivots);
  const std::int64_t n = shape[axis];
  const auto draw = [&](int offset) {
    return tabulate(shape, [&](const index& at) {
      const std::int64_t i = at[axis], partner = need_pivots && (i ^ 1) < n ? i ^ 1 : i;
      if (i + offset < 0 || i + offset >= n) return nan;
      return static_cast<double>(i + offset == partner ? (rng.one_in(2) ? 9 : -8) : rng.between(-2, 2));
    });
  };
  scattered<double, 3> lower(rng, draw(-1)), diagonal(rng, draw(0)), upper(rng, draw(1)), out(rng, shape);
  const dense x = rng.values(shape);
  scattered<double, 3> rhs(rng, product_of(lower.data, diagonal.data, upper.data, x, axis));
  auto& destination = rng.one_in(2) ? out : rng.one_in(2) ? rhs : lower;
  destination.view() = solve_tridiagonal(lower.view(), diagonal.view(), upper.view(), rhs.view(), axis);
  CHECK(snapped(destination.now(), x, 1e-13) == x);
}

TEST_CASE("differential: tridiagonal systems along any axis, with and without pivots, also in place") {
  dice rng(164);
  check_systems(rng, {1, 70'000, 2}, 2, true);  // a thread has several of these lines
  run_trials<double, 3>(
      160, [](trial<double, 3>& t) { check_systems(t.rng, t.shape, t.axis(), t.rng.one_in(2)); });
}

TEST_CASE("differential: lines that share a matrix, with pivots, or with factors that settle") {
  run_trials<float, 2>(163, [](trial<float, 2>& t) {
    const int axis = t.axis();
    const std::int64_t n = t.shape[axis], paired = t.rng.one_in(2) ? n : t.rng.between(0, 9);
    const auto term = [&](int offset) {
      index along{1, 1};
      along[axis] = n;
      return tabulate(along, [&](const index& at) {
        const std::int64_t i = at[axis], partner = (i | 1) < std::min(paired, n) ? i ^ 1 : i;
        return i + offset < 0 || i + offset >= n ? nan : i + offset == partner ? 9 : offset;
      });
    };
    const dense x = t.rng.values(t.shape);
    scattered<float, 1> lower(t.rng, dense{{n}, term(-1).values}),
        diagonal(t.rng, dense{{n}, term(0).values}), upper(t.rng, dense{{n}, term(1).values});
    scattered<float, 2> rhs(t.rng, product_of(term(-1), term(0), term(1), x, axis));
    rhs.view() = solve_tridiagonal(lower.view(), diagonal.view(), upper.view(), rhs.view(), axis);
    CHECK(snapped(rhs.now(), x, 1e-5) == x);
  });
}

TEST_CASE("a few long lines are right, whether or not they allow the partition method") {
  dice rng(161);
  const std::int64_t n = plait::detail::gpu_space<space> ? 512 : 1 << 15;
  for (const std::int64_t extra : {0, 1, 7, 4100}) {
    check_systems(rng, {1, 1, n + extra}, 2, extra == 1);
    check_systems(rng, {1, n + extra, extra < 7 ? 3 : 1}, 1, extra == 7);
  }
}

TEST_CASE("coefficients may be numbers or vectors, and expressions fuse into both ends") {
  dice rng(162);
  const index shape{70, 300};
  const dense x = rng.values(shape), ones{{1, 1}, {1}};
  for (const std::size_t axis : {0, 1}) {
    dense diagonal = rng.values({shape[axis]}, 3, 9);
    scattered<float, 1> along(rng, diagonal);
    diagonal.shape.insert(diagonal.shape.begin() + (axis == 0 ? 1 : 0), 1);
    scattered<float, 2> a(rng, product_of(ones, diagonal, ones, x, axis));
    const auto e = a.view() + solve_tridiagonal(1, along.view(), 1, 2 * a.view(), axis);
    CHECK(explain(a.view(), e).kernels() <= 2);
    CHECK(explain(a.view(), e).temporary_bytes() < e.size());
    a.view() = e;
    const dense expected = tabulate(shape, [&](const index& at) { return a.data[at] + 2 * x[at]; });
    CHECK(snapped(a.now(), expected, 1e-5) == expected);
  }
}

TEST_CASE("operands with many leaves give the same, also where the destination is one of them") {
  dice rng(163);
  const index shape{40, 50};
  const dense x = rng.values(shape), ones{{1, 1}, {1}}, fours{{1, 1}, {4}};
  scattered<float, 2> a(rng, product_of(ones, fours, ones, x, 0));
  const matrix<float> one = plait::ones<float>(40, 50);
  const auto two = one + one;
  const auto rhs = a.view() + two - two;
  CHECK(snapped(values_of(solve_tridiagonal(1, 4, 1, rhs, 0)), x, 1e-5) == x);
  a.view() = solve_tridiagonal(one, two * two, one, rhs, 0);
  CHECK(snapped(a.now(), x, 1e-5) == x);
  a.view() = sweep(rhs, 0.F, cuda::std::plus<>{}, 1);
  const dense sums = naive_scan(x, 1, std::plus{});
  CHECK(snapped(a.now(), sums, 1e-5) == sums);
}

#ifndef PLAIT_TEST_EMULATED

TEST_CASE("a zero pivot is passed over, and a singular system gives no finite number") {
  const auto solve = [](const vector<double>& diagonal, const vector<double>& rhs) {
    return to_vector(solve_tridiagonal(1, diagonal, 1, rhs, 0));
  };
  CHECK(solve({0, 0, 1}, {2, 4, 5}) == std::vector{1., 2., 3.});
  CHECK(solve({49}, {49}) == std::vector{1.});
  for (const int n : {2, 40'000}) {  // no flux leaves either end, so the diagonal only just dominates
    vector<double> diagonal = plait::full(-2.0, n);
    slice(diagonal, 0) = slice(diagonal, -1) = -1;
    CHECK(std::ranges::none_of(solve(diagonal, plait::ones<double>(n)),
                               [](double x) { return std::isfinite(x); }));
  }
}

TEST_CASE("integers give reals, complex systems work, and a short diagonal throws") {
  const vector<int> v{3, 3};
  static_assert(has_type<decltype(solve_tridiagonal(1, 3, 1, v, 0)), double>);
  const vector<complex64> z{{1, 1}, {1, 1}};
  CHECK(values_of(solve_tridiagonal(complex64(0, 1), 1, complex64(0, 1), z, 0)) == list({1, 1}));
  CHECK_THROWS_WITH_AS(solve_tridiagonal(vector<int>{1, 1}, 4, 1, vector<int>{1, 2, 3}, 0),
                       "plait::solve_tridiagonal: a diagonal of 2 values does not match lines of 3; each has "
                       "one for every row, also where it is not read",
                       plait::shape_error);
}

#endif

}  // namespace
}  // namespace test
