// The kernels that copy the cells that a mask picks. A warp has 32 rows of 32 cells, and a lane one column of them.
//
//     mask      0 1 1 0        The first kernel keeps a word of bits for each row, and counts them. A scan of the counts says
//               1 0 0 1        where a warp's cells go. In the second, a lane counts the bits before its own.
//
// The count is needed before the result can be allocated, so CUB's single pass would be a second one over the mask.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/launch.hpp>
#include <plait/detail/backend/warp.hpp>
#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/map.hpp>
#include <plait/detail/sort/tuning.hpp>

#include <cuda/std/bit>

namespace plait::detail {

static_assert(tuning::warp_size % tuning::extract_loads == 0, "a warp's rows are whole batches");

template <class Reader>
struct extract_args {
  Reader input;
  index_t size;
  std::uint32_t* words;
  index_t* counts;  // one for each warp; after the scan, that of all warps up to it
};

template <class T, class Reader>
struct compact_args : extract_args<Reader> {
  T* result;
};

template <class Reader>
__global__ void __launch_bounds__(tuning::item_threads)
    mark_kernel(const __grid_constant__ extract_args<Reader> args) {
  constexpr int warp = tuning::warp_size;
  constexpr int batch = tuning::extract_loads;
  const index_t thread = index_t{blockIdx.x} * tuning::item_threads + threadIdx.x;
  const int lane = static_cast<int>(threadIdx.x % warp);
  const index_t first = (thread - lane) * warp;
  if (first >= args.size) return;
  const int last = static_cast<int>(lesser<index_t>(args.size - first, warp * warp)) - 1;

  std::uint32_t own = 0;
  PLAIT_NO_UNROLL
  for (int row = 0; row * warp <= last; row += batch) {
    vec<decltype(start_read<1>(args.input, dims<1>{})), batch> loaded{};
    PLAIT_UNROLL  // loading the last cell again is cheaper than a condition
    for (int k = 0; k < batch; ++k)
      loaded[k] = start_read<1>(args.input, dims<1>{first + lesser((row + k) * warp + lane, last)});
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      const bool is_picked = finish_read<1>(args.input, loaded[k])[0];
      const std::uint32_t word = lanes_where(is_picked && (row + k) * warp + lane <= last);
      own = row + k == lane ? word : own;
    }
  }
  args.words[thread] = own;
  const int count = scan_warp(cuda::std::popcount(own), add_fn{});
  if (lane == warp - 1) args.counts[thread / warp] = count;
}

template <class T, class Reader>
__global__ void __launch_bounds__(tuning::item_threads)
    compact_kernel(const __grid_constant__ compact_args<T, Reader> args) {
  constexpr int warp = tuning::warp_size;
  constexpr int batch = sizeof(T) <= 8 ? tuning::extract_loads : 2;
  const index_t thread = index_t{blockIdx.x} * tuning::item_threads + threadIdx.x;
  const int lane = static_cast<int>(threadIdx.x % warp);
  const index_t first = (thread - lane) * warp;
  if (first >= args.size) return;
  const std::uint32_t own = args.words[thread];
  T* const result = args.result + (first > 0 ? args.counts[thread / warp - 1] : 0);

  int done = 0;
  PLAIT_NO_UNROLL
  for (int row = 0; row < warp; row += batch) {
    vec<std::uint32_t, batch> words;
    vec<decltype(start_read<1>(args.input, dims<1>{})), batch> loaded{};
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      words[k] = from_lane(own, row + k);
      if (has_bit(words[k], lane))
        loaded[k] = start_read<1>(args.input, dims<1>{first + ((row + k) * warp + lane)});
    }
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (has_bit(words[k], lane))
        result[done + cuda::std::popcount(words[k] & ((1U << lane) - 1))] =
            finish_read<1>(args.input, loaded[k])[0];
      done += cuda::std::popcount(words[k]);
    }
  }
}

template <gpu_space Space, class Mask, class Words, class Counts>
void mark_cells(Space space, const Mask& mask, const Words& words, const Counts& counts) {
  launch(space, mark_kernel<reader_of<Mask, Space>>, ceil_div<index_t>(words.shape[0], tuning::item_threads),
         tuning::item_threads, 0, {make_reader<target<Space>>(mask), mask.shape[0], words.data, counts.data});
}

template <gpu_space Space, class Cells, class Words, class Counts>
void copy_marked(Space space, const Cells& cells, const Words& words, const Counts& ends,
                 value_of<Cells>* result) {
  launch(space, compact_kernel<value_of<Cells>, reader_of<Cells, Space>>,
         ceil_div<index_t>(words.shape[0], tuning::item_threads), tuning::item_threads, 0,
         {{make_reader<target<Space>>(cells), cells.shape[0], words.data, ends.data}, result});
}

}  // namespace plait::detail
