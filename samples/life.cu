#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(life: Conway's Game of Life on a torus, once from a glider and once from random cells.
  --size N     cells along a side (512 on a GPU, 256 in host space)
  --steps N    generations (1000)
  --out FILE   the picture of the random start's last generation (life.bmp)
)";

/// A glider that has flown for `distance` cells down and to the right, which takes it four generations each.
struct glider {
  std::int64_t n;
  std::int64_t distance;
  PLAIT_FN std::uint8_t operator()(std::int64_t i, std::int64_t j) const {
    const std::int64_t y = (i + n - distance % n) % n;
    const std::int64_t x = (j + n - distance % n) % n;
    return (y == 0 && x == 1) || (y == 1 && x == 2) || (y == 2 && x < 3) ? 1 : 0;
  }
};

bool life(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 512 : 256, 8);
  const auto steps = args.number("--steps", 1000);
  const auto path = args.text("--out", "life.bmp");
  args.expect_no_more();

  const auto rule = [] PLAIT_FN(plait::window<std::uint8_t, 1, 1> cell) {
    int crowd = 0;
    for (const std::uint8_t alive : cell.to_array()) crowd += alive;
    return crowd == 3 || (crowd == 4 && cell(0, 0) == 1);
  };
  plait::matrix<std::uint8_t> board = plait::generate(glider{n, 0}, n, n);
  const auto advance = [&](std::int64_t /*done*/, std::int64_t count) {
    board = plait::iterate<1, 1>(board, rule, count, plait::boundary::wrap);
  };

  sample::run_steps(board.size(), steps / 4 * 4, advance);
  std::vector<int> expected;
  for (std::int64_t k = 0; k < n * n; ++k) expected.push_back(glider{n, steps / 4}(k / n, k % n));
  const bool right = sample::agree("where the glider should be", plait::to_vector(board), expected, 0);

  board = plait::cast<std::uint8_t>(1.5 * plait::random_uniform<float>(1, n, n));
  sample::run_steps(board.size(), steps, advance);
  sample::write_bmp(path, plait::matrix<float>(board));
  return right;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, life); }
