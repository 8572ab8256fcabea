#include "functions.hpp"

namespace test {
namespace {

using cube = array<double, 3>;
using cube_view = plait::view<double, 3, space>;

cube_view view_in(cube& a, const oracle_case& given) {
  const auto range_on = [&](std::size_t axis) {
    return plait::range{given.integer("ranges", 3 * axis), given.integer("ranges", 3 * axis + 1),
                        given.integer("ranges", 3 * axis + 2)};
  };
  return slice(permute(a, {given.integer("order", 0), given.integer("order", 1), given.integer("order", 2)}),
               range_on(0), range_on(1), range_on(2));
}

/// The steps of oracle/language.py, in its order.
cube take_step(std::int64_t step, const cube_view& a, const cube_view& b, std::int64_t axis, std::int64_t n) {
  using plait::keepdims;
  switch (step) {
    case 0:
      return a * b + n;
    case 1:
      return where(a > b, sqrt(abs(a)), maximum(a, b / 2));
    case 2:
      return clamp(a % (abs(b) + 1), 0.25, 2) + roll(b, n, axis);
    case 3:
      return concatenate(axis, b, a);
    case 4:
      return pad(a, n % 3, plait::boundary::reflect);
    case 5:
      return take(a, plait::iota<std::int64_t>(n % 5 + 1) * n % a.extent(axis), axis);
    case 6:
      return reshape(a, a.extent(2), 1, -1);
    case 7:
      return cumsum(a, axis);
    case 8:
      return a - mean(a, axis, keepdims);
    case 9:
      return var(a, plait::axes{axis, (axis + 1) % 3}, keepdims);
    default:
      return expand_dims(argmin(a + b, axis), 0);
  }
}

TEST_CASE("random programs over random views agree with NumPy" * doctest::skip(no_oracle())) {
  dice rng(130);
  cube a;
  for (const oracle_case& given : ask_oracle("language", "programs")) {
    if (given.arrays.contains("start")) a = scattered<double, 3>(rng, given["start"]).view() + 0;
    scattered<double, 3> b(rng, given["b"]);
    a = take_step(given.integer("step"), view_in(a, given), b.view(), given.integer("axis"),
                  given.integer("n"));
    CAPTURE(given.integer("step"));
    CHECK(snapped(values_of(a), given["result"], 1e-10) == given["result"]);
  }
}

TEST_CASE("the functions of the Array API standard agree with NumPy" * doctest::skip(no_oracle())) {
  dice rng(131);
  for_each_function_case("arrays", [&]<class T>(function_case<T>&& c) {
    const auto a = c.a.view(), b = c.b.view();
    const std::int64_t axis = c.axis, n = c.n;
    c.check("square", square(a));
    c.check("sign", sign(a));
    c.check("reciprocal", reciprocal(2 * b + 1));
    c.check("logaddexp", logaddexp(a, b));
    c.check("floor_divide", floor_divide(a, b));

    c.check("stack", stack(axis, a, b));
    c.check("tile", tile(a, {n, 2}));
    c.check("repeat", repeat(a, n, axis));
    c.check("moveaxis", moveaxis(a, axis, n % 3));
    c.check("matrix_transpose", matrix_transpose(a));
    c.check("tril", tril(a, n - 1));
    c.check("triu", triu(a, 1 - n));
    c.check("take_along_axis", take_along_axis(a, scattered<int, 3>(rng, c.given["places"]).view(), axis));

    c.check("stddev", stddev(a, axis, plait::ddof{n}, plait::keepdims));
    c.check("cumprod", cumprod(a, axis));
    c.check("diff", diff(a, axis));
    c.check("nansum", nansum(a, axis));
    c.check("nanmean", nanmean(a, axis));
    c.check("trace", trace(a, n - 1));
    if (a.extent(axis) > 0) c.check("nanmin", nanmin(a, axis));
    if (a.extent(axis) > 0) c.check("nanmax", nanmax(a, axis));
    if (a.extent(axis) > 1) c.check("gradient", gradient(a, axis));

    c.check("eye", plait::eye<T>(a.extent(1), a.extent(2), n - 2));
    c.check("arange", plait::arange<T>(n, 7 * axis - 5, 2 * n - 3));
    const auto [x, y] = meshgrid(slice(reshape(a, a.size()), plait::range{0, 3}),
                                 slice(reshape(b, b.size()), plait::range{0, n}));
    c.check("meshgrid", x + 2 * y);
  });
}

#if PLAIT_HAS_CUDA_RUNTIME  // for __half

template <class... Ts>
struct type_table {
  /// The place of an expression's type in the table.
  template <class E>
  static double number(const E& /*e*/) {
    const std::array matches{has_type<E, Ts>...};
    return static_cast<double>(std::ranges::find(matches, true) - matches.begin());
  }

  template <class A>
  static void add_row(std::vector<double>& all) {
    (all.push_back(number(plait::full(plait::detail::promote_t<A, Ts>{}))), ...);
  }

  static void check(const oracle_case& given) {
    std::vector<double> pairs;
    (add_row<Ts>(pairs), ...);
    CHECK(pairs == given["add"].values);
    CHECK(list({number(sum(plait::ones<Ts>(1)))...}) == given["sum"]);
    CHECK(list({number(mean(plait::ones<Ts>(1)))...}) == given["mean"]);
    CHECK(list({number(var(plait::ones<Ts>(1)))...}) == given["var"]);
    CHECK(list({number(cumsum(plait::ones<Ts>(1)))...}) == given["cumsum"]);
    CHECK(list({number(abs(plait::ones<Ts>(1)))...}) == given["abs"]);
  }
};

TEST_CASE("result types are NumPy's" * doctest::skip(no_oracle())) {
  type_table<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
             std::int64_t, std::uint64_t, __half, float, double, complex64,
             complex128>::check(ask_oracle("language", "types").at(0));
}

#endif

}  // namespace
}  // namespace test
