// What all stencil kernels share: a block takes one tile of the output, loads the input under it and its halo
// into shared memory through the input expression, and stores through the expression around the stencil.
//
//     +--------------------------+   The halo is whole packets wide, so the loads stay aligned with the output.
//     |          halo            |   Threads take packets in row-major order. Those inside the array are loaded
//     |   +------------------+   |   several at a time; a second pass, in tiles at an edge only, makes the rest
//     |   |      outputs     |   |   by the boundary rules.
//     |   +------------------+   |
//     +--------------------------+
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/core/tiling.hpp>
#include <plait/detail/expr/hole.hpp>
#include <plait/detail/expr/stencil.hpp>
#include <plait/detail/cuda/tuning.hpp>

namespace plait::detail {

/// An index within a tile.
template <int Rank>
using cell_index = vec<int, Rank>;

template <class T, int Rank>
PLAIT_INLINE constexpr vec<T, Rank> in_packets(vec<T, Rank> cells, int width) {
  cells.back() /= width;
  return cells;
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
  cell_index<Rank> first;
  cell_index<Rank> last;

  PLAIT_INLINE cell_range(const dims<Rank>& from, const dims<Rank>& to, const cell_index<Rank>& extents) {
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      first[k] = static_cast<int>(lesser<index_t>(greater_of<index_t>(from[k], 0), extents[k]));
      last[k] = static_cast<int>(lesser<index_t>(greater_of<index_t>(to[k], 0), extents[k]));
    }
  }

  PLAIT_INLINE bool holds(const cell_index<Rank>& cell, const cell_index<Rank>& extents = splat<Rank>(1)) const {
    bool within = true;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) within &= cell[k] >= first[k] && cell[k] + extents[k] <= last[k];
    return within;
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

template <class I, int Rank>
PLAIT_INLINE constexpr vec<I, Rank> down_rows(vec<I, Rank> at, [[maybe_unused]] int rows) {
  if constexpr (Rank > 1) at[Rank - 2] += rows;
  return at;
}

/// How an output is cut into tiles, and how one lies in shared memory.
template <int Width, int Rank>
struct tiling {
  cell_index<Rank> outputs;
  cell_index<Rank> before;  // the halo in front of the outputs
  packet_grid<Width, Rank> padded;
  cell_index<Rank> pitches;
  cell_index<Rank> item;
  int item_count;
  unraveller<int, Rank> unravel_item;
  unraveller<int, Rank> unravel_block;
  index_t blocks;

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

  /// Tiles for a stencil with this reach, each with no more than `max_cells` in shared memory if that can be.
  static tiling choose(const dims<Rank>& shape, dims<Rank> front, dims<Rank> back, const cell_index<Rank>& item_shape,
                       index_t max_cells) {
    front.back() = round_up<index_t>(front.back(), Width);
    back.back() = round_up<index_t>(back.back(), Width);
    auto least = vec_cast<index_t>(item_shape);
    least.back() = round_up<index_t>(least.back(), Width);
    const tile_budget budget{tuning::tile_packets * Width, tuning::warp_size * Width, max_cells};
    return {shape, grow_tile(least, shape, front + back, budget), front, back, item_shape};
  }

  [[nodiscard]] PLAIT_INLINE int cells() const { return padded.count * Width; }
  PLAIT_INLINE int offset_of(const cell_index<Rank>& output) const { return inner_product(output + before, pitches); }
  PLAIT_INLINE cell_index<Rank> item_at(int number) const { return unravel_item(number) * item; }
  PLAIT_INLINE dims<Rank> origin_of(int block) const { return vec_cast<index_t>(unravel_block(block)) * outputs; }

 private:
  static dims<Rank> cover(dims<Rank> whole, const dims<Rank>& part) {
    for (int k = 0; k < Rank; ++k) whole[k] = ceil_div(whole[k], part[k]);
    return whole;
  }
};

/// The shared memory that `cells` values of T take, with an array for each field.
template <class T>
PLAIT_INLINE constexpr int shared_bytes_for(int cells) {
  return round_up(cells, packet_bytes) * field_bytes<T>;
}

template <class T, int... K>
PLAIT_INLINE pointers_to<T> carve(std::byte* memory, int cells, std::integer_sequence<int, K...> /*fields*/) {
  pointers_to<T> fields;
  ((field<K>(fields) = reinterpret_cast<field_t<K, T>*>(memory), memory += shared_bytes_for<field_t<K, T>>(cells)),
   ...);
  return fields;
}

template <class T>
PLAIT_INLINE pointers_to<T> carve(std::byte* memory, int cells) {
  return carve<T>(memory, cells, field_indices<T>{});
}

template <class Pointers, class T, int Width, int... K>
PLAIT_INLINE void store_fields(const Pointers& fields, int offset, const packet<T, Width>& values,
                               std::integer_sequence<int, K...> /*fields*/) {
  (store_aligned(field<K>(fields) + offset, field_lanes<K>(values)), ...);
}

/// Fills `tile` with the input's cells from `origin` on. The caller puts a barrier after it.
template <int Width, int Rank, class Reader, class T, class Pointers>
__device__ __forceinline__ void load_tile(const extended_reader<Reader, T, Rank>& input, const dims<Rank>& origin,
                                          const packet_grid<Width, Rank>& grid, const Pointers& tile) {
  constexpr int threads = tuning::tile_threads;
  constexpr int batch = tuning::tile_loads;
  constexpr auto one_packet = item_extents<Rank, 1, Width>();
  const cell_range<Rank> array(dims<Rank>{} - origin, input.reach.shape - origin, grid.extents);

  for (int first = static_cast<int>(threadIdx.x); first < grid.count; first += batch * threads) {
    vec<packet<T, Width>, batch> loaded;
    vec<bool, batch> inside;
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      const cell_index<Rank> cell = grid[first + k * threads];
      inside[k] = array.holds(cell, one_packet);
      if (inside[k]) loaded[k] = read<Width>(input.inside, origin + cell);
    }
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (inside[k]) store_fields(tile, (first + k * threads) * Width, loaded[k], field_indices<T>{});
    }
  }

  if (array.holds({}, grid.extents)) return;
  for (int number = static_cast<int>(threadIdx.x); number < grid.count; number += threads) {
    const cell_index<Rank> cell = grid[number];
    if (array.holds(cell, one_packet)) continue;
    store_fields(tile, number * Width, input.template cells<Width>(origin + cell), field_indices<T>{});
  }
}

