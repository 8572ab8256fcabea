// Telling NaN and infinity from numbers, also where -ffast-math lets the host's compiler assume that there are none.
#pragma once

#include <plait/detail/core/packet.hpp>
#include <plait/detail/core/types.hpp>

#include <cuda/std/cmath>

namespace plait::detail {

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__ && !defined(__CUDA_ARCH__)
inline constexpr bool assumes_finite = true;

/// `bits`, of which the optimiser then knows nothing.
template <std::unsigned_integral Bits>
PLAIT_INLINE Bits opaque(Bits bits) {
  asm("" : "+r"(bits));
  return bits;
}
#else
inline constexpr bool assumes_finite = false;

template <std::unsigned_integral Bits>
PLAIT_INLINE Bits opaque(Bits bits) {
  return bits;
}
#endif

template <std::floating_point T>
using real_bits = unsigned_of_size<sizeof(T)>;

template <std::floating_point T>
inline constexpr auto infinity_bits =
    static_cast<real_bits<T>>(sizeof(T) == 4 ? 0x7f800000 : 0x7ff0000000000000);

template <std::floating_point T>
PLAIT_INLINE T infinity_of() {
  return copy_bits<T>(opaque(real_bits<T>{infinity_bits<T>}));
}

template <std::floating_point T>
PLAIT_INLINE real_bits<T> magnitude_bits(const T& x) {
  return opaque(copy_bits<real_bits<T>>(x)) << 1U >> 1U;
}

template <class T>
PLAIT_INLINE bool is_nan([[maybe_unused]] const T& x) {
  if constexpr (complex_number<T>) {
    return is_nan(x.real()) || is_nan(x.imag());
  } else if constexpr (std::floating_point<T> && assumes_finite) {
    return magnitude_bits(x) > infinity_bits<T>;
  } else if constexpr (std::floating_point<T>) {
    return cuda::std::isnan(x);
  } else {
    return false;
  }
}

template <class T>
PLAIT_INLINE bool is_infinite([[maybe_unused]] const T& x) {
  if constexpr (complex_number<T>) {
    return is_infinite(x.real()) || is_infinite(x.imag());
  } else if constexpr (std::floating_point<T> && assumes_finite) {
    return magnitude_bits(x) == infinity_bits<T>;
  } else if constexpr (std::floating_point<T>) {
    return cuda::std::isinf(x);
  } else {
    return false;
  }
}

template <class T>
PLAIT_INLINE bool is_finite(const T& x) {
  return !is_nan(x) && !is_infinite(x);
}

/// Whether there is a NaN that the compiler's own comparisons would overlook. Without -ffast-math this costs nothing.
template <class... Ts>
PLAIT_INLINE bool hides_nan(const Ts&... values) {
  return assumes_finite && (is_nan(values) || ...);
}

}  // namespace plait::detail
