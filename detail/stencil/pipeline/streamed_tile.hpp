// A thread's view of a pipeline that is streamed along the first of three axes: its own cells, the rings, and the edges.
// Cells count from the first of the tile's margin, along every axis.
#pragma once

#include <plait/detail/stencil/iterate/edges.hpp>
#include <plait/detail/stencil/pipeline/steps.hpp>
#include <plait/detail/stencil/pipeline/streamed_layout.hpp>
#include <plait/detail/stencil/streaming/rows.hpp>
#include <plait/detail/stencil/streaming/windows.hpp>

namespace plait::detail {

// NOLINTBEGIN(misc-non-private-member-variables-in-classes)
class streamed_tile {
 public:
  using geometry = streamed_plane;
  static constexpr int rank = 3;
  static constexpr int rows = geometry::rows;
  static constexpr bool has_aligned_packets = false;

  __device__ __forceinline__ explicit streamed_tile(const pipeline_layout<1, 3>& all)
      : layout(all),
        row(static_cast<int>(threadIdx.x / geometry::width) * rows),
        column(static_cast<int>(threadIdx.x % geometry::width)) {
    const dims<3> first_output = layout.tiles.origin_of(blockIdx.x);
    const cell_index<3>& margin = layout.tiles.before;
    const cell_index<3> outputs =
        cell_range<3>({}, layout.steps[layout.count - 1].shape - first_output, layout.outputs).last;
    origin = vec_cast<int>(first_output * layout.scale + layout.steps[0].where.shift - margin);
    planes = (outputs[0] - 1) * layout.scale[0] + 1;

    const int skipped = ceil_div(greater_of(row - margin[1], 0), layout.scale[1]);
    const int beside = (column - margin[2]) / layout.scale[2];
    const bool has_outputs =
        beside >= 0 && beside < outputs[2] && margin[2] + beside * layout.scale[2] == column;
    output = vec_cast<int>(first_output) + cell_index<3>{0, skipped, beside};
    output_offset = offset_of(margin[1] + skipped * layout.scale[1], column);
    output_count =
        !has_outputs ? 0 : lesser(ceil_div(row + rows - margin[1], layout.scale[1]), outputs[1]) - skipped;
    find_sources();
    find_images();
  }

  PLAIT_INLINE static int offset_of(int in_row, int in_column) {
    return in_row * geometry::pitch + in_column;
  }

  /// A step's values in some plane, or in the present one.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ pointers_to<T> plane(const plane_address& ring, int number) const {
    return advanced(carve<T>(shared_memory() + ring.first_byte, ring.depth * geometry::cells),
                    ring.slot_of(number) * geometry::cells);
  }

  template <class T>
  [[nodiscard]] __device__ __forceinline__ pointers_to<T> plane(const plane_address& ring) const {
    return plane<T>(ring, present);
  }

  /// One field of the planes around the present one.
  template <int Field, class T>
  [[nodiscard]] __device__ __forceinline__ ring_planes<field_t<Field, T>> planes_of(
      const plane_address& ring) const {
    const pointers_to<T> fields = plane<T>(ring);
    return {field<Field>(fields),
            {geometry::cells, geometry::pitch, 1},
            {ring.slot_of(present), ring.depth, geometry::cells}};
  }

  [[nodiscard]] PLAIT_INLINE int extent(int axis) const {
    return static_cast<int>(layout.steps[0].shape[axis]);
  }

  /// The index along an axis of the cell that is at this place, or that a wrapping edge puts there.
  [[nodiscard]] PLAIT_INLINE int index_along(int axis, int place) const {
    const int index = origin[axis] + place;
    return layout.edges[axis].rule() == edge::wrap && (index < 0 || index >= extent(axis))
               ? fold(edge::wrap, index, extent(axis))
               : index;
  }

  [[nodiscard]] PLAIT_INLINE bool exists(int axis, int place) const {
    const int index = origin[axis] + place;
    return layout.edges[axis].rule() == edge::wrap || (index >= 0 && index < extent(axis));
  }

  /// Whether every stage's windows in the present plane lie within the array's first axis, as nearly all do.
  [[nodiscard]] PLAIT_INLINE bool is_plain() const {
    return origin[0] + present >= layout.radius[0] && origin[0] + present < extent(0) - layout.radius[0];
  }

  /// Whether a fixed boundary holds this place still for a stage of this radius.
  [[nodiscard]] PLAIT_INLINE bool is_held(int axis, int place, int radius) const {
    const int index = origin[axis] + place;
    return (holds(layout.edges[axis].rule(false)) && index < radius) ||
           (holds(layout.edges[axis].rule(true)) && index >= extent(axis) - radius);
  }

