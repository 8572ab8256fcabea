// What the kernels that take several steps make of the cells at and beyond an array's edges.
#pragma once

#include <plait/detail/expr/halo.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

/// The cells of the tile at `origin` that evolve by the user's rule. Those beyond a wrapping edge do so rightly.
template <class Ends, int Rank>
PLAIT_INLINE cell_range<Rank> live_cells(const Ends& ends, const dims<Rank>& origin,
                                         const cell_index<Rank>& tile) {
  cell_range<Rank> live(ends.computed_first - origin, ends.computed_last - origin, tile);
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    if (ends.input.halo.edges[k] != edge::wrap) continue;
    live.first[k] = 0;
    live.last[k] = tile[k];
  }
  return live;
}

/// Whether the cells beyond this edge are images of cells that change, and must be made afresh after each step.
PLAIT_INLINE bool has_images(edge rule) { return folds(rule) && rule != edge::wrap; }

/// The images in a tile that the windows of its `live` cells cover.
template <int Rank>
PLAIT_INLINE cell_ring<Rank> images_around(cell_range<Rank> live, const vec<edge, Rank>& edges,
                                           const cell_index<Rank>& radius, const cell_index<Rank>& tile) {
  cell_range<Rank> band;
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    live.first[k] = has_images(edges[k]) ? live.first[k] : 0;
    live.last[k] = has_images(edges[k]) ? live.last[k] : tile[k];
    band.first[k] = greater_of(live.first[k] - radius[k], 0);
    band.last[k] = lesser(live.last[k] + radius[k], tile[k]);
  }
  return {band, live};
}

/// The same within one plane of a streamed tile.
PLAIT_INLINE cell_ring<3> images_in_plane(cell_range<3> live, const vec<edge, 3>& edges,
                                          const cell_index<3>& radius, int height, int width) {
  live.first[0] = 0;
  live.last[0] = 1;
  return images_around(live, edges, radius, {1, height, width});
}

/// The cell that one of those stands for. The tile may cut the array short, but only further from this edge than that.
template <int Rank>
PLAIT_INLINE cell_index<Rank> original_of(cell_index<Rank> image, const vec<edge, Rank>& edges,
                                          const cell_ring<Rank>& images) {
  const auto& [first, last] = images.inner;
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    if (image[k] < first[k] || image[k] >= last[k])
      image[k] = first[k] + fold(edges[k], image[k] - first[k], last[k] - first[k]);
  }
  return image;
}

/// `at`, moved once around each wrapping edge, and then to the nearest index in [first, last).
template <class Halo, class Int, int Rank>
PLAIT_INLINE vec<Int, Rank> index_within(const Halo& halo, vec<Int, Rank> at, const dims<Rank>& first,
                                         const dims<Rank>& last) {
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    const auto period = static_cast<Int>(halo.edges[k] == edge::wrap ? halo.shape[k] : 0);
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
