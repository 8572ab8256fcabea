// Steps of the heat equation by a kernel that has none of plait's code, to check time stepping against.
#pragma once

#include "device.hpp"

namespace bench {

/// The last three have the value 1. Under `sides` that is the low end, and the high end repeats its cell.
enum class wall : std::uint8_t { zero, wrap, mirror, fixed, sides, odd, fixed_at };

/// A tenth of each cell goes to each of its neighbours.
template <class T, std::size_t Rank>
__global__ void plain_heat(cuda::std::array<int, Rank> shape, int size, wall kind, T* out, const T* in) {
  const int number = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (number >= size) return;
  const T own = in[number];
  T total = (1 - T(0.2) * Rank) * own;
  bool is_edge = false;
  for (int k = Rank - 1, stride = 1; k >= 0; stride *= shape[k--]) {
    for (const int way : {-1, 1}) {
      const int i = number / stride % shape[k] + way;
      const bool is_beyond = i < 0 || i == shape[k];
      is_edge |= is_beyond;
      total += T(0.1) * (!is_beyond             ? in[number + way * stride]
                         : kind == wall::wrap   ? in[number - way * stride * (shape[k] - 1)]
                         : kind == wall::mirror ? in[number - way * stride]
                         : kind == wall::sides  ? (way < 0 ? 1 : own)
                         : kind == wall::odd    ? 2 - own
                                                : 0);
    }
  }
  out[number] = is_edge && kind == wall::fixed ? own : is_edge && kind == wall::fixed_at ? 1 : total;
}

template <class T, int Rank>
plait::array<T, Rank> after_plain_steps(plait::array<T, Rank> u, int steps, wall kind) {
  cuda::std::array<int, Rank> shape{};
  std::ranges::copy(u.shape(), shape.begin());
  plait::array<T, Rank> next = u;
  for (int step = 0; step < steps; ++step, std::swap(u, next))
    plain_heat<<<blocks_for(u.size()), 256>>>(shape, static_cast<int>(u.size()), kind, next.data(), u.data());
  return u;
}

}  // namespace bench
