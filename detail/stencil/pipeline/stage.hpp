// How stencils that feed each other, or one expression, are scheduled: as one pipeline, less the stages that have to be
// cut from it. Those go to temporaries first, by pipelines of their own.
#pragma once

#include <plait/detail/stencil/narrow.hpp>
#include <plait/detail/stencil/pipeline/builder.hpp>
#include <plait/detail/stencil/pipeline/host.hpp>
#include <plait/detail/stencil/pipeline/program.hpp>
#include <plait/detail/stencil/pipeline/streamed_layout.hpp>
#include <plait/detail/stencil/reader.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/pipeline/cuda.hpp>
#include <plait/detail/stencil/pipeline/streamed_cuda.hpp>
#endif

#include <plait/detail/plan/schedule.hpp>

#include <map>

namespace plait::detail {

/// Stands in for the planner, so that all the stages under one tree share a kernel's code.
template <class Executor, int Width, int Rank>
class pipeline {
 public:
  using executor_type = Executor;
  using space = typename Executor::space;
  using types = pipeline_types<Executor>;
  static constexpr int rank = Rank;
  static constexpr int width = Width;

  template <class... Steps>
  pipeline(planner<Executor>& plan, type_list<Steps...> /*steps*/)
      : executor(plan.executor), stages(plan.stages), plan_(plan) {
    kernel_.step_types = {&type_tag<Steps>...};
    if constexpr (Executor::runs)
      kernel_.run = [](const pipeline_job<Width, Rank>& job) {
        run_pipeline(space{}, type_list<Steps...>{}, job);
      };
  }

  template <class Node>
  auto bound(const Node& source) {
    if constexpr (has_role<Node, node_role::staged>) {
      plan_.prepare(source);
      return rebuild(source, source.shape, [this](const auto& child) { return this->bound(child); });
    } else if constexpr (tiled_stages<Node> == 0 || is_selection<Node>) {
      return plan_.bound(source);
    } else if constexpr (is_mention<Node>) {
      return values(source);
    } else if constexpr (is_remap<Node>) {
      return remap(values(mention_in(source)), source.op.map);
    } else {
      return rebuild(source, source.shape, [this](const auto& child) { return this->bound(child); });
    }
  }

  /// Stores a stage's own values.
  template <class Destination, class Mention>
  void compute(const Destination& destination, const Mention& wanted) {
    if constexpr (tiled_stages<Mention> > 1) {
      if (store({&wanted.op.number, 1}, destination, wanted, 2)) return;
    }
    schedule_alone(*this, destination, placeholder_for(wanted), *wanted.op.stage);
  }

  /// Like `feed`, for a sink that writes `destination`.
  template <class Destination, class Tree>
  bool store(stage_numbers kernel, const Destination& destination, const Tree& tree, int least = 1) {
    const int sink_bytes =
        greater_of(sizeof(typename types::template store<Destination, Tree>),
                   sizeof(typename types::template store<temporary_for<Tree, Executor>, Tree>));
    auto work = fuse(kernel, tree, sink_bytes, true, least);
    if (!work) return false;
    const auto last = sink_input(*work, tree);
    const bool clash = conflicts(destination, last) || !work->spare(leaves_of(destination));
    write_apart_if(clash, executor, destination, [&]<class To>(const To& to) {
      work->queue(to, tile_writer<reader_of<To, space>>{make_reader<target<space>>(to)}, last, last);
    });
    stages.finish(work->fused_stages());
    return true;
  }

  /// Whether a kernel that computes these stages took in any of the tree's, and gave its values to `sink`.
  template <class Tree, class Sink>
  bool feed(stage_numbers kernel, const Tree& tree, Sink& sink) {
    auto work =
        fuse(kernel, tree, sizeof(typename types::template sink<decltype(sink.reader()), Tree>), false, 1);
    if (!work) return false;
    const auto last = sink_input(*work, tree);
    const auto written = sink.start(work->tiles_with(Sink::scratch_bytes));
    work->queue(written, sink.reader(), last, sink.shown(last));
    stages.finish(work->fused_stages());
    return true;
  }

  template <class Stage>
  [[nodiscard]] bool may_fuse(const Stage& stage, int number) {
    if constexpr (!window_node<Stage>) {
      if (cells_per_value(stage) > tuning::pipeline_taps) {
        reasons_[number] = "a window too large to fuse";
        return false;
      }
    }
    return stage.op.halo.wraps_all_or_none() && !stages[number].is_done && product(stage.shape) > 0;
  }

  Executor& executor;  // NOLINT(misc-non-private-member-variables-in-classes)
  stage_list& stages;  // NOLINT(misc-non-private-member-variables-in-classes)

 private:
  using builder = pipeline_builder<pipeline>;
  using program = pipeline_program<Executor, Width, Rank>;

