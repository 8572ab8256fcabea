// A stencil in place. A tile reads its own cells before it writes them, but its neighbours may have written the cells
// around it. So the kernel is launched twice, and the first time each tile only puts those aside.
#pragma once

#include <plait/detail/backend/planes.hpp>
#include <plait/detail/expr/overlap.hpp>
#include <plait/detail/stencil/node.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

template <class T, int Rank>
struct tile_border {
  bool exists = false;
  pointers_to<T> saved{};
  cell_ring<Rank> ring{};
};

/// The borders of all tiles, or none.
template <int Rank>
struct saved_borders {
  std::byte* memory = nullptr;
  int cells = 0;  // of a whole tile's border
  cell_index<Rank> outputs{};
  cell_index<Rank> before{};
  cell_index<Rank> after{};
  bool is_in_place = false;  // a single tile has no borders
  bool is_saving = false;

  saved_borders() = default;

  PLAIT_INLINE saved_borders(const cell_index<Rank>& tile, const cell_index<Rank>& front,
                             const cell_index<Rank>& back)
      : cells(product(front + tile + back) - product(tile)), outputs(tile), before(front), after(back) {}

  template <class T>
  [[nodiscard]] PLAIT_INLINE index_t bytes_for(index_t tiles) const {
    return tiles * shared_bytes_for<T>(cells);
  }

  /// `own` is the tile's first output, as a cell of its plane, and the input ends `left` cells after that.
  template <class T>
  PLAIT_INLINE tile_border<T, Rank> of(index_t tile, const cell_index<Rank>& own,
                                       const dims<Rank>& left) const {
    if (memory == nullptr) return {};
    cell_ring<Rank> ring;
    ring.inner.first = own;
    ring.inner.last = own + cell_range<Rank>({}, left, outputs).last;
    ring.outer.first = own - before;
    ring.outer.last = ring.inner.last + after;
    return {true, carve<T>(memory + bytes_for<T>(tile), cells), ring};
  }
};

/// Saving and loading a thicker border would cost as much as a copy of the whole.
template <int Rank>
bool has_thin_border(const dims<Rank>& tile, const dims<Rank>& before, const dims<Rank>& after) {
  double cells = 1;
  for (int k = 0; k < Rank; ++k)
    cells *= 1 + static_cast<double>(before[k] + after[k]) / static_cast<double>(tile[k]);
  return cells > 1 && cells <= 1 + tuning::thickest_border;
}

inline constexpr const char* borders_reason = "the borders of tiles that are written in place";

}  // namespace plait::detail
