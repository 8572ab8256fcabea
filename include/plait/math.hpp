// The functions of <cmath>, element by element, with their C++ meanings. Integers become `float`, or `double`
// from 32 bits on. The two spaces have their own mathematical libraries, which may differ in the last bits.
#pragma once

#include <plait/detail/expr/numpy_math.hpp>
#include <plait/detail/expr/power.hpp>
#include <plait/elementwise.hpp>

namespace plait {

namespace detail {

template <class F, class... Es>
auto analytic(const char* name, const Es&... es) {
  return elementwise_as<math_fn<F>, inexact_t<common_element_t<Es...>>>(name, es...);
}

template <class F, class... Es>
auto of_reals(const char* name, const Es&... es) {
  static_assert(!complex_number<common_element_t<Es...>>,
                "plait: this function does not take complex numbers");
  if constexpr (!complex_number<common_element_t<Es...>>) return analytic<F>(name, es...);
}

template <class F, class E>
auto rounded([[maybe_unused]] const char* name, const E& e) {
  if constexpr (std::integral<element_t<E>>) {
    return expr(node_of(e));
  } else {
    return of_reals<F>(name, e);
  }
}

}  // namespace detail

// Of real or complex numbers.

auto sqrt(const expression auto& e) { return detail::analytic<detail::fn::sqrt>("sqrt", e); }
auto rsqrt(const expression auto& e) { return detail::analytic<detail::fn::rsqrt>("rsqrt", e); }
auto exp(const expression auto& e) { return detail::analytic<detail::fn::exp>("exp", e); }
auto log(const expression auto& e) { return detail::analytic<detail::fn::log>("log", e); }
auto log10(const expression auto& e) { return detail::analytic<detail::fn::log10>("log10", e); }
auto sin(const expression auto& e) { return detail::analytic<detail::fn::sin>("sin", e); }
auto cos(const expression auto& e) { return detail::analytic<detail::fn::cos>("cos", e); }
auto tan(const expression auto& e) { return detail::analytic<detail::fn::tan>("tan", e); }
auto asin(const expression auto& e) { return detail::analytic<detail::fn::asin>("asin", e); }
auto acos(const expression auto& e) { return detail::analytic<detail::fn::acos>("acos", e); }
auto atan(const expression auto& e) { return detail::analytic<detail::fn::atan>("atan", e); }
auto sinh(const expression auto& e) { return detail::analytic<detail::fn::sinh>("sinh", e); }
auto cosh(const expression auto& e) { return detail::analytic<detail::fn::cosh>("cosh", e); }
auto tanh(const expression auto& e) { return detail::analytic<detail::fn::tanh>("tanh", e); }
auto asinh(const expression auto& e) { return detail::analytic<detail::fn::asinh>("asinh", e); }
auto acosh(const expression auto& e) { return detail::analytic<detail::fn::acosh>("acosh", e); }
auto atanh(const expression auto& e) { return detail::analytic<detail::fn::atanh>("atanh", e); }

// Of real numbers.

auto cbrt(const expression auto& e) { return detail::of_reals<detail::fn::cbrt>("cbrt", e); }
auto exp2(const expression auto& e) { return detail::of_reals<detail::fn::exp2>("exp2", e); }
auto expm1(const expression auto& e) { return detail::of_reals<detail::fn::expm1>("expm1", e); }
auto log2(const expression auto& e) { return detail::of_reals<detail::fn::log2>("log2", e); }
auto log1p(const expression auto& e) { return detail::of_reals<detail::fn::log1p>("log1p", e); }
auto logb(const expression auto& e) { return detail::of_reals<detail::fn::logb>("logb", e); }
auto erf(const expression auto& e) { return detail::of_reals<detail::fn::erf>("erf", e); }
auto erfc(const expression auto& e) { return detail::of_reals<detail::fn::erfc>("erfc", e); }
auto tgamma(const expression auto& e) { return detail::of_reals<detail::fn::tgamma>("tgamma", e); }
auto lgamma(const expression auto& e) { return detail::of_reals<detail::fn::lgamma>("lgamma", e); }
auto fabs(const expression auto& e) { return detail::of_reals<detail::fn::fabs>("fabs", e); }
auto signbit(const expression auto& e) { return detail::of_reals<detail::fn::signbit>("signbit", e); }

// To whole numbers; integers keep their type. `round` takes halves away from zero, and `rint` to even.

auto floor(const expression auto& e) { return detail::rounded<detail::fn::floor>("floor", e); }
auto ceil(const expression auto& e) { return detail::rounded<detail::fn::ceil>("ceil", e); }
auto trunc(const expression auto& e) { return detail::rounded<detail::fn::trunc>("trunc", e); }
auto round(const expression auto& e) { return detail::rounded<detail::fn::round>("round", e); }
auto rint(const expression auto& e) { return detail::rounded<detail::fn::rint>("rint", e); }
auto nearbyint(const expression auto& e) { return detail::rounded<detail::fn::nearbyint>("nearbyint", e); }

// Of any number, in its own type. The abs of a complex number is real.

auto abs(const expression auto& e) { return detail::elementwise<detail::abs_fn>("abs", e); }
auto isnan(const expression auto& e) { return detail::elementwise<detail::isnan_fn>("isnan", e); }
auto isinf(const expression auto& e) { return detail::elementwise<detail::isinf_fn>("isinf", e); }
auto isfinite(const expression auto& e) { return detail::elementwise<detail::isfinite_fn>("isfinite", e); }
auto real(const expression auto& e) { return detail::elementwise<detail::real_fn>("real", e); }
auto imag(const expression auto& e) { return detail::elementwise<detail::imag_fn>("imag", e); }

template <expression E>
auto conj(const E& e) {
  if constexpr (detail::complex_number<typename E::value_type>) {
    return detail::elementwise<detail::conj_fn>("conj", e);
  } else {
    return expr(detail::node_of(e));
  }
}

/// Integers give integers; a negative power of one is truncated, to 0, 1 or -1. An exponent that is a C++ number, and a whole
/// one from -4 to 8, is worked out by products.
template <class A, class B>
  requires detail::operands<A, B>
auto pow(const A& base, const B& exponent) {
  using T = detail::common_element_t<A, B>;
  if constexpr (expression<B> || detail::complex_number<T>) {
    return detail::elementwise<detail::pow_fn>("pow", base, exponent);
  } else {
    const auto constant = detail::operand_node<T>("pow", exponent);
    const detail::uniform_pow_fn<T> power(detail::convert<double>(constant.op.f.value));
    return expr(detail::broadcast_and_map("pow", power, detail::node_of(base), constant));
  }
}

// Of several real numbers, which broadcast.

template <class A, class B>
  requires detail::operands<A, B>
auto atan2(const A& a, const B& b) {
  return detail::of_reals<detail::fn::atan2>("atan2", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto hypot(const A& a, const B& b) {
  return detail::of_reals<detail::fn::hypot>("hypot", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto copysign(const A& a, const B& b) {
  return detail::of_reals<detail::fn::copysign>("copysign", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto nextafter(const A& a, const B& b) {
  return detail::of_reals<detail::fn::nextafter>("nextafter", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fdim(const A& a, const B& b) {
  return detail::of_reals<detail::fn::fdim>("fdim", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fmin(const A& a, const B& b) {
  return detail::of_reals<detail::fn::fmin>("fmin", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fmax(const A& a, const B& b) {
  return detail::of_reals<detail::fn::fmax>("fmax", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fmod(const A& a, const B& b) {
  return detail::of_reals<detail::fn::fmod>("fmod", a, b);
}

/// What the nearest multiple of `b` leaves over. NumPy's remainder is `%`.
template <class A, class B>
  requires detail::operands<A, B>
auto remainder(const A& a, const B& b) {
  return detail::of_reals<detail::fn::remainder>("remainder", a, b);
}

/// a * b + c, rounded once.
template <class A, class B, class C>
  requires detail::operands<A, B, C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::of_reals<detail::fn::fma>("fma", a, b, c);
}

/// a times 2 to the power of an integer.
template <class A, class B>
  requires detail::operands<A, B> && std::integral<detail::element_t<B>>
auto ldexp(const A& a, const B& exponent) {
  using real = detail::inexact_t<detail::element_t<A>>;
  return expr(detail::broadcast_and_map("ldexp", detail::ldexp_fn{},
                                        detail::converted<real>(detail::operand_node<real>("ldexp", a)),
                                        detail::operand_node<B>("ldexp", exponent)));
}

// NumPy's, beyond <cmath>.

template <expression E, detail::nothing... None>
auto square(const E& e, None... /*none*/) {
  return detail::elementwise<detail::self_product_fn>("square", e);
}

/// -1, 0 or 1, and NaN for NaN. A complex number is divided by its magnitude.
template <expression E, detail::nothing... None>
auto sign(const E& e, None... /*none*/) {
  return detail::elementwise<detail::sign_fn>("sign", e);
}

/// 1 / e, in the type of `e`: `true` is the 1 that promotes no type.
template <expression E, detail::nothing... None>
auto reciprocal(const E& e, None... /*none*/) {
  return detail::elementwise<detail::divide_fn>("divide", true, e);
}

/// log(exp(a) + exp(b)), which neither overflows nor vanishes on the way.
template <class A, class B, detail::nothing... None>
  requires detail::operands<A, B>
auto logaddexp(const A& a, const B& b, None... /*none*/) {
  return detail::elementwise_as<detail::logaddexp_fn, detail::inexact_t<detail::common_element_t<A, B>>>(
      "logaddexp", a, b);
}

/// Python's `a // b`. Integers give 0 for a divisor of 0.
template <class A, class B, detail::nothing... None>
  requires detail::operands<A, B>
auto floor_divide(const A& a, const B& b, None... /*none*/) {
  return detail::elementwise<detail::floor_divide_fn>("floor_divide", a, b);
}

}  // namespace plait
