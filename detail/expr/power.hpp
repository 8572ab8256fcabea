// Powers. Small whole ones are products.
#pragma once

#include <plait/detail/expr/math.hpp>

namespace plait::detail {

template <class T, std::unsigned_integral Count>
PLAIT_INLINE T power_by_squaring(T base, Count count) {
  if (count == 0) return T{1};
  for (; count % 2 == 0; count /= 2) base = multiply_fn{}(base, base);
  T power = base;
  while ((count /= 2) > 0) {
    base = multiply_fn{}(base, base);
    if (count % 2 == 1) power = multiply_fn{}(power, base);
  }
  return power;
}

/// As in NumPy, small whole powers are products. The logarithm would blur parts that are exactly 0.
template <complex_number T>
PLAIT_INLINE T complex_pow(const T& base, const T& exponent) {
  using real = part_t<T>;
  const real count = std::fabs(exponent.real());
  if (exponent == T(0)) return T(1);
  if (base == T(0) && exponent.real() > 0) return T(0);
  if (exponent.imag() == 0 && count < 100 && count == std::trunc(count)) {
    const T power = power_by_squaring(base, static_cast<unsigned>(count));
    if (is_finite(power) && exponent.real() > 0) return power;
    if (is_finite(power) && larger_part(power) >= cuda::std::numeric_limits<real>::min())
      return divide_complex(T(1), power);
  }
  const T logarithm = complex_log<false>(base);
  const T product = multiply_fn{}(exponent, logarithm);
  if (std::fabs(product.real()) < 80) {  // far from overflow, and finite
    const real size = std::exp(product.real());
    return {rounded_product(size, std::cos(product.imag())), rounded_product(size, std::sin(product.imag()))};
  }
  return complex_function<fn::exp>(exponent * logarithm);
}

struct pow_fn {
  static constexpr bool is_costly = true;

  template <class T>
  PLAIT_INLINE T operator()(T base, T exponent) const {
    if constexpr (std::integral<T>) {
      // A negative power is 1 over the positive one, truncated.
      if (is_negative(exponent) && abs_fn{}(base) != T{1}) return T{0};
      return power_by_squaring(base, static_cast<wrapping_t<T>>(exponent));
    } else if constexpr (complex_number<T>) {
      return complex_pow(base, exponent);
    } else {
      return std::pow(base, exponent);
    }
  }
};

/// A power whose exponent is the same everywhere. A small whole one is a few products, within 7 ulps.
template <class T>
struct uniform_pow_fn {
  using wide = compute_t<T>;
  int count = 0;  // the exponent, or 0 if it is not such

  explicit uniform_pow_fn(double exponent) {
    if (exponent >= (std::integral<T> ? 0 : -4) && exponent <= 8 && exponent == std::trunc(exponent))
      count = static_cast<int>(exponent);
  }

  template <class Base>
  PLAIT_INLINE T operator()(const Base& base, const T& exponent) const {
    return of_packets(packet<Base, 1>{base}, packet<T, 1>{exponent})[0];
  }

  template <class Base, int Width>
  PLAIT_INLINE packet<T, Width> of_packets(const packet<Base, Width>& bases,
                                           const packet<T, Width>& exponents) const {
    packet<wide, Width> x;
    const auto each = [&](auto& lanes, const auto& value_of) {
      PLAIT_UNROLL
      for (int k = 0; k < Width; ++k) lanes[k] = value_of(k);
    };
    each(x, [&](int k) { return convert<wide>(convert<T>(bases[k])); });
    if (count == 0) each(x, [&](int k) { return pow_fn{}(x[k], convert<wide>(exponents[k])); });
    if (count < 0) each(x, [&](int k) { return divide_fn{}(wide{1}, x[k]); });

    // From the second highest bit of the count down: square, and multiply if it is set.
    packet<wide, Width> power = x;
    const int size = count < 0 ? -count : count;
    PLAIT_UNROLL
    for (int bit = 4; bit > 0; bit /= 2) {
      if (size < 2 * bit) continue;
      each(power, [&](int k) { return multiply_fn{}(power[k], power[k]); });
      if ((size & bit) != 0) each(power, [&](int k) { return multiply_fn{}(power[k], x[k]); });
    }
    packet<T, Width> results;
    each(results, [&](int k) { return convert<T>(power[k]); });
    return results;
  }
};

template <class T>
inline constexpr bool takes_packets<uniform_pow_fn<T>> = true;

}  // namespace plait::detail
