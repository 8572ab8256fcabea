#include <algorithm>

#include "oracle.hpp"
#include "testing.hpp"

namespace test {
namespace {

namespace boundary = plait::boundary;

/// The cell of this rank in each sorted window, from 0 for the least to 1 for the greatest.
dense naive_rank(const dense& input, const index& radius, const axis_rules& rules, double rank) {
  index widths;
  for (const std::int64_t r : radius) widths.push_back(2 * r + 1);
  const std::vector<cell_offset> offsets = window_offsets(widths, radius);
  return naive_stencil(input, radius, radius, rules, [&](const neighbours& u, const index& /*at*/) {
    std::vector<double> cells;
    std::ranges::transform(offsets, std::back_inserter(cells), std::cref(u));
    if (std::ranges::any_of(cells, [](double cell) { return std::isnan(cell); })) return nan;
    const auto wanted = cells.begin() + std::lround(rank * static_cast<double>(cells.size() - 1));
    std::ranges::nth_element(cells, wanted);
    return *wanted;
  });
}

/// Cells of either sign, with ties, and in a real type perhaps a NaN or an infinity.
template <class T>
dense draw_cells(dice& rng, const index& shape) {
  dense cells = rng.values(shape, -60, 60);
  for (const double special : {nan, inf, -inf}) {
    if (std::floating_point<T> && rng.one_in(3)) cells.values[rng.between(0, size_of(shape) - 1)] = special;
  }
  return cells;
}

TEST_CASE("differential: the maximum of a box, in tiles, over streamed planes and an axis at a time") {
  dice rng(140);
  for (int round = 0; round < (is_device ? 160 : 24); ++round) {
    CAPTURE(round);
    const large_shared_memory gpu;
    const auto [shape, radius] =
        std::array{std::pair{index{rng.between(1, 5), rng.between(26, 34), 50},
                             index{1, rng.between(0, 2), rng.between(0, 1)}},
                   std::pair{rng.shape({2, 40, 70}), index{0, rng.between(0, 3), rng.between(0, 6)}},
                   std::pair{rng.shape({1, 12, 12}), index{0, rng.between(22, 26), rng.between(18, 22)}},
                   std::pair{rng.shape({1, 2, 300}), index{0, 0, rng.between(0, 200)}}}[round % 4];
    const axis_rules rules = rng.sided_rules(3);
    scattered<float, 3> in(rng, draw_cells<float>(rng, shape));
    const dense expected = naive_rank(in.data, radius, rules, 1);
    scattered<float, 3> out(rng, expected.shape);
    auto& destination = expected.shape == shape && rng.one_in(3) ? in : out;
    destination.view() =
        maximum_filter(in.view(), {radius[0], radius[1], radius[2]}, sided_boundary_for<3>(rules));
    CHECK(destination.now() == expected);
  }
}

TEST_CASE("a minimum keeps a narrow type, and its window may be longer than shared memory or the array") {
  vector<std::uint8_t> v = plait::full(std::uint8_t{200}, 9000);
  slice(v, 4000) = 7;
  static_assert(has_type<decltype(minimum_filter(v, 1)), std::uint8_t>);
  for (const std::int64_t radius : index{0, 2, 3000, INT64_MAX}) {
    CHECK(values_of(minimum_filter(v, radius, boundary::wrap)) ==
          tabulate({9000}, [&](const index& at) { return std::abs(at[0] - 4000) <= radius ? 7 : 200; }));
  }
  CHECK_THROWS_AS(minimum_filter(v, 1, boundary::constant(256)), plait::value_error);
  CHECK_THROWS_WITH_AS(minimum_filter(v, -1), "plait::minimum_filter: the radius -1 is negative",
                       plait::value_error);
}

template <class T, int... Radius>
void check_median(const index& most) {
  constexpr int rank = sizeof...(Radius);
  dice rng(141);
  for (int round = 0; round < (is_device ? 40 : 6); ++round) {
    CAPTURE(round);
    const axis_rules rules = rng.rules(rank);
    scattered<T, rank> in(rng, draw_cells<T>(rng, rng.shape(most)));
    CHECK(values_of(plait::median_filter<Radius...>(in.view(), boundary_for<rank>(rules))) ==
          naive_rank(in.data, {Radius...}, rules, 0.5));
  }
}

TEST_CASE("the median is right in small windows and large, with ties, infinities and NaN") {
  check_median<float, 2, 1>({40, 140});
  check_median<float, 45>({600});
#if PLAIT_TEST_WIDE
  check_median<std::int8_t, 5, 4>({20, 30});
#endif
}

/// A comparison network that sorts all lists of zeros and ones sorts any list.
TEST_CASE("the median's network finds the middle of every list of zeros and ones") {
  for (unsigned bits = 0; bits < 1U << 15; ++bits) {
    plait::detail::vec<int, 15> cells{};
    for (int k = 0; k < 15; ++k) cells[k] = static_cast<int>(bits >> k & 1);
    if (plait::detail::sorted_by_runs<3>(cells)[7] != (std::popcount(bits) > 7 ? 1 : 0)) FAIL(bits);
  }
}

TEST_CASE("differential: a Gaussian filter, in one kernel or an axis at a time") {
  dice rng(142);
  for (int round = 0; round < (is_device ? 120 : 20); ++round) {
    CAPTURE(round);
    const auto [shape, reach] = std::array{std::pair{rng.shape({2, 80, 140}), index{0, 3, 2}},
                                           std::pair{rng.shape({9, 12, 20}), index{2, 1, 3}},
                                           std::pair{rng.shape({30, 40, 3}), index{2, 4, 0}},
                                           std::pair{rng.shape({2, 9, 9}), index{1, 20, 16}}}[round % 4];
    index radius;
    for (const std::int64_t most : reach) radius.push_back(rng.between(most / 2, most));
    const auto sigma = [&](std::size_t k) { return static_cast<double>(radius[k]) / 4; };
    dense weights = tabulate({2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1}, [&](const index& at) {
      double squares = 0;
      for (std::size_t k = 0; k < 3; ++k)
        squares += radius[k] > 0 ? std::pow(static_cast<double>(at[k] - radius[k]) / sigma(k), 2) : 0;
      return std::exp(-squares / 2);
    });
    const double total = total_of(weights.values);
    for (double& weight : weights.values) weight /= total;

    const axis_rules rules = rng.sided_rules(3);
    scattered<float, 3> in(rng, shape);
    const dense expected = naive_correlate(in.data, weights, rules);
    scattered<float, 3> out(rng, expected.shape);
    auto& destination = expected.shape == shape && rng.one_in(3) ? in : out;
    destination.view() =
        gaussian_filter(in.view(), {sigma(0), sigma(1), sigma(2)}, sided_boundary_for<3>(rules));
    CHECK(snapped(destination.now(), expected, 2e-5) == expected);
  }
}

TEST_CASE("a Gaussian filter of integers gives reals, and sigma must be in range") {
  const auto spike = plait::cast<int>(plait::iota<int>(9001) == 4600);
  const dense bell = tabulate({9001}, [](const index& at) {
    const auto x = static_cast<double>(at[0] - 4600);
    return std::abs(x) <= 4 ? std::exp(-x * x / 2) / 2.5066208042307818 : 0;
  });
  CHECK(snapped(values_of(gaussian_filter(spike, 1)), bell, 1e-14) == bell);
  CHECK_THROWS_WITH_AS(gaussian_filter(spike, -1),
                       "plait::gaussian_filter: sigma is -1, and must lie between 0 and 1e+06",
                       plait::value_error);
  CHECK_THROWS_AS(gaussian_filter(spike, nan), plait::value_error);
}

}  // namespace
}  // namespace test
