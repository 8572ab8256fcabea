// Element types and NumPy's rules for mixing them.
#pragma once

#include <plait/detail/core/config.hpp>

#include <complex>
#include <concepts>
#include <cuda/std/complex>
#include <cuda/std/tuple>
#include <string>
#include <type_traits>

#if PLAIT_HAS_CUDA_RUNTIME
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
struct __half;  // the toolkit's names
struct __nv_bfloat16;
#endif

namespace plait::detail {

template <class T>
concept short_real = std::same_as<T, __half> || std::same_as<T, __nv_bfloat16>;

template <class T>
concept real_number = std::same_as<T, float> || std::same_as<T, double> || short_real<T>;

template <class T>
concept complex_number =
    std::same_as<T, cuda::std::complex<float>> || std::same_as<T, cuda::std::complex<double>>;

template <class T>
concept number = (std::integral<T> && sizeof(T) <= 8 && std::same_as<T, std::remove_cv_t<T>>) ||
                 real_number<T> || complex_number<T>;

template <class T>
inline constexpr bool is_tuple = false;
template <class... Ts>
inline constexpr bool is_tuple<cuda::std::tuple<Ts...>> = true;

template <class T>
concept std_complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// A type of the user's, which is only ever moved about or handed to the user's functions. Tuples are values too, but each
/// of their fields has an array of its own.
template <class T>
concept user_type = (std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>) && !number<T> &&
                    !std_complex<T> && std::same_as<T, std::remove_cv_t<T>> &&
                    std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T> && !is_tuple<T>;

/// What an array may hold.
template <class T>
concept element = number<T> || user_type<T>;

enum class kind : std::uint8_t { boolean, integer, real, complex };

template <number T>
inline constexpr kind kind_of = std::same_as<T, bool> ? kind::boolean
                                : std::integral<T>    ? kind::integer
                                : real_number<T>      ? kind::real
                                                      : kind::complex;

template <std::size_t Bytes>
using signed_of_size = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t, std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;
template <std::size_t Bytes>
using unsigned_of_size = std::make_unsigned_t<signed_of_size<Bytes>>;

/// The size of the smallest real type that NumPy lets stand for a T, or for each half of a complex T.
template <number T>
inline constexpr std::size_t real_size = complex_number<T> ? sizeof(T) / 2
                                         : real_number<T>  ? sizeof(T)
                                                           : 2 * sizeof(T);

template <std::size_t Bytes>
using real_of_size = std::conditional_t<Bytes <= 4, float, double>;

template <number A, number B>
consteval auto promote() {
  using std::type_identity;
  constexpr std::size_t real_bytes = real_size<A> > real_size<B> ? real_size<A> : real_size<B>;
  if constexpr (kind_of<A> < kind_of<B> || (kind_of<A> == kind_of<B> && sizeof(A) < sizeof(B))) {
    return promote<B, A>();
  } else if constexpr (std::same_as<A, B> || std::same_as<B, bool>) {
    return type_identity<A>{};
  } else if constexpr (complex_number<A>) {
    return type_identity<cuda::std::complex<real_of_size<real_bytes>>>{};
  } else if constexpr (real_number<A>) {
    constexpr bool holds_b = real_bytes == sizeof(A) && !(short_real<A> && short_real<B>);
    return type_identity<std::conditional_t<holds_b, A, real_of_size<real_bytes>>>{};
  } else if constexpr (std::is_signed_v<A> == std::is_signed_v<B> ||
                       (std::is_signed_v<A> && sizeof(A) > sizeof(B))) {
    return type_identity<A>{};
  } else {
    return type_identity<std::conditional_t<sizeof(A) == 8, double, signed_of_size<2 * sizeof(A)>>>{};
  }
}

/// The type of an operation on an array of A and an array of B.
template <number A, number B>
using promote_t = typename decltype(promote<A, B>())::type;

/// The type of an operation on an array of T and a C++ scalar, which widens only the kind.
template <number T, number Scalar>
using promote_scalar_t =
    std::conditional_t<kind_of<Scalar> <= kind_of<T>, T,
                       promote_t<T, std::conditional_t<real_number<T>, cuda::std::complex<float>, Scalar>>>;

/// The type that arithmetic on T is done in.
template <class T>
using compute_t = std::conditional_t<short_real<T>, float, T>;

/// T, which arithmetic is about to be done on.
template <class T>
struct arithmetic {
  static_assert(!is_tuple<T>, "plait: a zip has no arithmetic; use its fields");
  static_assert(number<T> || is_tuple<T>,
                "plait: a struct has no arithmetic and no other type; use map to take its members");
  using type = T;
};

/// The type of a sum of many T.
template <class T>
using sum_t = std::conditional_t<
    !std::integral<T>, typename arithmetic<T>::type,
    std::conditional_t<std::is_unsigned_v<T> && !std::same_as<T, bool>, std::uint64_t, std::int64_t>>;

/// The type that a function such as sqrt gives for a T.
template <number T>
using inexact_t = std::conditional_t<std::integral<T>, real_of_size<real_size<T>>, T>;

/// The type of a T's real part.
template <number T>
using part_t = std::conditional_t<complex_number<T>, real_of_size<real_size<T>>, T>;

/// NumPy's name for T.
template <number T>
std::string type_name() {
  if (std::same_as<T, bool>) return "bool";
  if (std::same_as<T, __nv_bfloat16>) return "bfloat16";
  const char* family = complex_number<T>     ? "complex"
                       : real_number<T>      ? "float"
                       : std::is_signed_v<T> ? "int"
                                             : "uint";
  return family + std::to_string(8 * sizeof(T));
}

}  // namespace plait::detail
