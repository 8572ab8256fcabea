// The node of a sweep. Its children are the input, and the first carries, broadcast along the swept axis.
#pragma once

#include <plait/detail/expr/same_values.hpp>

namespace plait::detail {

/// A user's function that is given each field by itself, and whose result is rounded to the carry's type.
template <class Carry, class F>
struct sweep_step {
  F f;

  template <class In>
  PLAIT_INLINE Carry operator()(const Carry& carry, const In& cell) const {
    return call(carry, cell, field_indices<In>{});
  }

 private:
  template <class In, int... K>
  PLAIT_INLINE Carry call(const Carry& carry, const In& cell,
                          std::integer_sequence<int, K...> /*fields*/) const {
    return convert<Carry>(f(carry, field<K>(cell)...));
  }
};

template <class F>
struct sweep_op {
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "sweep";
  F f;
  int swept;  // the axis
  bool is_backwards = false;

  [[nodiscard]] std::string options() const {
    return join("axis ", swept, is_backwards ? ", backwards" : "");
  }
};

template <class F>
bool same_operation(const sweep_op<F>& a, const sweep_op<F>& b, bool are_copies) {
  return a.swept == b.swept && a.is_backwards == b.is_backwards && (are_copies || same_object(a.f, b.f));
}

template <class Node>
concept sweep_node = has_op<Node, sweep_op<decltype(Node::op_type::f)>>;

template <class Space, sweep_node Sweep>
auto step_in(const Sweep& sweep) {
  return sweep_step<value_of<Sweep>, function_in<Space, decltype(sweep.op.f)>>{{sweep.op.f}};
}

}  // namespace plait::detail
