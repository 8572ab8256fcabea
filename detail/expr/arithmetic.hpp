// Arithmetic on two values of one type, with the same defined result in both spaces.
#pragma once

#include <plait/detail/core/convert.hpp>

#include <cmath>

namespace plait::detail {

/// Signed overflow is undefined, and narrow unsigned types promote to int; this type wraps.
template <class T>
using wrapping_t = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

// Compilers fuse a product into the sum that uses it, and then what an expression is fused with would change its bits.
// g++ does so across statements wherever the CPU has the instruction, and has no way to forbid it that leaves a loop
// vectorised. But it does not fuse what is a fused multiply-add already. clang++ fuses only within one expression.
#if !defined(__CUDA_ARCH__) && defined(__FP_FAST_FMA)
inline constexpr bool host_fuses = true;
#else
inline constexpr bool host_fuses = false;
#endif

template <std::floating_point T>
PLAIT_INLINE T rounded_product(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  return host_fuses ? std::fma(a, b, -T{0}) : a * b;
#endif
}

template <std::floating_point T>
PLAIT_INLINE T rounded_sum(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) {
    return __fadd_rn(a, b);
  } else {
    return __dadd_rn(a, b);
  }
#else
  return host_fuses ? std::fma(a, T{1}, b) : a + b;
#endif
}

/// The addition inside a sum, whose order and rounding are not fixed anyway.
struct add_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<wrapping_t<T>>(a) + static_cast<wrapping_t<T>>(b));
    } else {
      return a + b;
    }
  }
};

/// The addition of `+`, which is rounded by itself even after a user's function that ends in a product.
struct plus_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      return add_fn{}(a, b);
    } else if constexpr (complex_number<T>) {
      return T(rounded_sum(a.real(), b.real()), rounded_sum(a.imag(), b.imag()));
    } else {
      return rounded_sum(a, b);
    }
  }
};

struct subtract_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    static_assert(!std::same_as<T, bool>,
                  "plait: bool arrays cannot be subtracted; use != or cast them first");
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<wrapping_t<T>>(a) - static_cast<wrapping_t<T>>(b));
    } else {
      return plus_fn{}(a, -b);
    }
  }
};

struct negate_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a) const {
    static_assert(!std::same_as<T, bool>, "plait: a bool array cannot be negated; use ! or cast it first");
    if constexpr (std::integral<T>) {
      return subtract_fn{}(T{0}, a);
    } else {
      return -a;
    }
  }
};

struct multiply_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<wrapping_t<T>>(a) * static_cast<wrapping_t<T>>(b));
    } else if constexpr (complex_number<T>) {
      return T(rounded_product(a.real(), b.real()) - rounded_product(a.imag(), b.imag()),
               rounded_product(a.real(), b.imag()) + rounded_product(a.imag(), b.real()));
    } else {
      return rounded_product(a, b);
    }
  }
};

template <std::floating_point T>
PLAIT_INLINE T larger_part(const cuda::std::complex<T>& z) {
  return greater_of(std::fabs(z.real()), std::fabs(z.imag()));
}

/// Smith's division (1962), with the scaling of Baudin and Smith (2012) at both ends of the range. A real divisor
/// divides each part exactly as it would alone.
template <std::floating_point T>
PLAIT_INLINE cuda::std::complex<T> divide_complex(const cuda::std::complex<T>& z,
                                                  const cuda::std::complex<T>& w) {
  using limits = cuda::std::numeric_limits<T>;
  const auto scale_for = [](const cuda::std::complex<T>& x) {
    const T size = larger_part(x);
    constexpr T growth = 1 / (limits::epsilon() * limits::epsilon());
    return size >= limits::max() / 2                  ? vec<T, 2>{0.5, 2}
           : size < limits::min() / limits::epsilon() ? vec<T, 2>{growth, 1 / growth}
                                                      : vec<T, 2>{1, 1};
  };
  const vec<T, 2> above = scale_for(z);
  const vec<T, 2> below = scale_for(w);
  // Multiplying both by -i, if need be, puts the divisor's larger part first.
  const bool turned = std::fabs(w.imag()) > std::fabs(w.real());
  const T a = (turned ? z.imag() : z.real()) * above[0];
  const T b = (turned ? -z.real() : z.imag()) * above[0];
  const T c = (turned ? w.imag() : w.real()) * below[0];
  const T d = (turned ? -w.real() : w.imag()) * below[0];
  const T ratio = d / c;
  const T divisor = c + rounded_product(d, ratio);
  const T x = (a + rounded_product(b, ratio)) / divisor;
  const T y = (b - rounded_product(a, ratio)) / divisor;
  if (is_nan(x) && is_nan(y)) return z / w;  // libcu++ has C's rules for zeros and infinities
  return {rounded_product(x, above[1] * below[0]), rounded_product(y, above[1] * below[0])};
}

