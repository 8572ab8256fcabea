// What the layers below the planner tell a recording while its function runs.
#pragma once

#include <plait/detail/core/error.hpp>

#include <memory>
#include <utility>

namespace plait::detail {

class recorded_step;
class shared_buffer;

enum class access : std::uint8_t { read, write };

class recorder {
 public:
  recorder() = default;
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;
  virtual ~recorder() = default;

  /// Work in the space of this name comes next. Throws value_error if that cannot be recorded.
  virtual void expect(std::string_view space) = 0;

  /// The same, and it is this step.
  virtual void add(std::string_view space, std::unique_ptr<recorded_step> step) = 0;

  /// The work uses this buffer.
  virtual void keep(const shared_buffer& owner, access use) = 0;

  /// Device memory for a temporary, which the recording owns.
  virtual shared_buffer temporary(std::size_t bytes) = 0;

  /// The array at this address has traded the elements at `before` for those at `after`.
  virtual void rebind(const void* array, const void* before, const void* after) noexcept = 0;

  /// Makes the caller's stream current again, or the recording's.
  virtual void pause(bool /*paused*/) noexcept {}

  /// Ends its capture, for a call that no capture would survive, and begins it again.
  virtual void interrupt() {}
  virtual void resume() noexcept {}
};

namespace process {

/// The recorder of the function that this thread is in, or null.
PLAIT_SHARED_SYMBOL inline recorder*& active_recorder() noexcept {
  thread_local recorder* active = nullptr;
  return active;
}

}  // namespace process

inline bool is_recording() noexcept { return process::active_recorder() != nullptr; }

inline void refuse_recording(const char* operation, const char* what) {
  if (is_recording()) fail<value_error>(operation, what, " cannot be recorded");
}

template <class Space>
void note_work_in() {
  if (is_recording()) process::active_recorder()->expect(Space::name);
}

inline void note_rebinding(const void* array, const void* before, const void* after) noexcept {
  if (is_recording()) process::active_recorder()->rebind(array, before, after);
}

/// Lets work run at once, though a function is being recorded.
class outside_recording {
 public:
  outside_recording() noexcept {
    if (paused_ != nullptr) paused_->pause(true);
  }
  outside_recording(const outside_recording&) = delete;
  outside_recording& operator=(const outside_recording&) = delete;
  ~outside_recording() {
    if (paused_ != nullptr) paused_->pause(false);
    process::active_recorder() = paused_;
  }

 private:
  recorder* paused_ = std::exchange(process::active_recorder(), nullptr);
};

}  // namespace plait::detail
