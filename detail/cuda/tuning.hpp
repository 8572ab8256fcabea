// The numbers that the kernels were tuned to, on an H100. None of them affects whether a result is right.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

inline constexpr int warp_size = 32;

/// Threads in a stencil's block.
inline constexpr int tile_threads = 256;

/// Packets of output in a tile: four for each thread, which is 32 rows of 128 floats.
inline constexpr int tile_packets = 1024;

/// Loads that a thread starts before it waits for the first. Five cover a tile and a thin halo in one round.
inline constexpr int tile_loads = 5;

/// Shared memory for a tile. Four blocks of this size fit on a multiprocessor.
inline constexpr int tile_bytes = 48 * 1024;

/// The 32-bit registers that a thread may spend on its patch of a tile; half of them are usually never read.
inline constexpr int patch_words = 144;

/// The cells that box_sum keeps in shared memory. Its partial sums take up to 60% more.
inline constexpr int box_bytes = 32 * 1024;

}  // namespace plait::detail::tuning
