#include <plait/solve.hpp>

#include "near.hpp"

namespace test {
namespace {

#if PLAIT_TEST_WIDE
#define SOLVER_TYPES float, double, complex64, complex128
#else
#define SOLVER_TYPES complex64
#endif

/// Number `k` along the first axis of a complex array.
dense part_at(const dense& parts, std::int64_t k) {
  index shape = parts.shape;
  shape.erase(shape.begin() + 1);
  return tabulate(shape, [&](index at) {
    at.insert(at.begin() + 1, k);
    return parts[at];
  });
}

template <class T>
array<T, 3> adjoint_of(const array<T, 3>& a) {
  return conj(matrix_transpose(a));
}

/// Checks that the columns of `u` are orthonormal.
template <class T>
void check_unitary(const array<T, 3>& u) {
  check_near(matmul(adjoint_of(u), u),
             tabulate({2, u.extent(0), u.extent(2), u.extent(2)},
                      [](const index& at) { return at[0] == 0 && at[2] == at[3]; }));
}

TEST_CASE_TEMPLATE("systems, inverses and determinants agree with NumPy and SciPy", T, SOLVER_TYPES) {
  dice rng(181);
  for (const oracle_case& given : ask_oracle("solvers", field_of<T>())) {
    const given_array<T, 3> a(rng, given["a"]), b(rng, given["b"]), h(rng, given["h"]), t(rng, given["t"]);
    const given_array<T, 1> v(rng, given["v"]);
    const dense before = parts_of(a.view()), sides = parts_of(b.view());
    check_near(solve(a.view(), b.view()), given["x"]);
    CHECK(parts_of(a.view()) == before);
    CHECK(parts_of(b.view()) == sides);
    check_near(solve(a.view(), v.view()), given["xv"]);
    check_near(solve(slice(a.view(), plait::range{0, 1}), b.view()), given["shared"]);
    check_near(inv(a.view()), given["inverse"]);
    const auto [sign, logabsdet] = slogdet(a.view());
    check_near(sign, given["sign"]);
    check_near(logabsdet, given["logabsdet"]);
    check_near(det(a.view()), given["det"]);

    check_near(cholesky(h.view()), given["cholesky"]);
    check_near(adjoint_of(cholesky(h.view(), plait::triangle::upper)), given["cholesky"]);
    const auto factors = factorize(h.view(), plait::positive_definite);
    check_near(solve(factors, b.view()), given["xh"]);
    check_near(slogdet(factors).logabsdet, given["logdet_h"]);
    check_near(solve_triangular(t.view(), b.view(), plait::triangle::upper), given["xt"]);
  }
}

TEST_CASE_TEMPLATE("decompositions are unitary, give the matrix back and agree with NumPy", T, SOLVER_TYPES) {
  dice rng(182);
  for (const oracle_case& given : ask_oracle("solvers", field_of<T>())) {
    const given_array<T, 3> r(rng, given["r"]), b(rng, given["b"]), h(rng, given["h"]),
        low(rng, given["low"]);
    const auto [values, vectors] = eigh(h.view());
    check_near(values, given["eigenvalues"]);
    check_near(eigvalsh(h.view()), given["eigenvalues"]);
    check_unitary(vectors);
    check_near(matmul(eval(vectors * expand_dims(values, 1)), adjoint_of(vectors)), given["h"]);

    const std::int64_t least = std::min(r.view().extent(1), r.view().extent(2));
    for (const auto shape : {plait::factor_shape::reduced, plait::factor_shape::full}) {
      const auto [q, upper] = qr(r.view(), shape);
      CHECK(q.extent(2) == (shape == plait::factor_shape::full ? q.extent(1) : least));
      check_unitary(q);
      CHECK(parts_of(upper) == parts_of(triu(upper)));
      check_near(matmul(q, upper), given["r"]);

      const auto [u, s, vh] = svd(r.view(), shape);
      CHECK(u.shape() == q.shape());
      CHECK(vh.extent(1) == (shape == plait::factor_shape::full ? vh.extent(2) : least));
      check_near(s, given["singular"]);
      check_unitary(u);
      check_unitary(adjoint_of(vh));
      const plait::range kept{0, least};
      check_near(matmul(eval(slice(u, plait::whole, plait::whole, kept) * expand_dims(s, 1)),
                        slice(vh, plait::whole, kept)),
                 given["r"]);
    }
    check_near(svdvals(r.view()), given["singular"]);
    check_near(pinv(r.view()), given["pinv"]);
    check_near(pinv(low.view(), 1e-3), given["pinv_low"]);
    check_near(lstsq(r.view(), b.view()), given["least"]);
    CHECK(to_vector(matrix_rank(r.view())) == std::vector(r.view().extent(0), least));
    CHECK(to_vector(matrix_rank(low.view(), 1e-3)) == std::vector<std::int64_t>(r.view().extent(0), 1));

    std::int64_t k = 0;
    for (const double order : {1.0, -1.0, 2.0, -2.0, inf, -inf})
      check_near(matrix_norm(r.view(), plait::norm_order{order}), part_at(given["norms"], k++));
    check_near(matrix_norm(r.view(), plait::nuclear), part_at(given["norms"], k++));
    check_near(matrix_norm(r.view()), part_at(given["norms"], k));
    k = 0;
    for (const double order : {0.0, 1.0, 2.0, 3.5, -2.0, inf, -inf})
      check_near(vector_norm(b.view(), 1, plait::norm_order{order}), part_at(given["lengths"], k++));
  }
}

#undef SOLVER_TYPES

}  // namespace
}  // namespace test
