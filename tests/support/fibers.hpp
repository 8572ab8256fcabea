// Runs a CUDA grid on the CPU, with a fiber for each thread of a cluster of blocks.
//
// A thread runs until it meets a barrier, so a missing one lets it read cells that nobody has written yet.
// Shared memory starts as garbage and has exactly the size asked for, so AddressSanitizer sees an overrun.
// It is freed when its block ends.
// The order of blocks and threads alternates between forwards and backwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace test::fibers {

struct position {
  unsigned x = 0;
};

inline position thread_index;
inline position block_index;
inline position grid_size;
inline unsigned blocks_before = 0;       // that this grid has already run
inline int shared_capacity = 64 * 1024;  // of a block, on the GPU that has least

/// Throws std::logic_error if the threads of a block do not all reach the same barriers.
void run_grid(std::int64_t blocks, int thread_count, std::size_t shared_bytes,
              const std::function<void()>& kernel, int cluster = 1);

std::byte* shared_memory();
std::byte* shared_memory_of(int block_in_cluster);
void sync_block();
void sync_cluster();

/// The bytes arrive only when the thread waits for their group. Both addresses must be aligned to their number.
void start_copy(void* to, const void* from, std::size_t bytes);
void commit_copies();
void await_copies(std::size_t pending);

/// Waits for the warp, and returns the value that lane `source` gave.
std::uint32_t exchange(std::uint32_t value, int source);

}  // namespace test::fibers
