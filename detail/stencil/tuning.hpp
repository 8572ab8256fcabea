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

/// Loads that a thread starts before it waits for the first. More would cost registers and gain nothing. Narrow packets take
/// fewer registers, and this many fill a tile.
inline constexpr int tile_loads = 5;
inline constexpr int narrow_tile_loads = 10;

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

/// The tile of a streamed correlation or box sum, by the size of a cell. Within a plane its radius is at most so large,
/// and its tiles cover at most so many cells for each output.
constexpr plane_tile sum_tile(int bytes) {
  return bytes <= 4   ? plane_tile{64, 32, 8, 2}
         : bytes <= 8 ? plane_tile{32, 32, 4, 2}
                      : plane_tile{32, 16, 2, 2};
}
inline constexpr int sum_radius = 4;
inline constexpr double sum_waste = 5;

/// The shared memory for a block's rings: what every GPU has, and what leaves room for two blocks.
inline constexpr int least_ring_bytes = 64 * 1024;
inline constexpr int ring_bytes = 113 * 1024;

/// The blocks that a multiprocessor's registers should hold. A third leaves each thread too few for several fields.
constexpr int ring_blocks(int bytes, int fields) { return fields == 1 && bytes <= 75 * 1024 ? 3 : 2; }
inline constexpr int sum_blocks = 3;
inline constexpr int column_border_blocks = 4;

/// The largest radius that rings are tried for, and the rows that a thread must compute for each ring that it helps to
/// fill.
inline constexpr int streamed_radius = 16;
inline constexpr int rows_for_ring = 4;

/// From this radius on, only the first of three or more fields has a ring.
inline constexpr int lone_ring_radius = 3;

/// The most planes in a column. Short columns keep neighbouring blocks in step, so that they find each other's cells in the
/// cache, and the more blocks there are, the more that matters. A sum's arithmetic, and borders, cost less in longer ones.
constexpr int column_planes(int radius, int blocks) { return radius > 2 ? 8 * radius : blocks > 2 ? 8 : 16; }
constexpr int sum_column_planes(int radius) { return column_planes(radius, 2); }
inline constexpr int in_place_column_planes = 64;

/// The columns that run side by side.
inline constexpr int columns_at_once = 264;

/// A tile whose time levels a block keeps as it streams: the steps, the outputs in a row, the groups of threads one under
/// the other, and the rows of each. The first that fits is used.
struct level_tile {
  int steps = 0;
  int width = 0;
  int groups = 0;
  int rows = 0;
};
inline constexpr level_tile level_tiles[] = {{4, 32, 6, 8}, {3, 32, 6, 5}, {3, 32, 6, 4}, {3, 32, 6, 3}};

/// Two such blocks share a multiprocessor, so that one computes while the other is at a barrier. A thread then has 128
/// registers, of which it may spend so many on those levels.
inline constexpr int level_blocks = 2;
inline constexpr int level_words = 90;

/// They pay in a grid of at least so many cells, and of at most so many computed cells for each.
inline constexpr int level_grid_cells = 2 << 20;
inline constexpr double level_waste = 2.5;
inline constexpr int level_column_planes = 1 << 16;

/// Tiles of two and three axes, and streamed ones, pay while they and the array's halo cover at most so many cells for
/// each output. Each row counts as so many cells longer.
inline constexpr double tile_waste[] = {1.9, 1.35};
inline constexpr double streamed_waste = 3;
inline constexpr int tile_row_cost = 16;

/// The kernel without tiles: its block, the blocks that a multiprocessor's registers should hold, and the largest
/// radius at which it applies the boundary rules itself. With no shell and fewer than three axes, nvcc chooses better.
inline constexpr int direct_threads = 256;
inline constexpr int direct_blocks = 4;
inline constexpr int direct_radius = 16;

/// The 32-bit registers that a copy of its windows may take.
inline constexpr int direct_patch_words = 54;

