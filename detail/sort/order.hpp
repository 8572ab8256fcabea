// The order of a sort. In either direction NaN comes last, and -0 equals 0.
#pragma once

#include <plait/detail/core/convert.hpp>

namespace plait::detail {

template <bool Descending>
struct sorts_before {
  template <class T>
  PLAIT_INLINE bool operator()(const T& a, const T& b) const {
    const auto x = convert<compute_t<T>>(a);
    const auto y = convert<compute_t<T>>(b);
    return !is_nan(x) && (hides_nan(y) || !(Descending ? x <= y : x >= y));
  }
};

/// An unsigned integer for each value, with that order in its lowest `bits`.
template <class T, bool Descending>
struct radix_key {
  using type = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  using stored = unsigned_of_size<sizeof(T)>;
  static constexpr int bits = 8 * sizeof(T);
  static constexpr type top_bit = type{1} << (bits - 1);
  static constexpr type last = top_bit + (top_bit - 1);

  PLAIT_INLINE static type of(const T& x) {
    const type word = opaque(copy_bits<stored>(x));
    if constexpr (std::integral<T>) {
      return word ^ (std::is_signed_v<T> ? top_bit : 0) ^ (Descending ? last : 0);
    } else {
      const type size = word & (top_bit - 1);
      const type infinity = (top_bit - 1) >> (limits_of<T>::digits - 1) << (limits_of<T>::digits - 1);
      return size > infinity ? last : (word >= top_bit) != Descending ? top_bit - size : top_bit + size;
    }
  }

  /// A value that has this key. Its bits are in order too, as a NaN's of the other sign would not be.
  PLAIT_INLINE static T value(type key) {
    if constexpr (std::integral<T>) {
      return copy_bits<T>(static_cast<stored>(of(copy_bits<T>(static_cast<stored>(key)))));
    } else {
      const type size = key < top_bit ? top_bit - key : key - top_bit;
      return copy_bits<T>(opaque(static_cast<stored>(size | ((key < top_bit) != Descending ? top_bit : 0))));
    }
  }
};

/// The first of [first, last) for which `holds` is false, where it is true of all before that and of none after.
template <class Int, class Holds>
PLAIT_INLINE Int first_failing(Int first, Int last, const Holds& holds) {
  PLAIT_NO_UNROLL
  while (first < last) {
    const Int middle = first + (last - first) / 2;
    const bool is_before = holds(middle);
    first = is_before ? middle + 1 : first;
    last = is_before ? last : middle;
  }
  return first;
}

}  // namespace plait::detail
