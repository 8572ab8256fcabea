// Dense products on the CPU, by whichever BLAS provides <cblas.h>.
#pragma once

#include <plait/detail/core/gemm.hpp>
#include <plait/detail/core/space.hpp>
#include <plait/detail/core/types.hpp>
#include <plait/detail/host/parallel.hpp>

#include <climits>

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

/// One product of any size. It is cut in halves until no size or pitch is more than `limit`; the pitch of a
/// single row does not matter.
template <class T>
void multiply_in_parts(gemm<T> job, index_t limit = INT_MAX) {
  const auto drop_pitch = [](auto& operand, index_t rows, index_t columns) {
    if ((operand.transposed ? columns : rows) == 1) operand.pitch = operand.transposed ? rows : columns;
  };
  gemm<T> rest = job;
  drop_pitch(job.a, job.rows, job.depth);
  drop_pitch(job.b, job.depth, job.columns);
  drop_pitch(job.c, job.rows, job.columns);
  const auto too_wide = [&](const auto& operand, bool transposed) {
    return operand.transposed == transposed && operand.pitch > limit;
  };
  if (job.rows > limit || (job.rows > 1 && (too_wide(job.a, false) || too_wide(job.c, false)))) {
    job.rows /= 2;
    rest.rows -= job.rows;
    rest.a = rest.a.from(job.rows, 0);
    rest.c = rest.c.from(job.rows, 0);
  } else if (job.columns > limit || (job.columns > 1 && too_wide(job.b, true))) {
    job.columns /= 2;
    rest.columns -= job.columns;
    rest.b = rest.b.from(0, job.columns);
    rest.c = rest.c.from(0, job.columns);
  } else if (job.depth > limit || too_wide(job.a, true) || too_wide(job.b, false)) {
    job.depth /= 2;
    rest.depth -= job.depth;
    rest.a = rest.a.from(0, job.depth);
    rest.b = rest.b.from(job.depth, 0);
    rest.accumulates = true;
  } else {
    return call_blas(job);
  }
  multiply_in_parts(job, limit);
  multiply_in_parts(rest, limit);
}

/// A BLAS brings its own threads to a large product. Small ones are shared out here.
template <class T>
void run_gemm(host /*space*/, const gemm<T>& job) {
  constexpr double most_serial_work = 1 << 18;
  const auto multiply = [&](index_t batch) {
    gemm<T> one = job;
    one.a = job.a.from(0, 0, batch);
    one.b = job.b.from(0, 0, batch);
    one.c = job.c.from(0, 0, batch);
    multiply_in_parts(one);
  };
  const index_t cells = job.rows * job.columns;
  const bool is_small = static_cast<double>(cells) * static_cast<double>(job.depth) <= most_serial_work;
  parallel_for(job.batches, is_small ? cells * job.batches : 0, multiply);
}

#else

template <class T>
void run_gemm(host /*space*/, const gemm<T>& /*job*/) {
  static_assert(always_false<T>, "plait: matmul in host space needs a BLAS with <cblas.h>, such as OpenBLAS");
}

#endif

}  // namespace plait::detail
