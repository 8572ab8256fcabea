#include "sort.hpp"

namespace test {
namespace {

dense naive_update(dense cells, const dense& indices, const dense& values, int axis, bool adds) {
  const index strides = [&] {
    index all(cells.shape.size(), 1);
    for (std::size_t k = all.size() - 1; k > 0; --k) all[k - 1] = all[k] * cells.shape[k];
    return all;
  }();
  for_each_index(values.shape, [&](index at) {
    const double value = values[at];
    const auto given = static_cast<std::int64_t>(indices.values[at[axis]]);
    at[axis] = given < 0 ? given + cells.shape[axis] : given;
    if (at[axis] < 0 || at[axis] >= cells.shape[axis]) return;
    double& cell = cells.values[std::inner_product(at.begin(), at.end(), strides.begin(), std::int64_t{0})];
    cell = adds ? cell + value : value;
  });
  return cells;
}

template <class Trial>
void check_updates(Trial& t, std::int64_t count) {
  const int axis = t.axis();
  const int extent = static_cast<int>(t.shape[axis]);
  const int reach = t.rng.one_in(3) ? 1 : extent + 2;
  scattered<int, 1> indices(t.rng, t.rng.values({count}, -reach, reach));
  index shape = t.shape;
  shape[axis] = count;
  const auto values = t.draw(shape);
  for (const int form : {0, 1, 2}) {
    CAPTURE(form);
    auto out = t.destination(t.shape);
    if (form == 0) put(out.view(), indices.view(), values.view, axis);
    if (form == 1) add_at(out.view(), indices.view(), values.view, axis);
    if (form == 2) add_at(out.view(), indices.view(), values.view, axis - t.rank, plait::unordered);
    CHECK(out.now() == naive_update(out.data, indices.data, values.data, axis, form > 0));
  }
}

TEST_CASE("differential: put and add_at along any axis, with indices that repeat or are out of range") {
  for_each_trial(170, [](auto& t) { check_updates(t, t.rng.between(0, size_of(t.shape) > 2000 ? 6 : 200)); });
  run_trials<float, 1>(171, [](auto& t) { check_updates(t, t.rng.between(0, 4000)); });
}

/// The cells are too many for each thread to have sums, and the last case too many for each warp.
template <class T>
void check_sums_of_warps(dice& rng, int row_cells) {
  constexpr int most = 48 * 1024 / sizeof(T);
  for (const int cells : {most / 32 + row_cells, most / 3, most, most + row_cells}) {
    const int rows = cells / row_cells;
    for (const int reach : {0, 5, rows + 2}) {
      const std::int64_t count = rng.between(1, is_emulated ? 3000 / row_cells : 90'000);
      CAPTURE(cells);
      CAPTURE(reach);
      CAPTURE(count);
      scattered<T, 2> out(rng, index{rows, row_cells}), values(rng, index{count, row_cells});
      scattered<int, 1> indices(rng, rng.values({count}, -reach, reach));
      add_at(out.view(), indices.view(), values.view());
      CHECK(out.now() == naive_update(out.data, indices.data, values.data, 0, true));
    }
  }
}

TEST_CASE("updates are added into some thousands of cells, whether they all collide or none do") {
  dice rng(176);
  check_sums_of_warps<float>(rng, 1);
  check_sums_of_warps<float>(rng, 3);
  if constexpr (PLAIT_TEST_WIDE) check_sums_of_warps<double>(rng, 1);
}

TEST_CASE("rows of any length are added into few rows") {
  dice rng(177);
  const std::pair<int, int> shapes[] = {{64, 16}, {1, 1}, {7, 3}, {5, 129}, {63, 50}, {200, 9}, {384, 5}};
  for (const auto& [rows, row_cells] : shapes) {
    const std::int64_t count = rng.between(4 * rows, 4 * rows + (is_emulated ? 9000 : 300'000) / row_cells);
    CAPTURE(count);
    scattered<float, 2> out(rng, index{rows, row_cells}), values(rng, index{count, row_cells});
    scattered<int, 1> indices(rng, rng.values({count}, -rows - 1, rows + 1));
    add_at(out.view(), indices.view(), values.view());
    CHECK(out.now() == naive_update(out.data, indices.data, values.data, 0, true));
  }
}

TEST_CASE("many wide rows are added at indices" * doctest::skip(!is_device)) {
  dice rng(175);
  for (const int rows : {1500, 4000}) {
    scattered<float, 2> out(rng, index{rows, 701}), values(rng, index{2000, 701});
    scattered<int, 1> indices(rng, rng.values({2000}, -rows, rows + 9));
    add_at(out.view(), indices.view(), values.view());
    CHECK(out.now() == naive_update(out.data, indices.data, values.data, 0, true));
  }
}

TEST_CASE("indices may have any rank, and values broadcast") {
  vector<int> v{0, 0, 0};
  add_at(v, vector<int>{0, 2, 0, -1}, vector<int>{1, 2, 3, 4});
  CHECK(values_of(v) == list({4, 0, 6}));
  put(v, scalar<int>(1), 9);
  CHECK(values_of(v) == list({4, 9, 6}));

  matrix<float> m = plait::zeros<float>(2, 3);
  add_at(m, matrix<int>{{0, 2}, {2, 7}}, reshape(vector<float>{1, 10}, 2, 1, 1), 1);
  CHECK(values_of(m) == dense{{2, 3}, {1, 0, 2, 10, 0, 20}});
  put(reshape(transpose(m), 6), vector<int>{1, 2}, 5);
  CHECK(values_of(m) == dense{{2, 3}, {1, 5, 2, 5, 0, 20}});
  CHECK_THROWS_WITH_AS(put(m, vector<int>{0}, vector<float>{1, 2}),
                       "plait::put: shape (2,) does not broadcast to (1, 3)", plait::shape_error);
}

TEST_CASE("updates read the old values of their destination, and can be recorded") {
  vector<int> v{2, 0, 1};
  auto step = plait::record([&] { add_at(v, v % 3, v); });
  CHECK(values_of(v) == list({2, 0, 1}));
  step.run(2);  // by way of 2 1 3
  CHECK(values_of(v) == list({5, 2, 5}));
}

TEST_CASE("real sums at indices have the same bits in every run") {
  for (const int cells : {5, 5000, 13'000}) {
    const vector<int> indices = plait::cast<int>(plait::random_uniform<float>(1, 30'000) * cells);
    const vector<float> values = plait::random_normal<float>(2, 30'000);
    vector<float> first = plait::zeros<float>(cells), second = first;
    add_at(first, indices, values);
    add_at(second, indices, values);
    CHECK(values_of(first) == values_of(second));
  }
}

TEST_CASE("bins count what falls in them, however many they are") {
  dice rng(172);
  for (const int bins : {1, 256, 6144, 20'000, 70'000}) {
    scattered<int, 1> a(rng, rng.values({is_emulated ? 9001 : 200'001}, -2, bins + 1));
    dense counts{{bins}, std::vector(bins, 0.0)}, sums = counts;
    for (const double cell : a.data.values) {
      if (cell < 0 || cell >= bins) continue;
      counts.values[static_cast<std::size_t>(cell)] += 1;
      sums.values[static_cast<std::size_t>(cell)] += cell;
    }
    CHECK(values_of(bincount(a.view(), bins)) == counts);
    CHECK(values_of(bincount(a.view(), bins, a.view())) == sums);
    CHECK(values_of(histogram(a.view() + 0.5, bins, 0, bins)) == counts);
  }
  const auto large = plait::random_normal<float>(1, 8192, 8192);
  CHECK(plait::explain<space>(histogram(large * large, 256, 0, 9)).temporary_bytes() == 256 * 8);
}

TEST_CASE("a value on an edge goes by the edge as NumPy rounds it") {
  CHECK(values_of(histogram(vector<double>{1.0, 1.1, nan, inf}, 10, 0.9, 1.1)) ==
        list({0, 0, 0, 0, 0, 1, 0, 0, 0, 1}));
  CHECK(values_of(histogram(vector<double>{3, 3.5}, 2, 3, 3)) == list({0, 2}));
  CHECK(values_of(histogram(vector<double>{-1e308, 0, 1.5e308}, 2, -1.5e308, 1.5e308)) == list({1, 2}));
  CHECK_THROWS_AS(histogram(vector<double>{1}, 0, 0, 1), plait::value_error);
  CHECK_THROWS_AS(histogram(vector<double>{1}, 2, 1, 0), plait::value_error);
}

template <class T>
void check_edges(dice& rng, double low, double high) {
  const std::int64_t bins = rng.between(1, 300);
  std::vector<T> edges;
  for (std::int64_t k = 0; k <= bins; ++k) {
    const volatile double offset =
        static_cast<double>(k) * ((high - low) / static_cast<double>(bins));  // not fused
    edges.push_back(static_cast<T>(k == bins ? high : offset + low));
  }
  std::vector<T> cells;
  for (const T edge : edges)
    cells.insert(cells.end(), {std::nextafter(edge, static_cast<T>(-inf)), edge,
                               std::nextafter(edge, static_cast<T>(inf))});
  dense expected{{bins}, std::vector(bins, 0.0)};
  for (const T cell : cells) {
    if (cell >= edges.front() && cell <= edges.back())
      expected.values[std::upper_bound(edges.begin(), edges.end() - 1, cell) - edges.begin() - 1] += 1;
  }
  CHECK(values_of(histogram(plait::to_device<space>(plait::make_view(cells)), bins, low, high)) == expected);
}

TEST_CASE("values on and beside every edge are counted rightly, also where bins are as narrow as rounding") {
  dice rng(174);
  for (int round = 0; round < 60; ++round) {
    CAPTURE(round);
    const double low = static_cast<double>(rng.between(-999, 999)) / 7;
    check_edges<float>(rng, low, low + std::ldexp(1.1, static_cast<int>(rng.between(-14, 9))));
    check_edges<double>(rng, low, low + std::ldexp(1.1, static_cast<int>(rng.between(-42, 9))));
  }
}

/// Maps x -> a x + b modulo 251, as 256 a + b, one after the other. That is associative, but not commutative.
struct compose_maps {
  PLAIT_FN int operator()(int f, int g) const {
    return f / 256 * (g / 256) % 251 * 256 + (f % 256 * (g / 256) + g % 256) % 251;
  }
};

TEST_CASE("segments of any length are folded in order, and may overlap or be empty") {
  dice rng(173);
  for (const index& shape : std::vector<index>{{0, 2}, {31, 1}, {1024, 3}, {34'000, 1}}) {
    const int length = static_cast<int>(shape[0]);
    scattered<int, 2> cells(rng, rng.values(shape, 256, 250 * 256));
    scattered<int, 1> offsets(rng, rng.values({30}, -3, length + 3));
    const dense expected = map_lines(cells.data, 0, 29, [&](const std::vector<double>& own) {
      std::vector<double> folds;
      const auto offset = [&](int k) {
        return std::clamp(static_cast<int>(offsets.data.values[k]), 0, length);
      };
      for (int k = 0; k < 29; ++k)
        folds.push_back(
            std::accumulate(own.begin() + offset(k), own.begin() + std::max(offset(k), offset(k + 1)), 300,
                            [](int f, double g) { return compose_maps{}(f, static_cast<int>(g)); }));
      return folds;
    });
    CHECK(values_of(reduce_segments(cells.view(), offsets.view(), 300, compose_maps{})) == expected);
  }
}

}  // namespace
}  // namespace test
