// The only place where kernels are launched and shared memory is reached. The tests replace it to run
// the same kernels on the CPU.
#pragma once

#ifdef __CUDACC__

#include <plait/detail/memory/device.hpp>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <cuda_pipeline_primitives.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <bit>

#ifdef __CUDA_ARCH_LIST__  // CUDA 12 compiles for 5.2 unless it is told otherwise
static_assert(std::min({__CUDA_ARCH_LIST__}) >= 700,
              "plait: kernels need compute capability 7.0 or later; give nvcc -arch=native, or set "
              "CMAKE_CUDA_ARCHITECTURES");
#endif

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

/// The same if `is_wanted`. With no branch, neighbouring copies share the work on their addresses.
template <int Bytes>
__device__ __forceinline__ void start_copy_if(bool is_wanted, void* shared, const void* global) {
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  const auto from = __cvta_generic_to_global(global);
  if constexpr (Bytes == 16) {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16;}" ::"r"(
                     int{is_wanted}),
                 "r"(to), "l"(from)
                 : "memory");
  } else {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.ca.shared.global [%1], [%2], %3;}" ::"r"(
                     int{is_wanted}),
                 "r"(to), "l"(from), "n"(Bytes)
                 : "memory");
  }
#else
  if (is_wanted) start_copy<Bytes>(shared, global);
#endif
}

/// Makes one group of the copies that this thread has started since the last.
__device__ __forceinline__ void commit_copies() { __pipeline_commit(); }

/// Waits for all this thread's groups of copies but the `Pending` latest.
template <int Pending>
__device__ __forceinline__ void await_copies() {
  __pipeline_wait_prior(Pending);
}

/// Waits for the copies that this thread has started.
__device__ __forceinline__ void finish_copies() {
  commit_copies();
  await_copies<0>();
}

/// The barrier of a cluster of blocks. Before sm_90 each block is a cluster by itself.
__device__ __forceinline__ void sync_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#endif
}

/// The same offset in the shared memory of a block of this cluster, which must not have ended.
template <class T>
__device__ __forceinline__ T* in_block(T* shared, [[maybe_unused]] int block) {
#if __CUDA_ARCH__ >= 900
  shared = static_cast<T*>(__cluster_map_shared_rank(shared, block));
#endif
  return shared;
}

/// The most shared memory that a block can have: 64 KiB or more on each GPU that plait runs on.
inline int shared_capacity(device /*space*/) {
  int bytes = 0;
  check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device("evaluate")),
        "evaluate");
  return bytes;
}

/// Always asking for all the shared memory keeps threads from undoing each other.
PLAIT_LOCAL_SYMBOL inline void allow_shared_bytes(device space, const void* function,
                                                  std::size_t shared_bytes) {
  if (shared_bytes <= 48 * 1024) return;
  check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_capacity(space)),
        "evaluate");
}

/// The blocks of this kernel that the GPU runs side by side.
template <class Args>
PLAIT_LOCAL_SYMBOL index_t blocks_at_once(device space, void (*kernel)(Args), int threads,
                                          std::size_t shared_bytes) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  allow_shared_bytes(space, function, shared_bytes);
  int each = 0;
  int processors = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, function, threads, shared_bytes), "evaluate");
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, current_device("evaluate")),
        "evaluate");
  return index_t{each} * processors;
}

/// The largest power of two of blocks in a cluster of this kernel, however large they are. Code that was compiled
/// for an older GPU has no clusters on a newer one either.
template <class Args>
PLAIT_LOCAL_SYMBOL int cluster_capacity(device space, void (*kernel)(Args)) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  cudaFuncAttributes compiled{};
  check(cudaFuncGetAttributes(&compiled, function), "evaluate");
  if (compiled.ptxVersion < 90) return 1;
  const cudaLaunchConfig_t largest{dim3(1),
                                   dim3(static_cast<unsigned>(compiled.maxThreadsPerBlock)),
                                   static_cast<std::size_t>(shared_capacity(space)),
                                   nullptr,
                                   nullptr,
                                   0};
  allow_shared_bytes(space, function, largest.dynamicSmemBytes);
  int blocks = 0;
  check(cudaOccupancyMaxPotentialClusterSize(&blocks, function, &largest), "evaluate");
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(greater_of(blocks, 1))));
}

/// Each `cluster` neighbouring blocks run side by side.
template <class Args>
PLAIT_LOCAL_SYMBOL void launch(device space, void (*kernel)(Args), index_t blocks, int threads,
                               std::size_t shared_bytes, const Args& args, int cluster = 1) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  if (blocks > INT32_MAX) fail<shape_error>("evaluate", blocks, " blocks are more than one kernel can have");
  allow_shared_bytes(space, function, shared_bytes);
  cudaLaunchAttribute clustered{};
  clustered.id = cudaLaunchAttributeClusterDimension;
  clustered.val.clusterDim = {static_cast<unsigned>(cluster), 1, 1};
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(blocks)),
                                  dim3(static_cast<unsigned>(threads)),
                                  shared_bytes,
                                  queue(),
                                  &clustered,
                                  cluster > 1 ? 1U : 0U};
  void* arguments[] = {const_cast<Args*>(&args)};
  check(cudaLaunchKernelExC(&config, function, arguments), "evaluate");
}

}  // namespace plait::detail

#endif
