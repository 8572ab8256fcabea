#include "testing.hpp"

namespace test {
namespace {

namespace boundary = plait::boundary;

template <class T, int Rank, bool Sided = std::same_as<T, double>>
void check_correlate(dice& rng, const index& shape, const index& window, bool in_place = false) {
  const axis_rules rules = draw_rules<Sided>(rng, Rank, in_place);
  CAPTURE(window.front());
  CAPTURE(window.back());
  scattered<T, Rank> in(rng, shape), weights(rng, rng.values(window, -3, 3));
  const dense expected = naive_correlate(in.data, weights.data, rules);
  scattered<T, Rank> out(rng, expected.shape);
  auto& destination = in_place ? in : out;
  destination.view() = correlate(in.view(), weights.view(), boundary_for<Rank, Sided>(rules));
  CHECK(destination.now() == expected);
}

TEST_CASE_TEMPLATE("1-D weights may have any length", T, float, double) {
  dice rng(60);
  for (int width = 1; width < 24; ++width) check_correlate<T, 1>(rng, rng.shape({9000}), {width});
  for (int round = 0; round < 12; ++round)
    check_correlate<T, 1>(rng, rng.shape({60}), rng.shape({std::same_as<T, float> ? 20'000 : 2000}));
}

TEST_CASE_TEMPLATE("2-D weights may be odd, even, oblong, or larger than the array or shared memory", T, int,
                   complex128) {
  dice rng(61);
  for (int round = 0; round < 40; ++round)
    check_correlate<T, 2>(rng, rng.shape({50, 170}), rng.shape({7, 11}));
  for (int round = 0; round < 10; ++round)
    check_correlate<T, 2>(rng, rng.shape({9, 9}), rng.shape({130, 130}));
}

TEST_CASE("3-D weights work too") {
  dice rng(62);
  for (int round = 0; round < 20; ++round)
    check_correlate<float, 3>(rng, rng.shape({12, 20, 40}), rng.shape({4, 4, 6}));
  for (int round = 0; round < 5; ++round) check_correlate<float, 3>(rng, rng.shape({4, 4, 5}), {23, 21, 19});
}

TEST_CASE_TEMPLATE("differential: odd 3-D weights over streamed planes, also in place", T, float, double) {
  dice rng(66);
  for (int round = 0; round < (is_device ? 100 : 14); ++round) {
    CAPTURE(round);
    const large_shared_memory gpu(round % 4 != 3);
    const index shape{round % 7 == 0 ? 70 : rng.between(1, 9), rng.between(26, 38), rng.between(50, 72)};
    const index window =
        round % 7 == 0 ? index{3, 3, 3}
                       : index{2 * rng.between(1, 2) + 1, 2 * (round % 5) + 1, 2 * rng.between(0, 4) + 1};
    check_correlate<T, 3>(rng, shape, window, round % 7 == 0 || rng.one_in(3));
  }
}

TEST_CASE("an 8-bit image is filtered with its channels interleaved") {
  dice rng(67);
  for (int round = 0; round < (is_device ? 100 : 24); ++round) {
    CAPTURE(round);
    const index shape{rng.between(1, 70), rng.one_in(3) ? rng.between(5, 9) : 4 * rng.between(20, 70),
                      rng.between(1, 4)};
    const axis_rules rules = rng.sided_rules(3, round % 2 == 0);
    const dense cells = rng.values(shape, 0, 20);
    scattered<std::uint8_t, 3> in(rng, cells);
    scattered<float, 3> weights(rng,
                                rng.values(round % 3 == 0 ? index{3, 3, 1} : rng.shape({5, 8, 1}), -1, 3));
    const dense sums = naive_correlate(cells, weights.data, rules);
    plait::array<std::uint8_t, 3, space> image = in.view();
    image = plait::cast<std::uint8_t>(correlate(image, weights.view(), sided_boundary_for<3>(rules)));
    CHECK(values_of(image) ==
          tabulate(sums.shape, [&](const index& at) { return std::clamp(sums[at], 0.0, 255.0); }));
  }
}

TEST_CASE("weights of extent 1 keep interleaved channels apart") {
  dice rng(65);
  for (int channels = 1; channels < 10; ++channels) {
    check_correlate<float, 3>(rng, {rng.between(1, 40), rng.between(1, 150), channels}, rng.shape({4, 5, 1}));
  }
}

TEST_CASE("weights may live in the other space, however many they are") {
  dice rng(63);
  for (const int width : {1, 4, 512, 513}) {
    scattered<float, 1> in(rng, index{300}), weights(rng, index{width});
    const dense expected = naive_correlate(in.data, weights.data, {{}});
    const auto on_host = to_host(weights.view());
    CHECK(values_of(correlate(in.view(), on_host)) == expected);
    CHECK(values_of(correlate(to_host(in.view()), weights.view())) == expected);
    if (width <= 512) CHECK(explain(correlate(in.view(), on_host)).temporary_bytes() == 0);
  }
}

TEST_CASE("a NaN reaches only the windows that hold it") {
  dice rng(64);
  dense cells = rng.values({40});
  cells.values[20] = NAN;
  for (int width = 1; width < 10; ++width) {
    scattered<float, 1> in(rng, cells), weights(rng, rng.values({width}, 1, 3));
    CHECK(values_of(correlate(in.view(), weights.view())) == naive_correlate(cells, weights.data, {{}}));
  }
}

#ifndef PLAIT_TEST_EMULATED

TEST_CASE("each boundary has SciPy's meaning") {
  const vector<float> v{1, 2, 3, 4};
  const vector<float> digits{1, 10, 100, 1000, 10'000};
  const auto first = [&](auto rule) { return to_vector(correlate(v, digits, rule)).at(0); };
  CHECK(first(boundary::zero) == 32'100);
  CHECK(first(boundary::constant(7)) == 32'177);
  CHECK(first(boundary::nearest) == 32'111);
  CHECK(first(boundary::wrap) == 32'143);
  CHECK(first(boundary::reflect) == 32'112);
  CHECK(first(boundary::mirror) == 32'123);
  CHECK(first(boundary::fixed) == 1);
  CHECK(correlate(v, digits, boundary::valid).size() == 0);
}

TEST_CASE("even weights are centred as in SciPy") {
  const vector<float> v{1, 2, 3, 4};
  const vector<float> w{1, 10};
  CHECK(values_of(correlate(v, w)) == list({10, 21, 32, 43}));
  CHECK(values_of(convolve(v, w)) == list({12, 23, 34, 40}));
}

TEST_CASE("integer data with real weights is not truncated") {
  CHECK(values_of(correlate(vector<int>{1, 2, 4}, vector<double>{0.25, 0.5, 0.25})) == list({1, 2.25, 2.5}));
}

TEST_CASE("correlate1d runs along one axis") {
  const matrix<int> a{{1, 2}, {3, 4}};
  const vector<int> w{1, 10, 100};
  CHECK(values_of(correlate1d(a, w, 0)) == dense{{2, 2}, {310, 420, 31, 42}});
  CHECK(values_of(correlate1d(a, w, -1)) == dense{{2, 2}, {210, 21, 430, 43}});
  CHECK_THROWS_AS(correlate1d(a, w, 2), plait::index_error);
}

TEST_CASE("the weights may be the destination, and are read at each evaluation") {
  const vector<float> v{1, 2, 3};
  vector<float> w{1, 0, 0};
  const auto e = correlate(v, w);
  w = e;
  w = e;
  CHECK(values_of(w) == list({5, 8, 3}));
}

TEST_CASE("empty weights throw") {
  CHECK_THROWS_WITH_AS(convolve(vector<float>{1}, vector<float>{}),
                       "plait::convolve: the weights are empty: shape (0,)", plait::shape_error);
}

#endif

TEST_CASE("weights past the limit are refused at once") {
  CHECK_THROWS_WITH_AS(
      correlate(vector<float>{1, 2}, plait::ones<float>(INT64_MAX)),
      "plait::correlate: weights of shape (9223372036854775807,) are more than the limit of 2147483647",
      plait::shape_error);
  CHECK_THROWS_AS(convolve(matrix<float>{{1}}, plait::ones<float>(1 << 16, 1 << 15)), plait::shape_error);
}

}  // namespace
}  // namespace test
