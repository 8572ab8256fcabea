// Stable merging by merge path (Odeh and others, 2012), and the kernel that merges the sorted runs of long lines in pairs.
//
//     run a   1 4 | 5 5 9       Each block finds how many of the outputs before its own come from a, and how many from b.
//     run b   2 3 5 | 6 7       It loads what lies between two such cuts, and each thread does the same within that.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/sort/layout.hpp>
#include <plait/detail/sort/order.hpp>

namespace plait::detail {

/// Two runs of keys, [first, middle) and [middle, last).
template <class Key, class Before, class Int>
struct run_pair {
  const Key* keys;
  Int first;
  Int middle;
  Int last;

  /// How many of the first `outputs` of their merge come from the first run, which wins ties.
  [[nodiscard]] PLAIT_INLINE Int from_first(Int outputs) const {
    return first_failing(
        greater_of<Int>(outputs - (last - middle), 0), lesser(outputs, middle - first),
        [&](Int taken) { return !Before{}(keys[middle + outputs - 1 - taken], keys[first + taken]); });
  }

  /// The outputs that follow the first `skipped`, and where each was. Past the last they are garbage, and as many keys
  /// beyond the runs are read, and one more.
  template <int Items>
  PLAIT_INLINE void merge(Int skipped, vec<Key, Items>& merged, vec<Int, Items>& sources) const {
    Int a = first + from_first(skipped);
    Int b = middle + skipped - (a - first);
    Key next_a = keys[a];
    Key next_b = keys[b];
    PLAIT_UNROLL
    for (int k = 0; k < Items; ++k) {
      // With && and || each step would branch.
      const bool takes_b = (int{b < last} & (int{a >= middle} | int{Before{}(next_b, next_a)})) != 0;
      merged[k] = takes_b ? next_b : next_a;
      sources[k] = takes_b ? b : a;
      a += takes_b ? 0 : 1;
      b += takes_b ? 1 : 0;
      const Key following = keys[sources[k] + 1];
      next_a = takes_b ? next_a : following;
      next_b = takes_b ? following : next_b;
    }
  }
};

/// Contiguous lines of keys, and where each came from. The positions are null if nobody asks for those.
template <class Key>
struct sorted_lines {
  Key* keys;
  std::uint32_t* positions;
};

template <class Key>
struct merge_args {
  sorted_lines<Key> from;
  sorted_lines<Key> to;
  index_t length;
  index_t run;
  index_t tiles;  // of a line
};

template <class Key>
struct merge_tile {
  static constexpr int cells = tuning::sort_threads * tuning::sort_items<Key>;
  static_assert(sort_layout<Key>::capacity % cells == 0, "no tile has the outputs of two pairs");

  index_t cuts[2];
  Key keys[cells + 1];
  std::uint16_t sources[cells];
};

template <class Key, bool Descending, bool HasPositions>
__global__ void __launch_bounds__(tuning::sort_threads)
    merge_kernel(const __grid_constant__ merge_args<Key> args) {
  constexpr int items = tuning::sort_items<Key>;
  constexpr int threads = tuning::sort_threads;
  using before = sorts_before<Descending>;
  auto& tile = *reinterpret_cast<merge_tile<Key>*>(shared_memory());
  const int thread = static_cast<int>(threadIdx.x);

  const index_t line_start = blockIdx.x / args.tiles * args.length;
  const index_t start = blockIdx.x % args.tiles * tile.cells;
  const index_t skipped = start % (2 * args.run);
  const int count = static_cast<int>(lesser<index_t>(args.length - start, tile.cells));
  const auto in_line = [&](index_t cells) {
    return line_start + lesser(start - skipped + cells, args.length);
  };
  const run_pair<Key, before, index_t> runs{args.from.keys, in_line(0), in_line(args.run),
                                            in_line(2 * args.run)};
  if (thread < 2) tile.cuts[thread] = runs.from_first(skipped + thread * count);
  __syncthreads();

  const int middle = static_cast<int>(tile.cuts[1] - tile.cuts[0]);
  const index_t first_start = runs.first + tile.cuts[0];
  const index_t second_start = runs.middle + skipped - tile.cuts[0] - middle;
  const auto origin = [&](int cell) { return (cell < middle ? first_start : second_start) + cell; };
  const auto for_own_cells = [&](const auto& body) {
    PLAIT_UNROLL
    for (int k = 0; k < items; ++k) {
      if (k * threads + thread < count) body(k, k * threads + thread);
    }
  };
  vec<Key, items> keys{};
  for_own_cells([&](int k, int cell) { keys[k] = args.from.keys[origin(cell)]; });
  for_own_cells([&](int k, int cell) { tile.keys[cell] = keys[k]; });
  __syncthreads();

  vec<int, items> sources{};
  if (thread * items < count)
    run_pair<Key, before, int>{tile.keys, 0, middle, count}.merge(thread * items, keys, sources);
  __syncthreads();
  PLAIT_UNROLL
  for (int k = 0; k < items; ++k) {
    tile.keys[thread * items + k] = keys[k];
    if constexpr (HasPositions) tile.sources[thread * items + k] = static_cast<std::uint16_t>(sources[k]);
  }
  __syncthreads();

  for_own_cells([&](int /*k*/, int cell) { args.to.keys[line_start + start + cell] = tile.keys[cell]; });
  if constexpr (HasPositions) {
    vec<std::uint32_t, items> positions{};
    for_own_cells([&](int k, int cell) { positions[k] = args.from.positions[origin(tile.sources[cell])]; });
    for_own_cells([&](int k, int cell) { args.to.positions[line_start + start + cell] = positions[k]; });
  }
}

/// Makes sorted runs of twice `run` cells.
template <bool Descending, bool HasPositions, gpu_space Space, class Leaf, class Positions>
void run_merge(Space space, const Leaf& keys, const Positions& positions, const Leaf& merged,
               const Positions& moved, index_t run) {
  using key = typename Leaf::value_type;
  const index_t length = keys.shape.back();
  const index_t tiles = ceil_div<index_t>(length, merge_tile<key>::cells);
  launch(space, merge_kernel<key, Descending, HasPositions>, product(keys.shape) / length * tiles,
         tuning::sort_threads, sizeof(merge_tile<key>),
         {{keys.data, positions.data}, {merged.data, moved.data}, length, run, tiles});
}

}  // namespace plait::detail
