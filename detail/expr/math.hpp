// The functions of <cmath>, as objects that either space can call. Their parameters are not `auto`: with clang++
// as its host compiler, nvcc takes such a function for one of the host, and drops the call.
#pragma once

#include <plait/detail/expr/complex.hpp>
#include <plait/detail/expr/logic.hpp>
#include <plait/detail/expr/map.hpp>

#include <thrust/complex.h>

#include <cmath>
#include <numbers>

namespace plait::detail {

/// Their names. Being types, these also show in a kernel's name.
namespace fn {
struct sqrt;
struct rsqrt;
struct exp;
struct log;
struct log10;
struct sin;
struct cos;
struct tan;
struct asin;
struct acos;
struct atan;
struct sinh;
struct cosh;
struct tanh;
struct asinh;
struct acosh;
struct atanh;
struct cbrt;
struct exp2;
struct expm1;
struct log2;
struct log1p;
struct logb;
struct erf;
struct erfc;
struct tgamma;
struct lgamma;
struct fabs;
struct floor;
struct ceil;
struct trunc;
struct round;
struct rint;
struct nearbyint;
struct signbit;
struct atan2;
struct hypot;
struct copysign;
struct nextafter;
struct fdim;
struct fmin;
struct fmax;
struct fmod;
struct remainder;
struct fma;
}  // namespace fn

/// CUDA's own root has a branch for rare operands, 0 among them, so the lanes of a packet would wait for each other. This
/// has none, and the same bits: one step of Newton's method rounds correctly while the residual cannot underflow.
template <class T>
PLAIT_INLINE T square_root(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) {
    const bool is_tiny = x < 0x1p-100F;
    const float scaled = is_tiny ? x * 0x1p64F : x;
    float inverse = 0;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(scaled));
    const float guess = __fmul_rn(scaled, inverse);
    const float root = __fmaf_rn(__fmaf_rn(-guess, guess, scaled), 0.5F * inverse, guess);
    if (scaled == 0 || scaled == infinity_of<float>()) return scaled;
    return is_tiny ? __fmul_rn(root, 0x1p-32F) : root;
  }
#endif
  return std::sqrt(x);
}

template <std::floating_point T>
PLAIT_INLINE T reciprocal_root(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) return ::rsqrtf(x);
#endif
  return 1 / std::sqrt(x);
}

template <class F, std::floating_point T, class... Rest>
PLAIT_INLINE auto real_function(T x, [[maybe_unused]] Rest... rest) {
  if constexpr (std::same_as<F, fn::rsqrt>) return reciprocal_root(x);
  if constexpr (std::same_as<F, fn::sqrt>) return square_root(x);
  if constexpr (std::same_as<F, fn::exp>) return std::exp(x);
  if constexpr (std::same_as<F, fn::log>) return std::log(x);
  if constexpr (std::same_as<F, fn::log10>) return std::log10(x);
  if constexpr (std::same_as<F, fn::sin>) return std::sin(x);
  if constexpr (std::same_as<F, fn::cos>) return std::cos(x);
  if constexpr (std::same_as<F, fn::tan>) return std::tan(x);
  if constexpr (std::same_as<F, fn::asin>) return std::asin(x);
  if constexpr (std::same_as<F, fn::acos>) return std::acos(x);
  if constexpr (std::same_as<F, fn::atan>) return std::atan(x);
  if constexpr (std::same_as<F, fn::sinh>) return std::sinh(x);
  if constexpr (std::same_as<F, fn::cosh>) return std::cosh(x);
  if constexpr (std::same_as<F, fn::tanh>) return std::tanh(x);
  if constexpr (std::same_as<F, fn::asinh>) return std::asinh(x);
  if constexpr (std::same_as<F, fn::acosh>) return std::acosh(x);
  if constexpr (std::same_as<F, fn::atanh>) return std::atanh(x);
  if constexpr (std::same_as<F, fn::cbrt>) return std::cbrt(x);
  if constexpr (std::same_as<F, fn::exp2>) return std::exp2(x);
  if constexpr (std::same_as<F, fn::expm1>) return std::expm1(x);
  if constexpr (std::same_as<F, fn::log2>) return std::log2(x);
  if constexpr (std::same_as<F, fn::log1p>) return std::log1p(x);
  if constexpr (std::same_as<F, fn::logb>) return std::logb(x);
  if constexpr (std::same_as<F, fn::erf>) return std::erf(x);
  if constexpr (std::same_as<F, fn::erfc>) return std::erfc(x);
  if constexpr (std::same_as<F, fn::tgamma>) return std::tgamma(x);
  if constexpr (std::same_as<F, fn::lgamma>) return std::lgamma(x);
  if constexpr (std::same_as<F, fn::fabs>) return std::fabs(x);
  if constexpr (std::same_as<F, fn::floor>) return std::floor(x);
  if constexpr (std::same_as<F, fn::ceil>) return std::ceil(x);
  if constexpr (std::same_as<F, fn::trunc>) return std::trunc(x);
  if constexpr (std::same_as<F, fn::round>) return std::round(x);
  if constexpr (std::same_as<F, fn::rint>) return std::rint(x);
  if constexpr (std::same_as<F, fn::nearbyint>) return std::nearbyint(x);
  if constexpr (std::same_as<F, fn::signbit>) return std::signbit(x);
  if constexpr (std::same_as<F, fn::atan2>) return std::atan2(x, rest...);
  if constexpr (std::same_as<F, fn::hypot>) return std::hypot(x, rest...);
  if constexpr (std::same_as<F, fn::copysign>) return std::copysign(x, rest...);
  if constexpr (std::same_as<F, fn::nextafter>) return std::nextafter(x, rest...);
  if constexpr (std::same_as<F, fn::fdim>) return std::fdim(x, rest...);
  if constexpr (std::same_as<F, fn::fmin>) return std::fmin(x, rest...);
  if constexpr (std::same_as<F, fn::fmax>) return std::fmax(x, rest...);
  if constexpr (std::same_as<F, fn::fmod>) return std::fmod(x, rest...);
  if constexpr (std::same_as<F, fn::remainder>) return std::remainder(x, rest...);
  if constexpr (std::same_as<F, fn::fma>) return std::fma(x, rest...);
}