  [[nodiscard]] PLAIT_INLINE const step_layout<3>& step() const { return layout.steps[running]; }

  /// That of the running step, for this thread's column.
  [[nodiscard]] __device__ __forceinline__ row_plan plan() const {
    const row_plan all = shared_plan();
    return has_bit(plain_columns_, running)
               ? all
               : row_plan{has_bit(wanted_columns_, running) ? all.wanted : std::uint8_t{0}, 0, 0, 0};
  }

  /// The rows of a step are those that `streamed_rows` would compute.
  __device__ __forceinline__ void make_plan(const cell_index<3>& radius) {
    cell_range<3> wanted = step().cells;
    cell_range<3> computed;
    PLAIT_UNROLL
    for (int k = 1; k < 3; ++k) {
      const auto held = [&](bool is_high) { return holds(layout.edges[k].rule(is_high)) ? radius[k] : 0; };
      const bool wraps = layout.edges[k].rule() == edge::wrap;
      computed.first[k] = wraps ? wanted.first[k] : greater_of(wanted.first[k], held(false) - origin[k]);
      computed.last[k] = wraps ? wanted.last[k] : lesser(wanted.last[k], extent(k) - held(true) - origin[k]);
      wanted.first[k] = wraps ? wanted.first[k] : greater_of(wanted.first[k], -origin[k]);
      wanted.last[k] = wraps ? wanted.last[k] : lesser(wanted.last[k], extent(k) - origin[k]);
    }
    wanted_columns_ |= column >= wanted.first[2] && column < wanted.last[2] ? 1U << running : 0;
    plain_columns_ |= column >= computed.first[2] && column < computed.last[2] ? 1U << running : 0;
    if (column > 0) return;
    const auto bits = [](int first, int last) {
      const auto below = [](int end) { return (1U << lesser(greater_of(end, 0), int{rows})) - 1; };
      return static_cast<std::uint8_t>(below(last) & ~below(first));
    };
    const streamed_rows<rows> own{wanted, computed, row, column};
    shared_plan() = {bits(wanted.first[1] - row, wanted.last[1] - row),
                     bits(computed.first[1] - row, computed.last[1] - row),
                     bits(own.from - own.top, own.from - own.top + own.together),
                     static_cast<std::int8_t>(own.together > 0 ? own.top - row : 0)};
  }

  /// Writes the constants that stand beside the array to every plane of a ring. No step overwrites them.
  template <class Axis, class T = typename Axis::value_type>
  __device__ __forceinline__ void fill_sides(const plane_address& ring,
                                             const halo_rules<Axis, 3>& halo) const {
    PLAIT_NO_UNROLL
    for (int k = 0; k < rows; ++k) {
      if (!is_filled(1, row + k) && !is_filled(2, column)) continue;
      PLAIT_NO_UNROLL
      for (int slot = 0; slot < ring.depth; ++slot)
        put(plane<T>(ring, slot), offset_of(row + k, column),
            is_filled(2, column) ? halo.axes[2].value(origin[2] + column >= 0)
                                 : halo.axes[1].value(origin[1] + row + k >= 0));
    }
  }

  /// Renews the images in the last plane that the windows of the present one cover, from the first that those of plane
  /// `first` do. The whole block must call this.
  template <class Axis, class T = typename Axis::value_type>
  __device__ __forceinline__ void renew_images(const halo_rules<Axis, 3>& halo, int first) const {
    const auto radius = static_cast<int>(halo.before[0]);
    if (present + radius < first - radius) return;
    const pointers_to<T> cells = plane<T>(step().input, present + radius);
    __syncthreads();
    // Under plain rules, a thread remembers the first that it copies.
    const int remembered = Axis::is_sided ? 0 : geometry::threads;
    if (remembered > 0 && image_ >= 0) put(cells, image_, load_cell<T>(cells, original_)[0]);
    if (static_cast<int>(threadIdx.x) + remembered >= image_count_) return;
    const cell_ring<3> all = images();
    const auto read = [&](const cell_index<3>& from) { return load_cell<T>(cells, offset_of(from))[0]; };
    PLAIT_NO_UNROLL
    for (int number = static_cast<int>(threadIdx.x) + remembered; number < image_count_;
         number += geometry::threads)
      put(cells, offset_of(all[number]),
          Axis::is_sided ? extend_tile(halo, inside(), all[number], read)
                         : read(original_of(all[number], all)));
  }

  [[nodiscard]] PLAIT_INLINE bool sees_images() const { return image_count_ > 0; }

