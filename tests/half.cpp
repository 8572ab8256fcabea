// The 16-bit reals, whose types come with the CUDA toolkit.

#include "testing.hpp"

namespace test {
namespace {

TEST_CASE("16-bit reals keep their type and round once") {
  const vector<__half> h = plait::iota<int>(3) + 2046;
  const vector<__nv_bfloat16> b = plait::ones<float>(3);
  static_assert(has_type<decltype(h * 0.5), __half> && has_type<decltype(h + b), float>);
  CHECK(values_of(h + 1) == list({2047, 2048, 2048}));
  CHECK(values_of(h + b) == list({2047, 2048, 2049}));
}

TEST_CASE("16-bit reals have their own limits: random values fill their digits, and casts saturate") {
  CHECK(to_double(amax(plait::random_uniform<__half>(1, 100'000)).item<space>()) == 1 - 0x1p-11);
  CHECK(to_double(amax(plait::random_uniform<__nv_bfloat16>(1, 100'000)).item<space>()) == 1 - 0x1p-8);
  CHECK(values_of(plait::saturate_cast<__half>(vector<float>{-3, 0.5F, 1.5F, 254.6F, 1e10F, NAN})) ==
        list({-3, 0.5, 1.5, 254.625, 65504, nan}));
  CHECK(values_of(plait::saturate_cast<__nv_bfloat16>(vector<double>{-1e300, 1e300})) ==
        list({-0x1.fep127, 0x1.fep127}));
}

TEST_CASE("16-bit reals are classified, and functions keep their type") {
  const vector<__half> a = plait::cast<__half>(vector<float>{-0.0F, INFINITY, NAN, 1});
  static_assert(has_type<decltype(sin(a)), __half> && has_type<decltype(sum(a)), __half> &&
                has_type<decltype(cumsum(a)), __half>);
  CHECK(values_of(concatenate(0, isnan(a), isinf(a), isfinite(a))) ==
        list({0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1}));
  CHECK(values_of(signbit(slice(a, plait::range{0, 2}))) == list({1, 0}));
}

}  // namespace
}  // namespace test
