// The functions of <cmath>, element by element, with their C++ meanings. Integers become `float`, or `double`
// from 32 bits on. The two spaces have their own mathematical libraries, which may differ in the last bits.
#pragma once

#include <plait/detail/expr/math.hpp>
#include <plait/elementwise.hpp>

namespace plait {

namespace detail {

template <class F, class... Es>
auto analytic(const char* name, const Es&... es) {
  return elementwise_as<F, inexact_t<common_element_t<Es...>>>(name, es...);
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

auto sqrt(const expression auto& e) { return detail::analytic<detail::sqrt_fn>("sqrt", e); }
auto rsqrt(const expression auto& e) { return detail::analytic<detail::rsqrt_fn>("rsqrt", e); }
auto exp(const expression auto& e) { return detail::analytic<detail::exp_fn>("exp", e); }
auto log(const expression auto& e) { return detail::analytic<detail::log_fn>("log", e); }
auto log10(const expression auto& e) { return detail::analytic<detail::log10_fn>("log10", e); }
auto sin(const expression auto& e) { return detail::analytic<detail::sin_fn>("sin", e); }
auto cos(const expression auto& e) { return detail::analytic<detail::cos_fn>("cos", e); }
auto tan(const expression auto& e) { return detail::analytic<detail::tan_fn>("tan", e); }
auto asin(const expression auto& e) { return detail::analytic<detail::asin_fn>("asin", e); }
auto acos(const expression auto& e) { return detail::analytic<detail::acos_fn>("acos", e); }
auto atan(const expression auto& e) { return detail::analytic<detail::atan_fn>("atan", e); }
auto sinh(const expression auto& e) { return detail::analytic<detail::sinh_fn>("sinh", e); }
auto cosh(const expression auto& e) { return detail::analytic<detail::cosh_fn>("cosh", e); }
auto tanh(const expression auto& e) { return detail::analytic<detail::tanh_fn>("tanh", e); }
auto asinh(const expression auto& e) { return detail::analytic<detail::asinh_fn>("asinh", e); }
auto acosh(const expression auto& e) { return detail::analytic<detail::acosh_fn>("acosh", e); }
auto atanh(const expression auto& e) { return detail::analytic<detail::atanh_fn>("atanh", e); }

// Of real numbers.

auto cbrt(const expression auto& e) { return detail::of_reals<detail::cbrt_fn>("cbrt", e); }
auto exp2(const expression auto& e) { return detail::of_reals<detail::exp2_fn>("exp2", e); }
auto expm1(const expression auto& e) { return detail::of_reals<detail::expm1_fn>("expm1", e); }
auto log2(const expression auto& e) { return detail::of_reals<detail::log2_fn>("log2", e); }
auto log1p(const expression auto& e) { return detail::of_reals<detail::log1p_fn>("log1p", e); }
auto logb(const expression auto& e) { return detail::of_reals<detail::logb_fn>("logb", e); }
auto erf(const expression auto& e) { return detail::of_reals<detail::erf_fn>("erf", e); }
auto erfc(const expression auto& e) { return detail::of_reals<detail::erfc_fn>("erfc", e); }
auto tgamma(const expression auto& e) { return detail::of_reals<detail::tgamma_fn>("tgamma", e); }
auto lgamma(const expression auto& e) { return detail::of_reals<detail::lgamma_fn>("lgamma", e); }
auto fabs(const expression auto& e) { return detail::of_reals<detail::fabs_fn>("fabs", e); }
auto signbit(const expression auto& e) { return detail::of_reals<detail::signbit_fn>("signbit", e); }

// To whole numbers; integers keep their type. `round` takes halves away from zero, and `rint` to even.

auto floor(const expression auto& e) { return detail::rounded<detail::floor_fn>("floor", e); }
auto ceil(const expression auto& e) { return detail::rounded<detail::ceil_fn>("ceil", e); }
auto trunc(const expression auto& e) { return detail::rounded<detail::trunc_fn>("trunc", e); }
auto round(const expression auto& e) { return detail::rounded<detail::round_fn>("round", e); }
auto rint(const expression auto& e) { return detail::rounded<detail::rint_fn>("rint", e); }
auto nearbyint(const expression auto& e) { return detail::rounded<detail::nearbyint_fn>("nearbyint", e); }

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

/// Integers give integers; a negative power of one is truncated, to 0, 1 or -1.
template <class A, class B>
  requires detail::operands<A, B>
auto pow(const A& base, const B& exponent) {
  return detail::elementwise<detail::pow_fn>("pow", base, exponent);
}

// Of several real numbers, which broadcast.

template <class A, class B>
  requires detail::operands<A, B>
auto atan2(const A& a, const B& b) {
  return detail::of_reals<detail::atan2_fn>("atan2", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto hypot(const A& a, const B& b) {
  return detail::of_reals<detail::hypot_fn>("hypot", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto copysign(const A& a, const B& b) {
  return detail::of_reals<detail::copysign_fn>("copysign", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto nextafter(const A& a, const B& b) {
  return detail::of_reals<detail::nextafter_fn>("nextafter", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fdim(const A& a, const B& b) {
  return detail::of_reals<detail::fdim_fn>("fdim", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fmin(const A& a, const B& b) {
  return detail::of_reals<detail::fmin_fn>("fmin", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fmax(const A& a, const B& b) {
  return detail::of_reals<detail::fmax_fn>("fmax", a, b);
}

template <class A, class B>
  requires detail::operands<A, B>
auto fmod(const A& a, const B& b) {
  return detail::of_reals<detail::fmod_fn>("fmod", a, b);
}

/// What the nearest multiple of `b` leaves over. NumPy's remainder is `%`.
template <class A, class B>
  requires detail::operands<A, B>
auto remainder(const A& a, const B& b) {
  return detail::of_reals<detail::ieee_remainder_fn>("remainder", a, b);
}

/// a * b + c, rounded once.
template <class A, class B, class C>
  requires detail::operands<A, B, C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::of_reals<detail::fma_fn>("fma", a, b, c);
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

}  // namespace plait
