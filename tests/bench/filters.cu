// The filters of scipy.ndimage, and whole powers.

#include <numeric>

#include "device.hpp"

namespace bench {
namespace {

/// `combine` of the cells of the square window at a position, in row-major order.
template <class Combine>
std::function<double(std::int64_t)> window_at(const operand<float, 2>& a, std::int64_t radius,
                                              Combine combine) {
  return [&a, radius, combine](std::int64_t position) {
    std::vector<double> cells;
    for (std::int64_t i = -radius; i <= radius; ++i) {
      for (std::int64_t j = -radius; j <= radius; ++j) cells.push_back(neighbour(a, position, {i, j}));
    }
    return combine(cells);
  };
}

template <class Make, class Combine>
void filter(std::int64_t skew, std::int64_t radius, double target, Make make, Combine combine) {
  const operand<float, 2> a(1, side - skew, side + skew);
  plait::matrix<float> out = a;
  on_device({.plait = [&] { out = make(a); },
             .check = holds(out, window_at(a, radius, combine)),
             .limit = copy_of(bytes_of(a, out)),
             .target = target});
}

void gaussian(std::int64_t skew, int sigma, double target) {
  std::vector<double> weights;
  for (int i = -4 * sigma; i <= 4 * sigma; ++i) {
    for (int j = -4 * sigma; j <= 4 * sigma; ++j)
      weights.push_back(std::exp(-0.5 * (i * i + j * j) / (sigma * sigma)));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  filter(
      skew, 4 * sigma, target, [=](const auto& a) { return gaussian_filter(a, sigma); },
      [&](const auto& cells) {
        return std::inner_product(cells.begin(), cells.end(), weights.begin(), 0.0) / total;
      });
}

template <int Radius>
void median(std::int64_t skew, double target) {
  filter(
      skew, Radius, target, [](const auto& a) { return plait::median_filter<Radius, Radius>(a); },
      [](auto& cells) {
        std::ranges::sort(cells);
        return cells[cells.size() / 2];
      });
}

void maximum(std::int64_t skew, int radius, double target) {
  filter(skew, radius, target, [=](const auto& a) { return maximum_filter(a, radius); }, std::ranges::max);
}

void power(int exponent) {
  const operand<float, 1> a(1, n);
  plait::vector<float> out = a;
  on_device(assignment(
                out, [&] { return pow(a + 1, exponent); },
                [&](std::int64_t i) { return std::pow(a[i] + 1, exponent); }),
            {"a * a", [&] { out = a * a; }}, copy_of(bytes_of(a, out)), 1.05, of::baseline);
}

const workloads filter_workloads{
    {"gaussian_1", [] { gaussian(0, 1, 0); }},
    {"gaussian_2", [] { gaussian(0, 2, 1.5); }},
    {"gaussian_2_odd", [] { gaussian(1, 2, 0); }},
    {"gaussian_8", [] { gaussian(0, 8, 0); }},
    {"median_3x3", [] { median<1>(0, 1.4); }},
    {"median_3x3_odd", [] { median<1>(1, 0); }},
    {"median_5x5", [] { median<2>(0, 5.5); }},
    {"median_11x11", [] { median<5>(0, 0); }},
    {"maximum_r1", [] { maximum(0, 1, 0); }},
    {"maximum_r15", [] { maximum(0, 15, 1.6); }},
    {"maximum_r15_odd", [] { maximum(1, 15, 0); }},
    {"pow_2", [] { power(2); }},
    {"pow_7", [] { power(7); }},
};

}  // namespace
}  // namespace bench
