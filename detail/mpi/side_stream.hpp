// A stream that packs and unpacks messages beside the caller's. The host needs none.
#pragma once

#include <plait/detail/memory/spaces.hpp>

namespace plait::detail {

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
