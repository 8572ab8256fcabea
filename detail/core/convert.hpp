// Conversion between element types, with one defined result in both spaces.
#pragma once

#include <plait/detail/core/classify.hpp>
#include <plait/detail/core/error.hpp>
#include <plait/detail/core/fields.hpp>

#include <cuda/std/limits>

namespace plait::detail {

/// Truncates towards zero; what is out of range gives the nearest integer, and NaN gives 0.
template <std::integral To, std::floating_point From>
PLAIT_INLINE To truncate_saturating(From x) {
  constexpr To lowest = cuda::std::numeric_limits<To>::min();
  constexpr To highest = cuda::std::numeric_limits<To>::max();
#ifdef __CUDA_ARCH__
  // These instructions have that very rule. The ones for double and for 64 bits do not give 0 for NaN.
  if constexpr (std::same_as<From, float> && sizeof(To) <= 4 && std::is_signed_v<To>) {
    return static_cast<To>(greater_of<int>(lesser<int>(__float2int_rz(x), highest), lowest));
  } else if constexpr (std::same_as<From, float> && sizeof(To) <= 4) {
    return static_cast<To>(lesser<unsigned>(__float2uint_rz(x), highest));
  } else
#endif
  {
    if (hides_nan(x)) return 0;
    if (x >= static_cast<From>(highest)) return highest;
    if (x > static_cast<From>(lowest)) return static_cast<To>(x);
    return x <= static_cast<From>(lowest) ? lowest : To{0};
  }
}

template <class To, class From>
PLAIT_INLINE To convert(const From& x);

template <class To, class From, int... K>
PLAIT_INLINE To convert_fields(const From& x, std::integer_sequence<int, K...> /*fields*/) {
  return from_fields<To>(convert<field_t<K, To>>(field<K>(x))...);
}

/// Integers wrap, reals saturate into integers, and a complex number loses its imaginary part.
/// A tuple is made from the leading fields of another.
template <class To, class From>
PLAIT_INLINE To convert(const From& x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (is_tuple<To> || is_tuple<From>) {
    return convert_fields<To>(x, field_indices<To>{});
  } else if constexpr (user_type<To> || user_type<From>) {
    static_assert(always_false<To>,
                  "plait: a struct has no arithmetic and no other type; use map to take its members");
    return To{};
  } else if constexpr (std::same_as<From, __half>) {
    return convert<To>(__half2float(x));
  } else if constexpr (std::same_as<From, __nv_bfloat16>) {
    return convert<To>(__bfloat162float(x));
  } else if constexpr (std::same_as<To, bool>) {
    return x != From(0) || hides_nan(x);
  } else if constexpr (complex_number<To>) {
    using part = typename To::value_type;
    if constexpr (complex_number<From>) {
      return To(static_cast<part>(x.real()), static_cast<part>(x.imag()));
    } else {
      return To(static_cast<part>(x));
    }
  } else if constexpr (complex_number<From>) {
    return convert<To>(x.real());
  } else if constexpr (short_real<To>) {
    // Going through float would round the wider types twice.
    using wide = std::conditional_t<real_size<From> <= 4, float, double>;
    const auto value = static_cast<wide>(x);
    if constexpr (std::same_as<wide, float>) {
      if constexpr (std::same_as<To, __half>)
        return __float2half(value);
      else
        return __float2bfloat16(value);
    } else {
      if constexpr (std::same_as<To, __half>)
        return __double2half(value);
      else
        return __double2bfloat16(value);
    }
  } else if constexpr (std::integral<To> && std::floating_point<From>) {
    return truncate_saturating<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

/// Older versions of libcu++ know nothing of the 16-bit reals, and silently give 0 for their limits.
template <class T>
struct limits_of : cuda::std::numeric_limits<T> {};

template <short_real T>
struct limits_of<T> {
  static constexpr bool is_half = std::same_as<T, __half>;
  static constexpr int digits = is_half ? 11 : 8;
  static constexpr std::uint16_t max_bits = is_half ? 0x7bff : 0x7f7f;

  PLAIT_INLINE static T max() { return copy_bits<T>(std::uint16_t{max_bits}); }
  PLAIT_INLINE static T lowest() { return copy_bits<T>(std::uint16_t{max_bits | 0x8000}); }
};

template <std::integral T>
PLAIT_INLINE constexpr bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) {
    return x < 0;
  } else {
    return false;
  }
}

/// A C++ scalar as a To. Throws value_error for an integer that would change.
template <number To, number From>
To convert_scalar(const char* operation, From x) {
  const To result = convert<To>(x);
  if constexpr (std::integral<To> && std::integral<From>) {
    if (static_cast<From>(result) != x || is_negative(result) != is_negative(x)) {
      fail<value_error>(operation, "the scalar ", x, " does not fit in ", type_name<To>());
    }
  }
  return result;
}

/// The same for any value that an array of To may be given.
template <element To, class From>
To to_element([[maybe_unused]] const char* operation, const From& x) {
  if constexpr (std_complex<From>) {
    return to_element<To>(operation, cuda::std::complex<typename From::value_type>(x.real(), x.imag()));
  } else if constexpr (number<To> && number<From>) {
    return convert_scalar<To>(operation, x);
  } else {
    return convert<To>(x);
  }
}

}  // namespace plait::detail
