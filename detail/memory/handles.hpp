// The handles of the toolkit's libraries. They are slow to make and serve one thread at a time, so they are kept, and never
// destroyed: a library may be gone by the time that static objects are.
#pragma once

#include <plait/detail/memory/stream.hpp>

#include <algorithm>
#include <map>

namespace plait::detail {

/// Those that no thread is using, by the id of their context and the name of their library.
struct idle_handles {
  using shelf = std::multimap<std::pair<unsigned long long, std::string>, void*>;
  std::mutex mutex;
  shelf handles;
};

namespace process {

PLAIT_SHARED_SYMBOL inline idle_handles& library_handles() {
  static auto* const all = new idle_handles;
  return *all;
}

}  // namespace process

/// The current stream, for a library that was built with other flags.
inline cudaStream_t library_stream() { return queue() != nullptr ? queue() : PLAIT_DEFAULT_STREAM; }

/// The use of a handle in the current context. Its library may meanwhile manage memory, though some stream is being captured.
template <class Handle>
class handle_lease {
 public:
  /// `create(&handle)` is called if there is no idle one that `fits`.
  template <class Create, class Fits = bool (*)(Handle)>
  handle_lease(
      const char* operation, const char* library, const Create& create,
      const Fits& fits = [](Handle) { return true; }) {
    const idle_handles::shelf::key_type key{cuda_context::current(operation).id, library};
    {
      const std::lock_guard lock(idle_.mutex);
      const auto [first, last] = idle_.handles.equal_range(key);
      const auto found =
          std::find_if(first, last, [&](const auto& idle) { return fits(static_cast<Handle>(idle.second)); });
      if (found != last) entry_ = idle_.handles.extract(found);
    }
    if (entry_) return;
    entry_ = idle_handles::shelf{{key, nullptr}}.extract(key);
    Handle made = nullptr;
    create(&made);
    entry_.mapped() = made;
  }
  handle_lease(const handle_lease&) = delete;
  handle_lease& operator=(const handle_lease&) = delete;
  ~handle_lease() {
    const std::lock_guard lock(idle_.mutex);
    idle_.handles.insert(std::move(entry_));
  }

  [[nodiscard]] Handle handle() const { return static_cast<Handle>(entry_.mapped()); }

 private:
  outside_capture relaxed_;
  idle_handles& idle_ = process::library_handles();
  idle_handles::shelf::node_type entry_;
};

}  // namespace plait::detail
