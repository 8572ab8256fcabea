// The only place where kernels are launched and shared memory is reached. The tests replace it to run
// the same kernels on the CPU.
#pragma once

#include <plait/detail/core/device_memory.hpp>

#include <thrust/for_each.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

namespace plait::detail {

__device__ inline std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte plait_shared_bytes[];
  return plait_shared_bytes;
}

template <class Args>
void launch(device /*space*/, void (*kernel)(Args), index_t blocks, int threads, std::size_t shared_bytes,
            const Args& args) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  if (blocks > INT32_MAX) fail<shape_error>("evaluate", blocks, " blocks are more than one kernel can have");
  // Each GPU that plait runs on grants 64 KiB when asked. One fixed figure keeps threads from undoing each other.
  if (shared_bytes > 48 * 1024) {
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 * 1024), "evaluate");
  }
  void* arguments[] = {const_cast<Args*>(&args)};  // NOLINT(cppcoreguidelines-pro-type-const-cast): only read
  check(cudaLaunchKernel(function, dim3(static_cast<unsigned>(blocks)), dim3(static_cast<unsigned>(threads)),
                         arguments, shared_bytes, queue()),
        "evaluate");
}

template <class Iterator, class Count, class Body>
void launch_for_each(device /*space*/, Iterator first, Count count, const Body& body) {
  // Thrust would report an earlier failure of the caller's own, which may well have been handled, as this one's.
  static_cast<void>(cudaGetLastError());
  try {
    thrust::for_each_n(thrust::cuda::par_nosync.on(queue()), first, count, body);
  } catch (const thrust::system_error& failure) {
    check(static_cast<cudaError_t>(failure.code().value()), "evaluate");
  }
}

}  // namespace plait::detail
