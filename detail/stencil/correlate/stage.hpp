// How a correlation is scheduled: its weights are brought to the kernel's space, and then it is one kernel.
#pragma once

#include <plait/detail/stencil/channels.hpp>
#include <plait/detail/stencil/correlate/host.hpp>
#include <plait/detail/stencil/correlate/layout.hpp>
#include <plait/detail/stencil/correlate/weights.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/correlate/cuda.hpp>
#endif

namespace plait::detail {

template <class Executor, class Destination, class Epilogue, weighted_node Weighted>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Weighted& weighted) {
  const auto& op = weighted.op;
  constexpr int carried = 2048 / sizeof(value_of<Weighted>);  // half of what a kernel's arguments may take
  auto weights = weights_for<carried>(executor, op.rule.weights);
  emit_stencil(executor, destination, epilogue,
               make_stencil<value_of<Weighted>>(op.name, correlate_rule{}, op.halo, nth<0>(weighted.children),
                                                std::move(weights)));
}

}  // namespace plait::detail
