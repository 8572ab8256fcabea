#include "testing.hpp"

namespace test {
namespace {

namespace b = plait::boundary;

TEST_CASE("each end of an axis may have its own rule") {
  const vector<int> v{1, 2, 3};
  CHECK(values_of(box_sum(v, 1, b::sides(b::constant(10), b::nearest))) == list({13, 6, 8}));
  CHECK(values_of(box_sum(v, 1, b::sides(b::fixed, b::odd()))) == list({1, 6, 2}));
  CHECK(values_of(pad(v, 4, b::sides(b::mirror, b::constant(9)))) == list({9, 9, 3, 2, 1, 2, 3, 9, 9, 9, 9}));
  CHECK_THROWS_WITH_AS(b::sides(b::wrap, b::zero),
                       "plait::sides: `wrap` and `valid` are rules for both ends of an axis",
                       plait::value_error);
  CHECK_THROWS_AS(b::sides(b::zero, b::valid), plait::value_error);
}

TEST_CASE("odd puts its value on the face, and goes by the axes in order") {
  const vector<int> v{1, 2, 3};
  CHECK(values_of(box_sum(v, 1, b::odd(5))) == list({12, 6, 12}));
  CHECK(values_of(pad(v, 4, b::sides(b::odd(0), b::odd(5)))) == list({-7, -3, -2, -1, 1, 2, 3, 7, 8, 9, 11}));
  const matrix<int> one{{1}};
  CHECK(values_of(pad(one, 1, b::per_axis(b::odd(2), b::odd(10)))).values ==
        std::vector{17., 3., 17., 19., 1., 19., 17., 3., 17.});
  CHECK(values_of(pad(one, 1, b::per_axis(b::constant(7), b::odd(10)))).values ==
        std::vector{13., 7., 13., 19., 1., 19., 13., 7., 13.});
}

TEST_CASE("a window that would bounce too often between the ends is refused at once") {
  const vector<int> v{1, 2, 3};
  CHECK(values_of(box_sum(v, 1024, b::odd())) == list({-2, -6, -2}));
  CHECK_THROWS_WITH_AS(box_sum(v, 1025, b::odd()),
                       "plait::box_sum: under `odd`, or `sides` that reflect, a radius of 1025 is past both "
                       "the extent 3 and the limit of 1024",
                       plait::value_error);
  CHECK(values_of(box_sum(v, 1'000'000, b::sides(b::zero, b::nearest))) ==
        list({3'000'000, 3'000'003, 3'000'006}));
}

struct half_sum {
  PLAIT_FN float operator()(plait::window<int, 1> u, plait::window<int, 1> v) const {
    return static_cast<float>(u(-1) + v(1)) / 2;
  }
};

TEST_CASE("fixed_at gives a value of the result's type, and fields must agree on it") {
  const vector<int> v{1, 2, 4};
  const auto with = [&](const auto& first, const auto& second) {
    return plait::stencil<1>(zip(v, v), half_sum{}, b::per_field(first, second));
  };
  CHECK(values_of(with(b::fixed_at(0.25), b::fixed_at(0.25))) == list({0.25, 2.5, 0.25}));
  CHECK(values_of(with(b::wrap, b::odd(1))) == list({3, 2.5, 0}));
  CHECK_THROWS_AS(with(b::fixed_at(0.25), b::fixed_at(1)), plait::value_error);
  CHECK_THROWS_AS(with(b::fixed_at(0), b::fixed), plait::value_error);
  CHECK_THROWS_WITH_AS(
      with(b::valid, b::zero),
      "plait::stencil: the fields must have `valid`, `fixed` and `fixed_at` at the same ends",
      plait::value_error);
  CHECK_THROWS_AS(box_sum(v, 1, b::fixed_at(0.25)), plait::value_error);
  CHECK_THROWS_AS(pad(v, 1, b::fixed_at(0)), plait::value_error);
}

}  // namespace
}  // namespace test
