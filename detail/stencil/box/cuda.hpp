// The kernel for sums over a box, with a radius known only at run time. It never subtracts, so an infinity or
// a huge value spoils only the windows that hold it, and `add` may as well be a minimum or a maximum.
//
// Along each leading axis the tile is summed in place. Along the row, the windows of a packet's lanes differ
// only at their ends, and the packets between come from a pyramid of partial sums,
// so the work grows as log(radius):
//
//     . . l l | l l l l | m m m m | m m m m | m m m m | r r r r | r r . .
//       lane by lane    |   whole packets, from the pyramid     | lane by lane
//
// A row's window may be longer than shared memory. Then the tile holds only the two stretches where the
// windows begin and end, and the block adds up the gap between them, which is in every window,
// straight from the input.
#pragma once

#include <plait/detail/stencil/box/layout.hpp>
#include <plait/detail/stencil/box/runs.hpp>
#include <plait/detail/stencil/tile_load.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

/// Level 0 has a sum for each packet of the tile,
/// and each further level one for `fan` sums of the level below.
template <class Rule, class T>
struct pyramid {
  static constexpr int fan = 8;
  T* sums;
  int packets;
  int levels;

  static constexpr int size_for(int packets) { return packets + packets / (fan - 1); }

  /// A level helps once a range is sure to hold one of its sums.
  static int levels_for(int range) {
    return range < 1 ? 0 : range < 2 * fan ? 1 : 1 + levels_for(range / fan);
  }

  template <int Width>
  __device__ __forceinline__ void build(const T* tile) const {
    const T* below = nullptr;
    T* level = sums;
    for (int height = 0, count = packets; height < levels;
         ++height, below = level, level += count, count /= fan) {
      for (int k = static_cast<int>(threadIdx.x); k < count; k += tuning::tile_threads) {
        level[k] = height == 0 ? combine_lanes<Rule>(load_aligned<Width>(tile + k * Width))
                               : combine_lanes<Rule>(load_strided<fan>(below + k * fan, 1));
      }
      __syncthreads();
    }
  }

  /// The sum of packets [first, last).
  __device__ __forceinline__ T sum(int first, int last) const {
    const Rule add;
    T total = Rule::template identity<T>();
    const T* level = sums;
    for (int height = 1, count = packets; height < levels; ++height, level += count, count /= fan) {
      for (; first % fan != 0; ++first) total = add(total, level[first]);
      while (last % fan != 0) total = add(total, level[--last]);
      first /= fan;
      last /= fan;
    }
    for (; first < last; ++first) total = add(total, level[first]);
    return total;
  }
};

/// The sums of windows that span `whole` packets and `Rest` cells to each side of packet `number`: running sums towards the
/// middle from the left, and away from it to the right.
template <int Width, int Rest = 0, class Rule, class T>
__device__ __forceinline__ packet<T, Width> sum_wide(const T* tile, const pyramid<Rule, T>& middle,
                                                     int number, int whole, int rest) {
  if constexpr (Rest + 1 < Width) {
    if (rest > Rest) return sum_wide<Width, Rest + 1>(tile, middle, number, whole, rest);
  }
  const Rule add;
  const auto packet_at = [&](int distance) {
    return load_aligned<Width>(tile + (number + distance) * Width);
  };
  const int far = whole + (Rest > 0 ? 1 : 0);
  auto left = concatenated(part_of<Width - Rest, Rest>(packet_at(-far)), packet_at(-whole));
  const auto right = concatenated(packet_at(whole), part_of<0, Rest>(packet_at(far)));
  PLAIT_UNROLL
  for (int k = Width + Rest - 2; k >= 0; --k) left[k] = add(left[k], left[k + 1]);
  T shared = middle.sum(number - whole + 1, number + whole);
  PLAIT_UNROLL
  for (int k = 0; k < Width + Rest; ++k) {
    shared = add(shared, right[k]);
    if (k >= Rest) left[k - Rest] = add(left[k - Rest], shared);
  }
  return part_of<0, Width>(left);
}

/// The sums of radius `radius` around each lane of packet `number`.
template <int Width, class Rule, class T>
__device__ __forceinline__ packet<T, Width> sum_along_row(const T* tile, const pyramid<Rule, T>& middle,
                                                          int number, int radius) {
  if (radius >= Width) return sum_wide<Width>(tile, middle, number, radius / Width, radius % Width);
  const Rule add;
  const auto own = load_aligned<Width>(tile + number * Width);
  if (radius == 0) return own;
  const auto cells = concatenated(concatenated(load_aligned<Width>(tile + (number - 1) * Width), own),
                                  load_aligned<Width>(tile + (number + 1) * Width));
  auto sums = own;
  PLAIT_UNROLL
  for (int d = 1; d < Width; ++d) {
    if (d > radius) break;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      sums[lane] = add(add(sums[lane], cells[Width + lane - d]), cells[Width + lane + d]);
  }
  return sums;
}

