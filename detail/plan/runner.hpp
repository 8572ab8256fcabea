// The executor that carries a plan out as it is made.
//
// The planner speaks to an executor through two calls, and explain has one that only takes notes:
//   temporary<T>(shape, reason)          a leaf that lives until the kernels that use it are queued
//   kernel(destination, sources...)      one kernel: (expression), or (outer expression, staged node)
#pragma once

#include <plait/detail/host/kernels.hpp>

#ifdef __CUDACC__
#include <plait/detail/cuda/launch.hpp>
// The kernels use what launch.hpp declares.
#include <plait/detail/cuda/kernels.hpp>
#endif

namespace plait::detail {

template <class Node>
void order_leaves(const Node& source, access use) {
  for_each_leaf(source, [use](const auto& part, bool /*pointwise*/) { part.owner.order(use); });
}

template <class Space>
struct runner {
  using space = Space;
  static constexpr bool runs = true;

  template <class T, int Rank>
  leaf<T, Rank, Space> temporary(const dims<Rank>& shape, const char* /*reason*/) {
    return allocate_leaf<T, Space>(shape, lifetime::temporary);
  }

  template <class Destination, class... Sources>
  void kernel(const Destination& destination, const Sources&... sources) {
#ifndef __CUDACC__
    static_assert(!std::same_as<Space, device>,
                  "plait: device expressions are evaluated in files that nvcc compiles");
#endif
    (order_leaves(sources, access::read), ...);
    order_leaves(destination, access::write);
    run_kernel(Space{}, destination, sources...);
  }
};

}  // namespace plait::detail
