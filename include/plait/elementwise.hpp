// Functions of single elements. Operands broadcast and types promote as in NumPy 2; shapes that do not
// broadcast throw shape_error, and an integer scalar that does not fit its array's type throws value_error.
#pragma once

#include <plait/detail/expr/logic.hpp>
#include <plait/expression.hpp>

namespace plait {

namespace detail {

/// Operands of which at least one is an expression, so that plain numbers keep their own operators.
template <class... Es>
concept operands = (operand<Es> && ...) && (expression<Es> || ...);

/// An operand as promotion sees it. A C++ scalar is weak: it widens only the kind of what it meets.
template <class T, bool Weak>
struct promotable {
  using type = typename arithmetic<T>::type;

  template <class U, bool OtherWeak>
  auto operator|(promotable<U, OtherWeak> /*other*/) const {
    if constexpr (Weak == OtherWeak && (!Weak || kind_of<T> == kind_of<U>)) {
      return promotable<promote_t<T, U>, Weak>{};
    } else if constexpr (Weak == OtherWeak) {
      return promotable<std::conditional_t<(kind_of<T> > kind_of<U>), T, U>, true>{};
    } else {
      return promotable<std::conditional_t<Weak, promote_scalar_t<U, T>, promote_scalar_t<T, U>>, false>{};
    }
  }
};

/// The type that an operation on these operands is done in.
template <class... Es>
using common_element_t = typename decltype((... | promotable<element_t<Es>, !expression<Es>>{}))::type;

/// The same for operands that are only chosen among, which may be structs of one type.
template <class... Es>
consteval auto chosen_type() {
  using last = typename decltype((std::type_identity<element_t<Es>>{}, ...))::type;
  if constexpr (user_type<last> && (std::same_as<last, element_t<Es>> && ...)) {
    return std::type_identity<last>{};
  } else {
    return std::type_identity<common_element_t<Es...>>{};
  }
}

template <class... Es>
using chosen_t = typename decltype(chosen_type<Es...>())::type;

/// `F` of the operands, each first made a T.
template <class F, class T, class... Es>
auto elementwise_as(const char* name, const Es&... es) {
  return expr(broadcast_and_map(name, promoted_fn<T, F>{}, operand_node<T>(name, es)...));
}

template <class F, class... Es>
auto elementwise(const char* name, const Es&... es) {
  return elementwise_as<F, common_element_t<Es...>>(name, es...);
}

}  // namespace detail

/// `f` of the operands' elements. For device space, mark `f` with PLAIT_FN.
template <std::copy_constructible F, detail::any_value... Es>
  requires(expression<Es> || ...)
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

/// The nearest value that T holds. Halves round to the even integer, and NaN gives the integer 0.
template <detail::number T, expression E>
auto saturate_cast(const E& e) {
  static_assert(!detail::complex_number<T> && !detail::complex_number<typename E::value_type>,
                "plait: saturate_cast does not take complex numbers");
  return expr(detail::broadcast_and_map("saturate_cast", detail::saturate_fn<T>{}, detail::node_of(e)));
}

/// The lesser of each pair, or NaN if either is.
template <class A, class B>
  requires detail::operands<A, B>
auto minimum(const A& a, const B& b) {
  return detail::elementwise<detail::minimum_fn>("minimum", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto maximum(const A& a, const B& b) {
  return detail::elementwise<detail::maximum_fn>("maximum", a, b);
}

/// minimum(maximum(e, low), high).
template <class E, class Low, class High>
  requires detail::operands<E, Low, High>
auto clamp(const E& e, const Low& low, const High& high) {
  return detail::elementwise<detail::clamp_fn>("clamp", e, low, high);
}

/// The same in the form of std::clamp, so that it is the better match where argument lookup finds both.
template <expression E>
auto clamp(const E& e, const E& low, const E& high) {
  return detail::elementwise<detail::clamp_fn>("clamp", e, low, high);
}

/// `a` where `condition` is not 0, and `b` elsewhere. Both are evaluated everywhere.
template <operand Condition, detail::any_value A, detail::any_value B>
  requires expression<Condition> || expression<A> || expression<B>
auto where(const Condition& condition, const A& a, const B& b) {
  using T = detail::chosen_t<A, B>;
  return expr(detail::broadcast_and_map(
      "where", detail::where_fn<T>{}, detail::operand_node<Condition>("where", condition),
      detail::operand_node<T>("where", a), detail::operand_node<T>("where", b)));
}

}  // namespace plait
