// A Gaussian filter on the CPU: a tile is filtered along one axis after the other, while it stays in the cache.
#pragma once

#include <plait/detail/stencil/gaussian/node.hpp>
#include <plait/detail/stencil/host_taps.hpp>
#include <plait/detail/stencil/host_tiles.hpp>

namespace plait::detail {

template <class Destination, class Epilogue, gaussian_node Gaussian>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                const Gaussian& gaussian, const saved_borders<Gaussian::rank>& borders) {
  using T = value_of<Gaussian>;
  constexpr int rank = Gaussian::rank;
  const dims<rank>& radius = gaussian.op.halo.before;
  const auto taps_along = [&](int axis, index_t stride) {
    std::vector<weighted_tap<T>> taps;
    for (index_t k = 0; k <= 2 * radius[axis]; ++k)
      taps.push_back({k * stride, radius[axis] > 0 ? gaussian.op.rule.along[axis](k) : T(1)});
    return taps;
  };
  const host_stencil work(destination, epilogue, gaussian, borders);
  work.for_each_tile([&](const host_tile<rank>& tile) {
    auto block = work.cells(tile);
    dims<rank> extents = work.footprint(tile).extents;
    for (int k = 0; k < rank - 1; ++k) {
      if (radius[k] == 0) continue;
      extents[k] = tile.extents[k];
      auto filtered = cell_block<T, rank>::allocate(extents);
      const auto taps = taps_along(k, block.strides[k]);
      for_each_row(extents, [&](const dims<rank>& row) {
        sum_taps(filtered.fields + inner_product(row, filtered.strides),
                 block.fields + inner_product(row, block.strides), extents.back(), std::span(taps));
      });
      block = std::move(filtered);
    }
    const auto taps = taps_along(rank - 1, 1);
    work.store(tile, [&](T* sums, const dims<rank>& cell, index_t count) {
      sum_taps(sums, block.fields + inner_product(cell, block.strides), count, std::span(taps));
    });
  });
}

}  // namespace plait::detail
