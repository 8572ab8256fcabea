// How a reduction is scheduled: one kernel, or two if its outputs are too few to keep all threads busy.
#pragma once

#include <plait/detail/plan/assign.hpp>
#include <plait/detail/reduce/host.hpp>
#include <plait/detail/reduce/joint.hpp>
#include <plait/detail/reduce/layout.hpp>
#include <plait/detail/reduce/reader.hpp>
#include <plait/detail/reduce/tile_sink.hpp>

#ifdef __CUDACC__
#include <plait/detail/reduce/cuda.hpp>
#endif

namespace plait::detail {

template <reduce_node Reduce>
auto narrowed(const Reduce& reduce, lattice<Reduce::rank>& cells) {
  constexpr int rank = input_of<Reduce>::rank;
  auto needed = lattice<rank>::whole(nth<0>(reduce.children).shape);
  const auto others = other_axes<rank>(reduce.op.axes);
  for (int k = 0; k < rank - Reduce::op_type::reduced; ++k) {
    const int own = Reduce::rank == rank ? others[k] : k;
    needed.first[others[k]] = cells.first[own];
    needed.step[others[k]] = cells.step[own];
    needed.count[others[k]] = cells.count[own];
  }
  return rebuild(reduce, cells.count, [&](const auto& input) { return remap<true>(input, needed.as_map()); });
}

/// The input's axes in two groups, each in memory's order and merged.
template <int Rank, int Count>
struct reduce_axes {
  static constexpr int kept_count = Rank - Count;
  axis_map<kept_count, Rank> kept;
  axis_map<Count, Rank> reduced;
  dims<Count> position_strides{};
  bool is_kept_closer;  // in the memory of the largest operand

  /// `ends` are the destination and the epilogue, at the input's rank.
  template <class Input, class... Ends>
  reduce_axes(const vec<int, Count>& axes, bool needs_position, const Input& input, const Ends&... ends) {
    const dims<Rank> pitches = pitches_of(input);
    leaf<index_t, Rank, anywhere> position{nullptr, input.shape, {}, {}};
    if (needs_position) position.strides = strides_in_order(input.shape, axes);

    kept = merge_in_order(input.shape, by_pitch(other_axes<Rank>(axes), pitches), input, ends...);
    if constexpr (kept_count == 0 && !is_strided<Input>) {
      reduced = box_map({}, input.shape);
    } else {
      reduced = merge_in_order(input.shape, by_pitch(axes, pitches), input, position);
    }
    position_strides = remap(position, reduced).strides;
    // An operand that is the same for every output, as in a sum over all pairs, has no neighbours that way.
    const auto pitch_of = [&](const dims<Rank>& step) { return inner_product(step, pitches); };
    is_kept_closer = std::ranges::any_of(kept.steps, pitch_of) &&
                     pitch_of(kept.steps.back()) < pitch_of(reduced.steps.back());
  }

  /// Packets go along whichever group lies closer in memory, unless the reduced rows are too short.
  [[nodiscard]] bool down_columns(int least_row) const {
    return kept_count > 0 && kept.shape.back() > 1 && (is_kept_closer || reduced.shape.back() < least_row);
  }

