// A short reduction whose values are computed where they are read, each by one thread.
#pragma once

#include <plait/detail/expr/shared_parts.hpp>
#include <plait/detail/plan/planner.hpp>
#include <plait/detail/reduce/accumulate.hpp>
#include <plait/detail/reduce/node.hpp>

namespace plait::detail {

template <reduce_node Stage>
inline constexpr inlining inlined_where<Stage> =
    Stage::op_type::reduced == 1 && Stage::rank > 0 ? inlining::in_kernels : inlining::never;

template <reduce_node Reduce>
index_t cells_per_value(const Reduce& reduce) {
  return nth<0>(reduce.children).shape[reduce.op.axes[0]];
}

/// A packet holds a cell of each value. Where the reduced axis lies closest in memory, its lanes are the rows of a block,
/// which is `Step` cells wide if rows move whole. Loads are then what costs, so offsets have 32 bits.
template <class Reducer, class Columns, class Rows, int Step>
struct short_reduce_reader {
  Reducer reducer;
  Columns reduced_first;
  Rows reduced_last;
  int length;
  int block_width;  // or 0 for no blocks

  template <int Width, class Int, int Rank>
  PLAIT_INLINE auto read(const vec<Int, Rank>& at) const {
    if constexpr (Step > 0) {
      const auto block = [&](int cell) {
        return block_at<Width, vec<int, Rank + 1>>{concatenated(vec_cast<int>(at), vec<int, 1>{cell})};
      };
      if (block_width == Step) return gather<Width, Step>(reduced_last, block);
      if (block_width == 1) return gather<Width, 1>(reduced_last, block);
    }
    return gather<Width, 1>(reduced_first, [&](int cell) { return concatenated(vec<Int, 1>{cell}, at); });
  }

 private:
  template <int Width, int Cells, class Input, class IndexOf>
  PLAIT_INLINE auto gather(const Input& input, const IndexOf& index_of) const {
    const auto states = accumulate<Width, Width, 1>(
        reducer, 0, length, Cells, [&](int cell) { return read_with<Width * Cells>(input, index_of(cell)); },
        [&](auto& run, int cell, const auto& loaded) {
          const auto columns = copy_bits<vec<decltype(part_of<0, Width>(loaded)), Cells>>(loaded);
          PLAIT_UNROLL
          for (int k = 0; k < Cells; ++k) add_cells(reducer, run, columns[k], cell + k, 0);
        });
    packet<decltype(reducer.finish(states[0])), Width> values;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) values[lane] = reducer.finish(states[lane]);
    return values;
  }
};

/// The widest block, of at most `step` cells, in which these leaves can be read along their last axis.
inline int block_width_for(regions leaves, int step) {
  for (const region& part : leaves) {
    const auto [low, high] = part.bounds();
    if ((high - low) / part.element_bytes > INT32_MAX) return 0;
    const auto is_whole = [&](index_t cells) { return cells % step == 0; };
    if (part.strides.back() != 1 || !is_whole(part.shape.back()) ||
        part.address % (step * part.element_bytes) != 0 ||
        !std::ranges::all_of(part.strides.first(part.strides.size() - 1), is_whole))
      step = 1;
  }
  return step;
}

/// Its children are the input in those two orders.
template <class Reducer>
struct short_reduce_op : reduce_op<Reducer, 1> {
  static constexpr node_role role = node_role::indexed;
  static constexpr bool is_stage_reader = true;
  static constexpr std::size_t shown_operands = 1;
  bool is_finest;  // the reduced axis

  template <class Target, int Rank, class Input>
  auto reader(const dims<Rank>& /*shape*/, const Input& reduced_first, const Input& reduced_last) const {
    using space = typename Target::space;
    constexpr int step = is_strided<Input> && leaf_count<Input> > 0 ? register_width<value_of<Input>> : 0;
    auto held = reducer_in<space>(this->reducer);
    auto columns = make_root_reader<Target, true>(reduced_first);
    auto rows = make_root_reader<target<space, int>, true>(reduced_last);
    return short_reduce_reader<decltype(held), decltype(columns), decltype(rows), step>{
        held, columns, rows, static_cast<int>(reduced_first.shape[0]),
        step > 0 && is_finest ? block_width_for(leaves_of(reduced_last), step) : 0};
  }
};

template <class Executor, reduce_node Reduce>
auto as_reader(Executor& /*executor*/, const Reduce& reduce) {
  const auto& input = nth<0>(reduce.children);
  constexpr int rank = input_of<Reduce>::rank;
  const int axis = reduce.op.axes[0];
  axis_map<1, rank> reduced;
  reduced.walk(0, axis, input.shape[axis]);
  axis_map<Reduce::rank, rank> kept;
  for (int k = 0; k < Reduce::rank; ++k)
    kept.walk(k, Reduce::rank == rank || k < axis ? k : k + 1, reduce.shape[k]);
  return make_node<value_of<Reduce>>(
      short_reduce_op<decltype(reduce.op.reducer)>{reduce.op, pitches_of(input)[axis] == 1}, reduce.shape,
      remap(input, side_by_side(reduced, kept)), remap(input, side_by_side(kept, reduced)));
}

}  // namespace plait::detail
