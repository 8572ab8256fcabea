// The lines along one axis, as each space's kernels want their axes arranged.
#pragma once

#include <plait/detail/expr/merge_axes.hpp>

#include <numeric>

namespace plait::detail {

/// A map to the same cells, and which of its axes the lines run along.
template <int Rank, int From = Rank>
struct line_map {
  axis_map<Rank, From> map;
  int axis;

  [[nodiscard]] index_t length() const { return map.shape[axis]; }
  [[nodiscard]] index_t count() const { return product(map.shape) / length(); }

  /// The lines that lie side by side in memory.
  [[nodiscard]] index_t abreast() const {
    return std::accumulate(map.shape.begin() + axis + 1, map.shape.end(), index_t{1}, std::multiplies{});
  }

  [[nodiscard]] line_map with_first(int moved) const {
    line_map result{map, axis == moved ? 0 : axis < moved ? axis + 1 : axis};
    const auto rotate = [&](auto& each) { std::rotate(each.begin(), &each[moved], &each[moved] + 1); };
    rotate(result.map.shape);
    rotate(result.map.steps);
    return result;
  }
};

/// The lines of a stage, with the axes in the destination's order in memory, and the others merged where all the operands
/// allow. There are at least two.
template <class Destination, class Epilogue, class Stage>
auto lines_of(const Destination& destination, const Epilogue& epilogue, const Stage& stage) {
  const int axis = stage.op.swept;
  const bool is_backwards = stage.op.is_backwards;
  constexpr int rank = Destination::rank;
  constexpr int laid = greater_of(rank, 2);
  const dims<rank> pitches = pitches_of(destination);
  line_map<laid, rank> lines{{splat<laid>(index_t{1})}, laid - 1};
  if constexpr (rank > 1) {
    const auto others = stage.children.apply([&](const auto&... operands) {
      return merge_in_order(destination.shape, by_pitch(other_axes<rank>(vec<int, 1>{axis}), pitches),
                            destination, epilogue, operands...);
    });
    const auto is_finer = [&](int k) {
      return others.shape[k] > 1 && inner_product(others.steps[k], pitches) < pitches[axis];
    };
    while (lines.axis > 0 && is_finer(lines.axis - 1)) --lines.axis;
    for (int k = 0; k < rank - 1; ++k) {
      lines.map.shape[k < lines.axis ? k : k + 1] = others.shape[k];
      lines.map.steps[k < lines.axis ? k : k + 1] = others.steps[k];
    }
  }
  lines.map.walk(lines.axis, axis, destination.shape[axis], is_backwards ? -1 : 1);
  lines.map.start[axis] = is_backwards ? destination.shape[axis] - 1 : 0;
  return lines;
}

}  // namespace plait::detail
