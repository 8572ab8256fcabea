// How a box sum is scheduled: as one kernel, or an axis at a time if it is too large for a tile.
#pragma once

#include <plait/detail/stencil/box_sum/host.hpp>
#include <plait/detail/stencil/box_sum/layout.hpp>
#include <plait/detail/stencil/channels.hpp>
#include <plait/detail/stencil/streaming/sums_layout.hpp>
#include <plait/detail/stencil/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/box_sum/cuda.hpp>
#include <plait/detail/stencil/streaming/sums_cuda.hpp>
#endif

namespace plait::detail {

/// Whether one kernel can sum this box: along the row alone it always can, and otherwise if a tile as large
/// as its halo fits. Beyond that, most of the work would go to halos.
template <class T, int Rank>
bool fits_one_pass(const dims<Rank>& radius) {
  dims<Rank> leading = radius;
  leading.back() = 0;
  if (leading == dims<Rank>{}) return true;
  double bytes = sizeof(T);
  for (int k = 0; k < Rank; ++k)
    bytes *=
        radius[k] > 0 || k == Rank - 1 ? 4 * static_cast<double>(radius[k]) + (k == Rank - 1 ? 16 : 8) : 1;
  return bytes <= tuning::box_bytes;
}

/// Sums the first axis that a box reaches along into a temporary, and takes that axis out of the box. A radius too large
/// for a column's tile is summed as if the axis were the row.
template <class Executor, class Input, class T, int Rank>
auto sum_first_axis(Executor& executor, const Input& input, halo_rules<T, Rank>& box) {
  int axis = 0;
  while (box.before[axis] == 0) ++axis;
  const index_t radius = box.before[axis];
  dims<Rank> alone{};
  alone[axis] = radius;
  const int walked = fits_one_pass<T>(alone) ? axis : Rank - 1;
  const auto from = remap(input, swap_map(input.shape, axis, walked));
  halo_rules<T, Rank> halo{from.shape, {}, {}, splat<Rank>(box.edges[axis]), splat<Rank>(box.fill[axis])};
  halo.before[walked] = halo.after[walked] = radius;

  box.shape[axis] = box.output_shape()[axis];
  box.before[axis] = box.after[axis] = 0;
  for (T& value : box.fill) value = repeated(value, 2 * radius + 1);
  auto sums = executor.template temporary<T>(box.shape, "a box too large for one pass");
  const auto pass = make_stencil<T>("box_sum", box_rule{}, halo, from);
  emit_in_tiles(executor, remap(sums, swap_map(sums.shape, axis, walked)), placeholder_for(pass), pass);
  return sums;
}

/// A box as one pass an axis until the rest fits one, so that the cost does not grow with its area.
template <class Executor, class Destination, class Epilogue, box_node Box>
void sum_axis_by_axis(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                      const Box& box) {
  using T = value_of<Box>;
  const auto& input = nth<0>(box.children);
  const auto& halo = box.op.halo;
  auto rest = halo;
  auto sums = sum_first_axis(executor, input, rest);
  while (!fits_one_pass<T>(rest.before)) sums = sum_first_axis(executor, sums, rest);
  const auto last = make_stencil<T>("box_sum", box_rule{}, rest, sums);
  if (std::ranges::count(halo.edges, edge::fixed) == 0)
    return emit_stencil(executor, destination, epilogue, last);

  // What a fixed boundary holds still has been summed along the other axes, and is put back.
  const auto all = executor.template temporary<T>(box.shape, "a box too large for one pass");
  emit_stencil(executor, all, placeholder_for(last), last);
  for (int k = 0; k < Box::rank; ++k) {
    if (halo.edges[k] != edge::fixed) continue;
    dims<Box::rank> rim = box.shape;
    rim[k] = lesser(halo.before[k], box.shape[k]);
    for (const dims<Box::rank>& start : {dims<Box::rank>{}, box.shape - rim})
      schedule(executor, remap(all, box_map(start, rim)), remap(input, box_map(start + halo.shift(), rim)));
  }
  emit_safely(executor, destination, fill_placeholder(epilogue, all));
}

template <class Executor, class Destination, class Epilogue, box_node Box>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Box& box) {
  if constexpr (Box::rank > 1) {
    if (!fits_one_pass<value_of<Box>>(box.op.halo.before))
      return sum_axis_by_axis(executor, destination, epilogue, box);
  }
  if (!emit_streamed_sum(executor, destination, epilogue, box))
    emit_stencil(executor, destination, epilogue, box);
}

}  // namespace plait::detail
