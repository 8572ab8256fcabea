// How a stencil's output is cut into tiles, a block each, and a tile into items, a thread each.
#pragma once

#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/core/shape.hpp>
#include <plait/detail/stencil/tuning.hpp>

namespace plait::detail {

/// An index within a tile.
template <int Rank>
using cell_index = vec<int, Rank>;

template <class T, int Rank>
PLAIT_INLINE constexpr vec<T, Rank> in_packets(vec<T, Rank> cells, int width) {
  cells.back() /= width;
  return cells;
}

/// The cell with this row-major number.
template <int Rank>
PLAIT_INLINE constexpr cell_index<Rank> position_in(const cell_index<Rank>& extents, int number) {
  cell_index<Rank> cell{};
  PLAIT_UNROLL
  for (int k = Rank - 1; k > 0; --k) {
    cell[k] = static_cast<int>(static_cast<unsigned>(number) % extents[k]);
    number = static_cast<int>(static_cast<unsigned>(number) / extents[k]);
  }
  cell[0] = number;
  return cell;
}

/// A box of cells, in the order in which threads take its packets.
template <int Width, int Rank>
struct packet_grid {
  cell_index<Rank> extents;
  int count;
  unraveller<int, Rank> unravel;

  explicit packet_grid(const dims<Rank>& cells)
      : extents(vec_cast<int>(cells)), count(product(extents) / Width), unravel(in_packets(cells, Width)) {}

  PLAIT_INLINE cell_index<Rank> operator[](int number) const {
    cell_index<Rank> cell = unravel(number);
    cell.back() *= Width;
    return cell;
  }
};

/// The part of a tile that lies in a range of the array.
template <int Rank>
struct cell_range {
  cell_index<Rank> first{};
  cell_index<Rank> last{};

  cell_range() = default;
  PLAIT_INLINE explicit cell_range(const cell_index<Rank>& whole) : last(whole) {}

  PLAIT_INLINE cell_range(const dims<Rank>& from, const dims<Rank>& to, const cell_index<Rank>& extents) {
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      first[k] = static_cast<int>(lesser<index_t>(greater_of<index_t>(from[k], 0), extents[k]));
      last[k] = static_cast<int>(lesser<index_t>(greater_of<index_t>(to[k], 0), extents[k]));
    }
  }

  PLAIT_INLINE bool holds(const cell_index<Rank>& cell,
                          const cell_index<Rank>& extents = splat<Rank>(1)) const {
    bool within = true;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) within &= cell[k] >= first[k] && cell[k] + extents[k] <= last[k];
    return within;
  }

  [[nodiscard]] PLAIT_INLINE cell_range clipped(const cell_range& to) const {
    cell_range both;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      both.first[k] = lesser(greater_of(first[k], to.first[k]), last[k]);
      both.last[k] = greater_of(lesser(last[k], to.last[k]), both.first[k]);
    }
    return both;
  }

  /// Whether it holds any cell of a box.
  PLAIT_INLINE bool meets(const cell_index<Rank>& cell, const cell_index<Rank>& extents) const {
    bool within = true;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) within &= cell[k] < last[k] && cell[k] + extents[k] > first[k];
    return within;
  }
};

/// The value that boundary rules give a tile's `cell`, from `read(cell)` of the array's cells `inside`. The tile may cut the
/// array short, but only further from that edge than a window reaches.
template <class Halo, int Rank, class Read>
PLAIT_INLINE auto extend_tile(const Halo& halo, const cell_range<Rank>& inside, const cell_index<Rank>& cell,
                              const Read& read) {
  return halo.extend(cell - inside.first, inside.last - inside.first,
                     [&](const cell_index<Rank>& from) { return read(inside.first + from); });
}

/// The cells of `outer` that are not in `inner`, numbered as a slab on both sides of each axis in turn.
template <int Rank>
struct cell_ring {
  cell_range<Rank> outer;
  cell_range<Rank> inner;

  [[nodiscard]] PLAIT_INLINE int size() const {
    return product(outer.last - outer.first) - product(inner.last - inner.first);
  }

