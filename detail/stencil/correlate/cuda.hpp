// The kernel for weights whose number is known only at run time. If the window is in pieces, the tile is loaded again
// for each.
#pragma once

#include <plait/detail/stencil/correlate/interleaved.hpp>
#include <plait/detail/stencil/correlate/taps_cuda.hpp>
#include <plait/detail/stencil/tile_load.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

template <class Ends, class Weights, int Width, int Rank>
struct correlate_args {
  Ends ends;
  Weights weights;
  tiling<Width, Rank> tiles;
  window_pieces<Rank> window;
  int spacing;
};

/// Puts the piece of the window at `corner` in shared memory,
/// and the cells under it for the tile at `origin`.
template <class T, class Args, int Rank>
__device__ __forceinline__ void load_piece(const Args& args, const dims<Rank>& origin,
                                           const dims<Rank>& corner, const cell_range<Rank>& taps, T* tile,
                                           const tile_border<T, Rank>& border = {}) {
  const auto& window = args.window;
  start_tile(args.ends.input, origin - window.front - args.tiles.before + corner, args.tiles.padded, tile,
             border.exists, border.ring.inner);
  load_border(border, args.tiles.padded.extents, tile);
  for_each_inside<tuning::tile_threads>(window.piece, taps, [&](int number, cell_index<Rank> tap) {
    if (Rank > 2 && args.spacing > 1)
      tap.back() = taps.first.back() + (tap.back() - taps.first.back()) / args.spacing;
    tile[args.tiles.cells() + number] = read_one(args.weights, corner - window.padding + tap);
  });
  finish_copies();
  __syncthreads();
}

/// How far apart an item's rows are in the tile.
template <int Width, int Rank>
PLAIT_INLINE int row_pitch(const tiling<Width, Rank>& tiles) {
  return Rank == 1 ? tiles.item_count * Width : tiles.pitches[greater_of(Rank - 2, 0)];
}

template <int Width, int Rank>
PLAIT_INLINE cell_index<Rank> item_cell(const tiling<Width, Rank>& tiles, int number) {
  return Rank == 1 ? along_row(cell_index<Rank>{}, number * Width) : tiles.item_at(number);
}

template <class Ends, int Width, int Rank, class T>
PLAIT_INLINE void store_sums(const Ends& ends, [[maybe_unused]] const tiling<Width, Rank>& tiles,
                             const tile_bounds<Rank>& bounds, const cell_index<Rank>& cell,
                             const row_sums<T, Width, correlate_rows>& sums) {
  if constexpr (Rank == 1) {
    PLAIT_UNROLL
    for (int row = 0; row < correlate_rows; ++row)
      ends.store(bounds, along_row(cell, row * row_pitch(tiles)), vec<packet<T, Width>, 1>{sums[row]});
  } else {
    ends.store(bounds, cell, sums);
  }
}

/// Adds the piece that is in shared memory to the item at `cell`.
template <bool InPieces, class T, int Width, class Args, int Rank>
__device__ __forceinline__ void add_piece(row_sums<T, Width, correlate_rows>& sums, const Args& args,
                                          const T* tile, const cell_index<Rank>& cell,
                                          const cell_range<Rank>& taps) {
  constexpr int down = greater_of(Rank - 2, 0);
  const auto& tiles = args.tiles;
  const int first = taps.first.back();
  const int last = taps.last.back();
  const int height = Rank == 1 ? 1 : taps.last[down];
  const auto plane_at = [&](const cell_index<Rank>& at) {
    return window_plane<T>{tile + tiles.offset_of(cell + at),
                           tile + tiles.cells() + inner_product(at, args.window.pitches), row_pitch(tiles),
                           args.window.piece.extents.back(), height};
  };
  cell_index<Rank> planes = taps.last;
  planes.back() = planes[down] = 1;
  if (!InPieces && Rank > 2 && args.spacing > 0) {
    PLAIT_NO_UNROLL
    for (cell_index<Rank> at{}; at[0] < planes[0]; advance(at, planes))
      add_spaced(sums, plane_at(at), first, last, args.spacing, std::make_integer_sequence<int, Width>{});
    return;
  }
  if (!InPieces && Rank > 1 && product(planes) == 1 && is_3x3<Width>(height, first, last))
    return add_3x3(sums, plane_at({}), first);
  PLAIT_NO_UNROLL
  for (cell_index<Rank> at{}; at[0] < planes[0]; advance(at, planes))
    add_plane(sums, plane_at(at), first, last, std::make_integer_sequence<int, Width - 1>{});
}

template <class T, bool InPieces, class Ends, class Weights, int Width, int Rank>
__global__ void __launch_bounds__(tuning::tile_threads, InPieces ? 1 : tuning::correlate_blocks)
    correlate_kernel(const __grid_constant__ correlate_args<Ends, Weights, Width, Rank> args) {
  const auto& tiles = args.tiles;
  const auto& window = args.window;
  T* const tile = carve<T>(shared_memory(), tiles.cells());
  const dims<Rank> origin = tiles.origin_of(static_cast<int>(blockIdx.x)) + args.ends.shift;
  if constexpr (!InPieces) {
    const cell_index<Rank> own = tiles.before + window.front;
    const auto border = args.ends.template border_of<T>(origin, own);
    if (args.ends.borders.is_saving) return save_border(args.ends.input, origin - own, border);
    load_piece(args, origin, {}, window.first_taps, tile, border);
  }
  const auto bounds = args.ends.bounds_of(tiles, static_cast<int>(blockIdx.x));

  PLAIT_NO_UNROLL
  for (int first = 0; first < tiles.item_count; first += tuning::tile_threads) {
    const int number = first + static_cast<int>(threadIdx.x);
    const auto cell = item_cell(tiles, number);
    const bool busy = number < tiles.item_count && bounds.stored.holds(cell);
    row_sums<T, Width, correlate_rows> sums{};
    if constexpr (InPieces) {
      for (dims<Rank> piece{}; piece[0] < window.counts[0]; advance(piece, window.counts)) {
        const dims<Rank> corner = piece * window.piece.extents;
        load_piece(args, origin, corner, window.taps_from(corner), tile);
        if (busy) add_piece<true>(sums, args, tile, cell, window.taps_from(corner));
        __syncthreads();
      }
    } else if (busy) {
      add_piece<false>(sums, args, tile, cell, window.first_taps);
    }

    if (busy) store_sums(args.ends, tiles, bounds, cell, sums);
  }
}

template <gpu_space Space, class Destination, class Epilogue, correlate_node Correlate>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue,
                const Correlate& correlate, const saved_borders<Correlate::rank>& borders) {
  using T = value_of<Correlate>;
  constexpr int rank = Correlate::rank;
  constexpr int width = correlate_width<T>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, correlate, borders);
  auto weights = make_reader<target<Space>>(nth<1>(correlate.children));
  const auto window = pieces_of(correlate.op.halo);
  const auto tiles = tiles_for<Destination>(correlate);
  // A window in one piece is loaded once for all of a thread's items, and needs no loop over pieces.
  launch(space,
         loads_tile_once(space, correlate)
             ? correlate_kernel<T, false, decltype(ends), decltype(weights), width, rank>
             : correlate_kernel<T, true, decltype(ends), decltype(weights), width, rank>,
         tiles.blocks, tuning::tile_threads,
         borders.is_saving ? 0 : shared_bytes_for<T>(tiles.cells() + window.piece.count),
         {ends, weights, tiles, window, correlate.op.rule.spacing});
}

}  // namespace plait::detail
