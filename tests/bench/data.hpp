// Random operands, in the default space of the file that includes this.
#pragma once

#include <plait/plait.hpp>

#include "bench.hpp"

namespace bench {

inline constexpr std::int64_t n = std::int64_t{1} << 26;
inline constexpr std::int64_t side = 8192;

/// An array, and its values on the host for the check. Integers are in [0, 100), and reals in [0, 1).
template <class T, int Rank, class Space = plait::default_space>
struct operand : plait::array<T, Rank, Space> {
  std::vector<T> cells;

  template <class... Extents>
  explicit operand(int seed, Extents... extents)
      : plait::array<T, Rank, Space>(plait::array<T, Rank, Space>::uninitialized(extents...)) {
    plait::make_view<Space>(this->data(), this->size()) =
        plait::cast<T>(plait::random_uniform<float>(seed, this->size()) * (std::integral<T> ? 100 : 1));
    cells = plait::to_vector(*this);
  }

  double operator[](std::int64_t position) const { return static_cast<double>(cells[position]); }
};

/// A check that `out` holds `expected(position)`.
template <class Array>
std::function<bool()> holds(const Array& out, std::function<double(std::int64_t)> expected,
                            double tolerance = 1e-5) {
  return [&out, expected = std::move(expected), tolerance] {
    return agrees(plait::to_vector(out), expected, tolerance);
  };
}

template <class A>
std::function<double(std::int64_t)> kron_at(const A& a, const A& b) {
  return [&a, &b](std::int64_t position) {
    const auto [rows, columns] = b.shape();
    const std::int64_t i = position / (a.extent(1) * columns);
    const std::int64_t j = position % (a.extent(1) * columns);
    return a[i / rows * a.extent(1) + j / columns] * b[i % rows * columns + j % columns];
  };
}

template <class A>
std::function<double(std::int64_t)> box_sum_at(const A& a, std::int64_t radius) {
  return [&a, radius](std::int64_t i) {
    double total = 0;
    for (std::int64_t j = std::max<std::int64_t>(i - radius, 0); j <= std::min(i + radius, a.size() - 1); ++j)
      total += a[j];
    return total;
  };
}

/// The cell at an offset from a row-major position, with zeros beyond the edges, or wrapping around them.
template <class A>
double neighbour(const A& a, std::int64_t position, std::array<std::int64_t, A::rank> offset,
                 bool wraps = false) {
  std::int64_t source = 0;
  std::int64_t stride = 1;
  for (int k = A::rank - 1; k >= 0; --k) {
    const std::int64_t extent = a.extent(k);
    const std::int64_t i = position / stride % extent + offset[k];
    if (!wraps && (i < 0 || i >= extent)) return 0;
    source += (i + extent) % extent * stride;
    stride *= extent;
  }
  return a[source];
}

template <class A, class Weights>
std::function<double(std::int64_t)> correlation_at(const A& a, const Weights& w, bool wraps = false) {
  return [&a, &w, wraps](std::int64_t position) {
    double total = 0;
    for (std::int64_t tap = 0; tap < w.size(); ++tap) {
      auto offset = w.shape();
      std::int64_t rest = tap;
      for (int k = A::rank - 1; k >= 0; rest /= w.extent(k--))
        offset[k] = rest % w.extent(k) - w.extent(k) / 2;
      total += w[tap] * neighbour(a, position, offset, wraps);
    }
    return total;
  };
}

}  // namespace bench
