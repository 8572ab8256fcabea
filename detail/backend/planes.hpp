// A tile's cells in fast memory: a plane for each field, all with one layout.
#pragma once

#include <plait/detail/core/fields.hpp>

namespace plait::detail {

/// One pointer for each field of T, into arrays that share a layout.
template <class T>
struct field_pointers {
  using type = T*;
};
template <class... Ts>
struct field_pointers<cuda::std::tuple<Ts...>> {
  using type = cuda::std::tuple<Ts*...>;
};
template <class T>
using pointers_to = typename field_pointers<T>::type;

/// The memory that `cells` values of T take, with an array for each field.
template <class T>
PLAIT_INLINE constexpr int shared_bytes_for(int cells) {
  return round_up(cells, packet_bytes) * field_bytes<T>;
}

template <class T, int... K>
PLAIT_INLINE pointers_to<T> carve(std::byte* memory, int cells, std::integer_sequence<int, K...> /*fields*/) {
  pointers_to<T> fields;
  ((field<K>(fields) = reinterpret_cast<field_t<K, T>*>(memory),
    memory += shared_bytes_for<field_t<K, T>>(cells)),
   ...);
  return fields;
}

template <class T>
PLAIT_INLINE pointers_to<T> carve(std::byte* memory, int cells) {
  return carve<T>(memory, cells, field_indices<T>{});
}

template <class Pointers>
PLAIT_INLINE Pointers advanced(Pointers fields, int cells) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    ((field<K>(fields) += cells), ...);
  }(field_indices<Pointers>{});
  return fields;
}

template <class Pointers, class T, int Width, int... K>
PLAIT_INLINE void store_fields(const Pointers& fields, int offset, const packet<T, Width>& values,
                               std::integer_sequence<int, K...> /*fields*/) {
  (store_aligned(field<K>(fields) + offset, field_lanes<K>(values)), ...);
}

template <class Pointers, class T, int Width>
PLAIT_INLINE void store_fields(const Pointers& fields, int offset, const packet<T, Width>& values) {
  store_fields(fields, offset, values, field_indices<T>{});
}

template <class Pointers, class T, int Width, int... K>
PLAIT_INLINE void scatter_fields(const Pointers& fields, index_t offset, const packet<T, Width>& values,
                                 std::integer_sequence<int, K...> /*fields*/) {
  (store_strided(field<K>(fields) + offset, 1, field_lanes<K>(values)), ...);
}

/// The same at any offset.
template <class Pointers, class T, int Width>
PLAIT_INLINE void scatter_fields(const Pointers& fields, index_t offset, const packet<T, Width>& values) {
  scatter_fields(fields, offset, values, field_indices<T>{});
}

template <class T, int Width, class... Packets>
PLAIT_INLINE packet<T, Width> zip_lanes(const Packets&... fields) {
  packet<T, Width> values;
  PLAIT_UNROLL
  for (int lane = 0; lane < Width; ++lane) values[lane] = from_fields<T>(fields[lane]...);
  return values;
}

template <class T, int Width, class Pointers, int... K>
PLAIT_INLINE packet<T, Width> load_fields(const Pointers& fields, int offset,
                                          std::integer_sequence<int, K...> /*fields*/) {
  return zip_lanes<T, Width>(load_aligned<Width>(field<K>(fields) + offset)...);
}

template <class T, int Width, class Pointers>
PLAIT_INLINE packet<T, Width> load_fields(const Pointers& fields, int offset) {
  return load_fields<T, Width>(fields, offset, field_indices<T>{});
}

template <class T, int Width, class Pointers, int... K>
PLAIT_INLINE packet<T, Width> gather_fields(const Pointers& fields, index_t offset, int step,
                                            std::integer_sequence<int, K...> /*fields*/) {
  return zip_lanes<T, Width>(load_strided<Width>(field<K>(fields) + offset, step)...);
}

/// The same from any offset, with the lanes `step` apart.
template <class T, int Width, class Pointers>
PLAIT_INLINE packet<T, Width> gather_fields(const Pointers& fields, index_t offset, int step = 1) {
  return gather_fields<T, Width>(fields, offset, step, field_indices<T>{});
}

template <class T, class Pointers>
PLAIT_INLINE packet<T, 1> load_cell(const Pointers& fields, index_t offset) {
  return gather_fields<T, 1>(fields, offset);
}

}  // namespace plait::detail
