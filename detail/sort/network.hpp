// A sorting network for values in registers. It is not stable, so it may exchange -0 and 0.
#pragma once

#include <plait/detail/core/vec.hpp>
#include <plait/detail/expr/logic.hpp>

#include <cuda/std/bit>

namespace plait::detail {

/// Every second value, from number `First` on.
template <int First, class T, int N>
PLAIT_INLINE vec<T, (N + 1 - First) / 2> alternate(const vec<T, N>& values) {
  vec<T, (N + 1 - First) / 2> some{};
  PLAIT_UNROLL
  for (int k = First; k < N; k += 2) some[k / 2] = values[k];
  return some;
}

/// Batcher's odd-even merge of two sorted lists. A NaN reaches every value that depends on it.
template <class T, int A, int B>
PLAIT_INLINE vec<T, A + B> merged(const vec<T, A>& a, const vec<T, B>& b) {
  if constexpr (A == 0 || B == 0) {
    return concatenated(a, b);
  } else if constexpr (A + B == 2) {
    return {in_any_order<minimum_fn>(a[0], b[0]), in_any_order<maximum_fn>(a[0], b[0])};
  } else {
    const auto even = merged(alternate<0>(a), alternate<0>(b));
    const auto odd = merged(alternate<1>(a), alternate<1>(b));
    constexpr int evens = (A + 1) / 2 + (B + 1) / 2;
    constexpr int pairs = lesser(evens - 1, A + B - evens);
    vec<T, A + B> all{even[0]};
    all.back() = evens - 1 > pairs ? even.back() : odd.back();
    PLAIT_UNROLL
    for (int k = 0; k < pairs; ++k) {
      all[2 * k + 1] = in_any_order<minimum_fn>(even[k + 1], odd[k]);
      all[2 * k + 2] = in_any_order<maximum_fn>(even[k + 1], odd[k]);
    }
    return all;
  }
}

/// A merge sort that first sorts each `Run` of neighbours. The compiler drops the comparisons whose results are not used, and
/// shares those of the runs that neighbouring windows have in common.
template <int Run, class T, int N>
PLAIT_INLINE vec<T, N> sorted_by_runs(const vec<T, N>& values) {
  if constexpr (N == 1) {
    return values;
  } else {
    constexpr int unit = N > Run ? Run : 1;
    constexpr int first = static_cast<int>(cuda::std::bit_floor(unsigned{N / unit - 1})) * unit;
    return merged(sorted_by_runs<unit>(part_of<0, first>(values)),
                  sorted_by_runs<unit>(part_of<first, N - first>(values)));
  }
}

}  // namespace plait::detail
