// The kernel for a user's function in three dimensions. A block streams a tile of a plane along the first axis.
//
//        +----------+    on its way      A field that has a halo has a ring of planes in shared memory, each
//       +----------+     after           with that field's own halo. A new plane replaces the oldest, so
//      +----------+      the outputs     each is loaded once, and there is one barrier for each.
//     +----------+       before
//
// A thread computes a few cells, one under the other. Its windows point into the rings, so only the cells that the
// function names are read, and the compiler shares those that the rows have in common.
//
// To take several steps, each fills rings for the next, which follows it a radius and a plane behind, on a tile that is
// smaller by a radius. Cells that do not evolve are copied from step to step. An image beyond an edge is computed as the
// cell that it stands for, except along the first axis, where the windows look at that cell's plane instead.
#pragma once

#include <plait/detail/stencil/iterate/edges.hpp>
#include <plait/detail/stencil/iterate/node.hpp>
#include <plait/detail/stencil/streaming/ring.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

template <class Ends, class Rule>
struct streaming_args {
  Ends ends;
  Rule rule;
  int steps;
  column_tiling columns;
};

/// A thread's part of its block's column. Cells count from the first that the first step computes.
template <class Out, class In, class Layout, class Ends, class Rule, class Fields = field_indices<In>>
class streamed_cells;

template <class Out, class In, class Layout, class Ends, class Rule, int... K>
class streamed_cells<Out, In, Layout, Ends, Rule, std::integer_sequence<int, K...>> {
  static constexpr int rows = Layout::rows;
  static constexpr bool has_steps = Layout::steps > 1;
  using index = cell_index<3>;
  template <int Field>
  using ring = std::conditional_t<Layout::template has_ring<Field>, plane_ring<Layout, Field, In, Ends>,
                                  ringless_field<Layout, Field, In, Ends>>;

 public:
  __device__ __forceinline__ explicit streamed_cells(const streaming_args<Ends, Rule>& args)
      : args_(args),
        row_(static_cast<int>(threadIdx.x / Layout::tile_width) * rows),
        column_(static_cast<int>(threadIdx.x % Layout::tile_width)) {
    const tile_bounds<3> bounds = args.ends.bounds_of(args.columns, static_cast<int>(blockIdx.x));
    const index lead{(steps() - 1) * Rule::radius()[0], 0, 0};
    input_ = {bounds.input_origin - lead, bounds.stored.last + lead + lead};
    stored_.first = Layout::margin() + lead;
    stored_.last = stored_.first + bounds.stored.last;
    origin_ = bounds.origin - stored_.first;
    live_ = live_cells(args.ends, origin_, stored_.last + stored_.first);
    source_column_ = source_of(2, column_);
  }

  __device__ __forceinline__ void run() const { stream(ring<K>(args_.ends, input_)...); }
  __device__ __forceinline__ void save_borders() const { (ring<K>::save_borders(args_.ends, input_), ...); }

 private:
  [[nodiscard]] PLAIT_INLINE int steps() const { return has_steps ? args_.steps : 1; }

  /// The place along an axis of the cell that this one is an image of, or else its own.
  [[nodiscard]] PLAIT_INLINE int source_of(int axis, int place) const {
    const edge rule = args_.ends.input.halo.edges[axis];
    if (!has_steps || !has_images(rule) || (place >= live_.first[axis] && place < live_.last[axis]))
      return place;
    return live_.first[axis] + fold(rule, place - live_.first[axis], live_.last[axis] - live_.first[axis]);
  }

  __device__ __forceinline__ void stream(ring<K>&&... rings) const {
    constexpr int radius = Rule::radius()[0];
    // The first turns only fill the rings.
    PLAIT_NO_UNROLL
    for (int plane = -2 * radius - Layout::ahead; plane < input_.extents[0] + steps() - 1; ++plane) {
      const index top{plane, row_, column_};
      (rings.read_ahead(top, stored_.holds(top, {1, rows, 1})), ...);
      if (plane >= 0) {
        await_copies<Layout::ahead - 1>();
        __syncthreads();
      }
      if (plane + Layout::ahead < input_.extents[0]) (rings.start_for(plane + Layout::ahead), ...);
      commit_copies();
      PLAIT_NO_UNROLL
      for (int step = 0; step < steps(); ++step) take_step(step, plane - step * (radius + 1), rings...);
    }
  }

