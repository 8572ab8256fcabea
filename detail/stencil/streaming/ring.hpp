// One field's ring of planes in shared memory, and how a thread helps to fill it.
//
//     c | p p p p p | c c        A thread loads the same few places of every plane: packets (p) of the tile's own
//     c | p p p p p | c c        columns, and single cells (c) beside those. So it applies the boundary rules only
//     c | p p p p p | c c        once, and remembers where each comes from. What a constant boundary gives is
//                                written to all the planes at the start, and never again.
#pragma once

#include <plait/detail/stencil/streaming/layout.hpp>
#include <plait/detail/stencil/streaming/source.hpp>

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

  /// What a window refers to, which must last as long as it.
  [[nodiscard]] PLAIT_INLINE cell_lookup<T, 3> referent(const cell_index<3>& /*cell*/,
                                                        int /*in_thread*/) const {
    return {.has_seam = true, .seam = seam};
  }

  [[nodiscard]] PLAIT_INLINE window_cells<T, 3> around(const cell_index<3>& cell,
                                                       const cell_lookup<T, 3>& through) const {
    return {&(*this)[cell], vec_cast<index_t>(pitches), &through};
  }
};

/// The input's cells that a block's column stands on, with no halo.
struct input_column {
  dims<3> origin;
  cell_index<3> extents;
};

/// Planes count from the first of the column.
template <class Layout, int Field, class In, class Ends>
class plane_ring {
  using T = field_t<Field, In>;
  using source = decltype(source_of_field<Field, 1>(cuda::std::declval<const Ends&>().input.inside, 0));
  PLAIT_INLINE static constexpr ring_shape shape() { return Layout::template ring<Field>(); }
  static constexpr int width = Layout::template width<Field>;
  static constexpr int radius = shape().halo[0];
  static constexpr int across = Layout::tile_width / width;  // the threads that share a row
  static constexpr int beside =
      2 * shape().halo[2] + width - 1;  // the most cells of a row that are in no packet

  /// A thread's share of so many places in each row.
  template <int InRow>
  using places =
      plane_places<typename source::position, ceil_div(shape().extents[1] * InRow, Layout::threads)>;

 public:
  __device__ __forceinline__ plane_ring(const Ends& ends, const input_column& column)
      : ends_(ends),
        column_(column),
        source_(source_of_field<Field, width>(ends.input.inside, column.origin[2])),
        length_(static_cast<int>(lesser<index_t>(column.extents[2] + width - 1,
                                                 ends.input.halo.shape[2] - column.origin[2])) /
                width * width) {
    constexpr ring_shape ring = shape();
    const cell_ring<3> covered = ring.covered(column.extents, 0);
    const cell_range<3> wanted = has_borders() ? covered.inner : covered.outer;
    choose<width, across>(rows_, across, wanted, length_, [&](int /*number*/) { return ring.before[2]; });
    choose<1, 1>(cells_, greater_of(beside, 1), wanted, 1, [&](int number) {
      const int at = ring.before[2] - ring.halo[2] + number + (number < ring.halo[2] ? 0 : length_);
      return at >= wanted.first[2] && at < wanted.last[2] ? at : -1;
    });
  }

  /// Starts to load the last plane that the windows of this one cover.
  __device__ __forceinline__ void start_for(int centre) const {
    const int plane = centre + radius;
    if (plane < -radius) return;
    T* const cells = slot(slot_of(plane));
    if (has_borders()) {
      if constexpr (largest(shape().halo) > 0) start_border(ends_, column_.extents, plane);
      if (plane < 0 || plane >= column_.extents[0]) return;
    }
    const auto& halo = ends_.input.halo;
    index_t from = column_.origin[0] + plane;
    if (radius > 0 && (from < 0 || from >= halo.shape[0])) {
      if (!folds(halo.edges[0])) {
        for (const int to : rows_.to) fill<width, across>(cells, to, length_, field<Field>(halo.fill[0]));
        for (const int to : cells_.to) fill<1, 1>(cells, to, 1, field<Field>(halo.fill[0]));
        return;
      }
      from = fold(halo.edges[0], from, halo.shape[0]);
    }
    source_.template start<width, across>(from, rows_, length_, cells);
    if constexpr (beside > 0) source_.template start<1, 1>(from, cells_, 1, cells);
  }

