// The numbers that the stencil kernels were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>

namespace plait::detail::tuning {

/// Threads in a stencil's block. Many small blocks keep some loading while others compute.
inline constexpr int tile_threads = 128;

/// Packets of output in a tile of one, two and three axes; 1,024 are 32 rows of 128 floats. With three axes
/// it takes a larger tile to keep the halo's share down.
inline constexpr int tile_packets[] = {1024, 1024, 2048};

/// Packets in a tile's row: one for each lane of a warp.
inline constexpr int tile_row = 32;

/// Loads that a thread starts before it waits for the first. More would cost registers and gain nothing.
inline constexpr int tile_loads = 5;

/// Shared memory for a tile. Four blocks of this size fit on a multiprocessor.
inline constexpr int tile_bytes = 56 * 1024;

/// The 32-bit registers that a thread may spend on its patch of a tile; half of them are usually never read.
inline constexpr int patch_words = 144;

/// A stencil runs in place if a tile's border is at most this part of it. A thread has so many of its cells in flight.
inline constexpr double thickest_border = 0.5;
inline constexpr int border_loads = 3;

/// A pipeline's block, the blocks that a multiprocessor's registers should hold, and the most packets of output.
inline constexpr int pipeline_threads = 128;
inline constexpr int pipeline_blocks = 5;
inline constexpr int pipeline_packets = 1024;

/// The shared memory that leaves room for five, four and three blocks, and how fast a multiprocessor then is. Every GPU
/// that plait runs on has the last amount.
struct memory_share {
  int bytes;
  double speed;
};
inline constexpr memory_share pipeline_shares[] = {{44 * 1024 + 512, 1}, {56 * 1024, 0.85}, {64 * 1024, 0.7}};

/// On the host the planes stay in the second-level cache, and starting a row takes as long as so many cells.
inline constexpr int host_pipeline_row_cost = 128;
inline constexpr int host_pipeline_cells = 32 * 1024;
inline constexpr int host_pipeline_bytes = 512 * 1024;

/// Each task takes memory for its planes once.
inline constexpr int host_pipeline_tasks = 512;

/// A pipeline's steps and their arguments, which together fit the 4 KiB that a launch takes at no extra cost.
inline constexpr int pipeline_steps = 20;
inline constexpr int pipeline_argument_bytes = 1792;

/// A sum of more taps is bound by arithmetic, and its own kernel has less to do on margins. A user's function seldom
/// reads its whole window.
inline constexpr int pipeline_taps = 64;
inline constexpr int pipeline_window = 17 * 17;

/// A slice that takes every few cells of a stencil computes those between too, rather than store them all.
inline constexpr int pipeline_scale = 4;

/// A pipeline is cut where a plane would have more cells than this for each output.
inline constexpr double pipeline_redundancy = 2.25;

/// Starting to load a row takes as long as so many cells, which keeps rows long.
inline constexpr int pipeline_row_cost = 16;

/// The cells that box_sum keeps in shared memory. Its partial sums take up to 60% more.
inline constexpr int box_bytes = 32 * 1024;

/// The cells that correlate keeps in shared memory. Its weights take up to half as much again.
inline constexpr int correlate_bytes = 32 * 1024;

/// Blocks of correlate that a multiprocessor should hold, which limits a thread to 72 registers.
inline constexpr int correlate_blocks = 7;

/// The registers in which a thread of `iterate` keeps its cells,
/// and the threads that then fit a multiprocessor.
inline constexpr int temporal_words = 64;
inline constexpr int temporal_resident_threads = 512;
inline constexpr int temporal_threads = 256;

/// What `iterate` chooses its steps per kernel by, in units of one cell's single step: a launch, a tile
/// cell's trip through memory, and its step in registers for each rank.
inline constexpr double launch_cost = 1e6;
inline constexpr double temporal_trip_cost = 0.8;
inline constexpr double temporal_step_cost[] = {0.05, 0.07, 0.15};
inline constexpr int temporal_most_steps = 128;

}  // namespace plait::detail::tuning