/// Where a block's tile lies in the output.
template <int Rank>
struct tile_place {
  dims<Rank> origin;
  dims<Rank> input_origin;
  cell_range<Rank> stored;    // the cells that exist
  cell_range<Rank> computed;  // and that a fixed boundary does not hold still
};

/// The two ends of a stencil kernel: its input, and the way from its values to the destination.
template <class Writer, class Outer, class Input, int Rank>
struct stencil_ends {
  Writer destination;
  Outer outer;
  Input input;
  dims<Rank> shape;
  dims<Rank> shift;
  dims<Rank> computed_first;
  dims<Rank> computed_last;

  template <int Width>
  PLAIT_INLINE tile_place<Rank> place(const tiling<Width, Rank>& tiles, int block) const {
    const dims<Rank> origin = tiles.origin_of(block);
    return {origin,
            origin + shift,
            {{}, shape - origin, tiles.outputs},
            {computed_first - origin, computed_last - origin, tiles.outputs}};
  }

  /// Stores the item whose first cell is `cell`. Only the values of its computed cells matter.
  template <class T, int Width, int Rows>
  PLAIT_INLINE void store(const tile_place<Rank>& place, const cell_index<Rank>& cell,
                          vec<packet<T, Width>, Rows> values) const {
    constexpr auto item = item_extents<Rank, Rows, Width>();
    const dims<Rank> at = place.origin + cell;
    if (!place.computed.holds(cell, item)) keep_fixed_cells(place, cell, values);
    if (place.stored.holds(cell, item)) {
      // All reads come first: the compiler may not move one past a store.
      vec<decltype(read_around<Width>(outer, at, values[0])), Rows> results;
      PLAIT_UNROLL
      for (int row = 0; row < Rows; ++row) results[row] = read_around<Width>(outer, down_rows(at, row), values[row]);
      PLAIT_UNROLL
      for (int row = 0; row < Rows; ++row) write(destination, down_rows(at, row), results[row]);
      return;
    }
    PLAIT_UNROLL
    for (int k = 0; k < Rows * Width; ++k) {
      const cell_index<Rank> one = along_row(down_rows(cell, k / Width), k % Width);
      if (!place.stored.holds(one)) continue;
      const packet<T, 1> value{values[k / Width][k % Width]};
      write(destination, place.origin + one, read_around<1>(outer, place.origin + one, value));
    }
  }

  template <class T, int Width, int Rows>
  PLAIT_INLINE void keep_fixed_cells(const tile_place<Rank>& place, const cell_index<Rank>& cell,
                                     vec<packet<T, Width>, Rows>& values) const {
    PLAIT_UNROLL
    for (int k = 0; k < Rows * Width; ++k) {
      const cell_index<Rank> one = along_row(down_rows(cell, k / Width), k % Width);
      if (place.stored.holds(one) && !place.computed.holds(one)) {
        values[k / Width][k % Width] = kept_value<T>(read_one(input.inside, place.input_origin + one));
      }
    }
  }
};

template <class Space, class Destination, class Outer, class Stencil>
auto make_stencil_ends(const Destination& destination, const Outer& outer, const Stencil& stencil) {
  constexpr int rank = Stencil::rank;
  const auto& reach = stencil.op.reach;
  dims<rank> first{};
  dims<rank> last = stencil.shape;
  for (int k = 0; k < rank; ++k) {
    if (reach.edges[k] != edge::fixed) continue;
    first[k] = reach.before[k];
    last[k] -= reach.after[k];
  }
  auto writer = make_reader<target<Space>>(destination);
  auto around = make_reader<target<Space>>(outer);
  auto input = make_extended_reader<Space>(std::get<0>(stencil.children), reach);
  return stencil_ends<decltype(writer), decltype(around), decltype(input), rank>{
      writer, around, input, stencil.shape, reach.shift(), first, last};
}

}  // namespace plait::detail
