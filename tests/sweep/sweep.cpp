#include "differential.hpp"

namespace test {
namespace {

/// Neither associative nor commutative, and it stays in range.
struct hash_step {
  PLAIT_FN int operator()(int carry, float x) const { return (3 * carry + static_cast<int>(x)) % 101; }
};

/// `first` has extent 1 along the axis.
dense naive_sweep(const dense& cells, const dense& first, std::int64_t axis, bool is_backwards) {
  dense result = cells;
  const std::int64_t n = cells.shape[axis],
                     stride = size_of(index(cells.shape.begin() + axis + 1, cells.shape.end()));
  for (std::int64_t line = 0; n > 0 && line < size_of(cells.shape) / n; ++line) {
    double carry = first.values[line];
    for (std::int64_t i = 0; i < n; ++i) {
      double& cell =
          result.values[(line / stride * n + (is_backwards ? n - 1 - i : i)) * stride + line % stride];
      cell = carry = std::fmod(3 * carry + cell, 101);
    }
  }
  return result;
}

TEST_CASE("differential: a sweep along any axis, either way, from a carry for each line") {
  run_trials<float, 3>(150, [](trial<float, 3>& t) {
    const int axis = t.axis();
    index across = t.shape;
    across.erase(across.begin() + axis);
    scattered<int, 2> first(t.rng, across);
    const auto a = t.draw(), b = t.draw();
    // Flipping another axis twice changes nothing, if the carries are flipped too.
    const int turned = t.rng.one_in(2) ? axis : t.axis();
    scattered<int, 2> given(t.rng, tabulate(across, [&](index at) {
                              const int k = turned < axis ? turned : turned - 1;
                              if (turned != axis) at[k] = across[k] - 1 - at[k];
                              return first.data[at];
                            }));
    const auto e = b.view + flip(sweep(flip(a.view, turned), given.view(), hash_step{}, axis - 3), turned);
    const dense swept = naive_sweep(a.data, first.data, axis, turned == axis);
    t.check(e, tabulate(t.shape, [&](const index& at) { return b.data[at] + swept[at]; }));
    CHECK(explain(e).kernels() == (e.size() > 0 ? 1 : 0));
  });
}

TEST_CASE("a sweep of many lines, long and short, runs in place") {
  dice rng(151);
  for (const index& shape : std::vector<index>{{140'000, 2}, {3, 9000}, {600, 70}, {1, 5000}}) {
    for (const int axis : {0, 1}) {
      scattered<float, 2> a(rng, shape);
      const auto e = sweep(a.view(), 5, hash_step{}, axis);
      CHECK(explain(a.view(), e).temporary_bytes() == 0);
      a.view() = e;
      CHECK(a.now() == naive_sweep(a.data, {{}, std::vector(140'000, 5.0)}, axis, false));
    }
  }
}

struct recurrence {
  PLAIT_FN cuda::std::tuple<double, std::int8_t> operator()(
      const cuda::std::tuple<double, std::int8_t>& carry, float factor, std::int16_t term) const {
    return {cuda::std::get<0>(carry) * factor + term, static_cast<std::int8_t>(cuda::std::get<1>(carry) + 1)};
  }
};

TEST_CASE("a sweep may take several fields and carry several") {
  const vector<float> factors{2, 3, 0.5};
  const vector<std::int16_t> terms{1, 0, -4};
  vector<double> values = factors;
  vector<int> counts = terms;
  tie(values, counts) = sweep(zip(factors, terms), std::tuple{1, 10}, recurrence{}, 0);
  CHECK(values_of(values) == list({3, 9, 0.5}));
  CHECK(values_of(counts) == list({11, 12, 13}));
}

#ifndef PLAIT_TEST_EMULATED

struct doubling {
  template <class Carry, class T>
  PLAIT_FN auto operator()(Carry carry, T x) const {
    return 2 * carry + x;
  }
};

TEST_CASE("a sweep goes in order, and a number that starts it takes the cells' type") {
  const vector<float> v{1, 2, 3};
  static_assert(has_type<decltype(sweep(v, 1.0, doubling{}, 0)), float>);
  CHECK(values_of(sweep(v, 1, doubling{}, 0)) == list({3, 8, 19}));
  CHECK(values_of(slice(flip(sweep(flip(v, 0), 1, doubling{}, 0), 0), plait::range{1, 2})) == list({12}));

  const vector<float> longer{1, 2, 3, 4, 5, 6};
  const auto backwards = flip(sweep(flip(longer, 0), 1, doubling{}, 0), 0);
  CHECK(values_of(slice(backwards, plait::range{2, 5, 2})) == list({95, 21}));
  CHECK(values_of(slice(backwards, plait::range{5, 2, -1})) == list({8, 21, 46}));
}

TEST_CASE("the first carries may be part of the destination, and must fit the other axes") {
  matrix<float> m{{1, 2}, {3, 4}};
  m = sweep(m, slice(m, 1), doubling{}, 1);
  CHECK(values_of(m) == dense{{2, 2}, {7, 16, 11, 26}});
  CHECK_THROWS_WITH_AS(sweep(m, vector<float>{1, 2, 3}, doubling{}, 0),
                       "plait::sweep: shape (3,) does not broadcast to (2,)", plait::shape_error);
  CHECK_THROWS_AS(sweep(m, 0, doubling{}, 2), plait::index_error);
}

#endif

}  // namespace
}  // namespace test
