// How a box sum is scheduled: as one kernel, or an axis at a time if it is too large for a tile.
#pragma once

#include <plait/detail/stencil/box_sum/host.hpp>
#include <plait/detail/stencil/box_sum/layout.hpp>
#include <plait/detail/stencil/channels.hpp>
#include <plait/detail/stencil/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/box_sum/cuda.hpp>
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

/// Sums `from` along one axis. A radius too large for a column's tile is summed as if the axis were the row.
template <class Executor, class Leaf, class T, int Rank = Leaf::rank>
void sum_one_axis(Executor& executor, const Leaf& to, const Leaf& from, int axis, index_t radius, edge rule,
                  T fill) {
  dims<Rank> alone{};
  alone[axis] = radius;
  const int walked = fits_one_pass<T>(alone) ? axis : Rank - 1;
  const Leaf input = remap(from, swap_map(from.shape, axis, walked));
  halo_rules<T, Rank> halo{input.shape, {}, {}, splat<Rank>(rule), splat<Rank>(fill)};
  halo.before[walked] = halo.after[walked] = radius;
  const auto box = make_stencil<T>("box_sum", box_rule{}, halo, input);
  executor.kernel(remap(to, swap_map(to.shape, axis, walked)), placeholder_for(box), box);
}

/// A box as one pass an axis, so that the cost does not grow with its area.
template <class Executor, class Input, class T, int Rank>
auto sum_axis_by_axis(Executor& executor, const Input& input, const halo_rules<T, Rank>& halo) {
  const char* const reason = "a box too large for one pass";
  const auto box_of = [](const auto& whole, const dims<Rank>& start, const dims<Rank>& extents) {
    return remap(whole, box_map(start, extents));
  };
  auto from = evaluate_to_temporary(executor, box_of(input, {}, input.shape), reason);
  auto to = executor.template temporary<T>(input.shape, reason);
  dims<Rank> extents = input.shape;
  const dims<Rank> final_extents = halo.output_shape();
  vec<T, Rank> fill = halo.fill;
  for (int k = 0; k < Rank; ++k) {
    if (halo.before[k] == 0) continue;
    const auto source = box_of(from, {}, extents);
    extents[k] = final_extents[k];
    sum_one_axis(executor, box_of(to, {}, extents), source, k, halo.before[k], halo.edges[k], fill[k]);
    for (T& value : fill) value = repeated(value, 2 * halo.before[k] + 1);
    std::swap(from, to);
  }

  // What a fixed boundary holds still has been summed along the other axes, and is put back.
  for (int k = 0; k < Rank; ++k) {
    if (halo.edges[k] != edge::fixed) continue;
    dims<Rank> rim = extents;
    rim[k] = lesser(halo.before[k], extents[k]);
    for (const dims<Rank>& start : {dims<Rank>{}, extents - rim}) {
      schedule(executor, box_of(from, start, rim), box_of(input, start + halo.shift(), rim));
    }
  }
  return box_of(from, {}, extents);
}

template <class Executor, class Destination, class Epilogue, box_node Box>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Box& box) {
  if constexpr (Box::rank > 1) {
    if (!fits_one_pass<value_of<Box>>(box.op.halo.before)) {
      const auto sums = sum_axis_by_axis(executor, nth<0>(box.children), box.op.halo);
      return emit_safely(executor, destination, fill_placeholder(epilogue, sums));
    }
  }
  emit_stencil(executor, destination, epilogue, box);
}

}  // namespace plait::detail
