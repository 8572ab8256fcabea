// The cells that a thread computes in each plane of a streamed tile: a few, one under the other.
#pragma once

#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

/// A user's function may use its index to read the user's own memory, so it never sees a cell that is not there, or that a
/// fixed boundary holds still. Where only some of a thread's rows evolve, it computes as many that do, from `top` down.
template <int Rows>
struct streamed_rows {
  const cell_range<3>& stored;
  const cell_range<3>& computed;  // the part of those that evolves
  int own;                        // the thread's first row
  int column;
  int from = greater_of(own, computed.first[1]);
  int top = lesser(from, computed.last[1] - Rows);
  int together = top < computed.first[1] ? 0 : greater_of(lesser(own + Rows, computed.last[1]) - from, 0);

  /// `apply(count, cell)` gives so many values from there down, and `kept(cell, row)` the one so many rows down, which is
  /// held still for the same reason as `cell`.
  /// `store(cell, values, wanted)` takes those of them that are in the range, which counts from `cell`.
  template <class Apply, class Kept, class Store>
  __device__ __forceinline__ void compute(int plane, const Apply& apply, const Kept& kept,
                                          const Store& store) const {
    using T = decltype(kept(cell_index<3>{}, 0));
    if (together > 0) {
      const cell_index<3> cell{plane, top, column};
      vec<T, Rows> values;
      if (computed.holds(cell)) {
        values = apply(std::integral_constant<int, Rows>{}, cell);
      } else {
        PLAIT_UNROLL
        for (int k = 0; k < Rows; ++k) values[k] = kept(cell, k);
      }
      cell_range<3> wanted(cell_index<3>{1, from - top + together, 1});
      wanted.first[1] = from - top;
      store(cell, values, wanted);
      if (together == Rows) return;
    }

    PLAIT_NO_UNROLL
    for (int next = greater_of(own, stored.first[1]); next < lesser(own + Rows, stored.last[1]) - together;
         ++next) {
      const cell_index<3> cell{plane, next < from ? next : next + together, column};
      store(cell,
            computed.holds(cell) ? apply(std::integral_constant<int, 1>{}, cell) : vec<T, 1>{kept(cell, 0)},
            cell_range<3>(splat<3>(1)));
    }
  }
};

/// A rule's values from the input's cell `at` down, where each field has its `windows`.
template <int Count, class Out, class Rule, class... Windows>
__device__ __forceinline__ vec<Out, Count> apply_down_rows(const Rule& rule, const dims<3>& at,
                                                           const Windows&... windows) {
  vec<Out, Count> values;
  PLAIT_UNROLL
  for (int k = 0; k < Count; ++k) values[k] = rule(down_rows(at, k), windows.at(k)...);
  return values;
}

}  // namespace plait::detail
