// What all stencils on the CPU share: threads take cache-sized tiles of the output.
//
// Each axis is cut where its windows stop reaching over the edge. An inner tile of a plain array is then read
// where it lies. Any other tile is first copied.
#pragma once

#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/stencil/host_load.hpp>

#include <algorithm>
#include <memory>

namespace plait::detail {

template <int Rank>
struct host_tile {
  dims<Rank> origin;
  dims<Rank> extents;
  index_t number = 0;
};

/// A tile of floats and its halo fit a 512 KiB cache. Long rows suit the prefetcher, and a tile at least as long as its
/// halo keeps the cost of that in bounds.
template <int Rank>
struct host_tiling {
  dims<Rank> most;
  vec<dims<4>, Rank> cuts{};
  dims<Rank> counts{};

  template <class Axis>
  host_tiling(const halo_rules<Axis, Rank>& halo, bool is_in_place) {
    const dims<Rank> shape = halo.output_shape();
    dims<Rank> margins = halo.before + halo.after;
    const index_t row = greater_of<index_t>(4096, lesser(margins.back(), shape.back()));
    margins.back() = lesser(margins.back(), row);
    most = grow_tile(splat<Rank>(index_t{1}), shape, margins,
                     {greater_of<index_t>(1 << 16, row), row, max_index - 1});
    for (int k = 0; k < Rank; ++k) {
      most[k] = lesser(most[k], shape[k]);
      const bool is_whole = halo.axes[k].rule() == edge::valid || (is_in_place && !halo.axes[k].any(holds));
      const index_t low = is_whole ? 0 : lesser(halo.before[k], shape[k]);
      const index_t high = is_whole ? shape[k] : greater_of<index_t>(shape[k] - halo.after[k], 0);
      cuts[k] = {0, lesser(low, high), greater_of(low, high), shape[k]};
      for (int part = 0; part < 3; ++part) counts[k] += ceil_div(cuts[k][part + 1] - cuts[k][part], most[k]);
    }
  }

  host_tile<Rank> operator[](index_t task) const {
    host_tile<Rank> tile{{}, {}, task};
    for (int k = Rank - 1; k >= 0; task /= counts[k--]) {
      int part = 0;
      index_t number = task % counts[k];
      for (index_t in_part = 0; number >= (in_part = ceil_div(cuts[k][part + 1] - cuts[k][part], most[k]));
           ++part)
        number -= in_part;
      tile.origin[k] = cuts[k][part] + number * most[k];
      tile.extents[k] = lesser(most[k], cuts[k][part + 1] - tile.origin[k]);
    }
    return tile;
  }
};

/// Points `block` at the input's own memory from `origin` on, if its layout allows.
template <class Input, class T, int Rank>
bool borrow_cells(const Input& input, const dims<Rank>& origin, cell_block<T, Rank>& block) {
  const auto borrow = [&](const auto& first, const auto&... rest) {
    block.strides = first.strides;
    const index_t offset = inner_product(origin, first.strides);
    if (first.strides.back() != 1 || ((rest.strides != first.strides) || ...)) return false;
    block.fields = pointers_to<T>{first.data + offset, rest.data + offset...};
    return true;
  };
  if constexpr (is_leaf<Input>) {
    return borrow(input);
  } else if constexpr (is_zip_of_leaves<Input>) {
    return input.children.apply(borrow);
  } else {
    return false;
  }
}

/// A stencil's input, and the way from its values to the destination.
template <class Destination, class Epilogue, class Stencil>
class host_stencil {
  static constexpr int rank = Stencil::rank;
  using in = value_of<input_of<Stencil>>;
  using out = value_of<Stencil>;

 public:
  host_stencil(const Destination& destination, const Epilogue& epilogue, const Stencil& stencil,
               const saved_borders<Stencil::rank>& borders)
      : destination_(destination),
        epilogue_(epilogue),
        stencil_(stencil),
        halo_(stencil.op.halo),
        borders_(borders),
        is_read_in_place_(!borders.is_in_place &&
                          conflict(leaves_of(destination), leaves_of(stencil), false)) {}

