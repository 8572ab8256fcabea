// The kernel for a Gaussian filter. A tile is filtered in place along each leading axis, and along the row as it is stored:
//
//     h h h h h h        a a a a a a
//     h o o o o h   ->   a a a a a a   ->   o o o o        The sums are those of a correlation, four packets at a time.
//     h o o o o h        . . . . . .        o o o o
//     h h h h h h        . . . . . .
#pragma once

#include <plait/detail/stencil/correlate/cuda.hpp>
#include <plait/detail/stencil/gaussian/layout.hpp>

namespace plait::detail {

template <class T, class Ends, int Width, int Rank>
struct gaussian_args {
  Ends ends;
  tiling<Width, Rank> tiles;
  gaussian_rule<T, Rank> rule;
  vec<divider<int>, Rank> pitches;  // in packets
  vec<divider<int>, Rank> lines;    // of packets, along each axis
};

/// Replaces the first cells of each line along an axis with the sums from there on. Later items lie further along it, so
/// none reads what an earlier round wrote.
template <int Width, class T, class Args>
__device__ __forceinline__ void filter_lines(const Args& args, int axis, T* tile, const T* weights) {
  const auto& tiles = args.tiles;
  const int pitch = tiles.pitches[axis];
  const int items = args.lines[axis].divisor * (tiles.outputs[axis] / correlate_rows);
  PLAIT_NO_UNROLL
  for (int first = 0; first < items; first += tuning::gaussian_threads) {
    const int number = first + static_cast<int>(threadIdx.x);
    const int run = args.lines[axis].quotient(number);
    const int line = number - run * args.lines[axis].divisor;
    const int slab = axis == 0 ? 0 : args.pitches[axis].quotient(line);
    T* const cells =
        tile + line * Width + (slab * (tiles.padded.extents[axis] - 1) + run * correlate_rows) * pitch;
    row_sums<T, Width, correlate_rows> sums{};
    if (number < items) add_column<0, 1>(sums, {cells, weights, pitch, Width, 2 * tiles.before[axis] + 1}, 0);
    __syncthreads();
    if (number >= items) continue;
    PLAIT_UNROLL
    for (int row = 0; row < correlate_rows; ++row) store_aligned(cells + row * pitch, sums[row]);
  }
  __syncthreads();
}

/// After the tile come the weights: a packet for each tap of a leading axis, and then the row's, aligned with the tile.
template <class T, class Ends, int Width, int Rank>
__global__ void __launch_bounds__(tuning::gaussian_threads, tuning::gaussian_blocks)
    gaussian_kernel(const __grid_constant__ gaussian_args<T, Ends, Width, Rank> args) {
  constexpr int threads = tuning::gaussian_threads;
  const auto& tiles = args.tiles;
  const auto bounds = args.ends.bounds_of(tiles, static_cast<int>(blockIdx.x));
  const dims<Rank> origin = bounds.input_origin - tiles.before;
  T* const tile = carve<T>(shared_memory(), tiles.cells());
  const auto border = args.ends.template border_of<T>(bounds.origin, tiles.before);
  if (args.ends.borders.is_saving) return save_border<threads>(args.ends.input, origin, border);
  load_border<threads>(border, tiles.padded.extents, tile);
  start_tile<threads>(args.ends.input, origin, tiles.padded, tile, border.exists, border.ring.inner);

  const int radius = static_cast<int>(args.ends.input.halo.before.back());
  const int padding = -radius & (Width - 1);
  T* weights = tile + tiles.cells();
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    const int reach = k < Rank - 1 ? tiles.before[k] : radius;
    for (int tap = static_cast<int>(threadIdx.x); tap <= 2 * reach; tap += threads)
      weights[k < Rank - 1 ? tap * Width : padding + tap] = reach > 0 ? args.rule.along[k](tap) : T(1);
    weights += (2 * reach + 1) * Width;
  }
  finish_copies();
  __syncthreads();

  weights = tile + tiles.cells();
  PLAIT_UNROLL
  for (int k = 0; k < Rank - 1; ++k) {
    if (tiles.before[k] > 0) filter_lines<Width>(args, k, tile, weights);
    weights += (2 * tiles.before[k] + 1) * Width;
  }

  PLAIT_NO_UNROLL
  for (int number = static_cast<int>(threadIdx.x); number < tiles.item_count; number += threads) {
    const auto cell = item_cell(tiles, number);
    if (!bounds.stored.holds(cell)) continue;
    const T* const first =
        tile + inner_product(cell, tiles.pitches) + (tiles.before.back() - radius - padding);
    row_sums<T, Width, correlate_rows> sums{};
    add_plane(sums, {first, weights, row_pitch(tiles), 0, 1}, padding, padding + 2 * radius + 1,
              std::make_integer_sequence<int, Width - 1>{});
    store_sums(args.ends, tiles, bounds, cell, sums);
  }
}

template <gpu_space Space, class Destination, class Epilogue, gaussian_node Gaussian>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue,
                const Gaussian& gaussian, const saved_borders<Gaussian::rank>& borders) {
  using T = value_of<Gaussian>;
  constexpr int rank = Gaussian::rank;
  constexpr int width = correlate_width<T>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, gaussian, borders);
  gaussian_args<T, decltype(ends), width, rank> args{
      ends, tiles_for<Destination>(gaussian), gaussian.op.rule, {}, {}};
  int weights = 2 * width;
  for (int k = 0; k < rank; ++k) {
    args.pitches[k] = divider<int>(args.tiles.pitches[k] / width);
    args.lines[k] = divider<int>(args.tiles.padded.count / args.tiles.padded.extents[k]);
    weights += (2 * static_cast<int>(gaussian.op.halo.before[k]) + 1) * (k < rank - 1 ? width : 1);
  }
  launch(space, gaussian_kernel<T, decltype(ends), width, rank>, args.tiles.blocks, tuning::gaussian_threads,
         borders.is_saving ? 0 : shared_bytes_for<T>(args.tiles.cells() + weights), args);
}

}  // namespace plait::detail
