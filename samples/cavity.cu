#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(cavity: steady flow in a square box whose lid slides, at Reynolds number 100.
  --size N     cells along a side (128 on a GPU, 64 in host space)
  --out FILE   the picture of the speed (cavity.bmp)
)";

constexpr float viscosity = 0.01F;
using field = plait::window<float, 1, 1>;

/// A step of artificial compressibility on a staggered grid. Rows run upwards. A cell has its pressure `p` in the middle,
/// `u` on its right face and `v` on its top one, so the last of each lies on a wall.
struct flow {
  std::int64_t n;
  float h = 1 / static_cast<float>(n);
  float dt = std::min(0.2F * h * h / viscosity, 0.004F);

  /// The next value of a velocity `w` that is carried by (`across`, `up`), where the pressure rises by `rise`.
  [[nodiscard]] PLAIT_FN float momentum(field w, float across, float up, float rise) const {
    const float advection = (across * (w(0, 1) - w(0, -1)) + up * (w(1, 0) - w(-1, 0))) / 2;
    const float diffusion = viscosity / h * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0));
    return w(0, 0) + dt / h * (diffusion - advection - rise);
  }

  PLAIT_FN cuda::std::tuple<float, float, float> operator()(field u, field v, field p) const {
    const float v_at_u = (v(0, 0) + v(0, 1) + v(-1, 0) + v(-1, 1)) / 4;
    const float u_at_v = (u(0, 0) + u(1, 0) + u(0, -1) + u(1, -1)) / 4;
    return {u.index(1) == n - 1 ? 0 : momentum(u, u(0, 0), v_at_u, p(0, 1) - p(0, 0)),
            v.index(0) == n - 1 ? 0 : momentum(v, u_at_v, v(0, 0), p(1, 0) - p(0, 0)),
            p(0, 0) - dt / h * (u(0, 0) - u(0, -1) + v(0, 0) - v(-1, 0))};
  }
};

/// Places on a centre line in 128ths, with u on the vertical one and v on the horizontal one. They are from tables I and II
/// of U. Ghia, K. N. Ghia and C. T. Shin, Journal of Computational Physics 48 (1982), 387-411.
using table = std::array<std::pair<int, double>, 8>;
constexpr table published_u{{{7, -0.03717},
                             {13, -0.06434},
                             {22, -0.10150},
                             {36, -0.15662},
                             {58, -0.21090},
                             {79, -0.13641},
                             {109, 0.23151},
                             {122, 0.68717}}};
constexpr table published_v{{{8, 0.09233},
                             {12, 0.12317},
                             {20, 0.16077},
                             {30, 0.17527},
                             {64, 0.05454},
                             {103, -0.24533},
                             {116, -0.16914},
                             {122, -0.08864}}};

bool agrees(const char* with, const std::vector<float>& line, const table& published) {
  std::vector<double> found;
  std::vector<double> expected;
  for (const auto& [place, value] : published) {
    const double at = place / 128.0 * static_cast<double>(line.size()) - 0.5;
    const auto cell = static_cast<std::size_t>(at);
    found.push_back(std::lerp(line[cell], line[cell + 1], at - std::floor(at)));
    expected.push_back(value);
  }
  return sample::agree(with, found, expected, 0.012);  // the tables come from a grid of 128 cells too
}

bool cavity(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 128 : 64, 32);
  const auto path = args.text("--out", "cavity.bmp");
  args.expect_no_more();
  if (n % 2 != 0) throw sample::usage_error("--size must be even, so that faces lie on the centre lines");

  using namespace plait::boundary;
  const auto walls = per_field(per_axis(sides(odd(0), odd(1)), zero), per_axis(zero, odd(0)), reflect);
  plait::matrix<float> u = plait::zeros<float>(n, n), v = u, p = u, earlier = u + 1;

  const flow step{n};
  const auto steps = static_cast<std::int64_t>(0.25F / step.dt);
  auto round = plait::record([&] {
    earlier = u;
    tie(u, v, p) = plait::iterate<1, 1>(zip(u, v, p), step, steps, walls);
  });
  std::int64_t rounds = 0;
  const double time =
      sample::seconds([&] { rounds = round.run_while(amax(abs(u - earlier)) > 2e-5F, 400).item(); });
  std::cout << sample::where << ": " << rounds * steps << " steps in " << time << " s\n";

  sample::write_bmp(path, plait::matrix<float>(flip(sqrt(hypot(u, v)), 0)));
  const bool u_agrees =
      agrees("the published u", plait::to_vector(slice(u, plait::whole, n / 2 - 1)), published_u);
  return agrees("the published v", plait::to_vector(slice(v, n / 2 - 1)), published_v) && u_agrees;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, cavity); }
