// The kernel for a correlation or a box sum over streamed planes. A thread takes the window a column at a time: it loads
// the cells that its outputs have under that column, and each serves as many of them as the window is high. Each height
// has its own unrolled code.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/stencil/streaming/column.hpp>
#include <plait/detail/stencil/streaming/sums_layout.hpp>

namespace plait::detail {

/// Puts the weights in shared memory, where each column of the window is a run of whole packets.
template <int Threads, class Weights, class T>
__device__ __forceinline__ void load_weights(const Weights& reader, const cell_index<3>& radius, T* weights) {
  const cell_index<3> taps = window_extents(radius, radius);
  PLAIT_NO_UNROLL
  for (int number = static_cast<int>(threadIdx.x); number < product(taps); number += Threads) {
    const cell_index<3> tap = position_in(taps, number);
    weights[(tap[0] * taps[2] + tap[2]) * round_up(taps[1], register_width<T>) + tap[1]] =
        read_one(reader, vec_cast<index_t>(tap));
  }
}

/// The sums for the outputs from `cell` down. A box adds up each row of cells first, and each window's rows last.
template <int Rows, int Height, class Rule, class T, bool IsWeighted = !box_rule<Rule>>
__device__ __forceinline__ vec<T, Rows> sum_columns(const cell_index<3>& radius, const ring_planes<T>& planes,
                                                    const cell_index<3>& cell, const T* weights) {
  constexpr int covered = Rows + Height - 1;
  constexpr int width = register_width<T>;
  constexpr int packets = ceil_div(Height, width);
  using add_rule = std::conditional_t<IsWeighted, box_sum_rule, Rule>;
  const add_rule add;
  auto sums = splat<Rows>(add_rule::template identity<T>());
  auto row_totals = splat<covered>(add_rule::template identity<T>());
  int corner = planes.seam.jump(-radius[0]) - radius[0] * planes.pitches[0];
  PLAIT_NO_UNROLL
  for (int plane = 0; plane <= 2 * radius[0]; ++plane) {
    const T* first = &planes[cell - radius] + corner;
    corner += planes.pitches[0];
    if (corner == planes.seam.last * planes.pitches[0]) corner += planes.seam.forth;
    PLAIT_NO_UNROLL
    for (int left = 2 * radius[2]; left >= 0; --left, ++first, weights += packets * width) {
      const vec<T, covered> cells = load_strided<covered>(first, planes.pitches[1]);
      if constexpr (IsWeighted) {
        PLAIT_UNROLL
        for (int tap = 0; tap < Height; ++tap) {
          const T weight = load_aligned<width>(weights + tap / width * width)[tap % width];
          PLAIT_UNROLL
          for (int row = 0; row < Rows; ++row) sums[row] = multiply_add(weight, cells[row + tap], sums[row]);
        }
      } else {
        PLAIT_UNROLL
        for (int row = 0; row < covered; ++row) row_totals[row] = add(row_totals[row], cells[row]);
      }
    }
  }
  if constexpr (!IsWeighted) {
    PLAIT_UNROLL
    for (int k = 0; k < Rows * Height; ++k)
      sums[k % Rows] = add(sums[k % Rows], row_totals[k % Rows + k / Rows]);
  }
  return sums;
}

template <int Rows, class Rule, int Radius = 0, class T>
__device__ __forceinline__ vec<T, Rows> sum_window(const cell_index<3>& radius, const ring_planes<T>& planes,
                                                   const cell_index<3>& cell, const T* weights) {
  if constexpr (Radius < tuning::sum_radius) {
    if (radius[1] > Radius) return sum_window<Rows, Rule, Radius + 1>(radius, planes, cell, weights);
  }
  return sum_columns<Rows, 2 * Radius + 1, Rule>(radius, planes, cell, weights);
}

/// `Weights` is their reader, or the rule of a box.
template <class T, class Ends, class Weights>
__global__ void __launch_bounds__(sum_layout<T>::threads, tuning::sum_blocks)
    streamed_sum_kernel(const __grid_constant__ streaming_args<sum_layout<T>, Ends, Weights> args) {
  constexpr bool is_weighted = !box_rule<Weights>;
  const sum_layout<T>& layout = args.layout;
  T* const weights = reinterpret_cast<T*>(shared_memory()) + layout.first_weight();
  if constexpr (is_weighted) load_weights<sum_layout<T>::threads>(args.rule, layout.radius, weights);

  const streamed_column<T, sum_layout<T>, Ends> thread(args);
  thread.stream(thread.row, [&](int plane, const ring_planes<T>& planes) {
    const cell_index<3> cell{plane, thread.row, thread.column};
    constexpr int rows = sum_layout<T>::rows;
    const vec<T, rows> sums = sum_window<rows, Weights>(layout.radius, planes, cell, weights);
    args.ends.store(thread.bounds, cell, copy_bits<vec<packet<T, 1>, rows>>(sums));
  });
}

template <gpu_space Space, class Destination, class Epilogue, streamed_sum_node Sum>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Sum& sum,
                const saved_borders<3>& borders) {
  using T = value_of<Sum>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, sum, borders);
  auto weights = [&] {
    if constexpr (decltype(sum.children)::size > 1) {
      return make_reader<target<Space>>(nth<1>(sum.children));
    } else {
      return sum.op.rule.streamed_sum;
    }
  }();
  launch_columns(space, streamed_sum_kernel<T, decltype(ends), decltype(weights)>, sum,
                 sum_layout<T>{vec_cast<int>(sum.op.halo.before)}, ends, weights);
}

}  // namespace plait::detail
