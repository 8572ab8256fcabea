// A space whose memory is the host's and whose work is done by the CUDA kernels' own source, on fibers.
// This file stands in for detail/backend/launch.hpp, collectives.hpp and the parts of CUDA C++ that the kernels use.
#pragma once

#include <plait/plait.hpp>

#include "fibers.hpp"

#undef __global__
#undef __device__
#undef __forceinline__
#undef __launch_bounds__
#undef __grid_constant__
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __grid_constant__

namespace plait::detail {

inline const auto& threadIdx = test::fibers::thread_index;
inline const auto& blockIdx = test::fibers::block_index;
inline const auto& gridDim = test::fibers::grid_size;
inline void __syncthreads() { test::fibers::sync_block(); }
inline void __syncwarp() { test::fibers::exchange(0, 0); }
inline std::uint32_t __shfl_sync(unsigned /*all*/, std::uint32_t value, int lane) {
  return test::fibers::exchange(value, lane);
}

using test::fibers::shared_memory;
using test::fibers::sync_cluster;

template <class T>
T* in_block(T* shared, int block) {
  return reinterpret_cast<T*>(test::fibers::shared_memory_of(block) +
                              (reinterpret_cast<std::byte*>(shared) - shared_memory()));
}

struct emulated {
  static constexpr const char* name = "emulated";
};

template <>
struct memory<emulated> : memory<host> {};

template <class Args>
void launch(emulated /*space*/, void (*kernel)(Args), index_t blocks, int threads, std::size_t shared_bytes,
            const Args& args, int cluster = 1) {
  test::fibers::run_grid(blocks, threads, shared_bytes, [&] { kernel(args); }, cluster);
}

template <class Kernel>
int cluster_capacity(emulated /*space*/, Kernel /*kernel*/) {
  return 2;
}

template <class Kernel>
index_t blocks_at_once(emulated /*space*/, Kernel /*kernel*/, int /*threads*/, std::size_t /*shared_bytes*/) {
  return 2;
}

template <int Bytes>
void start_copy(void* shared, const void* global) {
  test::fibers::start_copy(shared, global, Bytes);
}

template <int Bytes>
void start_copy_if(bool is_wanted, void* shared, const void* global) {
  if (is_wanted) start_copy<Bytes>(shared, global);
}

using test::fibers::commit_copies;

template <int Pending>
void await_copies() {
  test::fibers::await_copies(Pending);
}

inline void finish_copies() {
  commit_copies();
  await_copies<0>();
}

template <class T>
inline constexpr bool is_kernel_code<T, void> = true;

inline int shared_capacity(emulated /*space*/) { return test::fibers::shared_capacity; }

}  // namespace plait::detail

#include <plait/detail/backend/warp.hpp>

namespace plait::detail {

template <class T, class Op>
T reduce_warp_segments(T value, bool is_head, Op op) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  struct part {
    T value;
    bool is_complete;
  };
  bool is_complete = from_lane(is_head, lane + 1) || lane == 31;
  for (int distance = 1; distance < 32; distance *= 2) {
    const auto [later, later_is_complete] = from_lane(part{value, is_complete}, lane + distance);
    if (is_complete) continue;
    value = op(value, later);
    is_complete = later_is_complete;
  }
  return value;
}

template <class T, class Op>
T scan_warp(T value, Op op) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  for (int distance = 1; distance < 32; distance *= 2) {
    const T earlier = from_lane(value, lane - distance);
    if (lane >= distance) value = op(earlier, value);
  }
  return value;
}

inline std::uint32_t lanes_where(bool holds) {
  return from_lane(scan_warp(holds ? 1U << threadIdx.x % 32 : 0, std::bit_or{}), 31);
}

template <class T>
T add_atomically(T* total, T value) {
  return std::exchange(*total, add_fn{}(*total, value));
}

inline unsigned block_order() { return test::fibers::blocks_before; }
inline void publish_word(std::uint64_t* state, std::uint64_t word) { *state = word; }

/// Blocks run one after the other, so what has not been published yet never will be.
inline std::uint64_t peek_word(const std::uint64_t* state) {
  if (*state == 0) std::abort();
  return *state;
}

}  // namespace plait::detail

#include <plait/detail/map/cuda.hpp>
#include <plait/detail/reduce/rows/cuda.hpp>
#include <plait/detail/scan/cuda.hpp>
#include <plait/detail/stencil/box/cuda.hpp>
#include <plait/detail/stencil/correlate/cuda.hpp>
#include <plait/detail/stencil/cuda.hpp>
#include <plait/detail/stencil/direct/cuda.hpp>
#include <plait/detail/stencil/gaussian/cuda.hpp>
#include <plait/detail/stencil/iterate/cuda.hpp>
#include <plait/detail/stencil/iterate/levels_cuda.hpp>
#include <plait/detail/stencil/pipeline/cuda.hpp>
#include <plait/detail/stencil/pipeline/streamed_cuda.hpp>
#include <plait/detail/stencil/streaming/cuda.hpp>
#include <plait/detail/stencil/streaming/sums_cuda.hpp>
#include <plait/detail/sweep/cuda.hpp>
#include <plait/detail/sweep/tridiagonal/cuda.hpp>