/// Integers truncate. Division by zero gives 0, and the lowest value over -1 wraps to itself.
struct divide_fn {
  static constexpr bool is_costly = true;

  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      if constexpr (std::is_signed_v<T>) {
        if (b == -1) return negate_fn{}(a);
      }
      return b == 0 ? T{0} : static_cast<T>(a / b);
    } else if constexpr (complex_number<T>) {
      return divide_complex(a, b);
    } else {
      return a / b;
    }
  }
};

/// An integer remainder goes with divide_fn. A real one takes the divisor's sign, as in NumPy.
struct remainder_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    static_assert(!complex_number<T>, "plait: complex numbers have no remainder");
    if constexpr (std::integral<T>) {
      if constexpr (std::is_signed_v<T>) {
        if (b == -1) return 0;
      }
      return b == 0 ? T{0} : static_cast<T>(a % b);
    } else {
      const T rest = cuda::std::fmod(a, b);
      if (rest == 0) return cuda::std::copysign(T{0}, b);
      return (rest < 0) != (b < 0) ? rest + b : rest;
    }
  }
};

#ifdef __CUDA_ARCH__
// A GPU has shorter ways to the same results for `__half`, which is not a complete type here.

template <class Half>
__device__ __forceinline__ Half of_halves(plus_fn /*f*/, Half a, Half b) {
  return __hadd_rn(a, b);
}

template <class Half>
__device__ __forceinline__ Half of_halves(subtract_fn /*f*/, Half a, Half b) {
  return __hsub_rn(a, b);
}

template <class Half>
__device__ __forceinline__ Half of_halves(multiply_fn /*f*/, Half a, Half b) {
  return __hmul_rn(a, b);
}

/// A quotient is halfway between two results, or at least 2^-23 of itself away from that. So one correction is enough, and
/// there is no branch. The residual is NaN where an operand is 0 or infinite and the estimate is right already.
template <class Half>
__device__ __forceinline__ Half of_halves(divide_fn /*f*/, Half a, Half b) {
  const float x = convert<float>(a);
  const float y = convert<float>(b);
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(y));
  const float estimate = __fmul_rn(x, inverse);
  const float residual = __fmaf_rn(-estimate, y, x);
  return convert<Half>(std::fabs(residual) > 0 ? __fmaf_rn(residual, inverse, estimate) : estimate);
}
#endif

/// `F` on arguments that are first made T. 16-bit reals are computed in float and rounded once.
template <class T, class F>
struct promoted_fn {
  static constexpr bool is_cheap = !requires { F::is_costly; };

  template <class... Args>
  PLAIT_INLINE auto operator()(const Args&... args) const {
#ifdef __CUDA_ARCH__
    if constexpr (std::same_as<T, __half>) {
      if constexpr (requires { of_halves(F{}, convert<T>(args)...); })
        return of_halves(F{}, convert<T>(args)...);
    }
#endif
    const auto result = F{}(convert<compute_t<T>>(convert<T>(args))...);
    if constexpr (std::same_as<decltype(result), const compute_t<T>>) {
      return convert<T>(result);
    } else {
      return result;
    }
  }
};

/// total + a * b, rounded once where the hardware can.
template <class T>
PLAIT_INLINE T multiply_add(const T& a, const T& b, const T& total) {
  if constexpr (complex_number<T>) {
    return T(multiply_add(a.real(), b.real(), multiply_add(-a.imag(), b.imag(), total.real())),
             multiply_add(a.real(), b.imag(), multiply_add(a.imag(), b.real(), total.imag())));
#ifdef __CUDA_ARCH__
  } else if constexpr (std::floating_point<T>) {
    return fma(a, b, total);
#endif
  } else if constexpr (std::floating_point<T> && host_fuses) {
    return std::fma(a, b, total);
  } else {
    return add_fn{}(total, multiply_fn{}(a, b));
  }
}

/// `value` added up `times` times. A real factor keeps a complex infinity from turning into NaN.
template <class T>
PLAIT_INLINE T repeated(const T& value, index_t times) {
  if constexpr (complex_number<T>) {
    return value * convert<typename T::value_type>(times);
  } else {
    return multiply_fn{}(value, convert<T>(times));
  }
}

}  // namespace plait::detail
