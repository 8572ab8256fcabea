// take, put and add_at at indices of the whole array. Every rank has all the indices, and serves those that point into its block.
#pragma once

#include <plait/detail/mpi/move.hpp>
#include <plait/detail/mpi/store.hpp>
#include <plait/detail/sort/scatter/node.hpp>

namespace plait::detail {

template <class Node>
concept flat_node = has_op<Node, reshape_op> && Node::rank == 1;

/// An index looks up the first axis, or all the axes of an array that is flattened. This gives the same within a block, or one
/// that is out of range.
template <int Rank>
struct own_index_fn {
  index_t extent;
  index_t first;  // an index i stands for the row-major position first + step * i
  index_t step;
  unraveller<index_t, Rank> index_of;
  dims<Rank> origin;
  dims<Rank> shape;

  template <class Index>
  PLAIT_INLINE std::uint64_t operator()(const Index& index) const {
    const std::uint64_t resolved = resolve_index(index, extent);
    bool is_own = resolved < static_cast<std::uint64_t>(extent);
    const dims<Rank> at = index_of(is_own ? first + step * static_cast<index_t>(resolved) : 0) - origin;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) is_own &= at[k] >= 0 && at[k] < shape[k];
    index_t position = 0;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) position = position * shape[k] + (is_own ? at[k] : 0);
    return is_own ? position : max_index;
  }
};

/// Calls `use(partition, cells, own indices, box)`, where `cells` are this rank's of `source`, and `box` is what it has of the axes
/// after the first. `arrange` leaves only elementwise functions of arrays with one partition.
template <class Source, class Indices, class Arrange, class Use>
auto with_own_indices(const Source& source, const Indices& indices, const Arrange& arrange, const Use& use,
                      const axis_map<1, 1>& positions) {
  if constexpr (is_spread<Indices>) {
    not_offered<Indices>();
  } else if constexpr (requires {
                         requires is_remap<Source> && Source::rank == 1 && flat_node<input_of<Source>>;
                       }) {
    return with_own_indices(nth<0>(source.children), indices, arrange, use, source.op.map);
  } else {
    const auto serve = [&]<int Count>(const auto& tree, std::integral_constant<int, Count>,
                                      const auto& as_cells) {
      const auto split = partition_of(tree);
      const auto own = split.own();
      const own_index_fn<Count> to_own{
          positions.shape[0],           positions.start[0],
          positions.steps[0][0],        unraveller<index_t, Count>(part_of<0, Count>(tree.shape)),
          part_of<0, Count>(own.first), part_of<0, Count>(own.shape)};
      constexpr int rest = Source::rank - 1;
      return use(split, as_cells(on_block(tree, split)), make_map("index", to_own, indices.shape, indices),
                 index_box<rest>{part_of<Count, rest>(own.first), part_of<Count, rest>(own.shape)});
    };
    if constexpr (flat_node<Source>) {
      return serve(arrange(nth<0>(source.children)), std::integral_constant<int, input_of<Source>::rank>{},
                   [](const auto& block) { return flattened(block); });
    } else {
      return serve(arrange(source), std::integral_constant<int, 1>{}, std::identity{});
    }
  }
}

/// The indices' axes in full, and then a box of the others.
template <int IndexRank, int Rest>
index_box<IndexRank + Rest> rows_in(const dims<IndexRank>& indices, const index_box<Rest>& rest) {
  return {concatenated(dims<IndexRank>{}, rest.first), concatenated(indices, rest.shape)};
}

/// Each rank takes its own cells and zeros for the others, and all those are laid over each other.
template <class Space, take_node Take, class Indices, class Arrange>
auto take_from_blocks(statement<Space>& line, const Take& take, const Indices& indices,
                      const Arrange& arrange) {
  using T = value_of<Take>;
  const auto& source = nth<0>(take.children);
  const auto use = [&](const auto& split, const auto& cells, const auto& own, const auto& rest) {
    auto taken = evaluate_to_temporary(line.executor, make_constant(T{}, take.shape), "");
    const auto part = rows_in(indices.shape, rest).of(taken);
    if (split.has_cells()) schedule(line.executor, part, make_node<T>(take_op{}, part.shape, cells, own));
    if (const subgrid all(*split.ranks); all.size() > 1)
      change_on_host(taken, [&](std::span<std::byte> bytes) { all.overlay(line.key, bytes); });
    return taken;
  };
  return with_own_indices(source, indices, arrange, use, box_map<1>({}, {source.shape[0]}));
}

/// No message is needed.
template <class Space, scatter_node Scatter, class Arrange>
void update_blocks(statement<Space>& line, const Scatter& scatter, const Arrange& arrange) {
  const auto& before = nth<0>(scatter.children);
  const auto& targets = nth<1>(scatter.children);
  const auto use = [&](const auto& split, const auto& cells, const auto& own, const auto& rest) {
    const auto values = rows_in(targets.shape, rest).of(nth<2>(scatter.children));
    if (split.has_cells())
      schedule(line.executor, cells,
               make_node<value_of<Scatter>>(scatter.op, cells.shape, cells, own, values));
  };
  with_own_indices(before, targets, arrange, use, box_map<1>({}, {before.shape[0]}));
}

}  // namespace plait::detail
