// A pipeline that has been laid out, on its way to an executor.
#pragma once

#include <plait/detail/expr/overlap.hpp>
#include <plait/detail/stencil/pipeline/steps.hpp>
#include <plait/detail/stencil/pipeline/streamed_layout.hpp>

namespace plait::detail {

/// A step's arguments, and the memory that it reads.
template <class Executor>
class step_arguments {
 public:
  virtual ~step_arguments() = default;
  [[nodiscard]] virtual std::span<const std::byte> bytes() const = 0;
  virtual void list_reads(std::vector<region>& all) const = 0;
  virtual std::string text(Executor& executor) const = 0;
};

/// Readers may refer to their trees, so the two stay together. An operand is only `shown` if it does not say enough.
template <class Executor, class Step, class Operand>
class arguments_of final : public step_arguments<Executor> {
 public:
  template <class Make>
  arguments_of(Operand operand, const Make& make, std::string shown = {})
      : operand_(std::move(operand)), step_(make(operand_)), shown_(std::move(shown)) {}

  [[nodiscard]] std::span<const std::byte> bytes() const override {
    return {reinterpret_cast<const std::byte*>(&step_), sizeof step_};
  }
  void list_reads(std::vector<region>& all) const override {
    for (const region& part : leaves_of(operand_)) all.push_back(part);
  }
  std::string text([[maybe_unused]] Executor& executor) const override {
    if constexpr (!Executor::runs) {
      if (shown_.empty()) return executor.names(operand_);
    }
    return shown_;
  }

 private:
  Operand operand_;
  Step step_;
  std::string shown_;
};

/// Its address stands for a type.
template <class T>
inline char type_tag = 0;

/// A kernel, and the types of step that it has code for.
template <int Width, int Rank>
struct pipeline_code {
  std::vector<const char*> step_types;
  void (*run)(const pipeline_job<Width, Rank>&) = nullptr;
};

template <class Executor, int Width, int Rank>
class pipeline_program {
  using space = typename Executor::space;

 public:
  pipeline_program(Executor& executor, const pipeline_code<Width, Rank>& code,
                   const pipeline_layout<Width, Rank>& layout, std::vector<pipeline_step<Rank>> steps)
      : executor_(executor), code_(code), job_{layout}, steps_(std::move(steps)) {}

  /// The next step's arguments.
  void add(const char* step_type, std::unique_ptr<step_arguments<Executor>> arguments) {
    set_next(step_type, arguments->bytes());
    arguments_.push_back(std::move(arguments));
  }

  [[nodiscard]] const pipeline_layout<Width, Rank>& layout() const { return job_.layout; }
  [[nodiscard]] const pipeline_step<Rank>& sink() const { return steps_.back(); }

  /// The tiles along each axis, which then have at least so much memory. Each warp of a streamed one counts as a tile.
  dims<Rank> tiles_with(int bytes) {
    job_.layout.bytes = greater_of(job_.layout.bytes, bytes);
    dims<Rank> tiles = cover(sink().shape, vec_cast<index_t>(job_.layout.outputs));
    if (job_.layout.is_streamed) tiles.back() *= streamed_plane::threads / tuning::warp_size;
    return tiles;
  }

  [[nodiscard]] std::vector<int> fused_stages() const {
    std::vector<int> stages;
    for (const auto& step : steps_) {
      if (step.kind == step_kind::apply) stages.push_back(step.stage);
    }
    return stages;
  }

  /// Whether `written` may be, while the steps read. That may take the borders of some loads, which streamed
  /// tiles do not have.
  bool spare(regions written) {
    auto layout = job_.layout;
    for (std::size_t n = 0; n < arguments_.size() && (layout.tiles.blocks > 1 || layout.is_streamed); ++n) {
      std::vector<region> read;
      arguments_[n]->list_reads(read);
      if (!conflict(written, read, false)) continue;
      auto& step = layout.steps[static_cast<int>(n)];
      const saved_borders<Rank> around = layout.borders_of(step);
      const auto halo = vec_cast<index_t>(around.before);
      if (layout.is_streamed || step.kind != step_kind::load || step.where.shift != dims<Rank>{} ||
          product(layout.scale) > 1 || conflict(written, read, true) ||
          !has_thin_border(vec_cast<index_t>(around.outputs), halo, halo))
        return false;
      step.border = layout.border_bytes;
      layout.border_bytes += round_up(around.cells, packet_bytes) * steps_[n].cell_bytes;
    }
    borders_ = executor_.template temporary<std::uint8_t>(dims<1>{layout.tiles.blocks * layout.border_bytes},
                                                          borders_reason);
    layout.borders = reinterpret_cast<std::byte*>(borders_.data);
    job_.layout = layout;
    return true;
  }

  /// Queues it, with a sink that reads `last` and writes `written`.
  template <class Written, class Sink, class Last, class Shown>
  void queue(const Written& written, const Sink& sink, const Last& last,
             [[maybe_unused]] const Shown& shown) {
    using step = sink_step<Sink, root_reader_of<Last, space>>;
    const step own{sink, make_root_reader<target<space>>(last)};
    set_next(&type_tag<step>, {reinterpret_cast<const std::byte*>(&own), sizeof own});
    std::string text;
    if constexpr (!Executor::runs) {
      auto& name = executor_.names;
      for (std::size_t n = 0; n < arguments_.size(); ++n)
        text += join("s", n + 1, " = ", arguments_[n]->text(executor_), "; ");
      const std::string value = name(shown);
      text += join(name(written), " = ", value, ", fused in tiles of ", job_.layout.outputs);
    }
    queue_text(text, leaves_of(written), leaves_of(last));
  }

 private:
  void set_next(const char* step_type, std::span<const std::byte> bytes) {
    const auto next = static_cast<int>(arguments_.size());
    const auto found = std::ranges::find(code_.step_types, step_type);
    assert(found != code_.step_types.end());
    job_.layout.steps[next].code = static_cast<std::uint8_t>(found - code_.step_types.begin());
    job_.arguments[next] = bytes;
  }

  void queue_text(const std::string& text, regions written, regions read_last) {
    std::vector<region> read(read_last.begin(), read_last.end());
    for (const auto& next : arguments_) next->list_reads(read);
    const auto run = [this](space /*where*/) { code_.run(job_); };
    if (borders_.shape[0] > 0) {
      job_.layout.is_saving = true;
      executor_.queue([&](auto& name) { return join(name(borders_), " = borders"); }, run,
                      leaves_of(borders_), read, 2 * borders_.shape[0]);
      job_.layout.is_saving = false;
    }
    executor_.queue([&](auto& /*name*/) { return text; }, run, written, read);
  }

  Executor& executor_;
  const pipeline_code<Width, Rank>& code_;
  pipeline_job<Width, Rank> job_;
  std::vector<pipeline_step<Rank>> steps_;
  std::vector<std::unique_ptr<step_arguments<Executor>>> arguments_;
  leaf<std::uint8_t, 1, space> borders_;
};

}  // namespace plait::detail