template <class F, class T>
PLAIT_INLINE thrust::complex<T> thrust_function(const thrust::complex<T>& z) {
  if constexpr (std::same_as<F, fn::exp>) return thrust::exp(z);
  if constexpr (std::same_as<F, fn::sin>) return thrust::sin(z);
  if constexpr (std::same_as<F, fn::cos>) return thrust::cos(z);
  if constexpr (std::same_as<F, fn::tan>) return thrust::tan(z);
  if constexpr (std::same_as<F, fn::atan>) return thrust::atan(z);
  if constexpr (std::same_as<F, fn::sinh>) return thrust::sinh(z);
  if constexpr (std::same_as<F, fn::cosh>) return thrust::cosh(z);
  if constexpr (std::same_as<F, fn::tanh>) return thrust::tanh(z);
  if constexpr (std::same_as<F, fn::atanh>) return thrust::atanh(z);
}

template <class F, complex_number T>
PLAIT_INLINE T complex_function(const T& z) {
  if constexpr (std::same_as<F, fn::sqrt>) {
    return complex_sqrt(z);
  } else if constexpr (std::same_as<F, fn::rsqrt>) {
    return divide_complex(T(1), complex_sqrt(z));
  } else if constexpr (std::same_as<F, fn::log>) {
    return complex_log(z);
  } else if constexpr (std::same_as<F, fn::log10>) {
    return complex_log(z) * static_cast<part_t<T>>(0.43429448190325182765);
  } else if constexpr (std::same_as<F, fn::asin> || std::same_as<F, fn::acos>) {
    return complex_arc<std::same_as<F, fn::acos>>(z);
  } else if constexpr (std::same_as<F, fn::asinh>) {
    const T turned = complex_arc<false>(T(z.imag(), z.real()));
    return {turned.imag(), turned.real()};
  } else if constexpr (std::same_as<F, fn::acosh>) {
    const T turned = complex_arc<true>(z);
    return {std::fabs(turned.imag()), std::copysign(turned.real(), z.imag())};
  } else {
    const auto result = thrust_function<F>(thrust::complex<part_t<T>>(z.real(), z.imag()));
    return {result.real(), result.imag()};
  }
}

template <class F>
struct math_fn {
  static constexpr bool is_costly = true;

  template <class T, class... Rest>
  PLAIT_INLINE auto operator()(const T& x, const Rest&... rest) const {
    if constexpr (complex_number<T>) {
      return complex_function<F>(x);
    } else {
      return real_function<F>(x, rest...);
    }
  }
};

