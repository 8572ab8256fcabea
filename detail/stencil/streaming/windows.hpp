// The windows that a streamed stencil gives to a user's function: in a ring of planes, in registers or in the array.
#pragma once

#include <plait/detail/stencil/streaming/layout.hpp>

namespace plait::detail {

/// The planes around one plane of a ring.
template <class T>
struct ring_planes {
  T* centre;  // cell 0 of the block's tile
  cell_index<3> pitches;
  ring_seam seam;

  [[nodiscard]] PLAIT_INLINE T& operator[](const cell_index<3>& cell) const {
    return centre[cell[1] * pitches[1] + cell[2]];
  }
};

/// Windows that lie one under the other in a ring.
template <class T>
struct ring_windows {
  const ring_planes<T>& planes;
  cell_index<3> top;
  cell_lookup<T, 3> lookup{.has_seam = true, .seam = planes.seam};

  PLAIT_INLINE window_cells<T, 3> at(int row) const {
    return {&planes[down_rows(top, row)], vec_cast<index_t>(planes.pitches), &lookup};
  }
};

/// The same, in a copy of their cells.
template <class T, int Planes, int Rows, int Columns, int Top>
struct patch_windows {
  vec<T, Planes * Rows * Columns> cells;

  PLAIT_INLINE window_cells<T, 3> at(int row) const {
    return {&cells[Top + row * Columns], {Rows * Columns, Columns, 1}};
  }
};

/// The same in an array with no images at its edges, where their centres have been loaded.
template <class Reader, class Halo, int Field, class T, int Count>
struct array_windows {
  const Reader& array;
  dims<3> top;
  const Halo& halo;
  vec<T, Count> centres;

  PLAIT_INLINE window_cells<T, 3> at(int row, cell_lookup<T, 3>&& lookup = {.has_ends = true}) const {
    const dims<3> cell = down_rows(top, row);
    PLAIT_UNROLL
    for (int k = 0; k < 3; ++k) {
      lookup.before[k] = static_cast<int>(lesser<index_t>(cell[k], tuning::streamed_radius));
      lookup.onwards[k] =
          static_cast<int>(lesser<index_t>(halo.shape[k] - cell[k], tuning::streamed_radius + 1));
      lookup.fill_before[k] = field<Field>(halo.axes[k].values[0]);
      lookup.fill_after[k] = field<Field>(halo.axes[k].values.back());
    }
    lookup.loaded = &centres[row];
    return {array.address(cell), array.strides, &lookup};
  }
};

/// The planes of a field that a user's function reads.
template <class Rule, int Field, class T>
struct field_planes : ring_planes<T> {
  /// Small windows are copied to registers. That makes the compiler unroll a loop over one, and it then reads only the
  /// cells that are named.
  template <int Count>
  [[nodiscard]] __device__ __forceinline__ auto windows_from(const cell_index<3>& cell) const {
    constexpr cell_index<3> halo = Rule::radius_of(Field);
    constexpr cell_index<3> patch = halo + cell_index<3>{1, Count, 1} + halo;
    if constexpr (product(patch) * register_words<T> <= tuning::patch_words) {
      patch_windows<T, patch[0], patch[1], patch[2], inner_product(halo, row_major_strides(patch))> windows;
      PLAIT_UNROLL
      for (int number = 0; number < product(patch); ++number) {
        const cell_index<3> at = position_in(patch, number) - halo;
        const T* const plane = &(*this)[cell] + (at[0] * this->pitches[0] + this->seam.jump(at[0]));
        windows.cells[number] = plane[at[1] * this->pitches[1] + at[2]];
      }
      return windows;
    } else {
      return ring_windows<T>{*this, cell};
    }
  }
};

/// The input's cells that a block's column stands on, with no halo.
struct input_column {
  dims<3> origin;
  cell_index<3> extents;
};

}  // namespace plait::detail