  __device__ __forceinline__ void take_step(int step, int plane, const ring<K>&... rings) const {
    const index reach = splat<3>(steps() - 1 - step) * Rule::radius();
    cell_range<3> own;
    own.first = stored_.first - reach;
    own.last = stored_.last + reach;
    if (!own.holds({plane, own.first[1], column_})) return;

    vec<int, 2> sides{-1, 1};
    if (step > 0 && (plane <= live_.first[0] || plane >= live_.last[0] - 1))
      sides = {source_of(0, plane - 1) - plane, source_of(0, plane + 1) - plane};
    compute(step, plane, own, rings.planes_around(step, plane, sides)...);
  }

  /// The function may use its index to read the user's own memory, so it never sees a cell that is not there, or that a
  /// fixed boundary holds still. Where only some of a thread's rows evolve, it computes as many that do, if
  /// rings hold all the fields.
  template <class... Planes>
  __device__ __forceinline__ void compute(int step, int plane, cell_range<3> wanted,
                                          const Planes&... planes) const {
    Rule rule = args_.rule;
    if constexpr (has_steps) rule.step += step;
    const auto computed = [&](int row, int in_thread = -1) -> Out {
      const index cell{plane, row, source_column_};
      const dims<3> at = origin_ + args_.ends.shift + cell;
      return rule(has_steps ? visible_index(args_.ends, at) : at,
                  planes.around(cell, planes.referent(cell, in_thread))...);
    };
    const auto kept = [&](int row) {
      return kept_value<Out>(from_fields<In>(planes[{plane, row, column_}]...));
    };
    const bool evolves = live_.holds({plane, live_.first[1], source_column_});

    const int first = greater_of(wanted.first[1], live_.first[1]);
    const int last = lesser(wanted.last[1], live_.last[1]);
    const int top = lesser(greater_of(row_, first), last - rows);
    const int from = greater_of(row_, first);
    const bool is_whole = top >= first && (top == row_ || Layout::rings == sizeof...(K));
    const int done = !is_whole ? 0 : greater_of(lesser(row_ + rows, last) - from, 0);
    if (done > 0) {
      vec<Out, rows> values;
      if (evolves) {
        PLAIT_UNROLL
        for (int k = 0; k < rows; ++k) values[k] = computed(top + k, k);
      } else {
        PLAIT_UNROLL
        for (int k = 0; k < rows; ++k) values[k] = kept(top + k);
      }
      store(step, {plane, top, column_}, values, from - top, done, planes...);
      if (done == rows) return;
    }

    const int begin = greater_of(row_, wanted.first[1]);
    PLAIT_NO_UNROLL
    for (int next = begin; next < lesser(row_ + rows, wanted.last[1]) - done; ++next) {
      const int row = next < from ? next : next + done;
      const int source = source_of(1, row);
      const bool is_live = evolves && source >= live_.first[1] && source < live_.last[1];
      store(step, {plane, row, column_}, vec<Out, 1>{is_live ? computed(source) : kept(row)}, 0, 1,
            planes...);
    }
  }

  /// Stores `count` of the values from `skipped` on, where the first of all is that of `cell`.
  template <int Rows, class... Planes>
  __device__ __forceinline__ void store(int step, const index& cell, const vec<Out, Rows>& values,
                                        int skipped, int count, const Planes&... planes) const {
    cell_range<3> stored(index{1, skipped + count, 1});
    stored.first[1] = skipped;
    if constexpr (has_steps) {
      if (step + 1 < steps()) return (pass_on<K>(step, cell, values, stored, planes), ...);
    }
    const dims<3> at = origin_ + cell;
    store_item<1, Rows>(args_.ends.destination, at, stored, {}, [&](auto /*lanes*/, int row, int /*lane*/) {
      return read_with<1>(args_.ends.epilogue, down_rows(at, row), packet<Out, 1>{values[row]});
    });
  }

