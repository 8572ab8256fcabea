// A value is one number, or a tuple of them with one field an array. These treat both alike.
#pragma once

#include <plait/detail/core/packet.hpp>
#include <plait/detail/core/types.hpp>

#include <algorithm>
#include <cuda/std/utility>
#include <utility>

namespace plait::detail {

template <class T>
inline constexpr int field_count = 1;
template <class... Ts>
inline constexpr int field_count<cuda::std::tuple<Ts...>> = sizeof...(Ts);

template <int K, class T>
PLAIT_INLINE constexpr auto& field(T& value) {
  if constexpr (is_tuple<std::remove_const_t<T>>) {
    return cuda::std::get<K>(value);
  } else {
    return value;
  }
}

template <int K, class T>
using field_t = std::remove_cvref_t<decltype(field<K>(cuda::std::declval<T&>()))>;

template <class T, int... K>
PLAIT_INLINE T assign_fields(std::integer_sequence<int, K...> /*fields*/, const field_t<K, T>&... fields) {
  T value;
  ((field<K>(value) = fields), ...);
  return value;
}

/// The T with these fields. Under g++, libcu++ 3.0 cannot construct a tuple of two whose second is complex.
template <class T, class... Fields>
PLAIT_INLINE T from_fields(const Fields&... fields) {
  return assign_fields<T>(std::make_integer_sequence<int, sizeof...(Fields)>{}, fields...);
}

template <int K, class T, int Width>
PLAIT_INLINE packet<field_t<K, T>, Width> field_lanes(const packet<T, Width>& values) {
  packet<field_t<K, T>, Width> lanes;
  PLAIT_UNROLL
  for (int lane = 0; lane < Width; ++lane) lanes[lane] = field<K>(values[lane]);
  return lanes;
}

template <class T>
using field_indices = std::make_integer_sequence<int, field_count<T>>;

/// Whether each field moves in one instruction, as every number does. Tiles in shared memory count on that.
template <class T>
inline constexpr bool moves_at_once = number<T> || (sizeof(T) == alignof(T) && sizeof(T) <= packet_bytes);
template <class... Ts>
inline constexpr bool moves_at_once<cuda::std::tuple<Ts...>> = (moves_at_once<Ts> && ...);

/// The share of a packet that one T takes. Any other struct has a packet to itself.
template <class T>
inline constexpr int lane_bytes = moves_at_once<T> ? lesser<int>(sizeof(T), packet_bytes) : packet_bytes;

/// The same for T's largest field.
template <class T>
inline constexpr int widest_field = lane_bytes<T>;
template <class T, class... Ts>
inline constexpr int widest_field<cuda::std::tuple<T, Ts...>> = std::max({lane_bytes<T>, lane_bytes<Ts>...});

/// The bytes of one T when each field has an array of its own.
template <class T>
inline constexpr int field_bytes = sizeof(T);
template <class... Ts>
inline constexpr int field_bytes<cuda::std::tuple<Ts...>> = (sizeof(Ts) + ...);

/// The 32-bit registers that one T takes.
template <class T>
inline constexpr int register_words = ceil_div<int>(sizeof(T), 4);
template <class... Ts>
inline constexpr int register_words<cuda::std::tuple<Ts...>> = (register_words<Ts> + ...);

}  // namespace plait::detail
