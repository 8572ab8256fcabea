// The kernel of a pipeline. It has one copy of the code for each type of step, and runs a list of them over its tile:
//
//     memory --load--> a --apply--> x --combine--> x * y --apply--> s --sink--> memory
//                        \-apply--> y -/
//
// All loads start at once. After that each step is shared among the threads an item at a time, and ends with a barrier.
#pragma once

#include <plait/detail/stencil/correlate/taps_cuda.hpp>
#include <plait/detail/stencil/cuda.hpp>
#include <plait/detail/stencil/pipeline/steps.hpp>

namespace plait::detail {

struct block_team {
  static constexpr bool has_aligned_packets = true;
  __device__ __forceinline__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ __forceinline__ static constexpr int size() { return tuning::pipeline_threads; }
  __device__ __forceinline__ static void sync() { __syncthreads(); }
};

template <int Width, int Rank>
using block_tile = pipeline_tile<block_team, Width, Rank>;

/// Stores `compute(cell, offset, is_whole)` for this thread's items that have a cell in `wanted`; all the cells of a whole
/// one are. An item that would end below the step's last row is moved up over its neighbour.
template <class T, int Rows, int Lanes, int Width, int Rank, class Compute>
__device__ __forceinline__ void fill_plane(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                           const cell_range<Rank>& wanted, const Compute& compute) {
  constexpr auto item = item_extents<Rank, Rows, Lanes>();
  const auto plane = tile.template plane<T>(step.plane);
  const int pitch = tile.layout.tiles.pitches[0];
  PLAIT_NO_UNROLL
  for (int number = tile.member(); number < step.item_count; number += tile.size()) {
    cell_index<Rank> cell = step.cells.first + step.unravel_item(number) * item;
    const int repeated = Rows > 1 ? greater_of(cell[0] + Rows - step.cells.last[0], 0) : 0;
    cell[0] -= repeated;
    bool is_whole = true;
    if (!tile.is_inner) {
      if (!wanted.meets(cell, item)) continue;
      is_whole = wanted.holds(cell, item);
    }
    const int offset = tile.offset_of(cell);
    const vec<packet<T, Lanes>, Rows> values = compute(cell, offset, is_whole);
    PLAIT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (row >= repeated) store_fields(plane, offset + row * pitch, values[row]);
    }
  }
}

/// The part of a step that reads memory, and that only a load or a weighted sum has.
template <int Width, int Rank, class Step>
__device__ __forceinline__ void start_step(const block_tile<Width, Rank>& /*tile*/,
                                           const step_layout<Rank>& /*step*/, const Step& /*arguments*/) {}

template <int Width, int Rank, class Reader, class T>
__device__ __forceinline__ void start_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                           const load_step<Reader, T, Rank>& load) {
  constexpr int threads = tuning::pipeline_threads;
  const dims<Rank> origin = tile.corner + step.where.shift;
  const auto& grid = tile.layout.tiles.padded;
  const auto plane = tile.template plane<T>(step.plane);
  // Each instruction before the first copy adds to the time that a block has nothing in flight.
  if (tile.is_inner && tile.layout.borders == nullptr &&
      start_plain_tile<threads>(load.input.inside, origin, grid, plane))
    return;
  const auto border = tile.template border_of<T>(step);
  if (tile.layout.is_saving) return border.exists ? save_border<threads>(load.input, origin, border) : void();
  // Beyond an edge, each stencil pads the plane by its own rules.
  start_tile<threads>(
      load.input, origin, grid, plane, border.exists || step.where.wraps == 0,
      border.exists ? border.ring.inner : cell_range(grid.extents).clipped(tile.array_of(step)));
  load_border<threads>(border, grid.extents, plane);
}

template <int Width, int Rank, class Axis, class Weights>
__device__ __forceinline__ void start_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                           const weighted_step<Axis, Weights, Rank>& sum) {
  using T = typename Axis::value_type;
  static_assert(tuning::pipeline_taps <= tuning::pipeline_threads);
  const padded_taps<Rank>& taps = sum.taps;
  if (tile.layout.is_saving || tile.member() >= product(taps.extents)) return;
  const cell_index<Rank> tap = position_in(taps.extents, tile.member());
  tile.template plane<T>({step.weights})[taps.offset_of(tap)] = read_one(sum.weights, vec_cast<index_t>(tap));
}

template <int Width, int Rank, class Reader, class T>
__device__ __forceinline__ void run_step(const block_tile<Width, Rank>& /*tile*/,
                                         const step_layout<Rank>& /*step*/,
                                         const load_step<Reader, T, Rank>& /*load*/) {}

template <int Width, int Rank, class Reader, class T>
__device__ __forceinline__ void run_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                         const combine_step<Reader, T>& combine) {
  constexpr int rows = pipeline_rows<Rank>;
  const cell_range<Rank> existing = tile.existing(step);
  fill_plane<T, rows, Width>(
      tile, step, existing, [&](const cell_index<Rank>& cell, int offset, bool is_whole) {
        vec<packet<T, Width>, rows> values{};
        if (is_whole) {
          PLAIT_UNROLL
          for (int row = 0; row < rows; ++row)
            values[row] = read_with<Width>(combine.source, dims<Rank>{}, tile,
                                           offset + row * tile.layout.tiles.pitches[0]);
          return values;
        }
        PLAIT_UNROLL
        for (int k = 0; k < rows * Width; ++k) {
          const cell_index<Rank> one = along_row(down_rows(cell, k / Width), k % Width);
          if (existing.holds(one))
            values[k / Width][k % Width] =
                read_with<1>(combine.source, dims<Rank>{}, tile, tile.offset_of(one))[0];
        }
        return values;
      });
}

