// The seam between a source that works a tile at a time and the sinks that take its values. The source's family has
//
//   store_from_tiles(planner, kernel, destination, tree)
//   feed_from_tiles(planner, kernel, tree, sink, otherwise)
//
// A sink has `start(tiles)`, which gives where it writes, `reader()`, which is what a kernel calls for each tile, and
// `shown(tree)` for explain.
#pragma once

#include <plait/detail/plan/lower.hpp>

namespace plait::detail {

template <class Stage>
inline constexpr bool runs_in_tiles = false;

/// A mention of such a stage, or a map of one that keeps its rank.
template <class Node>
concept tiled_mention = (is_mention<Node> && runs_in_tiles<stage_of<Node>>) ||
                        (is_mapped_mention<Node> && input_of<Node>::rank == Node::rank &&
                         runs_in_tiles<stage_of<input_of<Node>>>);

/// The stages that a pipeline could compute for this tree: 0, 1, or 2 for more. A slice counts as one of its own.
template <class Node>
inline constexpr int tiled_stages = 0;
template <class T, int Rank, class F, class... Children>
inline constexpr int tiled_stages<node<T, Rank, map_op<F>, Children...>> =
    lesser((0 + ... + tiled_stages<Children>), 2);
template <class T, int Rank, class Stage>
  requires runs_in_tiles<Stage>
inline constexpr int tiled_stages<node<T, Rank, mention_op<Stage>>> =
    lesser(1 + tiled_stages<input_of<Stage>>, 2);
template <class T, int Rank, bool Selects, class Stage>
  requires runs_in_tiles<Stage>
inline constexpr int
    tiled_stages<node<T, Rank, remap_op<Rank, Rank, Selects>, node<T, Rank, mention_op<Stage>>>> =
        Selects ? 2 : tiled_stages<mention<Stage>>;

}  // namespace plait::detail
