// The tile that a block keeps in registers over several steps, and how many steps are worth taking.
#pragma once

#include <algorithm>
#include <bit>
#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/fields.hpp>
#include <plait/detail/stencil/tuning.hpp>

namespace plait::detail {

/// All extents are powers of two, so an index that leaves the tile can be masked back into it.
template <class Rule, class In>
struct temporal_layout {
  static constexpr int rank = Rule::rank;
  static constexpr int width = 4;  // of a packet
  static constexpr int cells_per_thread =
      static_cast<int>(std::bit_floor(unsigned{tuning::temporal_words / register_words<In>}));
  static constexpr int stored_rows = rank > 1 ? 4 : 1;  // that a thread stores at a time
  using index = vec<int, rank>;

  PLAIT_INLINE static constexpr index radius() { return Rule::radius(); }

  /// A thread's cells: a column of packets, or in one dimension a stretch of them.
  PLAIT_INLINE static constexpr index item() {
    index extents = splat<rank>(1);
    extents[0] = greater_of(cells_per_thread / width, 1);
    extents.back() = rank == 1 ? greater_of(cells_per_thread / 2, width) : width;
    return extents;
  }

  /// The threads. Those along a row are in one warp.
  PLAIT_INLINE static constexpr index grid() {
    index extents = splat<rank>(1);
    extents.back() = rank <= 2 ? tuning::warp_size : 8;
    if constexpr (rank > 1) extents[rank - 2] = tuning::temporal_threads / extents.back();
    return extents;
  }

  PLAIT_INLINE static constexpr index tile() { return item() * grid(); }

  /// What is still right after `steps` steps lies this far inside the tile.
  static constexpr dims<rank> margin(index_t steps) {
    dims<rank> cells = splat<rank>(steps) * radius();
    cells.back() = round_up<index_t>(cells.back(), width);
    if constexpr (rank > 1) cells[rank - 2] = round_up<index_t>(cells[rank - 2], stored_rows / 2);
    return cells;
  }

  /// Whether two steps leave at least half of each side,
  /// and a thread's neighbours in a row are one lane away.
  static constexpr bool possible() {
    bool fits = rank <= 3 && cells_per_thread >= 2 * width && radius().back() <= item().back();
    for (int k = 0; k < rank; ++k) fits = fits && 4 * margin(2)[k] <= tile()[k];
    return fits;
  }

  /// The steps that each kernel should take, or 0 if single steps would be faster. Costs are in units of one
  /// cell's single step. More steps share a trip through memory, but spend more of the tile on its margin.
  static int best_steps(const dims<rank>& shape, index_t steps) {
    double least = tuning::launch_cost + static_cast<double>(product(shape));
    int best = 0;
    for (int candidate = 2; candidate <= lesser<index_t>(steps, tuning::temporal_most_steps); ++candidate) {
      const dims<rank> outputs = vec_cast<index_t>(tile()) - margin(candidate) - margin(candidate);
      // The kernel counts on a margin that is shorter than the array.
      if (std::ranges::min(outputs) < 1 || std::ranges::min(shape - margin(candidate)) < 1) break;
      const double cells = static_cast<double>(product(cover(shape, outputs))) * product(tile());
      const double cost = (tuning::launch_cost + cells * tuning::temporal_trip_cost) / candidate +
                          cells * tuning::temporal_step_cost[rank - 1];
      if (cost < least) {
        least = cost;
        best = candidate;
      }
    }
    return best;
  }
};

}  // namespace plait::detail
