// How a sweep is scheduled: as one kernel, in either direction.
#pragma once

#include <plait/detail/plan/assign.hpp>
#include <plait/detail/sweep/host.hpp>
#include <plait/detail/sweep/layout.hpp>

#ifdef __CUDACC__
#include <plait/detail/sweep/cuda.hpp>
#endif

namespace plait::detail {

/// A line is needed from where its sweep starts.
template <sweep_node Sweep>
auto narrowed(const Sweep& sweep, lattice<Sweep::rank>& cells) {
  const int axis = sweep.op.swept;
  cells.widen(axis, sweep.op.is_backwards ? cells.first[axis] : 0,
              sweep.op.is_backwards ? sweep.shape[axis] : cells.last(axis) + 1);
  return rebuild(sweep, cells.count,
                 [&](const auto& operand) { return remap<true>(operand, cells.as_map()); });
}

template <sweep_node Sweep>
auto flipped(const Sweep& sweep, const axis_map<Sweep::rank, Sweep::rank>& map) {
  auto result = rebuild(sweep, sweep.shape, [&](const auto& operand) { return remap(operand, map); });
  if (map.steps[sweep.op.swept][sweep.op.swept] < 0) result.op.is_backwards = !sweep.op.is_backwards;
  return result;
}

/// Each cell is read before the thread that read it writes it, so `x = sweep(x, ...)` runs in place.
template <class Executor, class Destination, class Epilogue, sweep_node Sweep>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Sweep& sweep) {
  const auto light = [&] {
    if constexpr (gpu_space<typename Executor::space> &&
                  line_loads<input_of<Sweep>>(tuning::sweep_tile) < tuning::least_line_loads) {
      return make_node<value_of<Sweep>>(
          sweep.op, sweep.shape, with_one_leaf(executor, nth<0>(sweep.children)), nth<1>(sweep.children));
    } else {
      return sweep;
    }
  }();
  write_apart_if(conflicts(destination, epilogue, nth<0>(light.children), nth<1>(light.children)), executor,
                 destination, [&](const auto& to) { executor.kernel(to, epilogue, light); });
}

}  // namespace plait::detail
