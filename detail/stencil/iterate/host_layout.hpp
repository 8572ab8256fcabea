// How the CPU cuts a grid into tiles that take several steps in the cache, and how many steps those are.
#pragma once

#include <plait/detail/backend/threads.hpp>
#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/stencil/iterate/node.hpp>
#include <plait/detail/stencil/tuning.hpp>

#include <algorithm>

namespace plait::detail {

/// A plane is the cells of a tile that share their first index.
template <class Rule, class In>
struct cached_steps {
  static constexpr int rank = Rule::rank;

  static constexpr bool possible() { return rank <= 3; }

  static dims<rank> margin(index_t steps) { return splat<rank>(steps) * Rule::radius(); }

  /// The planes that the buffers keep when they slide. They have room for at least as many new ones.
  static index_t kept_planes(index_t steps) { return margin(steps + 1)[0]; }
  static index_t least_planes(index_t steps) { return greater_of<index_t>(2 * kept_planes(steps), 1); }

  /// A tile's share of the grid starts with the least margin. It is made longer and thinner until its planes fit the buffers.
  static dims<rank> outputs(const dims<rank>& shape, index_t steps) {
    const auto evenly = [&](int k, index_t most) { return ceil_div(shape[k], ceil_div(shape[k], most)); };
    const dims<rank> margins = margin(2 * steps);
    index_t share = ceil_div<index_t>(product(shape), tuning::host_temporal_tiles);
    index_t room = buffer_cells() / least_planes(steps);
    dims<rank> tile =
        grow_tile(splat<rank>(index_t{1}), shape, margins, {share, tuning::host_temporal_row, max_index - 1});
    for (int k = rank - 1; k > 0; --k) {
      const index_t most = k == 1 ? greater_of<index_t>(room - margins[k], 1) : tuning::host_temporal_row;
      tile[k] = evenly(k, lesser(tile[k], most));
      room /= tile[k] + margins[k];
      share = ceil_div(share, tile[k]);
    }
    tile[0] = evenly(0, share);
    return tile;
  }

  /// The planes that each buffer holds.
  static index_t planes(const dims<rank>& outputs, index_t steps) {
    const dims<rank> tile = outputs + margin(2 * steps);
    return lesser(tile[0], greater_of(buffer_cells() / (product(tile) / tile[0]), least_planes(steps)));
  }

  /// The most steps whose margins add little work, or 0 for a grid that the caches hold anyway. The kernel counts on a
  /// margin that is shorter than the array.
  static int best_steps(const dims<rank>& shape, index_t steps) {
    constexpr tuning::host_blocking tuned = tuning::host_temporal[rank - 1];
    if (product(shape) < tuning::host_temporal_grid_bytes / field_bytes<In>) return 0;
    if (thread_count() < tuned.least_threads) return 0;
    for (index_t count = lesser<index_t>(steps, tuning::host_temporal_steps); count >= tuned.least_steps;
         --count) {
      const dims<rank> tile = outputs(shape, count);
      const double work =
          product(vec_cast<double>(tile + margin(count - 1))) / product(vec_cast<double>(tile));
      if (work <= tuned.most_work && std::ranges::min(shape - margin(count)) > 0)
        return static_cast<int>(count);
    }
    return 0;
  }

 private:
  static constexpr index_t buffer_cells() {
    return tuning::host_temporal[rank - 1].buffer_bytes / field_bytes<In>;
  }
};

}  // namespace plait::detail
