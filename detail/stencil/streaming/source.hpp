// How the cells of one field of the input reach a plane in shared memory.
//
// A thread has a few places in every plane, each a single cell or the start of a row. `Across` neighbouring threads
// share a row, and take a packet of it each. A place whose `to` is negative is not loaded.
#pragma once

#include <plait/detail/stencil/tile_load.hpp>

namespace plait::detail {

template <class Position, int Count>
struct plane_places {
  static constexpr int count = Count;
  vec<Position, Count> from;
  vec<int, Count> to;
};

/// Any expression is loaded through registers.
template <int Field, class Reader>
struct plane_source {
  using position = dims<2>;
  const Reader& reader;

  PLAIT_INLINE static position position_of(const dims<3>& at) { return {at[1], at[2]}; }

  /// The first cell that this thread loads from a place, and the step to its others.
  template <int Width, int Across>
  [[nodiscard]] __device__ __forceinline__ static cuda::std::pair<int, int> own_cells() {
    return {static_cast<int>(threadIdx.x % Across) * Width, 1};
  }

  /// Loads `length` cells from each place on, in whole packets.
  template <int Width, int Across, int Count, class T>
  __device__ __forceinline__ void start(index_t plane, const plane_places<position, Count>& places,
                                        int length, T* cells) const {
    const int own = static_cast<int>(threadIdx.x % Across) * Width;
    if (own >= length) return;
    vec<packet<T, Width>, Count> loaded;
    PLAIT_UNROLL
    for (int k = 0; k < Count; ++k) {
      const dims<3> at{plane, places.from[k][0], places.from[k][1] + own};
      if (places.to[k] >= 0) loaded[k] = field_lanes<Field>(read<Width>(reader, at));
    }
    PLAIT_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (places.to[k] >= 0) store_aligned(cells + places.to[k] + own, loaded[k]);
    }
  }
};

/// The copies from a plain array are asynchronous. Where a packet cannot be copied whole, neighbouring threads take
/// neighbouring cells.
template <int Field, class T, class Target>
  requires(sizeof(T) >= 4)
struct plane_source<Field, leaf_reader<T, 3, Target>> {
  using position = index_t;  // within a plane
  const leaf_reader<T, 3, Target>& reader;
  bool is_aligned = false;

  PLAIT_INLINE position position_of(const dims<3>& at) const {
    return at[1] * reader.strides[1] + at[2] * reader.strides[2];
  }

  template <int Width, int Across>
  [[nodiscard]] __device__ __forceinline__ cuda::std::pair<int, int> own_cells() const {
    const int thread = static_cast<int>(threadIdx.x % Across);
    return {is_aligned ? thread * Width : thread, is_aligned ? 1 : Across};
  }

  template <int Width, int Across, int Count>
  __device__ __forceinline__ void start(index_t plane, const plane_places<position, Count>& places,
                                        int length, T* cells) const {
    const int thread = static_cast<int>(threadIdx.x % Across);
    const auto start_each = [&]<int Lanes, int Parts>(int column, index_t stride) {
      const T* const first = reader.data + (plane * reader.strides[0] + column * stride);
      PLAIT_UNROLL
      for (int k = 0; k < Count; ++k) {
        T* const to = cells + places.to[k] + column;
        const T* const from = first + places.from[k];
        PLAIT_UNROLL
        for (int part = 0; part < Parts * Across; part += Across)
          start_copy_if<Lanes * sizeof(T)>(places.to[k] >= 0 && column + part < length, to + part,
                                           from + part * stride);
      }
    };
    if (Width > 1 && is_aligned) return start_each.template operator()<Width, 1>(thread * Width, 1);
    if (Width > 1 && reader.strides[2] == 1) return start_each.template operator()<1, Width>(thread, 1);
    PLAIT_NO_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      start_each.template operator()<1, 1>(thread + lane * Across, reader.strides[2]);
  }
};

template <class Reader>
inline constexpr bool is_zip_reader = false;
template <class Indices, class... Readers>
inline constexpr bool is_zip_reader<map_reader<device_function<zip_fn>, Indices, Readers...>> = true;

/// `column` is that of the first cell of some packet.
template <int Field, int Width, class Reader>
__device__ __forceinline__ auto source_of_field(const Reader& reader, index_t column) {
  if constexpr (is_zip_reader<Reader>) {
    return source_of_field<0, Width>(nth<Field>(reader.operands), column);
  } else if constexpr (requires(plane_source<Field, Reader> source) { source.is_aligned; }) {
    return plane_source<Field, Reader>{reader, copies_whole<Width>(reader, column)};
  } else {
    return plane_source<Field, Reader>{reader};
  }
}

}  // namespace plait::detail