  [[nodiscard]] auto input() const { return make_extended_reader<host>(nth<0>(stencil_.children), halo_); }

  /// The first input cell that a tile's windows cover, and how many they cover.
  [[nodiscard]] host_tile<rank> footprint(const host_tile<rank>& tile) const {
    return {tile.origin + halo_.shift() - halo_.before, tile.extents + halo_.before + halo_.after};
  }

  [[nodiscard]] cell_block<in, rank> copy_cells(const host_tile<rank>& tile) const {
    const auto [origin, extents, number] = footprint(tile);
    auto block = cell_block<in, rank>::allocate(extents);
    borders_.memory != nullptr ? block.load(input(), origin, border_of(tile))
                               : block.load(input(), origin, extents);
    return block;
  }

  /// The cells of a tile's footprint, to be read only.
  [[nodiscard]] cell_block<in, rank> cells(const host_tile<rank>& tile) const {
    const auto [origin, extents, number] = footprint(tile);
    bool inside = !borders_.is_in_place;
    for (int k = 0; k < rank; ++k)
      inside = inside && origin[k] >= 0 && origin[k] + extents[k] <= halo_.shape[k];
    cell_block<in, rank> block{};
    if (inside && borrow_cells(nth<0>(stencil_.children), origin, block)) return block;
    return copy_cells(tile);
  }

  /// Stores a tile. `fill(values, cell, count)` computes a stretch of a row;
  /// `cell` counts from the tile's origin.
  template <class Fill>
  void store(const host_tile<rank>& tile, const Fill& fill) const {
    constexpr index_t stretch = 4096 / sizeof(out);  // several passes over it stay in the first-level cache
    const auto writer = make_reader<target<host>>(destination_);
    const auto epilogue = make_root_reader<target<host>>(epilogue_);
    std::array<out, stretch> values;
    for_each_row(tile.extents, [&](dims<rank> cell) {
      for (; cell.back() < tile.extents.back(); cell.back() += stretch) {
        const index_t count = lesser(stretch, tile.extents.back() - cell.back());
        const dims<rank> first = tile.origin + cell;
        if constexpr (is_leaf<Destination> && is_placeholder<Epilogue>) {
          if (writer.strides.back() == 1 && !is_read_in_place_) {
            fill(writer.address(first), cell, count);
            continue;
          }
        }
        fill(values.data(), cell, count);
        for_each_packet<host_width<widest_field<out>>>(count, [&](auto lanes, index_t offset) {
          const dims<rank> at = along_row(first, offset);
          write(writer, at,
                read_with<lanes()>(epilogue, at, load_strided<lanes()>(values.data() + offset, 1)));
        });
      }
    });
  }

  /// Calls `compute(tile)`, in parallel, for all tiles but those that a fixed boundary holds still.
  template <class Compute>
  void for_each_tile(const Compute& compute) const {
    const host_tiling<rank> tiles(halo_, borders_.is_in_place);
    parallel_for(product(tiles.counts), product(stencil_.shape), [&](index_t task) {
      const host_tile<rank> tile = tiles[task];
      if (borders_.is_saving) return save_host_border(input(), footprint(tile).origin, border_of(tile));
      halo_.holds_still(tile.origin) ? keep(tile) : compute(tile);
    });
  }

 private:
  [[nodiscard]] tile_border<in, rank> border_of(const host_tile<rank>& tile) const {
    return borders_.template of<in>(tile.number, borders_.before, tile.extents);
  }

  void keep(const host_tile<rank>& tile) const {
    const auto source = input().inside;
    store(tile, [&, first = tile.origin + halo_.shift()](out* values, const dims<rank>& cell, index_t count) {
      for (index_t i = 0; i < count; ++i)
        values[i] = held_value<out>(halo_, along_row(tile.origin + cell, i),
                                    read_one(source, along_row(first + cell, i)));
    });
  }

  const Destination& destination_;
  const Epilogue& epilogue_;
  const Stencil& stencil_;
  const halo_rules<axis_of<Stencil>, rank>& halo_;
  const saved_borders<rank>& borders_;
  bool is_read_in_place_;  // a field of plain values is the destination
};

}  // namespace plait::detail
