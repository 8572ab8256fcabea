// The current stream, and how later work waits for what was queued on it.
//
// Recording an event after every kernel would slow small launches, and recording one on demand is too late
// if the caller has destroyed the stream. So a scope records one event as it closes, while its stream is
// known to be alive. Until then, whoever must wait records an event of their own.
#pragma once

#include <plait/detail/memory/context.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

namespace plait::detail {

class stream_scope;
using shared_scope = std::shared_ptr<stream_scope>;

namespace process {

/// The scope of this thread's innermost stream_guard, or null.
PLAIT_SHARED_SYMBOL inline const shared_scope*& guarded_scope() noexcept {
  thread_local const shared_scope* scope = nullptr;
  return scope;
}

/// This thread's use of the default stream.
PLAIT_SHARED_SYMBOL inline const shared_scope& default_scope();

}  // namespace process

/// The time during which one thread queues work on one stream.
class stream_scope {
 public:
  explicit stream_scope(cudaStream_t stream) : stream_(stream) {}
  stream_scope(const stream_scope&) = delete;
  stream_scope& operator=(const stream_scope&) = delete;
  ~stream_scope() {
    if (end_ == nullptr) return;
    if (const context_switch there{context_}) succeeded(cudaEventDestroy(end_));
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  /// Notes that an array in `where` depends on this scope's work.
  void set_context(const cuda_context& where) {
    const std::lock_guard lock(mutex_);
    context_ = where;
  }

  /// Makes `waiter` wait for the work queued so far. A stream that is being captured gives no event for that, and
  /// then the host waits instead.
  cudaError_t precede(cudaStream_t waiter) {
    const std::lock_guard lock(mutex_);
    if (is_over()) return cudaSuccess;
    if (end_ != nullptr) return cudaStreamWaitEvent(waiter, end_, 0);
    cudaEvent_t now = closed_ ? nullptr : record(as_seen_here());
    if (now == nullptr) {
      finished_ = closed_;
      return wait_for_device();
    }
    const cudaError_t status = cudaStreamWaitEvent(waiter, now, 0);
    succeeded(cudaEventDestroy(now));
    return status;
  }

  [[nodiscard]] bool has_finished() {
    const std::lock_guard lock(mutex_);
    return is_over() || (end_ != nullptr && succeeded(cudaEventQuery(end_)));
  }

  /// After this the stream is never touched again.
  void close() noexcept {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (const context_switch there{context_}) end_ = record(stream_);
  }

 private:
  [[nodiscard]] bool is_over() const { return finished_ || (closed_ && !context_.is_alive()); }

  /// A default stream's handle may name another stream in this thread, but the legacy stream follows them all.
  [[nodiscard]] cudaStream_t as_seen_here() const {
    const bool is_default = stream_ == nullptr || stream_ == cudaStreamPerThread;
    return is_default && this != process::default_scope().get() ? cudaStreamLegacy : stream_;
  }

  /// An event after the work on `stream`, or null if there can be none.
  static cudaEvent_t record(cudaStream_t stream) noexcept {
    cudaEvent_t event = nullptr;
    if (is_capturing(stream) || !succeeded(cudaEventCreateWithFlags(&event, cudaEventDisableTiming)))
      return nullptr;
    if (succeeded(cudaEventRecord(event, stream))) return event;
    succeeded(cudaEventDestroy(event));
    return nullptr;
  }

  cudaStream_t stream_;
  cuda_context context_;
  std::mutex mutex_;
  bool closed_ = false;
  bool finished_ = false;
  cudaEvent_t end_ = nullptr;
};

inline const shared_scope& process::default_scope() {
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
  const shared_scope* guarded = process::guarded_scope();
  return guarded != nullptr ? *guarded : process::default_scope();
}

/// Makes a scope, which must outlive this, the thread's current one for a while.
class scope_switch {
 public:
  explicit scope_switch(const shared_scope& scope) noexcept
      : previous_(std::exchange(process::guarded_scope(), &scope)) {}
  scope_switch(const scope_switch&) = delete;
  scope_switch& operator=(const scope_switch&) = delete;
  ~scope_switch() { process::guarded_scope() = previous_; }

 private:
  const shared_scope* previous_;
};

inline cudaStream_t queue() noexcept {
  const shared_scope* guarded = process::guarded_scope();
  return guarded != nullptr ? (*guarded)->stream() : nullptr;
}

}  // namespace plait::detail
