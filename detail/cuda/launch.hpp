// The only place where kernels are launched and shared memory is reached. The tests replace it to run
// the same kernels on the CPU.
#pragma once

#include <plait/detail/core/device_memory.hpp>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <cuda_pipeline_primitives.h>
#pragma GCC diagnostic pop

namespace plait::detail {

__device__ inline std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte plait_shared_bytes[];
  return plait_shared_bytes;
}

/// Starts a copy from global to shared memory that passes through no register. `Bytes` is 4, 8 or 16.
template <int Bytes>
__device__ __forceinline__ void start_copy(void* shared, const void* global) {
  __pipeline_memcpy_async(shared, global, Bytes);
}

/// Waits for the copies that this thread has started.
__device__ __forceinline__ void finish_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

/// The most shared memory that a block can have: 64 KiB or more on each GPU that plait runs on.
inline int shared_capacity(device /*space*/) {
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device("evaluate")),
        "evaluate");
  return bytes;
}

/// Always asking for all the shared memory keeps threads from undoing each other.
inline void allow_shared_bytes(device space, const void* function, std::size_t shared_bytes) {
  if (shared_bytes <= 48 * 1024) return;
  check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_capacity(space)),
        "evaluate");
}

/// The blocks of this kernel that the GPU runs side by side.
template <class Args>
index_t blocks_at_once(device space, void (*kernel)(Args), int threads, std::size_t shared_bytes) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  allow_shared_bytes(space, function, shared_bytes);
  int each = 0;
  int processors = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, threads, shared_bytes), "evaluate");
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, current_device("evaluate")),
        "evaluate");
  return index_t{each} * processors;
}

template <class Args>
void launch(device space, void (*kernel)(Args), index_t blocks, int threads, std::size_t shared_bytes,
            const Args& args) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  if (blocks > INT32_MAX) fail<shape_error>("evaluate", blocks, " blocks are more than one kernel can have");
  allow_shared_bytes(space, function, shared_bytes);
  void* arguments[] = {const_cast<Args*>(&args)};
  check(cudaLaunchKernel(function, dim3(static_cast<unsigned>(blocks)), dim3(static_cast<unsigned>(threads)),
                         arguments, shared_bytes, queue()),
        "evaluate");
}

}  // namespace plait::detail
