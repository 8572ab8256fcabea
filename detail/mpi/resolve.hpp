// Slices, `take` and ordinary stages, which are worked out before a tree's stencils exchange their halos.
#pragma once

#include <plait/detail/mpi/lookup.hpp>

namespace plait::detail {

/// A tree with no reduction of a distributed array becomes one of elementwise functions, stencils of such arrays, and operands
/// that every rank has.
template <class Space, class Node>
auto resolved(statement<Space>& line, const Node& source) {
  const auto resolve = [&](const auto& child) { return resolved(line, child); };
  [[maybe_unused]] const auto arrange = [&]<class Child>(const Child& child) {
    const auto tree = resolved(line, child);
    const auto split = partition_of(tree);
    if constexpr (has_staged<decltype(resolved(line, child))>) {
      return in_blocks(line, split, aligned(line, tree, split));
    } else {
      return aligned(line, tree, split);
    }
  };
  if constexpr (!has_blocks<Node>) {
    return without_stages(line.executor, source);
  } else if constexpr (block_node<Node>) {
    return source;
  } else if constexpr (requires { requires take_node<Node> && is_spread<input_of<Node>>; }) {
    return take_from_blocks(line, source, resolve(nth<1>(source.children)), arrange);
  } else if constexpr (is_remap<Node> && is_spread<Node>) {
    return viewed(arrange(nth<0>(source.children)), source.op.map);
  } else if constexpr (is_remap<Node>) {
    return remap(resolve(nth<0>(source.children)), source.op.map);
  } else if constexpr (is_spread<Node> && (has_role<Node, node_role::elementwise> || stencil_node<Node>)) {
    return rebuild(source, source.shape, resolve);
  } else {
    const auto plain = rebuild(source, source.shape, resolve);
    if constexpr (has_blocks<std::remove_const_t<decltype(plain)>>) {
      not_offered<Node>();
      return make_constant(value_of<Node>{}, source.shape);
    } else {
      return without_stages(line.executor, plain);
    }
  }
}

}  // namespace plait::detail
