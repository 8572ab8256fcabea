// A window that reaches beyond an axis, as a few stretches of cells.
#pragma once

#include <plait/detail/expr/halo.hpp>

namespace plait::detail {

/// `count` cells from `first` on, taken `times` times.
struct run {
  index_t first;
  index_t count;
  index_t times;
};

/// Runs that hold the same values as the cells in [first, last) of an axis. Those of a regular one are no longer than two
/// extents.
template <class Axis>
PLAIT_INLINE vec<run, 3> runs_of(const Axis& axis, index_t n, index_t first, index_t last) {
  if (!axis.is_regular()) return {run{first, last - first, 1}, run{}, run{}};
  const index_t period = period_of(axis.rule(), n);
  if (period > 0)
    return {run{0, period, (last - first) / period}, run{first, (last - first) % period, 1}, run{}};
  const index_t begin = greater_of<index_t>(first, 0);
  return {run{-1, 1, lesser<index_t>(last, 0) - first}, run{begin, lesser(last, n) - begin, 1},
          run{n, 1, last - greater_of(first, n)}};
}

}  // namespace plait::detail
