// A matrix applied along one axis.
#pragma once

#include <plait/detail/blas/contract.hpp>

namespace plait::detail {

/// Its children are the matrix and what it is applied to.
struct apply_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  int axis;
};

inline bool same_object(const apply_op& a, const apply_op& b) { return a.axis == b.axis; }

template <class Node>
concept apply_node = has_op<Node, apply_op>;

template <class Matrix, class Input>
auto make_apply(const char* name, const Matrix& matrix, const Input& input, int axis) {
  using T = typename matrix_product<value_of<Matrix>, value_of<Input>>::type;
  auto shape = input.shape;
  shape[axis] = matrix.shape[0];
  check_shape(name, shape);
  return converted<T>(make_node<compute_t<T>>(apply_op{name, axis}, shape, matrix, input));
}

}  // namespace plait::detail
