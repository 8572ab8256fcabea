// Shared ownership of a block of memory, whatever its space.
#pragma once

#include <plait/detail/core/space.hpp>
#include <plait/detail/memory/recorder.hpp>

#include <atomic>

namespace plait::detail {

/// A temporary lives and dies within one assignment, so a CUDA graph can own it; an array outlives it.
enum class lifetime : std::uint8_t { array, temporary };

class buffer {
 public:
  buffer() = default;
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  virtual ~buffer() = default;

  [[nodiscard]] virtual void* data() const = 0;

  /// Orders the work that this thread queues next after the earlier uses that it conflicts with.
  virtual void order(access /*next*/) {}

  /// The same for a copy that the host does not wait for. Only page-locked memory allows one.
  [[nodiscard]] virtual bool order_transfer(access /*next*/) { return false; }

 protected:
  void await_users() const noexcept {}

 private:
  friend class shared_buffer;
  std::atomic<std::size_t> owners_{1};
};

/// Another library's memory, which it may reuse on any stream as soon as it has it back.
template <std::derived_from<buffer> Base, class GiveBack>
class adopted_buffer final : public Base {
 public:
  adopted_buffer(void* data, GiveBack give_back) : data_(data), give_back_(give_back) {}

  ~adopted_buffer() override {
    this->await_users();
    give_back_();
  }

  [[nodiscard]] void* data() const override { return data_; }

 private:
  void* data_;
  GiveBack give_back_;
};

/// A counted reference. Unlike std::shared_ptr it may be part of a kernel's argument, where it is inert.
class shared_buffer {
 public:
  shared_buffer() = default;
  explicit shared_buffer(buffer* adopted) : buffer_(adopted) {}

  PLAIT_FN shared_buffer(const shared_buffer& other) noexcept : buffer_(other.buffer_) {
#ifndef __CUDA_ARCH__
    if (buffer_ != nullptr) buffer_->owners_.fetch_add(1, std::memory_order_relaxed);
#endif
  }

  PLAIT_FN shared_buffer(shared_buffer&& other) noexcept : buffer_(other.buffer_) { other.buffer_ = nullptr; }

  PLAIT_FN shared_buffer& operator=(shared_buffer other) noexcept {
    buffer* const previous = buffer_;
    buffer_ = other.buffer_;
    other.buffer_ = previous;
    return *this;
  }

  PLAIT_FN ~shared_buffer() {
#ifndef __CUDA_ARCH__
    if (buffer_ != nullptr) release(buffer_);
#endif
  }

  [[nodiscard]] void* data() const { return buffer_ != nullptr ? buffer_->data() : nullptr; }

  [[nodiscard]] const buffer* get() const { return buffer_; }
  [[nodiscard]] std::size_t owners() const { return buffer_ != nullptr ? buffer_->owners_.load() : 0; }

  /// Recorded work is ordered when it runs.
  void order(access next) const {
    if (buffer_ == nullptr) return;
    is_recording() ? process::active_recorder()->keep(*this, next) : buffer_->order(next);
  }

  /// Borrowed memory is the caller's to keep.
  [[nodiscard]] bool order_transfer(access next) const {
    return buffer_ == nullptr || buffer_->order_transfer(next);
  }

 private:
  // Out of line, because g++ cannot follow the count and would warn of a use after free.
  __attribute__((noinline)) static void release(buffer* owned) noexcept {
    if (owned->owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete owned;
  }

  buffer* buffer_ = nullptr;
};

/// Each space specialises this with:
///   allocate(bytes, lifetime)   a shared_buffer
///   allocate_pinned(bytes)      one on the host, that this space copies to and from without waiting
///   adopt(data, give_back)      one for foreign memory, which calls `give_back()` when all work on it is done
///   copy(to, from, bytes)       within the space
///   transfer(to, from, bytes)   the same from or to the host, finished when it returns
///   check_transfer()            throws if a transfer is not possible now
///   synchronize()               waits for the current stream
///   device_number(), drain(n)   the current device, and a wait for all work on one
///   choose_device(turn)         makes the device current whose turn it is
///   release_unused()            empties the pool and the cache of plans
template <class Space>
struct memory {
  static_assert(always_false<Space>,
                "plait: device arrays need the CUDA toolkit's headers on the include path");
};

}  // namespace plait::detail
