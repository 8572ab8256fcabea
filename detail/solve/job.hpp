// What is asked of LAPACK and of cuSOLVER. Each space has an overload of these, none of which is given an empty matrix:
//
//   run_lu(space, a, pivots, info)           a becomes L and U. Pivots count from 1
//   run_cholesky(space, a, info)             its lower triangle becomes L
//   run_eigh(space, a, values, wants, info)  of its lower triangle. It becomes the eigenvectors, if those are wanted
//   run_qr(space, a, scales)                 it becomes R and the reflectors
//   run_reflectors(space, q, scales, count)  so many reflectors become Q
//   run_svd(space, a, values, u, vh, info)   of no more columns than rows. With an empty u, only the values
//   run_triangular(space, job)
//
// `info` has a number for each matrix, which is 0 unless its factorisation broke down.
#pragma once

#include <plait/detail/blas/gemm.hpp>
#include <plait/detail/blas/routine.hpp>
#include <plait/detail/core/error.hpp>
#include <plait/detail/solve/tuning.hpp>

#include <cmath>

namespace plait::detail {

/// Contiguous column-major matrices, and the operation that errors name.
template <class T>
struct matrix_stack {
  const char* name;
  T* data;
  index_t count;
  index_t rows;
  index_t columns;

  [[nodiscard]] index_t cells() const { return rows * columns; }
  [[nodiscard]] untyped operator[](index_t k) const { return untyped{data + k * cells()}; }

  /// A matrix that is not square counts as a square one that takes as much arithmetic.
  [[nodiscard]] bool is_worth_batching() const {
    const double work = static_cast<double>(cells()) * static_cast<double>(lesser(rows, columns));
    return tuning::is_worth_batching(count, std::llround(std::cbrt(work)));
  }

  void check_size(index_t size) const {
    if (size > INT32_MAX)
      fail<shape_error>(name, "a matrix of shape ", vec<index_t, 2>{rows, columns}, " needs a size of ", size,
                        ", and the library's limit is ", INT32_MAX);
  }

  /// A size for a routine that counts in ints.
  [[nodiscard]] int narrow(index_t size) const {
    check_size(size);
    return static_cast<int>(size);
  }
};

/// x becomes the solution of a x = x, for a batch of triangular matrices.
template <class T>
struct triangular_job {
  index_t order;
  index_t columns;
  index_t batches;
  gemm_operand<const T> a;
  gemm_operand<T> x;
  bool is_lower;
  bool has_unit_diagonal;
  std::span<std::uint8_t> workspace;

  /// The same in column-major terms, where rows that are contiguous make a matrix its own transpose.
  [[nodiscard]] bool reads_lower() const { return is_lower == a.transposed; }
  [[nodiscard]] bool transposes() const { return a.transposed != x.transposed; }
  [[nodiscard]] bool divides_from_left() const { return x.transposed; }
  [[nodiscard]] index_t stored_rows() const { return x.transposed ? order : columns; }
  [[nodiscard]] index_t stored_columns() const { return x.transposed ? columns : order; }
};

/// Its workspace ends in so many bytes, for the pointers to a part of each batch.
constexpr index_t pointer_bytes(index_t batches) {
  return 2 * lesser(batches, tuning::batch_part) * index_t{sizeof(void*)};
}

}  // namespace plait::detail
