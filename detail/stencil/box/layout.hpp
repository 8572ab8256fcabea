// The tiles of a box sum on a GPU.
#pragma once

#include <plait/detail/stencil/node.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

/// Whether a row's window is so long that a tile holds only the two stretches where windows begin and end.
template <box_node Box>
bool leaves_gap(const Box& box) {
  return box.op.halo.before.back() > index_t{tuning::box_bytes / sizeof(value_of<Box>) / 4};
}

/// On the host a window that is longer than the row has a gap.
template <class Space, box_node Box>
bool loads_tile_once(Space /*space*/, const Box& box) {
  return gpu_space<Space> ? !leaves_gap(box) : box.op.halo.before.back() <= box.shape.back();
}

template <class Destination, box_node Box>
auto tiles_for(const Box& box) {
  using T = value_of<Box>;
  constexpr int rank = Box::rank;
  constexpr int width = sizeof(T) <= 4 ? 4 : 2;
  constexpr index_t max_cells = tuning::box_bytes / sizeof(T);
  constexpr auto item = item_extents<rank, 1, width>();
  using tiling_type = tiling<width, rank>;

  dims<rank> radius = box.op.halo.before;
  if (largest(along_row(radius, -radius.back())) >= tuning::tall_box_radius) {
    return tiling_type::choose(box.shape, tiling_type::padded_radius(radius), radius, item,
                               tuning::tall_box_cells(sizeof(T)), tuning::tall_box_packets,
                               tuning::tall_box_row);
  }
  if (!leaves_gap(box))
    return tiling_type::choose(box.shape, tiling_type::padded_radius(radius), radius, item, max_cells);
  dims<rank> stretch = splat<rank>(index_t{1});
  stretch.back() = lesser(max_cells / 2, round_up<index_t>(box.shape.back(), 2 * width));
  radius.back() = stretch.back() / 2;
  return tiling_type(box.shape, stretch, radius, radius, item);
}

}  // namespace plait::detail
