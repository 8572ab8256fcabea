// The tiles of a tridiagonal solve on a GPU, and the memory that it needs. explain needs these too.
#pragma once

#include <plait/detail/sweep/layout.hpp>
#include <plait/detail/sweep/tridiagonal/node.hpp>

#include <tuple>

namespace plait::detail {

/// One step of eliminating a matrix that all lines share. Its pivot's row has the pivot's reciprocal for a right side.
template <class T>
struct alignas(packet_bytes) factored_row : elimination_step<T> {};

template <class Solve>
struct system_layout;

template <class T, int Rank, class Op, class... Operands>
struct system_layout<node<T, Rank, Op, Operands...>> {
  static constexpr bool is_factored = Op::shares_matrix;
  static constexpr tuning::line_tile tuned = is_factored ? tuning::factored_tile : tuning::tridiagonal_tile;
  static constexpr int loads =
      lesser(is_factored ? line_loads<std::tuple_element_t<3, std::tuple<Operands...>>>(tuned)
                         : line_loads<Operands...>(tuned),
             tuning::most_line_loads / register_words<T>);
  static constexpr line_bytes bytes{is_factored ? sizeof(T) : sizeof(equation<T>),
                                    is_factored ? sizeof(factored_row<T>) : 0, sizeof(T)};

  /// What is saved of a line at the start of a tile.
  using state = std::conditional_t<is_factored, T, elimination<T>>;
};

/// Its axes are in their order in memory.
template <tridiagonal_node Solve>
auto tile_system(const Solve& solve) {
  using layout = system_layout<Solve>;
  return tile_lines(line_map<Solve::rank>{box_map({}, solve.shape), solve.op.swept}, layout::tuned,
                    layout::loads, layout::bytes);
}

/// There is a checkpoint for each line at the start of each tile, but for the first and the last.
template <int Rank>
index_t checkpoints_of(const line_tiling<Rank>& tiling) {
  return greater_of<index_t>(tiling.tiles - 2, 0) * tiling.blocks * tiling.lines;
}

}  // namespace plait::detail
