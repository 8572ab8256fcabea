// How a box is scheduled: as one kernel, or an axis at a time if it is too large for a tile.
#pragma once

#include <plait/detail/expr/pad.hpp>
#include <plait/detail/stencil/box/host.hpp>
#include <plait/detail/stencil/box/layout.hpp>
#include <plait/detail/stencil/by_axes.hpp>
#include <plait/detail/stencil/streaming/sums_stage.hpp>
#include <plait/detail/stencil/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/box/cuda.hpp>
#endif

namespace plait::detail {

/// Whether one kernel can sum this box: along the row alone it always can, and otherwise if a tile as large
/// as its halo fits. Beyond that, most of the work would go to halos.
template <box_rule Rule, class Axis, int Rank>
bool fits_one_pass(const Rule& /*rule*/, const halo_rules<Axis, Rank>& halo) {
  dims<Rank> leading = halo.before;
  leading.back() = 0;
  if (leading == dims<Rank>{}) return true;
  return least_tile_cells(halo.before) * sizeof(typename Axis::value_type) <= tuning::box_bytes;
}

/// A radius too large for a column's tile is taken as if the axis were the row.
template <class Executor, class Destination, box_rule Rule, class Axis, int Rank, class Input>
void filter_axis(Executor& executor, const Destination& destination, stencil_op<Rule, Axis, Rank> op,
                 const Input& input, int axis) {
  const int walked = fits_one_pass(op.rule, op.halo) ? axis : Rank - 1;
  const auto pass = make_stencil<value_of<Input>>(op.name, op.rule, op.halo.swapped(axis, walked),
                                                  remap(input, swap_map(input.shape, axis, walked)));
  emit_in_tiles(executor, remap(destination, swap_map(destination.shape, axis, walked)),
                placeholder_for(pass), pass);
}

template <class Executor, class Destination, class Epilogue, box_node Box>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Box& box) {
  const auto& input = nth<0>(box.children);
  if constexpr (Box::rank > 1) {
    if (auto halo = box.op.halo; !fits_one_pass(box.op.rule, halo)) {
      // The odd image of a maximum is no maximum of images, so those are made first.
      if constexpr (axis_of<Box>::is_sided && !std::same_as<rule_of<Box>, box_sum_rule>) {
        if (halo.has(edge::odd)) {
          const auto padded = make_padded(input, halo);
          halo = {padded.shape, halo.before, halo.after, splat<Box::rank>(axis_of<Box>::of(edge::valid))};
          return filter_by_axes(executor, destination, epilogue, box, padded, halo);
        }
      }
      return filter_by_axes(executor, destination, epilogue, box, input, halo);
    }
  }
  if (!emit_streamed_sum(executor, destination, epilogue, box))
    emit_stencil(executor, destination, epilogue, box);
}

}  // namespace plait::detail
