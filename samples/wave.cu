#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(wave: ripples from a point source pass through a lens in which they travel more slowly.
  --size N     cells along a side (512)
  --steps N    (700)
  --out FILE   the picture (wave.bmp)
The first 100 steps are checked against a plain loop.
)";

using field = plait::window<float, 1, 1>;

/// The square of the distance that a wave travels in a step.
struct lens {
  std::int64_t n;
  PLAIT_FN float operator()(std::int64_t i, std::int64_t j) const {
    const std::int64_t y = i - n / 2;
    const std::int64_t x = j - n / 2;
    return 36 * (x * x + y * y) < n * n ? 0.16F : 0.4F;
  }
};

struct leapfrog {
  std::int64_t n;
  std::int64_t first_step;

  [[nodiscard]] PLAIT_FN float source(std::int64_t i, std::int64_t j, std::int64_t step) const {
    return i == n / 2 && j == n / 5 ? sinf(0.25F * static_cast<float>(first_step + step)) : 0;
  }

  /// Returns the two fields that evolve. The third is read-only.
  PLAIT_FN cuda::std::tuple<float, float> operator()(field u, field before, field medium) const {
    const float curvature = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0);
    return {2 * u(0, 0) - before(0, 0) + medium(0, 0) * curvature + source(u.index(0), u.index(1), u.step()),
            u(0, 0)};
  }
};

std::vector<double> plain_loop(std::int64_t n, std::int64_t steps) {
  std::vector<double> u(n * n);
  std::vector<double> before(n * n);
  const auto at = [&](std::int64_t i, std::int64_t j) {
    return i < 0 || i >= n || j < 0 || j >= n ? 0 : u[i * n + j];
  };
  for (std::int64_t step = 0; step < steps; ++step, u.swap(before)) {
    for (std::int64_t k = 0; k < n * n; ++k) {
      const std::int64_t i = k / n;
      const std::int64_t j = k % n;
      const double curvature = at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1) - 4 * u[k];
      before[k] = 2 * u[k] - before[k] + lens{n}(i, j) * curvature + leapfrog{n, 0}.source(i, j, step);
    }
  }
  return u;
}

bool wave(sample::arguments& args) {
  const auto n = args.number("--size", 512, 1);
  const auto steps = args.number("--steps", 700);
  const auto path = args.text("--out", "wave.bmp");
  args.expect_no_more();

  const plait::matrix<float> medium = plait::generate(lens{n}, n, n);
  plait::matrix<float> u = plait::zeros<float>(n, n);
  plait::matrix<float> before = u;
  const auto advance = [&](std::int64_t done, std::int64_t count) {
    tie(u, before) = plait::iterate<1, 1>(zip(u, before, medium), leapfrog{n, done}, count);
  };

  const std::int64_t checked = std::min<std::int64_t>(steps, 100);
  advance(0, checked);
  const bool right = sample::agree("a plain loop", plait::to_vector(u), plain_loop(n, checked), 1e-3);

  u = 0;
  before = 0;
  sample::run_steps(u.size(), steps, advance);
  sample::write_bmp(path, plait::matrix<float>(0.5 + 3 * u));
  return right;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, wave); }
