// A star of any rank and radius, and the plainest kernel that can call it.
#pragma once

#include <plait/plait.hpp>

namespace bench {

/// With three fields it is a step of the wave equation. It takes any type of window.
template <class T, int Rank, int Radius>
struct star {
  template <class Window>
  PLAIT_FN static T along(const Window& u, int axis, int offset) {
    const int first = axis == 0 ? offset : 0, second = axis == 1 ? offset : 0, third = axis == 2 ? offset : 0;
    if constexpr (Rank == 1) {
      return u(first);
    } else if constexpr (Rank == 2) {
      return u(first, second);
    } else {
      return u(first, second, third);
    }
  }

  template <class Window>
  PLAIT_FN T operator()(const Window& u) const {
    T total = along(u, 0, 0);
    PLAIT_UNROLL
    for (int k = 1; k <= Radius; ++k) {
      T ring = 0;
      PLAIT_UNROLL
      for (int axis = 0; axis < Rank; ++axis) ring += along(u, axis, -k) + along(u, axis, k);
      total += ring * (T{1} / (k + 1));
    }
    return total;
  }

  template <class Window, class Other>
  PLAIT_FN T operator()(const Window& u, const Other& old, const Other& speed) const {
    return 2 * along(u, 0, 0) + along(old, 0, 0) + along(speed, 0, 0) * (*this)(u);
  }
};

/// A window into a row-major array, with zeros beyond its edges.
template <class T, int Rank>
struct checked_window {
  const T* centre;
  cuda::std::array<int, Rank> at;
  cuda::std::array<int, Rank> shape;

  template <class... Offsets>
  PLAIT_FN T operator()(Offsets... each) const {
    const int offsets[] = {each...};
    int position = 0;
    bool is_inside = true;
    for (int k = 0; k < Rank; ++k) {
      is_inside &=
          offsets[k] < 0 ? at[k] + offsets[k] >= 0 : offsets[k] == 0 || at[k] + offsets[k] < shape[k];
      position = position * shape[k] + offsets[k];
    }
    return is_inside ? centre[position] : T{};
  }
};

/// One thread a cell.
template <int Rank, class F, class T, class... Fields>
__global__ void plain_stencil(F f, cuda::std::array<int, Rank> shape, unsigned size, T* out,
                              const Fields*... fields) {
  const unsigned number = blockIdx.x * blockDim.x + threadIdx.x;
  if (number >= size) return;
  cuda::std::array<int, Rank> at{};
  unsigned rest = number;
  for (int k = Rank - 1; k > 0; rest /= shape[k--]) at[k] = static_cast<int>(rest % shape[k]);
  at[0] = static_cast<int>(rest);
  out[number] = f(checked_window<Fields, Rank>{fields + number, at, shape}...);
}

/// For results that are all positive.
template <class Array>
bool is_close(const Array& out, const Array& expected) {
  return sum(abs(out - expected) <= typename Array::value_type(1e-5) * expected).item() == out.size();
}

}  // namespace bench
