// A thread's sums over a window in shared memory, whose size is known only at run time.
//
// The taps of a row are taken a packet at a time, aligned with the tile, so the first and last groups may be
// partial. Each shape of group has its own unrolled code, and no tap is ever padded with a zero weight:
//
//     taps of a row of 7:    . a a a | b b b b          a thread's outputs:   o o o o
//                                                                             o o o o    four rows
// For each group the thread walks down the window. It keeps four rows of      o o o o    of a packet
// cells in registers and loads one new row a step, for 16 products a tap.     o o o o
// In one dimension it walks along the groups, with four packets from the four quarters of the tile.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/arithmetic.hpp>

namespace plait::detail {

template <class T, int Width, int Rows>
using row_sums = vec<packet<T, Width>, Rows>;

/// The cells that taps [0, Last) of a group cover for one packet of outputs.
template <int Last, int Width, class T>
__device__ __forceinline__ vec<packet<T, Width>, 2> load_span(const T* cells) {
  return {load_aligned<Width>(cells), Last > 1 ? load_aligned<Width>(cells + Width) : packet<T, Width>{}};
}

template <int First, int Last, class T, int Width, int Taps>
__device__ __forceinline__ void add_taps(packet<T, Width>& sums, const packet<T, Taps>& weights,
                                         const vec<packet<T, Width>, 2>& span) {
  PLAIT_UNROLL
  for (int tap = First; tap < Last; ++tap) {
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      sums[lane] = multiply_add(weights[tap], span[(tap + lane) / Width][(tap + lane) % Width], sums[lane]);
    }
  }
}

/// A plane of the window, as one thread sees it.
template <class T>
struct window_plane {
  const T* cells;
  const T* weights;
  int cell_pitch;  // between the thread's rows
  int weight_pitch;
  int height;
};

/// Adds taps [First, Last) of the group at `column`, over all the plane's rows.
template <int First, int Last, class T, int Width, int Rows>
__device__ __forceinline__ void add_column(row_sums<T, Width, Rows>& sums, const window_plane<T>& plane,
                                           int column) {
  const T* cells = plane.cells + column;
  const T* weights = plane.weights + column;
  vec<vec<packet<T, Width>, 2>, Rows> ring;
  PLAIT_UNROLL
  for (int row = 0; row < Rows - 1; ++row, cells += plane.cell_pitch)
    ring[row] = load_span<Last, Width>(cells);
  PLAIT_NO_UNROLL
  for (int left = plane.height; left > 0; left -= Rows) {
    // One turn of the ring, unrolled, so that its rows never move between registers.
    PLAIT_UNROLL
    for (int turn = 0; turn < Rows; ++turn, cells += plane.cell_pitch, weights += plane.weight_pitch) {
      if (turn > 0 && turn >= left) return;
      ring[(turn + Rows - 1) % Rows] = load_span<Last, Width>(cells);
      const auto whole = load_aligned<Width>(weights);
      packet<T, greater_of(Last, Width)> group;
      PLAIT_UNROLL
      for (int tap = First; tap < Last; ++tap) group[tap] = tap < Width ? whole[tap] : weights[tap];
      PLAIT_UNROLL
      for (int row = 0; row < Rows; ++row) add_taps<First, Last>(sums[row], group, ring[(turn + row) % Rows]);
    }
  }
}

/// Adds the whole groups in [first, last) of a plane of height 1.
template <class T, int Width, int Rows>
__device__ __forceinline__ void add_groups(row_sums<T, Width, Rows>& sums, const window_plane<T>& plane,
                                           int first, int last) {
  row_sums<T, Width, Rows> previous;
  PLAIT_UNROLL
  for (int row = 0; row < Rows; ++row)
    previous[row] = load_aligned<Width>(plane.cells + row * plane.cell_pitch + first);
  PLAIT_UNROLL_TWICE
  for (int column = first; column < last; column += Width) {
    const auto group = load_aligned<Width>(plane.weights + column);
    PLAIT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      const auto next = load_aligned<Width>(plane.cells + row * plane.cell_pitch + column + Width);
      add_taps<0, Width>(sums[row], group, {previous[row], next});
      previous[row] = next;
    }
  }
}

