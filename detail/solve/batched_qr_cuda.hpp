// The QR of a batch on the GPU. cuBLAS gives the Householder reflectors, but has no routine for Q. With them as the columns of V
// and their scales on the diagonal of D,
//
//   Q = I - V U^-1 D V^H,   where U has a unit diagonal, and above it the cells of D V^H V
//
// (the UT transform of Joffrain and others, 2006). That is two products and a substitution for the whole batch.
#pragma once

#include <plait/detail/blas/matrices.hpp>
#include <plait/detail/expr/math.hpp>
#include <plait/detail/solve/triangular_cuda.hpp>

namespace plait::detail {

/// cuBLAS's QR of a batch does not scale its sums of squares. Where one has overflowed or lost digits, R's diagonal shows it.
template <class T>
struct find_unsafe_norms {
  const T* cells;
  index_t rows;
  index_t in_matrix;
  index_t reflectors;
  int* found;

  PLAIT_INLINE void operator()(index_t k) const {
    using real = part_t<T>;
    const real size = abs_fn{}(cells[k / reflectors * in_matrix + k % reflectors * (rows + 1)]);
    const real square = size * size;
    if (!is_finite(square) || square < limits_of<real>::min() / limits_of<real>::epsilon())
      found[k / reflectors] = 1;
  }
};

/// Factors a batch at once. Gives the numbers of the matrices that this was not safe for, which it leaves as they were.
template <class T>
std::vector<index_t> run_qr_together(const matrix_stack<T>& a, T* scales) {
  const auto geqrf =
      routine_for<T>(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched, cublasZgeqrfBatched);
  const int m = a.narrow(a.rows);
  const int n = a.narrow(a.columns);
  const int reflectors = lesser(m, n);
  const index_t room = lesser(a.count, tuning::batch_part);
  const auto pointers = scratch_of<const void*>(2 * room);
  const auto workspace = scratch_of<std::uint8_t>(tuning::blas_workspace(0, n));
  const auto before = scratch_of<T>(a.count * a.cells());
  memory<device>::copy(before.data, a.data, a.count * a.cells() * sizeof(T));
  const blas_lease lease(a.name, bytes_in(workspace));
  for_each_part(a.count, [&](index_t k, int count) {
    int bad_argument = 0;
    check(geqrf(lease.handle(), m, n, point_to(pointers.data, a.data + k * a.cells(), a.cells(), count), m,
                point_to(pointers.data + room, scales + k * reflectors, reflectors, count), &bad_argument,
                count),
          a.name);
  });

  const auto found = cleared_flags(a.name, a.count);
  run_items(device{}, a.count * reflectors, 1,
            find_unsafe_norms<T>{a.data, m, a.cells(), reflectors, found.data});
  std::vector<int> is_unsafe(a.count);
  memory<device>::transfer(is_unsafe.data(), found.data, a.count * sizeof(int));
  std::vector<index_t> left;
  for (index_t k = 0; k < a.count; ++k) {
    if (is_unsafe[k] == 0) continue;
    memory<device>::copy(a[k], before.data + k * a.cells(), a.cells() * sizeof(T));
    left.push_back(k);
  }
  return left;
}

/// Moves the reflectors out of `q` into V and the rows of D V^H, and leaves the identity. An item is a cell of `q`.
template <class T>
struct unpack_reflectors {
  T* q;
  T* v;
  T* scaled;
  const T* scales;
  index_t rows;
  index_t count;
  unraveller<index_t, 3> index_of;

  PLAIT_INLINE void operator()(index_t item) const {
    const dims<3> at = index_of(item);
    const T of_identity = at[2] == at[1] ? 1 : 0;
    if (at[1] < count) {
      const index_t reflector = at[0] * count + at[1];
      T cell = v[reflector * rows + at[2]] = at[2] > at[1] ? q[item] : of_identity;
      if constexpr (complex_number<T>) cell = cuda::std::conj(cell);
      scaled[reflector * rows + at[2]] = scales[reflector] * cell;
    }
    q[item] = of_identity;
  }
};

template <class T>
void multiply_reflectors(const matrix_stack<T>& q, const T* scales, index_t count) {
  const index_t rows = q.rows;
  const auto v = scratch_of<T>(q.count * count * rows);
  const auto scaled = scratch_of<T>(q.count * count * rows);
  const auto u = scratch_of<T>(q.count * count * count);
  const auto workspace = scratch_of<std::uint8_t>(tuning::blas_workspace(0, rows) + pointer_bytes(q.count));
  const auto lines = [&](const T* cells, bool transposed) {
    return gemm_operand<const T>{cells, transposed, rows, count * rows};
  };
  run_items(device{}, q.count * q.cells(), 1,
            unpack_reflectors<T>{q.data, v.data, scaled.data, scales, rows, count,
                                 unraveller<index_t, 3>(dims<3>{q.count, q.columns, rows})});
  run_gemm(device{}, gemm<T>{count,
                             count,
                             rows,
                             q.count,
                             lines(scaled.data, false),
                             lines(v.data, true),
                             {u.data, false, count, count * count},
                             1,
                             false,
                             bytes_in(workspace)});
  run_triangular(device{}, triangular_job<T>{count,
                                             q.columns,
                                             q.count,
                                             {u.data, false, count, count * count},
                                             {scaled.data, false, rows, count * rows},
                                             false,
                                             true,
                                             bytes_in(workspace)});
  run_gemm(device{}, gemm<T>{q.columns,
                             rows,
                             count,
                             q.count,
                             lines(scaled.data, true),
                             lines(v.data, false),
                             {q.data, false, rows, q.cells()},
                             -1,
                             true,
                             bytes_in(workspace)});
}

}  // namespace plait::detail
