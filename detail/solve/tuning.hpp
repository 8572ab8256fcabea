// The numbers that the solvers go by.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

/// A matrix of so many cells is too small for LAPACK to share among threads, so a thread takes whole ones.
inline constexpr index_t most_serial_cells = 4096;

/// A routine for batches gives each matrix little of the GPU, so it pays only for many or small ones.
constexpr bool is_worth_batching(index_t count, index_t order) {
  return count > 1 && order <= 512 && order <= 32 * count;
}

/// cuBLAS's QR gives a matrix one block, which takes 2.5 ns for each cell and reflector. A call to cuSOLVER takes 60 µs, and 3 for
/// each reflector.
constexpr bool is_worth_batching_qr(index_t count, index_t cells, index_t reflectors) {
  return count > 1 && reflectors <= 512 && cells * reflectors / count <= 24'000 + 1'200 * reflectors;
}

/// cuSOLVER's Jacobi methods take batches of matrices with no side longer than this.
inline constexpr index_t jacobi_extent = 32;

/// The matrices in one call. Some versions of the routines for batches fail from 2^19 on.
inline constexpr index_t batch_part = index_t{1} << 18;

/// The cells in one call for the eigenvalues of larger matrices, whose workspace is several times that.
inline constexpr index_t eigh_part_cells = index_t{1} << 24;

/// LAPACK's blocked QR wants a workspace of so many rows.
inline constexpr index_t qr_block = 64;

}  // namespace plait::detail::tuning