#ifdef __CUDA_ARCH__
/// The error of the hardware's own power of two is less than a hundredth of a `__half`'s last place.
template <class Half>
__device__ __forceinline__ Half of_halves(math_fn<fn::exp> /*f*/, Half x) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(convert<float>(x) * std::numbers::log2e_v<float>));
  return convert<Half>(power);
}
#endif

/// A 16-bit real has neighbours of its own, which are one apart as bits.
template <short_real T>
struct promoted_fn<T, math_fn<fn::nextafter>> {
  template <class A, class B>
  PLAIT_INLINE T operator()(const A& a, const B& b) const {
    const T from = convert<T>(a);
    const float x = convert<float>(from);
    const float y = convert<float>(convert<T>(b));
    if (is_nan(x) || is_nan(y)) return convert<T>(x + y);
    const int bits = copy_bits<std::uint16_t>(from);
    // Where subnormal floats are flushed, only the bits tell a small bfloat16 from 0.
    const auto in_order = [](int word) { return word >= 0x8000 ? 0x8000 - word : word; };
    const int here = in_order(bits);
    const int there = in_order(copy_bits<std::uint16_t>(convert<T>(b)));
    if (here == there) return convert<T>(b);
    const int next = here == 0                      ? (there < 0 ? 0x8001 : 1)
                     : (there > here) == (here > 0) ? bits + 1
                                                    : bits - 1;
    return copy_bits<T>(static_cast<std::uint16_t>(next));
  }
};

/// A sum that was first rounded to float could become a tie, and then be rounded the wrong way.
template <short_real T>
struct promoted_fn<T, math_fn<fn::fma>> {
  template <class A, class B, class C>
  PLAIT_INLINE T operator()(const A& a, const B& b, const C& c) const {
#ifdef __CUDA_ARCH__
    return __hfma(convert<T>(a), convert<T>(b), convert<T>(c));
#else
    // The product is exact. An inexact sum goes to its odd neighbour, which is never a tie (Boldo and Melquiond, 2008).
    const double product = convert<double>(convert<T>(a)) * convert<double>(convert<T>(b));
    const double term = convert<double>(convert<T>(c));
    const double sum = product + term;
    const double lost =
        std::fabs(product) > std::fabs(term) ? term - (sum - product) : product - (sum - term);
    const auto bits = copy_bits<std::uint64_t>(sum);
    if (lost == 0 || !is_finite(sum)) return convert<T>(sum);
    return convert<T>(copy_bits<double>(((lost < 0) == (sum < 0) ? bits : bits - 1) | 1U));
#endif
  }
};

struct ldexp_fn {
  template <class T, class Exponent>
  PLAIT_INLINE auto operator()(const T& x, const Exponent& exponent) const {
    return convert<T>(std::ldexp(convert<compute_t<T>>(x), saturate_fn<int>{}(exponent)));
  }
};

// Of any number.

struct isnan_fn {
  template <class X>
  PLAIT_INLINE bool operator()(X x) const {
    return is_nan(x);
  }
};

struct isinf_fn {
  template <class X>
  PLAIT_INLINE bool operator()(X x) const {
    return is_infinite(x);
  }
};

struct isfinite_fn {
  template <class X>
  PLAIT_INLINE bool operator()(X x) const {
    return is_finite(x);
  }
};

struct abs_fn {
  template <class T>
  PLAIT_INLINE auto operator()(const T& x) const {
    if constexpr (complex_number<T>) {
      return std::hypot(x.real(), x.imag());
    } else if constexpr (std::floating_point<T>) {
      return std::fabs(x);
    } else if constexpr (std::is_signed_v<T>) {
      return x < 0 ? negate_fn{}(x) : x;
    } else {
      return x;
    }
  }
};

struct real_fn {
  template <class T>
  PLAIT_INLINE auto operator()(const T& x) const {
    return convert<part_t<T>>(x);
  }
};

struct imag_fn {
  template <class T>
  PLAIT_INLINE part_t<T> operator()([[maybe_unused]] const T& x) const {
    if constexpr (complex_number<T>) {
      return x.imag();
    } else {
      return T{};
    }
  }
};

struct conj_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::conj(x);
  }
};

}  // namespace plait::detail
