// Dense solvers against the vendor's own calls, and structured ones against a product with the same factors.
//
// A baseline takes its matrix as column-major and has all its memory beforehand. It copies what the routine overwrites, and
// reads `info` back.

#include <plait/solve.hpp>

#include "cublas.hpp"

namespace bench {
namespace {

plait::array<float, 3> times(const plait::array<float, 3>& a, const plait::array<float, 3>& b) {
  const int batches = static_cast<int>(a.extent(0)), order = static_cast<int>(a.extent(1));
  plait::array<float, 3> product = b;
  gemm(order, static_cast<int>(b.extent(2)), order, a.data(), b.data(), false, product.data(), batches,
       a.size() / batches);
  return product;
}

/// A handle, and memory for a routine to work on a copy of `a`.
struct vendor {
  static inline cusolverDnHandle_t solver = nullptr;
  static inline cublasHandle_t blas = nullptr;
  plait::array<float, 3> a, cells = a, u = a, vh = a;
  int order = static_cast<int>(a.extent(1));
  int count = static_cast<int>(a.extent(0));
  plait::vector<float> work = plait::vector<float>::uninitialized(n),
                       values = plait::zeros<float>(count * order);
  plait::vector<int> pivots = plait::zeros<int>(count * order), info = plait::zeros<int>(count);
  int size = n;

  /// Its matrices are symmetric and positive definite.
  vendor(int batches, int extent) : a(positive(batches, extent)) {
    if (solver != nullptr) return;
    cusolverDnCreate(&solver);
    cublasCreate(&blas);
  }

  static plait::array<float, 3> positive(int batches, int extent) {
    const auto noise = plait::random_uniform<float>(1, batches, extent, extent) - 0.5F;
    return noise + matrix_transpose(noise) +
           3 * std::sqrt(static_cast<float>(extent)) * plait::eye<float>(extent);
  }

  /// A pointer to each matrix or vector.
  template <int Rank>
  static plait::vector<std::int64_t> pointers_to(const plait::array<float, Rank>& batch) {
    return reinterpret_cast<std::int64_t>(batch.data()) +
           plait::iota<std::int64_t>(batch.extent(0)) * (bytes_of(batch) / batch.extent(0));
  }

