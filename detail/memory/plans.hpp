// The plans of libraries, which take far longer to make than to run. The most recently used are kept.
#pragma once

#include <plait/detail/memory/buffer.hpp>

#include <algorithm>
#include <list>
#include <mutex>
#include <vector>

namespace plait::detail {

/// A plan is a buffer, so that a call that is under way or a recording can own it after it has left the cache.
class plan_cache {
 public:
  /// The first number is the device, or `on_host`.
  using key = std::vector<index_t>;
  static constexpr index_t on_host = -1;
  static constexpr std::size_t capacity = 64;

  /// The plan for `wanted`, from `make()` if there is none. Other threads do not wait while one is made or destroyed.
  template <class Make>
  shared_buffer find(const key& wanted, const Make& make) {
    entries dropped;
    std::unique_lock lock(mutex_);
    if (const auto found = std::ranges::find(entries_, wanted, &entry::first); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      lock.unlock();
      entries made{{wanted, make()}};
      lock.lock();
      entries_.splice(entries_.begin(), made);
      if (entries_.size() > capacity) dropped.splice(dropped.end(), entries_, std::prev(entries_.end()));
    }
    return entries_.front().second;
  }

  void clear(index_t device) {
    entries dropped;
    const std::lock_guard lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto own = next++;
      if (own->first[0] == device) dropped.splice(dropped.end(), entries_, own);
    }
  }

  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

 private:
  using entry = std::pair<key, shared_buffer>;
  using entries = std::list<entry>;

  mutable std::mutex mutex_;
  entries entries_;
};

namespace process {

/// It is never destroyed: a library may be gone by the time that static objects are.
PLAIT_SHARED_SYMBOL inline plan_cache& plans() {
  static auto* const all = new plan_cache;
  return *all;
}

}  // namespace process
}  // namespace plait::detail
