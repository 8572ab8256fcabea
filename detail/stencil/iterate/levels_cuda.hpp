// The kernel that takes several steps of a large 3-D grid. A block streams a tile of a plane along the first axis, and
// each time level follows the one before it by a plane:
//
//     level 0          b c a   <- memory      A thread has a few cells of each plane, one under the other. For each
//     level 1        b c a                    level it keeps those of the centre plane (c) and of the one before (b)
//     level 2      b c a                      in registers. The level above has just given it the plane after (a).
//                    o         -> memory      Other threads' cells come from shared memory, which has all three.
//
// Cells near the tile's border have no true neighbours, so a wrong region grows inwards by one cell a step. Only what it
// never reaches is stored. Even there each value is one of the input's or the function's, which may use it as an index.
#pragma once

#include <plait/detail/stencil/iterate/edges.hpp>
#include <plait/detail/stencil/iterate/levels_layout.hpp>
#include <plait/detail/stencil/iterate/node.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

template <class Ends, class Rule>
struct level_args {
  Ends ends;
  Rule rule;
  int steps;
  bool has_images;
  bool gives_values;  // by `fixed_at`
  column_tiling columns;
};

/// A thread's part of its block's column. Cells count from the first of the margin.
template <class State, class In, class Ends, class Rule, class Fields = field_indices<In>>
class level_cells;

template <class State, class In, class Ends, class Rule, int... K>
class level_cells<State, In, Ends, Rule, std::integer_sequence<int, K...>> {
  using layout = level_layout<Rule, In>;
  using axis_type = typename decltype(decltype(Ends::input)::halo)::axis_type;
  using index = cell_index<3>;
  static constexpr int rows = layout::rows;
  static constexpr int steps = layout::steps;
  static constexpr unsigned all_rows = (1U << rows) - 1;
  using own_cells = vec<In, rows>;
  static_assert(rows <= 8, "the notes have a byte for them");
  static_assert(rows <= 2 * steps, "no thread has cells beyond both ends of an axis");
  static_assert(2 * (layout::width + layout::height) <= layout::threads, "a thread renews at most one image");

 public:
  __device__ __forceinline__ explicit level_cells(const level_args<Ends, Rule>& args)
      : args_(args),
        thread_(static_cast<int>(threadIdx.x)),
        corner_{0, thread_ / layout::width * rows, thread_ % layout::width} {
    const tile_bounds<3> bounds = args.ends.bounds_of(args.columns, static_cast<int>(blockIdx.x));
    const auto& halo = args.ends.input.halo;
    const dims<3> origin = bounds.origin - splat<3>(steps);
    origin_ = vec_cast<int>(origin);
    stored_.first = splat<3>(steps);
    stored_.last = stored_.first + bounds.stored.last;
    const index extents{stored_.last[0] + steps, layout::height, layout::width};
    live_ = live_cells(args.ends, origin, extents);

    const index inside = index_within(halo, origin_ + corner_, {}, halo.shape);
    const bool wraps = halo.axes[1].rule() == edge::wrap;
    const bool has_cells = !is_filled(2, corner_[2]);
    const int top = origin_[1] + corner_[1];
    const auto rows_where = [&](const auto& holds) {
      unsigned some = 0;
      PLAIT_UNROLL
      for (int k = 0; k < rows; ++k) some |= holds(k) ? 1U << k : 0;
      return static_cast<std::uint8_t>(some);
    };
    const auto rows_from = [&](index_t first) {
      return rows_where(
          [&](int k) { return has_cells && top + k >= first && top + k < first + halo.shape[1]; });
    };
    const auto rows_in = [&](const cell_range<3>& range) {
      return rows_where([&](int k) { return range.holds({range.first[0], corner_[1] + k, corner_[2]}); });
    };
    live_rows_ = rows_in(live_);
    level_notes<In>& own = notes();
    own.beside = !has_cells ? halo.axes[2].value(corner_[2] >= live_.last[2])
                 : is_filled(1, corner_[1]) || is_filled(1, corner_[1] + rows - 1)
                     ? halo.axes[1].value(top >= 0)
                     : read_one(args.ends.input.inside, vec_cast<index_t>(inside));
    own.top = {top, inside[2]};
    own.loaded = rows_from(0);
    own.wrapped = wraps ? rows_from(wrapped_by(top)) : 0;
    own.filled = rows_where([&](int k) { return !has_cells || is_filled(1, corner_[1] + k); });
    own.stored = rows_in(stored_);

    const cell_range<3> cells = array_cells(halo, origin, extents);
    const cell_ring<3> images =
        images_in_plane(cells, halo.axes, Rule::radius(), layout::height, layout::width);
    sees_images_ = args.has_images && (images.size() > 0 || halo.axes[0].any(has_images));
    owns_images_ = !images.inner.holds(corner_, {1, rows, 1});
    own.image = -1;
    if (thread_ < images.size()) {
      own.image = static_cast<std::int16_t>(offset_of(images[thread_]));
      // Plain rules only copy, so a constant beside an image can be copied too.
      (note_original<K>(images[thread_], axis_type::is_sided ? cells : images.inner), ...);
    }
  }

