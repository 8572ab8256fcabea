// The memory that messages are packed in, and sent from. On a GPU that must be memory that MPI can reach.
#pragma once

#include <plait/detail/expr/leaf.hpp>
#include <plait/detail/mpi/group.hpp>
#include <plait/detail/mpi/tuning.hpp>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <cstdlib>

namespace plait::detail {

/// Open MPI can be asked. For another MPI, or to overrule the answer, PLAIT_MPI_CUDA_AWARE is 0 or 1.
inline bool mpi_takes_device_memory() {
  static const bool answer = [] {
    if (const char* told = std::getenv("PLAIT_MPI_CUDA_AWARE")) return std::string_view(told) == "1";
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }();
  return answer;
}

/// Messages are packed into one piece of memory and sent from another, which may be the same.
struct staging {
  std::shared_ptr<std::byte> packed;
  std::shared_ptr<std::byte> sent;
};

template <class Space>
std::shared_ptr<std::byte> temporary_bytes(std::size_t bytes) {
  const shared_buffer owner = memory<Space>::allocate(bytes, lifetime::temporary);
  return {std::make_shared<shared_buffer>(owner), static_cast<std::byte*>(owner.data())};
}

template <class Space>
staging make_staging(Space /*space*/, std::size_t bytes, bool /*recurs*/) {
  const auto both = temporary_bytes<Space>(bytes);
  return {both, both};
}

#if PLAIT_HAS_CUDA_RUNTIME

/// Pinned memory, or cudaMalloc's for an MPI that takes device memory: CUDA's IPC handles, which that uses within a node, cannot
/// name a pool's. What is not kept is a whole array, for which the GPU may have no room twice.
inline staging make_staging(device /*space*/, std::size_t bytes, bool recurs) {
  struct block {
    std::shared_ptr<std::byte> data;
    std::size_t bytes = 0;
    unsigned long long context_id = 0;
  };
  thread_local block kept;
  const cuda_context now = cuda_context::current("mpi");
  const bool is_kept = recurs || bytes <= tuning::kept_message_bytes;
  const bool on_device = is_kept && mpi_takes_device_memory();
  if (!is_kept || bytes > kept.bytes || kept.context_id != now.id) {
    const outside_capture relaxed;
    void* data = nullptr;
    check(on_device ? cudaMalloc(&data, bytes) : cudaHostAlloc(&data, bytes, cudaHostAllocPortable), "mpi");
    const std::shared_ptr<std::byte> fresh(static_cast<std::byte*>(data), [=](std::byte* unused) {
      const context_switch there(now);
      if (!there) return;
      const outside_capture also_relaxed;
      succeeded(wait_for_device());
      succeeded(on_device ? cudaFree(unused) : cudaFreeHost(unused));
    });
    if (!is_kept) return {fresh, fresh};
    kept = {fresh, bytes, now.id};
  }
  return {on_device ? kept.data : temporary_bytes<device>(bytes), kept.data};
}

#endif

}  // namespace plait::detail
