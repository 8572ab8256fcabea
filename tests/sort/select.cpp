#include "sort.hpp"

namespace test {
namespace {

TEST_CASE("differential: extract keeps row-major order") {
  for_each_trial(180, [](auto& t) {
    const auto a = t.draw(), b = t.draw();
    dense expected;
    for_each_index(t.shape, [&](const index& at) {
      if (a.data[at] > 1) expected.values.push_back(a.data[at] * b.data[at]);
    });
    expected.shape = {std::ssize(expected.values)};
    CHECK(values_of(extract(a.view > 1, a.view * b.view)) == expected);
  });
}

TEST_CASE("a mask may be strided, long or staged") {
  const matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  CHECK(values_of(extract(transpose(m) > 1, transpose(m))) == list({4, 2, 5, 3, 6}));
  CHECK(values_of(extract(m > mean(m), m)) == list({4, 5, 6}));
  const auto thirds = plait::flatnonzero<space>(plait::iota<int>(200'000) % 3 == 1);
  CHECK(values_of(thirds) == tabulate({66'667}, [](const index& at) { return 3 * at[0] + 1; }));
}

TEST_CASE("values that are equal with other bits are one") {
  const auto [values, counts] = unique_counts(vector<float>{NAN, 0, -0.0F, 1, -NAN});
  CHECK(values_of(values) == list({0, 1, nan}));
  CHECK(values_of(counts) == list({2, 1, 2}));
}

TEST_CASE("a selection that does not fit, or is recorded, is refused") {
  const vector<int> v{1, 2, 3};
  CHECK_THROWS_AS(extract(vector<int>{1}, v), plait::shape_error);
  CHECK_THROWS_AS(compress(vector<int>{1}, v, 0), plait::shape_error);
  CHECK_THROWS_AS(repeat(v, v - 2, 0), plait::value_error);
  CHECK_THROWS_WITH_AS(plait::record([&] { extract(v, v); }),
                       "plait::extract: a shape that depends on the data cannot be recorded",
                       plait::value_error);
}

}  // namespace
}  // namespace test
