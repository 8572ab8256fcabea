// A space whose memory is the host's and whose work is done by the CUDA kernels' own source, on fibers.
// This file stands in for detail/cuda/launch.hpp and for the parts of CUDA C++ that the kernels use.
#pragma once

#include <plait/plait.hpp>

#include "fibers.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, cppcoreguidelines-macro-usage, readability-identifier-naming)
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
inline std::uint32_t __shfl_sync(unsigned /*all*/, std::uint32_t value, int lane) {
  return test::fibers::exchange(value, lane);
}
// NOLINTEND(bugprone-reserved-identifier, cppcoreguidelines-macro-usage, readability-identifier-naming)

using test::fibers::shared_memory;

struct emulated {
  static constexpr const char* name = "emulated";
};

template <>
struct memory<emulated> : memory<host> {};

template <class Args>
void launch(emulated /*space*/, void (*kernel)(Args), index_t blocks, int threads, std::size_t shared_bytes,
            const Args& args) {
  test::fibers::run_grid(blocks, threads, shared_bytes, [&] { kernel(args); });
}

template <int Bytes>
void start_copy(void* shared, const void* global) {
  test::fibers::start_copy(shared, global, Bytes);
}

using test::fibers::finish_copies;

}  // namespace plait::detail

#include <plait/detail/cuda/kernels.hpp>
