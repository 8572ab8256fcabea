#include "oracle.hpp"
#include "testing.hpp"

namespace test {
namespace {

/// Several functions share a kernel, because each kernel takes time to compile.
template <class... Es>
void check_functions(const dense& x, std::initializer_list<double (*)(double)> expected, const Es&... es) {
  const dense wanted = tabulate({std::ssize(expected) * x.shape[0]}, [&](const index& at) {
    return expected.begin()[at[0] / x.shape[0]](x.values[at[0] % x.shape[0]]);
  });
  CHECK(snapped(values_of(plait::concatenate(0, es...)), wanted, 1e-14) == wanted);
}

TEST_CASE("each function of one real number is the one of <cmath>") {
  const vector<double> x{0.3, 0.75, -0.5, 2.5, -1.5, 0, nan};
  const dense cells = values_of(x);
  check_functions(cells, {std::sqrt, std::exp, std::log, std::log10, std::sin}, sqrt(x), exp(x), log(x),
                  log10(x), sin(x));
  check_functions(cells, {std::cos, std::tan, std::asin, std::acos, std::atan}, cos(x), tan(x), asin(x),
                  acos(x), atan(x));
  check_functions(cells, {std::sinh, std::cosh, std::tanh, std::asinh, std::atanh}, sinh(x), cosh(x), tanh(x),
                  asinh(x), atanh(x));
  check_functions(cells, {std::cbrt, std::exp2, std::expm1, std::log2, std::log1p}, cbrt(x), exp2(x),
                  expm1(x), log2(x), log1p(x));
  check_functions(cells, {std::logb, std::erf, std::erfc, std::tgamma, std::lgamma}, logb(x), erf(x), erfc(x),
                  tgamma(x), lgamma(x));
  check_functions(cells, {std::acosh, std::fabs, std::floor, std::ceil, std::trunc}, acosh(x), fabs(x),
                  floor(x), ceil(x), trunc(x));
  check_functions(cells, {std::round, std::rint, std::nearbyint, std::abs}, round(x), rint(x), nearbyint(x),
                  abs(x));
  CHECK(values_of(rsqrt(vector<float>{4, 0, -1})) == list({0.5, inf, nan}));
}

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

}  // namespace
}  // namespace test
