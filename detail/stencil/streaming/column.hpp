// A block streams a tile of a plane along the first of three axes.
//
//        +----------+    on its way      A field that has a halo has a ring of planes in shared memory, each
//       +----------+     after           with that field's own halo. A new plane replaces the oldest, so
//      +----------+      the outputs     each is loaded once, and there is one barrier for each.
//     +----------+       before          A thread computes a few cells of each plane, one under the other.
#pragma once

#include <plait/detail/stencil/streaming/ring.hpp>
#include <plait/detail/stencil/streaming/ringless.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

template <class Layout, class Ends, class Rule>
struct streaming_args {
  Layout layout;
  Ends ends;
  Rule rule;
  column_tiling columns;
};

/// A thread's part of its block's column. Cells count from the column's first output.
template <class In, class Layout, class Ends, class Fields = field_indices<In>>
class streamed_column;

template <class In, class Layout, class Ends, int... K>
class streamed_column<In, Layout, Ends, std::integer_sequence<int, K...>> {
  template <int Field>
  using ring = std::conditional_t<Layout::template has_ring<Field>, plane_ring<Layout, Field, In, Ends>,
                                  ringless_field<Layout, Field, In, Ends>>;

 public:
  template <class Args>
  __device__ __forceinline__ explicit streamed_column(const Args& args)
      : bounds(args.ends.bounds_of(args.columns, static_cast<int>(blockIdx.x))),
        row(static_cast<int>(threadIdx.x / Layout::tile_width) * Layout::rows),
        column(static_cast<int>(threadIdx.x % Layout::tile_width)),
        layout_(args.layout),
        ends_(args.ends),
        input_{bounds.input_origin, bounds.stored.last} {}

  /// Calls `compute(plane, the planes of each field...)` for each plane in which this thread has an output. Before that, a field with no
  /// ring is read from row `top` down.
  template <class Compute>
  __device__ __forceinline__ void stream(int top, const Compute& compute) const {
    stream(top, compute, ring<K>(layout_, ends_, input_)...);
  }

  __device__ __forceinline__ void save_borders() const {
    (ring<K>::save_borders(layout_, ends_, input_), ...);
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  tile_bounds<3> bounds;
  int row;
  int column;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  template <class Compute>
  __device__ __forceinline__ void stream(int top, const Compute& compute, ring<K>&&... rings) const {
    // The first turns only fill the rings.
    PLAIT_NO_UNROLL
    for (int plane = -2 * layout_.depth() - Layout::ahead; plane < input_.extents[0]; ++plane) {
      const bool has_outputs = bounds.stored.holds({plane, row, column});
      (rings.read_ahead({plane, top, column}, has_outputs ? input_.extents[1] - top : 0), ...);
      if (plane >= 0) {
        await_copies<Layout::ahead - 1>();
        (rings.finish_for(plane), ...);
        __syncthreads();
      }
      if (plane + Layout::ahead < input_.extents[0]) (rings.start_for(plane + Layout::ahead), ...);
      commit_copies();
      if (has_outputs) compute(plane, rings.planes()...);
      (rings.turn(), ...);
    }
  }

  const Layout& layout_;
  const Ends& ends_;
  input_column input_;
};

/// This waits for memory once for each plane, so it is a kernel of its own, with room for more blocks.
template <class In, class Layout, class Ends, class Rule>
__global__ void __launch_bounds__(Layout::threads, tuning::column_border_blocks)
    column_borders_kernel(const __grid_constant__ streaming_args<Layout, Ends, Rule> args) {
  streamed_column<In, Layout, Ends>(args).save_borders();
}

/// Launches `kernel` with a block for each column of `stencil`, or the kernel that saves their borders.
template <class Space, class Stencil, class Layout, class Ends, class Rule>
void launch_columns(Space space, void (*kernel)(streaming_args<Layout, Ends, Rule>), const Stencil& stencil,
                    const Layout& layout, const Ends& ends, const Rule& rule) {
  const bool is_saving = ends.borders.is_saving;
  const column_tiling columns = columns_of(layout, stencil.shape, ends.borders.is_in_place);
  launch(space, is_saving ? column_borders_kernel<value_of<input_of<Stencil>>, Layout, Ends, Rule> : kernel,
         columns.blocks, Layout::threads, is_saving ? 0 : layout.bytes(), {layout, ends, rule, columns});
}

}  // namespace plait::detail
