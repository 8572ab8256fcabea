// Run by mpirun on 1 to 4 ranks. Each rank also computes the whole result alone, and compares its rows with that.

#include <plait/mpi.hpp>
#include <thread>

#include "testing.hpp"

namespace test {
namespace {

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
const world& all_ranks() {
  static const world started;
  return started;
}

/// Even, or cut at random places, which leaves some ranks few rows or none.
plait::mpi::split random_split(dice& rng, std::int64_t rows) {
  index cuts{0, rows};
  for (int k = 1; k < all_ranks().size; ++k)
    cuts.push_back(rng.one_in(3) ? rng.between(0, std::min<std::int64_t>(rows, 2)) : rng.between(0, rows));
  std::ranges::sort(cuts);
  if (rng.one_in(3)) return MPI_COMM_WORLD;
  return {MPI_COMM_WORLD, cuts[all_ranks().rank + 1] - cuts[all_ranks().rank]};
}

template <class T, int Rank>
void check_rows(const spread<T, Rank>& got, const array<T, Rank>& expected) {
  CHECK(values_of(got.local()) ==
        values_of(slice(expected, plait::range{got.first_row(), got.first_row() + got.local().extent(0)})));
}

TEST_CASE("an array before MPI_Init throws") {
  CHECK_THROWS_WITH_AS((spread<int, 1>::uninitialized(MPI_COMM_WORLD, 3)),
                       "plait::mpi: MPI_Init has not been called, or MPI_Finalize has", plait::error);
}

TEST_CASE("elementwise expressions and whole reductions are those of the whole array") {
  dice rng(110);
  for (int round = 0; round < 20; ++round) {
    const index shape = rng.shape({12, 5});
    const auto shares = random_split(rng, shape[0]);
    const auto numbers = floor(9 * plait::random_uniform<float>(round, shape[0], shape[1]));
    const matrix<float> whole = numbers;
    const vector<float> row = plait::iota<float>(shape[1]);
    const dense cells = values_of(whole);

    spread<float, 2> a(shares, numbers);
    const spread<float, 2> b = a * row - amax(a);
    a += b;
    check_rows(a, matrix<float>(whole + whole * row - static_cast<float>(std::ranges::max(cells.values))));
    a = numbers;
    const scalar<float> total = sum(a);
    CHECK(total.item() == total_of(cells.values));
    CHECK(argmax(a).item() == std::ranges::max_element(cells.values) - cells.values.begin());
    CHECK(var(a).item() == doctest::Approx(var(whole).item()));
    CHECK(reduce(a, 100.0F, cuda::std::plus<>{}).item() == 100 + total_of(cells.values));
  }
}

/// Its value depends on where and when it is, and on neighbours that differ on each side.
struct advected {
  PLAIT_FN float operator()(plait::window<float, 2, 1> u) const {
    return 0.5F * u(-2, 0) + 0.25F * u(1, 1) + 0.125F * u(2, -1) +
           static_cast<float>(u.index(0) % 5 + u.step() % 3);
  }
};

TEST_CASE(
    "stencils equal those of one process under every boundary, also where the halo is deeper than a slab") {
  dice rng(111);
  for (int round = 0; round < 60; ++round) {
    const index shape = rng.shape({60, 12}), taps = rng.shape({round % 4 == 0 ? 70 : 6, 3});
    const auto b = sided_boundary_for<2>(rng.sided_rules(2, true));
    const auto shares = random_split(rng, shape[0]);
    matrix<float> whole = plait::random_normal<float>(round, shape[0], shape[1]);
    const matrix<float> weights = plait::random_normal<float>(99, taps[0], taps[1]);
    spread<float, 2> a(shares, whole);

    check_rows(spread<float, 2>(correlate(a, weights, b)), matrix<float>(correlate(whole, weights, b)));
    // A GPU groups a box's terms by their place in its tile, so there it gets terms whose sums are exact.
    const auto twice = [&](const auto& e) {
      return box_sum(plait::stencil<2, 1>(where(is_device, floor(e), e), advected{}, b),
                     {taps[0], taps[1] - 1}, b);
    };
    check_rows(spread<float, 2>(twice(a)), matrix<float>(twice(whole)));
    a += plait::stencil<2, 1>(a, advected{}, b);
    whole += plait::stencil<2, 1>(whole, advected{}, b);
    check_rows(a, whole);
    const std::int64_t steps = rng.between(0, 14);
    a = plait::iterate<2, 1>(a, advected{}, steps, b);
    whole = plait::iterate<2, 1>(whole, advected{}, steps, b);
    check_rows(a, whole);
  }
}

#if PLAIT_TEST_WIDE
TEST_CASE("filters equal those of one process") {
  dice rng(115);
  for (int round = 0; round < 20; ++round) {
    const index shape = rng.shape({60, 12});
    const auto b = sided_boundary_for<2>(rng.sided_rules(2, true));
    const matrix<float> whole = plait::random_normal<float>(round, shape[0], shape[1]);
    const spread<float, 2> a(random_split(rng, shape[0]), whole);
    const auto check = [&](const auto& filter) {
      check_rows(spread<float, 2>(filter(a)), matrix<float>(filter(whole)));
    };
    check([&](const auto& e) { return gaussian_filter(e, {0.4 * round, 1}, b); });
    check([&](const auto& e) { return maximum_filter(e, {round, 2}, b) - plait::median_filter<1, 1>(e, b); });
  }
}
#endif

TEST_CASE("a tree of stencils is right in place or into a reduction") {
  dice rng(114);
  for (int round = 0; round < 40; ++round) {
    const index shape = rng.shape({60, 40});
    const auto inner = boundary_for<2>(rng.rules(2, true));
    const auto outer = rng.one_in(3) ? boundary_for<2>(rng.rules(2, true)) : inner;
    matrix<float> whole = floor(9 * plait::random_uniform<float>(round, shape[0], shape[1]));
    const matrix<float> ordinary = whole + 1;
    spread<float, 2> a(random_split(rng, shape[0]), whole);
    const auto tree = [&](const auto& e) {
      const auto first = plait::stencil<2, 1>(e, advected{}, inner);
      return box_sum(first + ordinary, 1, outer) - first;
    };
    const matrix<float> expected = tree(whole);
    if (expected.size() > 0) CHECK(argmax(tree(a)).item() == argmax(expected).item());
    a = tree(a);
    check_rows(a, expected);
  }
}

struct string_step {
  using cells = plait::window<int, 1>;
  PLAIT_FN cuda::std::tuple<int, int> operator()(cells now, cells before, cells weight) const {
    return {(now(-1) * weight(1) + now(1) - before(0)) % 1000, now(0)};
  }
};

TEST_CASE(
    "several fields evolve together under their own boundaries, and a read-only one may be a destination") {
  dice rng(112);
  for (int round = 0; round < 20; ++round) {
    const std::int64_t n = rng.between(1, 3000), steps = rng.between(1, 30);
    const axis_rules rules = round % 4 == 0 ? axis_rules{{edge::wrap}} : rng.sided_rules(1, true);
    const auto beside = [&] {
      return sided_boundary_for<1>(round % 8 == 0 ? axis_rules{{edge::odd, 1}} : rng.rules_beside(rules));
    };
    const auto b = plait::boundary::per_field(sided_boundary_for<1>(rules), beside(), beside());
    const auto shares = random_split(rng, n);
    vector<int> u = plait::iota<int>(n) % 7, v = u * u, w = u + 1;
    spread<int, 1> su(shares, u), sv(shares, v), sw(shares, w);
    const auto advance = [&](auto& x, auto& y, auto& z) {
      plait::tie(x, round % 2 == 0 ? y : z) = plait::iterate<1>(zip(x, y, z), string_step{}, steps, b);
    };
    advance(u, v, w);
    advance(su, sv, sw);
    check_rows(su, u);
    check_rows(sv, v);
    check_rows(sw, w);
  }
}

TEST_CASE("scatter and gather move whole arrays") {
  dice rng(113);
  const int last = all_ranks().size - 1;
  for (int round = 0; round < 10; ++round) {
    const std::int64_t rows = rng.between(0, 9);
    const plait::matrix<int, plait::host> whole = reshape(plait::iota<int>(3 * rows), rows, 3);
    auto a = spread<int, 2>::uninitialized(random_split(rng, rows), rows, 3);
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
  if (size > 1) {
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
  plait::detail::exchange<space> messages(*plait::detail::group::of(MPI_COMM_WORLD), 0);
  const vector<int> cells{1};
  messages.send(plait::detail::node_of(cells), all_ranks().size);
  CHECK_THROWS_WITH_AS(messages.start(), doctest::Contains("plait::mpi: MPI failed: "), plait::error);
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
  CHECK(cudaIpcGetMemHandle(&handle, plait::detail::staging_memory(space{}, 100).get()) == cudaSuccess);
}
#endif

}  // namespace
}  // namespace test
