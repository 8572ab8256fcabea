// The numbers that the calls to cuBLAS were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

/// The bytes of workspace that cuBLAS gets. With less than the 32 MiB that it recommends, it chooses kernels that are
/// 10% slower on large operands and shallow products. It splits a deep product, for which 4 MiB will do. Any other gets
/// the least with which cuBLAS promises not to fail.
constexpr index_t blas_workspace(index_t operand_bytes, index_t depth) {
  if (operand_bytes >= 16 << 20 && depth <= 128) return 32 << 20;
  return depth >= 512 ? 4 << 20 : 16 << 10;
}

/// A product of so many terms is too small for a CPU's BLAS to share among threads, so a thread takes whole ones.
inline constexpr double most_serial_work = 1 << 18;

/// A batch of products of no more than so many terms for a cell, and so many in all, is faster with a thread for each cell.
constexpr bool is_small_product(index_t cells, index_t depth, bool on_gpu) {
  return depth <= 64 && cells <= (on_gpu ? 2048 : 64) / depth;
}

}  // namespace plait::detail::tuning
