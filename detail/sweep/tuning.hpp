// The numbers that the kernels along lines were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>

namespace plait::detail::tuning {

/// A block's tile of lines.
struct line_tile {
  int threads;
  int blocks;        // that a multiprocessor's registers should hold
  int loaded_words;  // that a thread has in flight
  int least_cells;   // of each line
  int most_lines;    // if they fit a tile whole
  int run_bytes;     // that should be contiguous
};
inline constexpr line_tile sweep_tile{256, 3, 16, 16, 4096, 256};

/// Elimination saves a state for each tile of a line, so its tiles are longer. Where each line has its own matrix it waits for
/// divisions, and needs as many lines at a time as shared memory holds.
inline constexpr line_tile tridiagonal_tile{128, 5, 32, 32, 128, 128};
inline constexpr line_tile factored_tile{256, 3, 16, 32, 4096, 256};

/// A thread's cells in flight. Below the least, operands are evaluated first.
inline constexpr int least_line_loads = 4;
inline constexpr int most_line_loads = 16;
inline constexpr int line_tile_bytes = 48 * 1024;

/// The blocks that keep the GPU's memory busy.
inline constexpr int enough_line_blocks = 256;

/// The cells that a thread takes from its line at a time, so that it waits for shared memory only once.
inline constexpr int line_batch = 8;

/// The CPU takes lines a packet at a time. If they lie side by side in memory it takes up to so many, as long as the rows
/// that elimination keeps fit so many bytes.
inline constexpr int host_line_packet = 8;
inline constexpr int host_lines = 256;
inline constexpr int host_line_bytes = 512 * 1024;

/// Systems are split into parts of so many unknowns, if there are at most so many of them, and they are at least so long.
struct partitioning {
  int most_lines;
  int least_length;
};
inline constexpr int partition_cells = 8;
inline constexpr partitioning gpu_partitioning{4096, 512};
inline constexpr partitioning host_partitioning{4, 1 << 15};

}  // namespace plait::detail::tuning
