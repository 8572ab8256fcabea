// The functions of <cmath>, as objects that either space can call. Their parameters are not `auto`: with clang++
// as its host compiler, nvcc takes such a function for one of the host, and drops the call.
#pragma once

#include <plait/detail/expr/logic.hpp>

#include <cmath>

namespace plait::detail {

// Of real or complex numbers.

struct sqrt_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::sqrt(x);
  }
};
struct exp_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::exp(x);
  }
};
struct log_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::log(x);
  }
};
struct log10_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::log10(x);
  }
};
struct sin_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::sin(x);
  }
};
struct cos_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::cos(x);
  }
};
struct tan_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::tan(x);
  }
};
struct asin_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::asin(x);
  }
};
struct acos_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::acos(x);
  }
};
struct atan_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::atan(x);
  }
};
struct sinh_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::sinh(x);
  }
};
struct cosh_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::cosh(x);
  }
};
struct tanh_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::tanh(x);
  }
};
struct asinh_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::asinh(x);
  }
};
struct acosh_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::acosh(x);
  }
};
struct atanh_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return cuda::std::atanh(x);
  }
};

struct rsqrt_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& x) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::same_as<T, float>) return ::rsqrtf(x);
#endif
    return T(1) / cuda::std::sqrt(x);
  }
};

// Of real numbers.

struct cbrt_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::cbrt(x);
  }
};
struct exp2_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::exp2(x);
  }
};
struct expm1_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::expm1(x);
  }
};
struct log2_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::log2(x);
  }
};
struct log1p_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::log1p(x);
  }
};
struct logb_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::logb(x);
  }
};
struct erf_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::erf(x);
  }
};
struct erfc_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::erfc(x);
  }
};
struct tgamma_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::tgamma(x);
  }
};
struct lgamma_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::lgamma(x);
  }
};
struct fabs_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::fabs(x);
  }
};
struct floor_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::floor(x);
  }
};
struct ceil_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::ceil(x);
  }
};
struct trunc_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::trunc(x);
  }
};
struct round_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::round(x);
  }
};
struct rint_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::rint(x);
  }
};
struct nearbyint_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::nearbyint(x);
  }
};
struct signbit_fn {
  template <class X>
  PLAIT_INLINE auto operator()(X x) const {
    return std::signbit(x);
  }
};
struct atan2_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::atan2(x, y);
  }
};
struct hypot_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::hypot(x, y);
  }
};
struct copysign_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::copysign(x, y);
  }
};
struct nextafter_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::nextafter(x, y);
  }
};
struct fdim_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::fdim(x, y);
  }
};
struct fmin_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::fmin(x, y);
  }
};
struct fmax_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::fmax(x, y);
  }
};
struct fmod_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::fmod(x, y);
  }
};
struct ieee_remainder_fn {
  template <class X, class Y>
  PLAIT_INLINE auto operator()(X x, Y y) const {
    return std::remainder(x, y);
  }
};
struct fma_fn {
  template <class X, class Y, class Z>
  PLAIT_INLINE auto operator()(X x, Y y, Z z) const {
    return std::fma(x, y, z);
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
  template <class T>
  PLAIT_INLINE bool operator()(const T& x) const {
    if constexpr (complex_number<T>) {
      return (*this)(x.real()) || (*this)(x.imag());
    } else if constexpr (std::floating_point<T>) {
      return cuda::std::isinf(x);
    } else {
      return false;
    }
  }
};

struct isfinite_fn {
  template <class X>
  PLAIT_INLINE bool operator()(X x) const {
    return !is_nan(x) && !isinf_fn{}(x);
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

struct pow_fn {
  template <class T>
  PLAIT_INLINE T operator()(T base, T exponent) const {
    if constexpr (std::integral<T>) {
      // A negative power is 1 over the positive one, truncated.
      if (is_negative(exponent) && abs_fn{}(base) != T{1}) return T{0};
      T power{1};
      for (auto bits = static_cast<wrapping_t<T>>(exponent); bits > 0; bits >>= 1U) {
        if (bits % 2 == 1) power = multiply_fn{}(power, base);
        base = multiply_fn{}(base, base);
      }
      return power;
    } else if constexpr (complex_number<T>) {
      // libcu++ goes through the logarithm, which makes NaN of these.
      if (exponent == T(0)) return T(1);
      return base == T(0) && exponent.real() > 0 ? T(0) : cuda::std::pow(base, exponent);
    } else {
      return std::pow(base, exponent);
    }
  }
};

}  // namespace plait::detail
