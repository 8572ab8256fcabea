// What messages need on a GPU: memory that MPI can reach, and a stream that runs beside the caller's. The host needs neither.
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

template <class Space>
struct side_stream {
  /// Makes it follow the caller's work so far, and the other way round.
  void fork() {}
  void join() {}

  /// Makes it the current stream for `work`.
  template <class Work>
  void run(const Work& work) {
    work();
  }
};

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

/// A thread has one, which also orders the uses of the memory that it keeps. Its blocks go before the waiting ones of the
/// caller's kernel.
template <>
struct side_stream<device> {
  side_stream() { memory<device>::check_transfer(); }

  void fork() { check(current_scope()->precede(scope_->stream()), "mpi"); }
  void join() { check(scope_->precede(queue()), "mpi"); }

  template <class Work>
  void run(const Work& work) {
    const scope_switch aside(scope_);
    work();
  }

 private:
  struct owner {
    cuda_context context = cuda_context::current("mpi");
    shared_scope scope;

    owner() {
      const outside_capture relaxed;
      int highest = 0;
      cudaStream_t stream = nullptr;
      check(cudaDeviceGetStreamPriorityRange(nullptr, &highest), "mpi");
      check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest), "mpi");
      scope = std::make_shared<stream_scope>(stream);
      scope->set_context(context);
    }
    owner(const owner&) = delete;
    owner& operator=(const owner&) = delete;
    ~owner() {
      scope->close();
      if (const context_switch there{context}) succeeded(cudaStreamDestroy(scope->stream()));
    }
  };

  static shared_scope of_this_thread() {
    thread_local std::unique_ptr<owner> kept;
    if (!kept || kept->context.id != cuda_context::current("mpi").id) kept = std::make_unique<owner>();
    return kept->scope;
  }

  shared_scope scope_ = of_this_thread();
};

#endif

}  // namespace plait::detail