  PLAIT_INLINE static void read_ahead(const cell_index<3>& /*top*/, bool /*all_exist*/) {}

  /// The planes that a step reads. `sides` are the offsets of those that stand for the two beside this one.
  [[nodiscard]] __device__ __forceinline__ static ring_planes<T> planes_around(int step, int plane,
                                                                               const vec<int, 2>& sides) {
    constexpr ring_shape ring = shape();
    constexpr cell_index<3> pitches = row_major_strides(ring.extents);
    const int own = slot_of(plane);
    ring_seam seam{-own, ring.planes - own, ring.planes * pitches[0], -ring.planes * pitches[0]};
    if constexpr (Layout::steps > 1) {
      static_assert(radius == 1);
      seam = {0, 1, (sides[0] + 1) * pitches[0] + seam.jump(sides[0]),
              (sides[1] - 1) * pitches[0] + seam.jump(sides[1])};
    }
    return {slot(own, step) + inner_product(ring.before - Layout::margin(), pitches), pitches, seam};
  }

  /// Puts aside the cells around the column, which its neighbours will overwrite.
  __device__ __forceinline__ static void save_borders(const Ends& ends, const input_column& column) {
    constexpr ring_shape ring = shape();
    PLAIT_NO_UNROLL
    for (int plane = -radius; plane < column.extents[0] + radius; ++plane) {
      const tile_border<T, 3> border = border_of(ends, column.extents, plane);
      const dims<3> origin = column.origin + cell_index<3>{plane, 0, 0} - ring.before;
      move_ring<Layout::threads>(
          border.ring, [&](int number) { return ends.input.cell(origin + border.ring[number]); },
          [&](int number, const In& value) { border.saved[number] = field<Field>(value); });
    }
  }

 private:
  [[nodiscard]] PLAIT_INLINE bool has_borders() const {
    return Layout::steps == 1 && ends_.borders.memory != nullptr;
  }

  /// Each row has `in_row` places, and `column_of` gives the column of each, or -1.
  template <int Width, int Across, int Count, class Column>
  __device__ __forceinline__ void choose(plane_places<typename source::position, Count>& chosen, int in_row,
                                         const cell_range<3>& wanted, int length,
                                         const Column& column_of) const {
    constexpr ring_shape ring = shape();
    PLAIT_UNROLL
    for (int k = 0; k < Count; ++k) {
      const int number = static_cast<int>(threadIdx.x) + k * Layout::threads;
      const cell_index<3> cell{0, number / in_row, column_of(number % in_row)};
      chosen.from[k] = {};
      chosen.to[k] = -1;
      if (cell[1] < wanted.first[1] || cell[1] >= wanted.last[1] || cell[2] < 0) continue;
      const int offset = cell[1] * ring.extents[2] + cell[2];
      dims<3> at = column_.origin - ring.before + cell;
      at[0] = 0;
      if (In value; ends_.input.halo.locate(at, value)) {
        chosen.from[k] = source_.position_of(at);
        chosen.to[k] = offset;
      } else {
        PLAIT_NO_UNROLL
        for (int plane = 0; plane < ring.planes; ++plane)
          fill<Width, Across>(slot(plane), offset, length, field<Field>(value));
      }
    }
  }

  /// This thread's packet of the place at `to`.
  template <int Width, int Across>
  __device__ __forceinline__ static void fill(T* cells, int to, int length, const T& value) {
    const int own = static_cast<int>(threadIdx.x % Across) * Width;
    if (to >= 0 && own < length) store_aligned(cells + to + own, splat<Width>(value));
  }

