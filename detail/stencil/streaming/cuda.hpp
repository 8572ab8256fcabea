// The kernel for a user's function in three dimensions, over streamed planes. Only the cells that the function names are
// read from the rings, and the compiler shares those that a thread's rows have in common.
#pragma once

#include <plait/detail/stencil/streaming/column.hpp>
#include <plait/detail/stencil/streaming/rows.hpp>

namespace plait::detail {

template <class Out, class In, class Layout, class Ends, class Rule>
__global__ void __launch_bounds__(Layout::threads, Layout::blocks)
    streaming_kernel(const __grid_constant__ streaming_args<Layout, Ends, Rule> args) {
  const streamed_column<In, Layout, Ends> thread(args);
  const tile_bounds<3>& bounds = thread.bounds;
  const streamed_rows<Layout::rows> rows{bounds.stored, bounds.computed, thread.row, thread.column};
  const auto store = [&]<int Count>(const cell_index<3>& cell, const vec<Out, Count>& values,
                                    const cell_range<3>& wanted) {
    const dims<3> at = bounds.origin + cell;
    store_item<1, Count>(args.ends.destination, at, wanted, {}, [&](auto /*lanes*/, int row, int /*lane*/) {
      return read_with<1>(args.ends.epilogue, down_rows(at, row), packet<Out, 1>{values[row]});
    });
  };
  // A whole block waits for a thread at the end of a row, so that looks at the rules only once.
  const auto& halo = args.ends.input.halo;
  const bool is_held_beside = halo.holds_still(2, bounds.origin[2] + thread.column);
  const auto held_beside = halo.template held_change<Out>(2, bounds.origin[2] + thread.column);
  thread.stream(rows.together > 0 ? rows.top : thread.row, [&](int plane, const auto&... fields) {
    const auto apply = [&]<int Count>(std::integral_constant<int, Count>, const cell_index<3>& cell) {
      return apply_down_rows<Count, Out>(args.rule, bounds.input_origin + cell,
                                         fields.template windows_from<Count>(cell)...);
    };
    const auto kept = [&](const cell_index<3>& cell, int row) {
      const Out value = kept_value<Out>(from_fields<In>(fields[down_rows(cell, row)]...));
      return is_held_beside ? held_beside(value) : halo.held_value(bounds.origin + cell, value);
    };
    rows.compute(plane, apply, kept, store);
  });
}

template <gpu_space Space, class Destination, class Epilogue, streamed_node Stencil>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Stencil& stencil,
                const saved_borders<3>& borders) {
  using layout = streaming_layout_of<Stencil>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, stencil, borders);
  auto rule = stencil.op.rule.template in<Space>();
  launch_columns(space,
                 streaming_kernel<value_of<Stencil>, value_of<input_of<Stencil>>, layout, decltype(ends),
                                  decltype(rule)>,
                 stencil, layout{}, ends, rule);
}

}  // namespace plait::detail
