// The numbers that several families share, tuned on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

inline constexpr int warp_size = 32;

/// Those of an H100. Layouts go by them and not by the GPU at hand, so that a sum has one order and explain needs no GPU.
inline constexpr index_t multiprocessors = 132;
inline constexpr int processor_shared_bytes = 228 * 1024;

/// The blocks that a multiprocessor has shared memory for. It keeps 1 KiB of each for itself.
constexpr int blocks_that_fit(int shared_bytes) { return processor_shared_bytes / (shared_bytes + 1024); }

/// A block that has a thread for each item. A small one spreads few items over all multiprocessors.
inline constexpr int item_threads = 128;

/// A tile of short rows: its most threads, which cover at least one row, its usual and its largest size, and the
/// loads that a thread has in flight.
inline constexpr int short_threads = 160;
inline constexpr int short_bytes = 15 * 1024;
inline constexpr int short_capacity = 48 * 1024;
inline constexpr int short_loads = 8;

/// The packets from which a row is better off with a team. A tile moves single cells, which is slow for narrow ones.
/// Rows with cells left over do not stay aligned, and their stores fill whole sectors only with a team of eight.
constexpr int least_team_packets(int packet_width, bool is_ragged) {
  if (is_ragged) return 33;
  return packet_width > 4 ? 2 : 12;
}

/// The most shared memory that any GPU gives a block.
inline constexpr int most_shared_bytes = 227 * 1024;

}  // namespace plait::detail::tuning