/// The sums of `Count` neighbouring windows along a line, from the cells that they share. Each is `width` cells long,
/// and that is at least `Count`.
template <class Rule, int Count, class T>
__device__ __forceinline__ packet<T, Count> sum_windows(const T* line, int pitch, int width) {
  const Rule add;
  T shared = line[(Count - 1) * pitch];
  for (int k = Count; k < width; ++k) shared = add(shared, line[k * pitch]);
  packet<T, Count> sums = splat<Count>(shared);
  PLAIT_UNROLL
  for (int k = Count - 2; k >= 0; --k) sums[k] = add(sums[k + 1], line[k * pitch]);
  T tail = Rule::template identity<T>();
  PLAIT_UNROLL
  for (int k = 1; k < Count; ++k) {
    tail = add(tail, line[(width + k - 1) * pitch]);
    sums[k] = add(sums[k], tail);
  }
  return sums;
}

/// Replaces the first `outputs` cells of each line along an axis with the sum of the `width` cells from there on. A thread
/// owns a line, or if windows are long, a run of its outputs at a time.
template <class Rule, class T>
__device__ __forceinline__ void sum_along_axis(T* tile, int cells, int extent, int pitch, int outputs,
                                               int width) {
  constexpr int run = tuning::box_run_bytes / greater_of<int>(sizeof(T), 4);
  constexpr int few = 4;
  const int lines = cells / extent;
  const auto line_of = [&](int number) { return tile + number / pitch * pitch * extent + number % pitch; };
  const auto sum_runs = [&]<int Run>() {
    for (int first = 0; first < lines * (outputs / Run); first += tuning::tile_threads) {
      const int number = first + static_cast<int>(threadIdx.x);
      const int done = number / lines * Run;
      T* const part = line_of(number % lines) + lesser(done, outputs) * pitch;
      packet<T, Run> sums;
      if (done < outputs) sums = sum_windows<Rule, Run>(part, pitch, width);
      __syncthreads();
      if (done < outputs) store_strided(part, pitch, sums);
    }
  };
  if (width >= run && outputs % run == 0) return sum_runs.template operator()<run>();
  if (width >= run / 2 && outputs % (run / 2) == 0) return sum_runs.template operator()<run / 2>();
  for (int number = static_cast<int>(threadIdx.x); number < lines; number += tuning::tile_threads) {
    T* line = line_of(number);
    int done = 0;
    for (; width >= few && done + few <= outputs; done += few, line += few * pitch)
      store_strided(line, pitch, sum_windows<Rule, few>(line, pitch, width));
    for (; done < outputs; ++done, line += pitch) line[0] = sum_windows<Rule, 1>(line, pitch, width)[0];
  }
}

/// The sum of the input's cells [first, last) in the row of `at`, for every thread.
/// `scratch` has a cell for each.
template <class Rule, int Width, class Reader, class Axis, class T, int Rank>
__device__ __forceinline__ T sum_gap(const extended_reader<Reader, Axis, Rank>& input, dims<Rank> at,
                                     index_t first, index_t last, T* scratch) {
  constexpr int threads = tuning::tile_threads;
  const Rule add;
  const int thread = static_cast<int>(threadIdx.x);
  T total = Rule::template identity<T>();
  PLAIT_NO_UNROLL
  for (int k = 0; k < 3; ++k) {
    const vec<run, 3> runs = runs_of(input.halo.axes.back(), input.halo.shape.back(), first, last);
    const run part = k == 0 ? runs[0] : k == 1 ? runs[1] : runs[2];
    if (part.times <= 0) continue;
    batched_total<Rule, T> sum;
    for (index_t done = thread * Width; done < part.count; done += threads * Width) {
      at.back() = part.first + done;
      packet<T, Width> values = read<Width>(input, at);
      PLAIT_UNROLL
      for (int lane = 1; lane < Width; ++lane)
        values[lane] = done + lane < part.count ? values[lane] : Rule::template identity<T>();
      sum.add(combine_lanes<Rule>(values));
    }
    total = add(total, Rule::of_equal(sum.value(), part.times));
  }

  scratch[thread] = total;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) scratch[thread] = add(scratch[thread], scratch[thread + half]);
  }
  __syncthreads();
  total = scratch[0];
  __syncthreads();
  return total;
}

