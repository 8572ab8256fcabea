// A batch of dense matrix products, in row-major terms. Each space has an overload of `run_blas`.
#pragma once

#include <plait/detail/core/config.hpp>

#include <span>

namespace plait::detail {

/// Matrices whose rows are contiguous, or, if `transposed`, whose columns are.
template <class T>
struct gemm_operand {
  T* data;
  bool transposed;
  index_t pitch;  // between those rows or columns
  index_t batch_stride;

  /// The matrices whose first element is this one.
  [[nodiscard]] PLAIT_INLINE gemm_operand from(index_t row, index_t column, index_t batch = 0) const {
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
  std::span<std::uint8_t> workspace{};
};

/// A BLAS counts in ints. Sizes stay far below what those hold, since it also adds to them.
struct gemm_limits {
  index_t size = index_t{1} << 27;
  index_t pitch = INT32_MAX;
};

/// Halves a product until each part is within the limits, and calls `call(part)` for those.
/// The pitch of a single row does not matter.
template <class T, class Call>
void in_parts(gemm<T> job, const Call& call, const gemm_limits& limits = {}) {
  const auto drop_pitch = [](auto& operand, index_t rows, index_t columns) {
    if ((operand.transposed ? columns : rows) == 1) operand.pitch = operand.transposed ? rows : columns;
  };
  gemm<T> rest = job;
  drop_pitch(job.a, job.rows, job.depth);
  drop_pitch(job.b, job.depth, job.columns);
  drop_pitch(job.c, job.rows, job.columns);
  const auto too_wide = [&](const auto& operand, bool transposed) {
    return operand.transposed == transposed && operand.pitch > limits.pitch;
  };
  if (job.batches > limits.size) {
    job.batches /= 2;
    rest.batches -= job.batches;
    rest.a = rest.a.from(0, 0, job.batches);
    rest.b = rest.b.from(0, 0, job.batches);
    rest.c = rest.c.from(0, 0, job.batches);
  } else if (job.rows > limits.size || (job.rows > 1 && (too_wide(job.a, false) || too_wide(job.c, false)))) {
    job.rows /= 2;
    rest.rows -= job.rows;
    rest.a = rest.a.from(job.rows, 0);
    rest.c = rest.c.from(job.rows, 0);
  } else if (job.columns > limits.size || (job.columns > 1 && too_wide(job.b, true))) {
    job.columns /= 2;
    rest.columns -= job.columns;
    rest.b = rest.b.from(0, job.columns);
    rest.c = rest.c.from(0, job.columns);
  } else if (job.depth > limits.size || too_wide(job.a, true) || too_wide(job.b, false)) {
    job.depth /= 2;
    rest.depth -= job.depth;
    rest.a = rest.a.from(0, job.depth);
    rest.b = rest.b.from(job.depth, 0);
    rest.accumulates = true;
  } else {
    return call(job);
  }
  in_parts(job, call, limits);
  in_parts(rest, call, limits);
}

}  // namespace plait::detail
