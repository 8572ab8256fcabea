// What threads do together, through CUB's warp primitives, and what blocks tell each other. These need the
// hardware, so the tests replace this file as they do launch.hpp. The whole warp must make a call together.
#pragma once

#ifdef __CUDACC__

#include <plait/detail/core/config.hpp>

#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

namespace plait::detail {

/// Each head gets `op` over the lanes from itself up to the next head.
template <class T, class Op>
__device__ __forceinline__ T reduce_warp_segments(T value, bool is_head, Op op) {
  typename cub::WarpReduce<T>::TempStorage unused;  // a whole warp needs only shuffles
  return cub::WarpReduce<T>(unused).HeadSegmentedReduce(value, is_head, op);
}

/// Each lane gets `op` over the lanes up to itself, in order.
template <class T, class Op>
__device__ __forceinline__ T scan_warp(T value, Op op) {
  typename cub::WarpScan<T>::TempStorage unused;
  cub::WarpScan<T>(unused).InclusiveScan(value, value, op);
  return value;
}

/// A bit for each lane.
__device__ __forceinline__ std::uint32_t lanes_where(bool holds) { return __ballot_sync(0xffffffffU, holds); }

/// In shared or global memory, for integers of 32 and 64 bits, float and double. It gives the value before.
template <class T>
__device__ __forceinline__ T add_atomically(T* total, T value) {
  if constexpr (std::is_integral_v<T>) {
    using word = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
    return static_cast<T>(atomicAdd(reinterpret_cast<word*>(total), static_cast<word>(value)));
  } else {
    return atomicAdd(total, value);
  }
}

/// A number such that every block with a lower one has started. As in CUB's own scan, that is the block's index.
__device__ __forceinline__ unsigned block_order() { return blockIdx.x; }

/// A word that is written once and is never 0 is its own flag, and needs no fence.
__device__ __forceinline__ void publish_word(std::uint64_t* state, std::uint64_t word) {
  *static_cast<volatile std::uint64_t*>(state) = word;
}

__device__ __forceinline__ std::uint64_t peek_word(const std::uint64_t* state) {
  return *static_cast<const volatile std::uint64_t*>(state);
}

}  // namespace plait::detail

#endif
