// One field's ring of planes in shared memory, and how a thread helps to fill it.
//
//     c | p p p p p | c c        A thread loads the same few places of every plane: packets (p) of the tile's own
//     c | p p p p p | c c        columns, and single cells (c) beside those. So it applies the boundary rules only
//     c | p p p p p | c c        once, and remembers where each comes from. What a constant boundary gives is
//                                written to all the planes at the start, and never again. Under `odd`, a thread
//                                changes its own copies once they have arrived, which needs no barrier.
#pragma once

#include <plait/detail/stencil/streaming/source.hpp>
#include <plait/detail/stencil/streaming/windows.hpp>

namespace plait::detail {

/// Planes count from the first of the column.
template <class Layout, int Field, class In, class Ends>
class plane_ring {
  using T = field_t<Field, In>;
  using source = decltype(source_of_field<Field, 1>(cuda::std::declval<const Ends&>().input.inside, 0));
  using axis_type = typename decltype(decltype(Ends::input)::halo)::axis_type;
  static constexpr int set = set_of<axis_type>(Field);
  static constexpr int width = Layout::template width<Field>;
  static constexpr int across = Layout::tile_width / width;  // the threads that share a row
  static constexpr ring_shape largest_shape = Layout::template largest_ring<Field>();

  /// The most cells of a row that are in no packet.
  PLAIT_INLINE static constexpr int beside(const ring_shape& ring) { return 2 * ring.halo[2] + width - 1; }
  static constexpr int most_beside = beside(largest_shape);

  /// A thread's share of so many places in each row.
  template <int InRow>
  using places =
      plane_places<typename source::position, ceil_div(largest_shape.extents[1] * InRow, Layout::threads)>;

 public:
  __device__ __forceinline__ plane_ring(const Layout& layout, const Ends& ends, const input_column& column)
      : layout_(layout),
        ends_(ends),
        column_(column),
        source_(source_of_field<Field, width>(ends.input.inside, column.origin[2])),
        length_(static_cast<int>(lesser<index_t>(column.extents[2] + width - 1,
                                                 ends.input.halo.shape[2] - column.origin[2])) /
                width * width) {
    const cell_ring<3> covered = shape().covered(column.extents, 0);
    const cell_range<3> wanted = has_borders() ? covered.inner : covered.outer;
    changed_rows_ = choose<true>(rows_, wanted);
    changed_cells_ = choose<false>(cells_, wanted);
  }

  /// Moves on by a plane.
  PLAIT_INLINE void turn() { newest_ = newest_ + 1 < shape().planes ? newest_ + 1 : 0; }

  /// Starts to load the last plane that the windows of this one cover.
  __device__ __forceinline__ void start_for(int centre) const {
    const int radius = shape().halo[0];
    const int plane = centre + radius;
    if (plane < -radius) return;
    T* const cells = slot(shape(), newest_);
    if (has_borders()) {
      start_border(layout_, ends_, column_.extents, plane, newest_);
      if (plane < 0 || plane >= column_.extents[0]) return;
    }
    const auto& halo = ends_.input.halo;
    index_t from = column_.origin[0] + plane;
    if (radius > 0 && (from < 0 || from >= halo.shape[0])) {
      const auto made = halo.axes[0].trace(from, halo.shape[0], set);
      if (!axis_type::is_sided && made.how == change::replace) {
        for (const int to : rows_.to) fill<true>(cells, to, field<Field>(made.value));
        for (const int to : cells_.to) fill<false>(cells, to, field<Field>(made.value));
        return;
      }
    }
    source_.template start<width, across>(from, rows_, length_, cells);
    if constexpr (most_beside > 0) source_.template start<1, 1>(from, cells_, 1, cells);
  }