  /// The borders of the planes of a column of `outputs` lie one after the other.
  __device__ __forceinline__ static tile_border<T, 3> border_of(const Ends& ends,
                                                                const cell_index<3>& outputs, int plane) {
    constexpr ring_shape ring = shape();
    const int own = lesser(greater_of(plane, 0), outputs[0]);
    const int before =
        own * ring.covered(outputs, 0).size() + (plane + radius - own) * ring.covered(outputs, -1).size();
    const pointers_to<In> saved = ends.template border_of<In>({}, {}).saved;
    return {true, field<Field>(saved) + before, ring.covered(outputs, plane)};
  }

  /// Inlined, its loop invariants would take the registers that the usual case needs.
  __device__ __attribute__((noinline)) static void start_border(const Ends& ends, cell_index<3> outputs,
                                                                int plane) {
    constexpr cell_index<3> pitches = row_major_strides(shape().extents);
    const tile_border<T, 3> border = border_of(ends, outputs, plane);
    PLAIT_NO_UNROLL
    for (int number = static_cast<int>(threadIdx.x); number < border.ring.size(); number += Layout::threads) {
      T* const to = slot(slot_of(plane)) + inner_product(border.ring[number], pitches);
      if constexpr (sizeof(T) >= 4) {
        start_copy<sizeof(T)>(to, border.saved + number);
      } else {
        *to = border.saved[number];
      }
    }
  }

  PLAIT_INLINE static int slot_of(int plane) {
    constexpr ring_shape ring = shape();
    return static_cast<int>(static_cast<unsigned>(plane + radius) % ring.planes);
  }

  __device__ __forceinline__ static T* slot(int number, int step = 0) {
    constexpr ring_shape ring = shape();
    return reinterpret_cast<T*>(shared_memory() + step * Layout::bytes + Layout::template first_byte<Field>) +
           ring.lead + number * product(ring.extents);
  }

  const Ends& ends_;
  const input_column& column_;
  source source_;
  int length_;  // of the packets of a row, which lie whole within the array
  places<across> rows_;
  places<beside> cells_;
};

/// What stands for the ring, and for its planes, where a field has none. Each thread reads its own cells from the input.
template <class Layout, int Field, class In, class Ends>
class ringless_field {
  using T = field_t<Field, In>;

 public:
  __device__ __forceinline__ ringless_field(const Ends& ends, const input_column& column)
      : ends_(ends), column_(column) {}

  __device__ __forceinline__ static void save_borders(const Ends& /*ends*/, const input_column& /*column*/) {}
  __device__ __forceinline__ void start_for(int /*centre*/) const {}

  /// Loads a thread's rows before the block's barrier. The compiler would put that off until they are needed.
  __device__ __forceinline__ void read_ahead(const cell_index<3>& top, bool all_exist) {
    rows_ = {};
    if (!all_exist) return;
    PLAIT_UNROLL
    for (int row = 0; row < Layout::rows; ++row) rows_[row] = (*this)[down_rows(top, row)];
  }

  [[nodiscard]] __device__ __forceinline__ ringless_field planes_around(int /*step*/, int /*plane*/,
                                                                        const vec<int, 2>& /*sides*/) const {
    return *this;
  }

  [[nodiscard]] __device__ __forceinline__ T operator[](const cell_index<3>& cell) const {
    const In fields = read_one(ends_.input.inside, column_.origin + cell);
    return field<Field>(fields);
  }

  /// `in_thread` is the cell's place among the rows that were read ahead, or negative.
  [[nodiscard]] __device__ __forceinline__ T referent(const cell_index<3>& cell, int in_thread) const {
    return in_thread < 0 ? (*this)[cell] : rows_[in_thread];
  }

  [[nodiscard]] PLAIT_INLINE static window_cells<T, 3> around(const cell_index<3>& /*cell*/, const T& value) {
    return {&value, {}};
  }

 private:
  const Ends& ends_;
  const input_column& column_;
  vec<T, Layout::rows> rows_{};
};

}  // namespace plait::detail
