// The distinct stages of an assignment, and which reads which. Operands come before their readers.
#pragma once

#include <algorithm>
#include <any>
#include <deque>
#include <span>
#include <vector>

namespace plait::detail {

/// The stages that one kernel computes.
using stage_numbers = std::span<const int>;

class stage_list {
 public:
  /// The reader that is the assignment itself.
  static constexpr int root = -1;

  struct entry {
    std::any node;             // lowered
    std::any values;           // its temporary, while that is needed
    std::vector<int> readers;  // each once for every time that it mentions this stage
    bool is_done = false;
  };

  [[nodiscard]] int size() const { return static_cast<int>(entries_.size()); }
  entry& operator[](int stage) { return entries_[stage]; }
  const entry& operator[](int stage) const { return entries_[stage]; }

  int add(std::any node) {
    entries_.emplace_back().node = std::move(node);
    return size() - 1;
  }

  /// Whether a kernel may compute this stage for itself, because nothing else would have to do so again.
  [[nodiscard]] bool is_private_to(int stage, stage_numbers kernel) const {
    return !entries_[stage].is_done && std::ranges::all_of(entries_[stage].readers, [&](int reader) {
      return std::ranges::find(kernel, reader) != kernel.end();
    });
  }

  /// Notes that a kernel has been queued, and frees the temporaries that it was the last to read.
  void finish(stage_numbers kernel) {
    for (const int stage : kernel) {
      if (stage != root) entries_[stage].is_done = true;
    }
    const auto is_done = [&](int reader) { return reader != root && entries_[reader].is_done; };
    for (entry& next : entries_) {
      if (std::ranges::all_of(next.readers, is_done)) next.values.reset();
    }
  }

 private:
  std::deque<entry> entries_;  // which never move
};

}  // namespace plait::detail
