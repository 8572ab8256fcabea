// How a correlation is scheduled: its weights are brought to the kernel's space, and then it is one kernel.
#pragma once

#include <plait/detail/stencil/correlate/host.hpp>
#include <plait/detail/stencil/correlate/interleaved.hpp>
#include <plait/detail/stencil/correlate/weights.hpp>
#include <plait/detail/stencil/streaming/sums_stage.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/correlate/cuda.hpp>
#endif

namespace plait::detail {

/// A thread's rows share their cells along the last axis but one. If the window does not reach along that, the nearest axis
/// that it does reach along takes its place. Gives that axis, or -1.
template <correlate_node Correlate>
int axis_for_rows(const Correlate& sum) {
  constexpr int rows = Correlate::rank - 2;
  if (sum.shape.back() <= tuning::most_channels && nth<1>(sum.children).shape.back() == 1) return -1;
  int axis = rows;
  while (axis >= 0 && nth<1>(sum.children).shape[axis] == 1) --axis;
  return axis == rows ? -1 : axis;
}

/// Queues a correlation with those axes swapped, or returns false.
template <class Executor, class Destination, class Epilogue, correlate_node Correlate>
bool emit_swapped([[maybe_unused]] Executor& executor, [[maybe_unused]] const Destination& destination,
                  [[maybe_unused]] const Epilogue& epilogue, [[maybe_unused]] const Correlate& sum) {
  if constexpr (gpu_space<typename Executor::space> && Correlate::rank > 2) {
    if (const int axis = axis_for_rows(sum); axis >= 0) {
      const auto swapped = [&](const auto& tree) {
        return remap(tree, swap_map(tree.shape, axis, Correlate::rank - 2));
      };
      emit_in_tiles(executor, swapped(destination), swapped(epilogue),
                    make_stencil<value_of<Correlate>>(
                        sum.op.name, correlate_rule{}, sum.op.halo.swapped(axis, Correlate::rank - 2),
                        swapped(nth<0>(sum.children)), swapped(nth<1>(sum.children))));
      return true;
    }
  }
  return false;
}

template <class Executor, class Destination, class Epilogue, weighted_node Weighted>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Weighted& weighted) {
  const auto& op = weighted.op;
  constexpr int carried = 2048 / sizeof(value_of<Weighted>);  // half of what a kernel's arguments may take
  auto weights = weights_for<carried>(executor, op.rule.weights);
  auto sum = make_stencil<value_of<Weighted>>(op.name, correlate_rule{}, op.halo, nth<0>(weighted.children),
                                              std::move(weights));
  if (emit_swapped(executor, destination, epilogue, sum) ||
      emit_streamed_sum(executor, destination, epilogue, sum))
    return;
  // Tiles then add in the order of streamed planes, so that a thin part of a grid gets the same bits as the whole.
  if (op.halo.before.back() > 0 && can_stream_sum<Executor>(sum)) sum.op.rule.spacing = 1;
  emit_correlation(executor, destination, epilogue, sum);
}

}  // namespace plait::detail
