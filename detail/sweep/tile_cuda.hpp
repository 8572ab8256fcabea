// How a block's tile of lines gets to shared memory and back.
//
//     moving, along any axis        along the lines          All threads move cells, neighbours in memory side by side.
//       0 1 2 3      0 0 0 0          0 0 0 0 .              Then a thread takes each line. While it does, the next
//       4 5 6 7  or  1 1 1 1          1 1 1 1 .              tile is on its way to the registers, so memory stays busy
//       0 1 2 3      2 2 2 2          2 2 2 2 .              even if the lines are few.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/backend/planes.hpp>
#include <plait/detail/expr/rebased.hpp>
#include <plait/detail/sweep/layout.hpp>

namespace plait::detail {

template <int Loads, int Rank>
class line_mover {
 public:
  __device__ __forceinline__ explicit line_mover(const line_tiling<Rank>& tiling) : tiling_(tiling) {
    const vec<int, Rank> own = tiling.mover(static_cast<int>(threadIdx.x));
    first_ = origin() + own;
    offset_ = inner_product(own, tiling.pitches);
    position_ = inner_product(own, tiling.along);
    const bool is_inside = static_cast<int>(threadIdx.x) < tiling.movers && holds(first_);
    room_ = is_inside
                ? static_cast<int>(lesser<index_t>(tiling.tile[0] - own[0], tiling.shape[0] - first_[0]))
                : 0;
  }

  /// Calls `body(index of its first cell, offset in shared memory)` for each line that this thread computes. There is only one
  /// if they take several tiles.
  template <int Threads, class Body>
  __device__ __forceinline__ void for_each_line(const Body& body) const {
    PLAIT_NO_UNROLL
    for (int number = static_cast<int>(threadIdx.x); number < tiling_.lines; number += Threads) {
      const dims<Rank> first = origin() + tiling_.line(number);
      if (holds(first)) body(first, tiling_.offset_of(number));
    }
  }

  [[nodiscard]] PLAIT_INLINE int cells_in(int tile) const {
    return static_cast<int>(lesser<index_t>(tiling_.length - index_t{tile} * tiling_.cells, tiling_.cells));
  }

  template <class Reader>
  using loaded =
      vec<decltype(start_read<1>(rebased(cuda::std::declval<const Reader&>(), dims<Rank>{}), dims<Rank>{})),
          Loads>;

  /// Starts to read a tile, without each line's first cell if `Front`, and without its last if `Back`.
  template <bool Front = false, bool Back = false, class Reader>
  __device__ __forceinline__ void start(const Reader& reader, int tile, loaded<Reader>& cells) const {
    const auto source = rebased(reader, first_in(tile));
    for_each_cell<Front, Back>(
        tile, [&](int k, const dims<Rank>& at, int /*offset*/) { cells[k] = start_read<1>(source, at); });
  }

  template <bool Front = false, bool Back = false, class Reader, class Pointers>
  __device__ __forceinline__ void finish(const Reader& reader, int tile, const loaded<Reader>& cells,
                                         const Pointers& to) const {
    const auto source = rebased(reader, first_in(tile));
    for_each_cell<Front, Back>(tile, [&](int k, const dims<Rank>& /*at*/, int offset) {
      scatter_fields(to, offset, finish_read<1>(source, cells[k]));
    });
  }

  template <class T, class Writer, class Epilogue>
  __device__ __forceinline__ void store(const Writer& writer, const Epilogue& epilogue, int tile,
                                        const pointers_to<T>& from) const {
    const auto destination = rebased(writer, first_in(tile));
    const auto around = rebased(epilogue, first_in(tile));
    // All reads come first: the compiler may not move one past a store.
    vec<decltype(start_read<1>(around, first_, packet<T, 1>{})), Loads> values;
    for_each_cell(tile, [&](int k, const dims<Rank>& at, int offset) {
      values[k] = start_read<1>(around, at, load_cell<T>(from, offset));
    });
    for_each_cell(tile, [&](int k, const dims<Rank>& at, int /*offset*/) {
      write(destination, at, finish_read<1>(around, values[k]));
    });
  }

 private:
  [[nodiscard]] __device__ __forceinline__ dims<Rank> origin() const {
    return vec_cast<index_t>(tiling_.block(static_cast<int>(blockIdx.x))) * tiling_.tile;
  }

  [[nodiscard]] PLAIT_INLINE bool holds(const dims<Rank>& at) const {
    bool within = true;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) within &= at[k] < tiling_.shape[k];
    return within;
  }

  [[nodiscard]] PLAIT_INLINE dims<Rank> first_in(int tile) const {
    return first_ + splat<Rank>(index_t{tile} * tiling_.cells) * tiling_.along;
  }

  /// Calls `visit(k, distance from the first, offset in shared memory)` for this thread's cells of a tile.
  template <bool Front = false, bool Back = false, class Visit>
  PLAIT_INLINE void for_each_cell(int tile, const Visit& visit) const {
    const bool steps_along = tiling_.along[0] != 0;
    const int left = cells_in(tile) - position_ - (Back && tile == tiling_.tiles - 1 ? 1 : 0);
    const bool skips = Front && tile == 0 && position_ == 0;
    const int room = steps_along ? lesser(room_, left) : left > 0 && !skips ? room_ : 0;
    PLAIT_UNROLL
    for (int k = 0; k < Loads; ++k) {
      const int distance = k * tiling_.step;
      if (distance < room && (k > 0 || !skips))
        visit(k, dims<Rank>{index_t{k} * tiling_.step}, offset_ + distance * tiling_.pitches[0]);
    }
  }

  const line_tiling<Rank>& tiling_;
  dims<Rank> first_;
  int offset_;
  int position_;  // along the line
  int room_;      // along axis 0
};

/// Calls `body(count, first)` for batches of cells and then for single ones. `count` is a constant.
template <int Batch, class Body>
PLAIT_INLINE void in_batches(int cells, const Body& body) {
  int done = 0;
  PLAIT_NO_UNROLL
  for (; done + Batch <= cells; done += Batch) body(std::integral_constant<int, Batch>{}, done);
  PLAIT_NO_UNROLL
  for (; done < cells; ++done) body(std::integral_constant<int, 1>{}, done);
}

}  // namespace plait::detail
