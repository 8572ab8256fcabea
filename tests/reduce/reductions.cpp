#include "oracle.hpp"
#include "testing.hpp"

namespace test {
namespace {

using plait::axes;
using plait::keepdims;

/// Shapes that reach each size of team in both directions, and cut cells into chunks.
std::vector<index> reduction_shapes(dice& rng) {
  std::vector<index> shapes{{1, 1, 1},    {2, 0, 3},    {1, 3, 40'001}, {1, 20'001, 3},
                            {2, 600, 70}, {9000, 2, 2}, {3, 2, 1030}};
  for (int round = 0; round < 25; ++round) shapes.push_back(rng.shape({9, 40, 70}));
  if (std::same_as<space, plait::host>) shapes.push_back({1, 290, 530});  // several strips of several chunks
  return shapes;
}

double place_of_largest(const std::vector<double>& cells) {
  return static_cast<double>(std::ranges::max_element(cells) - cells.begin());
}

TEST_CASE_TEMPLATE("a sum along any axis is right for any shape and layout", T, float, std::uint8_t) {
  dice rng(100);
  for (const index& shape : reduction_shapes(rng)) {
    scattered<T, 3> a(rng, shape);
    for (const std::int64_t axis : {0, 1, 2})
      CHECK(values_of(sum(a.view(), axis, keepdims)) == naive_reduce(a.data, {axis}, total_of));
  }
}

TEST_CASE("argmax over several axes finds the first of equal cells, whatever the layout") {
  dice rng(101);
  for (const index& shape : reduction_shapes(rng)) {
    if (size_of(shape) == 0) continue;
    scattered<int, 3> a(rng, rng.values(shape, -200, 0));
    const std::int64_t kept = rng.between(0, 2);
    const index two{(kept + 2) % 3, (kept + 1) % 3};
    CHECK(values_of(argmax(a.view(), axes{two[0], two[1] - 3})) ==
          dense{{shape[kept]}, naive_reduce(a.data, two, place_of_largest).values});
    CHECK(argmax(a.view()).item() == static_cast<std::int64_t>(place_of_largest(a.data.values)));
  }
}

TEST_CASE("the input, the expression around it and a strided destination fuse with a reduction") {
  dice rng(102);
  for (int round = 0; round < 30; ++round) {
    const index shape = rng.shape({40, 3, 90});
    scattered<int, 2> a(rng, index{shape[0], shape[1]}), b(rng, index{1, shape[2]});
    const std::int64_t axis = rng.between(0, 1);
    const dense sums = naive_reduce(naive_kron(a.data, b.data), {axis}, total_of);
    scattered<std::int64_t, 1> out(rng, index{std::ssize(sums.values)});
    const auto updated = out.view() - 2 * sum(kron(a.view(), b.view()), axis);
    CHECK(explain(out.view(), updated).kernels() == explain(sum(kron(a.view(), b.view()), axis)).kernels());
    out.view() = updated;
    CHECK(out.now() ==
          tabulate(out.data.shape, [&](const index& at) { return out.data[at] - 2 * sums.values[at[0]]; }));
  }
}

TEST_CASE("a sum over all pairs goes along rows, and is right whichever of its parts are equal") {
  dice rng(240);
  for (const index& shape : {index{5, 1031}, index{70, 70}, index{301, 9}}) {
    scattered<float, 2> targets(rng, index{3, shape[0]}), sources(rng, index{3, shape[1]});
    const auto apart = [&](int axis) {
      return slice(sources.view(), axis) - expand_dims(slice(targets.view(), axis), 1);
    };
    for (const int other : {0, 1}) {
      const auto total = sum(apart(0) * apart(other) + apart(1) * apart(1) + apart(2) * apart(0), 1);
      const dense expected = tabulate({shape[0]}, [&](const index& at) {
        double so_far = 0;
        for (std::int64_t k = 0; k < shape[1]; ++k) {
          const auto d = [&](int axis) { return sources.data[{axis, k}] - targets.data[{axis, at[0]}]; };
          so_far += d(0) * d(other) + d(1) * d(1) + d(2) * d(0);
        }
        return so_far;
      });
      const vector<float> out = total;
      CHECK(values_of(out) == expected);
      if (shape[1] >= shape[0])
        CHECK((std::ostringstream() << explain(out, total)).str().find("along rows") != std::string::npos);
    }
  }
}

TEST_CASE("a destination inside the input gets the sums of the old values") {
  matrix<float> a = plait::ones<float>(300, 300);
  slice(a, 0) = sum(a, 1);
  CHECK(values_of(slice(a, 0)) == tabulate({300}, [](const index&) { return 300; }));
}

TEST_CASE("each reduction has NumPy's value and type") {
  const vector<std::int8_t> v{100, -3, 0, 100, -3};
  static_assert(has_type<decltype(prod(v)), std::int64_t> && has_type<decltype(amin(v)), std::int8_t> &&
                has_type<decltype(var(v)), double> && has_type<decltype(sum(v > 0)), std::int64_t> &&
                has_type<decltype(norm(vector<complex64>{})), float> && has_type<decltype(any_of(v)), bool>);
  CHECK(prod(v + 1).item() == 101 * 101 * 4);
  CHECK(amin(v).item() == -3);
  CHECK(argmin(v).item() == 1);
  CHECK(mean(v).item() == 38.8);
  CHECK(count_nonzero(v).item() == 4);
  CHECK(any_of(v).item());
  CHECK(!all_of(v).item());
  CHECK(dot(v, v).item() == 20'018);
  const vector<complex64> z{{3, 4}, {0, 12}};
  CHECK(norm(z).item() == 13);
  CHECK(vdot(z, z).item() == complex64(169));
  CHECK(var(z).item() == 18.25F);
}

TEST_CASE("no cells give the identity, and extremes of none throw") {
  const vector<float> none_at_all;
  CHECK(sum(none_at_all).item() == 0);
  CHECK(prod(none_at_all).item() == 1);
  CHECK(std::isnan(var(none_at_all).item()));
  CHECK_THROWS_WITH_AS(amin(none_at_all), "plait::amin: shape (0,) has no cells along axes (0,)",
                       plait::shape_error);
  CHECK_THROWS_AS(argmax(matrix<float>::uninitialized(3, 0), 1), plait::shape_error);
  CHECK(amax(matrix<float>::uninitialized(0, 3), 1).size() == 0);
  CHECK(sum(scalar<float>(7)).item() == 7);
}

TEST_CASE("NaN wins an extreme, and the first of equals its position, at any size") {
  for (const std::int64_t n : {3, 100, 70'001}) {
    vector<float> v = plait::full(9.0F, n);
    slice(v, 0) = -INFINITY;
    CHECK(argmax(v).item() == 1);
    slice(v, plait::range{n / 2, plait::none}) = NAN;
    CHECK(std::isnan(amax(v).item()));
    CHECK(argmax(v).item() == n / 2);
    v = -INFINITY;
    CHECK(argmax(v).item() == 0);
  }
}

TEST_CASE("narrow types accumulate in wide ones") {
  CHECK(sum(plait::full(std::uint8_t{255}, 1000)).item<space>() == 255'000U);
#if PLAIT_HAS_CUDA_RUNTIME
  CHECK(to_double(sum(vector<__half>(plait::ones<__half>(4096))).item()) == 4096);
#endif
}

TEST_CASE("a long sum is accurate along every axis, and the same in each run") {
  const std::int64_t n = is_emulated ? 1 << 17 : 1 << 22;
  const array<float, 3> tenths = plait::full(0.1F, 1, n, 2);
  const dense expected{{1, 1, 2}, std::vector(2, static_cast<double>(n) * 0.1F)};
  CHECK(snapped(values_of(sum(tenths.view(), 1, keepdims)), expected, 3e-6) == expected);
  CHECK(sum(reshape(tenths, -1)).item() == doctest::Approx(2 * expected.values[0]).epsilon(3e-6));

  const array<float, 3> noise = plait::random_normal<float>(1, 3, 200, 300);
  for (const int axis : {0, 1, 2}) {
    const dense first = values_of(sum(noise, axis, keepdims));
    for (int run = 0; run < (is_device ? 100 : 2); ++run)
      CHECK(values_of(sum(noise, axis, keepdims)) == first);
  }
}

TEST_CASE("var keeps its digits under a large mean, and after an outlier") {
  vector<float> v = 1e6 + plait::cast<float>(plait::iota<int>(100'000) % 2);
  CHECK(var(v).item() == doctest::Approx(0.25).epsilon(1e-5));
  v = 0;
  slice(v, 0) = 1e5;
  CHECK(var(v).item() == doctest::Approx(99'999).epsilon(1e-4));
}

TEST_CASE("norm and var are right where their squares overflow or vanish") {
  CHECK(norm(vector<float>{3e19F, 4e19F}).item() == doctest::Approx(5e19).epsilon(2e-7));
  CHECK(norm(vector<float>{3 * 0x1p-149F, 4 * 0x1p-149F}).item() == 5 * 0x1p-149F);
  CHECK(norm(vector<complex64>{{3 * 0x1p100F, 4 * 0x1p100F}}).item() == 5 * 0x1p100F);
  CHECK(norm(vector<float>{3e38F, 3e38F}).item() == INFINITY);
  CHECK(norm(vector<float>{1, -INFINITY}).item() == INFINITY);
  CHECK(std::isnan(norm(vector<float>{1e30F, NAN}).item()));
  vector<float> v = plait::zeros<float>(64);
  slice(v, 0) = 1e19;
  CHECK(var(v).item() == doctest::Approx(1e38 * 63 / 4096).epsilon(1e-5));
  CHECK(var(vector<float>{3e38F, -3e38F}).item() == INFINITY);
  CHECK(var(vector<float>{3e38F, 3e38F}).item() == 0);
  CHECK(std::isnan(var(vector<float>{1, INFINITY}).item()));
}

/// The lines of a matrix have sizes from all over the type's range, and a few cells of each are far larger or are 0.
template <class T>
void check_squares_at_any_scale() {
  using limits = std::numeric_limits<T>;
  dice rng(103);
  for (const index& shape : std::vector<index>{{90, 3}, {40, 37}, {9, 1030}, {2, 20'001}}) {
    const dense outliers = rng.values(shape, 0, 99);
    dense cells = rng.values(shape, -9, 9);
    const dense sizes = rng.values({shape[0], 1}, limits::min_exponent, limits::max_exponent - 30);
    dense variances = sizes, norms = sizes;
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      const int exponent = static_cast<int>(sizes.values[row]) / (row % 2 == 0 ? 1 : 2);
      const auto line = std::span(cells.values).subspan(row * shape[1], shape[1]);
      double total = 0, squares = 0;
      for (std::int64_t k = 0; k < shape[1]; ++k) {
        line[k] *= outliers[{row, k}] == 0 ? 1024 : k < shape[1] / 3 ? 0 : 1;
        total += line[k];
        squares += line[k] * line[k];
        line[k] = std::ldexp(line[k], exponent);
      }
      const auto n = static_cast<double>(shape[1]);
      norms.values[row] = std::ldexp(std::sqrt(squares), exponent);
      variances.values[row] = static_cast<T>(std::ldexp((squares - total * total / n) / n, 2 * exponent));
    }
    const auto check = [&](const auto& got, const dense& expected) {
      const dense values = values_of(got);
      for_each_index(values.shape, [&](const index& at) {
        const double error = std::abs(values[at] - expected[at]);
        if (values[at] != expected[at])
          CHECK(error <= 500 * limits::epsilon() * expected[at] + 9 * limits::denorm_min());
      });
    };
    scattered<T, 2> a(rng, cells);
    check(norm(a.view(), 1, keepdims), norms);
    check(var(a.view(), 1, keepdims), variances);
    check(0 * a.view() + norm(a.view(), 1, keepdims), norms);
    check(0 * a.view() + var(a.view(), 1, keepdims), variances);
  }
}

TEST_CASE("norm and var keep their digits at any scale, in every kernel") {
  check_squares_at_any_scale<float>();
#if PLAIT_TEST_WIDE
  check_squares_at_any_scale<double>();
#endif
}

struct common_divisor {
  PLAIT_FN int operator()(int a, int b) const {
    while (b != 0) b = cuda::std::exchange(a, b) % b;
    return a;
  }
};

TEST_CASE("reduce uses its initial value once, in the type of its function") {
  const matrix<int> a{{12, 18, 60}, {35, 21, 14}};
  CHECK(values_of(reduce(a, 42, common_divisor{}, 1)) == list({6, 7}));
  CHECK(values_of(reduce(matrix<int>::uninitialized(0, 2), 42, common_divisor{}, 0)) == list({42, 42}));
  CHECK(reduce(vector<float>(plait::full(0.5F, 70'001)), 10, cuda::std::plus<>{}).item() == 35'010.5F);
}

TEST_CASE("allclose has NumPy's tolerances, and its rules for NaN and infinity") {
  const vector<double> a{1, 1e-9, inf};
  CHECK(allclose(a, vector<double>{1.000'009, 0, inf}));
  CHECK(!allclose(a, vector<double>{1.000'02, 0, inf}));
  CHECK(allclose(a, vector<double>{1.5, 0, inf}, 0, 0.5));
  CHECK(!allclose(a, vector<double>{inf, 0, inf}));
  CHECK(!allclose(vector<double>{nan}, vector<double>{nan}));
}

TEST_CASE("six axes reduce as two") {
  const array<int, 6> a = reshape(plait::iota<int>(2 * 3 * 2 * 3 * 2 * 5), 2, 3, 2, 3, 2, 5);
  CHECK(values_of(sum(a, axes{0, 4, 3}, keepdims)) == naive_reduce(values_of(a), {0, 3, 4}, total_of));
}

TEST_CASE("a bad or repeated axis throws") {
  const auto a = matrix<float>::uninitialized(2, 3);
  CHECK_THROWS_WITH_AS(sum(a, 2), "plait::sum: axis 2 is out of range for rank 2", plait::index_error);
  CHECK_THROWS_WITH_AS(mean(a, axes{1, -1}), "plait::mean: an axis is repeated in (1, -1)",
                       plait::value_error);
}

}  // namespace
}  // namespace test