  static std::optional<pipeline_layout<Width, Rank>> layout_of(const builder& built,
                                                               [[maybe_unused]] bool stores) {
    if (!built.is_possible) return {};
    if constexpr (gpu_space<space> && Rank == 3) {
      return lay_out_streamed(built.steps, built.scale, shared_room<Executor>(), stores);
    } else {
      return lay_out<Width>(built.steps, built.scale, gpu_space<space>);
    }
  }

  /// Cuts stages until the rest can be laid out, and queues their operands. Gives nothing if fewer than `least` are left.
  template <class Tree>
  std::optional<program> fuse(stage_numbers own, const Tree& tree, int sink_bytes, bool stores, int least) {
    std::vector<int> cut;
    std::optional<program> work;
    while (!work && try_to_fuse(own, builder(*this, cut, tree, sink_bytes), stores, least, cut, work)) {
    }
    return work;
  }

  /// Sets `work`, or cuts one more stage, or gives up.
  bool try_to_fuse(stage_numbers own, builder built, bool stores, int least, std::vector<int>& cut,
                   std::optional<program>& work) {
    std::vector<int> kernel(own.begin(), own.end());
    for (const auto& step : built.steps) {
      if (step.kind == step_kind::apply) kernel.push_back(step.stage);
    }
    if (std::ssize(kernel) - std::ssize(own) < least) return false;

    // A stage that has to be in memory anyway is computed only there.
    for (const auto& step : built.steps) {
      if (step.stage == -1 || std::ranges::count(own, step.stage) > 0 || !built.is_possible) continue;
      if (step.kind == step_kind::load ? std::ranges::count(kernel, step.stage) == 0
                                       : stages.is_private_to(step.stage, kernel))
        continue;
      cut.push_back(step.stage);
      return true;
    }
    const auto layout = layout_of(built, stores);
    if (!layout) {
      cut.push_back(stage_to_cut(built.steps));
      reasons_[cut.back()] =
          "a stage that is cut here: with it, the pipeline would not fit, or would not pay";
      return true;
    }

    work.emplace(executor, kernel_, *layout, built.steps);
    for (std::size_t n = 0; n < built.parts.size(); ++n) {
      const auto& part = built.parts[n];
      work->add(part.step_type, std::unique_ptr<step_arguments<Executor>>(
                                    part.make(*this, part.source, built.steps[n], *layout)));
    }
    return true;
  }

  template <class Tree>
  auto sink_input(const program& work, const Tree& tree) {
    const int* next = work.sink().inputs.data();
    return builder::template on_planes<true>(*this, tree, work.layout(), next);
  }

  template <class Mention>
  temporary_for<Mention, Executor> values(const Mention& wanted) {
    const auto reason = reasons_.find(wanted.op.number);
    return plan_.values(wanted, reason != reasons_.end() ? reason->second : nullptr,
                        [&](const auto& to) { compute(to, wanted); });
  }

  planner<Executor>& plan_;
  pipeline_code<Width, Rank> kernel_;
  std::map<int, const char*> reasons_;
};

template <class Tree, class... Sinks, class Executor>
auto pipeline_for(planner<Executor>& plan) {
  constexpr typename pipeline_types<Executor>::template steps<Tree, Sinks...> steps;
  return pipeline<Executor, pipeline_width<typename Executor::space, Tree::rank>(steps), Tree::rank>(plan,
                                                                                                     steps);
}

template <class Executor, class Destination, class Tree>
void store_from_tiles(planner<Executor>& plan, stage_numbers kernel, const Destination& destination,
                      const Tree& tree) {
  using types = pipeline_types<Executor>;
  auto fused = pipeline_for<Tree, typename types::template store<Destination, Tree>,
                            typename types::template store<temporary_for<Tree, Executor>, Tree>>(plan);
  if (!fused.store(kernel, destination, tree)) store_by_one_stage(fused, destination, tree);
}

/// Calls `otherwise(tree in memory)` if no stage could be fused.
template <class Executor, class Tree, class Sink, class Otherwise>
void feed_from_tiles(planner<Executor>& plan, stage_numbers kernel, const Tree& tree, Sink& sink,
                     const Otherwise& otherwise) {
  auto fused =
      pipeline_for<Tree, typename pipeline_types<Executor>::template sink<decltype(sink.reader()), Tree>>(
          plan);
  plan.prepare(tree);
  if (product(tree.shape) == 0 || !fused.feed(kernel, tree, sink)) otherwise(fused.bound(tree));
}

/// Stencils of stencils, for a reader that is no pipeline.
template <class Executor, class Destination, is_placeholder Epilogue, class Stage>
  requires(tiled_stages<mention<Stage>> > 1)
void schedule_lowered(planner<Executor>& plan, stage_numbers kernel, const Destination& destination,
                      const Epilogue& /*epilogue*/, const Stage& stage) {
  pipeline_for<mention<Stage>>(plan).compute(destination,
                                             mention<Stage>{{kernel[0], &stage}, stage.shape, {}});
}

}  // namespace plait::detail
