// Device space's memory: pooled buffers that order their own uses across streams.
#pragma once

#include <plait/detail/memory/plans.hpp>
#include <plait/detail/memory/pool.hpp>

#include <algorithm>

namespace plait::detail {

/// Memory that knows who wrote it last and who has read it since, so readers run side by side.
class ordered_buffer : public buffer {
 public:
  ordered_buffer() : pool_(pool_in(context_)) { users_[0]->set_context(context_); }

  void order(access next) override {
    const cuda_context now = cuda_context::current("evaluate");
    if (now.device != pool_.device()) {
      fail<value_error>("evaluate", "the array is on device ", pool_.device(), ", but device ", now.device,
                        " is current");
    }
    const shared_scope& self = current_scope();
    const std::lock_guard lock(mutex_);
    if (std::exchange(context_, now).id != now.id) pool_.enter(now);
    const bool ordered = next == access::read ? std::ranges::find(users_, self) != users_.end()
                                              : users_.size() == 1 && users_[0] == self;
    // Captured work runs when its graph is launched, and only the caller can order that.
    if (ordered || is_capturing(self->stream())) return;

    const outside_capture relaxed;
    self->set_context(now);
    if (next == access::write) {
      for (const shared_scope& user : users_) wait_for(user, self);
      users_.assign(1, self);
    } else {
      wait_for(users_[0], self);
      forget_readers(self);
      users_.push_back(self);
    }
  }

 protected:
  void await_users() const noexcept { pool_.await(users_); }

  cuda_context context_ = cuda_context::current("allocate");  // of its latest use
  device_pool& pool_;
  std::vector<shared_scope> users_{current_scope()};  // the last writer, then its readers

 private:
  static void wait_for(const shared_scope& user, const shared_scope& self) {
    if (user != self) check(user->precede(self->stream()), "evaluate");
  }

  /// Keeps the list short: drops the readers that are done, and those that `self` can stand for.
  void forget_readers(const shared_scope& self) {
    for (std::size_t k = users_.size() - 1; k > 0; --k) {
      const bool same_handle = users_[k]->stream() == self->stream();
      if (same_handle) wait_for(users_[k], self);  // a handle can be reused for another stream
      if (same_handle || users_[k]->has_finished()) users_.erase(users_.begin() + static_cast<index_t>(k));
    }
  }

  std::mutex mutex_;
};

/// An array's memory.
class device_buffer final : public ordered_buffer {
 public:
  explicit device_buffer(std::size_t bytes) : data_(pool_.allocate(bytes, queue())) {}

  ~device_buffer() override {
    try {
      pool_.release(data_, users_);
    } catch (...) {  // NOLINT(bugprone-empty-catch): with no host memory left, leaking is all that is safe
    }
  }

  [[nodiscard]] void* data() const override { return data_; }

 private:
  void* data_;
};

/// A temporary's memory. It never leaves its stream, and under capture it belongs to the graph.
class device_temporary final : public buffer {
 public:
  explicit device_temporary(std::size_t bytes)
      : data_(pool_in(cuda_context::current("allocate")).allocate(bytes, stream_)) {}
  ~device_temporary() override {
    const outside_capture relaxed;
    succeeded(cudaFreeAsync(data_, stream_));
  }

  [[nodiscard]] void* data() const override { return data_; }

 private:
  cudaStream_t stream_ = queue();
  void* data_;
};

/// Page-locked host memory. The CPU's own work on it is not ordered, but it is not freed before its copies are done.
class pinned_buffer final : public ordered_buffer {
 public:
  explicit pinned_buffer(std::size_t bytes) {
    const outside_capture relaxed;
    check(cudaHostAlloc(&data_, bytes, cudaHostAllocPortable), "pinned");
  }

  ~pinned_buffer() override {
    await_users();
    const outside_capture relaxed;
    if (const context_switch there{owner_}) succeeded(cudaFreeHost(data_));
  }

  [[nodiscard]] void* data() const override { return data_; }

  void order(access /*next*/) override {}
  [[nodiscard]] bool order_transfer(access next) override {
    ordered_buffer::order(next);
    return true;
  }

 private:
  cuda_context owner_ = context_;  // a reset of it frees the memory
  void* data_ = nullptr;
};

template <>
struct memory<device> {
  static shared_buffer allocate(std::size_t bytes, lifetime use) {
    if (use == lifetime::temporary && is_recording()) return process::active_recorder()->temporary(bytes);
    if (use == lifetime::temporary) return shared_buffer(new device_temporary(bytes));
    refuse_capture("allocate", "making or resizing an array");
    return shared_buffer(new device_buffer(bytes));
  }

  static shared_buffer allocate_pinned(std::size_t bytes) { return shared_buffer(new pinned_buffer(bytes)); }

  template <class GiveBack>
  static shared_buffer adopt(void* data, GiveBack give_back) {
    return shared_buffer(new adopted_buffer<ordered_buffer, GiveBack>(data, give_back));
  }

  static void copy(void* to, const void* from, std::size_t bytes) {
    const outside_capture relaxed;
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue()), "copy");
  }

  static void transfer(void* to, const void* from, std::size_t bytes) {
    check_transfer();
    copy(to, from, bytes);
    wait_for_stream("copy");
  }

  static void check_transfer() { refuse_capture("copy", "a transfer to or from the host"); }

  static void synchronize() {
    refuse_capture("synchronize", "waiting for the stream");
    wait_for_stream("synchronize");
  }

  static int device_number() { return current_device("dlpack"); }

  static void choose_device(int turn) {
    int count = 0;
    check(cudaGetDeviceCount(&count), "choose_device");
    check(cudaSetDevice(turn % count), "choose_device");
  }

  static void drain(int number) noexcept { process::pool_of(number).await_all(); }

  static void release_unused() {
    refuse_capture("release_memory", "waiting for the device");
    process::plans().clear(current_device("release_memory"));
    pool_in(cuda_context::current("release_memory")).trim();
  }

 private:
  static void refuse_capture(const char* operation, const char* what) {
    refuse_recording(operation, what);
    cuda_context::current(operation);  // the default stream is a context's
    if (is_capturing(queue())) fail<cuda_error>(operation, what, " cannot be captured in a CUDA graph");
  }

  static void wait_for_stream(const char* operation) {
    const outside_capture relaxed;
    check(cudaStreamSynchronize(queue()), operation);
  }
};

}  // namespace plait::detail
