// Factorisations on the GPU: by cuSOLVER one matrix at a time, or by the routines that it and cuBLAS have for batches of small
// ones. Their memory comes from the pool.
#pragma once

#include <plait/detail/expr/math.hpp>
#include <plait/detail/plan/assign.hpp>
#include <plait/detail/solve/batched_qr_cuda.hpp>
#include <plait/detail/solve/lease_cuda.hpp>

namespace plait::detail {

/// The default settings of a Jacobi method.
template <class Settings>
auto jacobi_settings(const char* name, cusolverStatus_t (*create)(Settings**),
                     cusolverStatus_t (*destroy)(Settings*)) {
  Settings* made = nullptr;
  check(create(&made), name);
  return std::unique_ptr<Settings, decltype(destroy)>(made, destroy);
}

/// cuSOLVER's LU takes NaN for 0 and gives finite factors. So such matrices are found before it runs, and marked after.
template <class T>
struct find_non_finite {
  const T* cells;
  index_t in_matrix;
  int* found;

  PLAIT_INLINE void operator()(index_t k) const {
    if (!is_finite(cells[k])) found[k / in_matrix] = 1;
  }
};

/// Narrows the pivots, and gives a matrix that was found a diagonal of NaN.
template <class T>
struct finish_lu {
  T* cells;
  index_t order;
  const index_t* wide_pivots;
  const int* found;
  int* pivots;
  int* info;

  PLAIT_INLINE void operator()(index_t k) const {
    pivots[k] = static_cast<int>(found[k / order] != 0 ? k % order + 1 : wide_pivots[k]);
    if (found[k / order] == 0) return;
    cells[k * order + k % order] = limits_of<part_t<T>>::quiet_NaN();
    info[k / order] = 0;
  }
};

template <class T>
void run_lu(device /*space*/, const matrix_stack<T>& a, int* pivots, int* info) {
  const cudaDataType type = cuda_type_of<T>;
  const int n = a.narrow(a.rows);
  if (a.is_worth_batching()) {
    const auto getrf =
        routine_for<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched);
    const auto pointers = scratch_of<const void*>(lesser(a.count, tuning::batch_part));
    const auto workspace = scratch_of<std::uint8_t>(tuning::blas_workspace(0, n));
    const blas_lease lease(a.name, bytes_in(workspace));
    return for_each_part(a.count, [&](index_t k, int count) {
      const untyped each = point_to(pointers.data, a.data + k * a.cells(), a.cells(), count);
      check(getrf(lease.handle(), n, each, n, pivots + k * n, info + k, count), a.name);
    });
  }
  // Only the routine itself takes the pivots.
  const auto query = [](auto handle, auto params, auto m, auto columns, auto of_cells, auto cells, auto pitch,
                        index_t* /*pivots*/, auto... rest) {
    return cusolverDnXgetrf_bufferSize(handle, params, m, columns, of_cells, cells, pitch, rest...);
  };
  const auto wide = scratch_of<index_t>(a.count * n);
  const auto found = cleared_flags(a.name, a.count);
  run_items(device{}, a.count * a.cells(), 1, find_non_finite<T>{a.data, a.cells(), found.data});
  solver_lease(a.name).for_each(a.count, info, query, cusolverDnXgetrf, [&](index_t k, auto call) {
    call(n, n, type, a[k], n, wide.data + k * n, type);
  });
  run_items(device{}, a.count * n, 1, finish_lu<T>{a.data, n, wide.data, found.data, pivots, info});
}

template <class T>
void run_cholesky(device /*space*/, const matrix_stack<T>& a, int* info) {
  const cudaDataType type = cuda_type_of<T>;
  const int n = a.narrow(a.rows);
  const solver_lease lease(a.name);
  if (!a.is_worth_batching()) {
    return lease.for_each(
        a.count, info, cusolverDnXpotrf_bufferSize, cusolverDnXpotrf,
        [&](index_t k, auto call) { call(CUBLAS_FILL_MODE_LOWER, n, type, a[k], n, type); });
  }
  const auto potrf = routine_for<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                                    cusolverDnZpotrfBatched);
  const auto pointers = scratch_of<const void*>(lesser(a.count, tuning::batch_part));
  for_each_part(a.count, [&](index_t k, int count) {
    const untyped each = point_to(pointers.data, a.data + k * a.cells(), a.cells(), count);
    check(potrf(lease.handle(), CUBLAS_FILL_MODE_LOWER, n, each, n, info + k, count), a.name);
  });
}

