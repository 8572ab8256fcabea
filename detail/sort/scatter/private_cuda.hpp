// The kernels that add updates in a fixed order as they are read. Each thread, or each warp, has a sum of its own for every
// cell in shared memory, and the block adds those up at its end.
//
//     thread     0 1 2 3                            cell      0 1 2 3 4 5
//     cell 0     s s s s  ->  the block's sums      warp 0    s s s s s s
//     cell 1     s s s s                            warp 1    s s s s s s
//                                                             the block's sums
#pragma once

#include <plait/detail/backend/warp.hpp>
#include <plait/detail/sort/scatter/columns_cuda.hpp>
#include <plait/detail/sort/scatter/cuda.hpp>
#include <plait/detail/sort/scatter/layout.hpp>

#include <cuda/std/bit>

namespace plait::detail {

template <class Stream, class Sum>
struct private_args {
  Stream updates;
  Sum* sums;  // a row for each block
  int threads;
};

template <class Stream, class Sum>
__global__ void __launch_bounds__(tuning::private_threads)
    thread_sums_kernel(const __grid_constant__ private_args<Stream, Sum> args) {
  auto* const sums = reinterpret_cast<Sum*>(shared_memory());
  const int thread = static_cast<int>(threadIdx.x);
  const int cells = static_cast<int>(args.updates.cells);
  for (int cell = 0; cell < cells; ++cell) sums[cell * args.threads + thread] = Sum{};
  visit_own_updates<tuning::private_loads>(
      args.updates, args.threads, [&](index_t position, const typename Stream::value_type& value) {
        if (position == cells) return;
        Sum& own = sums[static_cast<int>(position) * args.threads + thread];
        own = add_fn{}(own, convert<Sum>(value));
      });
  __syncthreads();

  // Each thread starts at its own column, and so in its own bank.
  for (int cell = thread; cell < cells; cell += args.threads) {
    Sum total{};
    for (int k = thread; k < thread + args.threads; ++k)
      total = add_fn{}(total, sums[cell * args.threads + k - (k < args.threads ? 0 : args.threads)]);
    args.sums[index_t{blockIdx.x} * cells + cell] = total;
  }
}

/// The lanes whose `key`, of so many bits, is this lane's. With cub::MatchAny here, ptxas runs out of predicate registers.
template <int Bits>
__device__ __forceinline__ std::uint32_t lanes_with_key(int key) {
  std::uint32_t differing = 0;
  PLAIT_UNROLL
  for (int bit = 0; bit < Bits; ++bit) {
    const auto own = static_cast<std::uint32_t>(key << (31 - bit) >> 31);  // all ones if the bit is set
    differing |= lanes_where(own != 0) ^ own;
  }
  return ~differing;
}

/// Lanes form lists, in which each names the `next`, or 32 at the end. By pointer jumping, each gets the sum from itself on.
template <class Sum>
__device__ __forceinline__ Sum sum_of_list(Sum total, int next) {
  PLAIT_NO_UNROLL
  while (lanes_where(next < tuning::warp_size) != 0) {
    const Sum later = from_lane(total, next);
    const int after = from_lane(next, next);
    if (next == tuning::warp_size) continue;
    total = add_fn{}(total, later);
    next = after;
  }
  return total;
}

/// The lanes that have updates for one cell add them up, and the first adds that to the warp's sum.
template <class Stream, class Sum>
__global__ void __launch_bounds__(tuning::private_threads)
    warp_sums_kernel(const __grid_constant__ private_args<Stream, Sum> args) {
  constexpr int warp = tuning::warp_size;
  constexpr int bits = cuda::std::bit_width(tuning::private_bytes / sizeof(Sum));
  auto* const sums = reinterpret_cast<Sum*>(shared_memory());
  const int thread = static_cast<int>(threadIdx.x);
  const int cells = static_cast<int>(args.updates.cells);
  const std::uint32_t earlier = (1U << thread % warp) - 1;
  const std::uint32_t later = ~earlier << 1;
  Sum* const own = sums + thread / warp * cells;
  for (int cell = thread % warp; cell < cells; cell += warp) own[cell] = Sum{};
  visit_own_updates<tuning::private_loads, warp>(
      args.updates, args.threads, [&](index_t position, const typename Stream::value_type& value) {
        const int cell = static_cast<int>(position);
        const std::uint32_t peers = lanes_with_key<bits>(cell);
        const Sum total = sum_of_list(convert<Sum>(value), lowest_bit(peers & later));
        __syncwarp();
        if (cell < cells && (peers & earlier) == 0) own[cell] = add_fn{}(own[cell], total);
      });
  __syncthreads();

  for (int cell = thread; cell < cells; cell += args.threads) {
    Sum total = sums[cell];
    for (int k = 1; k < args.threads / warp; ++k) total = add_fn{}(total, sums[k * cells + cell]);
    args.sums[index_t{blockIdx.x} * cells + cell] = total;
  }
}

template <gpu_space Space, class Stream, class Targets, class Values, class Sums>
void add_privately(Space space, const Stream& updates, [[maybe_unused]] const Targets& targets,
                   [[maybe_unused]] const Values& values, const private_layout& layout, const Sums& sums) {
  const auto run = [&](auto* kernel) {
    launch(space, kernel, layout.blocks, layout.threads, layout.shared_bytes,
           {updates, sums.data, layout.threads});
  };
  if (layout.by_warps) {
    run(warp_sums_kernel<Stream, value_of<Sums>>);
  } else if constexpr (Values::rank == 1) {
    run(thread_sums_kernel<Stream, value_of<Sums>>);
  } else {
    add_by_columns(space, targets, values, layout, sums);
  }
}

}  // namespace plait::detail
