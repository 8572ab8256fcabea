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

/// The index that the user's rule sees for the cell at `at`. It may use that to read its own memory, so a
/// cell that is not live borrows the index of one that is.
template <class Ends, int Rank>
PLAIT_INLINE dims<Rank> visible_index(const Ends& ends, dims<Rank> at) {
  const auto& halo = ends.input.halo;
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    const index_t period = halo.edges[k] == edge::wrap ? halo.shape[k] : 0;
    at[k] += at[k] < 0 ? period : at[k] >= period ? -period : 0;
    at[k] = lesser(greater_of(at[k], ends.computed_first[k]), ends.computed_last[k] - 1);
  }
  return at;
}

}  // namespace plait::detail
