// The tiles of a tridiagonal solve on a GPU. explain needs these too.
#pragma once

#include <plait/detail/sweep/layout.hpp>
#include <plait/detail/sweep/tridiagonal/node.hpp>

namespace plait::detail {

template <class Solve>
inline constexpr int system_loads = 0;
template <class T, int Rank, class... Operands>
inline constexpr int system_loads<node<T, Rank, tridiagonal_op, Operands...>> =
    lesser(line_loads<Operands...>(tuning::tridiagonal_tile), tuning::most_line_loads / register_words<T>);

/// Its axes are in their order in memory.
template <tridiagonal_node Solve>
auto tile_system(const Solve& solve) {
  using T = value_of<Solve>;
  return tile_lines(line_map<Solve::rank>{box_map({}, solve.shape), solve.op.swept}, tuning::tridiagonal_tile,
                    system_loads<Solve>, sizeof(equation<T>), sizeof(T));
}

/// The states of elimination that are saved: one for each line at the start of each tile, but for the first and the last.
template <int Rank>
dims<1> checkpoints_of(const line_tiling<Rank>& tiling) {
  return {greater_of<index_t>(tiling.tiles - 2, 0) * tiling.blocks * tiling.lines};
}

}  // namespace plait::detail
