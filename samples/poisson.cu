#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(poisson: conjugate gradients for -laplace(u) = f on the unit square, with u = 0 on its edges.
  --size N   unknowns along a side (512)
)";

/// u = x (1 - x) y (1 - y), whose second differences are exact.
double solution(std::int64_t i, std::int64_t j, double h) {
  const double x = h * static_cast<double>(j + 1);
  const double y = h * static_cast<double>(i + 1);
  return x * (1 - x) * y * (1 - y);
}

bool poisson(sample::arguments& args) {
  const auto n = args.number("--size", 512, 1);
  args.expect_no_more();
  const double h = 1 / static_cast<double>(n + 1);
  const auto minus_laplacian = [] PLAIT_FN(plait::window<double, 1, 1> w) {
    return 4 * w(0, 0) - w(-1, 0) - w(1, 0) - w(0, -1) - w(0, 1);
  };

  const auto x = plait::linspace<double>(h, 1 - h, n);
  const auto arch = x * (1 - x);
  plait::matrix<double> u = plait::zeros<double>(n, n);
  plait::matrix<double> r = 2 * h * h * (arch + expand_dims(arch, 1));
  plait::matrix<double> p = r;
  plait::matrix<double> q = u;
  plait::scalar<double> residual = dot(r, r), previous, step;

  // No line of a step waits for the GPU. The host looks at the residual only between batches.
  const double small_enough = 1e-22 * residual.item();
  std::int64_t steps = 0;
  const double time = sample::seconds([&] {
    while (residual.item() > small_enough && steps < 10 * n) {
      for (int k = 0; k < 10; ++k, ++steps) {
        q = plait::stencil<1, 1>(p, minus_laplacian);
        step = where(residual > 0, residual / dot(p, q), 0);
        tie(u, r) = zip(u + step * p, r - step * q);
        swap(residual, previous);
        residual = dot(r, r);
        p = r + where(previous > 0, residual / previous, 0) * p;
      }
    }
  });
  std::cout << sample::where << ": " << steps << " steps in " << time << " s\n";

  std::vector<double> expected;
  for (std::int64_t k = 0; k < n * n; ++k) expected.push_back(solution(k / n, k % n, h));
  return sample::agree("the exact solution", plait::to_vector(u), expected, 1e-9);
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, poisson); }
