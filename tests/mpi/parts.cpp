// Slices, reductions along axes, and cells at indices.

#include "ranks.hpp"
#include "sort.hpp"

namespace test {
namespace {

using plait::range;
using plait::whole;

/// The same small integers, on one rank and on all.
struct twin_cubes {
  index shape;
  array<float, 3> one;
  spread<float, 3> all;

  twin_cubes(dice& rng, int seed)
      : shape(rng.shape({9, 7, 11})),
        one(floor(9 * plait::random_uniform<float>(seed, shape[0], shape[1], shape[2]))),
        all(random_split(rng, shape), one) {}

  template <class Change>
  void check_after(const Change& change) {
    change(one);
    change(all);
    check_block(all, one);
  }
};

TEST_CASE("a reduction along axes goes to an ordinary array or a distributed one, or back over its input") {
  dice rng(121);
  for (int round = 0; round < 24; ++round) {
    twin_cubes u(rng, round);
    const dense cells = values_of(u.one);
    const std::int64_t axis = rng.between(0, 2), other = (axis + rng.between(1, 2)) % 3;
    const dense sums = naive_reduce(cells, {axis}, total_of);
    CHECK(values_of(sum(u.all, axis)).values == sums.values);
    const spread<float, 2> kept = sum(u.all, axis);
    CHECK(sum(kept).item() == total_of(cells.values));
    CHECK(values_of(gather(kept)).values == (all_ranks().rank == 0 ? sums.values : std::vector<double>()));

    const auto first_greatest = [](const std::vector<double>& line) {
      return static_cast<double>(std::ranges::max_element(line) - line.begin());
    };
    CHECK(values_of(argmax(u.all, plait::axes{axis, other})).values ==
          naive_reduce(cells, {std::min(axis, other), std::max(axis, other)}, first_greatest).values);
    u.check_after([&](auto& a) { a = a * amax(a, other, plait::keepdims) - sum(a, 0); });
  }
}

TEST_CASE("equal reductions, and siblings, are one collective") {
  const spread<float, 2> a(all_blocks(), reshape(plait::iota<float>(48), 6, 8));
  scalar<float> result;
  const traffic one = traffic_of([&] { result = sum(a); });
  CHECK(traffic_of([&] { result = sum(a) * sum(a); }).bytes == one.bytes);
  CHECK(traffic_of([&] { result = sum(a) + amax(a) * amin(a + 1); }).messages == one.messages);
  CHECK(result.item() == 1128 + 47);
  CHECK(traffic_of([&] { result = sum(a - amax(a)); }).messages == 2 * one.messages);
  CHECK(one.messages <= std::bit_width(static_cast<unsigned>(all_ranks().size)));
}

TEST_CASE("a slice is read and written wherever its cells lie") {
  dice rng(122);
  for (int round = 0; round < 24; ++round) {
    twin_cubes u(rng, round);
    const auto any_index = [&](int axis) { return rng.between(-u.shape[axis], u.shape[axis] - 1); };
    const auto any_range = [&](int axis) {
      return range{any_index(axis), plait::none, std::array{1, 2, 3, -1, -2}.at(rng.between(0, 4))};
    };
    const std::int64_t i = any_index(0), j = any_index(1), other = any_index(1), k = any_index(2);
    const range down = any_range(0), across = any_range(2);
    CHECK(u.all.at(i, j, k) == u.one.at(i, j, k));
    CHECK(values_of(slice(u.all, down, j, across)) == values_of(slice(u.one, down, j, across)));
    CHECK(sum(slice(u.all, down, j)).item() == total_of(values_of(slice(u.one, down, j)).values));
    u.check_after([&](auto& a) { slice(a, down, j, across) = 2 * slice(a, down, other, across); });
    u.check_after([&](auto& a) { slice(a, whole, whole, range{1}) = slice(a, whole, whole, range{0, -1}); });
    u.check_after([&](auto& a) { a = flip(a, 0) - slice(a, i); });
    u.check_after([&](auto& a) { slice(a, i, j, k) += 5; });
    u.check_after([&](auto& a) { slice(a, whole, j) = plait::iota<float>(u.shape[2]); });

    const spread<float, 2> face = transpose(slice(u.all, down, j));
    check_block(spread<float, 2>(box_sum(face, 1)),
                naive_box_sum(values_of(transpose(slice(u.one, down, j))), {1, 1}, {{}, {}}));
  }
}

TEST_CASE("arrays that are cut at the same places mix, however they came to be") {
  const int rows = 2 * all_ranks().size;
  const spread<float, 1> fine(MPI_COMM_WORLD, plait::iota<float>(2 * rows));
  spread<float, 1> coarse = slice(fine, range{0, plait::none, 2}),
                   made(MPI_COMM_WORLD, plait::iota<float>(rows));
  made += coarse;
  tie(made, coarse) = zip(made - coarse, made + coarse);
  CHECK(all_of(made == plait::iota<float>(rows) && coarse == 5 * made).item());
}

TEST_CASE("take, put and add_at go by indices of the whole array, along an axis or flattened") {
  dice rng(123);
  for (int round = 0; round < 16; ++round) {
    twin_cubes u(rng, round);
    const std::int64_t axis = rng.between(0, 2);
    const auto any_indices = [&](std::int64_t extent) {
      return vector<int>(
          scattered<int, 1>(rng, rng.values({7}, static_cast<int>(-extent - 1), static_cast<int>(extent)))
              .view());
    };
    const vector<int> lines = any_indices(u.shape[axis]), points = any_indices(size_of(u.shape));
    const array<float, 3> taken = take(u.one, lines, axis);
    CHECK(values_of(take(u.all, lines, axis)) == values_of(taken));
    CHECK(values_of(take(reshape(u.all, -1), points, 0)) == values_of(take(reshape(u.one, -1), points, 0)));
    u.check_after([&](auto& a) { add_at(a, lines, taken, axis); });
    u.check_after([&](auto& a) { put(reshape(a, -1), points, plait::iota<float>(7)); });
  }
}

}  // namespace
}  // namespace test
