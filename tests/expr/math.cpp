#include <cuda/std/bit>

#include "oracle.hpp"
#include "testing.hpp"

namespace test {
namespace {

TEST_CASE("functions of several real numbers broadcast and take scalars") {
  const vector<float> a{-7, 3, NAN};
  static_assert(has_type<decltype(hypot(a, 4.0)), float>);
  CHECK(values_of(concatenate(0, fmod(a, 4), fmin(a, 0), fmax(a, 0), fdim(a, 1))) ==
        list({-3, 3, nan, -7, 0, 0, 0, 3, 0, 0, 2, nan}));
  CHECK(values_of(concatenate(0, fma(a, 2, a), ldexp(a, 3), copysign(a, -1), remainder(a, 4))) ==
        list({-21, 9, nan, -56, 24, nan, -7, -3, nan, 1, -1, nan}));
  const dense rounded =
      list({std::hypot(7, 4), 5, nan, std::atan2(-7, 4), std::atan2(3, 4), nan, 49, 9, nan});
  CHECK(snapped(values_of(concatenate(0, hypot(a, 4), atan2(a, 4), pow(a, 2))), rounded, 1e-6) == rounded);
  CHECK(nextafter(a, 4).at(1) == std::nextafter(3.0F, 4.0F));
}

TEST_CASE("a small whole power is within 7 ulps, and has the C library's zeros, infinities and NaN") {
  const std::vector<float> bases{-0.0F, 0, -1.7F, 0.3F, 12'345.6F, 1e20F, -1e-20F, INFINITY, -INFINITY, NAN};
  vector<float> a = vector<float>::uninitialized(std::ssize(bases));
  copy(plait::make_view(bases), a);
  for (double exponent = -5; exponent < 10; exponent += 0.5) {
    const std::vector<float> powers = to_vector(pow(a, exponent));
    for (std::size_t k = 0; k < bases.size(); ++k) {
      CAPTURE(exponent);
      CAPTURE(bases[k]);
      const auto exact = static_cast<float>(std::pow(double{bases[k]}, exponent));
      const auto ulps =
          plait::detail::copy_bits<std::uint32_t>(powers[k]) - plait::detail::copy_bits<std::uint32_t>(exact);
      CHECK((std::isnan(exact) ? std::isnan(powers[k]) : ulps + 7 <= 14));
    }
  }
  CHECK(values_of(pow(a, 2)) == values_of(a * a));
}

TEST_CASE("numbers are classified") {
  const vector<float> a{-0.0F, INFINITY, NAN, 1};
  CHECK(values_of(concatenate(0, isnan(a), isinf(a), isfinite(a))) ==
        list({0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1}));
  CHECK(values_of(signbit(slice(a, plait::range{0, 2}))) == list({1, 0}));
}

TEST_CASE("integers become reals only where the function needs that") {
  const vector<int> a{-2, 4, INT32_MIN, -1};
  static_assert(has_type<decltype(sqrt(a)), double> &&
                has_type<decltype(exp(vector<std::int16_t>{})), float> && has_type<decltype(floor(a)), int>);
  CHECK(values_of(sqrt(a)) == list({nan, 2, nan, nan}));
  CHECK(values_of(abs(a)) == list({2, 4, INT32_MIN, 1}));
  CHECK(values_of(pow(a, 3)) == list({-8, 64, 0, -1}));
  CHECK(values_of(pow(a, -3)) == list({0, 0, 0, -1}));
}

TEST_CASE("complex numbers have parts, a magnitude and the analytic functions") {
  const vector<complex64> z{{3, -4}, {-4, 0}, {0, 0}};
  static_assert(has_type<decltype(abs(z)), float> && has_type<decltype(imag(z)), float>);
  CHECK(values_of(concatenate(0, real(z), imag(conj(z)), abs(z))) == list({3, -4, 0, 4, 0, 0, 5, 4, 0}));
  const dense parts = list({-1, 2, 0, -24, 0, 0, std::exp(3) * std::sin(-4), 0, 0});
  CHECK(snapped(values_of(imag(concatenate(0, sqrt(z), pow(z, 2), exp(z)))), parts, 1e-5) == parts);
  CHECK(values_of(imag(vector<int>{5})) == list({0}));
}

TEST_CASE("complex functions are right on branch cuts, near overflow and for small arguments") {
  const auto of = [](float x, float y = 0) { return vector<complex64>{{x, y}}; };
  CHECK(sqrt(of(-4)).item() == complex64(0, 2));
  CHECK(sqrt(of(-4, -0.0F)).item() == complex64(0, -2));
  CHECK(asinh(of(-1e4F)).item().real() == doctest::Approx(-9.903488).epsilon(2e-7));
  CHECK(atanh(of(1e-8F)).item() == complex64(1e-8F));
  CHECK((of(3e38F, 1e-30F) / 3).item() == complex64(3e38F / 3, 1e-30F / 3));
  CHECK((of(3e38F, 3e38F) / complex64(3e38F, 3e38F)).item() == complex64(1));
  CHECK(pow(of(0, 300), 2).item() == complex64(-90'000));
  CHECK(pow(of(0, 2), -3).item() == complex64(0, 0.125F));
  CHECK(pow(of(1e30F), -2).item() == complex64(0));
  CHECK(pow(of(0), 0).item() == complex64(1));
  CHECK(log(of(1, 0x1p-20F)).item().real() == 0x1p-41F);
}

#ifdef PLAIT_TEST_DEVICE
struct float_of_bits {
  PLAIT_FN float operator()(std::int64_t bits) const {
    return plait::detail::copy_bits<float>(static_cast<std::uint32_t>(bits));
  }
};

struct is_wrong_root {
  PLAIT_FN bool operator()(float root, float x) const {
    const auto right = static_cast<float>(std::sqrt(double{x}));
    return x >= 0 ? plait::detail::copy_bits<int>(root) != plait::detail::copy_bits<int>(right)
                  : !cuda::std::isnan(root);
  }
};

TEST_CASE("the square root of every float is correctly rounded") {
  const auto all = plait::generate(float_of_bits{}, std::int64_t{1} << 32);
  CHECK(count_nonzero(map(is_wrong_root{}, sqrt(all), all)).item() == 0);
}
#endif

TEST_CASE("sign, logaddexp and floor_divide keep to NumPy at the ends of their ranges") {
  const vector<complex64> z{{3e38F, -3e38F}, {0, 0}, {INFINITY, 1}};
  CHECK(values_of(rint(real(sign(z)) * 1000)) == list({707, 0, 1000}));
  const vector<double> ends{-inf, inf, 1000};
  CHECK(values_of(floor(logaddexp(ends, ends))) == list({-inf, inf, 1000}));
  CHECK(values_of(floor_divide(vector<double>{1, -1, 1}, vector<double>{0.1, inf, 0})) == list({9, -1, inf}));
}

TEST_CASE("a std::complex is a scalar") {
  vector<complex64> z{{1, 2}};
  z = z * std::complex<double>(0, 1) + std::complex<float>(5);
  CHECK(z.item() == complex64(3, 1));
  z = std::complex<float>(7, 8);
  CHECK((z == std::complex<float>(7, 8)).item());
}

}  // namespace
}  // namespace test
