// Arithmetic, element by element. Operands broadcast and types promote as in NumPy 2; shapes that do not
// broadcast throw shape_error, and an integer scalar that does not fit its array's type throws value_error.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/expression.hpp>

namespace plait {

namespace detail {

/// Operands of which at least one is an expression, so that plain numbers keep their own operators.
template <class... Es>
concept operands = (operand<Es> && ...) && (expression<Es> || ...);

template <class A, class B = A>
consteval auto common_element() {
  static_assert(number<element_t<A>> && number<element_t<B>>,
                "plait: a zip has no arithmetic; use its fields");
  if constexpr (expression<A> == expression<B>) {
    return std::type_identity<promote_t<element_t<A>, element_t<B>>>{};
  } else if constexpr (expression<A>) {
    return std::type_identity<promote_scalar_t<element_t<A>, B>>{};
  } else {
    return std::type_identity<promote_scalar_t<element_t<B>, A>>{};
  }
}

/// The type that an operation on these operands is done in.
template <class... Es>
using common_element_t = typename decltype(common_element<Es...>())::type;

/// `F` of the operands, each first made a T.
template <class F, class T, class... Es>
auto elementwise_as(const char* name, const Es&... es) {
  return expr(broadcast_and_map(name, promoted_fn<T, F>{}, operand_node<T>(name, es)...));
}

template <class F, class... Es>
auto elementwise(const char* name, const Es&... es) {
  return elementwise_as<F, common_element_t<Es...>>(name, es...);
}

/// `destination = result`, without the new shape that an array could otherwise take.
template <class Destination, class Result>
Destination&& update(const char* name, Destination&& destination, const Result& result) {
  static_assert(writable<Destination>, "plait: the left side of this assignment is read-only");
  if constexpr (writable<Destination>) assign(name, node_of(destination), node_of(result));
  return std::forward<Destination>(destination);
}

}  // namespace detail

/// `f` of the operands' elements. For device space, mark `f` with PLAIT_FN.
template <std::copy_constructible F, class... Es>
  requires detail::operands<Es...>
auto map(F f, const Es&... es) {
  static_assert(std::invocable<const F&, const detail::element_t<Es>&...>,
                "plait: map's function must take one element of each operand");
  return expr(detail::broadcast_and_map("map", std::move(f), detail::operand_node<Es>("map", es)...));
}

/// The elements as T. Integers wrap; a real number is truncated and saturates, and NaN gives 0.
template <detail::number T, expression E>
auto cast(const E& e) {
  return expr(detail::converted<T>(detail::node_of(e)));
}

template <expression E>
auto operator+(const E& e) {
  return expr(detail::node_of(e));
}

template <expression E>
auto operator-(const E& e) {
  return detail::elementwise<detail::negate_fn>("negative", e);
}

/// Integer overflow wraps, here and in all other arithmetic.
template <class A, class B>
  requires detail::operands<A, B>
auto operator+(const A& a, const B& b) {
  return detail::elementwise<detail::add_fn>("add", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto operator-(const A& a, const B& b) {
  return detail::elementwise<detail::subtract_fn>("subtract", a, b);
}

/// Element by element, also for matrices.
template <class A, class B>
  requires detail::operands<A, B>
auto operator*(const A& a, const B& b) {
  return detail::elementwise<detail::multiply_fn>("multiply", a, b);
}

/// Integers truncate as in C++, and give 0 for a divisor of 0.
template <class A, class B>
  requires detail::operands<A, B>
auto operator/(const A& a, const B& b) {
  return detail::elementwise<detail::divide_fn>("divide", a, b);
}

/// For integers, what `/` leaves over, and 0 for a divisor of 0. For reals, NumPy's remainder.
template <class A, class B>
  requires detail::operands<A, B>
auto operator%(const A& a, const B& b) {
  return detail::elementwise<detail::remainder_fn>("remainder", a, b);
}

// Compound assignment never reshapes: the right side must broadcast to the left.

template <expression A, operand B>
A&& operator+=(A&& a, const B& b) {
  return detail::update("add", std::forward<A>(a), a + b);
}

template <expression A, operand B>
A&& operator-=(A&& a, const B& b) {
  return detail::update("subtract", std::forward<A>(a), a - b);
}

template <expression A, operand B>
A&& operator*=(A&& a, const B& b) {
  return detail::update("multiply", std::forward<A>(a), a * b);
}

template <expression A, operand B>
A&& operator/=(A&& a, const B& b) {
  return detail::update("divide", std::forward<A>(a), a / b);
}

template <expression A, operand B>
A&& operator%=(A&& a, const B& b) {
  return detail::update("remainder", std::forward<A>(a), a % b);
}

}  // namespace plait
