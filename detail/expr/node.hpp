// The inner nodes of an expression, and the walks that everything else is derived from.
//
// A node is an operation, a shape and children. The operation is a plain struct with
//   name                                  for messages and for explain
//   plays                                 its role: how it reads its children
//   reader<Target>(shape, children...)    what a kernel needs to compute a packet, unless it is staged
#pragma once

#include <plait/detail/core/fields.hpp>
#include <plait/detail/core/pack.hpp>
#include <plait/detail/expr/leaf.hpp>

namespace plait::detail {

enum class role : std::uint8_t {
  elementwise,  // reads its children, which have its shape, at its own index only
  indexed,      // reads its children wherever it likes
  staged,       // needs kernels of its own, which store through the elementwise expression around it
};

template <class T, int Rank, class Op, class... Children>
struct node {
  using value_type = T;
  using space = common_space_t<typename Children::space...>;
  using op_type = Op;
  static constexpr int rank = Rank;

  Op op;
  dims<Rank> shape;
  pack<Children...> children;
};

template <class T, class Op, int Rank, class... Children>
node<T, Rank, Op, Children...> make_node(Op op, const dims<Rank>& shape, Children... children) {
  return {std::move(op), shape, {{std::move(children)}...}};
}

template <class Node>
using value_of = typename Node::value_type;

template <class Node>
using input_of = std::remove_cvref_t<decltype(nth<0>(std::declval<Node>().children))>;

template <class Node, role Role>
concept has_role = Node::op_type::plays == Role;

template <class Target, class T, int Rank, class Op, class... Children>
auto make_reader(const node<T, Rank, Op, Children...>& source) {
  return source.children.apply([&](const Children&... children) {
    return source.op.template reader<Target>(source.shape, children...);
  });
}

template <class Node, class Space, class Index = index_t>
using reader_of = decltype(make_reader<target<Space, Index>>(std::declval<const Node&>()));

template <int Width, class Reader, class Index>
PLAIT_INLINE auto read(const Reader& reader, const Index& at) {
  return reader.template read<Width>(at);
}

template <class Reader, class Index>
PLAIT_INLINE auto read_one(const Reader& reader, const Index& at) {
  return reader.template read<1>(at)[0];
}

template <class Writer, class Index, class T, int Width>
PLAIT_INLINE void write(const Writer& writer, const Index& at, const packet<T, Width>& values) {
  writer.template write<Width>(at, values);
}

/// The same operation on `change(child)` for each child, taken from left to right.
template <class T, int Rank, class Op, class... Children, class Change, int NewRank>
auto rebuild(const node<T, Rank, Op, Children...>& source, const dims<NewRank>& shape, const Change& change) {
  return source.children.apply([&](const Children&... children) {
    return node<T, NewRank, Op, decltype(change(children))...>{source.op, shape, {{change(children)}...}};
  });
}

/// Whether the tree is elementwise all the way down, so that strides alone say what it reads.
template <class Node>
inline constexpr bool is_strided = true;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_strided<node<T, Rank, Op, Children...>> =
    Op::plays == role::elementwise && (is_strided<Children> && ...);

template <class Node>
inline constexpr bool has_staged = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool has_staged<node<T, Rank, Op, Children...>> =
    Op::plays == role::staged || (has_staged<Children> || ...);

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
inline constexpr int widest_leaf<leaf<T, Rank, Space>> = sizeof(T);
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
