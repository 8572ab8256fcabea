// The current stream, and how later work waits for what was queued on it.
//
// Recording an event after every kernel would slow small launches, and recording one on demand is too late
// if the caller has destroyed the stream. So a scope records one event as it closes, while its stream is
// known to be alive. Until then, whoever must wait records an event of their own.
#pragma once

#include <plait/detail/core/runtime.hpp>

#include <atomic>
#include <memory>
#include <mutex>

namespace plait::detail {

/// The time during which one thread queues work on one stream.
class stream_scope {
 public:
  explicit stream_scope(cudaStream_t stream) : stream_(stream) {}
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;
  ~stream_scope() {
    if (end_ != nullptr) succeeded(cudaEventDestroy(end_));
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  /// Notes that an array on `device` depends on this scope's work.
  void set_device(int device) { device_ = device; }

  /// Makes `waiter` wait for the work queued so far. This cannot be done in the middle of a capture.
  cudaError_t precede(cudaStream_t waiter) {
    const std::lock_guard lock(mutex_);
    if (end_ != nullptr) return cudaStreamWaitEvent(waiter, end_, 0);
    if (closed_) return cudaDeviceSynchronize();  // it closed during a capture, so it has no event
    cudaEvent_t now = nullptr;
    cudaError_t status = record(now);
    if (status != cudaSuccess) return status;
    status = cudaStreamWaitEvent(waiter, now, 0);
    succeeded(cudaEventDestroy(now));
    return status;
  }

  [[nodiscard]] bool has_finished() {
    const std::lock_guard lock(mutex_);
    return end_ != nullptr && succeeded(cudaEventQuery(end_));
  }

  /// After this the stream is never touched again.
  void close() noexcept {
    if (is_implicit()) return;
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (device_ < 0) return;
    const device_switch on_device(device_);
    succeeded(record(end_));
  }

 private:
  [[nodiscard]] bool is_implicit() const {
    return stream_ == nullptr || stream_ == cudaStreamLegacy || stream_ == cudaStreamPerThread;
  }

  cudaError_t record(cudaEvent_t& event) const noexcept {
    // An implicit handle may name another stream in this thread, but the legacy stream follows them all.
    cudaStream_t stream = is_implicit() ? cudaStreamLegacy : stream_;
    if (is_capturing(stream)) return cudaErrorStreamCaptureUnsupported;
    cudaEvent_t created = nullptr;
    cudaError_t status = cudaEventCreateWithFlags(&created, cudaEventDisableTiming);
    if (status != cudaSuccess) return status;
    status = cudaEventRecord(created, stream);
    if (status == cudaSuccess) {
      event = created;
    } else {
      succeeded(cudaEventDestroy(created));
    }
    return status;
  }

  cudaStream_t stream_;
  int device_ = -1;
  std::mutex mutex_;
  bool closed_ = false;
  cudaEvent_t end_ = nullptr;
};

using shared_scope = std::shared_ptr<stream_scope>;

/// The scope of this thread's innermost stream_guard, or null.
PLAIT_SHARED_SYMBOL inline const shared_scope*& guarded_scope() noexcept {
  thread_local const shared_scope* scope = nullptr;
  return scope;
}

/// This thread's use of the default stream.
PLAIT_SHARED_SYMBOL inline const shared_scope& default_scope() {
  // Arrays with static storage are used and freed after their thread's own variables are gone.
  thread_local bool gone = false;
  struct holder {
    shared_scope scope = std::make_shared<stream_scope>(nullptr);
    ~holder() { gone = true; }
  };
  if (gone) {
    static const auto* const last = new shared_scope(std::make_shared<stream_scope>(nullptr));
    return *last;
  }
  thread_local const holder own{};
  return own.scope;
}

inline const shared_scope& current_scope() {
  const shared_scope* guarded = guarded_scope();
  return guarded != nullptr ? *guarded : default_scope();
}

inline cudaStream_t queue() noexcept {
  const shared_scope* guarded = guarded_scope();
  return guarded != nullptr ? (*guarded)->stream() : nullptr;
}

}  // namespace plait::detail
