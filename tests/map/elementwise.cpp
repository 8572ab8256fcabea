#include <climits>

#include "testing.hpp"

namespace test {
namespace {

struct difference_of_squares {
  PLAIT_FN double operator()(int a, float b) const { return double{1} * a * a - b * b; }
};

TEST_CASE_TEMPLATE("a + b is right at any length, offset and stride", T, std::uint8_t, int, double,
                   complex128) {
  dice rng(1);
  for (int round = 0; round < 60; ++round) {
    const index shape = round < 36 ? index{round} : rng.shape({round < 58 ? 3000 : 70'000});
    scattered<T, 1> a(rng, shape), b(rng, shape), sum(rng, shape);
    sum.view() = a.view() + b.view();
    CHECK(sum.now() == tabulate(shape, [&](const index& at) { return a.data[at] + b.data[at]; }));
  }
}

TEST_CASE_TEMPLATE("a * b multiplies matrices element by element, in any layout", T, std::int16_t, float) {
  dice rng(2);
  for (int round = 0; round < 60; ++round) {
    const index shape = rng.shape({40, 150});
    scattered<T, 2> a(rng, shape), b(rng, shape), product(rng, shape);
    product.view() = a.view() * b.view();
    CHECK(product.now() == tabulate(shape, [&](const index& at) { return a.data[at] * b.data[at]; }));
  }
}

TEST_CASE("operands of mixed types and ranks broadcast along any axes") {
  dice rng(3);
  const auto squeezed = [&](index shape) {
    for (auto& extent : shape) extent = rng.one_in(3) ? 1 : extent;
    return shape;
  };
  for (int round = 0; round < 80; ++round) {
    const index shape = rng.shape({5, 12, 70});
    scattered<float, 3> a(rng, squeezed(shape)), out(rng, shape);
    scattered<std::uint8_t, 2> b(rng, squeezed({shape[1], shape[2]}));
    scattered<std::int16_t, 1> c(rng, squeezed({shape[2]}));
    scattered<float, 0> d(rng, index{});
    out.view() = 2 * a.view() * b.view() - c.view() + d.view() / 2;
    CHECK(out.now() == tabulate(shape, [&](const index& at) {
            return 2 * a.data[at] * b.data[at] - c.data[at] + d.data[at] / 2;
          }));
  }
}

#ifndef PLAIT_TEST_EMULATED  // the rest adds nothing about the kernel

TEST_CASE("map takes functors and lambdas, and its function decides the type") {
  const vector<int> a{1, 2, 3};
  const matrix<float> b{{1}, {2}};
  const auto e = plait::map(difference_of_squares{}, a, b);
  static_assert(has_type<decltype(e), double>);
  CHECK(values_of(e) == dense{{2, 3}, {0, 3, 8, -3, 0, 5}});
  const int shift = 10;
  CHECK(values_of(plait::map([=] PLAIT_FN(int x, int y) { return x * y + shift; }, a, 5)) ==
        list({15, 20, 25}));
}

TEST_CASE("host space takes any callable, and lets its exceptions through") {
  const std::vector<int> table{5, 6, 7};
  const plait::vector<int, plait::host> keys = plait::iota<int>(100'000) % 4;
  const auto look_up = [table](int key) { return table.at(key); };
  CHECK(values_of(plait::map(look_up, slice(keys, plait::range{0, 3}))) == list({5, 6, 7}));
  CHECK_THROWS_AS(plait::eval(plait::map(look_up, keys)), std::out_of_range);
}

TEST_CASE("types promote as in NumPy 2") {
  const vector<std::uint8_t> u8;
  const vector<std::int8_t> i8;
  const vector<int> i32;
  const vector<std::uint64_t> u64;
  const vector<float> f32;
  const vector<complex64> c64;
  const vector<bool> flags;
  static_assert(has_type<decltype(u8 + u8), std::uint8_t> && has_type<decltype(u8 + i8), std::int16_t>);
  static_assert(has_type<decltype(u8 + i32), int> && has_type<decltype(u64 + i8), double>);
  static_assert(has_type<decltype(u8 * f32), float> && has_type<decltype(i32 * f32), double>);
  static_assert(has_type<decltype(f32 * 0.5), float> && has_type<decltype(u8 + 1), std::uint8_t>);
  static_assert(has_type<decltype(i32 * 0.5), double> && has_type<decltype(u8 * 0.5F), float>);
  static_assert(has_type<decltype(c64 + i32), complex128> &&
                has_type<decltype(f32 * complex128{}), complex64>);
  static_assert(has_type<decltype(flags + flags), bool> && has_type<decltype(flags * u8), std::uint8_t>);
  CHECK(values_of(vector<std::uint8_t>{200} + vector<std::int8_t>{100}) == list({300}));
  CHECK(values_of(vector<bool>{false, true, true} + vector<bool>{false, false, true}) == list({0, 1, 1}));
}

TEST_CASE("integer arithmetic wraps and never traps") {
  const vector<int> a{INT_MIN, 7, -7, INT_MAX};
  const vector<int> b{-1, 0, 2, 2};
  CHECK(values_of(a / b) == list({INT_MIN, 0, -3, 1'073'741'823}));
  CHECK(values_of(a % b) == list({0, 0, -1, 1}));
  CHECK(values_of(a * b) == list({INT_MIN, 0, -14, -2}));
  CHECK(values_of(-a) == list({INT_MIN, -7, 7, -INT_MAX}));
  const vector<std::uint16_t> big{65'535};
  CHECK(values_of(big * big) == list({1}));
}

TEST_CASE("a real remainder has the divisor's sign") {
  CHECK(values_of(vector<double>{5.5, -5.5, 5.5} % vector<double>{2, 2, -2}) == list({1.5, 0.5, -0.5}));
}

TEST_CASE("a product is rounded before it is added") {
  const vector<float> a{1 + 0x1p-12F};
  CHECK(values_of(a * a - 1) == list({0x1p-11}));  // a fused multiply-add would keep another 2^-24
}

TEST_CASE("complex numbers multiply and divide") {
  const vector<complex64> a{{1, 2}};
  CHECK((a * complex64(3, 4)).item() == complex64(-5, 10));
  CHECK((a / complex64(0, 1)).item() == complex64(2, -1));
}

TEST_CASE("a real cast to an integer truncates and saturates, and NaN gives 0") {
  const vector<float> x{-1e30F, -1.9F, 2.9F, 300, 1e30F, NAN};
  CHECK(values_of(plait::cast<int>(x)) == list({INT_MIN, -1, 2, 300, INT_MAX, 0}));
  CHECK(values_of(plait::cast<std::uint8_t>(x)) == list({0, 0, 2, 255, 255, 0}));
  CHECK(values_of(plait::cast<std::int8_t>(x)) == list({-128, -1, 2, 127, 127, 0}));
  CHECK(values_of(plait::cast<std::uint32_t>(x)) == list({0, 0, 2, 300, UINT32_MAX, 0}));
}

TEST_CASE("an integer scalar that does not fit throws") {
  vector<std::uint8_t> a{1};
  CHECK_THROWS_WITH_AS(a + 300, "plait::add: the scalar 300 does not fit in uint8", plait::value_error);
  CHECK_THROWS_AS(a * -1, plait::value_error);
  CHECK_THROWS_AS(a = 256, plait::value_error);
  CHECK_THROWS_AS(vector<std::uint64_t>{} + -1, plait::value_error);
  CHECK(a.item() == 1);
}

TEST_CASE("shapes that do not broadcast throw when the expression is built") {
  const matrix<float> a = plait::zeros<float>(3, 4);
  const matrix<float> b = plait::zeros<float>(5, 4);
  CHECK_THROWS_WITH_AS(a + b, "plait::add: shapes (3, 4) and (5, 4) do not broadcast", plait::shape_error);
  CHECK_THROWS_AS(plait::zeros<int>(1LL << 40, 1) * plait::zeros<int>(1LL << 40), plait::shape_error);
}

TEST_CASE("compound assignment broadcasts its right side and never reshapes") {
  matrix<int> a{{1, 2}};
  a += vector<int>{10, 20};
  a *= 4;
  a -= 2;
  a /= 2;
  CHECK_THROWS_WITH_AS(a += plait::ones<int>(3, 2), "plait::add: shape (3, 2) does not broadcast to (1, 2)",
                       plait::shape_error);
  CHECK(values_of(a) == dense{{1, 2}, {21, 43}});
}

#endif

TEST_CASE("long rows of a slice are written from any first lane to any last") {
  dice rng(9);
  for (int k = 0; k < 16; ++k) {
    CAPTURE(k);
    const index shape{3, 128 + k / 4};
    scattered<float, 2> a(rng, shape), out(rng.values(shape), {{136, 1}, 4 + k % 4, 420});
    out.view() = a.view() + 1;
    CHECK(out.now() == tabulate(shape, [&](const index& at) { return a.data[at] + 1; }));
  }
}

}  // namespace
}  // namespace test
