#include <numbers>

#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(acoustic: sound from a point source in a cube passes a line of receivers, and dies in an absorbing layer.
  --size N     cells along a side (96 on a GPU, 64 in host space)
  --out FILE   the picture of the source's plane (acoustic.bmp)
)";

// Lengths are in cells, and sound travels one in a unit of time.
constexpr float dt = 0.4F;
constexpr float wavelength = 10;
constexpr float delay = 1.2F * wavelength;
constexpr std::int64_t layer = 16;

/// Ricker's wavelet, which peaks at `delay`.
float pulse(float time) {
  const float phase = std::numbers::pi_v<float> * (time - delay) / wavelength;
  return (1 - 2 * phase * phase) * std::exp(-phase * phase);
}

/// Of eighth order in space, and second in time.
struct leapfrog {
  PLAIT_FN float operator()(plait::window<float, 4, 4, 4> p, float before, float loss) const {
    const auto shell = [&](int r) {
      return p(-r, 0, 0) + p(r, 0, 0) + p(0, -r, 0) + p(0, r, 0) + p(0, 0, -r) + p(0, 0, r);
    };
    const float laplacian = -205.F / 24 * p(0, 0, 0) + 8.F / 5 * shell(1) - 1.F / 5 * shell(2) +
                            8.F / 315 * shell(3) - 1.F / 560 * shell(4);
    return (2 * p(0, 0, 0) - (1 - loss) * before + dt * dt * laplacian) / (1 + loss);
  }
};

bool acoustic(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 96 : 64, 4 * layer);
  const auto path = args.text("--out", "acoustic.bmp");
  args.expect_no_more();
  const std::int64_t middle = n / 2;
  const std::int64_t source = layer + 8;
  const plait::range receivers{source + 8, n - layer};
  const auto steps = static_cast<std::int64_t>((delay + static_cast<float>(n)) / dt);

  const auto x = plait::iota<float>(n);
  const plait::vector<float> along =
      0.15 * pow(maximum(maximum(layer - x, x - (n - 1 - layer)), 0) / layer, 2);
  const plait::array<float, 3> loss = along + reshape(along, n, 1) + reshape(along, n, 1, 1);
  // From exact zeros, subnormal numbers would run ahead of the front, and CPUs are slow on those.
  plait::array<float, 3> p = plait::full(1e-20F, n, n, n), before = p;
  plait::matrix<float> traces = plait::zeros<float>(steps, slice(x, receivers).size());
  plait::matrix<float> picture;

  sample::run_steps(p.size(), steps, [&](std::int64_t done, std::int64_t count) {
    for (std::int64_t step = done; step < done + count; ++step) {
      slice(traces, step) = slice(p, middle, middle, receivers);
      if (step == steps / 2) picture = 0.5 + 250 * slice(p, middle);
      before = plait::stencil<4, 4, 4>(zip(p, before, loss), leapfrog{});
      slice(before, middle, middle, source) += dt * dt * pulse(dt * static_cast<float>(step));
      swap(p, before);
    }
  });
  sample::write_bmp(path, picture);

  const auto echo =
      amax(abs(slice(traces, plait::range{-20, plait::none}))) / amax(slice(traces, plait::whole, -1));
  std::cout << "what the layer leaves, against the faintest pulse: " << echo.item() << '\n';
  std::vector<double> arrivals;
  for (std::int64_t k = 0; k < traces.extent(1); ++k) arrivals.push_back(delay + static_cast<double>(8 + k));
  // The time step makes short waves a little too fast.
  const double tolerance = dt + 0.005 * static_cast<double>(n);
  return sample::agree("the analytic arrival times", plait::to_vector(dt * argmax(traces, 0)), arrivals,
                       tolerance) &&
         echo.item() < 0.1;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, acoustic); }
