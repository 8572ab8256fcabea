// The inner nodes of an expression, and the walks that everything else is derived from.
//
// A node is an operation, a shape and children. The operation is a plain struct with
//   name                                  for messages and for explain
//   role                                  how it reads its children
//   reader<Target>(shape, children...)    what a kernel needs to compute a packet, unless it is staged
#pragma once

#include <plait/detail/core/fields.hpp>
#include <plait/detail/core/pack.hpp>
#include <plait/detail/expr/leaf.hpp>

#include <atomic>

namespace plait::detail {

enum class node_role : std::uint8_t {
  elementwise,  // reads its children, which have its shape, at its own index only
  indexed,      // reads its children wherever it likes
  staged,       // needs kernels of its own, which store through the elementwise expression around it
};

/// Slices are pushed through elementwise nodes and they run in place, so one that read another index would silently be
/// wrong. Only the few operations that say so here have that role; the usual one is a function that sees no index.
template <class Op>
inline constexpr bool reads_own_index = false;

template <class Op>
concept operation = requires(const Op& op) {
  { Op::role } -> std::convertible_to<node_role>;
  { op.name } -> std::convertible_to<const char*>;
};

/// Gives `Width` neighbouring values of a row, from an index on. Whoever calls it keeps them within the row.
template <class Reader, class Index>
concept packet_reader = requires(const Reader& source, const Index& at) { source.template read<1>(at)[0]; };

/// Takes the same.
template <class Writer, class Index, class T>
concept packet_writer = requires(const Writer& to, const Index& at, const packet<T, 1>& values) {
  to.template write<1>(at, values);
};

/// Which call made a node. Copies of it share that, and so are known to be equal where their functions cannot be
/// compared. Each library may have a counter of its own.
struct origin {
  const void* counter;
  std::uint64_t serial;

  origin() {
    static std::atomic<std::uint64_t> made;
    counter = &made;
    serial = made.fetch_add(1, std::memory_order_relaxed);
  }
  bool operator==(const origin&) const = default;
};

struct no_origin {
  bool operator==(const no_origin& /*other*/) const { return false; }
};

/// Operations that can always be compared need none.
template <class Op>
inline constexpr bool needs_origin = !std::is_empty_v<Op>;

/// Whether a value is itself an expression, as arithmetic on a captured array gives.
template <class T>
inline constexpr bool is_lazy = false;

/// An operation may belong to a space though it reads no memory.
template <class Op>
struct operation_space {
  using type = anywhere;
};

template <class T, int Rank, class Op, class... Children>
struct node {
  static_assert(!is_lazy<T>,
                "plait: a function of elements cannot use a scalar<T> that it captures; pass that as an "
                "operand, or capture s.view() and read s()");
  static_assert(operation<Op>, "plait: an operation has a role and a name");
  static_assert(Op::role != node_role::elementwise || reads_own_index<Op>,
                "plait: only a function of values is elementwise; use make_map, or declare the role indexed");

  using value_type = T;
  using space = common_space_t<typename operation_space<Op>::type, typename Children::space...>;
  using op_type = Op;
  static constexpr int rank = Rank;

