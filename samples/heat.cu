#include "plate.hpp"

namespace {

constexpr const char* usage = R"(heat: diffusion on a square plate whose edges are held at zero.
  --size N     cells along a side (512)
  --steps N    (4000)
  --out FILE   the picture (heat.bmp)
)";

bool heat(sample::arguments& args) {
  const sample::plate plate{args.number("--size", 512, 3)};
  const auto steps = args.number("--steps", 4000);
  const auto path = args.text("--out", "heat.bmp");
  args.expect_no_more();

  plait::matrix<float> u = plate.start();
  const auto diffuse = [] PLAIT_FN(plait::window<float, 1, 1> t) {
    return t(0, 0) + sample::rate * (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) - 4 * t(0, 0));
  };
  sample::run_steps(u.size(), steps, [&](std::int64_t /*done*/, std::int64_t count) {
    u = plait::iterate<1, 1>(u, diffuse, count, plait::boundary::fixed);
  });
  sample::write_bmp(path, u);
  return plate.agrees(u, steps);
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, heat); }
