// Rank costs nothing: before an elementwise kernel runs, axes that every operand walks as one become one.
#pragma once

#include <plait/detail/expr/remap.hpp>

namespace plait::detail {

/// A map to the same elements with the axes in the destination's order in memory, and merged where they can
/// be. The axes that this frees come first, with extent 1.
template <class Destination, class Source, int Rank = Destination::rank>
axis_map<Rank, Rank> merged_axes(const Destination& destination, const Source& source) {
  const dims<Rank>& shape = destination.shape;
  dims<Rank> pitch{};
  for_each_leaf(destination, [&](const auto& part, bool /*pointwise*/) {
    for (int k = 0; k < Rank; ++k) pitch[k] = greater_of(part.strides[k], -part.strides[k]);
  });
  vec<int, Rank> order{};
  for (int k = 0; k < Rank; ++k) {
    int place = k;
    for (; place > 0 && pitch[order[place - 1]] < pitch[k]; --place) order[place] = order[place - 1];
    order[place] = k;
  }

  axis_map<Rank, Rank> map{splat<Rank>(index_t{1})};
  int to = Rank;
  int inner = 0;  // the source axis whose stride the current merged axis takes
  for (int k = Rank - 1; k >= 0; --k) {
    const int axis = order[k];
    if (shape[axis] == 1) continue;
    bool continues = to < Rank;
    const auto test = [&](const auto& part, bool /*pointwise*/) {
      continues = continues && part.strides[axis] == part.strides[inner] * map.shape[to];
    };
    for_each_leaf(destination, test);
    for_each_leaf(source, test);
    if (continues) {
      map.shape[to] *= shape[axis];
    } else {
      inner = axis;
      map.walk(--to, axis, shape[axis]);
    }
  }
  return map;
}

}  // namespace plait::detail
