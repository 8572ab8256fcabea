#include "linalg.hpp"

#include <sstream>

#include "differential.hpp"

namespace test {
namespace {

/// Factors of -1, 0 and 1 in random layouts, so that float gives exact results.
template <class T>
struct random_factors {
  std::vector<scattered<T, 2>> stored;
  std::vector<plait::view<T, 2, space>> views;
  index rows;
  index columns;

  random_factors(dice& rng, const std::vector<index>& shapes) {
    for (const index& shape : shapes) {
      views.push_back(stored.emplace_back(rng, rng.values(shape, -1, 1)).view());
      rows.push_back(shape[0]);
      columns.push_back(shape[1]);
    }
  }

  /// The product times the columns of x, a factor at a time.
  [[nodiscard]] dense times(dense x) const {
    const index shape = std::exchange(x.shape, columns);
    x.shape.push_back(size_of(shape) / size_of(columns));
    for (std::size_t k = 0; k < stored.size(); ++k) x = naive_apply(stored[k].data, x, k);
    x.shape = shape;
    x.shape[0] = size_of(rows);
    return x;
  }
};

/// Shapes of all kinds, whose product has at most `most` rows and columns.
std::vector<index> random_shapes(dice& rng, std::int64_t most) {
  std::vector<index> shapes;
  const std::int64_t largest = std::array{2, 3, 5, 9, 33, 80}.at(rng.between(0, 5));
  const bool square = rng.one_in(2);
  for (std::int64_t size = 1; shapes.size() < 20;) {
    const std::int64_t rows = rng.between(1, rng.one_in(3) ? 4 : largest);
    const std::int64_t columns = square ? rows : rng.between(1, largest);
    size *= std::max(rows, columns);
    if (size > most) break;
    shapes.push_back({rows, columns});
  }
  return shapes;
}

dense written_out(const std::vector<dense>& factors) {
  dense product{{1, 1}, {1}};
  for (const dense& next : factors) product = naive_kron(product, next);
  return product;
}

TEST_CASE("differential: a matrix along an axis, in tiles and by the BLAS") {
  run_trials<float, 2>(208, [](auto& t) {
    const int axis = t.axis();
    const auto a = t.draw(), m = t.draw({t.rng.awkward_shape({40})[0], t.shape[axis]});
    t.check(plait::apply_along(m.view, a.view, axis), naive_apply(m.data, a.data, axis));
  });
}

#ifndef PLAIT_TEST_EMULATED
TEST_CASE("a product by the BLAS can be recorded, and looped") {
  const matrix<float> twice = 2 * plait::eye<float>(600);
  vector<float> x = plait::ones<float>(600);
  CHECK(plait::record([&] { x = matmul(twice, x); }).run_while(amax(x) < 100, 50).item() == 7);
  CHECK(x.at(-1) == 128);
}
#endif

TEST_CASE_TEMPLATE("matmul by any list of factors equals applying them one by one", T, float, complex128) {
  dice rng(90);
  for (int round = 0; round < 60; ++round) {
    const random_factors<T> k(rng, random_shapes(rng, is_emulated ? 2000 : 6000));
    const std::int64_t width = std::array{1, 1, 1, 3, 4, 17}.at(rng.between(0, 5));
    scattered<T, 2> x(rng, rng.values({size_of(k.columns), width}, -2, 2)),
        out(rng, {size_of(k.rows), width});
    out.view() = matmul(kron(k.views), x.view());
    CHECK(out.now() == k.times(x.data));
  }
}

TEST_CASE("large factors on several axes, with small ones between and after") {
  dice rng(91);
  const std::vector<std::vector<index>> cases{{{2, 2}, {70, 70}, {3, 3}, {66, 66}},
                                              {{3, 3}, {65, 70}, {2, 2}},
                                              {{3, 2}, {65, 70}, {17, 17}},
                                              {{32, 32}, {32, 32}, {9, 9}},
                                              {{200, 1}, {1, 200}}};
  for (const auto& shapes : cases) {
    const random_factors<float> k(rng, shapes);
    scattered<float, 1> x(rng, rng.values({size_of(k.columns)}, -2, 2));
    const dense once = k.times(x.data);
    CHECK(values_of(matmul(kron(k.views), x.view())) == once);
    CHECK(values_of(matmul(kron(k.views) - 3 * kron(k.views), x.view())) ==
          tabulate(once.shape, [&](const index& at) { return -2 * once[at]; }));
  }
}

TEST_CASE("long products of factors of 2, 4 and 8 are right, alone, in a sum and for a few vectors") {
  const large_shared_memory room;
  dice rng(97);
  for (const index& extents : std::vector<index>{index(12, 2), {8, 4, 2, 8, 2, 4, 8}, {8, 8, 8, 8}}) {
    std::vector<index> shapes;
    for (const std::int64_t extent : extents) shapes.push_back({extent, extent});
    const random_factors<float> k(rng, shapes);
    const dense start = rng.values({size_of(k.columns)}, -1, 1), once = k.times(start);
    vector<float> x = scattered<float, 1>(rng, start).view();
    CHECK(values_of(matmul(kron(k.views) - 3 * kron(k.views), x)) ==
          tabulate(once.shape, [&](const index& at) { return -2 * once[at]; }));
    x = matmul(kron(k.views), x);
    CHECK(values_of(x) == once);

    scattered<float, 2> rows(rng, rng.values({extents.size() == 4 ? 11 : 2, size_of(k.columns)}, -1, 1));
    const auto flipped = [](const dense& m) {
      return tabulate({m.shape[1], m.shape[0]}, [&](const index& at) { return m[{at[1], at[0]}]; });
    };
    CHECK(values_of(apply_along(kron(k.views), rows.view(), 1)) == flipped(k.times(flipped(rows.data))));
  }
}

TEST_CASE("x = matmul(k, x) is right, however many passes it takes") {
  dice rng(92);
  const std::vector<std::vector<index>> cases{
      {{70, 70}},         {{5, 5}, {7, 7}}, {{70, 70}, {66, 66}},       {{3, 3}, {70, 70}},
      {{70, 70}, {3, 3}}, {{2, 9}, {9, 2}}, {{2, 2}, {70, 70}, {2, 2}}, {{1, 1}}};
  for (const auto& shapes : cases) {
    const random_factors<float> k(rng, shapes);
    scattered<float, 1> start(rng, rng.values({size_of(k.columns)}, -2, 2));
    const dense expected = k.times(start.data);
    vector<float> x = start.view();
    x = matmul(kron(k.views), x);
    CHECK(values_of(x) == expected);
    x = start.view();
    x += matmul(kron(k.views), x);
    CHECK(values_of(x) ==
          tabulate(expected.shape, [&](const index& at) { return expected[at] + start.data[at]; }));
  }
}

TEST_CASE("sums, scalings, transposes and identities are the matrix that they spell") {
  dice rng(93);
  for (int round = 0; round < 12; ++round) {
    const index n = rng.shape({round == 0 ? 70 : 9, 4, 5});
    const std::int64_t size = size_of(n);
    scattered<float, 2> a(rng, {n[0], n[0]}), b(rng, {n[1], n[1]}), c(rng, {n[2], n[2]});
    scattered<float, 1> x(rng, index{size});
    const dense product = written_out({a.data, naive_identity(n[1]), c.data});
    const dense second = written_out({naive_identity(n[0]), b.data, c.data});
    const dense expected = tabulate({size, size}, [&](const index& at) {
      return -3 * product[{at[1], at[0]}] + (product[at] + second[at]) / 2 - (at[0] == at[1] ? 4 : 0);
    });
    const scalar<float> three = 3;
    const auto k = -(three * transpose(kron(a.view(), plait::eye<float>(n[1]), c.view()))) +
                   kron(kron_sum(a.view(), b.view()), c.view()) / 2 - 4 * plait::eye<float>(size);
    CHECK(values_of(matmul(k, x.view())) == naive_apply(expected, x.data, 0));
    CHECK(values_of(matmul(x.view(), transpose(k))) == naive_apply(expected, x.data, 0));
  }
}

TEST_CASE("apply_along takes any axis of any expression, and its result fuses") {
  dice rng(94);
  for (int round = 0; round < 40; ++round) {
    const index shape =
        rng.shape({round % 3 == 0 ? 80 : 5, round % 3 == 1 ? 80 : 5, round % 3 == 2 ? 80 : 9});
    const std::int64_t axis = rng.between(-3, 2);
    const auto own = static_cast<std::size_t>((axis + 3) % 3);
    scattered<float, 2> m(rng, {rng.between(1, 70), shape[own]});
    scattered<float, 3> e(rng, shape);
    const dense applied =
        naive_apply(m.data, tabulate(shape, [&](const index& at) { return e.data[at] - 4; }), own);
    CHECK(values_of(apply_along(m.view(), e.view() - 4, axis) + 1) ==
          tabulate(applied.shape, [&](const index& at) { return applied[at] + 1; }));
  }
}

#ifndef PLAIT_TEST_HOST

TEST_CASE("several small factors take one pass, and square ones no scratch") {
  const matrix<float> gate{{1, 1}, {1, -1}};
  const auto x = plait::make_view<space>(static_cast<const float*>(gate.data()), 1 << 24);  // never read
  const plait::plan steps = explain(matmul(plait::kron(std::vector(24, gate.view())), x));
  CHECK(steps.kernels() == 2);
  CHECK(steps.temporary_bytes() == 0);
}

TEST_CASE("a block takes several tiles of a long operand") {
  const std::int64_t count = (is_emulated ? 7 : 4000) * 4096 + 5;
  const matrix<float> m{{1, 10}, {100, 1000}};
  const vector<float> x = plait::cast<float>(plait::iota<int>(2 * count) % 7);
  const matrix<float> y = apply_along(m, reshape(x, count, 2), 1);
  const auto even = slice(x, plait::range{0, plait::none, 2}),
             odd = slice(x, plait::range{1, plait::none, 2});
  CHECK(count_nonzero(slice(y, plait::whole, 1) != 100 * even + 1000 * odd).item() == 0);
}

#endif
#ifndef PLAIT_TEST_EMULATED

TEST_CASE("the first factor is the slowest axis") {
  const matrix<float> a{{1, 2}, {3, 4}}, b{{0, 5, 1}, {6, 7, 2}};
  const vector<float> x{1, 2, 3, 4, 5, 6};
  CHECK(values_of(matmul(kron(a, b), x)) == list({75, 168, 163, 362}));
  CHECK(values_of(matmul(a, b)) == dense{{2, 3}, {12, 19, 5, 24, 43, 11}});
  CHECK(matmul(x, x).item() == 91);
}

TEST_CASE("what only looks like a Kronecker product is multiplied as it stands") {
  const matrix<float> a{{1, 2}, {3, 4}};
  const vector<float> x{1, 0, 0, 10};
  CHECK(values_of(matmul(flip(kron(a, a), 0), x)) == list({169, 83, 83, 41}));
  CHECK(values_of(matmul(kron(a, a) * x, x)) == list({401, 803, 803, 1609}));
  const matrix<std::uint8_t> wraps{{16}};
  CHECK(values_of(matmul(kron(wraps, wraps), slice(x, plait::range{0, 1}))) == list({0}));
}

#if PLAIT_HAS_CUDA_RUNTIME
TEST_CASE("a product of 16-bit reals accumulates in float") {
  const matrix<__half> row = plait::ones<__half>(1, 4096);
  const auto total = matmul(row, slice(row, 0));
  static_assert(has_type<decltype(total), __half>);
  CHECK(values_of(total) == list({4096}));
}
#endif

TEST_CASE("integer factors take the type of a real operand") {
  const matrix<int> h{{1, 1}, {1, -1}};
  CHECK(values_of(matmul(kron(h, h), vector<double>{0.5, 1, 2, 4})) == list({7.5, -2.5, -4.5, 1.5}));
}

TEST_CASE("an identity factor costs no pass, and what shrinks the operand comes first") {
  const auto a = matrix<float>::uninitialized(100, 100), thin = matrix<float>::uninitialized(100, 2000);
  const auto x = vector<float>::uninitialized(200'000);
  CHECK(explain(matmul(kron(plait::eye<float>(40), a, plait::eye<float>(50)), x)).kernels() == 1);
  const plait::plan steps =
      explain(matmul(kron(thin, transpose(slice(thin, plait::whole, plait::range{0, 500}))), x));
  const std::size_t workspace = is_device ? 4 << 20 : 0;
  CHECK(steps.temporary_bytes() == 100 * 100 * sizeof(float) + workspace);
  CHECK((std::ostringstream() << steps).str().find("with BLAS, by (100, 2000)") != std::string::npos);
}

TEST_CASE("an empty inner size gives zeros, and the matrix may be the destination") {
  const auto hollow = matrix<float>::uninitialized(2, 0);
  CHECK(values_of(matmul(hollow, transpose(hollow))) == dense{{2, 2}, {0, 0, 0, 0}});
  CHECK(values_of(matmul(transpose(hollow), hollow)) == dense{{0, 0}, {}});
  matrix<float> a{{1, 2}, {3, 4}};
  a = matmul(a, a);
  CHECK(values_of(a) == dense{{2, 2}, {7, 10, 15, 22}});
}

TEST_CASE("sizes that differ throw, and name the shapes") {
  const matrix<float> a{{1, 2}, {3, 4}};
  const vector<float> x{1, 2, 3};
  CHECK_THROWS_WITH_AS(matmul(kron(a, a), x),
                       "plait::matmul: the inner sizes of shapes (4, 4) and (3,) differ", plait::shape_error);
  CHECK_THROWS_WITH_AS(apply_along(a, x, 0),
                       "plait::apply_along: shape (2, 2) does not fit axis 0 of shape (3,)",
                       plait::shape_error);
  CHECK_THROWS_AS(apply_along(a, x, 1), plait::index_error);
}

#endif
#ifdef PLAIT_TEST_HOST

TEST_CASE("on a GPU, one workspace for cuBLAS is taken before the first pass writes the destination") {
  const auto cells = vector<float>::uninitialized(600 * 600);  // explain reads none of them
  const auto on_gpu = [&](auto... extents) {
    return plait::make_view<plait::device>(cells.data(), extents...);
  };
  const auto deep = on_gpu(600, 600);
  const std::string text =
      (std::ostringstream() << explain(matmul(kron(deep, deep), on_gpu(600 * 600)))).str();
  CHECK(text.find("temporary t1: float32(360000,), 1440000 bytes, for scratch between passes\n"
                  "temporary t2: uint8(4194304,), 4194304 bytes, for cuBLAS's workspace\n"
                  "kernel 1") != std::string::npos);
  CHECK(text.ends_with(" 5634304 bytes of temporaries\n"));
  CHECK(explain(matmul(on_gpu(100, 100), on_gpu(100, 100))).temporary_bytes() == 16 << 10);
  CHECK(explain(matmul(on_gpu(100, 100), on_gpu(100, 50'000))).temporary_bytes() == 32 << 20);
}

TEST_CASE("a product is cut into parts whose sizes the BLAS can count") {
  dice rng(95);
  const auto call = [](const plait::detail::gemm<double>& part) {
    CHECK(std::max({part.rows, part.columns, part.depth}) <= 3);
    CHECK(std::max({part.a.pitch, part.b.pitch, part.c.pitch}) <= 4);
    call_blas(part);
  };
  for (int round = 0; round < 100; ++round) {
    const index n = rng.shape({9, 9, 9});
    const dense a = rng.values({n[0], n[2]}), b = rng.values({n[2], n[1]});
    const auto stored = [](const dense& m, bool transposed) {
      return transposed
                 ? tabulate({m.shape[1], m.shape[0]}, [&](const index& at) { return m[{at[1], at[0]}]; })
                 : m;
    };
    const bool turn_a = rng.one_in(2), turn_b = rng.one_in(2);
    const dense left = stored(a, turn_a), right = stored(b, turn_b);
    dense c = rng.values({n[0], n[1]});
    plait::detail::in_parts<double>({n[0],
                                     n[1],
                                     n[2],
                                     1,
                                     {left.values.data(), turn_a, left.shape[1], 0},
                                     {right.values.data(), turn_b, right.shape[1], 0},
                                     {c.values.data(), false, n[1], 0},
                                     1,
                                     false},
                                    call, {3, 4});
    CHECK(c == naive_apply(a, b, 0));
  }
}

#endif

}  // namespace
}  // namespace test
