// The work that `record` keeps: a CUDA graph for device space, and a list of steps for any other.
#pragma once

#include <plait/detail/plan/recorded.hpp>

#include <map>
#include <memory>
#include <mutex>

namespace plait::detail {

class program final : public recorded_step {
 public:
  struct use {
    shared_buffer owner;
    access kind = access::read;
  };

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  std::string_view space;  // empty if there is no work
  std::map<const buffer*, use> uses;
  std::vector<std::unique_ptr<recorded_step>> steps;  // a graph is one

  /// The graphs that have looped over it. Destroying one waits for the device, so they are kept and used again.
  mutable std::vector<std::unique_ptr<recorded_step>> loops;
  mutable std::mutex loops_mutex;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

  void order() const {
    for (const auto& [key, next] : uses) next.owner.order(next.kind);
  }

  void run() const override {
    for (const auto& step : steps) step->run();
  }

  [[nodiscard]] bool writes(const region& elements) const override {
    return std::ranges::any_of(steps, [&](const auto& step) { return step->writes(elements); });
  }
};

/// Collects a program. Device space derives one that also captures a stream.
class program_recorder : public recorder {
 public:
  void add(std::string_view space, std::unique_ptr<recorded_step> step) override {
    expect(space);
    program_->steps.push_back(std::move(step));
  }

  void expect(std::string_view space) override {
    if (space == device::name) fail<value_error>("record", "device work needs record<device>, and a GPU");
    claim(space);
  }

  void keep(const shared_buffer& owner, access kind) override {
    program::use& known = program_->uses[owner.get()];
    known = {owner, std::max(known.kind, kind)};
  }

  shared_buffer temporary(std::size_t /*bytes*/) override {
    expect(device::name);
    return {};
  }

  void rebind(const void* array, const void* before, const void* after) noexcept override {
    try {
      bindings_.try_emplace(array, before, before).first->second.second = after;
    } catch (const std::bad_alloc&) {
      lost_track_ = true;
    }
  }

  /// Calls `f`, and gives what it did.
  template <class F>
  std::shared_ptr<const program> record(F&& f) {
    struct activation {
      explicit activation(recorder* own) { process::active_recorder() = own; }
      ~activation() { process::active_recorder() = nullptr; }
    };
    {
      const activation active(this);
      std::forward<F>(f)();
    }
    finish();
    if (lost_track_) fail<out_of_memory>("record", "no room on the host");
    if (std::ranges::any_of(bindings_,
                            [](const auto& entry) { return entry.second.first != entry.second.second; })) {
      fail<value_error>(
          "record", "an array was swapped or moved, and did not get its first buffer back; record an even ",
          "number of steps");
    }
    for (const auto& step : program_->steps) step->freeze(*program_);
    return program_;
  }

 protected:
  virtual void finish() {}

  void claim(std::string_view space) {
    if (!program_->space.empty() && program_->space != space)
      fail<value_error>("record", "a recording has one space, not ", program_->space, " and ", space);
    program_->space = space;
  }

  std::shared_ptr<program> program_ =
      std::make_shared<program>();  // NOLINT(misc-non-private-member-variables-in-classes)

 private:
  std::map<const void*, std::pair<const void*, const void*>>
      bindings_;  // each array's first and latest elements
  bool lost_track_ = false;
};

}  // namespace plait::detail