template <int Width, int Rank, class Out, class Axis, class Rule>
__device__ __forceinline__ void run_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                         const window_step<Out, Axis, Rule>& stencil) {
  using In = typename Axis::value_type;
  const cell_ring<Rank> held = prepare_stencil(tile, step, stencil.halo);
  using layout = window_layout<Rule, In, Width>;
  const auto input = tile.template plane<In>(step.input);
  const dims<Rank> origin = tile.corner + step.where.shift + stencil.halo.shift();
  fill_plane<Out, layout::rows, layout::lanes>(
      tile, step, held.inner, [&](const cell_index<Rank>& cell, int offset, bool is_whole) {
        return compute_item<Out, layout, Width>(wrapped_rule<Rule>{stencil.rule, stencil.halo.shape}, input,
                                                offset, tile.layout.tiles.pitches,
                                                {held.inner, origin, is_whole}, cell, field_indices<In>{});
      });
  keep_fixed_cells<Out>(tile, step, stencil.halo, held);
}

template <int Width, int Rank, class Axis, class Weights>
__device__ __forceinline__ void run_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                         const weighted_step<Axis, Weights, Rank>& sum) {
  using T = typename Axis::value_type;
  constexpr int rows = pipeline_rows<Rank>;
  const cell_ring<Rank> held = prepare_stencil(tile, step, sum.halo);
  const padded_taps<Rank>& taps = sum.taps;
  const T* const input = tile.template plane<T>(step.input) - tile.offset_of(taps.before);
  const T* const weights = tile.template plane<T>({step.weights});
  const int pitch = tile.layout.tiles.pitches[0];
  if (Rank == 2 && taps.extents == splat<Rank>(3)) {
    if constexpr (Rank == 2) {
      const vec<T, 9> nine = load_3x3<Width>(weights);
      fill_plane<T, rows, Width>(tile, step, held.inner,
                                 [&](const cell_index<Rank>& /*cell*/, int offset, bool /*is_whole*/) {
                                   row_sums<T, Width, rows> sums{};
                                   add_3x3(sums, input + offset, pitch, nine);
                                   return sums;
                                 });
    }
  } else {
    fill_plane<T, rows, Width>(
        tile, step, held.inner, [&](const cell_index<Rank>& /*cell*/, int offset, bool /*is_whole*/) {
          row_sums<T, Width, rows> sums{};
          add_plane(
              sums,
              {input + offset - taps.padding, weights, pitch, taps.pitch, Rank == 1 ? 1 : taps.extents[0]},
              taps.padding, taps.padding + taps.extents.back(), std::make_integer_sequence<int, Width - 1>{});
          return sums;
        });
  }
  keep_fixed_cells<T>(tile, step, sum.halo, held);
}

template <int Width, int Rank, class Sink, class Reader>
__device__ __forceinline__ void run_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                         const sink_step<Sink, Reader>& last) {
  last.sink(tile_source<block_tile<Width, Rank>, Reader>{tile, last.source, tile.first_output(),
                                                         tile.outputs(step).last});
}

template <int Width, int Rank, class Writer, class Reader>
__device__ __forceinline__ void run_step(const block_tile<Width, Rank>& tile, const step_layout<Rank>& step,
                                         const sink_step<tile_writer<Writer>, Reader>& last) {
  constexpr int rows = pipeline_rows<Rank>;
  const dims<Rank> origin = tile.first_output();
  const cell_range<Rank> stored = tile.outputs(step);
  PLAIT_NO_UNROLL
  for (int number = tile.member(); number < step.item_count; number += tile.size()) {
    const cell_index<Rank> cell = step.unravel_item(number) * item_extents<Rank, rows, Width>();
    if (!stored.holds(cell)) continue;
    store_item<Width, rows>(last.sink.destination, origin, stored, cell, [&](auto lanes, int row, int lane) {
      const cell_index<Rank> from = along_row(down_rows(cell, row), lane);
      return read_with<decltype(lanes)::value>(last.source, origin + from, tile, tile.output_offset(from));
    });
  }
}

template <class Steps, int Width, int Rank>
__global__ void __launch_bounds__(tuning::pipeline_threads, tuning::pipeline_blocks)
    pipeline_kernel(const __grid_constant__ pipeline_args<Steps, Width, Rank> args) {
  const auto& layout = args.layout;
  const block_tile<Width, Rank> tile(layout, shared_memory(), blockIdx.x);
  PLAIT_NO_UNROLL
  for (unsigned left = layout.readers_of_memory; left != 0; left &= left - 1) {
    const auto& step = layout.steps[lowest_bit(left)];
    visit_step(Steps{}, step.code, args.arguments + step.arguments,
               [&](const auto& own) { start_step(tile, step, own); });
  }
  if (layout.is_saving) return;
  finish_copies();
  PLAIT_NO_UNROLL
  for (int n = 0; n < layout.count; ++n) {
    const auto& step = layout.steps[n];
    if (step.kind == step_kind::load) continue;
    __syncthreads();
    visit_step(Steps{}, step.code, args.arguments + step.arguments,
               [&](const auto& own) { run_step(tile, step, own); });
  }
}

template <gpu_space Space, class Steps, int Width, int Rank>
  requires(Rank < 3)
void run_pipeline(Space space, Steps /*types*/, const pipeline_job<Width, Rank>& job) {
  launch(space, pipeline_kernel<Steps, Width, Rank>, job.layout.tiles.blocks, tuning::pipeline_threads,
         job.layout.is_saving ? 0 : job.layout.bytes, pipeline_args<Steps, Width, Rank>(job));
}

}  // namespace plait::detail
