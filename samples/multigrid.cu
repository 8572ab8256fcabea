#include <numbers>

#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(multigrid: V-cycles for -laplace(u) = f on the unit square, with u = 0 on its edges.
  --levels N   the finest grid has 2^N cells along a side (9)
  --out FILE   the picture (multigrid.bmp)
)";

using grid = plait::matrix<double>;
using field = plait::window<double, 1, 1>;
constexpr auto walls = plait::boundary::odd(0);  // the cells' centres lie half a cell inside them

/// In all that follows, f has been multiplied by the square of its grid's spacing.
struct residual {
  PLAIT_FN double operator()(field u, double f) const {
    return f + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0);
  }
};

struct damped_jacobi {
  PLAIT_FN double operator()(field u, double f) const { return u(0, 0) + 0.2 * residual{}(u, f); }
};

/// Of a coarse grid whose cells are each repeated 2 x 2 times, this is the bilinear interpolation.
struct blend {
  PLAIT_FN double operator()(field e) const {
    const auto row = [&](int i) { return e(i, -1) + 2 * e(i, 0) + e(i, 1); };
    return (row(-1) + 2 * row(0) + row(1)) / 16;
  }
};

/// Improves `u`, and gives the norm of the residual that it had after its first smoothing.
plait::scalar<double> v_cycle(grid& u, const grid& f) {  // NOLINT(misc-no-recursion)
  const std::int64_t half = u.extent(0) / 2;
  u = plait::iterate<1, 1>(zip(u, f), damped_jacobi{}, half > 0 ? 3 : 40, walls);
  grid r = plait::stencil<1, 1>(zip(u, f), residual{}, walls);
  plait::scalar<double> left = norm(r);
  if (half == 0) return left;

  grid error = plait::zeros<double>(half, half);
  v_cycle(error, sum(reshape(r, half, 2, half, 2), plait::axes{1, 3}));
  reshape(r, half, 2, half, 2) = reshape(error, half, 1, half, 1);
  u += plait::stencil<1, 1>(r, blend{}, walls);
  u = plait::iterate<1, 1>(zip(u, f), damped_jacobi{}, 3, walls);
  return left;
}

bool multigrid(sample::arguments& args) {
  const auto levels = args.number("--levels", 9, 3);
  const auto path = args.text("--out", "multigrid.bmp");
  args.expect_no_more();
  if (levels > 14) throw sample::usage_error("--levels must be at most 14");
  const std::int64_t n = std::int64_t{1} << levels;
  const double angle = std::numbers::pi / static_cast<double>(n);

  const auto x = angle * (plait::iota<double>(n) + 0.5);
  const grid exact = sin(2 * x) * expand_dims(sin(3 * x), 1);
  const grid f = 13 * angle * angle * exact;
  grid u = plait::random_uniform<double>(1, n, n);

  double factor = 0;
  double before = v_cycle(u, f).item();
  for (int cycle = 1; cycle < 12; ++cycle) {
    const double left = v_cycle(u, f).item();
    factor = left / std::exchange(before, left);
    std::cout << "cycle " << cycle << ": residual " << left << ", convergence factor " << factor << '\n';
  }

  sample::write_bmp(path, plait::matrix<float>(0.5 + u / 2));
  // The five-point formula itself is wrong by 0.62 angle^2.
  return sample::agree("the analytic solution", plait::to_vector(u), plait::to_vector(exact),
                       0.7 * angle * angle) &&
         factor < 0.2;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, multigrid); }
