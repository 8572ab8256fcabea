// A batch of dense matrix products, in row-major terms. Each space has an overload of `run_gemm`.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail {

/// Matrices whose rows are contiguous, or, if `transposed`, whose columns are.
template <class T>
struct gemm_operand {
  T* data;
  bool transposed;
  index_t pitch;  // between those rows or columns
  index_t batch_stride;

  /// The matrices whose first element is this one.
  [[nodiscard]] gemm_operand from(index_t row, index_t column, index_t batch = 0) const {
    const index_t offset = transposed ? column * pitch + row : row * pitch + column;
    return {data + batch * batch_stride + offset, transposed, pitch, batch_stride};
  }
};

/// c = scale * a b, or c += that, where a is `rows` x `depth` and b is `depth` x `columns`.
template <class T>
struct gemm {
  index_t rows;
  index_t columns;
  index_t depth;
  index_t batches;
  gemm_operand<const T> a;
  gemm_operand<const T> b;
  gemm_operand<T> c;  // never transposed
  T scale;
  bool accumulates;
};

}  // namespace plait::detail