/// The cells that one of its threads computes. Few fields with small windows have few loads, and take more cells to
/// keep memory busy.
inline constexpr int few_fields = 4;
constexpr int direct_cells(int radius, int fields, int bytes) {
  return fields > few_fields ? 1 : (radius > 2 ? 2 : 4) / (bytes > 4 ? 2 : 1);
}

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

/// A pipeline that is streamed: a plane of its tile, the widest margin in that, the planes that are on their way, the most in
/// a column, and the blocks that a multiprocessor's registers should hold.
inline constexpr plane_tile pipeline_plane{72, 32};
inline constexpr int pipeline_margin = 4;
inline constexpr int pipeline_ahead = 1;
inline constexpr int pipeline_column_planes = 64;
inline constexpr int streamed_pipeline_blocks = 3;

/// What decides whether that pays, in microseconds. In each plane a block takes so long for a sink, a load, an elementwise
/// step, a stencil, and each of its taps. That is with two on a multiprocessor, and changes only by so much for each more.
inline constexpr double pipeline_sink_time = 1.1;
inline constexpr double pipeline_load_time = 0.5;
inline constexpr double pipeline_combine_time = 0.5;
inline constexpr double pipeline_stencil_time = 0.7;
inline constexpr double pipeline_tap_time = 0.02;
inline constexpr double pipeline_crowding = 0.2;

/// By itself a stage takes so long for each byte, and for its launch. The tests raise that to have small grids streamed.
inline constexpr double stage_byte_time = 1.1 / 3e6;
inline double stage_launch_time = 4;

/// On the host the planes stay in the second-level cache, and starting a row takes as long as so many cells.
inline constexpr int host_pipeline_row_cost = 128;
inline constexpr int host_pipeline_cells = 32 * 1024;
inline constexpr int host_pipeline_bytes = 512 * 1024;

/// In three dimensions the cells beyond its edges take too long to make if a side is shorter than this.
inline constexpr int host_pipeline_side = 16;

/// A pipeline's steps and their arguments, which together fit the 4 KiB that a launch takes at no extra cost.
template <int Rank>
inline constexpr int pipeline_steps = Rank < 3 ? 20 : 10;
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

/// From this radius along a leading axis on, a tile is larger and its rows are shorter, which leaves less halo. With its
/// partial sums, of which wide cells have more, it still fits 64 KiB.
inline constexpr int tall_box_radius = 8;
constexpr int tall_box_cells(int bytes) { return (bytes <= 4 ? 48 : 40) * 1024 / bytes; }
inline constexpr int tall_box_packets = 2048;
inline constexpr int tall_box_row = 8;

/// The bytes of sums that a thread makes at a time along such an axis, if the window is as long.
inline constexpr int box_run_bytes = 128;

/// The cells that correlate keeps in shared memory. Its weights take up to half as much again.
inline constexpr int correlate_bytes = 32 * 1024;

/// A Gaussian filter's block, the blocks that a multiprocessor's registers should hold, its tile, and the most that a tile as
/// large as its halo may take.
inline constexpr int gaussian_threads = 256;
inline constexpr int gaussian_blocks = 4;
inline constexpr int gaussian_bytes = 48 * 1024;
inline constexpr int gaussian_packets = 2048;
inline constexpr int gaussian_row = 32;
inline constexpr int gaussian_reach_bytes = 32 * 1024;

/// A median is found by a network of comparisons in a window of at most so many cells.
inline constexpr int median_network_cells = 81;

/// From two packets on, a row is better left as it is than taken for channels.
inline constexpr int most_channels = 7;

/// The widest window whose taps are taken a column at a time, between interleaved channels.
inline constexpr int interleaved_taps = 5;

/// Narrow elements take little time to load, so their tiles are larger, which spreads the work of starting one.
inline constexpr int narrow_correlate_bytes = 38 * 1024;
inline constexpr int narrow_correlate_packets = 2048;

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
/// cache. Two threads lose more time on them than they wait for memory. Sixteen gain, and eight are an estimate of where that turns.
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
