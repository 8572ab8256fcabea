#include "testing.hpp"

namespace test {
namespace {

TEST_CASE_TEMPLATE("kron is right for any shapes and layouts", T, std::uint8_t, float) {
  dice rng(10);
  for (int round = 0; round < 80; ++round) {
    scattered<T, 2> a(rng, rng.shape({6, 20})), b(rng, rng.shape({6, 70}));
    const dense expected = naive_kron(a.data, b.data);
    scattered<T, 2> out(rng, expected.shape);
    out.view() = kron(a.view(), b.view());
    CHECK(out.now() == expected);
  }
}

TEST_CASE("kron fuses with its factors and with the expression around it, which may broadcast it") {
  dice rng(11);
  for (int round = 0; round < 40; ++round) {
    scattered<int, 2> a(rng, rng.shape({5, 9})), b(rng, rng.shape({3, 9}));
    const dense product =
        naive_kron(tabulate(a.data.shape, [&](const index& at) { return a.data[at] + 1; }), b.data);
    index shape = product.shape;
    for (auto& extent : shape) extent = extent == 1 ? 7 : extent;
    scattered<int, 2> d(rng, shape), out(rng, shape);
    const auto e = 2 * kron(a.view() + 1, b.view()) + d.view();
    out.view() = e;
    CHECK(out.now() == tabulate(shape, [&](const index& at) { return 2 * product[at] + d.data[at]; }));
    CHECK(explain(out.view(), e).kernels() == 1);
  }
}

TEST_CASE("kron takes several factors of different ranks and types") {
  dice rng(12);
  for (int round = 0; round < 20; ++round) {
    scattered<std::int16_t, 1> a(rng, rng.shape({5}));
    scattered<float, 3> b(rng, rng.shape({3, 4, 5}));
    scattered<double, 2> c(rng, rng.shape({3, 6}));
    CHECK(values_of(kron(a.view(), b.view(), c.view())) == naive_kron(naive_kron(a.data, b.data), c.data));
  }
}

TEST_CASE("a product far too large to store can be sliced") {
  const auto n = std::int64_t{1} << 20;
  const auto k = kron(plait::iota<std::int64_t>(n + 3), plait::iota<std::int64_t>(n - 1));
  const std::int64_t start = 1'000'000 * (n - 1) - 2;
  CHECK(values_of(slice(k, plait::range{start, start + 5})) ==
        list({999'999.0 * (n - 3), 999'999.0 * (n - 2), 0, 1e6, 2e6}));
}

#ifndef PLAIT_TEST_EMULATED

TEST_CASE("a factor may be transposed") {
  const matrix<float> a{{1, 2}, {3, 4}};
  const matrix<float> b{{0, 5, 1}, {6, 7, 2}};
  const matrix<float> k = kron(transpose(a), b);
  CHECK(values_of(slice(k, 0)) == list({0, 5, 1, 0, 15, 3}));
  CHECK(values_of(slice(k, -1)) == list({12, 14, 4, 24, 28, 8}));
}

TEST_CASE("a factor may be the destination") {
  matrix<float> a{{1, 2}};
  a = kron(a, a);
  CHECK(values_of(a) == dense{{1, 4}, {1, 2, 2, 4}});
  a = kron(slice(a, plait::whole, plait::range{2, 4}), slice(a, plait::whole, plait::range{0, 2}));
  CHECK(values_of(a) == dense{{1, 4}, {2, 4, 4, 8}});
}

TEST_CASE("an empty factor gives an empty product") {
  const matrix<float> a{{1, 2}, {3, 4}};
  const auto hollow = matrix<float>::uninitialized(3, 0);
  CHECK(values_of(kron(a, hollow)) == dense{{6, 0}, {}});
  CHECK(values_of(kron(hollow, a)) == dense{{6, 0}, {}});
}

TEST_CASE("a product whose size overflows throws") {
  const auto big = plait::ones<float>(1 << 20, 1 << 20);
  CHECK_THROWS_WITH_AS(
      kron(big, big),
      "plait::kron: the product of shapes (1048576, 1048576) and (1048576, 1048576) overflows 64 bits",
      plait::shape_error);
}

#endif

}  // namespace
}  // namespace test
