#include <plait/solve.hpp>

#include "near.hpp"

namespace test {
namespace {

TEST_CASE("a system is solved with pivots, also into its own right side and in a recording") {
  const matrix<double> a{{0, 2, 1}, {1, 0, 0}, {3, 1, 0}};
  vector<double> x{7, 1, 5};
  check_rounded(solve(a, x), list({1, 2, 3}));
  check_rounded(lstsq(a, x), list({1, 2, 3}));
  check_rounded(det(a), {{}, {1}});
  const auto factors = factorize(a);
  const auto step = plait::record<space>([&] { x = solve(factors, x) * 2; });
  step.run(1);
  check_rounded(x, list({2, 4, 6}));
  CHECK_THROWS_WITH_AS(plait::record<space>([&] { static_cast<void>(factorize(a)); }),
                       "plait::factorize: a factorisation cannot be recorded", plait::value_error);
}

TEST_CASE("many vectors may share a matrix, and a triangle may be lower") {
  const matrix<double> a{{2, nan}, {1, 4}};
  const array<double, 3> b{{{2}, {5}}, {{4}, {2}}, {{0}, {8}}};
  CHECK(values_of(solve_triangular(a, b, plait::triangle::lower)) == dense{{3, 2, 1}, {1, 1, 2, 0, 0, 2}});
}

TEST_CASE("a matrix that cannot be factored throws, but has a determinant") {
  const matrix<double> singular{{1, 2}, {2, 4}};
  const array<double, 3> batch{{{1, 0}, {0, 1}}, {{1, 2}, {2, 1}}, {{0, 0}, {0, 0}}};
  CHECK_THROWS_WITH_AS(inv(singular), "plait::inv: the matrix is singular", plait::linalg_error);
  CHECK_THROWS_WITH_AS(factorize(batch), "plait::factorize: matrix 2 of the batch is singular",
                       plait::linalg_error);
  CHECK_THROWS_WITH_AS(cholesky(batch), "plait::cholesky: matrix 1 of the batch is not positive definite",
                       plait::linalg_error);
  CHECK(slogdet(singular).sign.item() == 0);
  CHECK(slogdet(singular).logabsdet.item() == -inf);
  check_rounded(det(batch), list({1, -3, 0}));
  CHECK(values_of(matrix_rank(batch)) == list({2, 2, 0}));
  check_rounded(slice(pinv(batch), 2), {{2, 2}, {0, 0, 0, 0}});

  const matrix<double> spoilt{{1, 0}, {nan, 1}};
  CHECK_THROWS_WITH_AS(eigh(spoilt), "plait::eigh: the matrix has a cell that is not finite",
                       plait::linalg_error);
  CHECK_THROWS_AS(svdvals(spoilt), plait::linalg_error);
  CHECK(values_of(eigvalsh(transpose(spoilt))) == list({1, 1}));
}

TEST_CASE("a NaN in a matrix is never lost") {
  for (const auto& [count, order] : std::vector<std::pair<int, int>>{{1, 2}, {1, 70}, {3, 5}}) {
    for (const auto& [row, column] : std::vector<std::pair<int, int>>{{0, 0}, {-1, 0}, {-1, -1}}) {
      CAPTURE(order * 100 + row * 10 + column);
      array<double, 3> a = broadcast_to(plait::eye<double>(order) + 1, count, order, order);
      slice(a, -1, row, column) = nan;
      const auto has_nan = [](const array<double, 3>& result) {
        return std::isnan(total_of(values_of(result).values));
      };
      CHECK(std::isnan(det(a).at(-1)));
      CHECK(has_nan(inv(a)));
      CHECK(has_nan(qr(a).R));
      try {
        CHECK(has_nan(cholesky(a)));
      } catch (const plait::linalg_error& refusal) {
        CHECK(std::string_view(refusal.what()).ends_with("is not positive definite"));
      }
    }
  }
}

TEST_CASE("very large and very small matrices keep their spectra and norms") {
  for (const double unit : {1e-300, 1e300}) {
    const array<double, 3> a = unit * array<double, 3>{{{2, 1}, {1, 2}}, {{0, 3}, {3, 0}}};
    check_rounded(eigvalsh(a) / unit, {{2, 2}, {1, 3, -3, 3}});
    check_rounded(svdvals(a) / unit, {{2, 2}, {3, 1, 3, 3}});
    const array<double, 3> tall = tile(a, {1, 25, 1});
    check_rounded(svdvals(tall) / unit, {{2, 2}, {15, 5, 15, 15}});
    check_rounded(abs(qr(tall).R) / unit,
                  {{2, 2, 2}, {std::sqrt(125.0), std::sqrt(80.0), 0, std::sqrt(45.0), 15, 0, 0, 15}});
    check_rounded(vector_norm(a, plait::norm_order{3}) / unit, {{}, {std::cbrt(72.0)}});
  }
}

TEST_CASE("empty matrices and batches give empty results, and identities") {
  const auto hollow = matrix<double>::uninitialized(0, 0), tall = matrix<double>::uninitialized(2, 0);
  const dense identity{{2, 2}, {1, 0, 0, 1}};
  CHECK(solve(hollow, vector<double>()).size() == 0);
  CHECK(inv(hollow).size() + cholesky(hollow).size() + eigh(hollow).eigenvalues.size() == 0);
  CHECK(det(hollow).item() == 1);
  CHECK(det(array<double, 3>::uninitialized(0, 2, 2)).shape() == std::array<std::int64_t, 1>{0});
  CHECK(values_of(qr(tall, plait::factor_shape::full).Q) == identity);
  CHECK(values_of(svd(tall).U) == identity);
  CHECK(values_of(svd(matrix<double>::uninitialized(0, 2)).Vh) == identity);
  CHECK(pinv(tall).shape() == std::array<std::int64_t, 2>{0, 2});
  CHECK(matrix_rank(tall).item() == 0);
}

TEST_CASE("shapes that do not fit throw, and integers are solved as double") {
  const matrix<double> wide{{1, 2}};
  CHECK_THROWS_WITH_AS(inv(wide), "plait::inv: a matrix of shape (1, 2) is not square", plait::shape_error);
  CHECK_THROWS_WITH_AS(solve(matrix<double>{{1}}, vector<double>{1, 2}),
                       "plait::solve: shapes (1, 1) and (2,) differ in their number of rows",
                       plait::shape_error);
  CHECK_THROWS_AS(matrix_norm(wide, plait::norm_order{3}), plait::value_error);
  CHECK_THROWS_AS(pinv(wide, -1), plait::value_error);
  CHECK(matrix_norm(wide, plait::norm_order{inf}, plait::keepdims).at(0, 0) == 3);
  const auto x = solve(matrix<int>{{4}}, vector<int>{1});
  static_assert(has_type<decltype(x), double>);
  CHECK(x.item() == 0.25);
}

}  // namespace
}  // namespace test