  Op op;
  dims<Rank> shape;
  pack<Children...> children;
  std::conditional_t<needs_origin<Op>, origin, no_origin> made_by{};
};

template <class T, class Op, int Rank, class... Children>
node<T, Rank, Op, Children...> make_node(Op op, const dims<Rank>& shape, Children... children) {
  return {std::move(op), shape, {{std::move(children)}...}};
}

template <class Node>
using value_of = typename Node::value_type;

template <class Node>
using input_of = std::remove_cvref_t<decltype(nth<0>(std::declval<Node>().children))>;

template <class Node, class Op>
concept has_op = std::same_as<typename Node::op_type, Op>;

template <class Node, node_role Role>
concept has_role = Node::op_type::role == Role;

// nvcc nests at most 250 deductions of a return type, so a walk that must reach the bottom of a sum of 100 terms can
// spend two on each. That is why make_reader and rebuild take two children without a lambda.

template <class Target, class T, int Rank, class Op, class... Children>
auto make_reader(const node<T, Rank, Op, Children...>& source) {
  static_assert(Op::role != node_role::staged,
                "plait: a staged operation has kernels of its own, and no reader");
  if constexpr (sizeof...(Children) == 2) {
    return source.op.template reader<Target>(source.shape, nth<0>(source.children), nth<1>(source.children));
  } else {
    return source.children.apply([&](const Children&... children) {
      return source.op.template reader<Target>(source.shape, children...);
    });
  }
}

template <class Node, class Space, class Index = index_t>
using reader_of = decltype(make_reader<target<Space, Index>>(std::declval<const Node&>()));

template <int Width, class Index, packet_reader<Index> Reader>
PLAIT_INLINE auto read(const Reader& source, const Index& at) {
  return source.template read<Width>(at);
}

template <class Index, packet_reader<Index> Reader>
PLAIT_INLINE auto read_one(const Reader& source, const Index& at) {
  return source.template read<1>(at)[0];
}

template <class Index, class T, int Width, packet_writer<Index, T> Writer>
PLAIT_INLINE void write(const Writer& to, const Index& at, const packet<T, Width>& values) {
  to.template write<Width>(at, values);
}

/// The same operation on `change(child)` for each child, taken from left to right.
template <class T, int Rank, class Op, class... Children, class Change, int NewRank>
auto rebuild(const node<T, Rank, Op, Children...>& source, const dims<NewRank>& shape, const Change& change) {
  if constexpr (sizeof...(Children) == 2) {
    auto first = change(nth<0>(source.children));
    auto second = change(nth<1>(source.children));
    return node<T, NewRank, Op, decltype(first), decltype(second)>{
        source.op, shape, {{std::move(first)}, {std::move(second)}}, source.made_by};
  } else {
    return source.children.apply([&](const Children&... children) {
      return node<T, NewRank, Op, decltype(change(children))...>{
          source.op, shape, {{change(children)}...}, source.made_by};
    });
  }
}

/// Whether the tree is elementwise all the way down, so that strides alone say what it reads.
template <class Node>
inline constexpr bool is_strided = true;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_strided<node<T, Rank, Op, Children...>> =
    Op::role == node_role::elementwise && (is_strided<Children> && ...);

template <class Node>
inline constexpr bool has_staged = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool has_staged<node<T, Rank, Op, Children...>> =
    Op::role == node_role::staged || (has_staged<Children> || ...);

template <class Node>
inline constexpr int node_count = 1;
template <class T, int Rank, class Op, class... Children>
inline constexpr int node_count<node<T, Rank, Op, Children...>> = (1 + ... + node_count<Children>);

/// The size of the widest element that these trees keep in memory.
template <class... Nodes>
inline constexpr int widest_leaf = 1;
template <class A, class B, class... Rest>
inline constexpr int widest_leaf<A, B, Rest...> = greater_of(widest_leaf<A>, widest_leaf<B, Rest...>);
template <class T, int Rank, class Space>
inline constexpr int widest_leaf<leaf<T, Rank, Space>> =
    is_tuple<T> ? lesser<int>(sizeof(T), packet_bytes) : lane_bytes<T>;
template <class T, int Rank, class Op, class... Children>
inline constexpr int widest_leaf<node<T, Rank, Op, Children...>> = widest_leaf<Children...>;

/// Whether every size and offset in the tree fits 32 bits, with room to step a little past the end.
template <class Node>
bool fits_32_bits(const Node& source) {
  constexpr index_t limit = (index_t{1} << 31) - (index_t{1} << 16);
  if (product(source.shape) > limit) return false;
  if constexpr (is_leaf<Node>) {
    index_t span = 0;
    for (int k = 0; k < Node::rank; ++k)
      span += (source.shape[k] - 1) * greater_of(source.strides[k], -source.strides[k]);
    return span <= limit;
  } else {
    if constexpr (requires { source.op.leaves(); }) {
      for (const auto& held : source.op.leaves()) {
        if (!fits_32_bits(held)) return false;
      }
    }
    return source.children.apply([](const auto&... child) { return (fits_32_bits(child) && ...); });
  }
}

}  // namespace plait::detail
