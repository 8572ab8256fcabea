// Substitution on the GPU, by cuBLAS.
#pragma once

#include <plait/detail/solve/batch_cuda.hpp>

namespace plait::detail {

template <class T>
void run_triangular(device /*space*/, const triangular_job<T>& job) {
  const char* const name = "solve";
  const index_t room = lesser(job.batches, tuning::batch_part);
  const std::size_t own_bytes = job.workspace.size() - pointer_bytes(job.batches);
  auto* const pointers = reinterpret_cast<const void**>(job.workspace.data() + own_bytes);
  const blas_lease lease(name, job.workspace.first(own_bytes));

  const T one = 1;
  const cublasFillMode_t fill = job.reads_lower() ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  const cublasOperation_t on_a = job.transposes() ? CUBLAS_OP_T : CUBLAS_OP_N;
  const cublasDiagType_t diagonal = job.has_unit_diagonal ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  const auto call = [&](auto trsm, untyped a, untyped x, auto... count) {
    check(trsm(lease.handle(), job.divides_from_left() ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, fill, on_a,
               diagonal, job.stored_rows(), job.stored_columns(), untyped{&one}, a, job.a.pitch, x,
               job.x.pitch, count...),
          name);
  };
  if (tuning::is_worth_batching(job.batches, job.order)) {
    return for_each_part(job.batches, [&](index_t k, int count) {
      call(routine_for<T>(cublasStrsmBatched_64, cublasDtrsmBatched_64, cublasCtrsmBatched_64,
                          cublasZtrsmBatched_64),
           point_to(pointers, job.a.from(0, 0, k).data, job.a.batch_stride, count),
           point_to(pointers + room, job.x.from(0, 0, k).data, job.x.batch_stride, count), count);
    });
  }
  for (index_t k = 0; k < job.batches; ++k) {
    const untyped a{job.a.from(0, 0, k).data};
    const untyped x{job.x.from(0, 0, k).data};
    if (job.columns > 1) {
      call(routine_for<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64), a, x);
    } else {
      const auto trsv = routine_for<T>(cublasStrsv_64, cublasDtrsv_64, cublasCtrsv_64, cublasZtrsv_64);
      check(trsv(lease.handle(), fill, on_a, diagonal, job.order, a, job.a.pitch, x, 1), name);
    }
  }
}

}  // namespace plait::detail