/// Adds taps [first, last) of each row.
/// The range ends in a later group than it begins in, or begins with its group.
template <class T, int Width, int Rows, int... K>
__device__ __forceinline__ void add_plane(row_sums<T, Width, Rows>& sums, const window_plane<T>& plane,
                                          int first, int last,
                                          std::integer_sequence<int, K...> /*partial groups*/) {
  const int whole_first = round_up(first, Width);
  const int whole_last = last / Width * Width;
  ((first == K + 1 ? add_column<K + 1, Width>(sums, plane, 0) : void()), ...);
  if (plane.height == 1) {
    if (whole_first < whole_last) add_groups(sums, plane, whole_first, whole_last);
  } else {
    // A single last tap needs only cells that the group before it has loaded, and joins that.
    const int joined = last == whole_last + 1 && whole_first < whole_last ? whole_last - Width : whole_last;
    PLAIT_NO_UNROLL
    for (int column = whole_first; column < joined; column += Width)
      add_column<0, Width>(sums, plane, column);
    if (joined < whole_last) return add_column<0, Width + 1>(sums, plane, joined);
  }
  ((last - whole_last == K + 1 ? add_column<0, K + 1>(sums, plane, whole_last) : void()), ...);
}

/// Adds every `spacing`th of taps [first, last) of each row, a column at a time.
template <class T, int Width, int Rows, int... Lane>
__device__ __forceinline__ void add_spaced(row_sums<T, Width, Rows>& sums, const window_plane<T>& plane,
                                           int first, int last, int spacing,
                                           std::integer_sequence<int, Lane...> /*of a group*/) {
  PLAIT_NO_UNROLL
  for (int tap = first; tap < last; tap += spacing)
    (((tap & (Width - 1)) == Lane ? add_column<Lane, Lane + 1>(sums, plane, tap - Lane) : void()), ...);
}

/// Whether taps [first, last) of each row are the commonest window.
template <int Width>
PLAIT_INLINE bool is_3x3(int height, int first, int last) {
  return height == 3 && first == Width - 1 && last == Width + 2;
}

/// Its weights, whose rows are two groups long.
template <int Width, class T>
__device__ __forceinline__ vec<T, 9> load_3x3(const T* weights) {
  vec<T, 9> nine;
  PLAIT_UNROLL
  for (int k = 0; k < 9; ++k) nine[k] = weights[k / 3 * 2 * Width + Width - 1 + k % 3];
  return nine;
}

/// Adds that window, whose first cell for the first output is at `corner`.
template <class T, int Width, int Rows>
__device__ __forceinline__ void add_3x3(row_sums<T, Width, Rows>& sums, const T* corner, int pitch,
                                        const vec<T, 9>& weights) {
  PLAIT_UNROLL
  for (int row = 0; row < Rows + 2; ++row, corner += pitch) {
    const auto cells = concatenated(concatenated(load_aligned<1>(corner), load_aligned<Width>(corner + 1)),
                                    load_aligned<1>(corner + Width + 1));
    PLAIT_UNROLL
    for (int tap = 0; tap < 9; ++tap) {
      if (row - tap / 3 < 0 || row - tap / 3 >= Rows) continue;
      auto& sum = sums[row - tap / 3];
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane)
        sum[lane] = multiply_add(weights[tap], cells[lane + tap % 3], sum[lane]);
    }
  }
}

template <class T, int Width, int Rows>
__device__ __forceinline__ void add_3x3(row_sums<T, Width, Rows>& sums, const window_plane<T>& plane,
                                        int first) {
  add_3x3(sums, plane.cells + first, plane.cell_pitch, load_3x3<Width>(plane.weights));
}

}  // namespace plait::detail
