#include "linalg.hpp"
#include "near.hpp"

namespace test {
namespace {

TEST_CASE("complex Kronecker algebra agrees with NumPy" * doctest::skip(no_oracle())) {
  constexpr double tolerance = 2e-4;
  dice rng(96);
  for (const oracle_case& given : ask_oracle("kronecker", "products")) {
    const auto read = [&](const char* name) {
      return eval(given_array<complex64, 2>(rng, given[name]).view());
    };
    const auto a = read("a"), b = read("b"), x = read("x"), y = read("y");
    check_near(matmul(kron(a, b), x), given["right"], tolerance);
    check_near(matmul(y, transpose(conj(complex64(2, -1) * kron(a, b)))), given["left"], tolerance);
    check_near(outer(a, slice(b, 0)), given["outer"], tolerance);
    check_near(khatri_rao(x, slice(x, plait::range{0, 3})), given["khatri_rao"], tolerance);
  }
}

TEST_CASE("batched products, contractions and powers agree with NumPy" * doctest::skip(no_oracle())) {
  dice rng(97);
  int power = 0;
  for (const oracle_case& given : ask_oracle("kronecker", "dense")) {
    const given_array<complex64, 4> a(rng, given["a"]);
    const given_array<complex64, 3> b(rng, given["b"]), c(rng, given["c"]), s(rng, given["s"]);
    const given_array<complex64, 2> u(rng, given["u"]);
    const auto column = slice(b.view(), 0, plait::whole, 0);
    check_near(matmul(a.view(), b.view()), given["batched"]);
    check_near(matmul(a.view(), column), given["by_vector"]);
    check_near(matmul(column, b.view()), given["of_vector"]);
    check_near(matmul(a.view(), slice(b.view(), 0)), given["by_matrix"]);
    check_near(matmul(slice(a.view(), 0, 0), b.view()), given["of_matrix"]);
    check_near(tensordot(a.view(), c.view(), plait::axes{-1, 2}, plait::axes{0, 2}), given["tensordot"]);
    check_near(matrix_power(s.view(), power++), given["power"]);
    check_near(vecdot(s.view(), slice(s.view(), 0), -2), given["vecdot"]);
    check_near(plait::cross(u.view(), slice(u.view(), 0)), given["cross"]);
  }
}

}  // namespace
}  // namespace test