template <class T>
void run_eigh(device /*space*/, const matrix_stack<T>& a, part_t<T>* values, bool wants_vectors, int* info) {
  const cudaDataType type = cuda_type_of<T>;
  const cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
  const cusolverEigMode_t mode = wants_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  const int n = a.narrow(a.rows);
  const solver_lease lease(a.name);
  const auto with = [&](index_t k, auto call) {
    call(mode, lower, n, type, a[k], n, cuda_type_of<part_t<T>>, values + k * n, type);
  };
#if CUSOLVER_VERSION >= 11701  // CUDA 12.6.2
  if (n > tuning::jacobi_extent && a.is_worth_batching()) {
    const auto run_part = [&](index_t k, int count) {
      const auto for_all = [count](auto routine) {
        return [=](auto... given) { return routine(given..., count); };
      };
      lease.for_each(1, info + k, for_all(cusolverDnXsyevBatched_bufferSize), for_all(cusolverDnXsyevBatched),
                     [&](index_t /*only*/, auto call) { with(k, call); });
    };
    return for_each_part(a.count, run_part, tuning::eigh_part_cells / a.cells());
  }
#endif
  if (a.count == 1 || n > tuning::jacobi_extent) {
    return lease.for_each(a.count, info, cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, with);
  }
  const auto query = routine_for<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
                                    cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize);
  const auto heevj = routine_for<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched,
                                    cusolverDnZheevjBatched);
  const auto settings = jacobi_settings(a.name, cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo);
  for_each_part(a.count, [&](index_t k, int count) {
    int size = 0;
    check(query(lease.handle(), mode, lower, n, a[k], n, values + k * n, &size, settings.get(), count),
          a.name);
    const auto work = scratch_of<T>(size);
    check(heevj(lease.handle(), mode, lower, n, a[k], n, values + k * n, untyped{work.data}, size, info + k,
                settings.get(), count),
          a.name);
  });
}

template <class T>
void run_qr(device /*space*/, const matrix_stack<T>& a, T* scales) {
  const cudaDataType type = cuda_type_of<T>;
  const index_t reflectors = lesser(a.rows, a.columns);
  std::vector<index_t> left(a.count);
  std::iota(left.begin(), left.end(), 0);
  if (tuning::is_worth_batching_qr(a.count, a.cells(), reflectors)) left = run_qr_together(a, scales);
  if (left.empty()) return;
  const auto info = scratch_of<int>(std::ssize(left));
  solver_lease(a.name).for_each(
      std::ssize(left), info.data, cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, [&](index_t k, auto call) {
        call(a.rows, a.columns, type, a[left[k]], a.rows, type, scales + left[k] * reflectors, type);
      });
}

template <class T>
void run_reflectors(device /*space*/, const matrix_stack<T>& q, const T* scales, index_t count) {
  if (q.is_worth_batching()) return multiply_reflectors(q, scales, count);
  const auto query = routine_for<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                    cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
  const auto ungqr = routine_for<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
  q.check_size(q.cells());  // it has no 64-bit form
  const int m = q.narrow(q.rows);
  const int n = q.narrow(q.columns);
  const solver_lease lease(q.name);
  int size = 0;
  check(query(lease.handle(), m, n, q.narrow(count), q[0], m, untyped{scales}, &size), q.name);
  const auto work = scratch_of<T>(size);
  const auto info = scratch_of<int>(1);
  for (index_t k = 0; k < q.count; ++k)
    check(ungqr(lease.handle(), m, n, q.narrow(count), q[k], m, untyped{scales + k * count},
                untyped{work.data}, size, info.data),
          q.name);
}

template <class T>
void run_svd(device /*space*/, const matrix_stack<T>& a, part_t<T>* values, const matrix_stack<T>& u,
             const matrix_stack<T>& vh, int* info) {
  const cudaDataType type = cuda_type_of<T>;
  const int m = a.narrow(a.rows);
  const int n = a.narrow(a.columns);
  const solver_lease lease(a.name);
  if (a.count == 1 || m > tuning::jacobi_extent) {
    const signed char wanted = u.columns == 0 ? 'N' : u.columns > n ? 'A' : 'S';
    return lease.for_each(a.count, info, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd,
                          [&](index_t k, auto call) {
                            call(wanted, wanted, m, n, type, a[k], m, cuda_type_of<part_t<T>>, values + k * n,
                                 type, u[k], m, type, vh[k], n, type);
                          });
  }

  // The Jacobi method gives all of U, and V in place of its adjoint.
  const auto query = routine_for<T>(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
                                    cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize);
  const auto gesvdj = routine_for<T>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched,
                                     cusolverDnCgesvdjBatched, cusolverDnZgesvdjBatched);
  const auto settings = jacobi_settings(a.name, cusolverDnCreateGesvdjInfo, cusolverDnDestroyGesvdjInfo);
  const cusolverEigMode_t mode = u.columns > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  for_each_part(a.count, [&](index_t k, int count) {
    const auto left = allocate_leaf<T, device>(dims<3>{count, m, m}, lifetime::temporary);
    const auto right = allocate_leaf<T, device>(dims<3>{count, n, n}, lifetime::temporary);
    const auto call = [&](auto routine, auto... rest) {
      check(routine(lease.handle(), mode, m, n, a[k], m, values + k * n, untyped{left.data}, m,
                    untyped{right.data}, n, rest..., settings.get(), count),
            a.name);
    };
    int size = 0;
    call(query, &size);
    const auto work = scratch_of<T>(size);
    call(gesvdj, untyped{work.data}, size, info + k);
    if (u.columns == 0) return;
    const leaf<T, 3, device> wanted{u[k], {count, u.columns, m}, {u.cells(), m, 1}, {}};
    assign(a.name, wanted, remap(left, box_map({}, wanted.shape)));
    using adjoint_fn = std::conditional_t<complex_number<T>, conj_fn, convert_fn<T>>;
    assign(a.name, leaf<T, 3, device>{vh[k], right.shape, {vh.cells(), 1, n}, {}},
           make_map("conj", adjoint_fn{}, right.shape, right));
  });
}

}  // namespace plait::detail
