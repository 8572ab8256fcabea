// Dense products on the CPU, by whichever BLAS provides <cblas.h>.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/blas/small.hpp>
#include <plait/detail/core/space.hpp>
#include <plait/detail/core/types.hpp>

#if __has_include(<cblas.h>)
#include <cblas.h>
#endif

namespace plait::detail {

#if __has_include(<cblas.h>)

/// One product, whose sizes and pitches fit an int.
template <class T>
void call_blas(const gemm<T>& job) {
  const T kept = job.accumulates ? 1 : 0;
  const auto call = [&](auto routine, auto scale, auto beta) {
    routine(CblasRowMajor, job.a.transposed ? CblasTrans : CblasNoTrans,
            job.b.transposed ? CblasTrans : CblasNoTrans, static_cast<int>(job.rows),
            static_cast<int>(job.columns), static_cast<int>(job.depth), scale, job.a.data,
            static_cast<int>(job.a.pitch), job.b.data, static_cast<int>(job.b.pitch), beta, job.c.data,
            static_cast<int>(job.c.pitch));
  };
  if constexpr (std::same_as<T, float>) {
    call(cblas_sgemm, job.scale, kept);
  } else if constexpr (std::same_as<T, double>) {
    call(cblas_dgemm, job.scale, kept);
  } else {
    call(sizeof(T) == 8 ? cblas_cgemm : cblas_zgemm, &job.scale, &kept);
  }
}

/// A BLAS brings its own threads to a large product. Small ones are shared out here.
template <class T>
void run_blas(host /*space*/, const gemm<T>& job) {
  const index_t cells = job.rows * job.columns;
  const auto multiply = [&](index_t batch) {
    gemm<T> one = job;
    one.a = job.a.from(0, 0, batch);
    one.b = job.b.from(0, 0, batch);
    one.c = job.c.from(0, 0, batch);
    one.batches = 1;
    in_parts(one, call_blas<T>);
  };
  const bool is_small =
      static_cast<double>(cells) * static_cast<double>(job.depth) <= tuning::most_serial_work;
  parallel_for(job.batches, is_small ? cells * job.batches : 0, multiply);
}

#else

template <class T>
void run_blas(host /*space*/, const gemm<T>& /*job*/) {
  static_assert(always_false<T>, "plait: matmul in host space needs a BLAS with <cblas.h>, such as OpenBLAS");
}

#endif

}  // namespace plait::detail
