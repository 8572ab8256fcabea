// Running sums and other scans. The input and the elementwise expression around a scan are fused into it.
// The result has the input's shape. An axis may count from the end; one out of range throws index_error.
#pragma once

#include <plait/detail/expr/reshape.hpp>
#include <plait/detail/scan/stage.hpp>
#include <plait/expression.hpp>

namespace plait {

namespace detail {

template <class T, class Input, class F, class Axis>
auto make_scan(const char* name, const Input& input, F f, Axis axis) {
  static_assert(Input::rank > 0, "plait: a scan along an axis needs an input that has one");
  return make_node<T>(scan_op<F>{name, std::move(f), to_axis(name, axis, Input::rank)}, input.shape,
                      converted<T>(input));
}

/// 16-bit reals are rounded only as they are stored.
template <class Op, class Input, class Axis>
auto accumulated(const char* name, const Input& input, Axis axis) {
  using result = sum_t<value_of<Input>>;
  return expr(converted<result>(make_scan<compute_t<result>>(name, input, Op{}, axis)));
}

}  // namespace detail

/// Each cell is `op` over the cells up to it along `axis`, in order, in the type that `op` returns.
/// `op` must be associative and have no side effects. For device space, mark it with PLAIT_FN.
template <expression E, std::copy_constructible Op, detail::integer Axis>
auto scan(const E& e, Op op, Axis axis) {
  using cell = typename E::value_type;
  static_assert(std::invocable<const Op&, const cell&, const cell&>,
                "plait: scan's function must take two elements");
  return expr(
      detail::make_scan<detail::result_of<Op, cell, cell>>("scan", detail::node_of(e), std::move(op), axis));
}

/// The running sum along `axis`. Integers give 64 bits. Real sums are the same in every run.
template <expression E, detail::integer Axis>
auto cumsum(const E& e, Axis axis) {
  return detail::accumulated<detail::add_fn>("cumsum", detail::node_of(e), axis);
}

/// The running sum of all cells in row-major order, as a vector.
template <expression E>
auto cumsum(const E& e) {
  return detail::accumulated<detail::add_fn>("cumsum", detail::flattened(detail::node_of(e)), 0);
}

/// The running product, in the same two forms.
template <expression E, detail::integer Axis, detail::nothing... None>
auto cumprod(const E& e, Axis axis, None... /*none*/) {
  return detail::accumulated<detail::multiply_fn>("cumprod", detail::node_of(e), axis);
}

template <expression E, detail::nothing... None>
auto cumprod(const E& e, None... /*none*/) {
  return detail::accumulated<detail::multiply_fn>("cumprod", detail::flattened(detail::node_of(e)), 0);
}

}  // namespace plait
