// The tiles of a Gaussian filter on a GPU, and the filters that fit one.
#pragma once

#include <plait/detail/stencil/correlate/layout.hpp>
#include <plait/detail/stencil/gaussian/node.hpp>

namespace plait::detail {

/// Whether a tile as large as its halo fits. Beyond that, most of the work would go to halos.
template <class T, int Rank, class Axis>
bool fits_one_pass(const gaussian_rule<T, Rank>& /*rule*/, const halo_rules<Axis, Rank>& halo) {
  return least_tile_cells(halo.before) * sizeof(T) <= tuning::gaussian_reach_bytes;
}

/// Along each axis that it filters, a thread takes a few cells at a time.
template <class Destination, gaussian_node Gaussian>
auto tiles_for(const Gaussian& gaussian) {
  using T = value_of<Gaussian>;
  constexpr int rank = Gaussian::rank;
  using tiling_type = tiling<correlate_width<T>, rank>;
  const dims<rank>& radius = gaussian.op.halo.before;
  cell_index<rank> least = correlate_item<T, rank>;
  for (int k = 0; k < rank - 1; ++k) least[k] = radius[k] > 0 ? correlate_rows : least[k];
  const auto grown =
      tiling_type::choose(gaussian.shape, tiling_type::padded_radius(radius), radius, least,
                          tuning::gaussian_bytes / sizeof(T), tuning::gaussian_packets, tuning::gaussian_row);
  return tiling_type(gaussian.shape, vec_cast<index_t>(grown.outputs), vec_cast<index_t>(grown.before),
                     vec_cast<index_t>(grown.padded.extents - grown.outputs - grown.before),
                     correlate_item<T, rank>);
}

}  // namespace plait::detail
