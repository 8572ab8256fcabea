#include "testing.hpp"

namespace test {
namespace {

namespace boundary = plait::boundary;

template <class T, int Rank, bool Sided = std::same_as<T, double>>
void check_box(dice& rng, const index& shape, const index& radius, const axis_rules& rules) {
  CAPTURE(radius.front());
  CAPTURE(radius.back());
  CAPTURE(rules.back().kind);
  scattered<T, Rank> in(rng, shape);
  const dense expected = naive_box_sum(in.data, radius, rules);
  scattered<T, Rank> out(rng, expected.shape);
  if constexpr (Rank == 1) {
    out.view() = box_sum(in.view(), radius[0], boundary_for<1, Sided>(rules));
  } else if constexpr (Rank == 2) {
    out.view() = box_sum(in.view(), {radius[0], radius[1]}, boundary_for<2, Sided>(rules));
  } else {
    out.view() = box_sum(in.view(), {radius[0], radius[1], radius[2]}, boundary_for<3, Sided>(rules));
  }
  CHECK(out.now() == expected);
}

TEST_CASE("box_sum adds each cell's neighbours, with zeros outside") {
  const vector<int> v{1, 3, 4, 2, 8, 1, 2};
  CHECK(values_of(box_sum(v, 1)) == list({4, 8, 9, 14, 11, 11, 3}));
  CHECK(values_of(box_sum(v, 0)) == values_of(v));
  CHECK(values_of(box_sum(v, INT64_MAX)) == list({21, 21, 21, 21, 21, 21, 21}));
}

TEST_CASE_TEMPLATE("box_sum is right for any length, radius and boundary", T, int, double) {
  dice rng(20);
  const auto rules = [&] { return draw_rules<std::same_as<T, double>>(rng, 1); };
  for (int radius = 0; radius < 20; ++radius) check_box<T, 1>(rng, rng.shape({9000}), {radius}, rules());
  for (int round = 0; round < 40; ++round) check_box<T, 1>(rng, rng.shape({200}), rng.shape({400}), rules());
  for (int round = 0; round < 30; ++round)
    check_box<T, 1>(rng, rng.shape({20}), rng.shape({5000}), rng.rules(1));
  for (int round = 0; round < 4; ++round) check_box<T, 1>(rng, {2100}, {rng.between(1100, 2100)}, rules());
}

TEST_CASE("a radius may be longer than a block or than shared memory") {
  const std::int64_t n = 30'001;
  dice rng(21);
  scattered<int, 1> in(rng, index{n}), out(rng, index{n});
  std::vector<double> before{0};
  for (const double value : in.data.values) before.push_back(before.back() + value);
  for (const std::int64_t radius : {300, 1023, 2048, 2049, 9001, 29'999, 40'000}) {
    CAPTURE(radius);
    out.view() = box_sum(in.view(), radius);
    CHECK(out.now() == tabulate({n}, [&](const index& at) {
            return before[std::min(at[0] + radius + 1, n)] -
                   before[std::max<std::int64_t>(at[0] - radius, 0)];
          }));
  }
}

TEST_CASE("a radius of many periods takes no longer than one") {
  const vector<double> v{1, 2, 4};
  const std::int64_t turns = 1'000'000'000'000;
  CHECK(values_of(box_sum(v, 3 * turns, boundary::wrap)) == list({14e12 + 1, 14e12 + 2, 14e12 + 4}));
  CHECK(values_of(box_sum(v, turns, boundary::nearest)) == list({5e12 - 1, 5e12 + 2, 5e12 + 5}));
}

TEST_CASE("box_sum is right in two and three dimensions, for boxes small and large") {
  dice rng(22);
  for (int round = 0; round < 30; ++round) {
    check_box<float, 2>(rng, rng.shape({70, 200}), {rng.between(0, 4), rng.between(0, 5)}, rng.rules(2));
    check_box<float, 2>(rng, rng.shape({12, 12}), {rng.between(0, 40), rng.between(0, 40)}, rng.rules(2));
    check_box<float, 3>(rng, rng.shape({12, 12, 20}),
                        {rng.between(0, 2), rng.between(0, 2), rng.between(0, 2)}, rng.rules(3));
  }
  for (int round = 0; round < 8; ++round) {
    check_box<float, 2>(rng, {70, 5}, {rng.between(25, 33), 40}, {rng.rules(1)[0], {edge::wrap}});
    check_box<float, 2>(rng, rng.shape({9, 6}), {rng.between(300, 3000), rng.between(0, 1)}, rng.rules(2));
    check_box<float, 2>(rng, rng.shape({6, 9}), {0, rng.between(300, 3000)}, rng.rules(2));
    check_box<float, 3>(rng, {12, 4, 13}, {5, 5, 5}, {rng.rules(1)[0], {edge::reflect}, rng.rules(1)[0]});
  }
}

TEST_CASE("differential: box_sum over streamed planes, and with long windows down its columns") {
  dice rng(25);
  for (int round = 0; round < (is_device ? 60 : 10); ++round) {
    CAPTURE(round);
    const large_shared_memory gpu(round % 4 != 3);
    check_box<float, 3>(rng, {rng.between(1, 9), rng.between(26, 38), rng.between(50, 72)},
                        {rng.between(1, 2), round % 5, rng.between(0, 4)}, rng.rules(3));
    check_box<float, 2>(rng, {rng.between(30, 150), rng.between(1, 70)},
                        {rng.between(8, 60), rng.between(0, 2)}, rng.rules(2));
  }
}

TEST_CASE("the largest tiles of wide cells fit the shared memory that every GPU has") {
  dice rng(26);
  for (const std::int64_t radius : {8, 9, 12}) check_box<double, 2>(rng, {70, 70}, {radius, 4}, rng.rules(2));
}

TEST_CASE("a box that goes an axis at a time keeps the order of its axes' rules") {
  dice rng(27);
  for (int round = 0; round < 30; ++round)
    check_box<double, 2>(rng, rng.shape({36, 36}), {rng.between(14, 18), rng.between(12, 18)},
                         rng.sided_rules(2));
}

TEST_CASE("expressions fuse into both ends of box_sum") {
  dice rng(23);
  const index shape{5003};
  scattered<float, 1> a(rng, shape), b(rng, shape), c(rng, shape);
  const dense sums =
      naive_box_sum(tabulate(shape, [&](const index& at) { return a.data[at] * b.data[at]; }), {3}, {{}});
  const auto e = c.view() + box_sum(a.view() * b.view(), 3) / 2;
  CHECK(explain(c.view(), e).kernels() == 1);
  c.view() = e;
  CHECK(c.now() == tabulate(shape, [&](const index& at) { return c.data[at] + sums[at] / 2; }));
}

TEST_CASE("an infinity spoils only the windows that hold it") {
  for (const int radius : {1, 6, 200, 2500}) {
    dice rng(24);
    dense cells = tabulate({9000}, [](const index& /*at*/) { return 1.0; });
    cells.values[4500] = INFINITY;
    scattered<double, 1> in(rng, cells);
    CHECK(values_of(box_sum(in.view(), radius, boundary::nearest)) == tabulate({9000}, [&](const index& at) {
            return std::abs(at[0] - 4500) <= radius ? INFINITY : 2.0 * radius + 1;
          }));
  }
}

#ifndef PLAIT_TEST_EMULATED

TEST_CASE("narrow integers are summed in 32 bits") {
  const vector<std::uint8_t> v{200, 200, 200};
  static_assert(has_type<decltype(box_sum(v, 1)), std::uint32_t>);
  CHECK(values_of(box_sum(v, 1)) == list({400, 600, 400}));
}

TEST_CASE("box_sum may overwrite its input, be nested and be broadcast") {
  vector<int> v{1, 2, 3, 4};
  v = box_sum(v, 1);
  CHECK(values_of(v) == list({3, 6, 9, 7}));
  CHECK(values_of(box_sum(box_sum(v, 1), 1)) == list({27, 49, 56, 38}));
  v.view() = box_sum(vector<int>{5}, 1, boundary::nearest);
  CHECK(values_of(v) == list({15, 15, 15, 15}));
}

TEST_CASE("box_sum of nothing is empty") {
  CHECK(values_of(box_sum(vector<int>{}, 2, boundary::wrap)) == list({}));
}

TEST_CASE("a bad radius or boundary value throws") {
  const vector<int> v{1, 2};
  CHECK_THROWS_WITH_AS(box_sum(v, -1), "plait::box_sum: the radius -1 is negative", plait::value_error);
  CHECK_THROWS_AS(box_sum(v, INT64_MAX, boundary::wrap), plait::value_error);
  CHECK_THROWS_AS(box_sum(v, 1, boundary::constant(0.5)), plait::value_error);
}

#endif

}  // namespace
}  // namespace test
