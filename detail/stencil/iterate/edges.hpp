// What the kernels that take several steps make of the cells at and beyond an array's edges.
#pragma once

#include <plait/detail/expr/halo.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

/// The cells of the tile at `origin` that lie in [first, last) of the array, or beyond a wrapping edge.
template <class Axis, int Rank>
PLAIT_INLINE cell_range<Rank> cells_within(const halo_rules<Axis, Rank>& halo, const dims<Rank>& first,
                                           const dims<Rank>& last, const dims<Rank>& origin,
                                           const cell_index<Rank>& tile) {
  cell_range<Rank> cells(first - origin, last - origin, tile);
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    if (halo.axes[k].rule() != edge::wrap) continue;
    cells.first[k] = 0;
    cells.last[k] = tile[k];
  }
  return cells;
}

/// The cells of the tile at `origin` that evolve by the user's rule. Those beyond a wrapping edge do so rightly.
template <class Ends, int Rank>
PLAIT_INLINE cell_range<Rank> live_cells(const Ends& ends, const dims<Rank>& origin,
                                         const cell_index<Rank>& tile) {
  return cells_within(ends.input.halo, ends.computed_first, ends.computed_last, origin, tile);
}

/// Those, and the cells that a fixed boundary holds still.
template <class Axis, int Rank>
PLAIT_INLINE cell_range<Rank> array_cells(const halo_rules<Axis, Rank>& halo, const dims<Rank>& origin,
                                          const cell_index<Rank>& tile) {
  return cells_within(halo, {}, halo.shape, origin, tile);
}

/// Whether the cells beyond this edge are images of cells that change, and must be made afresh after each step.
PLAIT_INLINE bool has_images(edge rule) { return folds(rule) && rule != edge::wrap; }

template <class T, class Held, int Sets>
PLAIT_INLINE bool has_images_at(const axis_rule<T, Held, Sets>& axis, bool is_high) {
  return axis.any(is_high, [](edge rule) { return has_images(rule); });
}

/// The images in a tile that windows of this radius cover, where the array has the cells `inside`.
template <class Axis, int Rank>
PLAIT_INLINE cell_ring<Rank> images_around(cell_range<Rank> inside, const vec<Axis, Rank>& axes,
                                           const cell_index<Rank>& radius, const cell_index<Rank>& tile) {
  cell_range<Rank> band;
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    inside.first[k] = has_images_at(axes[k], false) ? inside.first[k] : 0;
    inside.last[k] = has_images_at(axes[k], true) ? inside.last[k] : tile[k];
    band.first[k] = greater_of(inside.first[k] - radius[k], 0);
    band.last[k] = lesser(inside.last[k] + radius[k], tile[k]);
  }
  return {band, inside};
}

/// The same within one plane of a streamed tile.
template <class Axis>
PLAIT_INLINE cell_ring<3> images_in_plane(cell_range<3> inside, const vec<Axis, 3>& axes,
                                          const cell_index<3>& radius, int height, int width) {
  inside.first[0] = 0;
  inside.last[0] = 1;
  return images_around(inside, axes, radius, {1, height, width});
}

/// `at`, moved once around each wrapping edge, and then to the nearest index in [first, last).
template <class Halo, class Int, int Rank>
PLAIT_INLINE vec<Int, Rank> index_within(const Halo& halo, vec<Int, Rank> at, const dims<Rank>& first,
                                         const dims<Rank>& last) {
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    const auto period = static_cast<Int>(halo.axes[k].rule() == edge::wrap ? halo.shape[k] : 0);
    at[k] += at[k] < 0 ? period : at[k] >= period ? -period : 0;
    at[k] = lesser(greater_of(at[k], static_cast<Int>(first[k])), static_cast<Int>(last[k] - 1));
  }
  return at;
}

/// The index that the user's rule sees for the cell at `at`. It may use that to read its own memory, so a
/// cell that is not live borrows the index of one that is.
template <class Ends, class Int, int Rank>
PLAIT_INLINE dims<Rank> visible_index(const Ends& ends, const vec<Int, Rank>& at) {
  return vec_cast<index_t>(index_within(ends.input.halo, at, ends.computed_first, ends.computed_last));
}

}  // namespace plait::detail
