// The numbers that the solvers go by.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

/// A routine for batches gives each matrix little of the GPU, so it pays only for many or small ones.
constexpr bool is_worth_batching(index_t count, index_t order) {
  return count > 1 && order <= 512 && order <= 32 * count;
}

/// cuSOLVER's Jacobi methods take batches of matrices with no side longer than this.
inline constexpr index_t jacobi_extent = 32;

/// The matrices in one call. Some versions of the routines for batches fail from 2^19 on.
inline constexpr index_t batch_part = index_t{1} << 18;

/// LAPACK's blocked QR wants a workspace of so many rows.
inline constexpr index_t qr_block = 64;

}  // namespace plait::detail::tuning
