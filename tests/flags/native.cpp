// Built with -O3 -march=native, which lets the compiler vectorise, and fuse a product into a sum where the CPU can.

#include <numeric>

#include "testing.hpp"

namespace test {
namespace {

/// Long enough for both the vector loop and its remainder.
template <class T>
vector<T> many(T value) {
  return plait::full(value, 37);
}

dense all_equal_to(double value) { return {{37}, std::vector(37, value)}; }

TEST_CASE("a product is rounded before it is added") {
  const auto a = many(1 + 0x1p-12F);
  const auto b = many(1 + 0x1p-27);
  const auto z = many(complex64(1 + 0x1p-12F, 1));
  CHECK(values_of(a * a - 1) == all_equal_to(0x1p-11));
  CHECK(values_of(1 - b * b) == all_equal_to(-0x1p-26));
  CHECK(values_of(z * z) == all_equal_to(0x1p-11));
}

TEST_CASE("a user's function is not fused with what is around it") {
  const auto a = many(1 + 0x1p-12F);
  CHECK(values_of(plait::map([](float x) { return x * x; }, a) - 1) == all_equal_to(0x1p-11));
  CHECK(values_of(plait::map([](float x) { return x - 1; }, a * a)) == all_equal_to(0x1p-11));
}

TEST_CASE_TEMPLATE("vectorised sums and products of narrow integers have all their terms", T, std::int8_t,
                   std::int16_t) {
  dice rng(7);
  const dense cells = tabulate({64, 200}, [&](const index& /*at*/) { return rng.one_in(20) ? -2 : 1; });
  scattered<T, 2> a(cells, {{200, 1}, 0, size_of(cells.shape)});
  const auto product_of = [](const auto& line) {
    return std::accumulate(line.begin(), line.end(), 1.0, std::multiplies{});
  };
  for (const std::int64_t axis : {0, 1}) {
    CHECK(values_of(sum(a.view(), axis, plait::keepdims)) == naive_reduce(cells, {axis}, total_of));
    CHECK(values_of(prod(a.view(), axis, plait::keepdims)) == naive_reduce(cells, {axis}, product_of));
  }
}

TEST_CASE("linspace has NumPy's values") {
  CHECK(values_of(plait::linspace<double>(-1, 1, 11)).values[5] == 0);
}

}  // namespace
}  // namespace test
