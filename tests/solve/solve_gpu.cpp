// Solvers in graphs, across streams and threads, and at the sizes where the libraries' routines change or end.

#include <plait/solve.hpp>

#include "gpu.hpp"
#include "near.hpp"

namespace test {
namespace {

/// Its diagonals dominate.
array<double, 3> random_systems(std::int64_t count, std::int64_t order) {
  const auto noise = plait::random_uniform<double>(1, count, order, order);
  return noise + matrix_transpose(noise) + 2.0 * static_cast<double>(order) * plait::eye<double>(order);
}

TEST_CASE("substitutions can be captured and looped, for one matrix or a batch, and one column or many") {
  for (const auto& [count, order, columns] :
       std::vector<std::array<int, 3>>{{1, 700, 1}, {1, 700, 90}, {50, 70, 1}, {50, 70, 3}, {9, 5, 2}}) {
    CAPTURE(count * 1000 + columns);
    const array<double, 3> a = random_systems(count, order),
                           b = plait::random_normal<double>(2, count, order, columns);
    const auto factors = factorize(a);
    array<double, 3> x = b, looped = b;
    const own_stream stream;
    const captured graph(stream, [&] { x = solve(factors, b); });
    graph.replay();
    CHECK(allclose(matmul(a, x), b));
    CHECK(plait::record([&] { looped = solve(factors, b); }).run_while(plait::full(true), 2).item() == 2);
    CHECK(to_vector(looped) == to_vector(x));
  }
}

TEST_CASE("threads on their own streams get the same bits from cuSOLVER") {
  const array<double, 3> a = random_systems(1, 300);
  check_same_in_threads(4, [&] {
    return std::array{to_vector(inv(a)), to_vector(eigh(a).eigenvectors), to_vector(qr(a).Q),
                      to_vector(cholesky(a))};
  });
}

TEST_CASE("a batch of more matrices than one call takes is right to its end") {
  const array<double, 3> a = random_systems(600'001, 2), b = plait::random_normal<double>(2, 600'001, 2, 1);
  const array<double, 3> root = cholesky(a);
  CHECK(allclose(matmul(a, solve(a, b)), b));
  CHECK(allclose(matmul(root, matrix_transpose(root)), a));
  CHECK(allclose(prod(eigvalsh(a), 1), det(a)));
  CHECK(allclose(prod(svdvals(a), 1), det(a)));
  const auto [q, r] = qr(a);
  CHECK(allclose(matmul(q, r), a));
  const array<double, 3> larger = random_systems(16'001, 33);
  CHECK(allclose(sum(eigvalsh(larger), 1), sum(larger * plait::eye<double>(33), plait::axes{1, 2})));
}

TEST_CASE("Q is orthogonal for a batch of low rank, whose remainders vanish step by step") {
  for (const int order : {3, 8, 31, 70}) {
    CAPTURE(order);
    array<float, 3> a = broadcast_to(reshape(plait::iota<float>(40), 40, 1, 1) / 7, 40, order + 2, order);
    slice(a, plait::whole, plait::whole, -1) = plait::iota<float>(order + 2) + 1;
    slice(a, plait::range{0, 40, 3}) += plait::random_uniform<float>(1, order + 2, order);
    const auto [q, r] = qr(a);
    CHECK(allclose(matmul(matrix_transpose(q), q), plait::eye<float>(order), 0, 1e-5));
    CHECK(allclose(matmul(q, r), a, 1e-4, 1e-4));
  }
}

TEST_CASE("a right side may have more than 2^31 columns" * doctest::skip(gpu_bytes() < 60'000'000'000)) {
  const std::int64_t columns = (std::int64_t{1} << 31) + 6;
  const matrix<float> x =
      solve_triangular(matrix<float>{{2, 0}, {1, 4}}, plait::full(8.0F, 2, columns), plait::triangle::lower);
  CHECK(count_nonzero(x != matrix<float>{{4}, {1}}).item() == 0);
}

}  // namespace
}  // namespace test
