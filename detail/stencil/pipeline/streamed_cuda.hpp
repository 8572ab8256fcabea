// The kernel of a pipeline in three dimensions. A block runs the list of steps for one plane after another. Each step has a
// ring of planes, and is as far ahead of the sink as its halo is deep:
//
//     load       a a a A .     <- memory, a plane early
//     apply      b b B
//     apply      C
//     sink       D             -> memory, or a reduction
//
// A thread has the same few cells, one under the other, in every step. So only a stencil waits at a barrier.
#pragma once

#include <plait/detail/stencil/correlate/node.hpp>
#include <plait/detail/stencil/pipeline/streamed_tile.hpp>
#include <plait/detail/stencil/streaming/sums_cuda.hpp>

namespace plait::detail {

/// Starts to load some of a thread's cells, from a reader that counts from the first.
template <class Reader, class Pointers>
__device__ __forceinline__ void start_rows(const Reader& input, unsigned some, const Pointers& cells) {
  vec<decltype(read_one(input, dims<3>{})), streamed_plane::rows> values{};
  PLAIT_UNROLL
  for (int k = 0; k < streamed_plane::rows; ++k) {
    if (has_bit(some, k)) values[k] = read_one(input, dims<3>{0, k, 0});
  }
  PLAIT_UNROLL
  for (int k = 0; k < streamed_plane::rows; ++k) {
    if (has_bit(some, k)) streamed_tile::put(cells, k * streamed_plane::pitch, values[k]);
  }
}

template <class T, class Target>
  requires(sizeof(T) >= 4)
__device__ __forceinline__ void start_rows(const leaf_reader<T, 3, Target>& input, unsigned some,
                                           T* const& cells) {
  const T* from = input.data;
  PLAIT_UNROLL
  for (int k = 0; k < streamed_plane::rows; ++k, from += input.strides[1])
    start_copy_if<sizeof(T)>(has_bit(some, k), cells + k * streamed_plane::pitch, from);
}

template <int... K, class... Readers, class Pointers>
__device__ __forceinline__ void start_rows(
    const map_reader<device_function<zip_fn>, std::integer_sequence<int, K...>, Readers...>& zip,
    unsigned some, const Pointers& cells) {
  (start_rows(nth<K>(zip.operands), some, field<K>(cells)), ...);
}

/// What a step keeps from plane to plane.
template <class Step>
struct step_memory {};

template <class Sink, class Reader>
  requires requires { typename Sink::state; }
struct step_memory<sink_step<Sink, Reader>> {
  typename Sink::state total;
};

template <class Step>
concept is_load_step = requires(Step step) { step.input; };
template <class Step>
concept is_stencil_step = requires(Step step) { step.halo; };

/// What a step does once, before the first plane.
template <class Step>
__device__ __forceinline__ void begin_step(streamed_tile& tile, const Step& own,
                                           [[maybe_unused]] step_memory<Step>& memory) {
  if constexpr (is_stencil_step<Step>) {
    tile.fill_sides(tile.step().input, own.halo);
    tile.make_plan(vec_cast<int>(own.halo.before));
  } else if constexpr (!is_load_step<Step> && !requires { own.sink; }) {
    tile.make_plan({});
  }
  if constexpr (requires { own.weights; }) {
    using weight = decltype(read_one(own.weights, dims<3>{}));
    load_weights<streamed_plane::threads>(own.weights, own.taps.before,
                                          reinterpret_cast<weight*>(shared_memory() + tile.step().weights));
  }
  if constexpr (requires { memory.total; }) memory.total = own.sink.reducer.start();
}

template <class Reader, class T>
__device__ __forceinline__ void start_plane(const streamed_tile& tile, const load_step<Reader, T, 3>& load) {
  dims<3> top{tile.origin[0] + tile.present, tile.source[0], tile.source[1]};
  if (!tile.is_plain()) [[unlikely]] {
    if (!tile.exists(0, tile.present)) return;
    top[0] = tile.index_along(0, tile.present);
  }
  const pointers_to<T> cells =
      advanced(tile.plane<T>(tile.step().plane), streamed_tile::offset_of(tile.row, tile.column));
  start_rows(rebased(load.input.inside, top), tile.loaded_rows, cells);
  if (tile.wrapped_rows != 0) [[unlikely]]
    start_rows(rebased(load.input.inside, down_rows(top, -tile.extent(1))), tile.wrapped_rows, cells);
}

/// Puts some of the values from row `top` down into the running step's plane.
template <class T, int Count>
__device__ __forceinline__ void put_rows(const streamed_tile& tile, int top, const vec<T, Count>& values,
                                         unsigned some) {
  const pointers_to<T> cells =
      advanced(tile.plane<T>(tile.step().plane), streamed_tile::offset_of(top, tile.column));
  PLAIT_UNROLL
  for (int k = 0; k < Count; ++k) {
    if (has_bit(some, k)) streamed_tile::put(cells, k * streamed_plane::pitch, values[k]);
  }
}

/// A row that is not wanted repeats one that is, which is quicker than a branch.
template <class Reader, class T, class Memory>
__device__ __forceinline__ void run_step(const streamed_tile& tile, const combine_step<Reader, T>& combine,
                                         Memory& /*memory*/) {
  const unsigned wanted = tile.plan().wanted;
  if (wanted == 0 || !tile.exists(0, tile.present)) return;
  vec<T, streamed_plane::rows> values;
  PLAIT_UNROLL
  for (int k = 0; k < streamed_plane::rows; ++k) {
    const int row = has_bit(wanted, k) ? k : lowest_bit(wanted);
    values[k] = read_with<1>(combine.source, dims<3>{}, tile,
                             streamed_tile::offset_of(tile.row + row, tile.column))[0];
  }
  put_rows(tile, tile.row, values, wanted);
}

/// A stencil's values from `cell` down.
template <int Count, class Out, class Axis, class Rule, class In = typename Axis::value_type>
__device__ __forceinline__ vec<Out, Count> values_of_step(const streamed_tile& tile,
                                                          const window_step<Out, Axis, Rule>& stencil,
                                                          const cell_index<3>& cell) {
  const dims<3> at = vec_cast<index_t>(tile.origin + cell + cell_index<3>{tile.present, 0, 0});
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return apply_down_rows<Count, Out>(
        wrapped_rule<Rule>{stencil.rule, stencil.halo.shape}, at,
        field_planes<Rule, K, field_t<K, In>>{tile.planes_of<K, In>(tile.step().input)}
            .template windows_from<Count>(cell)...);
  }(field_indices<In>{});
}

