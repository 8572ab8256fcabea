#include <numbers>

#include "picture.hpp"

namespace {

constexpr const char* usage = R"(heat: diffusion on a square plate whose edges are held at zero.
  --size N     cells along a side (512)
  --steps N    (4000)
  --out FILE   the picture (heat.bmp)
)";

constexpr float rate = 0.125F;

/// A standing wave with these numbers of half periods keeps its shape, and loses a known share at each step.
struct mode {
  double down;
  double across;

  mode(int rows, int columns, std::int64_t n)
      : down(std::numbers::pi * rows / static_cast<double>(n - 1)),
        across(std::numbers::pi * columns / static_cast<double>(n - 1)) {}

  PLAIT_FN double operator()(std::int64_t i, std::int64_t j) const {
    return sin(down * static_cast<double>(i)) * sin(across * static_cast<double>(j));
  }

  [[nodiscard]] double left_after(std::int64_t steps) const {
    return std::pow(1 - 2 * rate * (2 - std::cos(down) - std::cos(across)), steps);
  }
};

struct square_plate {
  std::int64_t n;
  mode broad{1, 1, n};
  mode fine{5, 7, n};

  [[nodiscard]] auto start() const {
    return 0.7 * plait::generate(broad, n, n) + 0.3 * plait::generate(fine, n, n);
  }

  [[nodiscard]] bool agrees(const plait::matrix<float>& u, std::int64_t steps) const {
    const double broad_left = 0.7 * broad.left_after(steps);
    const double fine_left = 0.3 * fine.left_after(steps);
    std::vector<double> expected;
    for (std::int64_t k = 0; k < n * n; ++k)
      expected.push_back(broad_left * broad(k / n, k % n) + fine_left * fine(k / n, k % n));
    // Half a unit in the last place, each step.
    const double rounding = 1e-6 + 6e-8 * static_cast<double>(steps);
    return sample::agree("the analytic decay", plait::to_vector(u), expected, rounding);
  }
};

bool heat(sample::arguments& args) {
  const square_plate plate{args.number("--size", 512, 3)};
  const auto steps = args.number("--steps", 4000);
  const auto path = args.text("--out", "heat.bmp");
  args.expect_no_more();

  plait::matrix<float> u = plate.start();
  const auto diffuse = [] PLAIT_FN(plait::window<float, 1, 1> t) {
    return t(0, 0) + rate * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) - 4 * t(0, 0));
  };
  sample::run_steps(u.size(), steps, [&](std::int64_t /*done*/, std::int64_t count) {
    u = plait::iterate<1, 1>(u, diffuse, count, plait::boundary::fixed);
  });
  sample::write_bmp(path, u);
  return plate.agrees(u, steps);
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, heat); }
