// The node of a scan.
#pragma once

#include <plait/detail/expr/same_values.hpp>

namespace plait::detail {

template <class F>
struct scan_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  F f;
  int scanned;  // the axis

  [[nodiscard]] std::string options() const { return join("axis ", scanned); }
};

template <class F>
bool same_object(const scan_op<F>& a, const scan_op<F>& b) {
  return a.scanned == b.scanned && same_object(a.f, b.f);
}

template <class Node>
concept scan_node = requires { Node::op_type::scanned; };

}  // namespace plait::detail
