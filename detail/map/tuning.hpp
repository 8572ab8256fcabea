// The numbers that the elementwise kernels were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>

namespace plait::detail::tuning {

/// An elementwise block. With one packet a thread, blocks would end faster than the GPU can start them.
inline constexpr int map_threads = 256;
inline constexpr int map_packets = 512;

/// A row of so many packets is worth two partial ones, to keep the rest aligned.
inline constexpr int map_long_row = 32;

/// A column of so many packets is worth a partial one.
inline constexpr int map_long_column = 4;

/// Up to this many operands, each gets a branch to a load of a whole packet. The optimiser's time grows with the square
/// of such branches, and with more operands a thread has enough loads in flight without them.
inline constexpr int map_branching_leaves = 32;

/// A tile of shifted slices: the threads across it, the most cells of halo on both sides together, its rows, and those of a packet.
/// A multiprocessor holds four blocks, so that some load while the others compute.
inline constexpr int shifted_team = 128;
inline constexpr int shifted_threads = shifted_team + warp_size;
inline constexpr int shifted_halo = 8;
inline constexpr int shifted_least_rows = 8;
inline constexpr int shifted_most_rows = 32;
inline constexpr int shifted_lanes = 4;
inline constexpr int shifted_bytes = 56 * 1024;

/// Its most columns, for elements of this size. Two spare cells in a row put the packets of the halo's warp in different banks.
constexpr int shifted_columns(int widest) { return shifted_team * 4 / (widest < 4 ? 4 : widest); }
constexpr int shifted_pitch(int widest) { return shifted_columns(widest) + shifted_halo + 2; }

/// The most fields of one type, each of which takes room among the kernel's arguments.
inline constexpr std::size_t most_shifted_fields = 12;

/// A tile of a transposed operand is 64 x 64 floats, so both its rows and its columns are two cache lines long.
inline constexpr int transpose_threads = 256;
inline constexpr int transpose_bytes = 16 * 1024;
inline constexpr int transpose_capacity = 64 * 1024;

/// The most operands that get a tile. Three of the widest type fill the capacity.
inline constexpr int transpose_operands = 6;

/// Loads of narrow elements that a thread starts before it waits for the first.
inline constexpr int transpose_loads = 16;

}  // namespace plait::detail::tuning
