// The node of a reduction.
#pragma once

#include <plait/detail/expr/same_values.hpp>
#include <plait/detail/reduce/reducers.hpp>

namespace plait::detail {

/// The node has its input's other axes, or all of them with these of extent 1.
template <class Reducer, int Count>
struct reduce_op {
  static constexpr node_role role = node_role::staged;
  static constexpr int reduced = Count;
  const char* name;
  Reducer reducer;
  vec<int, Count> axes;  // in ascending order

  [[nodiscard]] std::string options() const {
    return Count == 1 ? join("axis ", axes[0]) : join("axes ", axes);
  }
};

template <class Reducer, int Count>
bool same_object(const reduce_op<Reducer, Count>& a, const reduce_op<Reducer, Count>& b) {
  return a.axes == b.axes && same_object(a.reducer, b.reducer);
}

template <class Node>
concept reduce_node = requires { Node::op_type::reduced; };

}  // namespace plait::detail