  /// Gives the next step one field: the new values, or the old ones if it is only read.
  template <int Field, int Rows, class Planes>
  __device__ __forceinline__ static void pass_on(int step, const index& cell, const vec<Out, Rows>& values,
                                                 const cell_range<3>& stored, const Planes& planes) {
    const auto next = ring<Field>::planes_around(step + 1, cell[0], {-1, 1});
    const auto put = [&](bool all) {
      PLAIT_UNROLL
      for (int row = 0; row < Rows; ++row) {
        if (!all && !stored.holds({0, row, 0})) continue;
        if constexpr (Field < field_count<Out>) {
          next[down_rows(cell, row)] = field<Field>(values[row]);
        } else {
          next[down_rows(cell, row)] = planes[down_rows(cell, row)];
        }
      }
    };
    stored.holds({}, {1, Rows, 1}) ? put(true) : put(false);
  }

  const streaming_args<Ends, Rule>& args_;
  int row_;
  int column_;
  int source_column_;
  input_column input_;
  dims<3> origin_;
  cell_range<3> stored_;
  cell_range<3> live_;
};

template <class Out, class In, class Layout, class Ends, class Rule>
__global__ void __launch_bounds__(Layout::threads, Layout::steps > 1 ? 1 : tuning::ring_blocks)
    streaming_kernel(const __grid_constant__ streaming_args<Ends, Rule> args) {
  streamed_cells<Out, In, Layout, Ends, Rule>(args).run();
}

/// This waits for memory once for each plane, so it is a kernel of its own, with room for more blocks.
template <class Out, class In, class Layout, class Ends, class Rule>
__global__ void __launch_bounds__(Layout::threads, 2 * tuning::ring_blocks)
    column_borders_kernel(const __grid_constant__ streaming_args<Ends, Rule> args) {
  streamed_cells<Out, In, Layout, Ends, Rule>(args).save_borders();
}

template <gpu_space Space, class Destination, class Epilogue, streamed_node Stencil>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Stencil& stencil,
                const saved_borders<3>& borders = {}) {
  using layout = streaming_layout_of<Stencil>;
  using in = value_of<input_of<Stencil>>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, stencil, borders);
  auto rule = stencil.op.rule.template in<Space>();
  const column_tiling columns =
      borders.is_in_place ? tiles_for<Destination>(stencil)
                          : layout::columns(stencil.shape, tuning::column_planes(stencil.op.halo.before[0]));
  launch(space,
         borders.is_saving
             ? column_borders_kernel<value_of<Stencil>, in, layout, decltype(ends), decltype(rule)>
             : streaming_kernel<value_of<Stencil>, in, layout, decltype(ends), decltype(rule)>,
         columns.blocks, layout::threads, borders.is_saving ? 0 : layout::bytes, {ends, rule, 1, columns});
}

template <gpu_space Space, class Destination, class Epilogue, streamed_steps_node Steps>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Steps& blocked) {
  using layout = typename rule_of<Steps>::layout;
  auto ends = make_stencil_ends<Space>(destination, epilogue, blocked);
  auto rule = blocked.op.rule.first_step.template in<Space>();
  const auto kernel =
      streaming_kernel<value_of<Steps>, value_of<input_of<Steps>>, layout, decltype(ends), decltype(rule)>;
  const int steps = blocked.op.rule.steps;
  const column_tiling columns =
      layout::columns(blocked.shape, tuning::temporal_column_planes,
                      blocks_at_once(space, kernel, layout::threads, steps * layout::bytes));
  launch(space, kernel, columns.blocks, layout::threads, steps * layout::bytes, {ends, rule, steps, columns});
}

}  // namespace plait::detail