template <int Count, class Axis, class Weights, class T = typename Axis::value_type>
__device__ __forceinline__ vec<T, Count> values_of_step(const streamed_tile& tile,
                                                        const weighted_step<Axis, Weights, 3>& sum,
                                                        const cell_index<3>& cell) {
  static_assert(tuning::pipeline_margin <= tuning::sum_radius, "sum_window would drop taps");
  return sum_window<Count, correlate_rule>(sum.taps.before, tile.planes_of<0, T>(tile.step().input), cell,
                                           reinterpret_cast<const T*>(shared_memory() + tile.step().weights));
}

template <is_stencil_step Step, class Memory>
__device__ __forceinline__ void run_step(const streamed_tile& tile, const Step& stencil, Memory& /*memory*/) {
  using in = typename decltype(stencil.halo)::value_type;
  const step_layout<3>& step = tile.step();
  row_plan plan = tile.plan();
  bool must_wait = step.reads_a_step || tile.sees_images();
  if (!tile.is_plain()) [[unlikely]] {
    if (!tile.exists(0, tile.present)) return;
    const auto radius = static_cast<int>(stencil.halo.before[0]);
    if (!tile.layout.edges[0].is_all(edge::fixed)) tile.pad_ends(step.input, stencil.halo);
    if (tile.is_held(0, tile.present, radius)) plan = {plan.wanted, 0, 0, 0};
    must_wait = true;
  }
  if (must_wait) __syncthreads();

  if (plan.together != 0) {
    const int top = tile.row + plan.top;
    put_rows(tile, top, values_of_step<streamed_plane::rows>(tile, stencil, {0, top, tile.column}),
             plan.together);
    plan.wanted &= ~plan.computed;
  }
  PLAIT_NO_UNROLL
  for (unsigned left = plan.wanted; left != 0; left &= left - 1) [[unlikely]] {
    const int k = lowest_bit(left);
    const cell_index<3> cell{0, tile.row + k, tile.column};
    decltype(values_of_step<1>(tile, stencil, cell)) value;
    if (has_bit(plan.computed, k)) {
      value = values_of_step<1>(tile, stencil, cell);
    } else {
      const auto held = load_cell<in>(tile.plane<in>(step.input), streamed_tile::offset_of(cell[1], cell[2]));
      const dims<3> at = vec_cast<index_t>(tile.origin + cell + cell_index<3>{tile.present, 0, 0});
      value[0] = held_value<std::remove_cvref_t<decltype(value[0])>>(stencil.halo, at, held[0]);
    }
    put_rows(tile, cell[1], value, 1);
  }
}