  PLAIT_INLINE cell_index<Rank> operator[](int number) const {
    const cell_index<Rank> hole = inner.last - inner.first;
    cell_index<Rank> first = outer.first;
    cell_index<Rank> slab = outer.last - outer.first;
    int axis = 0;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      if (axis != k) continue;
      slab[k] -= hole[k];
      if (k == Rank - 1 || number < product(slab)) continue;
      number -= product(slab);
      first[k] = inner.first[k];
      slab[k] = hole[k];
      ++axis;
    }
    cell_index<Rank> cell = first + position_in(slab, number);
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) cell[k] += k == axis && cell[k] >= inner.first[k] ? hole[k] : 0;
    return cell;
  }
};

/// The cells that a thread computes at a time: `Rows` packets, one under the other.
template <int Rank, int Rows, int Width>
PLAIT_INLINE constexpr cell_index<Rank> item_extents() {
  auto extents = splat<Rank>(1);
  if constexpr (Rank > 1) extents[Rank - 2] = Rows;
  extents.back() = Width;
  return extents;
}

template <class Int, int Rank>
PLAIT_INLINE constexpr vec<Int, Rank> down_rows(vec<Int, Rank> at, [[maybe_unused]] int rows) {
  if constexpr (Rank > 1) at[Rank - 2] += rows;
  return at;
}

/// How an output is cut into tiles, and how one lies in shared memory.
template <int Width, int Rank>
struct tiling {
  static constexpr int width = Width;

  cell_index<Rank> outputs;
  cell_index<Rank> before;  // the halo in front of the outputs
  packet_grid<Width, Rank> padded;
  cell_index<Rank> pitches;
  cell_index<Rank> item;
  int item_count;
  unraveller<int, Rank> unravel_item;
  unraveller<int, Rank> unravel_block;
  index_t blocks;

  /// Two packets are one 32-byte sector. A row of copies that starts in the middle of one is 10% slower.
  static constexpr int sector = 2 * Width;

  tiling(const dims<Rank>& shape, const dims<Rank>& tile, const dims<Rank>& front, const dims<Rank>& back,
         const cell_index<Rank>& item_shape)
      : outputs(vec_cast<int>(tile)),
        before(vec_cast<int>(front)),
        padded(front + tile + back),
        pitches(row_major_strides(padded.extents)),
        item(item_shape),
        item_count(product(outputs) / product(item)),
        unravel_item(cover(tile, vec_cast<index_t>(item))),
        unravel_block(cover(shape, tile)),
        blocks(product(cover(shape, tile))) {}

  /// `radius`, with whole sectors along the row.
  static dims<Rank> padded_radius(dims<Rank> radius) {
    radius.back() = round_up<index_t>(radius.back(), sector);
    return radius;
  }

  /// Tiles with this halo, whose front is whole packets wide. Each holds no more than `max_cells` in shared
  /// memory if that can be.
  static tiling choose(const dims<Rank>& shape, const dims<Rank>& front, dims<Rank> back,
                       const cell_index<Rank>& item_shape, index_t max_cells,
                       index_t packets = tuning::tile_packets[lesser(Rank, 3) - 1],
                       index_t row = tuning::tile_row) {
    back.back() = round_up(front.back() + back.back(), index_t{sector}) - front.back();
    auto least = vec_cast<index_t>(item_shape);
    least.back() = round_up<index_t>(least.back(), Width);
    const tile_budget budget{packets * Width, row * Width, max_cells};
    return {shape, grow_tile(least, shape, front + back, budget), front, back, item_shape};
  }

  [[nodiscard]] PLAIT_INLINE int cells() const { return padded.count * Width; }
  PLAIT_INLINE int offset_of(const cell_index<Rank>& output) const {
    return inner_product(output + before, pitches);
  }
  PLAIT_INLINE cell_index<Rank> item_at(int number) const { return unravel_item(number) * item; }
  PLAIT_INLINE dims<Rank> number_of(index_t block) const {
    return vec_cast<index_t>(unravel_block(static_cast<int>(block)));
  }
  PLAIT_INLINE dims<Rank> origin_of(index_t block) const { return number_of(block) * outputs; }
};

/// The cells of a tile that is as large as its halo, together with that. They may be too many for an integer.
template <int Rank>
double least_tile_cells(const dims<Rank>& radius) {
  double cells = 4 * static_cast<double>(radius.back()) + 16;
  for (int k = 0; k < Rank - 1; ++k) cells *= radius[k] > 0 ? 4 * static_cast<double>(radius[k]) + 8 : 1;
  return cells;
}

}  // namespace plait::detail