  /// Changes the copies that have arrived for the windows of this plane, and were not there for the one before.
  __device__ __forceinline__ void finish_for([[maybe_unused]] int centre) const {
    if constexpr (axis_type::is_sided) {
      const ring_shape ring = shape();
      PLAIT_NO_UNROLL
      for (int age = centre > 0 ? 0 : 2 * ring.halo[0]; age >= 0 && !has_borders(); --age) {
        const dims<3> corner =
            column_.origin + cell_index<3>{centre + ring.halo[0] - age, 0, 0} - ring.before;
        const bool all = corner[0] < 0 || corner[0] >= ends_.input.halo.shape[0];
        if (!all && (changed_rows_ | changed_cells_) == 0) continue;
        const int behind = Layout::ahead + age;
        T* const cells = slot(ring, newest_ - behind + (newest_ < behind ? ring.planes : 0));
        change_copies<true>(rows_, changed_rows_, all, corner, cells);
        if constexpr (most_beside > 0) {
          const unsigned quick = all ? 0 : odd_cells_;
          change_copies<false>(cells_, changed_cells_ & ~quick, all, corner, cells);
          PLAIT_UNROLL
          for (int k = 0; k < places<most_beside>::count; ++k) {
            if (has_bit(quick, k))
              cells[cells_.to[k]] = signed_sum(odd_values_[k], true, cells[cells_.to[k]]);
          }
        }
      }
    }
  }

  PLAIT_INLINE static void read_ahead(const cell_index<3>& /*top*/, int /*rows*/) {}

  [[nodiscard]] __device__ __forceinline__ field_planes<typename Layout::rule, Field, T> planes() const {
    const ring_shape ring = shape();
    const cell_index<3> pitches = ring.pitches;
    const int behind = ring.halo[0] + Layout::ahead;
    const int own = newest_ - behind + (newest_ < behind ? ring.planes : 0);
    return {{slot(ring, own) + inner_product(ring.before, pitches), pitches, {own, ring.planes, pitches[0]}}};
  }

  /// Puts aside the cells around the column, which its neighbours will overwrite.
  __device__ __forceinline__ static void save_borders(const Layout& layout, const Ends& ends,
                                                      const input_column& column) {
    const ring_shape ring = layout.template ring<Field>();
    PLAIT_NO_UNROLL
    for (int plane = -ring.halo[0]; plane < column.extents[0] + ring.halo[0]; ++plane) {
      const tile_border<T, 3> border = border_of(ring, ends, column.extents, plane);
      const dims<3> origin = column.origin + cell_index<3>{plane, 0, 0} - ring.before;
      move_ring<Layout::threads>(
          border.ring, [&](int number) { return ends.input.cell(origin + border.ring[number]); },
          [&](int number, const In& value) { border.saved[number] = field<Field>(value); });
    }
  }

 private:
  [[nodiscard]] PLAIT_INLINE ring_shape shape() const { return layout_.template ring<Field>(); }
  [[nodiscard]] PLAIT_INLINE bool has_borders() const { return ends_.borders.memory != nullptr; }

  /// This thread's place number `k`, among the rows of packets or among the single cells.
  template <bool IsRow>
  [[nodiscard]] __device__ __forceinline__ cell_index<3> place(int k) const {
    const ring_shape ring = shape();
    const int in_row = IsRow ? across : greater_of(beside(ring), 1);
    const int number = static_cast<int>(threadIdx.x) + k * Layout::threads;
    const int side = number % in_row;
    return {0, number / in_row,
            ring.before[2] + (IsRow ? 0 : side - ring.halo[2] + (side < ring.halo[2] ? 0 : length_))};
  }

  /// Returns a bit for each place whose copies must be changed.
  template <bool IsRow, int Count>
  __device__ __forceinline__ unsigned choose(plane_places<typename source::position, Count>& chosen,
                                             const cell_range<3>& wanted) {
    const ring_shape ring = shape();
    unsigned changed = 0;
    PLAIT_UNROLL
    for (int k = 0; k < Count; ++k) {
      const cell_index<3> cell = place<IsRow>(k);
      chosen.from[k] = {};
      chosen.to[k] = -1;
      if (!wanted.holds(cell)) continue;
      const int offset = cell[1] * ring.extents[2] + cell[2];
      dims<3> at = column_.origin - ring.before + cell;
      at[0] = 0;
      const auto found = ends_.input.halo.locate(at, ends_.input.halo.shape, set);
      if (!found.is_constant) {
        chosen.from[k] = source_.position_of(found.at);
        chosen.to[k] = offset;
        changed |= found.is_copy() ? 0 : 1U << k;
        if constexpr (!IsRow && axis_type::is_sided) {
          if (found.changes[1].how == change::copy && found.changes[2].how == change::subtract) {
            odd_cells_ |= 1U << k;
            odd_values_[k] = field<Field>(found.changes[2].value);
          }
        }
      } else {
        const In value = found.changed(In{});
        PLAIT_NO_UNROLL
        for (int plane = 0; plane < ring.planes; ++plane)
          fill<IsRow>(slot(ring, plane), offset, field<Field>(value));
      }
    }
    return changed;
  }

