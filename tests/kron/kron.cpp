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

TEST_CASE("kron of a list equals the product of its factors, which it keeps alive") {
  dice rng(13);
  for (int round = 0; round < 30; ++round) {
    std::vector<scattered<float, 2>> factors;
    dense expected{{1, 1}, {1}};
    for (std::int64_t count = rng.between(1, 5); count > 0; --count) {
      expected = naive_kron(expected, factors.emplace_back(rng, rng.shape({2, count == 1 ? 20 : 4})).data);
    }
    std::vector<plait::view<float, 2, space>> views;
    for (auto& next : factors) views.push_back(next.view());
    CHECK(values_of(kron(std::span(views))) == expected);
  }
  const auto k = plait::kron(std::vector<matrix<float>>{{{1, 2}}, {{1}, {10}}, {{1, 3}}});
  CHECK(values_of(k) == dense{{2, 4}, {1, 3, 2, 6, 10, 30, 20, 60}});
}

TEST_CASE("kron_sum is the sum of products with identities") {
  dice rng(14);
  for (int round = 0; round < 20; ++round) {
    const index n = rng.shape({3, 4, 9});
    scattered<float, 2> a(rng, {n[0], n[0]}), b(rng, {n[1], n[1]}), c(rng, {n[2], n[2]});
    const dense first = naive_kron(a.data, naive_identity(n[1] * n[2])),
                last = naive_kron(naive_identity(n[0] * n[1]), c.data);
    const dense middle = naive_kron(naive_kron(naive_identity(n[0]), b.data), naive_identity(n[2]));
    CHECK(values_of(kron_sum(a.view(), b.view(), c.view())) ==
          tabulate(first.shape, [&](const index& at) { return first[at] + middle[at] + last[at]; }));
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

TEST_CASE("kron_sum, khatri_rao and outer give their textbook values") {
  const matrix<float> a{{1, 2}, {3, 4}}, c{{0, 5}, {6, 7}};
  CHECK(values_of(kron_sum(a, c)) == dense{{4, 4}, {1, 5, 2, 0, 6, 8, 0, 2, 3, 0, 4, 5, 0, 3, 6, 11}});
  CHECK(values_of(khatri_rao(a, c)) == dense{{4, 2}, {0, 10, 6, 14, 0, 20, 18, 28}});
  CHECK(values_of(outer(a, slice(c, 1))) == dense{{4, 2}, {6, 7, 12, 14, 18, 21, 24, 28}});
  CHECK(values_of(plait::kron(a)) == values_of(a));
  CHECK(explain(outer(a, c) + khatri_rao(kron(a, slice(c, plait::range{0, 1})), kron(c, slice(a, 0))))
            .kernels() == 1);
}

TEST_CASE("a line of a product far too large to store can be reduced") {
  const std::vector<matrix<double>> factors(17, {{1, 2}, {0.5, 0.5}});
  const auto k = plait::kron(factors);
  CHECK(sum(slice(k, 0)).item() == 129'140'163);  // 3^17
  CHECK(sum(slice(k, -1)).item() == 1);
}

TEST_CASE("any factor of a list may be the destination") {
  matrix<float> a{{1, 2}, {3, 4}};
  const matrix<float> two{{2}};
  const std::vector<plait::view<const float, 2, space>> factors{two.view(), transpose(std::as_const(a))};
  a = plait::kron(factors);
  CHECK(values_of(a) == dense{{2, 2}, {2, 6, 4, 8}});
}

TEST_CASE("factors that do not fit throw, and name their shapes") {
  const matrix<float> a{{1, 2}, {3, 4}}, wide{{1, 2, 3}};
  CHECK_THROWS_WITH_AS(kron_sum(a, wide), "plait::kron_sum: a factor of shape (1, 3) is not square",
                       plait::shape_error);
  CHECK_THROWS_WITH_AS(khatri_rao(a, wide),
                       "plait::khatri_rao: shapes (2, 2) and (1, 3) differ in their number of columns",
                       plait::shape_error);
  CHECK_THROWS_WITH_AS(plait::kron(std::vector<matrix<float>>()), "plait::kron: the list has no factors",
                       plait::shape_error);
  CHECK_THROWS_WITH_AS(
      plait::kron(std::vector(32, a.view())),
      "plait::kron: the product of shapes (2147483648, 2147483648) and (2, 2) overflows 64 bits",
      plait::shape_error);
  const matrix<float> one{{1}};
  CHECK_THROWS_WITH_AS(plait::kron(std::vector(65, one.view())),
                       "plait::kron: a list holds at most 64 factors, not 65", plait::shape_error);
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
