#include "testing.hpp"

namespace test {
namespace {

TEST_CASE("generators give NumPy's values") {
  CHECK(values_of(plait::zeros<int>(1, 2)) == dense{{1, 2}, {0, 0}});
  CHECK(values_of(plait::ones<int>(plait::eye<int>(1).shape())) == dense{{1, 1}, {1}});
  CHECK(values_of(plait::full(2.5, 2)) == list({2.5, 2.5}));
  CHECK(values_of(plait::iota<float>(3U)) == list({0, 1, 2}));
  CHECK(values_of(plait::eye<int>(2)) == dense{{2, 2}, {1, 0, 0, 1}});
  CHECK(values_of(plait::linspace<double>(1, 2, 5)) == list({1, 1.25, 1.5, 1.75, 2}));
  CHECK(values_of(plait::linspace<double>(3, 4, 1)) == list({3}));
  CHECK(plait::linspace<double>(0, 0.3, 50).at<space>(-1) == 0.3);
  CHECK_THROWS_AS(plait::iota<int>(-1), plait::shape_error);
}

TEST_CASE("generate passes each index to its function, also under a broadcast") {
  const auto digits =
      plait::generate([] PLAIT_FN(std::int64_t i, std::int64_t j) { return 100 * i + j; }, 7, 1);
  CHECK(values_of(digits + plait::iota<int>(41)) ==
        tabulate({7, 41}, [](const index& at) { return 100 * at[0] + at[1]; }));
}

TEST_CASE("random_uniform is SplitMix64, whose published outputs for seed 0 are these") {
  const std::uint64_t outputs[] = {0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f};
  CHECK(values_of(plait::random_uniform<double>(0, 3)) ==
        tabulate({3}, [&](const index& at) { return static_cast<double>(outputs[at[0]] >> 11U) * 0x1p-53; }));
}

TEST_CASE("random values depend only on the seed and the position") {
  const auto r = plait::random_uniform<float>(7, 30, 50);
  const dense all = values_of(r);
  CHECK(all == values_of(plait::matrix<float, plait::host>(r)));
  CHECK(values_of(slice(r, plait::range{3, 30, 4}, 9)) ==
        tabulate({7}, [&](const index& at) { return all[{3 + 4 * at[0], 9}]; }));
  CHECK(all.values != values_of(plait::random_uniform<float>(8, 30, 50)).values);
}

double moment(const dense& sample, int power) {
  double total = 0;
  for (const double x : sample.values) total += std::pow(x, power);
  return total / static_cast<double>(sample.values.size());
}

TEST_CASE("random values have the right moments") {
  const dense uniform = values_of(plait::random_uniform<float>(1, 400, 500));
  CHECK(std::abs(moment(uniform, 1) - 0.5) < 0.003);
  CHECK(std::abs(moment(uniform, 2) - 1.0 / 3) < 0.003);
  CHECK(std::ranges::max(uniform.values) < 1);
  const dense normal = values_of(plait::random_normal<float>(1, 400, 500));
  CHECK(std::abs(moment(normal, 1)) < 0.01);
  CHECK(std::abs(moment(normal, 2) - 1) < 0.015);
  CHECK(std::abs(moment(normal, 4) - 3) < 0.1);
}

TEST_CASE("linspace reaches across the whole range, and takes steps too small for a double") {
  CHECK(values_of(plait::linspace<double>(-1.7e308, 1.7e308, 3)) == list({-1.7e308, 0, 1.7e308}));
  CHECK(values_of(plait::linspace<double>(1.7e308, -1.7e308, 2)) == list({1.7e308, -1.7e308}));
  CHECK(values_of(plait::linspace<double>(0, 0x1p-1074, 6)) ==
        list({0, 0, 0, 0x1p-1074, 0x1p-1074, 0x1p-1074}));
}

TEST_CASE("a random value is the same alone and inside an expression") {
  const auto noise = plait::random_normal<float>(1, 1000);
  const vector<float> stored = noise;
  CHECK(values_of(noise + 1) == values_of(stored + 1));
}

TEST_CASE("extents may be in braces, or those of another expression") {
  const auto like = full_like(matrix<std::int8_t>::uninitialized({1, 2}), 7);
  static_assert(std::same_as<decltype(plait::eval<plait::host>(like)), matrix<std::int8_t>>);
  CHECK(values_of(like + ones_like(like) + zeros_like(like) + plait::zeros<float>({2, 1})) ==
        dense{{2, 2}, {8, 8, 8, 8}});
  CHECK_THROWS_AS(full_like(like, 300), plait::value_error);
}

TEST_CASE("arange counts exactly, and refuses what has no end or does not fit") {
  CHECK(plait::to_vector<space>(plait::arange<std::int64_t>(INT64_MAX, INT64_MIN, -INT64_MAX)) ==
        std::vector<std::int64_t>{INT64_MAX, 0, -INT64_MAX});
  CHECK(values_of(plait::arange<double>(1, 1.3, 0.1)) ==
        list({1, 1.1, 1.2000000000000002, 1.3000000000000003}));
  CHECK_THROWS_AS(plait::arange<int>(0, 1, 0), plait::value_error);
  CHECK_THROWS_AS(plait::arange<float>(0, inf), plait::value_error);
  CHECK_THROWS_AS(plait::arange<std::uint8_t>(250, 260), plait::value_error);
}

}  // namespace
}  // namespace test
