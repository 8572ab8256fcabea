// The node of a reduction.
#pragma once

#include <plait/detail/expr/node.hpp>
#include <plait/detail/expr/reducers.hpp>

namespace plait::detail {

/// The node has its input's other axes, or all of them with these of extent 1.
template <class Reducer, int Count>
struct reduce_op {
  static constexpr role plays = role::staged;
  static constexpr int reduced = Count;
  const char* name;
  Reducer reducer;
  vec<int, Count> axes;  // in ascending order
};

template <class Node>
concept reduce_node = requires { Node::op_type::reduced; };

}  // namespace plait::detail
