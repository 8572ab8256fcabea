// A distributed array as a node. It has the whole array's shape, so the ordinary functions build trees of it
// and check their shapes; its child is this rank's rows.
#pragma once

#include <plait/detail/expr/remap.hpp>
#include <plait/detail/mpi/group.hpp>
#include <plait/detail/reduce/node.hpp>
#include <plait/detail/stencil/node.hpp>

namespace plait::detail {

template <class... Ts>
consteval void not_offered() {
  static_assert(always_false<Ts...>,
                "plait: an mpi::array takes elementwise functions, stencils and whole-array reductions; for "
                "the rest use .local() or gather");
}

struct slab_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "slab";
  shared_partition split;

  template <class Target, int Rank, class Local>
  auto reader(const dims<Rank>& /*shape*/, const Local& local) const {
    not_offered<Local>();
    return make_reader<Target>(local);
  }
};

template <class Node>
concept slab_node = std::same_as<typename Node::op_type, slab_op>;

template <class Node>
inline constexpr bool has_slab = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool has_slab<node<T, Rank, Op, Children...>> =
    std::same_as<Op, slab_op> || (has_slab<Children> || ...);

/// Whether the tree's own elements are spread over the ranks. Every rank has the result of a whole reduction.
template <class Node>
inline constexpr bool is_spread = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_spread<node<T, Rank, Op, Children...>> =
    std::same_as<Op, slab_op> ||
    ((is_spread<Children> || ...) && (Rank > 0 || !reduce_node<node<T, Rank, Op, Children...>>));

/// Whether a destination, which is an array or a tie of arrays, is distributed throughout.
template <class Node>
inline constexpr bool is_all_slabs = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_all_slabs<node<T, Rank, Op, Children...>> =
    std::same_as<Op, slab_op> || (is_all_slabs<Children> && ...);

template <class Node, int Rank>
  requires is_spread<Node>
auto broadcast(const Node& source, const dims<Rank>& shape) {
  if constexpr (Node::rank != Rank) {
    not_offered<Node>();
  } else if (source.shape != shape) {
    fail<shape_error>("mpi", "a distributed array of shape ", source.shape, " does not broadcast to ", shape);
  }
  return source;
}

/// The split of a spread tree. Throws unless all its slabs have it, and its stencils keep it.
template <class Node>
shared_partition split_of(const Node& source, shared_partition known = nullptr) {
  if constexpr (slab_node<Node>) {
    return known ? joint_split(known, source.op.split) : source.op.split;
  } else {
    if constexpr (is_spread<Node> && stencil_node<Node>) {
      if (source.op.halo.has(edge::valid))
        fail<value_error>(source.op.name, "the boundary `valid` would shrink the distributed shape ",
                          source.op.halo.shape);
    }
    if constexpr (is_spread<Node>)
      source.children.apply([&](const auto&... child) { ((known = split_of(child, known)), ...); });
    return known;
  }
}

template <bool Selects = false, class Node>
auto rows_of(const Node& source, row_range rows) {
  return remap<Selects>(source, range_map(source.shape, 0, rows.first, rows.size()));
}

/// This rank's rows of a tree that is elementwise down to its slabs, as an ordinary tree.
template <class Node>
auto own_rows(const Node& source, row_range own) {
  if constexpr (slab_node<Node>) {
    return nth<0>(source.children);
  } else if constexpr (is_spread<Node>) {
    return rebuild(source, with_extent(source.shape, 0, own.size()),
                   [&](const auto& child) { return own_rows(child, own); });
  } else {
    return rows_of(source, own);
  }
}

/// The reverse, for a leaf or a zip of leaves.
template <class Local>
auto as_slabs(const Local& local, const shared_partition& split) {
  const auto shape = with_extent(local.shape, 0, split->starts.back());
  if constexpr (is_leaf<Local>) {
    return make_node<value_of<Local>>(slab_op{split}, shape, local);
  } else {
    return rebuild(local, shape, [&](const auto& field) { return as_slabs(field, split); });
  }
}

}  // namespace plait::detail
