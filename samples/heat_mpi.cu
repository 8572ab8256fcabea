#include <numbers>
#include <plait/mpi.hpp>

#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(heat_mpi: diffusion in a cube whose faces are held at zero. Start it with mpirun.
Halfway it stops and saves, and then goes on from the file with fewer ranks, to the same result.
  --size N      cells along a side (96)
  --steps N     (400)
  --state FILE  where it saves (heat.npy)
  --out FILE    the picture of the middle plane (heat.bmp)
)";

namespace mpi = plait::mpi;
using cube = mpi::array<float, 3>;

constexpr float rate = 0.125F;

struct diffuse {
  PLAIT_FN float operator()(plait::window<float, 1, 1, 1> t) const {
    const float around = t(-1, 0, 0) + t(1, 0, 0) + t(0, -1, 0) + t(0, 1, 0) + t(0, 0, -1) + t(0, 0, 1);
    return t(0, 0, 0) + rate * (around - 6 * t(0, 0, 0));
  }
};

void advance(cube& u, std::int64_t steps) {
  u = plait::iterate<1, 1, 1>(u, diffuse{}, steps, plait::boundary::fixed);
}

bool heat(sample::arguments& args) {
  const auto n = args.number("--size", 96, 3);
  const auto steps = args.number("--steps", 400);
  const auto state = args.text("--state", "heat.npy");
  const auto path = args.text("--out", "heat.bmp");
  args.expect_no_more();
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  mpi::choose_device(MPI_COMM_WORLD);

  // A standing wave keeps its shape, and loses a known share at each step.
  const double angle = 3 * std::numbers::pi / static_cast<double>(n - 1);
  const plait::vector<float> along = sin(angle * plait::iota<double>(n));
  const auto wave = along * reshape(along, n, 1) * reshape(along, n, 1, 1);
  const double left = std::pow(1 - 6 * rate * (1 - std::cos(angle)), steps);

  cube u(mpi::blocks{MPI_COMM_WORLD}, wave);
  advance(u, steps / 2);
  mpi::save_npy(state, u);
  advance(u, steps - steps / 2);
  const float error = amax(abs(u - left * wave)).item();
  const plait::matrix<float> plane = slice(u, n / 2);
  std::cout << "largest difference from the analytic decay: " << error << '\n';

  // The restart, as another job would do it.
  const int fewer = (ranks + 1) / 2;
  MPI_Comm restarting = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < fewer ? 0 : MPI_UNDEFINED, rank, &restarting);
  const plait::array<float, 3> unbroken = gather(u);
  if (restarting == MPI_COMM_NULL) return true;
  cube again = mpi::load_npy<float, 3>(mpi::blocks{restarting}, state);
  advance(again, steps - steps / 2);
  const plait::array<float, 3> restarted = gather(again);
  MPI_Comm_free(&restarting);
  if (rank > 0) return true;

  const std::int64_t differing = count_nonzero(restarted != unbroken).item();
  std::cout << "cells that differ between " << ranks << " ranks and a restart on " << fewer << ": "
            << differing << '\n';
  sample::write_bmp(path, eval(0.5 + 0.5 / left * plane));
  return differing == 0 && error <= 1e-6 + 6e-8 * static_cast<double>(steps);
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0) std::cout.rdbuf(nullptr);
  const int status = sample::run(argc, argv, usage, heat);
  MPI_Finalize();
  return status;
}
