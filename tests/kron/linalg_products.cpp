// Products of several axes, and the rules that keep products of Kronecker products factored.

#include "linalg.hpp"
#include "near.hpp"

namespace test {
namespace {

TEST_CASE("a gate acts on any axes, of which the first is the most significant") {
  dice rng(171);
  for (int round = 0; round < 60; ++round) {
    const index shape = rng.shape({round % 2 == 0 ? 7 : 3, 4, round % 3 == 0 ? 40 : 3, 5});
    const std::int64_t i = rng.between(0, 3), j = (i + rng.between(1, 3)) % 4;
    scattered<float, 2> m(rng, {shape[i] * shape[j], shape[i] * shape[j]});
    scattered<float, 4> e(rng, shape);
    const dense expected = tabulate(shape, [&](const index& at) {
      double total = 0;
      index from = at;
      for (std::int64_t k = 0; k < m.data.shape[1]; ++k) {
        from[i] = k / shape[j];
        from[j] = k % shape[j];
        total += m.data[{at[i] * shape[j] + at[j], k}] * e.data[from];
      }
      return total;
    });
    e.view() = apply_along(m.view(), e.view(), plait::axes{i, j - 4});
    CHECK(e.now() == expected);
  }
}

TEST_CASE("a small gate takes one kernel in place, and a product of contiguous operands no copy") {
  const auto gate = matrix<float>::uninitialized(4, 4);
  const auto state = array<float, 4>::uninitialized(2, 300, 2, 5);
  const plait::plan steps = explain(state, apply_along(gate, state, plait::axes{2, 0}));
  CHECK(steps.kernels() == 1);
  CHECK(steps.temporary_bytes() == 0);
  CHECK(explain(tensordot(state, transpose(array<float, 2>::uninitialized(5, 2)))).kernels() == 2);
  CHECK(explain(tensordot(state, array<float, 3>::uninitialized(2, 5, 7))).kernels() == 1);
  CHECK(explain(matmul(state, matrix_transpose(state))).kernels() == 1);
}

TEST_CASE(
    "products of Kronecker products are the matrices that they spell, whether or not the factors match") {
  dice rng(172);
  for (int round = 0; round < 12; ++round) {
    const index n = rng.shape({5, 4});
    const bool matches = round % 3 != 0;
    scattered<float, 2> a(rng, {n[0], n[0]}), b(rng, {n[1], n[1]});
    scattered<float, 2> c(rng, index(2, n[matches ? 0 : 1])), d(rng, index(2, n[matches ? 1 : 0]));
    scattered<float, 1> x(rng, rng.values({size_of(n)}, -1, 1));
    const dense first = naive_kron(a.data, b.data), plain_second = naive_kron(c.data, d.data);
    const dense second = tabulate(
        first.shape, [&](const index& at) { return 2 * plain_second[at] + (at[0] == at[1] ? 3 : 0); });
    const scalar<float> two = 2;
    const auto p = kron(a.view(), b.view());
    const auto q = two * kron(c.view(), d.view()) + 3 * plait::eye<float>(size_of(n));
    CHECK(values_of(matmul(matmul(p, q), x.view())) == naive_apply(naive_apply(first, second, 0), x.data, 0));
    CHECK(values_of(matmul(q * p, x.view())) ==
          naive_apply(tabulate(first.shape, [&](const index& at) { return first[at] * second[at]; }), x.data,
                      0));
  }
}

TEST_CASE("batches of tiny products are right in any layout, on either side of the size that a BLAS gets") {
  dice rng(173);
  for (int round = 0; round < 40; ++round) {
    const index n = rng.shape({6, round % 2 == 0 ? 4 : 18, round % 2 == 0 ? 4 : 18, round % 2 == 0 ? 4 : 18});
    scattered<float, 3> a(rng, {n[0], n[1], n[2]}), b(rng, {n[0], n[2], n[3]});
    const auto product = [&](const index& at) {
      double total = 0;
      for (std::int64_t k = 0; k < n[2]; ++k) total += a.data[{at[0], at[1], k}] * b.data[{at[0], k, at[2]}];
      return total;
    };
    CHECK(values_of(matmul(a.view(), b.view())) == tabulate({n[0], n[1], n[3]}, product));
  }
}

TEST_CASE("a product whose factors match is not written out") {
  const auto a = matrix<float>::uninitialized(300, 300);
  const auto y = vector<float>::uninitialized(90'000);
  const auto q = kron(a, a);
  CHECK(explain(matmul(q * q, y)).temporary_bytes() < 2 << 20);
  CHECK(explain(matmul(y, matmul(q, q))).temporary_bytes() < 2 << 20);
}

TEST_CASE("the trace and the norm of a product come from its factors") {
  const matrix<double> a{{3, 0}, {0, 4}}, wide{{1, 2, 2}}, tall{{1}, {2}, {5}};
  const auto huge = kron(std::vector(30, a.view()));
  check_rounded(log(trace(huge)), {{}, {30 * std::log(7.0)}});
  check_rounded(log(norm(huge)), {{}, {30 * std::log(5.0)}});
  CHECK(norm(kron(a, wide, slice(wide, 0))).item() == 45);
  CHECK(trace(kron(wide, tall, a)).item() == (1 + 4 + 10) * 7);
  CHECK(trace(kron(a, matrix<double>{{0, 1}, {0, 0}}), 1).item() == 7);
}

TEST_CASE("empty products are zeros, and misfits throw") {
  const auto hollow = array<float, 3>::uninitialized(2, 1, 0),
             other = array<float, 3>::uninitialized(3, 0, 1);
  CHECK(values_of(matmul(hollow, matrix_transpose(hollow))) == dense{{2, 1, 1}, {0, 0}});
  CHECK_THROWS_WITH_AS(matmul(hollow, other), "plait::matmul: shapes (2,) and (3,) do not broadcast",
                       plait::shape_error);
  CHECK_THROWS_AS(tensordot(hollow, other), plait::shape_error);
  CHECK_THROWS_AS(vecdot(hollow, other), plait::shape_error);
  CHECK_THROWS_AS(plait::cross(other, other), plait::shape_error);
  CHECK_THROWS_AS(matrix_power(other, 2), plait::shape_error);
  CHECK_THROWS_AS(matrix_power(matrix<float>{{2}}, -1), plait::value_error);
  CHECK_THROWS_AS(apply_along(matrix<float>{{2}}, hollow, plait::axes{1, -2}), plait::value_error);
  CHECK_THROWS_AS(apply_along(matrix<float>{{2}}, hollow, plait::axes{1, 0}), plait::shape_error);
}

}  // namespace
}  // namespace test
