// A distributed array as a node. It has the whole array's shape, so the ordinary functions build trees of it and check their
// shapes; its child is this rank's block.
#pragma once

#include <plait/detail/expr/gather.hpp>
#include <plait/detail/expr/random.hpp>
#include <plait/detail/mpi/partition.hpp>
#include <plait/detail/plan/runner.hpp>
#include <plait/detail/reduce/node.hpp>
#include <plait/detail/stencil/node.hpp>

namespace plait::detail {

template <class... Ts>
consteval void not_offered() {
  static_assert(always_false<Ts...>,
                "plait: an mpi::array takes elementwise functions, stencils, reductions, slices, take, put "
                "and add_at; for "
                "the rest use .local() or gather");
}

template <int Rank>
struct block_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "block";
  std::shared_ptr<const partition<Rank>>
      split;  // of its own, and so it tells arrays apart in the same way on all ranks
  message_key key = 0;
  unsigned broadcast_axes = 0;  // a bit for each along which one cell is repeated

  bool operator==(const block_op&) const = default;

  template <class Target, class Local>
  auto reader(const dims<Rank>& /*shape*/, const Local& local) const {
    not_offered<Local>();
    return make_reader<Target>(local);
  }
};

template <class Node>
concept block_node = has_op<Node, block_op<Node::rank>>;

template <class Node>
concept take_node = has_op<Node, take_op>;

template <class Node>
inline constexpr bool has_blocks = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool has_blocks<node<T, Rank, Op, Children...>> =
    std::same_as<Op, block_op<Rank>> || (has_blocks<Children> || ...);

/// Whether the tree's own cells are spread over the ranks. Every rank has all that `take` or a whole reduction gives.
template <class Node>
inline constexpr bool is_spread = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_spread<node<T, Rank, Op, Children...>> =
    std::same_as<Op, block_op<Rank>> || ((is_spread<Children> || ...) && !std::same_as<Op, take_op> &&
                                         (Rank > 0 || !reduce_node<node<T, Rank, Op, Children...>>));

/// Whether it has a cell for each of a distributed array's, being no slice or reduction of that.
template <class Node>
inline constexpr bool is_grid = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_grid<node<T, Rank, Op, Children...>> =
    std::same_as<Op, block_op<Rank>> ||
    ((Op::role == node_role::elementwise || stencil_node<node<T, Rank, Op, Children...>>) &&
     (is_grid<Children> || ...));

/// A distributed array does not broadcast within its own rank, and so its stencils stay in plain sight.
template <class Node, int Rank>
  requires(is_grid<Node> && Node::rank == Rank)
auto broadcast(const Node& source, const dims<Rank>& shape) {
  if constexpr (has_role<Node, node_role::elementwise>) {
    return rebuild(source, shape, [&](const auto& child) { return broadcast(child, shape); });
  } else {
    if (source.shape != shape)
      fail<shape_error>("mpi", "a distributed array of shape ", source.shape, " does not broadcast to ",
                        shape);
    return source;
  }
}

/// What the steps of one assignment share.
template <class Space>
struct statement {
  runner<Space> executor;
  message_key key = 0;

  template <class Node>
  void add_keys([[maybe_unused]] const Node& source) {
    if constexpr (block_node<Node>) {
      key = mix_bits(mix_bits(key) + source.op.key);
    } else if constexpr (has_blocks<Node>) {
      source.children.apply([this](const auto&... child) { (this->add_keys(child), ...); });
    }
  }
};

/// Where a spread tree is best computed: where its arrays are, or else on as many ranks as any operand is.
template <class Node>
partition<Node::rank> partition_of(const Node& source) {
  if constexpr (block_node<Node>) {
    return *source.op.split;
  } else if constexpr (is_remap<Node>) {
    return partition_of(nth<0>(source.children)).mapped(source.op.map);
  } else if constexpr (reduce_node<Node>) {
    auto split = partition_of(nth<0>(source.children));
    for (const int axis : source.op.axes) split = split.collapsed(axis);
    partition<Node::rank> kept{split.ranks, source.shape, {}, split.idle};
    for (int from = 0, to = 0; to < Node::rank; ++from) {
      if (Node::rank == input_of<Node>::rank || std::ranges::count(source.op.axes, from) == 0)
        kept.axes[to++] = split.axes[from];
    }
    return kept;
  } else if constexpr (has_role<Node, node_role::elementwise> || stencil_node<Node>) {
    if constexpr (stencil_node<Node>) {
      if (source.op.halo.has(edge::valid))
        fail<value_error>(source.op.name, "the boundary `valid` would shrink the distributed shape ",
                          source.op.halo.shape);
    }
    partition<Node::rank> best;
    const auto merit = [](const auto& split) {
      return std::pair(!split.is_derived, split.ranks ? split.blocks() : 0);
    };
    const auto consider = [&]<class Child>(const Child& child) {
      if constexpr (is_spread<Child>) best = std::ranges::max(best, partition_of(child), {}, merit);
    };
    source.children.apply([&](const auto&... child) { (consider(child), ...); });
    return best;
  } else {
    not_offered<Node>();
    return {};
  }
}

/// This rank's block, which is a leaf or a zip of leaves, as a distributed array.
template <class Local>
auto as_blocks(const Local& local, const partition<Local::rank>& split) {
  if constexpr (is_leaf<Local>) {
    return make_node<value_of<Local>>(block_op<Local::rank>{std::make_shared<partition<Local::rank>>(split)},
                                      split.shape, local);
  } else {
    return rebuild(local, split.shape, [&](const auto& field) { return as_blocks(field, split); });
  }
}

/// Such an array seen through `map`. No cell moves.
template <class Node, int To>
auto viewed(const Node& source, const axis_map<To, Node::rank>& map) {
  if constexpr (block_node<Node>) {
    const partition<To> split = source.op.split->mapped(map);
    axis_map<To, Node::rank> local{split.own().shape, {}, map.steps};
    if (split.has_cells())
      local.start = displace(map.start, map.steps, split.own().first) - source.op.split->own().first;
    auto view = as_blocks(remap(nth<0>(source.children), local), split);
    view.op.key = source.op.key;
    for (int k = 0; k < To; ++k)
      view.op.broadcast_axes |= map.steps[k] == dims<Node::rank>{} && map.shape[k] > 1 ? 1U << k : 0;
    return view;
  } else {
    return rebuild(source, map.shape, [&](const auto& field) { return viewed(field, map); });
  }
}

}  // namespace plait::detail
