// The 16-bit reals, whose types come with the CUDA toolkit.

#include "testing.hpp"

namespace test {
namespace {

TEST_CASE("16-bit reals keep their type and round once") {
  const vector<__half> h = plait::iota<int>(3) + 2046;
  const vector<__nv_bfloat16> b = plait::ones<float>(3);
  static_assert(has_type<decltype(h * 0.5), __half> && has_type<decltype(h + b), float>);
  static_assert(!std::is_assignable_v<decltype(h.at(0)), __half> &&
                !std::is_assignable_v<decltype(b.item()), float>);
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

TEST_CASE("arithmetic on halves has the bits of a float's rounded result, for all pairs on a GPU") {
  const auto of_bits = [] PLAIT_FN(int bits) { return __half(__half_raw{static_cast<std::uint16_t>(bits)}); };
  const int step = is_device ? 1 : 255;
  const vector<__half> b = plait::map(of_bits, plait::iota<int>(65536 / step) * step);
  const auto a = expand_dims(b, 1);
  const auto is_wrong = [] PLAIT_FN(__half got, float exact) {
    const __half expected = __float2half(exact);
    return exact == exact ? __half_raw(got).x != __half_raw(expected).x
                          : __half2float(got) == __half2float(got);
  };
  const auto errors = [&](const auto& got, const auto& exact) {
    return count_nonzero(plait::map(is_wrong, got, exact)).item();
  };
  const auto x = plait::cast<float>(a);
  const auto y = plait::cast<float>(b);
  CHECK(errors(a + b, x + y) == 0);
  CHECK(errors(a - b, x - y) == 0);
  CHECK(errors(a * b, x * y) == 0);
  CHECK(errors(a / b, x / y) == 0);
}

TEST_CASE("nextafter steps to a 16-bit real's own neighbour") {
  const vector<float> from{1, 0, INFINITY, 0, -1, 2}, toward{2, 1, 0, -1, 0, 2};
  CHECK(values_of(nextafter(plait::cast<__half>(from), plait::cast<__half>(toward))) ==
        list({1 + 0x1p-10, 0x1p-24, 65504, -0x1p-24, -1 + 0x1p-11, 2}));
  CHECK(values_of(nextafter(plait::cast<__nv_bfloat16>(from), plait::cast<__nv_bfloat16>(toward))) ==
        list({1 + 0x1p-7, 0x1p-133, 0x1.fep127, -0x1p-133, -1 + 0x1p-8, 2}));
}

TEST_CASE("fma of 16-bit reals rounds once") {
  // Each product lies halfway between two neighbours, and a term too small for float decides which is nearer.
  const vector<__half> h = plait::cast<__half>(vector<float>{0x1p-20F, -0x1p-20F});
  CHECK(values_of(fma(plait::full(__half(3.0F), 2), 683, h)) == list({2050, 2048}));
  const vector<__nv_bfloat16> b = plait::cast<__nv_bfloat16>(vector<float>{0x1p-100F, -0x1p-100F});
  CHECK(values_of(fma(plait::full(__nv_bfloat16(3.0F), 2), 87, b)) == list({262, 260}));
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
