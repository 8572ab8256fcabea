// The way of a correlation's weights to the space of its kernel.
#pragma once

#include <plait/detail/plan/transfer.hpp>
#include <plait/detail/stencil/correlate/node.hpp>

namespace plait::detail {

/// `weights` as an operand for a kernel of this executor. Up to `Carried` from the host travel as its arguments.
template <int Carried, class Executor, class Weights>
auto weights_for(Executor& executor, const Weights& weights) {
  using T = value_of<Weights>;
  using here = typename Executor::space;
  using there = space_or<typename Weights::space, here>;
  constexpr const char* reason = "weights from the other space";
  if constexpr (std::same_as<here, there>) {
    return without_stages(executor, weights);
  } else if constexpr (std::same_as<here, host>) {
    auto downloaded = executor.template temporary<T>(weights.shape, reason);
    if constexpr (Executor::runs) transfer(downloaded, weights);
    return downloaded;
  } else {
    carried_op<T, Carried> carried{};
    leaf<T, Weights::rank, here> uploaded;
    // Host weights are read now, also for a recording, which then keeps them as it would an array.
    const bool is_kept = Executor::runs && is_recording();
    const outside_recording now;
    if (product(weights.shape) > Carried) {
      uploaded = is_kept ? allocate_leaf<T, here>(weights.shape, lifetime::array)
                         : executor.template temporary<T>(weights.shape, reason);
      if constexpr (Executor::runs) transfer(uploaded, weights);
    } else if constexpr (Executor::runs) {
      transfer(
          leaf<T, Weights::rank, host>{
              carried.values.begin(), weights.shape, row_major_strides(weights.shape), {}},
          weights);
    }
    // Under a map, the type stays the same if the axes are rotated later, and one kernel serves both.
    return remap(make_node<T>(carried, weights.shape, uploaded), box_map({}, weights.shape));
  }
}

}  // namespace plait::detail