/// An output that a thread does not have repeats its last.
template <class Sink, class Reader, class Memory>
__device__ __forceinline__ void run_step(const streamed_tile& tile, const sink_step<Sink, Reader>& last,
                                         Memory& memory) {
  if (tile.output_count <= 0) return;
  const dims<3> first = vec_cast<index_t>(tile.output);
  const auto source = rebased(last.source, first);
  const int pitch = tile.layout.scale[1] * streamed_plane::pitch;
  vec<decltype(read_with<1>(source, first, tile, 0)), streamed_plane::rows> values;
  PLAIT_UNROLL
  for (int k = 0; k < streamed_plane::rows; ++k) {
    const int row = lesser(k, tile.output_count - 1);
    values[k] = read_with<1>(source, dims<3>{0, row, 0}, tile, tile.output_offset + row * pitch);
  }
  if constexpr (requires { memory.total; }) {
    memory.total = last.sink.with_column(memory.total, values, tile.output_count, first);
  } else {
    const auto destination = rebased(last.sink.destination, first);
    PLAIT_UNROLL
    for (int k = 0; k < streamed_plane::rows; ++k) {
      if (k < tile.output_count) write(destination, dims<3>{0, k, 0}, values[k]);
    }
  }
}

template <class... Steps>
struct step_memories : step_memory<Steps>... {};

template <class... Steps>
__global__ void __launch_bounds__(streamed_plane::threads, tuning::streamed_pipeline_blocks)
    streamed_pipeline_kernel(const __grid_constant__ pipeline_args<type_list<Steps...>, 1, 3> args) {
  const auto& layout = args.layout;
  streamed_tile tile(layout);
  step_memories<Steps...> memories;
  const auto for_steps = [&](unsigned some, const auto& run) {
    PLAIT_NO_UNROLL
    for (; some != 0; some &= some - 1) {
      tile.running = lowest_bit(some);
      visit_step(type_list<Steps...>{}, tile.step().code, args.arguments + tile.step().arguments,
                 [&]<class Step>(const Step& own) { run(own, static_cast<step_memory<Step>&>(memories)); });
    }
  };
  const unsigned others = ((1U << layout.count) - 1) & ~layout.loads;
  for_steps(others, [&](const auto& own, auto& memory) { begin_step(tile, own, memory); });

  const int margin = layout.tiles.before[0];
  // The next plane of outputs. A slice may take only every few, and the steps that are not ahead skip the rest.
  int due = 0;
  PLAIT_NO_UNROLL
  for (int turn = -2 * margin - tuning::pipeline_ahead; turn < tile.planes; ++turn) {
    await_copies<tuning::pipeline_ahead - 1>();
    __syncthreads();
    for_steps(layout.loads, [&]<class Step>(const Step& own, auto& /*memory*/) {
      if constexpr (is_load_step<Step>) {
        const int lead = tile.step().lead;
        tile.present = margin + turn + tuning::pipeline_ahead + lead;
        if (tile.present >= margin - lead && tile.present < margin + tile.planes + lead)
          start_plane(tile, own);
      }
    });
    commit_copies();
    for_steps(others, [&]<class Step>(const Step& own, auto& memory) {
      const int lead = tile.step().lead;
      tile.present = margin + turn + lead;
      if constexpr (is_stencil_step<Step>) {
        // That begins early, with the planes of its first windows.
        if (tile.sees_images()) [[unlikely]]
          tile.renew_images(own.halo, margin - lead);
      }
      if constexpr (!is_load_step<Step>) {
        if (lead > 0 ? turn >= -2 * lead : turn == due) run_step(tile, own, memory);
      }
    });
    if (turn != due) continue;
    due += layout.scale[0];
    ++tile.output[0];
  }
  for_steps(1U << (layout.count - 1), [&](const auto& own, auto& memory) {
    if constexpr (requires { memory.total; })
      own.sink.end_warp(memory.total, index_t{blockIdx.x} * streamed_plane::threads + threadIdx.x);
  });
}

template <gpu_space Space, class... Steps>
void run_pipeline(Space space, type_list<Steps...> /*types*/, const pipeline_job<1, 3>& job) {
  launch(space, streamed_pipeline_kernel<Steps...>, job.layout.tiles.blocks, streamed_plane::threads,
         job.layout.bytes, pipeline_args<type_list<Steps...>, 1, 3>(job));
}

}  // namespace plait::detail
