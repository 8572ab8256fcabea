#include "picture.hpp"

namespace {

constexpr const char* usage = R"(gray_scott: two chemicals react and diffuse on a torus, and grow into a maze.
  --size N     cells along a side (256 on a GPU, 128 in host space)
  --steps N    (12000)
  --out FILE   the picture (gray_scott.bmp)
The first 50 steps are checked against a plain loop.
)";

using field = plait::window<float, 1, 1>;
using pair = cuda::std::tuple<float, float>;

PLAIT_FN pair react(float u, float v, float around_u, float around_v) {
  constexpr float feed = 0.037F;
  constexpr float kill = 0.06F;
  const float reaction = u * v * v;
  return {u + 0.2F * (around_u - 4 * u) - reaction + feed * (1 - u),
          v + 0.1F * (around_v - 4 * v) + reaction - (feed + kill) * v};
}

std::vector<float> plain_loop(std::vector<float> u, std::vector<float> v, std::int64_t n,
                              std::int64_t steps) {
  for (std::int64_t step = 0; step < steps; ++step) {
    const std::array old{u, v};
    for (std::int64_t k = 0; k < n * n; ++k) {
      const auto around = [&](const std::vector<float>& f) {
        const std::int64_t row = k - k % n;
        return f[(k + n * n - n) % (n * n)] + f[(k + n) % (n * n)] + f[row + (k + n - 1) % n] +
               f[row + (k + 1) % n];
      };
      cuda::std::tie(u[k], v[k]) = react(old[0][k], old[1][k], around(old[0]), around(old[1]));
    }
  }
  return v;
}

bool gray_scott(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 256 : 128, 1);
  const auto steps = args.number("--steps", 12'000);
  const auto path = args.text("--out", "gray_scott.bmp");
  args.expect_no_more();

  const auto drops = []
      PLAIT_FN(std::int64_t i, std::int64_t j) { return (i + j / 80 * 23) % 90 < 10 && j % 80 < 10; };
  plait::matrix<float> v = plait::generate(drops, n, n) * plait::random_uniform<float>(1, n, n) / 2;
  plait::matrix<float> u = 1 - 2 * v;

  const auto rule = [] PLAIT_FN(field a, field b) {
    return react(a(0, 0), b(0, 0), a(-1, 0) + a(1, 0) + a(0, -1) + a(0, 1),
                 b(-1, 0) + b(1, 0) + b(0, -1) + b(0, 1));
  };
  const auto advance = [&](std::int64_t /*done*/, std::int64_t count) {
    tie(u, v) = plait::iterate<1, 1>(zip(u, v), rule, count, plait::boundary::wrap);
  };

  const std::int64_t checked = std::min<std::int64_t>(steps, 50);
  const std::vector<float> expected = plain_loop(plait::to_vector(u), plait::to_vector(v), n, checked);
  advance(0, checked);
  const bool right = sample::agree("a plain loop", plait::to_vector(v), expected, 1e-4);

  sample::run_steps(u.size(), steps - checked, advance);
  sample::write_bmp(path, plait::matrix<float>(2.6 * v));
  return right;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, gray_scott); }
