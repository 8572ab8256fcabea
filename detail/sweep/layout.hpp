// How a GPU's blocks share lines. A block keeps the same lines, and moves along them a tile at a time.
#pragma once

#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/plan/emit.hpp>
#include <plait/detail/sweep/lines.hpp>
#include <plait/detail/sweep/tuning.hpp>

namespace plait::detail {

/// Gives the digits of a number, one for each axis, whatever their order of significance.
template <int Rank>
struct mixed_radix {
  vec<divider<int>, Rank> weights;
  vec<divider<int>, Rank> bases;

  /// The last axis of `extents` counts fastest. Then axis `moved` is put first.
  mixed_radix(const dims<Rank>& extents, int moved) {
    const dims<Rank> strides = row_major_strides(extents);
    for (int k = 0; k < Rank; ++k) {
      const int to = k == moved ? 0 : k < moved ? k + 1 : k;
      weights[to] = divider<int>(strides[k]);
      bases[to] = divider<int>(extents[k]);
    }
  }

  PLAIT_INLINE vec<int, Rank> operator()(int number) const {
    vec<int, Rank> digits{};
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      const int higher = weights[k].quotient(number);
      digits[k] = higher - bases[k].quotient(higher) * bases[k].divisor;
    }
    return digits;
  }
};

/// Its axes are those of the map that `tile_lines` returns. A thread moves a few cells of each tile, `step` apart along axis 0.
template <int Rank>
struct line_tiling {
  dims<Rank> shape;
  vec<int, Rank> along;  // 1 for the axis that the lines run along, and 0 for the others
  vec<int, Rank> tile;
  vec<int, Rank>
      pitches;  // in shared memory, where a line's cells are neighbours and lines lie an odd number apart
  mixed_radix<Rank> block;
  mixed_radix<Rank> mover;
  mixed_radix<Rank> line;
  int movers;
  int lines;
  int step;
  int cells;  // of a line in a tile
  index_t length;
  int tiles;  // along a line. They are long if the lines are few, so memory holds no more than this can count
  index_t blocks;

  [[nodiscard]] PLAIT_INLINE int offset_of(int line_number) const { return line_number * (cells | 1); }
  [[nodiscard]] PLAIT_INLINE int shared_cells() const { return offset_of(lines); }
};

/// The loads that a thread has in flight, for each of these trees.
template <class... Trees>
constexpr int line_loads(const tuning::line_tile& tuned) {
  const int words = ((leaf_count<Trees> * ceil_div(widest_leaf<Trees>, 4)) + ...);
  return std::clamp(tuned.loaded_words / greater_of(words, 1), 1, tuning::most_line_loads);
}

/// An operand with many leaves would leave a thread few cells in flight, and a tile too few lines to keep its threads busy. It is
/// quicker through a temporary.
template <class Executor, class Operand>
auto with_one_leaf([[maybe_unused]] Executor& executor, const Operand& operand) {
  if constexpr (leaf_count<Operand> > 1 && !is_tuple<value_of<Operand>>) {
    return evaluate_to_temporary(executor, operand, "an operand with many leaves");
  } else {
    return operand;
  }
}

/// As many lines as leave each a run that is worth loading, or fewer if there would be too few blocks. Only if they fit whole
/// may they be more than the threads.
template <int Rank, int From>
dims<Rank> tile_of_lines(const line_map<Rank, From>& all, const tuning::line_tile& tuned, index_t budget,
                         index_t run) {
  const auto power_below = [](index_t n) {
    return static_cast<index_t>(std::bit_floor(static_cast<std::uint64_t>(greater_of<index_t>(n, 1))));
  };
  const index_t least_cells =
      lesser(greater_of<index_t>(tuned.least_cells, run / all.abreast()), all.length());
  const index_t most = lesser<index_t>(power_below(budget / least_cells),
                                       least_cells < all.length() ? tuned.threads : tuned.most_lines);
  const index_t fewest = lesser(all.abreast(), index_t{8});  // a sector of floats
  index_t left = lesser(greater_of(power_below(all.count() / tuning::enough_line_blocks), fewest), most);
  dims<Rank> tile = splat<Rank>(index_t{1});
  for (int k = Rank - 1; k >= 0; --k) {
    if (k == all.axis) continue;
    const index_t extent = all.map.shape[k];
    tile[k] = extent > 4 * left ? left : ceil_div(extent, ceil_div(extent, left));
    left /= tile[k];
  }
  tile[all.axis] =
      all.length() <= budget / product(tile) ? all.length() : power_below(budget / product(tile));
  return tile;
}

/// What a tile takes of shared memory, for each cell and for each position along the lines, and a cell's size in its arrays.
struct line_bytes {
  int shared;
  int shared_along;
  int cell;
};

/// The tiling, and the map to its axes.
template <int Rank, int From>
std::pair<line_tiling<Rank>, axis_map<Rank, From>> tile_lines(const line_map<Rank, From>& all,
                                                              const tuning::line_tile& tuned, int loads,
                                                              const line_bytes& bytes) {
  const index_t run = greater_of(tuned.run_bytes / bytes.cell, 4);
  for (index_t budget = index_t{tuned.threads} * loads;; budget = budget * 3 / 4) {
    const dims<Rank> tile = tile_of_lines(all, tuned, budget, run);
    const index_t cells = tile[all.axis];
    // The slowest axis that is long enough leaves the threads the longest runs.
    const auto* const stepped = std::ranges::find_if(
        tile, [&](index_t extent) { return extent >= lesser<index_t>(loads, largest(tile)); });
    const int first = static_cast<int>(stepped - tile.begin());
    dims<Rank> movers = tile;
    movers[first] = lesser(tile[first], tuned.threads / (product(tile) / tile[first]));
    dims<Rank> lines = tile;
    lines[all.axis] = 1;
    if (movers[first] * loads < tile[first] ||
        (budget > 1 &&
         (product(lines) * bytes.shared + bytes.shared_along) * (cells | 1) > tuning::line_tile_bytes))
      continue;

    dims<Rank> blocks = cover(all.map.shape, tile);
    const auto tiles = static_cast<int>(std::exchange(blocks[all.axis], 1));
    const auto [map, axis] = all.with_first(first);
    line_tiling<Rank> made{map.shape,
                           {},
                           {},
                           {},
                           {blocks, first},
                           {movers, first},
                           {lines, first},
                           static_cast<int>(product(movers)),
                           static_cast<int>(product(lines)),
                           static_cast<int>(movers[first]),
                           static_cast<int>(cells),
                           all.length(),
                           tiles,
                           product(blocks)};
    made.along[axis] = 1;
    for (int k = 0; k < Rank; ++k) {
      made.tile[k] = k == axis ? made.cells : made.line.bases[k].divisor;
      made.pitches[k] = k == axis ? 1 : made.line.weights[k].divisor * (made.cells | 1);
    }
    return {made, map};
  }
}

}  // namespace plait::detail
