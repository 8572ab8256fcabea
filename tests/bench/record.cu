#include <numeric>

#include "device.hpp"

namespace bench {
namespace {

struct minus_laplacian {
  PLAIT_FN float operator()(plait::window<float, 1, 1> u) const {
    return 4 * u(0, 0) - u(-1, 0) - u(1, 0) - u(0, -1) - u(0, 1);
  }
};

/// The solution after so many rounds of conjugate gradients on a square grid, by plain loops.
std::vector<double> plain_solution(std::int64_t width, int rounds) {
  const auto dot = [](const auto& a, const auto& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  std::vector<double> x(width * width), r(x.size(), 1), p = r, q = r;
  const auto at = [&](std::int64_t i, std::int64_t j) {
    return i < 0 || j < 0 || i >= width || j >= width ? 0 : p[i * width + j];
  };
  for (int round = 0; round < rounds; ++round) {
    for (std::int64_t k = 0; k < width * width; ++k) {
      const std::int64_t i = k / width, j = k % width;
      q[k] = 4 * at(i, j) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1);
    }
    const double before = dot(r, r), alpha = before / dot(p, q);
    for (std::size_t k = 0; k < x.size(); ++k) {
      x[k] += alpha * p[k];
      r[k] -= alpha * q[k];
    }
    const double beta = dot(r, r) / before;
    for (std::size_t k = 0; k < x.size(); ++k) p[k] = r[k] + beta * p[k];
  }
  return x;
}

/// A round of conjugate gradients, in a loop that the GPU tests, against one that the host does.
void conjugate_gradients(std::int64_t width, double target) {
  constexpr int rounds = 100;
  plait::matrix<float> x = plait::zeros<float>(width, width), r = x, p = x, q = x;
  plait::scalar<float> rr, before, alpha;
  const auto start = [&] {
    tie(x, r, p) = zip(0 * x, 0 * x + 1, 0 * x + 1);
    rr = dot(r, r);
  };
  const auto round = [&] {
    q = plait::stencil<1, 1>(p, minus_laplacian{});
    alpha = rr / dot(p, q);
    tie(x, r) = zip(x + alpha * p, r - alpha * q);
    before = rr;
    rr = dot(r, r);
    p = r + rr / before * p;
  };
  const auto recorded = plait::record(round);
  const auto expected = plain_solution(width, rounds);
  const auto on_host = [&] {
    start();
    for (int done = 0; done < rounds && rr.item() > 1e-12F; ++done) round();
  };
  on_device({.plait =
                 [&] {
                   start();
                   recorded.run_while(rr > 1e-12F, rounds);
                 },
             .check = holds(
                 x, [&](std::int64_t k) { return expected[k]; }, 1e-2),
             .steps = rounds},
            {".item()", on_host, rounds}, copy_of(2 * bytes_of(x, r, p)), target, of::baseline);
}

const workloads record_workloads{
    {"cg_round_256", [] { conjugate_gradients(256, 0.5); }},
    {"cg_round_1001", [] { conjugate_gradients(1001, 0); }},
};

}  // namespace
}  // namespace bench