template <class Ends, int Width, int Rank>
struct box_args {
  Ends ends;
  tiling<Width, Rank> tiles;
  packet_grid<Width, Rank> stretch;  // what one load fills: the whole tile, or half of it if there is a gap
  int row_radius;                    // as the tile sees it
  int packets;                       // from the first to the last of the rows that hold sums
  int levels;
};

template <class Rule, class T, class Ends, int Width, int Rank>
__global__ void __launch_bounds__(tuning::tile_threads)
    box_kernel(const __grid_constant__ box_args<Ends, Width, Rank> args) {
  const auto& tiles = args.tiles;
  const auto& input = args.ends.input;
  const auto bounds = args.ends.bounds_of(tiles, static_cast<int>(blockIdx.x));
  T* const tile = carve<T>(shared_memory(), tiles.cells());
  const pyramid<Rule, T> middle{tile + tiles.cells(), args.packets, args.levels};

  const index_t radius = input.halo.before.back();
  const bool has_gap = radius > args.row_radius;
  dims<Rank> origin = bounds.input_origin - tiles.before;
  const auto border = args.ends.template border_of<T>(bounds.origin, tiles.before);
  if (args.ends.borders.is_saving) return save_border(input, origin, border);
  load_border(border, tiles.padded.extents, tile);  // any later, it takes 30 more registers
  T gap{};
  if (has_gap) {
    origin.back() = bounds.input_origin.back() - radius;
    gap = sum_gap<Rule, Width>(input, origin, origin.back() + tiles.outputs.back(),
                               origin.back() + 2 * radius, tile);
  }
  PLAIT_NO_UNROLL
  for (int part = 0; part < (has_gap ? 2 : 1); ++part, origin.back() += 2 * radius) {
    start_tile(input, origin, args.stretch, tile + part * tiles.outputs.back(), border.exists,
               border.ring.inner);
  }
  finish_copies();
  __syncthreads();

  PLAIT_UNROLL
  for (int k = 0; k < Rank - 1; ++k) {
    if (tiles.before[k] == 0) continue;
    sum_along_axis<Rule>(tile, tiles.cells(), tiles.padded.extents[k], tiles.pitches[k], tiles.outputs[k],
                         2 * tiles.before[k] + 1);
    __syncthreads();
  }
  middle.template build<Width>(tile);

  for (int number = static_cast<int>(threadIdx.x); number < tiles.item_count;
       number += tuning::tile_threads) {
    const auto cell = tiles.item_at(number);
    if (!bounds.stored.holds(cell)) continue;
    const int centre = inner_product(cell, tiles.pitches) + tiles.before.back();
    packet<T, Width> sums = sum_along_row<Width>(tile, middle, centre / Width, args.row_radius);
    if (has_gap) {
      PLAIT_UNROLL
      for (T& sum : sums) sum = Rule{}(sum, gap);
    }
    args.ends.store(bounds, cell, vec<packet<T, Width>, 1>{sums});
  }
}

template <gpu_space Space, class Destination, class Epilogue, box_node Box>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Box& box,
                const saved_borders<Box::rank>& borders) {
  using T = value_of<Box>;
  using Rule = rule_of<Box>;
  const auto tiles = tiles_for<Destination>(box);
  constexpr int width = decltype(tiles)::width;
  const bool has_gap = leaves_gap(box);
  const int row_radius = has_gap ? tiles.before.back() : static_cast<int>(box.op.halo.before.back());
  const int levels = pyramid<Rule, T>::levels_for(2 * (row_radius / width) - 1);
  const int packets = Box::rank > 1 ? tiles.outputs[0] * tiles.pitches[0] / width : tiles.padded.count;
  const int cells = tiles.cells() + (levels > 0 ? pyramid<Rule, T>::size_for(packets) : 0);
  auto ends = make_stencil_ends<Space>(destination, epilogue, box, borders);
  launch(
      space, box_kernel<Rule, T, decltype(ends), width, Box::rank>, tiles.blocks, tuning::tile_threads,
      shared_bytes_for<T>(has_gap ? greater_of(cells, tuning::tile_threads) : cells),
      {ends, tiles, has_gap ? packet_grid<width, Box::rank>(vec_cast<index_t>(tiles.outputs)) : tiles.padded,
       row_radius, packets, levels});
}

}  // namespace plait::detail
