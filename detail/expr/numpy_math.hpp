// The functions of numbers that NumPy has and <cmath> lacks.
#pragma once

#include <plait/detail/expr/math.hpp>

namespace plait::detail {

struct self_product_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& x) const {
    return multiply_fn{}(x, x);
  }
};

struct sign_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& x) const {
    if constexpr (complex_number<T>) {
      // Scaling by the larger part keeps the magnitude in range. An infinite part is then 1, and a finite one beside it 0.
      const auto size = maximum_fn{}(std::fabs(x.real()), std::fabs(x.imag()));
      const auto scaled = [size](auto part) { return is_infinite(part) ? sign_fn{}(part) : part / size; };
      const T z(scaled(x.real()), scaled(x.imag()));
      return size == 0 ? T{} : T(z.real() / abs_fn{}(z), z.imag() / abs_fn{}(z));
    } else if constexpr (std::is_unsigned_v<T>) {
      return x != T{0};
    } else {
      return is_nan(x) ? x : static_cast<T>(int{x > 0} - int{x < 0});
    }
  }
};

struct logaddexp_fn {
  static constexpr bool is_costly = true;

  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    static_assert(!complex_number<T>, "plait: this function does not take complex numbers");
    const T gap = a == b ? T{0} : -std::fabs(a - b);  // equal infinities have no difference
    return maximum_fn{}(a, b) + math_fn<fn::log1p>{}(math_fn<fn::exp>{}(gap));
  }
};

/// A real quotient goes with remainder_fn, so 1 // 0.1 is 9.
struct floor_divide_fn {
  static constexpr bool is_costly = true;

  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    static_assert(!complex_number<T>, "plait: this function does not take complex numbers");
    if constexpr (std::integral<T>) {
      const bool was_rounded_up = remainder_fn{}(a, b) != T{0} && is_negative(a) != is_negative(b);
      return static_cast<T>(divide_fn{}(a, b) - T{was_rounded_up});
    } else {
      if (b == 0) return a / b;
      const T rest = cuda::std::fmod(a, b);
      const T quotient = cuda::std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? T{1} : T{0});
      return quotient == 0 ? cuda::std::copysign(T{0}, a / b) : quotient;
    }
  }
};

}  // namespace plait::detail
