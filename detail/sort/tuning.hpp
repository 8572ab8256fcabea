// The numbers that sorting, selection and scattering were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>
#include <plait/detail/core/vec.hpp>

namespace plait::detail::tuning {

/// The keys that a thread sorts in registers. An odd number keeps a warp's threads in different banks, and the largest
/// tile, with its positions, fits the 64 KiB that every GPU allows. With 19, lines of 18 and 19 cells take 40% less time,
/// and most others 5 to 14% more.
template <class Key>
inline constexpr int sort_items = sizeof(Key) <= 4 ? 17 : 11;

/// The usual block, and the largest, whose tile is the longest line that one kernel sorts. A multiprocessor should hold
/// two of those, so that one loads while the other merges.
inline constexpr int sort_threads = 128;
inline constexpr int sort_most_threads = 512;
inline constexpr int sort_resident = 2;

/// The packets that a thread has in flight: all of its share of a tile.
inline constexpr int sort_loads = 5;

/// Lines that lie side by side in memory are loaded together, if the largest tile has enough of them to fill a sector. A
/// thread then has so many single cells in flight.
inline constexpr int sort_abreast = 16;
inline constexpr int sort_least_abreast = 8;
inline constexpr int sort_abreast_loads = 9;

/// Merging takes a pass for each doubling, and a radix sort some launches for each line. So a line is sorted by radix from
/// this length, or from the shorter one if it is alone.
inline constexpr index_t radix_line = index_t{1} << 22;
inline constexpr index_t radix_lone_line = index_t{1} << 18;

/// The blocks of a kernel that usually finds nothing to do.
inline constexpr int idle_blocks = 512;

/// Selection: its block, the bits of a digit, a thread's loads in flight, and the most shared memory for a line's keys.
/// Shorter lines than the least are sorted. So are lines too long for one block, unless there are enough to fill the GPU, and
/// those of which more cells are wanted than a block can put in order by comparing all pairs.
inline constexpr int select_threads = 256;
inline constexpr int select_digit_bits = 10;
inline constexpr int select_loads = 8;
inline constexpr int select_bytes = 32 * 1024;
inline constexpr index_t select_least_line = 768;
inline constexpr index_t select_lone_line = index_t{1} << 15;
inline constexpr index_t select_many_lines = 64;
inline constexpr int select_most_wanted = 256;

/// The single cells that a thread has in flight when it extracts.
inline constexpr int extract_loads = 8;

/// On the host, a shorter line is sorted by comparisons, and a longer one by Thrust's radix sort.
inline constexpr index_t host_radix_line = 512;

/// The cells that a host thread takes at a time when it extracts or counts.
inline constexpr index_t host_chunk = index_t{1} << 16;

/// A segment is summed from totals of this power of two of cells, of totals of those, and so on.
inline constexpr int segment_bits = 4;

/// Where there are updates for this many cells, a thread takes several of one row, which share the search for their index.
inline constexpr index_t run_sharing_cells = index_t{1} << 20;
inline constexpr int run_cells = 8;

/// Additions by atomics: a block, and a thread's packets in flight. Few large blocks leave few sums to merge.
inline constexpr int tally_threads = 1024;
inline constexpr int tally_loads = 2;
inline constexpr int tally_least_updates = 16;

/// Where each thread or warp has sums of its own: the largest block, its shared memory, and a thread's packets in flight.
inline constexpr int private_threads = 128;
inline constexpr int private_bytes = 48 * 1024;
inline constexpr int private_loads = 4;

/// A thread that keeps to a column has this many single cells in flight.
inline constexpr int private_column_loads = 16;

/// Long columns leave room for few threads, and a sort is as fast for wide rows. So unless the destination is this small, a
/// column may have only these bytes, and needs so many updates for each row.
inline constexpr int private_small_bytes = 8 * 1024;
inline constexpr int private_column_bytes = 256;
inline constexpr int private_hits = 4;

/// Warps pay for each cell of a row, and a sort mostly for its index, so longer rows than this are sorted.
inline constexpr int private_row = 4;

/// The blocks for each 2^27 updates: as many as an H100 holds at once.
constexpr index_t private_blocks(int threads, int shared_bytes) {
  return multiprocessors * lesser(blocks_that_fit(shared_bytes), 6 * private_threads / threads);
}

}  // namespace plait::detail::tuning