  template <class Plait, class Check, class Call>
  void compare(const char* name, const Plait& job, const Check& check, const Call& call) {
    const auto baseline = [&] {
      cells = a;
      call();
      if (info.at(0) != 0) throw std::runtime_error("the baseline failed");
    };
    on_device({.plait = job, .check = check}, {name, baseline}, {}, 1.05, of::baseline);
  }
};

void dense_solve(int batches, int order, int columns) {
  vendor v(batches, order);
  const plait::array<float, 3> b = plait::random_normal<float>(2, batches, order, columns);
  plait::array<float, 3> x, sides = b;
  const auto matrices = vendor::pointers_to(v.cells), vectors = vendor::pointers_to(sides);
  const auto call = [&] {
    sides = b;
    if (batches == 1) {
      cusolverDnSgetrf(vendor::solver, order, order, v.cells.data(), order, v.work.data(), v.pivots.data(),
                       v.info.data());
      cusolverDnSgetrs(vendor::solver, CUBLAS_OP_N, order, columns, v.cells.data(), order, v.pivots.data(),
                       sides.data(), order, v.info.data());
      return;
    }
    int status = 0;
    const auto* const each = reinterpret_cast<float* const*>(matrices.data());
    cublasSgetrfBatched(vendor::blas, order, each, order, v.pivots.data(), v.info.data(), batches);
    cublasSgetrsBatched(vendor::blas, CUBLAS_OP_N, order, columns, each, order, v.pivots.data(),
                        reinterpret_cast<float* const*>(vectors.data()), order, &status, batches);
  };
  v.compare(
      batches == 1 ? "cuSOLVER" : "cuBLAS", [&] { x = solve(v.a, b); },
      [&] { return is_near(times(v.a, x), b); }, call);
}

void dense_cholesky(int batches, int order) {
  vendor v(batches, order);
  plait::array<float, 3> root;
  auto matrices = vendor::pointers_to(v.cells);
  const auto call = [&] {
    if (batches == 1) {
      cusolverDnSpotrf(vendor::solver, CUBLAS_FILL_MODE_LOWER, order, v.cells.data(), order, v.work.data(),
                       v.size, v.info.data());
    } else {
      cusolverDnSpotrfBatched(vendor::solver, CUBLAS_FILL_MODE_LOWER, order,
                              reinterpret_cast<float**>(matrices.data()), order, v.info.data(), batches);
    }
  };
  v.compare(
      "cuSOLVER", [&] { root = cholesky(v.a); },
      [&] { return is_near(times(root, matrix_transpose(root)), v.a); }, call);
}

void dense_eigh(int order) {
  vendor v(1, order);
  plait::eigh_result<float, 3> found;
  const auto check = [&] {
    return is_near(times(v.a, found.eigenvectors), found.eigenvectors * found.eigenvalues, 1e-3);
  };
  v.compare(
      "cuSOLVER", [&] { found = eigh(v.a); }, check,
      [&] {
        cusolverDnSsyevd(vendor::solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, order,
                         v.cells.data(), order, v.values.data(), v.work.data(), v.size, v.info.data());
      });
}

void dense_qr(int order) {
  vendor v(1, order);
  plait::qr_result<float, 3> found;
  v.compare(
      "cuSOLVER", [&] { found = qr(v.a); }, [&] { return is_near(times(found.Q, found.R), v.a); },
      [&] {
        cusolverDnSgeqrf(vendor::solver, order, order, v.cells.data(), order, v.values.data(), v.work.data(),
                         v.size, v.info.data());
        cusolverDnSorgqr(vendor::solver, order, order, order, v.cells.data(), order, v.values.data(),
                         v.work.data(), v.size, v.info.data());
      });
}

void dense_svd(int order) {
  vendor v(1, order);
  plait::svd_result<float, 3> found;
  v.compare(
      "cuSOLVER", [&] { found = svd(v.a); },
      [&] { return is_near(times(found.U * found.S, found.Vh), v.a, 1e-3); },
      [&] {
        cusolverDnSgesvd(vendor::solver, 'S', 'S', order, order, v.cells.data(), order, v.values.data(),
                         v.u.data(), order, v.vh.data(), order, v.work.data(), v.size, nullptr,
                         v.info.data());
      });
}

template <bool IsSum>
void structured_solve(int first, int second, int third, double target = 2.1) {
  const auto factor = [](int order) { return eval(slice(vendor::positive(1, order), 0)); };
  const plait::matrix<float> a = factor(first), b = factor(second), c = factor(third);
  const auto product = kron(a, b, c);
  const auto k = [&] {
    if constexpr (IsSum) {
      return kron_sum(a, b, c);
    } else {
      return product + 100 * plait::eye<float>(product.extent(0));
    }
  }();
  const auto factors = factorize(k);
  const plait::vector<float> y = plait::random_normal<float>(2, k.extent(0));
  plait::vector<float> x, other;
  const auto check = [&] {
    plait::vector<float> total = (IsSum ? 0 : 100) * x, one = x, another = x;
    const auto eye = [](int order) { return eval(plait::eye<float>(order)); };
    using term = std::vector<plait::matrix<float>>;
    for (const term& each : IsSum ? std::vector<term>{{a, eye(second), eye(third)},
                                                      {eye(first), b, eye(third)},
                                                      {eye(first), eye(second), c}}
                                  : std::vector<term>{{a, b, c}})
      total += plait::make_view(by_cublas(each, x, {one.data(), another.data()}, true), x.size());
    return is_near(total, y, 1e-3);
  };
  on_device({.plait = [&] { x = solve(factors, y); }, .check = check},
            {"matmul", [&] { other = matmul(product, y); }}, copy_of(2 * bytes_of(y)), target, of::baseline);
}

const workloads solve_workloads{
    {"solve_4096", [] { dense_solve(1, 4096, 1); }},
    {"solve_2048_by_512", [] { dense_solve(1, 2048, 512); }},
    {"solve_257", [] { dense_solve(1, 257, 1); }},
    {"solve_batch_16", [] { dense_solve(100'000, 16, 1); }},
    {"solve_batch_3", [] { dense_solve(1'000'000, 3, 1); }},
    {"cholesky_4096", [] { dense_cholesky(1, 4096); }},
    {"cholesky_batch_16", [] { dense_cholesky(100'000, 16); }},
    {"eigh_1024", [] { dense_eigh(1024); }},
    {"qr_2048", [] { dense_qr(2048); }},
    {"svd_512", [] { dense_svd(512); }},
    {"kron_solve_256", [] { structured_solve<false>(256, 256, 256); }},
    {"kron_sum_solve_256", [] { structured_solve<true>(256, 256, 256); }},
    {"kron_solve_odd", [] { structured_solve<false>(31, 1001, 467, 0); }},
    {"kron_solve_1000", [] { structured_solve<false>(1000, 1000, 1000); }},
};

}  // namespace
}  // namespace bench
