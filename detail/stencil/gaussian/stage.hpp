// How a Gaussian filter is scheduled: as one kernel, after a correlation for each axis that leaves no room for a tile.
#pragma once

#include <plait/detail/expr/generate.hpp>
#include <plait/detail/stencil/by_axes.hpp>
#include <plait/detail/stencil/correlate/stage.hpp>
#include <plait/detail/stencil/gaussian/host.hpp>
#include <plait/detail/stencil/gaussian/layout.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/gaussian/cuda.hpp>
#endif

namespace plait::detail {

template <class T, int Rank>
gaussian_rule<T, Rank> rotated_axes(const gaussian_rule<T, Rank>& rule) {
  return {rotated(rule.along)};
}

template <class Executor, class Destination, class T, int Rank, class Axis, class Input>
void filter_axis(Executor& executor, const Destination& destination,
                 const stencil_op<gaussian_rule<T, Rank>, Axis, Rank>& op, const Input& input, int axis) {
  const dims<1> taps{2 * op.halo.before[axis] + 1};
  axis_map<Rank, 1> along{splat<Rank>(index_t{1})};
  along.walk(axis, 0, taps[0]);
  const auto weights = remap(make_generator("gaussian", op.rule.along[axis], taps), along);
  const auto pass = make_stencil<T>(op.name, correlate_rule{}, op.halo, input, weights);
  if (!emit_swapped(executor, destination, placeholder_for(pass), pass))
    emit_stencil(executor, destination, placeholder_for(pass), pass);
}

template <class Executor, class Destination, class Epilogue, gaussian_node Gaussian>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Gaussian& gaussian) {
  if (fits_one_pass(gaussian.op.rule, gaussian.op.halo))
    return emit_stencil(executor, destination, epilogue, gaussian);
  filter_by_axes(executor, destination, epilogue, gaussian, nth<0>(gaussian.children), gaussian.op.halo);
}

}  // namespace plait::detail