  /// Applies the boundary rules to this thread's copies of `some` places, or of `all`, in a plane whose first cell is the
  /// input's at `corner`.
  template <bool IsRow, int Count>
  __device__ __forceinline__ void change_copies(const plane_places<typename source::position, Count>& chosen,
                                                unsigned some, bool all, const dims<3>& corner,
                                                T* cells) const {
    const auto [first, step] = source_.template own_cells<IsRow ? width : 1, IsRow ? across : 1>();
    PLAIT_UNROLL
    for (int k = 0; k < Count; ++k) some |= all && chosen.to[k] >= 0 ? 1U << k : 0;
    PLAIT_NO_UNROLL
    for (; some != 0; some &= some - 1) {
      const cell_index<3> cell = place<IsRow>(lowest_bit(some));
      const auto found = ends_.input.halo.locate(corner + cell, ends_.input.halo.shape, set);
      T* const row = cells + cell[1] * shape().extents[2] + cell[2];
      PLAIT_NO_UNROLL
      for (int column = first; column < (IsRow ? lesser(first + width * step, length_) : 1); column += step) {
        In value{};
        field<Field>(value) = row[column];
        value = found.changed(value);
        row[column] = field<Field>(value);
      }
    }
  }

  /// This thread's packet of the place at `to`.
  template <bool IsRow>
  __device__ __forceinline__ void fill(T* cells, int to, const T& value) const {
    const int own = IsRow ? static_cast<int>(threadIdx.x % across) * width : 0;
    if (to >= 0 && (!IsRow || own < length_))
      store_aligned(cells + to + own, splat<(IsRow ? width : 1)>(value));
  }

  /// The borders of the planes of a column of `outputs` lie one after the other.
  __device__ __forceinline__ static tile_border<T, 3> border_of(const ring_shape& ring, const Ends& ends,
                                                                const cell_index<3>& outputs, int plane) {
    const int own = lesser(greater_of(plane, 0), outputs[0]);
    const int before = own * ring.covered(outputs, 0).size() +
                       (plane + ring.halo[0] - own) * ring.covered(outputs, -1).size();
    const pointers_to<In> saved = ends.template border_of<In>({}, {}).saved;
    return {true, field<Field>(saved) + before, ring.covered(outputs, plane)};
  }

  /// Inlined, its loop invariants would take the registers that the usual case needs.
  __device__ __attribute__((noinline)) static void start_border(const Layout& layout, const Ends& ends,
                                                                cell_index<3> outputs, int plane, int into) {
    const ring_shape ring = layout.template ring<Field>();
    const cell_index<3> pitches = ring.pitches;
    const tile_border<T, 3> border = border_of(ring, ends, outputs, plane);
    PLAIT_NO_UNROLL
    for (int number = static_cast<int>(threadIdx.x); number < border.ring.size(); number += Layout::threads) {
      T* const to = slot(ring, into) + inner_product(border.ring[number], pitches);
      if constexpr (sizeof(T) >= 4) {
        start_copy<sizeof(T)>(to, border.saved + number);
      } else {
        *to = border.saved[number];
      }
    }
  }

  __device__ __forceinline__ static T* slot(const ring_shape& ring, int number) {
    return reinterpret_cast<T*>(shared_memory() + Layout::template first_byte<Field>) + ring.lead +
           number * ring.pitches[0];
  }

  const Layout& layout_;
  const Ends& ends_;
  const input_column& column_;
  source source_;
  int length_;      // of the packets of a row, which lie whole within the array
  int newest_ = 0;  // the slot that is loaded in this turn
  places<across> rows_;
  places<most_beside> cells_;
  unsigned changed_rows_;
  unsigned changed_cells_;
  unsigned odd_cells_ = 0;  // those of them that are only taken from a value, which is quick
  vec<T, places<most_beside>::count> odd_values_{};
};

}  // namespace plait::detail
