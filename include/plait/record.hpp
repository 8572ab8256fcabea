// Recordings: programs of many small kernels, and loops that end on a value held by the device.
#pragma once

#include <plait/array.hpp>
#include <plait/detail/plan/program.hpp>

#if PLAIT_HAS_CUDA_RUNTIME
#include <plait/detail/plan/loop.hpp>
#endif

namespace plait {

namespace detail {

/// A device recording that finds no GPU may still turn out to hold host work.
template <class Space, class F>
std::shared_ptr<const program> record_program(F&& f) {
  refuse_recording("record", "another recording");
#if PLAIT_HAS_CUDA_RUNTIME
  if constexpr (std::same_as<Space, device>) {
    if (has_gpu()) return graph_recorder().record(std::forward<F>(f));
  }
#endif
  return program_recorder().record(std::forward<F>(f));
}

/// A recording that is run within another.
class recorded_run final : public recorded_step {
 public:
  recorded_run(std::shared_ptr<const program> body, index_t times) : body_(std::move(body)), times_(times) {}

  void run() const override {
    for (index_t round = 0; round < times_; ++round) body_->run();
  }
  [[nodiscard]] bool writes(const region& elements) const override { return body_->writes(elements); }

 private:
  std::shared_ptr<const program> body_;
  index_t times_;
};

template <integer Count>
index_t to_count(const char* operation, Count count) {
  if (is_negative(count)) fail<value_error>(operation, "the count ", count, " is negative");
  return to_index<value_error>(operation, count);
}

}  // namespace detail

/// What `record` returns. It keeps its arrays' buffers alive, and copies of it share its temporaries.
/// Destroying the last of them waits for the device, if `run_while` has been used.
class recording {
 public:
  /// One that does nothing.
  recording() = default;

  /// This is for plait's own use.
  explicit recording(std::shared_ptr<const detail::program> work) : work_(std::move(work)) {}

  /// Does the work so many times, on the current stream, and orders its arrays as an assignment does.
  /// Throws value_error for a negative count.
  template <detail::integer Times = int>
  void run(Times times = 1) const {
    const detail::recorded_run all(work_, detail::to_count("run", times));
    if (times == 0 || space().empty()) return;
    if (detail::is_recording()) {
      if (space() != device::name) return detail::record_step<detail::recorded_run>(space(), work_, times);
      detail::note_work_in<device>();
    }
    work_->order();
    all.run();
  }

  /// Does the work for as long as `condition`, which is tested before each round, and at most `most` times. Gives the
  /// number of rounds. Where CUDA has conditional nodes, the host does not wait for any of it.
  /// Throws shape_error unless the condition is one value, and value_error if it is in another space.
  template <detail::memory_space Fallback = default_space, expression Condition, detail::integer Most>
  scalar<std::int64_t, detail::space_of<Condition, Fallback>> run_while(const Condition& condition,
                                                                        Most most) const {
    using where = detail::space_of<Condition, Fallback>;
    detail::refuse_recording("run_while", "a loop");
    const std::int64_t limit = detail::to_count("run_while", most);
    const auto& source = detail::node_of(condition);
    if (condition.size() != 1)
      detail::fail<shape_error>("run_while", "a condition of shape ", source.shape, " is not one value");
    if (!space().empty() && space() != where::name)
      detail::fail<value_error>("run_while", "the recording is in ", space(),
                                " space, and the condition is not");

    const expr holds(detail::converted<bool>(detail::remap(source, detail::axis_map<0, Condition::rank>{})));
    auto goes_on = scalar<bool, where>::uninitialized();
    auto rounds = scalar<std::int64_t, where>::uninitialized();
    const recording test(detail::record_program<where>([&] { goes_on = holds; }));
#if PLAIT_HAS_CUDA_RUNTIME
    if constexpr (std::same_as<where, device>) {
      const detail::program nothing{};
      if (detail::queue_loop(work_ ? *work_ : nothing, *test.work_, goes_on.data(), rounds.data(), limit))
        return rounds;
    }
#endif
    std::int64_t done = 0;
    for (; done < limit && (test.run(), goes_on.item()); ++done) run();
    rounds = done;
    return rounds;
  }

 private:
  [[nodiscard]] std::string_view space() const { return work_ ? work_->space : std::string_view(); }

  std::shared_ptr<const detail::program> work_;
};

/// Calls `f` once, and keeps its assignments, copies and nested runs in place of doing them. On a GPU they become a CUDA
/// graph, with any kernels of your own that `f` queues on `current_stream()`. `Space` is the GPU's if it may be needed.
/// Throws value_error if `f` uses two spaces, waits, makes an array, or leaves one with another's buffer.
template <detail::memory_space Space = default_space, std::invocable F, detail::nothing... None>
recording record(F&& f, const None&... /*none*/) {
  return recording(detail::record_program<Space>(std::forward<F>(f)));
}

}  // namespace plait
