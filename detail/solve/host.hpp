// Factorisations on the CPU, by whichever LAPACK provides <lapacke.h>.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/solve/job.hpp>

#include <vector>

#if __has_include(<lapacke.h>) && __has_include(<cblas.h>)
#pragma push_macro("I")  // some versions include <complex.h>
#include <cblas.h>
#include <lapacke.h>
#pragma pop_macro("I")

namespace plait::detail {

inline constexpr bool has_lapack = true;

/// Calls `call(k)` for each matrix. LAPACK brings its own threads to a large one, and small ones are shared out here.
template <class Call>
void for_each_matrix(index_t count, index_t cells, const Call& call) {
  if (cells <= tuning::most_serial_cells) return for_each_item(count, cells, call);
  for (index_t k = 0; k < count; ++k) call(k);
}

/// The same for a routine that gives `info`, where a negative number is no property of the matrix.
template <class T, class Call>
void call_lapack(const matrix_stack<T>& a, int* info, const Call& call) {
  for_each_matrix(a.count, a.cells(), [&, m = a.narrow(a.rows), n = a.narrow(a.columns)](index_t k) {
    const int status = call(k, m, n);
    if (status == LAPACK_WORK_MEMORY_ERROR) fail<out_of_memory>(a.name, "no room for LAPACK's workspace");
    if (status < 0) fail<linalg_error>(a.name, "LAPACK refused its argument number ", -status);
    if (info != nullptr) info[k] = status;
  });
}

// The routines that end in _work do not refuse NaN.

template <class T>
void run_lu(host /*space*/, const matrix_stack<T>& a, int* pivots, int* info) {
  const auto getrf =
      routine_for<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work);
  call_lapack(a, info, [&](index_t k, int m, int n) {
    return getrf(LAPACK_COL_MAJOR, m, n, a[k], m, pivots + k * n);
  });
}

template <class T>
void run_cholesky(host /*space*/, const matrix_stack<T>& a, int* info) {
  const auto potrf =
      routine_for<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work);
  call_lapack(a, info, [&](index_t k, int m, int n) { return potrf(LAPACK_COL_MAJOR, 'L', n, a[k], m); });
}

template <class T>
void run_eigh(host /*space*/, const matrix_stack<T>& a, part_t<T>* values, bool wants_vectors, int* info) {
  const auto heevd = routine_for<T>(LAPACKE_ssyevd, LAPACKE_dsyevd, LAPACKE_cheevd, LAPACKE_zheevd);
  if (wants_vectors) a.check_size(2 * a.cells() + 6 * a.rows + 1);  // its workspace
  call_lapack(a, info, [&](index_t k, int m, int n) {
    return heevd(LAPACK_COL_MAJOR, wants_vectors ? 'V' : 'N', 'L', n, a[k], m, values + k * n);
  });
}

template <class T>
void run_qr(host /*space*/, const matrix_stack<T>& a, T* scales) {
  const auto geqrf =
      routine_for<T>(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work, LAPACKE_zgeqrf_work);
  call_lapack(a, nullptr, [&](index_t k, int m, int n) {
    const int size = a.narrow(n * lesser<index_t>(m, tuning::qr_block));
    std::vector<T> work(size);
    return geqrf(LAPACK_COL_MAJOR, m, n, a[k], m, untyped{scales + k * lesser(m, n)}, untyped{work.data()},
                 size);
  });
}

template <class T>
void run_reflectors(host /*space*/, const matrix_stack<T>& q, const T* scales, index_t count) {
  const auto ungqr =
      routine_for<T>(LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, LAPACKE_cungqr_work, LAPACKE_zungqr_work);
  call_lapack(q, nullptr, [&](index_t k, int m, int n) {
    const int size = q.narrow(n * lesser<index_t>(m, tuning::qr_block));
    std::vector<T> work(size);
    return ungqr(LAPACK_COL_MAJOR, m, n, q.narrow(count), q[k], m, untyped{scales + k * count},
                 untyped{work.data()}, size);
  });
}

template <class T>
void run_svd(host /*space*/, const matrix_stack<T>& a, part_t<T>* values, const matrix_stack<T>& u,
             const matrix_stack<T>& vh, int* info) {
  const auto gesdd = routine_for<T>(LAPACKE_sgesdd, LAPACKE_dgesdd, LAPACKE_cgesdd, LAPACKE_zgesdd);
  const char wanted = u.columns == 0 ? 'N' : u.columns > a.columns ? 'A' : 'S';
  if (wanted != 'N') a.check_size(5 * vh.cells() + 2 * a.cells() + 7 * a.rows);  // its workspace
  call_lapack(a, info, [&](index_t k, int m, int n) {
    return gesdd(LAPACK_COL_MAJOR, wanted, m, n, a[k], m, values + k * n, u[k], m, vh[k], n);
  });
}

template <class T>
void run_triangular(host /*space*/, const triangular_job<T>& job) {
  const matrix_stack<T> sizes{"solve", nullptr, 0, job.order, job.columns};
  const T one = 1;
  const std::conditional_t<complex_number<T>, const T*, T> scale = routine_for<T>(one, one, &one, &one);
  for_each_matrix(job.batches, job.order * greater_of(job.order, job.columns), [&](index_t k) {
    routine_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
        CblasColMajor, job.divides_from_left() ? CblasLeft : CblasRight,
        job.reads_lower() ? CblasLower : CblasUpper, job.transposes() ? CblasTrans : CblasNoTrans,
        job.has_unit_diagonal ? CblasUnit : CblasNonUnit, sizes.narrow(job.stored_rows()),
        sizes.narrow(job.stored_columns()), scale, job.a.from(0, 0, k).data, sizes.narrow(job.a.pitch),
        job.x.from(0, 0, k).data, sizes.narrow(job.x.pitch));
  });
}

}  // namespace plait::detail

#else

namespace plait::detail {
inline constexpr bool has_lapack = false;
}

#endif
