// The users' functions that the stencil workloads run.
#pragma once

#include "device.hpp"

namespace bench {

template <class T>
struct heat_2d {
  PLAIT_FN T operator()(plait::window<T, 1, 1> u) const {
    return T(0.6) * u(0, 0) + T(0.1) * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

template <class T>
struct heat_3d {
  PLAIT_FN T operator()(plait::window<T, 1, 1, 1> u) const {
    return T(0.4) * u(0, 0, 0) +
           T(0.1) * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
  }
};

/// What one step of those gives at a position: a tenth of the cell goes to each neighbour.
template <class A>
double heat_at(const A& a, std::int64_t position, bool wraps = false) {
  double total = (1 - 0.2 * A::rank) * a[position];
  for (int k = 0; k < 2 * A::rank; ++k) {
    std::array<std::int64_t, A::rank> offset{};
    offset[k / 2] = k % 2 == 0 ? -1 : 1;
    total += 0.1 * neighbour(a, position, offset, wraps);
  }
  return total;
}

}  // namespace bench
