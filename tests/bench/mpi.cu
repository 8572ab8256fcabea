// What distributing costs and gains. Run it as `OMP_NUM_THREADS=1 mpirun -n 2 bench_mpi`.

#include <chrono>
#include <cstdio>
#include <plait/mpi.hpp>
#include <thread>

#include "rules.hpp"

namespace {

/// Enough arithmetic that memory does not limit a CPU core.
struct smooth_and_stir {
  PLAIT_FN float operator()(plait::window<float, 1, 1> u) const {
    float x = bench::heat_2d<float>{}(u);
    for (int k = 0; k < 12; ++k) x = x * (1.9F - x);
    return x;
  }
};

/// The median microseconds of one step, and the sum of the field after all of them.
template <class Field, class Rule>
std::pair<double, double> time_steps(Field u, Rule rule, int steps) {
  std::vector<double> times;
  for (int round = 0; round < 7; ++round) {
    const auto start = std::chrono::steady_clock::now();
    u = plait::iterate<1, 1>(u, rule, steps);
    plait::synchronize<typename Field::space>();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / steps);
  }
  std::ranges::sort(times);
  return {times[times.size() / 2], sum(plait::cast<double>(u)).item()};
}

/// Rank 0 times an ordinary array while the others sleep, and then all of `ranks` time a distributed one.
template <class Space, class Rule>
bool compare(const char* name, MPI_Comm ranks, int side, Rule rule, int steps, double target) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const auto start = plait::random_uniform<float>(1, side, side);
  const auto distributed = [&] {
    return time_steps(plait::mpi::array<float, 2, Space>(ranks, start), rule, steps);
  };
  std::pair<double, double> plain, spread;
  if (rank == 0) plain = time_steps(plait::matrix<float, Space>(start), rule, steps);
  if (rank == 0 && ranks == MPI_COMM_SELF) spread = distributed();
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int passed = 0; passed == 0; MPI_Test(&barrier, &passed, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (ranks != MPI_COMM_SELF) spread = distributed();
  if (rank != 0) return true;

  const bool right = std::abs(spread.second - plain.second) <= 1e-9 * plain.second;
  const double ratio = spread.first / plain.first;
  std::printf("| %s | %.1f | %.1f | %.3f | %.3f %s |\n", name, spread.first, plain.first, ratio, target,
              !right            ? "WRONG"
              : ratio <= target ? "met"
                                : "MISSED");
  return right;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  MPI_Init(nullptr, nullptr);
  bool right = compare<plait::default_space>("mpi_one_rank", MPI_COMM_SELF,
                                             std::same_as<plait::default_space, plait::host> ? 1024 : 8192,
                                             bench::heat_2d<float>{}, 96, 1.05);
  right &= compare<plait::host>("mpi_host_ranks", MPI_COMM_WORLD, 2048, smooth_and_stir{}, 16, 1 / 1.6);
  MPI_Finalize();
  return right ? 0 : 1;
}
