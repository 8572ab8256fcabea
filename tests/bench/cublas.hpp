// Products straight from cuBLAS, as baselines and to check against.
#pragma once

#include <plait/linalg.hpp>
#include <ranges>

#include "device.hpp"

namespace bench {

/// Batches of row-major c = a b, or a b'. All share one `a`, unless it has a stride.
template <class T>
void gemm(int rows, int columns, int depth, const T* a, const T* b, bool b_transposed, T* c, int batches,
          std::int64_t a_stride = 0) {
  static cublasHandle_t handle = [] {
    cublasHandle_t made = nullptr;
    cublasCreate(&made);
    return made;
  }();
  constexpr bool is_double = std::same_as<T, double> || sizeof(T) == 16;
  constexpr cudaDataType type =
      std::floating_point<T> ? (is_double ? CUDA_R_64F : CUDA_R_32F) : (is_double ? CUDA_C_64F : CUDA_C_32F);
  const T one = 1, zero = 0;
  if (cublasGemmStridedBatchedEx(
          handle, b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, depth, &one, b, type,
          b_transposed ? depth : columns, std::int64_t{depth} * columns, a, type, depth, a_stride, &zero, c,
          type, columns, std::int64_t{rows} * columns, batches,
          is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error("cuBLAS failed");
}

/// One call a factor. It either moves each axis from the back to the front, or leaves them where they are.
template <class T>
const T* by_cublas(const std::vector<plait::matrix<T>>& factors, const plait::vector<T>& x,
                   std::array<T*, 2> scratch, bool rotates) {
  const T* from = x.data();
  int inner = 1;
  for (const auto& factor : factors | std::views::reverse) {
    const auto m = static_cast<int>(factor.extent(0));
    const auto rest = static_cast<int>(x.size() / m);
    if (rotates) {
      gemm(m, rest, m, factor.data(), from, true, scratch[0], 1);
    } else if (inner == 1) {
      gemm(rest, m, m, from, factor.data(), true, scratch[0], 1);
    } else {
      gemm(m, inner, m, factor.data(), from, false, scratch[0], rest / inner);
    }
    inner *= m;
    from = scratch[0];
    std::swap(scratch[0], scratch[1]);
  }
  return from;
}

}  // namespace bench
