// Dense products on the GPU, by cuBLAS, in the full precision of their type.
#pragma once

#include <plait/detail/backend/items_cuda.hpp>
#include <plait/detail/blas/small.hpp>
#include <plait/detail/core/space.hpp>
#include <plait/detail/core/types.hpp>
#include <plait/detail/memory/handles.hpp>

#include <cublas_v2.h>

namespace plait::detail {

/// cuBLAS has a runtime of its own, and leaves no error in this one.
inline void check(cublasStatus_t status, const char* operation) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string cause =
      join("cuBLAS: ", cublasGetStatusString(status), " (", cublasGetStatusName(status), ")");
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<out_of_memory>(operation, cause);
  fail<cuda_error>(operation, cause);
}

/// A handle's own workspace would be shared by all streams, and results could then vary from run to run.
struct blas_lease : handle_lease<cublasHandle_t> {
  blas_lease(const char* operation, std::span<std::uint8_t> workspace)
      : handle_lease(operation, "cuBLAS",
                     [&](cublasHandle_t* made) { check(cublasCreate(made), operation); }) {
    check(cublasSetStream(handle(), library_stream()), operation);
    check(cublasSetWorkspace(handle(), workspace.data(), workspace.size()), operation);
  }
};

template <class T>
inline constexpr cudaDataType cuda_type_of =
    complex_number<T> ? (real_size<T> == 8 ? CUDA_C_64F : CUDA_C_32F)
                      : (real_size<T> == 8 ? CUDA_R_64F : CUDA_R_32F);

/// cuBLAS is column-major, so it is asked for the transpose: b' a'.
template <class T>
void run_blas(device /*space*/, const gemm<T>& job) {
  constexpr cudaDataType type = cuda_type_of<T>;
  constexpr cublasComputeType_t precision = real_size<T> == 8 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
  const cublasOperation_t on_a = job.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const cublasOperation_t on_b = job.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;

  const blas_lease lease("matmul", job.workspace);
  in_parts(job, [&](const gemm<T>& part) {
    const T kept = part.accumulates ? 1 : 0;
    const auto n = [](index_t size) { return static_cast<int>(size); };
    check(cublasGemmStridedBatchedEx(lease.handle(), on_b, on_a, n(part.columns), n(part.rows), n(part.depth),
                                     &part.scale, part.b.data, type, n(part.b.pitch), part.b.batch_stride,
                                     part.a.data, type, n(part.a.pitch), part.a.batch_stride, &kept,
                                     part.c.data, type, n(part.c.pitch), part.c.batch_stride, n(part.batches),
                                     precision, CUBLAS_GEMM_DEFAULT),
          "matmul");
  });
}

}  // namespace plait::detail