  template <class Input>
  auto arrange(const Input& input, bool reduced_first) const {
    if constexpr (kept_count == 0 && !is_strided<Input>) {
      return input;
    } else {
      return remap(input, reduced_first ? side_by_side(reduced, kept) : side_by_side(kept, reduced));
    }
  }
};

/// Merges the states that the chunks left, and stores the results.
template <class Executor, class Destination, class Epilogue, class States, class Reduce>
void finish_reduction(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                      const States& states, const Reduce& reduce) {
  using space = typename Executor::space;
  const index_t chunks = states.shape.back();
  auto layout = lay_out_reduction(space{}, false, row_slots(destination.shape, 1), chunks, {});
  layout.chunks = 1;
  using reducer = merging_reducer<decltype(reducer_in<space>(reduce.op.reducer))>;
  const reduction<1, reducer, States, Destination, Epilogue> job{
      {reducer_in<space>(reduce.op.reducer)}, states, destination, epilogue, {chunks}, {}, layout, nullptr};
  executor.step(
      "", [&](auto where) { run_reduction(where, job, std::false_type{}); }, destination, epilogue,
      make_node<value_of<Reduce>>(reduce.op, reduce.shape, states));
}

template <class Executor, class Destination, class Epilogue, reduce_node Reduce>
void reduce_directly(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Reduce& plain) {
  using space = typename Executor::space;
  auto held = reducer_in<space>(plain.op.reducer);
  using reducer = decltype(held);
  using state = typename reducer::state;
  constexpr int rank = input_of<Reduce>::rank;
  constexpr int count = Reduce::op_type::reduced;
  constexpr int width = reduce_width<space, input_of<Reduce>, reducer>;
  const auto& input = nth<0>(plain.children);

  axis_map<rank, Reduce::rank> spread{input.shape};
  const auto others = other_axes<rank>(plain.op.axes);
  for (int k = 0; k < rank - count; ++k)
    spread.walk(others[k], Reduce::rank == rank ? others[k] : k, input.shape[others[k]]);
  for (const int axis : plain.op.axes) spread.shape[axis] = 1;
  const auto wide_destination = remap(destination, spread);
  const auto wide_epilogue = remap(epilogue, spread);
  const reduce_axes<rank, count> axes(plain.op.axes, wants_position<reducer>, input, wide_destination,
                                      wide_epilogue);

  const bool fills_host_packets = !gpu_space<space> && axes.kept.shape.back() >= width;
  const bool down = axes.down_columns(
      greater_of(width, fills_host_packets ? tuning::host_reduce_least_row : tuning::reduce_least_row));
  const index_t cells = product(axes.reduced.shape);
  const auto is_reused = [&](const region& part) { return part.cells() < product(input.shape); };
  const bool is_slow_to_end = has_members<reducer> || (down && reduces_in_runs<reducer> && sizeof(state) > 8);
  const reduce_traits traits{
      sizeof(state), is_slow_to_end ? resident_blocks<reducer, width>(down) : 0,
      computes_stages<input_of<Reduce>> && std::ranges::all_of(leaves_of(input), is_reused),
      !down && shares_state<reducer> && width > 4};
  const auto layout = lay_out_reduction(space{}, down, row_slots(axes.kept.shape, down ? width : 1),
                                        down ? cells : ceil_div<index_t>(cells, width), traits);
  const bool is_split = layout.chunks > 1;
  const auto states = executor.template temporary<state>(
      concatenated(axes.kept.shape, dims<1>{is_split ? layout.chunks : 0}), "a reduction's partial results");

  const auto arranged = axes.arrange(input, down);
  const auto to = remap(wide_destination, axes.kept);
  const auto around = remap(wide_epilogue, axes.kept);
  const reduction<width, reducer, std::remove_const_t<decltype(arranged)>, std::remove_const_t<decltype(to)>,
                  std::remove_const_t<decltype(around)>>
      job{held, arranged, to, around, axes.reduced.shape, axes.position_strides, layout, states.data};
  const auto run = [&](auto where) {
    if constexpr (rank > count) {
      if (down) return run_reduction(where, job, std::true_type{});
    }
    run_reduction(where, job, std::false_type{});
  };
  const char* const how = down ? "down columns" : "along rows";
  if (!is_split) return executor.step(how, run, destination, epilogue, plain);
  executor.step(how, run, states, placeholder_for(plain), plain);
  finish_reduction(executor, to, around, states, plain);
}

template <class Executor, class Destination, class Epilogue, reduce_node Reduce>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Reduce& reduce) {
  // A single result is written only after all its cells have been read.
  const bool clash =
      conflicts(destination, epilogue) || (product(destination.shape) > 1 && reads_from(destination, reduce));
  write_apart_if(clash, executor, destination,
                 [&](const auto& to) { reduce_directly(executor, to, epilogue, reduce); });
}

/// A reduction takes its input from a pipeline if there can be one, and otherwise computes what it can as it reads.
template <class Executor, class Destination, class Epilogue, reduce_node Reduce>
void schedule_lowered(planner<Executor>& plan, stage_numbers kernel, const Destination& destination,
                      const Epilogue& epilogue, const Reduce& reduce) {
  using input_type = input_of<Reduce>;
  const input_type& input = nth<0>(reduce.children);
  const auto from = [&](const auto& plain) {
    schedule_staged(plan.executor, destination, epilogue,
                    make_node<value_of<Reduce>>(reduce.op, reduce.shape, plain));
  };
  if constexpr (reduces_tiles<Reduce>) {
    tile_sink<Executor, Reduce> sink{plan.executor, reduce};
    feed_from_tiles(plan, kernel, input, sink, from);
    if (product(sink.states.shape) == 0) return;
    constexpr int kept = decltype(sink)::kept;
    axis_map<kept, Reduce::rank> only{};
    if constexpr (kept > 0) only.walk(0, Reduce::rank > 1 ? 1 - reduce.op.axes[0] : 0, product(reduce.shape));
    write_apart_if(conflicts(destination, epilogue), plan.executor, destination, [&](const auto& to) {
      finish_reduction(plan.executor, remap(to, only), remap(epilogue, only), sink.states, reduce);
    });
  } else {
    if constexpr (can_inline<input_type, inlining::in_kernels>) {
      if (plan.template should_inline<inlining::in_kernels>(input, kernel))
        return from(plan.template inlined<inlining::in_kernels>(input));
    }
    from(plan.bound(input));
  }
}

}  // namespace plait::detail
