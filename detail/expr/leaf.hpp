// The leaves of an expression: strided memory.
#pragma once

#include <plait/detail/core/fields.hpp>
#include <plait/detail/core/shape.hpp>
#include <plait/detail/memory/spaces.hpp>

namespace plait::detail {

/// Constness is a matter for the public types; inside, one leaf type serves arrays and all views.
template <class T, int Rank, class Space>
struct leaf {
  using value_type = T;
  using space = Space;
  static constexpr int rank = Rank;

  T* data = nullptr;
  dims<Rank> shape{};
  dims<Rank> strides{};
  shared_buffer owner;  // empty if the memory is borrowed
};

template <class T>
inline constexpr bool is_leaf = false;
template <class T, int Rank, class Space>
inline constexpr bool is_leaf<leaf<T, Rank, Space>> = true;

template <class T, class Space, int Rank>
leaf<T, Rank, Space> allocate_leaf(const dims<Rank>& shape, lifetime use) {
  if (use == lifetime::array) refuse_recording("allocate", "making or resizing an array");
  check_shape("allocate", shape, sizeof(T));
  const auto bytes = static_cast<std::size_t>(product(shape)) * sizeof(T);
  shared_buffer owner = bytes > 0 ? memory<Space>::allocate(bytes, use) : shared_buffer{};
  return {static_cast<T*>(owner.data()), shape, row_major_strides(shape), std::move(owner)};
}

/// In place of an index, asks a strided tree for `Rows` rows at once. Its packet holds them a column at a time.
template <int Rows, class Index>
struct block_at {
  Index corner;
};

/// Reads and writes a leaf. Every reader has this `read`: `Width` elements of one row, starting at `at`.
template <class T, int Rank, class Target>
struct leaf_reader {
  using index = typename Target::index;

  T* data;
  vec<index, Rank> strides;

  PLAIT_INLINE T* address(const vec<index, Rank>& at) const { return data + inner_product(at, strides); }

  template <int Width>
  PLAIT_INLINE packet<T, Width> read(const vec<index, Rank>& at) const {
    const T* first = address(at);
    if constexpr (Width == 1) {
      return {*first};
    } else if constexpr (!Target::whole_packets || !moves_at_once<T>) {
      return load_strided<Width>(first, strides.back());
    } else if constexpr (gpu_space<typename Target::space>) {
      // The branches meet as raw words, so nothing waits for this load before the next operand's is issued.
      using bits = bits_of<T, Width>;
      const bits loaded = moves_whole<Width>(first)
                              ? *reinterpret_cast<const bits*>(first)
                              : copy_bits<bits>(load_strided<Width>(first, strides.back()));
      return copy_bits<packet<T, Width>>(loaded);
    } else {
      return strides.back() == 1 ? load_strided<Width>(first, 1) : load_strided<Width>(first, strides.back());
    }
  }

  /// Each row of the block must move whole. One that is broadcast is loaded once.
  template <int Width, int Rows>
  PLAIT_INLINE packet<T, Width> read(const block_at<Rows, vec<index, Rank>>& block) const {
    constexpr int columns = Width / Rows;
    const T* const first = address(block.corner);
    const index pitch = strides[Rank - 2];
    const auto load = [&](int row) {
      if constexpr (gpu_space<typename Target::space> && moves_at_once<T>) {
        return load_aligned<columns>(first + row * pitch);
      } else {
        return load_strided<columns>(first + row * pitch, 1);
      }
    };
    vec<packet<T, columns>, Rows> rows;
    if (pitch == 0) {
      rows = splat<Rows>(load(0));
    } else {
      PLAIT_UNROLL
      for (int row = 0; row < Rows; ++row) rows[row] = load(row);
    }
    packet<T, Width> values;
    PLAIT_UNROLL
    for (int k = 0; k < Width; ++k) values[k] = rows[k % Rows][k / Rows];
    return values;
  }

  template <int Width>
  PLAIT_INLINE void write(const vec<index, Rank>& at, const packet<T, Width>& values) const {
    T* first = address(at);
    if constexpr (Width == 1) {
      *first = values[0];
    } else if constexpr (!moves_at_once<T>) {
      store_strided(first, strides.back(), values);
    } else if (!moves_whole<Width>(first)) {
      store_strided(first, strides.back(), values);
    } else if constexpr (gpu_space<typename Target::space>) {
      store_streaming(first, values);
    } else {
      store_strided(first, 1, values);
    }
  }

  template <int Width>
  PLAIT_INLINE bool moves_whole(const T* first) const {
    return strides.back() == 1 && (!gpu_space<typename Target::space> || is_packet_aligned<Width>(first));
  }
};

/// A last axis of extent 1 may have any stride, and the leaf still be contiguous. Its packets then run on into the next
/// rows, so their lanes must be neighbours.
template <class Target, class T, int Rank, class Space>
leaf_reader<T, Rank, Target> make_reader(const leaf<T, Rank, Space>& source) {
  auto strides = vec_cast<typename Target::index>(source.strides);
  if (source.shape.back() == 1) strides.back() = 1;
  return {source.data, strides};
}

}  // namespace plait::detail