  __device__ __forceinline__ void run() {
    own_cells coming = load(0);
    vec<own_cells, steps> before = splat<steps>(coming);
    vec<own_cells, steps> centre = before;
    PLAIT_NO_UNROLL
    for (int cell = thread_; cell < 3 * steps * layout::plane_cells; cell += layout::threads)
      (put<K>(cell, coming[0]), ...);
    __syncthreads();

    const auto take_steps = [&](int plane) {
      own_cells after = coming;
      PLAIT_UNROLL
      for (int level = 0; level < steps; ++level) {
        const vec<int, 3> offsets = offsets_ + splat<3>(3 * level * layout::plane_cells + 1);
        PLAIT_UNROLL
        for (int k = 0; k < rows; ++k) (put<K>(offsets[2] + own_offset(k), after[k]), ...);
        __syncthreads();
        if (level == 0) coming = load(plane + 1);  // any earlier, the stores above would wait for it
        if (sees_images_) [[unlikely]]
          renew_images(plane - level, offsets, before[level], after);
        const own_cells next = step(level, plane - level - 1, offsets, {before[level], centre[level], after});
        before[level] = centre[level];
        centre[level] = after;
        after = next;
        if constexpr (axis_type::is_sided) {
          if (level == 0 && args_.gives_values) [[unlikely]]
            hold_cells(plane - 1, after);
        }
      }
      store(plane - steps, after);
      offsets_ = {offsets_[1], offsets_[2], offsets_[0]};
    };
    // After three planes each can be back in the registers that it started in.
    PLAIT_NO_UNROLL
    for (int plane = 0; plane < stored_.last[0] + steps; plane += 3) {
      PLAIT_UNROLL
      for (int turn = 0; turn < 3; ++turn) take_steps(plane + turn);
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ level_notes<In>& notes() const {
    return *reinterpret_cast<level_notes<In>*>(shared_memory() + thread_ * notes_pitch<In>);
  }

  /// How far the rows beyond a wrapping edge lie from their originals, for a thread whose first is `top`.
  [[nodiscard]] PLAIT_INLINE index_t wrapped_by(int top) const {
    const index_t extent = args_.ends.input.halo.shape[1];
    return top < 0 ? -extent : extent;
  }

  /// Whether a constant stands at this place along an axis.
  [[nodiscard]] PLAIT_INLINE bool is_filled(int axis, int place) const {
    const bool is_high = axis_type::is_sided && place >= live_.last[axis];
    return args_.ends.input.halo.axes[axis].is_all(is_high, edge::constant) &&
           (place < live_.first[axis] || place >= live_.last[axis]);
  }

  /// Calls `body(some)`. Most threads have all the rows or none, and then get code with no tests.
  template <class Body>
  PLAIT_INLINE static void with_rows(unsigned some, const Body& body) {
    if (some == all_rows) [[likely]] {
      body(all_rows);
    } else if (some != 0) {
      body(some);
    }
  }

  /// Any other cell beyond an edge takes some value from inside, until it is renewed as an image.
  [[nodiscard]] __device__ __forceinline__ own_cells load(int plane) const {
    const auto& halo = args_.ends.input.halo;
    const level_notes<In>& own = notes();
    own_cells cells = splat<rows>(own.beside);
    const auto load_rows = [&](unsigned wanted, const dims<3>& top) {
      const auto input = rebased(args_.ends.input.inside, top);
      PLAIT_UNROLL
      for (int k = 0; k < rows; ++k) {
        if (has_bit(wanted, k)) cells[k] = read_one(input, dims<3>{0, k, 0});
      }
    };
    if (is_filled(0, plane)) [[unlikely]] {
      PLAIT_UNROLL
      for (int k = 0; k < rows; ++k)
        cells[k] = has_bit(own.filled, k) ? own.beside : halo.axes[0].value(plane >= live_.last[0]);
      return cells;
    }
    const dims<3> top{index_within(halo, index{origin_[0] + plane, 0, 0}, {}, halo.shape)[0], own.top[0],
                      own.top[1]};
    with_rows(own.loaded, [&](unsigned wanted) { load_rows(wanted, top); });
    if (own.wrapped != 0) [[unlikely]]
      load_rows(own.wrapped, top - dims<3>{0, wrapped_by(own.top[0]), 0});
    return cells;
  }

  /// In shared memory a plane has the first cell of each thread, then the second of each, and so on. So a warp reads
  /// neighbouring words whatever the tile's width.
  PLAIT_INLINE static int offset_of(const index& cell) {
    return cell[1] % rows * layout::threads + cell[1] / rows * layout::width + cell[2];
  }

  /// `row` may also be the one above this thread's cells, or the one below.
  [[nodiscard]] PLAIT_INLINE int own_offset(int row) const {
    return thread_ + (row < 0      ? (rows - 1) * layout::threads - layout::width
                      : row < rows ? row * layout::threads
                                   : layout::width);
  }

  template <int Field>
  __device__ __forceinline__ static field_t<Field, In>* shared() {
    return reinterpret_cast<field_t<Field, In>*>(shared_memory() + layout::template first_byte<Field>);
  }

  template <int Field>
  __device__ __forceinline__ static void put(int offset, const In& cell) {
    if constexpr (layout::template is_shared<Field>) shared<Field>()[offset] = field<Field>(cell);
  }

  template <int Field>
  __device__ __forceinline__ static void take(int offset, In& cell) {
    if constexpr (layout::template is_shared<Field>) field<Field>(cell) = shared<Field>()[offset];
  }

  template <int Field>
  __device__ __forceinline__ void note_original(index image, const cell_range<3>& inside) const {
    image[0] = inside.first[0];
    auto source = args_.ends.input.halo.locate(image - inside.first, inside.last - inside.first,
                                               set_of<axis_type>(Field));
    source.changes[2].follow(source.changes[1]);
    level_notes<In>& own = notes();
    own.original[Field] = static_cast<std::int16_t>(offset_of(inside.first + source.at));
    own.changes[Field] = source.changes[2].how;
    field<Field>(own.changed_by) = field<Field>(source.changes[2].value);
  }

  /// Copies one field of a cell in shared memory. Plain rules change nothing.
  template <int Field>
  __device__ __forceinline__ static void copy(int to, int from, change how, const In& by) {
    if constexpr (layout::template is_shared<Field>) {
      const cell_change<field_t<Field, In>, true> changed{axis_type::is_sided ? how : change::copy,
                                                          field<Field>(by)};
      shared<Field>()[to] = changed(shared<Field>()[from]);
    }
  }

  __device__ __forceinline__ void renew_own_image(int offset) const {
    const level_notes<In>& own = notes();
    if (own.image >= 0)
      (copy<K>(offset + own.image, offset + own.original[K], own.changes[K], own.changed_by), ...);
    __syncthreads();
  }

  /// One field of this thread's cells in a plane beyond an end. Mirrored, they come from the plane that is furthest from it.
  template <int Field>
  __device__ __forceinline__ void make_end(bool is_high, int to, int near, int far) const {
    const axis_type& axis = args_.ends.input.halo.axes[0];
    constexpr int set = set_of<axis_type>(Field);
    const int from = axis.rule(is_high, set) == edge::mirror ? far : near;
    const auto [how, by] = axis.change_at(is_high, set);
    PLAIT_NO_UNROLL
    for (int k = 0; k < rows; ++k) {
      const int cell = k * layout::threads + thread_;
      copy<Field>(to + cell, from + cell, has_bit(notes().filled, k) ? change::copy : how, by);
    }
  }

  /// Renews the images in the newest plane of a level. The plane beyond the first edge is made once two follow it.
  __device__ __forceinline__ void renew_images(int plane, const vec<int, 3>& offsets, own_cells& before,
                                               own_cells& after) const {
    renew_own_image(offsets[2]);
    const bool is_high = plane == live_.last[0];
    const bool is_at_end =
        has_images_at(args_.ends.input.halo.axes[0], is_high) && (is_high || plane == live_.first[0] + 1);
    if (is_at_end) {
      const int to = is_high ? offsets[2] : offsets[0];
      (make_end<K>(is_high, to, offsets[1], is_high ? offsets[0] : offsets[2]), ...);
      __syncthreads();
      if constexpr (axis_type::is_sided) renew_own_image(to);  // the later axes apply last
      take_rows(offsets[0], before);
    }
    if (is_at_end || owns_images_) take_rows(offsets[2], after);
  }

  __device__ __forceinline__ void take_rows(int offset, own_cells& cells) const {
    PLAIT_UNROLL
    for (int k = 0; k < rows; ++k) (take<K>(offset + own_offset(k), cells[k]), ...);
  }

  /// Gives the cells of a plane the values of `fixed_at`. A loop that is not unrolled keeps this rare code short.
  __device__ __forceinline__ void hold_cells(int plane, own_cells& cells) const {
    if ((live_rows_ == all_rows && plane >= live_.first[0] && plane < live_.last[0]) || is_filled(0, plane))
      return;
    const level_notes<In>& own = notes();
    PLAIT_NO_UNROLL
    for (int k = 0; k < rows; ++k) {
      In cell = cells[0];
      const dims<3> at{origin_[0] + plane, own.top[0] + k, own.top[1]};
      if (!has_bit(own.filled, k))
        assign_leading(cell, args_.ends.input.halo.held_value(at, convert<State>(cell)));
      cells = concatenated(part_of<1, rows - 1>(cells), vec<In, 1>{cell});
    }
  }

  PLAIT_INLINE static constexpr index patch() { return {3, rows + 2, 3}; }

  /// The cells that this thread's windows cover. Those that the function never names are never read.
  template <int Field>
  [[nodiscard]] __device__ __forceinline__ auto patch_of(const vec<int, 3>& offsets,
                                                         const vec<own_cells, 3>& planes) const {
    vec<field_t<Field, In>, product(patch())> cells;
    PLAIT_UNROLL
    for (int number = 0; number < product(patch()); ++number) {
      const index at = position_in(patch(), number) - index{0, 1, 1};
      if (at[2] == 0 && at[1] >= 0 && at[1] < rows) {
        cells[number] = field<Field>(planes[at[0]][at[1]]);
      } else if constexpr (layout::template is_shared<Field>) {
        cells[number] = shared<Field>()[offsets[at[0]] + own_offset(at[1]) + at[2]];
      }
    }
    return cells;
  }

  /// The centre plane one step later. A cell that is not live, or a level that is not wanted, keeps its values.
  [[nodiscard]] __device__ __forceinline__ own_cells step(int level, int plane, const vec<int, 3>& offsets,
                                                          const vec<own_cells, 3>& planes) const {
    const bool is_live = level < args_.steps && plane >= live_.first[0] && plane < live_.last[0];
    if (!is_live || live_rows_ == 0) [[unlikely]]
      return planes[1];
    Rule rule = args_.rule;
    rule.step += level;
    return step_with(rule, plane, planes[1], patch_of<K>(offsets, planes)...);
  }

  template <class... Patches>
  [[nodiscard]] __device__ __forceinline__ own_cells step_with(const Rule& rule, int plane,
                                                               const own_cells& cells,
                                                               Patches... patches) const {
    constexpr index pitches = row_major_strides(patch());
    const pointers_to<In> fields(patches.begin()...);
    own_cells next = cells;
    PLAIT_UNROLL
    for (int k = 0; k < rows; ++k) {
      assign_leading(next[k], apply_at(rule, fields, inner_product(index{1, k + 1, 1}, pitches),
                                       vec_cast<index_t>(pitches),
                                       visible_index(args_.ends, origin_ + corner_ + index{plane, k, 0})));
    }
    if (live_rows_ == all_rows) [[likely]]
      return next;
    PLAIT_UNROLL
    for (int k = 0; k < rows; ++k) next[k] = has_bit(live_rows_, k) ? next[k] : cells[k];
    return next;
  }

  __device__ __forceinline__ void store(int plane, const own_cells& cells) const {
    if (plane < steps || plane >= stored_.last[0]) return;
    const level_notes<In>& own = notes();
    const dims<3> top{origin_[0] + plane, own.top[0], own.top[1]};
    const auto epilogue = rebased(args_.ends.epilogue, top);
    const auto destination = rebased(args_.ends.destination, top);
    with_rows(own.stored, [&](unsigned wanted) {
      // All reads come first: the compiler may not move one past a store.
      vec<decltype(read_with<1>(epilogue, top, packet<State, 1>{})), rows> results{};
      PLAIT_UNROLL
      for (int k = 0; k < rows; ++k) {
        if (has_bit(wanted, k))
          results[k] = read_with<1>(epilogue, dims<3>{0, k, 0}, packet<State, 1>{convert<State>(cells[k])});
      }
      PLAIT_UNROLL
      for (int k = 0; k < rows; ++k) {
        if (has_bit(wanted, k)) write(destination, dims<3>{0, k, 0}, results[k]);
      }
    });
  }

  const level_args<Ends, Rule>& args_;
  int thread_;
  index corner_;  // of this thread's cells
  index origin_;
  cell_range<3> stored_;
  cell_range<3> live_;
  unsigned live_rows_ = 0;  // a bit for each of its cells
  bool sees_images_;        // the block does
  bool owns_images_;
  /// Where each level has its planes, the oldest first.
  vec<int, 3> offsets_{0, layout::plane_cells, 2 * layout::plane_cells};
};

template <class State, class In, class Ends, class Rule>
__global__ void __launch_bounds__(level_layout<Rule, In>::threads, tuning::level_blocks)
    level_kernel(const __grid_constant__ level_args<Ends, Rule> args) {
  level_cells<State, In, Ends, Rule>(args).run();
}

template <gpu_space Space, class Destination, class Epilogue, streamed_steps_node Steps>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Steps& blocked) {
  using in = value_of<input_of<Steps>>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, blocked);
  auto rule = blocked.op.rule.streamed.first_step.template in<Space>();
  using layout = level_layout<decltype(rule), in>;
  const auto kernel = level_kernel<value_of<Steps>, in, decltype(ends), decltype(rule)>;
  const column_tiling columns =
      quickest_columns(blocked.shape, layout::column(tuning::level_column_planes), 2 * layout::steps + 1,
                       blocks_at_once(space, kernel, layout::threads, layout::bytes));
  launch(space, kernel, columns.blocks, layout::threads, layout::bytes,
         {ends, rule, blocked.op.rule.streamed.steps, blocked.op.halo.any(has_images),
          blocked.op.halo.has(edge::fixed_at), columns});
}

}  // namespace plait::detail
