// The numbers that the reductions were tuned to, on an H100. None affects whether a result is right.
#pragma once

#include <plait/detail/backend/tuning.hpp>

namespace plait::detail::tuning {

/// A reduction's block, the loads that a thread has in flight, and the blocks that a multiprocessor should hold.
/// Together they keep 64 KiB in flight there, which hides the memory's latency.
inline constexpr int reduce_threads = 256;
inline constexpr int reduce_batch = 4;
inline constexpr int reduce_resident = 4;

/// With more operands than this, a repeated part of the input is loaded once. That costs 1% where none is repeated.
inline constexpr int reduce_many_leaves = 8;

/// A row shorter than this is left to one thread.
inline constexpr int reduce_least_row = 8;

/// On the host, merging a row's lanes takes so long that rows shorter than this go side by side, one to a lane.
inline constexpr int host_reduce_least_row = 64;

/// A host thread's strip of columns, the least rows or packets in its chunk, and the most chunks down a column.
inline constexpr int host_reduce_strip = 512;
inline constexpr index_t host_reduce_rows = 256;
inline constexpr index_t host_reduce_packets = 4096;
inline constexpr index_t host_reduce_chunks = 1024;

/// A large state is slow to merge, so a thread takes this many times the cells first. The second is for narrow integers.
inline constexpr int reduce_heavy = 4;
inline constexpr int reduce_narrow = 8;

/// The packets that a thread should have before its team grows.
inline constexpr int reduce_row_run = 4;
inline constexpr int reduce_column_run = 16;

/// Cells are cut into chunks until there are this many blocks, several for each that the GPU holds at once,
/// but not so far that a thread has fewer packets than this.
inline constexpr index_t reduce_blocks = 4096;
inline constexpr int reduce_least_chunk = 8;

/// The same down columns for states of more than 4 bytes: whole waves, whether a multiprocessor holds 2, 3 or 4 blocks.
/// A block that merges still larger states loads nothing for so long that a single wave is best.
inline constexpr index_t reduce_wide_blocks = 12 * multiprocessors;

/// The sets of short rows that a block takes. With one, blocks would end faster than they can be started.
inline constexpr int reduce_rounds = 4;

/// The reductions that share a pass, and how many of them may have one type. More would spill their states.
inline constexpr int joint_members = 6;
inline constexpr int joint_repeats = 3;

/// A block of a row program keeps up to this much of a row. What shared memory cannot hold is read again from L2.
inline constexpr index_t row_bytes = 208 * 1024;
inline constexpr int row_thread_bytes = 128;
inline constexpr int row_least_threads = 128;
inline constexpr int row_most_threads = 512;
inline constexpr int row_results = 16;

/// Copies to shared memory are 3% slower unless they start where a cache line would.
inline constexpr int row_alignment = 128;

/// A row of which a multiprocessor cannot hold two is cut into parts, for the blocks of a cluster: one large block
/// would load, compute and store by turns. Eight blocks are the most that all GPUs with clusters allow.
inline constexpr index_t row_part_bytes = 32 * 1024;
inline constexpr int row_part_thread_bytes = 256;
inline constexpr int row_cluster_blocks = 8;
inline constexpr index_t row_least_clusters = 64;

}  // namespace plait::detail::tuning
