#include "sort.hpp"

namespace test {
namespace {

using line = std::vector<double>;

dense ordered(const dense& cells, int axis, bool is_descending, std::int64_t count) {
  return map_lines(cells, axis, count, [&](const line& own) { return naive_order(own, is_descending); });
}

dense sorted(const dense& cells, int axis, bool is_descending, std::int64_t count) {
  return map_lines(cells, axis, count, [&](const line& own) {
    line result = naive_order(own, is_descending);
    for (double& cell : result) cell = own[static_cast<std::size_t>(cell)];
    return result;
  });
}

dense quantiles(const dense& cells, int axis, double q) {
  return map_lines(sorted(cells, axis, false, cells.shape[axis]), axis, 1, [&](const line& own) {
    if (own.empty() || std::isnan(own.back())) return line{nan};
    const double place = q * static_cast<double>(own.size() - 1);
    return line{std::lerp(own[static_cast<std::size_t>(place)],
                          own[static_cast<std::size_t>(std::ceil(place))], place - std::floor(place))};
  });
}

/// With many ties, and some zeros and NaNs of each sign.
dense hard_values(dice& rng, const index& shape, bool has_nan) {
  dense cells = rng.values(shape, -500, 500);
  for (double& cell : cells.values) {
    if (rng.one_in(20)) cell = std::copysign(has_nan && rng.one_in(2) ? nan : 0.0, cell);
  }
  return cells;
}

template <class T, int Rank>
void check_top(const plait::view<T, Rank, space>& a, const dense& cells, std::int64_t k, int axis) {
  array<T, Rank> values;
  array<std::int64_t, Rank> indices;
  tie(values, indices) = top_k(a, k, axis);
  CHECK(values_of(values) == sorted(cells, axis, true, k));
  CHECK(values_of(indices) == ordered(cells, axis, true, k));
}

TEST_CASE("differential: sorts, leading cells and quantiles along any axis") {
  for_each_trial(160, [](auto& t) {
    const int axis = t.axis();
    const auto a = t.draw(t.shape, -40, 40);
    const std::int64_t n = t.shape[axis];
    t.check(sort(a.view, axis), sorted(a.data, axis, false, n));
    t.check(argsort(a.view, axis - t.rank, plait::descending), ordered(a.data, axis, true, n));
    check_top(a.view, a.data, t.rng.between(0, t.rng.one_in(2) ? n : std::min<std::int64_t>(n, 9)), axis);
    const double q = static_cast<double>(t.rng.between(0, 4)) / 4;
    t.check(quantile(a.view, q, axis, plait::keepdims), quantiles(a.data, axis, q));
  });
}

TEST_CASE("lines of every kind of length are sorted stably, also in place") {
  dice rng(161);
  std::vector<index> shapes{{2, 8704}, {2, 8705}, {1, 26'200}, {1, 263'000}};
  for (const std::int64_t length : {1, 2, 3, 8, 9, 17, 18, 32, 35, 103, 300, 1001, 2200})
    shapes.push_back({5000 / length, length});
  if (is_device) shapes.insert(shapes.end(), {{3, 600'001}, {2, 4'200'000}});
  for (const index& shape : shapes) {
    CAPTURE(shape[1]);
    const dense cells = hard_values(rng, shape, true);
    scattered<float, 2> a(cells, layout{{shape[1], 1}, 0, size_of(shape)});
    const dense expected = sorted(cells, 1, false, shape[1]);
    const auto signs = [](dense zeros) {
      for (double& cell : zeros.values) cell = cell == 0 && std::signbit(cell) ? 1 : 0;
      return zeros;
    };
    const dense got = values_of(matrix<float>(sort(a.view())));
    CHECK(got == expected);
    CHECK(signs(got) == signs(expected));
    CHECK(values_of(argsort(a.view(), -1, plait::descending)) == ordered(cells, 1, true, shape[1]));
    a.view() = sort(a.view());
    CHECK(a.now() == expected);
  }
}

TEST_CASE("columns of every kind of length are sorted") {
  dice rng(164);
  for (const index& shape :
       std::vector<index>{{3, 700}, {32, 70}, {100, 23}, {500, 17}, {1088, 9}, {1089, 3}}) {
    CAPTURE(shape[0]);
    scattered<float, 2> a(hard_values(rng, shape, true), layout{{shape[1], 1}, 0, size_of(shape)});
    CHECK(values_of(sort(a.view(), 0)) == sorted(a.data, 0, false, shape[0]));
    check_top(a.view(), a.data, 3, 0);
  }
}

TEST_CASE("leading cells and quantiles of long lines are selected, with no temporary of the input") {
  dice rng(162);
  for (const index& shape : std::vector<index>{{3, 1024}, {2, 8191}, {2, 12'001}, {1, 40'003}}) {
    for (const int spread : {0, 3, 500, 1'000'000}) {
      CAPTURE(shape[1]);
      CAPTURE(spread);
      scattered<float, 2> a(
          rng, spread == 500 ? hard_values(rng, shape, true) : rng.values(shape, -spread, spread));
      for (const std::int64_t k : {1, 8, 256}) check_top(a.view(), a.data, k, 1);
      for (const double q : {0.0, 0.5, 1.0})
        CHECK(values_of(quantile(a.view(), q, 1, plait::keepdims)) == quantiles(a.data, 1, q));
    }
  }
  const auto large = plait::random_normal<float>(1, 1 << 26);
  CHECK(plait::explain<space>(top_k(abs(large), 5)).temporary_bytes() < 1 << 20);
}

template <class T>
void check_type(dice& rng, int low, int high) {
  for (const index& shape : std::vector<index>{{40, 7}, {2, 1500}, {1, 12'000}}) {
    scattered<T, 2> a(rng, rng.values(shape, low, high));
    CHECK(values_of(sort(a.view(), plait::descending)) == sorted(a.data, 1, true, shape[1]));
    CHECK(values_of(median(a.view(), 1, plait::keepdims)) == quantiles(a.data, 1, 0.5));
    check_top(a.view(), a.data, 5, 1);
  }
}

TEST_CASE("narrow, unsigned and wide types have their own order") {
  dice rng(163);
  check_type<std::int8_t>(rng, -128, 127);
#if PLAIT_TEST_WIDE
  check_type<bool>(rng, 0, 1);
  check_type<std::uint64_t>(rng, 0, 1'000'000);
#if PLAIT_HAS_CUDA_RUNTIME
  check_type<__half>(rng, -200, 200);
#endif
#endif
}

TEST_CASE("NaN sorts last whatever its sign and the direction") {
  const vector<float> v{2, -NAN, -INFINITY, 1};
  CHECK(values_of(sort(v)) == list({-inf, 1, 2, nan}));
  CHECK(values_of(sort(v, plait::descending) + 1) == list({3, 2, -inf, nan}));
  CHECK(std::isnan(median(v).item()));
}

TEST_CASE("the mean of two middles stays in range") {
  CHECK(median(vector<float>{3e38F, 3e38F, 3.2e38F, 3.2e38F}).item() == doctest::Approx(3.1e38));
  CHECK(quantile(vector<double>{-1.6e308, 1.6e308}, 0.25).item() == doctest::Approx(-0.8e308));
#if PLAIT_HAS_CUDA_RUNTIME
  CHECK(values_of(median(vector<__half>{49984.0F, 50048.0F})).values.at(0) == 50016);
#endif
}

TEST_CASE("a slice of a sort takes only its own lines") {
  const auto huge =
      plait::generate([] PLAIT_FN(std::int64_t i, std::int64_t j) { return (i - j) % 7; }, 1'000'000'000, 4);
  CHECK(values_of(slice(sort(huge), 8)) == list({0, 1, 5, 6}));
}

TEST_CASE("what cannot be sorted is refused") {
  const matrix<float> m{{1, 2, 3}};
  CHECK_THROWS_WITH_AS(top_k(m, 4), "plait::top_k: axis 1 of shape (1, 3) has no 4 greatest cells",
                       plait::value_error);
  CHECK_THROWS_AS(quantile(m, 1.5), plait::value_error);
  CHECK_THROWS_AS(quantile(m, nan), plait::value_error);
  CHECK_THROWS_AS(sort(m, 2), plait::index_error);
}

}  // namespace
}  // namespace test