  /// Makes the planes beyond the ends that the windows of the present one cover. The whole block must call this.
  template <class Axis, class T = typename Axis::value_type>
  __device__ __forceinline__ void pad_ends(const plane_address& ring, const halo_rules<Axis, 3>& halo) const {
    const auto radius = static_cast<int>(halo.before[0]);
    const auto read = [&](const cell_index<3>& from) {
      return load_cell<T>(plane<T>(ring, from[0]), offset_of(from))[0];
    };
    cell_range<3> array = inside();
    array.first[0] = -origin[0];
    array.last[0] = extent(0) - origin[0];
    __syncthreads();
    PLAIT_NO_UNROLL
    for (int number = present - radius; number <= present + radius; ++number) {
      if (exists(0, number)) continue;
      PLAIT_NO_UNROLL
      for (int k = 0; k < rows; ++k) {
        if (is_filled(1, row + k) || is_filled(2, column)) continue;
        put(plane<T>(ring, number), offset_of(row + k, column),
            extend_tile(halo, array, {number, row + k, column}, read));
      }
    }
  }

  template <class Pointers, class T>
  PLAIT_INLINE static void put(const Pointers& cells, int offset, const T& value) {
    scatter_fields(cells, offset, packet<T, 1>{value});
  }

  const pipeline_layout<1, 3>& layout;
  int row;  // of this thread's first cell
  int column;
  cell_index<3> origin;  // the stages' index of cell 0
  int planes;            // from the first output's to the last's
  int running = 0;       // the step
  int present = 0;       // and its plane

  cell_index<3> output;  // the index of this thread's next one
  int output_offset;
  int output_count;  // in a plane

  vec<int, 2> source;  // the row and column that its first cell is loaded from
  unsigned loaded_rows = 0;
  unsigned wrapped_rows = 0;

 private:
  [[nodiscard]] __device__ __forceinline__ row_plan& shared_plan() const {
    return reinterpret_cast<row_plan*>(shared_memory())[running * geometry::groups + row / rows];
  }

  PLAIT_INLINE static int offset_of(const cell_index<3>& cell) { return offset_of(cell[1], cell[2]); }

  [[nodiscard]] PLAIT_INLINE bool is_filled(int axis, int place) const {
    return layout.edges[axis].rule(origin[axis] + place >= 0) == edge::constant && !exists(axis, place);
  }

  __device__ __forceinline__ void find_sources() {
    source = {index_along(1, row), index_along(2, column)};
    if (!exists(2, column)) return;
    PLAIT_UNROLL
    for (int k = 0; k < rows; ++k) {
      const bool is_wrapped = source[0] + k >= layout.steps[0].shape[1];
      loaded_rows |= exists(1, row + k) && !is_wrapped ? 1U << k : 0;
      wrapped_rows |= exists(1, row + k) && is_wrapped ? 1U << k : 0;
    }
  }

  /// The array's cells in a plane.
  [[nodiscard]] PLAIT_INLINE cell_range<3> inside() const {
    const halo_rules<axis_outline, 3> outline{layout.steps[0].shape, {}, {}, layout.edges};
    return array_cells(outline, {0, origin[1], origin[2]}, {1, geometry::height, geometry::width});
  }

  [[nodiscard]] PLAIT_INLINE cell_ring<3> images() const {
    return images_in_plane(inside(), layout.edges, layout.radius, geometry::height, geometry::width);
  }

  /// The cell that one of those copies, under plain rules.
  [[nodiscard]] PLAIT_INLINE cell_index<3> original_of(cell_index<3> image, const cell_ring<3>& all) const {
    const auto& [first, last] = all.inner;
    PLAIT_UNROLL
    for (int k = 1; k < 3; ++k) {
      if (image[k] < first[k] || image[k] >= last[k])
        image[k] = first[k] + fold(layout.edges[k].rule(), image[k] - first[k], last[k] - first[k]);
    }
    return image;
  }

  __device__ __forceinline__ void find_images() {
    const cell_ring<3> all = images();
    image_count_ = all.size();
    if (static_cast<int>(threadIdx.x) >= image_count_) return;
    const cell_index<3> own = all[static_cast<int>(threadIdx.x)];
    image_ = offset_of(own);
    original_ = offset_of(original_of(own, all));
  }

  unsigned wanted_columns_ = 0;  // a bit for each step that has cells in this thread's column
  unsigned plain_columns_ = 0;   // and holds none of them still for that
  int image_count_ = 0;
  int image_ = -1;  // the first that this thread renews
  int original_ = 0;
};
// NOLINTEND(misc-non-private-member-variables-in-classes)

}  // namespace plait::detail
