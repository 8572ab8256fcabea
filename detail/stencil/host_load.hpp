// How the CPU copies a box of cells, with its halo, through an input expression and the boundary rules.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/stencil/borders.hpp>

#include <algorithm>
#include <memory>

namespace plait::detail {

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
      scatter_fields(to, offset + i * pitch, read<lanes()>(reader, at));
    });
  }

  /// The boundary rules are applied once to the part of a line that lies between the input's ends.
  template <int Axis, class Reader, class Rule>
  void load_line(const extended_reader<Reader, Rule, Rank>& input, const dims<Rank>& at, index_t count,
                 index_t offset) const {
    const auto put = [&, to = fields, pitch = pitch_of<Axis>()](index_t i, const T& value) {
      scatter_fields(to, offset + i * pitch, packet<T, 1>{value});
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

}  // namespace plait::detail
