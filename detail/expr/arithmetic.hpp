// Arithmetic on two values of one type, with the same defined result in both spaces.
#pragma once

#include <plait/detail/core/convert.hpp>

namespace plait::detail {

/// Signed overflow is undefined, and narrow unsigned types promote to int; this type wraps.
template <class T>
using wrapping_t = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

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

struct subtract_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    static_assert(!std::same_as<T, bool>,
                  "plait: bool arrays cannot be subtracted; use != or cast them first");
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<wrapping_t<T>>(a) - static_cast<wrapping_t<T>>(b));
    } else {
      return a - b;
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

/// The product is rounded before it is used, so what an expression is fused with never changes its bits.
struct multiply_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      return static_cast<T>(static_cast<wrapping_t<T>>(a) * static_cast<wrapping_t<T>>(b));
    } else if constexpr (complex_number<T>) {
      const multiply_fn times;
      return T(times(a.real(), b.real()) - times(a.imag(), b.imag()),
               times(a.real(), b.imag()) + times(a.imag(), b.real()));
#ifdef __CUDA_ARCH__
    } else if constexpr (std::same_as<T, float>) {
      return __fmul_rn(a, b);
    } else if constexpr (std::same_as<T, double>) {
      return __dmul_rn(a, b);
#endif
    } else {
      return a * b;
    }
  }
};

/// Integers truncate. Division by zero gives 0, and the lowest value over -1 wraps to itself.
struct divide_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    if constexpr (std::integral<T>) {
      if constexpr (std::is_signed_v<T>) {
        if (b == -1) return negate_fn{}(a);
      }
      return b == 0 ? T{0} : static_cast<T>(a / b);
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

/// `F` on arguments that are first made T. 16-bit reals are computed in float and rounded once.
template <class T, class F>
struct promoted_fn {
  template <class... Args>
  PLAIT_INLINE auto operator()(const Args&... args) const {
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
