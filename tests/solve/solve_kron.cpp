// Solving with Kronecker structure. Each answer is multiplied by the matrix in plain loops.

#include <plait/solve.hpp>

#include "near.hpp"

namespace test {
namespace {

/// Its diagonal dominates. A symmetric one is positive definite.
dense dominant(dice& rng, std::int64_t n, bool is_symmetric) {
  const dense noise = rng.values({n, n}, -1, 1);
  return tabulate({n, n}, [&](const index& at) {
    return at[0] == at[1] ? static_cast<double>(n + 1 + at[0])
                          : noise[is_symmetric && at[0] > at[1] ? index{at[1], at[0]} : at];
  });
}

/// The logarithm of the determinant's magnitude, by elimination with no pivots.
double naive_logdet(dense a) {
  const std::int64_t n = a.shape[0];
  double total = 0;
  for (std::int64_t k = 0; k < n; total += std::log(std::abs(a.values[k * n + k])), ++k) {
    for (std::int64_t i = k + 1; i < n; ++i) {
      for (std::int64_t j = n - 1; j >= k; --j)
        a.values[i * n + j] -= a.values[i * n + k] / a.values[k * n + k] * a.values[k * n + j];
    }
  }
  return total;
}

template <class K>
void check_structure(dice& rng, const K& k, const dense& written) {
  scattered<double, 2> y(rng, {written.shape[0], rng.between(1, 3)});
  const auto factors = factorize(k);
  CHECK(snapped(naive_apply(written, values_of(solve(factors, y.view())), 0), y.data, 1e-9) == y.data);
  const dense logarithm{{}, {naive_logdet(written)}};
  check_rounded(slogdet(factors).logabsdet, logarithm);
  check_rounded(slogdet(k).logabsdet, logarithm);
}

TEST_CASE("products and sums, shifted or not, are solved as the matrices that they spell") {
  dice rng(191);
  for (int round = 0; round < 16; ++round) {
    CAPTURE(round);
    const index n = rng.shape({round < 2 ? 35 : 6, 2, 3});
    scattered<double, 2> a(rng, dominant(rng, n[0], round % 2 == 0)), c(rng, dominant(rng, n[2], true));
    const auto middle = plait::eye<double>(n[1]), all = plait::eye<double>(size_of(n));
    const scalar<double> scale = -2, shift = round % 4 < 2 ? -0.5 : 0;
    const dense left = naive_kron(a.data, naive_identity(n[1] * n[2])),
                right = naive_kron(naive_identity(n[0] * n[1]), c.data);
    const dense both = naive_apply(left, right, 0);
    const auto shifted = [&](const std::function<double(const index&)>& value) {
      return tabulate(both.shape, [&, s = shift.item()](const index& at) {
        return value(at) + (at[0] == at[1] ? s : 0);
      });
    };
    check_structure(rng, scale * kron(a.view(), middle, c.view()) + shift * all,
                    shifted([&](const index& at) { return -2 * both[at]; }));
    check_structure(
        rng, kron_sum(a.view(), middle, 3 * c.view()) + shift * all,
        shifted([&](const index& at) { return left[at] + 3 * right[at] + (at[0] == at[1] ? 1 : 0); }));
  }
}

TEST_CASE("a Kronecker determinant has its factors' exponents and signs") {
  const matrix<double> a{{2, 1}, {0, 3}}, d{{1, 0, 0}, {0, 2, 0}, {0, 0, -1}}, one{{-1}};
  const auto [sign, logabsdet] = slogdet(kron(a, d));
  CHECK(sign.item() == 1);
  CHECK(logabsdet.item() == doctest::Approx(6.7615728));
  check_rounded(det(kron(d, d)), {{}, {64}});
  check_rounded(det(kron(d, one)), {{}, {2}});
  CHECK(slogdet(kron(matrix<double>{{1, 2}}, matrix<double>{{1}, {2}})).logabsdet.item() == -inf);
}

TEST_CASE("the inverse and the Cholesky factor of a product are lazy products") {
  const matrix<double> a{{4, 2}, {2, 2}}, minus = -a;
  const auto huge = kron(a, plait::eye<double>(1 << 28));
  CHECK(inv(huge).at(0, 1 << 28) == -0.5);
  CHECK(cholesky(huge).at(1 << 28, 0) == 1);
  const dense root{{2, 2}, {2, 0, 1, 1}}, inverse{{2, 2}, {0.5, -0.5, -0.5, 1}};
  check_rounded(inv(kron(std::vector(2, a.view()))), naive_kron(inverse, inverse));
  check_rounded(cholesky(kron(minus, minus)), naive_kron(root, root));
  check_rounded(solve(factorize(kron(minus, minus), plait::positive_definite), vector<double>{16, 8, 8, 4}),
                list({1, 0, 0, 0}));
  CHECK_THROWS_AS(cholesky(kron(a, minus)), plait::linalg_error);
  CHECK_THROWS_AS(factorize(kron(a, minus), plait::positive_definite), plait::linalg_error);
  CHECK_THROWS_AS(inv(kron(matrix<double>{{1, 2}}, matrix<double>{{1}, {2}})), plait::linalg_error);
}

TEST_CASE("complex Hermitian factors take a complex shift, and a product of products stays factored") {
  const complex128 i(0, 1);
  const matrix<complex128> h{{2, i}, {-i, 3}};
  const vector<complex128> x{1, 0, 0, 0};
  // The first column of kron(h, h) is 4, -2i, -2i, -1.
  check_near(
      solve(kron(h, h) + i * plait::eye<double>(4), vector<complex128>{4.0 + i, -2.0 * i, -2.0 * i, -1}),
      parts_of(x));

  const matrix<double> a = 2 * plait::eye<double>(70);
  const vector<double> y = plait::ones<double>(4900);
  check_rounded(slice(solve(matmul(kron(a, a), kron(a, a)) + 4 * plait::eye<double>(4900), y), -1),
                {{}, {0.05}});
}

TEST_CASE("a structure that is singular by rounding, or large and of no use, throws") {
  const auto cell = plait::eye<double>(70);
  const matrix<double> ring = roll(cell, 1, 0) + roll(cell, -1, 0) - 2 * cell, skew = triu(ring);
  const vector<double> y = plait::ones<double>(4900);
  CHECK_THROWS_AS(solve(kron_sum(ring, ring), y), plait::linalg_error);
  CHECK_THROWS_AS(factorize(kron_sum(ring, ring) - plait::eye<double>(4900), plait::positive_definite),
                  plait::linalg_error);
  CHECK_THROWS_WITH_AS(solve(kron_sum(skew, ring), y),
                       "plait::solve: a Kronecker structure of shape (4900, 4900) would have to be written "
                       "out, because a factor "
                       "is not Hermitian; past 4096 rows or columns, do that yourself with eval",
                       plait::value_error);
}

TEST_CASE("a structured solve can be recorded, and takes a few vectors") {
  const matrix<double> a = plait::eye<double>(40);
  const auto factors = factorize(kron_sum(a, a, a) - plait::eye<double>(64'000));
  vector<double> x = plait::full(64.0, 64'000);
  CHECK(plait::record<space>([&] { x = solve(factors, x); }).run_while(amax(x) > 1.5, 50).item() == 6);
  CHECK(explain(x, solve(factors, x)).temporary_bytes() < 4 * 64'000 * 8);
}

}  // namespace
}  // namespace test
