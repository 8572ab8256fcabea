#include <thread>

#include "ranks.hpp"

namespace {
std::atomic<std::int64_t> sent_messages;
std::atomic<std::int64_t> sent_bytes;
}  // namespace

// MPI's profiling interface.
extern "C" int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  ++sent_messages;
  sent_bytes += count;
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

extern "C" int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                         MPI_Request* request) {
  ++sent_messages;
  sent_bytes += count;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

namespace test {

traffic traffic_of(const std::function<void()>& work) {
  sent_messages = sent_bytes = 0;
  work();
  return {sent_messages, sent_bytes};
}

namespace {

TEST_CASE("an array before MPI_Init throws") {
  CHECK_THROWS_WITH_AS((spread<int, 1>::uninitialized(MPI_COMM_WORLD, 3)),
                       "plait::mpi: MPI_Init has not been called, or MPI_Finalize has", plait::error);
}

TEST_CASE("elementwise expressions and whole reductions are those of the whole array") {
  dice rng(110);
  for (int round = 0; round < 20; ++round) {
    const index shape = rng.shape({12, 5});
    const auto shares = random_split(rng, shape);
    const auto numbers = floor(9 * plait::random_uniform<float>(round, shape[0], shape[1]));
    const matrix<float> whole = numbers;
    const vector<float> row = plait::iota<float>(shape[1]);
    const dense cells = values_of(whole);

    spread<float, 2> a(shares, numbers);
    const spread<float, 2> b = a * row - amax(a);
    a += b;
    check_block(a, matrix<float>(whole + whole * row - static_cast<float>(std::ranges::max(cells.values))));
    a = numbers;
    const scalar<float> total = sum(a);
    CHECK(total.item() == total_of(cells.values));
    CHECK(argmax(a).item() == std::ranges::max_element(cells.values) - cells.values.begin());
    CHECK(var(a).item() == doctest::Approx(var(whole).item()));
    CHECK(reduce(a, 100.0F, cuda::std::plus<>{}).item() == 100 + total_of(cells.values));
  }
}

TEST_CASE("blocks are even, in row-major order, and follow a Cartesian communicator") {
  using grid = spread<float, 2>;
  using pair = std::array<std::int64_t, 2>;
  const int rank = all_ranks().rank, size = all_ranks().size;
  const grid columns = grid::uninitialized(plait::mpi::blocks{MPI_COMM_WORLD, {1, 0}}, 5, 3 * size + 1);
  CHECK(columns.origin() == pair{0, 3 * rank + (rank > 0 ? 1 : 0)});
  CHECK(columns.local().shape() == pair{5, rank > 0 ? 3 : 4});
  if (size == 6)
    CHECK(grid::uninitialized(plait::mpi::blocks{MPI_COMM_WORLD}, 4, 9).origin() ==
          pair{rank / 3 * 2, rank % 3 * 3});

  const std::array counts{1, size}, periods{0, 0};
  MPI_Comm cartesian = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, counts.data(), periods.data(), 0, &cartesian);
  CHECK(grid::uninitialized(plait::mpi::blocks{cartesian}, 100, size).origin() == pair{0, rank});
  MPI_Comm_free(&cartesian);

  // However it is spelt, it is one split.
  grid rows(MPI_COMM_WORLD, plait::ones<float>(2 * size, 2));
  rows += grid(plait::mpi::blocks{MPI_COMM_WORLD, {size, 1}}, rows) + grid({MPI_COMM_WORLD, 2}, rows);
  CHECK(sum(rows).item() == 12 * size);
}

TEST_CASE("scatter and gather move whole arrays") {
  dice rng(113);
  const int last = all_ranks().size - 1;
  for (int round = 0; round < 10; ++round) {
    const std::int64_t rows = rng.between(0, 9);
    const plait::matrix<int, plait::host> whole = reshape(plait::iota<int>(3 * rows), rows, 3);
    auto a = spread<int, 2>::uninitialized(random_split(rng, {rows, 3}), rows, 3);
    scatter(all_ranks().rank == last ? whole : decltype(whole)(), a, last);
    CHECK(values_of(gather(a)) == (all_ranks().rank == 0 ? values_of(whole) : dense{{0, 0}, {}}));
  }
}

TEST_CASE("a message past 2^31 bytes arrives whole") {
  if (all_ranks().size != 2) return;
  const std::int64_t n = (std::int64_t{1} << 28) + 5;
  auto a = spread<double, 1>::uninitialized({MPI_COMM_WORLD, all_ranks().rank * n}, n);
  const index places{0, n / 2, n - 1};
  for (std::size_t k = 0; k < places.size() && all_ranks().rank == 1; ++k)
    slice(a.local(), places[k]) = places[k] + 1;
  const auto whole = gather(a);
  for (std::size_t k = 0; k < places.size() && all_ranks().rank == 0; ++k)
    CHECK(whole.at(places[k]) == places[k] + 1);
}

TEST_CASE("what does not match throws the same on every rank, and the ranks go on") {
  using grid = spread<float, 2>;
  const int rank = all_ranks().rank, size = all_ranks().size;
  grid a(MPI_COMM_WORLD, plait::ones<float>(8, 2));
  const grid wide(MPI_COMM_WORLD, plait::ones<float>(8, 3)), alone(MPI_COMM_SELF, plait::ones<float>(8, 2));
  CHECK_THROWS_WITH_AS(a = wide, "plait::assign: shape (8, 3) does not broadcast to (8, 2)",
                       plait::shape_error);
  CHECK_THROWS_WITH_AS(a = alone, "plait::mpi: the arrays are on different communicators",
                       plait::value_error);
  CHECK_THROWS_AS(grid(box_sum(a, 1, plait::boundary::valid)), plait::value_error);
  CHECK_THROWS_AS(grid::uninitialized({MPI_COMM_WORLD, rank == 0 ? -1 : 3}, 8, 2), plait::shape_error);
  CHECK_THROWS_AS(gather(a, size), plait::value_error);
  CHECK_THROWS_WITH_AS(scatter(matrix<float>{{1}}, a),
                       "plait::mpi::scatter: rank 0 has shape (1, 1), not (8, 2)", plait::shape_error);
  CHECK_THROWS_WITH_AS(grid::uninitialized({MPI_COMM_WORLD, rank == 0 ? 1 << 30 : 0}, 1 << 30, 1 << 20),
                       "plait::mpi::array: rank 0 is out of memory", plait::out_of_memory);
  CHECK_THROWS_AS(grid::uninitialized(plait::mpi::blocks{MPI_COMM_WORLD, {size + 1, 0}}, 8, 2),
                  plait::shape_error);
  CHECK_THROWS_AS(grid::uninitialized(plait::mpi::blocks{MPI_COMM_WORLD, {-1, -size}}, 8, 2),
                  plait::shape_error);
  CHECK_THROWS_AS(grid::uninitialized(plait::mpi::blocks{MPI_COMM_WORLD, {size}}, 8, 2), plait::shape_error);
  if (size > 1) {
    CHECK_THROWS_AS(grid::uninitialized(plait::mpi::blocks{MPI_COMM_WORLD, {rank == 0 ? size : 1, 0}}, 8, 2),
                    plait::shape_error);
    CHECK_THROWS_AS(a = grid(plait::mpi::blocks{MPI_COMM_WORLD, {1, size}}, plait::ones<float>(8, 2)) + 1,
                    plait::shape_error);
    CHECK_THROWS_WITH_AS(grid::uninitialized(MPI_COMM_WORLD, 8, 1 + rank),
                         "plait::mpi::array: rank 0 has shape (8, 1), but rank 1 has (8, 2)",
                         plait::shape_error);
    CHECK_THROWS_AS(a = grid({MPI_COMM_WORLD, rank == 0 ? 8 : 0}, plait::ones<float>(8, 2)) + 1,
                    plait::shape_error);
  }
  CHECK_THROWS_AS(plait::record([&] { a += 1; }), plait::value_error);
  CHECK(sum(a).item() == 16);
}

TEST_CASE("a failure of MPI becomes a plait::error") {
  plait::detail::exchange<space, 1> messages(*plait::detail::group::of(MPI_COMM_WORLD), 0);
  const vector<int> cells{1};
  messages.send(plait::detail::node_of(cells), all_ranks().size);
  messages.reserve(false);
  CHECK_THROWS_WITH_AS(messages.run(), doctest::Contains("plait::mpi: MPI failed: "), plait::error);
}

TEST_CASE("threads step and reduce separate arrays on one communicator, in any order") {
  if (all_ranks().thread_level < MPI_THREAD_MULTIPLE) return;
  const spread<int, 1> shared(MPI_COMM_WORLD, plait::ones<int>(12));
  std::array<spread<int, 1>, 2> grids{shared * 1, shared * 100};
  std::array<std::int64_t, 2> totals{};
  const auto step = [&](int k) {
    plait::mpi::choose_device<space>(MPI_COMM_WORLD);
    for (int round = 0; round < 3; ++round) {
      // Neighbouring ranks let different threads go first.
      if ((k + all_ranks().rank) % 2 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      grids[k] = box_sum(grids[k] * shared, 1, plait::boundary::wrap);
      totals[k] += dot(shared, grids[k]).item();
    }
  };
  std::thread other(step, 1);
  step(0);
  other.join();
  CHECK(totals == std::array<std::int64_t, 2>{12 * (3 + 9 + 27), 1200 * (3 + 9 + 27)});
  CHECK(amin(grids[1]).item() == 2700);
}

TEST_CASE("a rank of a smaller communicator keeps its number on the node, and so its GPU") {
  CHECK(plait::detail::group::of(MPI_COMM_SELF)->node_rank() == all_ranks().rank);
}

#ifdef PLAIT_TEST_DEVICE
TEST_CASE("an MPI that takes device memory is given some that CUDA's IPC can name") {
  if (!plait::detail::mpi_takes_device_memory()) return;
  cudaIpcMemHandle_t handle{};
  CHECK(cudaIpcGetMemHandle(&handle, plait::detail::make_staging(space{}, 100, true).sent.get()) ==
        cudaSuccess);
}
#endif

}  // namespace
}  // namespace test
