// The way from a stencil's values to the destination, through the elementwise expression around the stencil.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/expr/rebased.hpp>
#include <plait/detail/stencil/borders.hpp>

namespace plait::detail {

/// Where a block's tile lies in the output.
template <int Rank>
struct tile_bounds {
  dims<Rank> origin;
  dims<Rank> input_origin;
  cell_range<Rank> stored;    // the cells that exist
  cell_range<Rank> computed;  // and that a fixed boundary does not hold still
};

/// A packet at any address, in two or three stores rather than four.
template <class T>
PLAIT_INLINE void store_in_pairs(T* address, const packet<T, 4>& values) {
  if (is_packet_aligned<4>(address)) return store_aligned(address, values);
  if (is_packet_aligned<2>(address)) {
    store_aligned(address, part_of<0, 2>(values));
    store_aligned(address + 2, part_of<2, 2>(values));
  } else {
    address[0] = values[0];
    store_aligned(address + 1, part_of<1, 2>(values));
    address[3] = values[3];
  }
}

/// Writes packets that lie one under the other.
template <class Writer, int Rank, class T, int Width, int Rows>
PLAIT_INLINE void write_rows(const Writer& writer, const dims<Rank>& at,
                             const vec<packet<T, Width>, Rows>& rows) {
  if constexpr (Rows > 1 && requires { writer.address(at); }) {
    // One address and one test serve all the rows of a plain array.
    T* const first = writer.address(at);
    const index_t pitch = writer.strides[Rank - 2];
    if (writer.template moves_whole<Width>(first) && pitch % Width == 0) {
      PLAIT_UNROLL
      for (int row = 0; row < Rows; ++row) store_streaming(first + row * pitch, rows[row]);
      return;
    }
    if constexpr (Width == 4 && sizeof(T) == 4) {
      if (writer.strides.back() == 1) {
        PLAIT_UNROLL
        for (int row = 0; row < Rows; ++row) store_in_pairs(first + row * pitch, rows[row]);
        return;
      }
    }
  }
  PLAIT_UNROLL
  for (int row = 0; row < Rows; ++row) write(writer, down_rows(at, row), rows[row]);
}

/// Writes those cells of the item at `cell` that are `stored`. `values(lanes, row, lane)` gives so many from there on.
template <int Width, int Rows, class Writer, int Rank, class Values>
PLAIT_INLINE void store_item(const Writer& destination, const dims<Rank>& origin,
                             const cell_range<Rank>& stored, const cell_index<Rank>& cell,
                             const Values& values) {
  constexpr std::integral_constant<int, Width> whole{};
  if (stored.holds(cell, item_extents<Rank, Rows, Width>())) {
    // All reads come first: the compiler may not move one past a store.
    vec<decltype(values(whole, 0, 0)), Rows> results;
    PLAIT_UNROLL
    for (int row = 0; row < Rows; ++row) results[row] = values(whole, row, 0);
    return write_rows(destination, origin + cell, results);
  }
  const auto item = rebased(destination, origin + cell);
  PLAIT_UNROLL
  for (int k = 0; k < Rows * Width; ++k) {
    const dims<Rank> step = along_row(down_rows(dims<Rank>{}, k / Width), k % Width);
    if (stored.holds(cell + step))
      write(item, step, values(std::integral_constant<int, 1>{}, k / Width, k % Width));
  }
}

/// The two ends of a stencil kernel: its input, and the way from its values to the destination.
template <class Writer, class Epilogue, class Input, int Rank>
struct stencil_ends {
  Writer destination;
  Epilogue epilogue;
  Input input;
  dims<Rank> shape;
  dims<Rank> shift;
  dims<Rank> computed_first;
  dims<Rank> computed_last;
  bool has_fixed_cells;
  saved_borders<Rank> borders;

  /// That of this block's tile, whose first output is at `origin`, and is cell `own` in shared memory.
  template <class T>
  __device__ __forceinline__ tile_border<T, Rank> border_of(const dims<Rank>& origin,
                                                            const cell_index<Rank>& own) const {
    return borders.template of<T>(blockIdx.x, own, shape - origin);
  }

  template <class Tiling>
  PLAIT_INLINE tile_bounds<Rank> bounds_of(const Tiling& tiles, int block) const {
    const dims<Rank> origin = tiles.origin_of(block);
    return {origin,
            origin + shift,
            {{}, shape - origin, tiles.outputs},
            {computed_first - origin, computed_last - origin, tiles.outputs}};
  }

  /// Stores the item whose first cell is `cell`. Only the values of its computed cells matter.
  template <class T, int Width, int Rows>
  PLAIT_INLINE void store(const tile_bounds<Rank>& bounds, const cell_index<Rank>& cell,
                          vec<packet<T, Width>, Rows> values) const {
    constexpr auto item = item_extents<Rank, Rows, Width>();
    if (has_fixed_cells && !bounds.computed.holds(cell, item)) keep_fixed_cells(bounds, cell, values);
    store_item<Width, Rows>(destination, bounds.origin, bounds.stored, cell,
                            [&](auto lanes, int row, int lane) {
                              const dims<Rank> at = along_row(down_rows(bounds.origin + cell, row), lane);
                              if constexpr (decltype(lanes)::value == Width) {
                                return read_with<Width>(epilogue, at, values[row]);
                              } else {
                                return read_with<1>(epilogue, at, packet<T, 1>{values[row][lane]});
                              }
                            });
  }

  template <class T, int Width, int Rows>
  PLAIT_INLINE void keep_fixed_cells(const tile_bounds<Rank>& bounds, const cell_index<Rank>& cell,
                                     vec<packet<T, Width>, Rows>& values) const {
    PLAIT_UNROLL
    for (int k = 0; k < Rows * Width; ++k) {
      const cell_index<Rank> one = along_row(down_rows(cell, k / Width), k % Width);
      if (bounds.stored.holds(one) && !bounds.computed.holds(one)) {
        values[k / Width][k % Width] =
            held_value<T>(input.halo, bounds.origin + one, read_one(input.inside, bounds.input_origin + one));
      }
    }
  }
};

template <class Space, class Stencil>
auto extended_input(Space /*space*/, const Stencil& stencil) {
  return make_extended_reader<Space>(nth<0>(stencil.children), stencil.op.halo);
}

template <class Space, class Destination, class Epilogue, class Stencil>
auto make_stencil_ends(const Destination& destination, const Epilogue& epilogue, const Stencil& stencil,
                       const saved_borders<Stencil::rank>& borders = {}) {
  constexpr int rank = Stencil::rank;
  const auto& halo = stencil.op.halo;
  const auto [first, last] = halo.computed_outputs();
  auto writer = make_reader<target<Space>>(destination);
  auto around = make_root_reader<target<Space>>(epilogue);
  auto input = extended_input(Space{}, stencil);
  return stencil_ends<decltype(writer), decltype(around), decltype(input), rank>{
      writer, around, input, stencil.shape, halo.shift(), first, last, last - first != stencil.shape,
      borders};
}

}  // namespace plait::detail
