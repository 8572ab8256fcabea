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

/// A packet holds a cell of each value. Where the reduced axis lies closest in memory, `Step` such are loaded together.
template <class Reducer, class Input, int Step>
struct short_reduce_reader {
  Reducer reducer;
  Input reduced_first;
  Input reduced_last;
  int length;
  bool is_along_rows;  // of whole packets

  template <int Width, class Int, int Rank>
  PLAIT_INLINE auto read(const vec<Int, Rank>& at) const {
    if constexpr (Step > 1) {
      if (is_along_rows) {
        return gather<Width, Step>(reduced_last, [&](int cell) {
          return block_at<Width, vec<Int, Rank + 1>>{concatenated(at, vec<Int, 1>{cell})};
        });
      }
    }
    return gather<Width, 1>(reduced_first, [&](int cell) { return concatenated(vec<Int, 1>{cell}, at); });
  }

 private:
  template <int Width, int Cells, class IndexOf>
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

/// Its children are the input in those two orders.
template <class Reducer>
struct short_reduce_op : reduce_op<Reducer, 1> {
  static constexpr node_role role = node_role::indexed;
  static constexpr bool is_stage_reader = true;
  static constexpr std::size_t shown_operands = 1;
  bool is_finest;  // the reduced axis

  template <class Target, int Rank, class Input>
  auto reader(const dims<Rank>& /*shape*/, const Input& reduced_first, const Input& reduced_last) const {
    constexpr int step = is_strided<Input> ? register_width<value_of<Input>> : 1;
    const auto length = static_cast<int>(reduced_first.shape[0]);
    auto held = reducer_in<typename Target::space>(this->reducer);
    return short_reduce_reader<decltype(held), decltype(make_root_reader<Target, true>(reduced_first)), step>{
        held, make_root_reader<Target, true>(reduced_first), make_root_reader<Target, true>(reduced_last),
        length, is_finest && length % step == 0};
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
