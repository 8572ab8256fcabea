// A separable filter that is too large for a tile, as one pass an axis until the rest fits. Its cost then does not grow with
// its area. Its family has
//
//   fits_one_pass(rule, halo)                     whether one kernel can do it
//   filter_axis(executor, to, op, input, axis)    a pass along the one axis that the operation reaches along
//   Rule::of_equal(value, times)                  what a pass makes of so many cells of one value
#pragma once

#include <plait/detail/stencil/channels.hpp>

namespace plait::detail {

inline constexpr const char* by_axes_reason = "a window too large for one pass";

/// Filters the first axis that `rest` reaches along into a temporary, and takes that axis out of it.
template <class Executor, class Rule, class Input, class Axis, int Rank>
auto filter_first_axis(Executor& executor, const stencil_op<Rule, Axis, Rank>& op, const Input& input,
                       halo_rules<Axis, Rank>& rest) {
  int axis = 0;
  while (rest.before[axis] == 0) ++axis;
  auto alone = op;
  alone.halo = {rest.shape, {}, {}, rest.axes};
  alone.halo.before[axis] = alone.halo.after[axis] = rest.before[axis];
  for (int later = axis + 1; later < Rank; ++later) {
    for (auto& value : rest.axes[later].values) value = Rule::of_equal(value, 2 * rest.before[axis] + 1);
  }
  rest.shape = alone.halo.output_shape();
  rest.before[axis] = rest.after[axis] = 0;
  auto filtered = executor.template temporary<value_of<Input>>(rest.shape, by_axes_reason);
  filter_axis(executor, filtered, alone, input, axis);
  return filtered;
}

/// What a fixed boundary holds still has been filtered along the other axes, and is put back.
template <class Executor, class Values, class Stencil>
void restore_held_cells(Executor& executor, const Values& values, const Stencil& stencil) {
  const auto& halo = stencil.op.halo;
  for (int k = 0; k < Stencil::rank; ++k) {
    for (const bool is_high : {true, false}) {
      dims<Stencil::rank> rim = stencil.shape;
      rim[k] = lesser(halo.held_cells(k, is_high), stencil.shape[k]);
      const auto start = is_high ? stencil.shape - rim : dims<Stencil::rank>{};
      const auto to = remap(values, box_map(start, rim));
      if constexpr (axis_of<Stencil>::is_sided) {
        if (halo.axes[k].rule(is_high) == edge::fixed_at) {
          schedule(executor, to, make_constant(halo.axes[k].held_values[is_high ? 1 : 0], rim));
          continue;
        }
      }
      schedule(executor, to, remap(nth<0>(stencil.children), box_map(start + halo.shift(), rim)));
    }
  }
}

/// `rest` is the stencil's halo, or one that gives the same values from another `input`.
template <class Executor, class Destination, class Epilogue, class Stencil, class Input>
void filter_by_axes(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                    const Stencil& stencil, const Input& input,
                    halo_rules<axis_of<Stencil>, Stencil::rank> rest) {
  using T = value_of<Stencil>;
  const auto& op = stencil.op;
  auto filtered = filter_first_axis(executor, op, input, rest);
  while (!fits_one_pass(op.rule, rest)) filtered = filter_first_axis(executor, op, filtered, rest);
  const auto last = make_stencil<T>(op.name, op.rule, rest, filtered);
  if (!op.halo.any(holds)) return emit_stencil(executor, destination, epilogue, last);

  const auto all = executor.template temporary<T>(stencil.shape, by_axes_reason);
  emit_stencil(executor, all, placeholder_for(last), last);
  restore_held_cells(executor, all, stencil);
  emit_safely(executor, destination, fill_placeholder(epilogue, all));
}

}  // namespace plait::detail
