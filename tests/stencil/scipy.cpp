#include "near.hpp"

namespace test {
namespace {

template <int Rank>
auto boundary_of(const oracle_case& given) {
  axis_rules rules;
  for (int k = 0; k < Rank; ++k)
    rules.push_back({static_cast<edge>(given.integer("modes", k)), given["cval"].values[0]});
  return boundary_for<Rank>(rules);
}

template <int Rank>
void check_weighted() {
  dice rng(80);
  for (const oracle_case& given : ask_oracle("ndimage", "weighted" + std::to_string(Rank))) {
    scattered<double, Rank> a(rng, given["a"]), w(rng, given["w"]);
    scattered<double, 1> line(rng, given["line"]);
    const auto b = boundary_of<Rank>(given);
    check_rounded(correlate(a.view(), w.view(), b), given["correlate"]);
    check_rounded(convolve(a.view(), w.view(), b), given["convolve"]);
    check_rounded(correlate1d(a.view(), line.view(), given.integer("axis"), b), given["correlate1d"]);
  }
}

TEST_CASE("correlate, convolve and correlate1d agree with SciPy" * doctest::skip(no_oracle())) {
  check_weighted<1>();
  check_weighted<2>();
  check_weighted<3>();
}

TEST_CASE("box_sum agrees with SciPy, with a boundary for each axis" * doctest::skip(no_oracle())) {
  dice rng(81);
  for (const oracle_case& given : ask_oracle("ndimage", "box")) {
    scattered<double, 2> a(rng, given["a"]);
    check_rounded(
        box_sum(a.view(), {given.integer("radius", 0), given.integer("radius", 1)}, boundary_of<2>(given)),
        given["box_sum"]);
  }
}

TEST_CASE("the Gaussian, median, minimum and maximum filters agree with SciPy" * doctest::skip(no_oracle())) {
  dice rng(83);
  for (const oracle_case& given : ask_oracle("ndimage", "filters")) {
    scattered<double, 2> a(rng, given["a"]);
    const auto b = boundary_of<2>(given);
    const auto& sigma = given["sigma"].values;
    const auto down = given.integer("radius", 0), across = given.integer("radius", 1);
    check_rounded(gaussian_filter(a.view(), {sigma[0], sigma[1]}, b), given["gaussian"]);
    CHECK(values_of(plait::median_filter<1, 2>(a.view(), b)) == given["median"]);
    CHECK(values_of(minimum_filter(a.view(), {down, across}, b)) == given["minimum"]);
    CHECK(values_of(maximum_filter(a.view(), {down, across}, b)) == given["maximum"]);
  }
}

struct less_half_of_maximum {
  PLAIT_FN double operator()(plait::window<double, 1, 2> u) const {
    double largest = u(0, 0);
    for (const double value : u.to_array()) largest = value > largest ? value : largest;
    return u(0, 0) - largest / 2;
  }
};

TEST_CASE("a user's function agrees with SciPy, once and iterated" * doctest::skip(no_oracle())) {
  dice rng(82);
  for (const oracle_case& given : ask_oracle("ndimage", "maximum")) {
    scattered<double, 2> a(rng, given["a"]);
    const auto b = boundary_of<2>(given);
    check_rounded(plait::stencil<1, 2>(a.view(), less_half_of_maximum{}, b), given["once"]);
    check_rounded(plait::iterate<1, 2>(a.view(), less_half_of_maximum{}, given.integer("steps"), b),
                  given["iterated"]);
  }
}

}  // namespace
}  // namespace test
