// What the tests of distributed arrays share. Each rank also computes the whole result alone, and compares its block with that.
#pragma once

#include <plait/mpi.hpp>

#include "testing.hpp"

#ifdef PLAIT_TEST_EMULATED
#include <plait/detail/mpi/copy_cuda.hpp>
#endif

namespace test {

template <class T, int Rank>
using spread = plait::mpi::array<T, Rank, space>;

struct world {
  int rank = 0;
  int size = 0;
  int thread_level = 0;

  world() {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    plait::mpi::choose_device<space>(MPI_COMM_WORLD);
  }
  world(const world&) = delete;
  world& operator=(const world&) = delete;
  ~world() { MPI_Finalize(); }
};

/// Starts MPI when it is first asked, and ends it at exit.
inline const world& all_ranks() {
  static const world started;
  return started;
}

inline plait::mpi::blocks all_blocks() {
  all_ranks();
  return plait::mpi::blocks{MPI_COMM_WORLD};
}

/// Any grid of blocks, or rows. Those are even, or cut at random places, which leaves some ranks few or none.
inline plait::mpi::split random_split(dice& rng, const index& shape) {
  const int ranks = all_ranks().size;
  index grid(shape.size(), 1), cuts{0, shape[0]};
  for (int left = ranks, factor = 2; left > 1; factor += left % factor == 0 ? 0 : 1) {
    if (left % factor != 0) continue;
    grid[rng.between(0, std::ssize(shape) - 1)] *= factor;
    left /= factor;
  }
  for (int k = 1; k < ranks; ++k)
    cuts.push_back(rng.between(0, rng.one_in(3) ? std::min<std::int64_t>(shape[0], 2) : shape[0]));
  std::ranges::sort(cuts);
  switch (rng.between(0, 7)) {
    case 0:
      return MPI_COMM_WORLD;
    case 1:
      return {MPI_COMM_WORLD, cuts[all_ranks().rank + 1] - cuts[all_ranks().rank]};
    case 2:
    case 3:
      return plait::mpi::blocks{MPI_COMM_WORLD};
    default:
      return plait::mpi::blocks{MPI_COMM_WORLD, grid};
  }
}

template <class T, int Rank>
void check_block(const spread<T, Rank>& got, const dense& expected) {
  const dense own = values_of(got.local());
  const auto origin = got.origin();
  const auto in_whole = [&](index at) {
    for (int k = 0; k < Rank; ++k) at[k] += origin[k];
    return expected[at];
  };
  CHECK(own == tabulate(own.shape, in_whole));
}

template <class T, int Rank>
void check_block(const spread<T, Rank>& got, const array<T, Rank>& expected) {
  check_block(got, values_of(expected));
}

/// The messages that this rank sends during `work`, and their bytes.
struct traffic {
  std::int64_t messages = 0;
  std::int64_t bytes = 0;
};
traffic traffic_of(const std::function<void()>& work);

}  // namespace test
