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

/// Up to this radius, a thread whose windows point into shared memory still computes several rows, which share their
/// loads.
inline constexpr int shared_rows_radius = 8;

/// A tile of a plane that a block streams along. The first whose rings fit is used.
struct plane_tile {
  int width = 0;
  int height = 0;
  int rows = 0;   // that a thread computes
  int ahead = 0;  // the planes that are on their way
};
inline constexpr plane_tile plane_tiles[] = {{128, 16, 8, 3}, {64, 32, 8, 2}, {64, 32, 8, 1},
                                             {32, 32, 4, 2},  {32, 32, 4, 1}, {32, 16, 2, 1}};
inline constexpr plane_tile temporal_plane_tiles[] = {{64, 64, 8, 1}, {64, 32, 8, 1}};

/// The shared memory for a block's rings: what every GPU has, what leaves room for so many blocks, and all there is.
inline constexpr int ring_blocks = 2;
inline constexpr int least_ring_bytes = 64 * 1024;
inline constexpr int ring_bytes = 113 * 1024;
inline constexpr int temporal_ring_bytes = 227 * 1024;

/// The largest radius that rings are tried for, and the rows that a thread must compute for each ring that it helps to
/// fill.
inline constexpr int streamed_radius = 16;
inline constexpr int rows_for_ring = 4;

/// The most planes in a column. Short columns keep neighbouring blocks in step, so that they
/// find each other's cells in the cache. Borders, and the start of several steps, cost less in longer ones.
constexpr std::int64_t column_planes(std::int64_t radius) { return radius <= 2 ? 16 : 8 * radius; }
inline constexpr int in_place_column_planes = 64;
inline constexpr int temporal_column_planes = 1 << 16;

/// The columns that run side by side.
inline constexpr int columns_at_once = 264;

/// The steps that streamed planes take at a time, in a grid of at least so many cells, and of at most so many computed
/// cells for each.
inline constexpr int streamed_steps = 3;
inline constexpr int streamed_steps_cells = 6 << 20;
inline constexpr double streamed_steps_waste = 1.5;

/// Tiles of two and three axes, and streamed ones, pay while they and the array's halo cover at most so many cells for
/// each output. Each row counts as so many cells longer.
inline constexpr double tile_waste[] = {1.9, 1.35};
inline constexpr double streamed_waste = 3;
inline constexpr int tile_row_cost = 16;

/// The kernel without tiles: its block, the blocks that a multiprocessor's registers should hold, and the largest
/// radius at which it applies the boundary rules itself.
inline constexpr int direct_threads = 256;
inline constexpr int direct_blocks = 4;
inline constexpr int direct_radius = 16;

/// The cells that one of its threads computes. Few fields with small windows have few loads, and take more cells to
/// keep memory busy.
constexpr int direct_cells(int radius, int fields) { return fields > 4 ? 1 : radius > 2 ? 2 : 4; }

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

/// Temporal blocking on the host, by rank. With three axes, margins are thick even in planes that spill into the third-level
/// cache. Two threads lose more time on them than they wait for memory. The eight threads are an estimate of where that turns.
struct host_blocking {
  int buffer_bytes;  // of each of a tile's two
  double most_work;  // the factor by which margins may multiply the work
  int least_steps;
  int least_threads;
};
inline constexpr host_blocking host_temporal[] = {
    {512 << 10, 1.25, 2, 1}, {512 << 10, 1.25, 2, 1}, {1 << 20, 1.35, 3, 8}};

/// It takes up to so many steps, with rows of so many cells, in a grid of at least so many bytes.
inline constexpr int host_temporal_steps = 16;
inline constexpr int host_temporal_row = 512;
inline constexpr int host_temporal_grid_bytes = 32 << 20;

/// So many tiles keep the threads evenly busy. More would have more margin.
inline constexpr int host_temporal_tiles = 128;

}  // namespace plait::detail::tuning
