// The complex functions for which neither libcu++ nor Thrust is right over the whole range. libcu++ goes through polar
// form and logarithms, which loses the small part of a result and overflows early. Thrust has FreeBSD's careful
// functions, and serves for the rest, but its root and logarithm lose the digits of subnormal numbers, and the many
// cases of its inverse sine and cosine divide a warp.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>

namespace plait::detail {

/// Kahan's root (1987): the larger part comes from a sum that cannot cancel, and the other from that.
template <std::floating_point T>
PLAIT_INLINE cuda::std::complex<T> complex_sqrt(const cuda::std::complex<T>& z) {
  using limits = cuda::std::numeric_limits<T>;
  if (is_infinite(z.imag())) return {std::fabs(z.imag()), z.imag()};
  const T size = larger_part(z);
  const T unit = size > limits::max() / 4 ? 2 : size < 2 * limits::min() ? limits::epsilon() : 1;
  const T scale = size > limits::max() / 4   ? T{0.25}
                  : size < 2 * limits::min() ? 1 / (limits::epsilon() * limits::epsilon())
                                             : 1;
  const T x = std::fabs(z.real()) * scale;
  const T large = std::sqrt((x + std::hypot(x, z.imag() * scale)) / 2) * unit;
  const T small = large == 0 ? 0 : std::fabs(z.imag()) / (2 * large);
  if (z.real() < 0) return {small, std::copysign(large, z.imag())};
  return {large, std::copysign(small, z.imag())};
}

/// log |z|. Near the unit circle it needs the digits of x^2 + y^2 - 1 that rounding the squares would lose,
/// unless only its absolute error matters.
template <bool Relative = true, std::floating_point T>
PLAIT_INLINE T log_of_abs(const cuda::std::complex<T>& z) {
  constexpr bool is_float = std::same_as<T, float>;
  constexpr auto most = static_cast<T>(is_float ? 0x1p60 : 0x1p500);
  constexpr auto far = static_cast<T>(is_float ? 0x1p90 : 0x1p600);
  constexpr auto log_of_far = static_cast<T>((is_float ? 90 : 600) * 0.69314718055994530942);
  if (is_infinite(z)) return infinity_of<T>();
  const bool is_upright = std::fabs(z.imag()) > std::fabs(z.real());
  const T size = std::fabs(is_upright ? z.imag() : z.real());
  const T scale = size > most ? 1 / far : size < 1 / most ? far : 1;
  const T x = size * scale;
  const T y = (is_upright ? z.real() : z.imag()) * scale;
  const T xx = rounded_product(x, x);
  const T yy = rounded_product(y, y);
  T square = xx + yy;
  T correction = size > most ? 2 * log_of_far : size < 1 / most ? -2 * log_of_far : 0;
  if (Relative && square > T{0.5} && square < 2 && scale == 1) {
    const T excess = (yy < T{0.25} ? xx - 1 + yy : (xx - T{0.5}) + (yy - T{0.5})) +
                     (std::fma(x, x, -xx) + std::fma(y, y, -yy));
    square = 1 + excess;
    correction = (excess - (square - 1)) * (2 - square);  // what that sum rounded away, over about `square`
  }
  return (std::log(square) + correction) / 2;
}

template <bool Relative = true, std::floating_point T>
PLAIT_INLINE cuda::std::complex<T> complex_log(const cuda::std::complex<T>& z) {
  return {log_of_abs<Relative>(z), std::atan2(z.imag(), z.real())};
}

/// Kahan's inverse sine or cosine (1987), from the roots of 1 - z and 1 + z. Far from 0, both are a logarithm.
template <bool Cosine, std::floating_point T>
PLAIT_INLINE cuda::std::complex<T> complex_arc(const cuda::std::complex<T>& z) {
  const T x = z.real();
  const T y = z.imag();
  T height = 0;
  vec<T, 2> angle = Cosine ? vec<T, 2>{std::fabs(y), x} : vec<T, 2>{x, std::fabs(y)};
  if (is_infinite(z) || larger_part(z) > 1 / cuda::std::numeric_limits<T>::epsilon()) {
    height = log_of_abs<false>(z) + static_cast<T>(0.69314718055994530942);
  } else {
    const auto left = complex_sqrt<T>({1 - x, -y});
    const auto right = complex_sqrt<T>({1 + x, y});
    angle[Cosine ? 0 : 1] = left.real() * right.real() - left.imag() * right.imag();
    height = std::asinh(left.real() * right.imag() - left.imag() * right.real());
  }
  return {std::atan2(angle[0], angle[1]), std::copysign(height, Cosine ? -y : y)};
}

}  // namespace plait::detail
