// What all stencils on the CPU share: threads take cache-sized tiles of the output.
//
// Each axis is cut where its windows stop reaching over the edge. An inner tile of a plain array is then read
// where it lies. Any other tile is first copied, with its halo,
// through the input expression and the boundary rules.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/stencil/borders.hpp>

#include <algorithm>
#include <memory>

namespace plait::detail {

template <int Rank>
struct host_tile {
  dims<Rank> origin;
  dims<Rank> extents;
  index_t number = 0;
};

/// Calls `body(index)` with the index, within a box of these extents, of the first cell of each row along `axis`.
template <int Rank, class Body>
inline void for_each_row(dims<Rank> extents, const Body& body, int axis = Rank - 1) {
  extents[axis] = 1;
  dims<Rank> at{};
  for (index_t rows = product(extents); rows > 0; --rows, advance(at, extents)) body(at);
}

/// Calls `body(cell, count, done)` for the stretches of rows that make up a ring. `done` cells came before.
template <int Rank, class Body>
void for_each_stretch(const cell_ring<Rank>& ring, const Body& body) {
  index_t done = 0;
  for_each_row(vec_cast<index_t>(ring.outer.last - ring.outer.first), [&](const dims<Rank>& row) {
    const auto take = [&](int from, int to) {
      dims<Rank> cell = row + ring.outer.first;
      cell.back() = from;
      body(cell, to - from, std::exchange(done, done + to - from));
    };
    cell_index<Rank> middle = ring.outer.first + row;
    middle.back() = ring.inner.first.back();
    if (!ring.inner.holds(middle)) return take(ring.outer.first.back(), ring.outer.last.back());
    take(ring.outer.first.back(), ring.inner.first.back());
    take(ring.inner.last.back(), ring.outer.last.back());
  });
}

/// Cells with a stride of 1 along the row, and an array for each field.
template <class T, int Rank>
struct cell_block {
  static constexpr int width = host_width<widest_field<T>>;
  pointers_to<T> fields;
  dims<Rank> strides;
  vec<std::unique_ptr<std::byte[]>, field_count<T>> storage;

  static cell_block allocate(const dims<Rank>& extents) {
    cell_block block{{}, row_major_strides(extents), {}};
    [&]<int... K>(std::integer_sequence<int, K...>) {
      ((block.storage[K].reset(
            new std::byte[static_cast<std::size_t>(product(extents)) * sizeof(field_t<K, T>)]),
        field<K>(block.fields) = reinterpret_cast<field_t<K, T>*>(block.storage[K].get())),
       ...);
    }(field_indices<T>{});
    return block;
  }

  /// Copies the input's box of `extents` at `origin` to the cells from `offset` on. Short rows are copied down their columns.
  template <class Input>
  void load(const Input& shared_input, const dims<Rank>& origin, const dims<Rank>& extents,
            index_t offset = 0) {
    const Input input = shared_input;
    const auto along = [&]<int Axis>() {
      const auto load_from = [&](const dims<Rank>& cell) {
        load_line<Axis>(input, origin + cell, extents[Axis], offset + inner_product(cell, strides));
      };
      for_each_row(extents, load_from, Axis);
    };
    if constexpr (Rank > 1) {
      if (extents.back() < lesser<index_t>(width, extents[Rank - 2]))
        return along.template operator()<Rank - 2>();
    }
    along.template operator()<Rank - 1>();
  }

  template <int Axis>
  [[nodiscard]] index_t pitch_of() const {
    return Axis == Rank - 1 ? 1 : strides[Axis];
  }

  template <int Axis, class Reader>
  void load_line(const Reader& shared_reader, dims<Rank> at, index_t count, index_t offset) const {
    const Reader reader = shared_reader;
    const pointers_to<T> to = fields;
    if constexpr (Axis == Rank - 1 && requires { std::copy_n(reader.address(at), count, to); }) {
      if (reader.strides.back() == 1) return void(std::copy_n(reader.address(at), count, to + offset));
    }
    const index_t pitch = pitch_of<Axis>();
    for_each_packet<Axis == Rank - 1 ? width : 1>(count, [&, first = at[Axis]](auto lanes, index_t i) {
      at[Axis] = first + i;
      scatter_fields(to, offset + i * pitch, read<lanes()>(reader, at), field_indices<T>{});
    });
  }

  /// The boundary rules are applied once to the part of a line that lies between the input's ends.
  template <int Axis, class Reader, class Rule>
  void load_line(const extended_reader<Reader, Rule, Rank>& input, const dims<Rank>& at, index_t count,
                 index_t offset) const {
    const auto put = [&, to = fields, pitch = pitch_of<Axis>()](index_t i, const T& value) {
      scatter_fields(to, offset + i * pitch, packet<T, 1>{value}, field_indices<T>{});
    };
    const auto place = [&](index_t i) {
      dims<Rank> cell = at;
      cell[Axis] += i;
      return cell;
    };
    const index_t first = std::clamp<index_t>(-at[Axis], 0, count);
    const index_t last = std::clamp(input.halo.shape[Axis] - at[Axis], first, count);
    for (index_t i = 0; i < first; ++i) put(i, input.cell(place(i)));
    for (index_t i = last; i < count; ++i) put(i, input.cell(place(i)));
    if (first == last) return;
    const auto source = input.halo.locate(place(first), input.halo.shape);
    const index_t start = offset + first * pitch_of<Axis>();
    if (source.at != place(first) && Rule::sets > 1) {
      for (index_t i = first; i < last; ++i) put(i, input.cell(place(i)));
    } else if (source.is_constant) {
      for (index_t i = first; i < last; ++i) put(i, source.changed(T{}));
    } else {
      load_line<Axis>(input.inside, source.at, last - first, start);
      for (index_t i = first; i < last && !source.is_copy(); ++i)
        put(i, source.changed(load_cell<T>(fields, offset + i * pitch_of<Axis>())[0]));
    }
  }

  /// The same for a tile whose cell 0 is at `origin`, from its own cells and its saved border.
  template <class Input>
  void load(const Input& input, const dims<Rank>& origin, const tile_border<T, Rank>& border) {
    const auto& [first, last] = border.ring.inner;
    load(input, origin + first, vec_cast<index_t>(last - first), inner_product(strides, first));
    for_each_stretch(border.ring, [&](const dims<Rank>& cell, index_t count, index_t done) {
      [&]<int... K>(std::integer_sequence<int, K...>) {
        (std::copy_n(field<K>(border.saved) + done, count, field<K>(fields) + inner_product(cell, strides)),
         ...);
      }(field_indices<T>{});
    });
  }
};

template <class Input, class T, int Rank>
void save_host_border(const Input& input, const dims<Rank>& origin, const tile_border<T, Rank>& border) {
  cell_block<T, Rank> saved{border.saved, {}, {}};
  for_each_stretch(border.ring, [&](const dims<Rank>& cell, index_t count, index_t done) {
    saved.load(input, origin + cell, along_row(splat<Rank>(index_t{1}), count - 1), done);
  });
}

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
