#include <fstream>
#include <sstream>

#include "testing.hpp"

namespace test {
namespace {

using plait::none;
using plait::range;

TEST_CASE("an assignment gives the result of evaluating its right side first") {
  matrix<int> a{{0, 1, 2}, {3, 4, 5}, {6, 7, 8}};
  a += transpose(a);
  CHECK(values_of(a) == dense{{3, 3}, {0, 4, 8, 4, 8, 12, 8, 12, 16}});
  a -= slice(a, 1);
  CHECK(values_of(a) == dense{{3, 3}, {-4, -4, -4, 0, 0, 0, 4, 4, 4}});

  vector<int> v{1, 2, 3, 4, 5};
  slice(v, range{1, none}) = slice(v, range{none, -1});
  CHECK(values_of(v) == list({1, 1, 2, 3, 4}));
}

TEST_CASE("any two views of one buffer may be assigned to each other") {
  dice rng(40);
  for (int round = 0; round < 150; ++round) {
    const index shape = rng.shape({6, 40});
    const layout to = rng.place(shape);
    const layout from = rng.place(shape);
    const std::int64_t size = std::max(to.buffer_size, from.buffer_size);
    vector<int> buffer = plait::iota<int>(size);
    const auto view_of = [&](const layout& where) {
      return plait::make_strided_view<space>(buffer.data() + where.offset, to_array<2>(shape),
                                             to_array<2>(where.strides));
    };
    view_of(to) += view_of(from);
    dense expected = tabulate({size}, [](const index& at) { return at[0]; });
    for_each_index(shape, [&](const index& at) {
      expected.values[to.position(at)] += static_cast<double>(from.position(at));
    });
    CHECK(values_of(buffer) == expected);
  }
}

TEST_CASE("explain counts kernels, bytes and temporaries") {
  matrix<float> a = plait::ones<float>(8, 8);
  const vector<float> row = plait::ones<float>(8);
  const plait::plan in_place = explain(a, a * a + row);
  CHECK(in_place.kernels() == 1);
  CHECK(in_place.temporary_bytes() == 0);
  CHECK(in_place.bytes_moved() == 256 + 32 + 256);
  CHECK(explain(a + transpose(a)).temporary_bytes() == 0);
  CHECK(explain(box_sum(box_sum(a, 4), 4)).temporary_bytes() == 256);
  CHECK(explain(plait::zeros<int>(0)).kernels() == 0);

  std::ostringstream text;
  text << explain(a, (a + transpose(a)) * 0.5);
  CHECK(text.str() ==
        "a: float32(8, 8)\n"
        "b: float32(8, 8), another view of a\n"
        "temporary t1: float32(8, 8), 256 bytes, for a destination that overlaps an operand\n"
        "kernel 1: t1 = (a + b) * 0.5, 512 bytes moved\n"
        "kernel 2: a = t1, 512 bytes moved\n"
        "2 kernels, 1024 bytes moved, 256 bytes of temporaries\n");
}

TEST_CASE("parts of one array that share no element need no temporary") {
  auto a = matrix<float>::uninitialized(50, 64);
  const auto columns = [&](range part) { return slice(a, plait::whole, part); };
  CHECK(explain(columns({0, 32}), columns({32, 64})).temporary_bytes() == 0);
  CHECK(explain(columns({0, none, 2}), columns({1, none, 2})).temporary_bytes() == 0);
  CHECK(explain(columns({0, 32}), columns({31, 63})).temporary_bytes() == 50 * 32 * 4);
}

TEST_CASE("tie assigns all fields at once") {
  vector<int> u{1, 2};
  vector<int> v{10, 20};
  CHECK(explain(zip(u + v, u - v)).kernels() == 1);
  tie(u, v) = zip(u + v, u - v);
  tie(u, v) = zip(flip(v, 0), u);
  CHECK(values_of(u) == list({-18, -9}));
  CHECK(values_of(v) == list({11, 22}));

  vector<double> fresh;
  tie(fresh, u) = zip(v, v);
  CHECK(values_of(fresh) == list({11, 22}));
  CHECK_THROWS_AS(tie(u, u) = zip(v, v), plait::value_error);
  CHECK_THROWS_WITH_AS(zip(u, plait::iota<int>(3)), "plait::zip: the fields have shapes (2,) and (3,)",
                       plait::shape_error);
}

TEST_CASE("copy crosses spaces in any layout, converting and broadcasting") {
  dice rng(41);
  for (int round = 0; round < 20; ++round) {
    const index shape = rng.shape({9, 30});
    scattered<int, 2> source(rng, shape), destination(rng, shape);
    auto staging = plait::matrix<int, plait::host>::uninitialized(shape[1], shape[0]);
    copy(source.view(), transpose(staging));
    copy(transpose(staging), destination.view());
    CHECK(destination.now() == source.data);
  }
  matrix<double> wide = plait::zeros<double>(2, 2);
  copy(plait::vector<int, plait::host>{1, 2}, wide);
  CHECK_THROWS_AS(copy(plait::vector<int, plait::host>{1, 2, 3}, wide), plait::shape_error);
  CHECK(values_of(wide) == dense{{2, 2}, {1, 2, 1, 2}});
}

TEST_CASE("eval, to_host and to_device make new arrays") {
  const vector<int> a{1, 2};
  const vector<int> b = eval(a);
  const plait::vector<int, plait::host> on_host = to_host(a * 2);
  CHECK(b.data() != a.data());
  CHECK(on_host.data()[1] == 4);
  CHECK(values_of(plait::to_device<space>(on_host + 1)) == list({3, 5}));
  CHECK(to_vector(vector<bool>{true, false}) == std::vector<bool>{true, false});
}

TEST_CASE("a plan's counts of bytes stop at the largest number") {
  const auto huge = plait::iota<float>(std::int64_t{1} << 60);
  const auto steps = plait::explain<space>(box_sum(box_sum(box_sum(huge, 40), 40), 40));
  CHECK(steps.bytes_moved() == INT64_MAX);
  CHECK(steps.temporary_bytes() == INT64_MAX);
}

TEST_CASE("tie takes complex fields beside others") {
  vector<complex64> z{{1, 2}};
  vector<int> n{3};
  vector<complex128> wide{{0, 0}};
  tie(z, n) = zip(z * z, n + 1);
  tie(n, wide) = zip(n * 2, z);
  CHECK(z.item() == complex64(-3, 4));
  CHECK(n.item() == 8);
  CHECK(wide.item() == complex128(-3, 4));
  tie(wide) = zip(z * 2);
  CHECK(wide.item() == complex128(-6, 8));
}

/// Runs `work`, and gives the most bytes that it added to the process's memory at any time.
template <class Work>
double peak_growth(const Work& work) {
  const auto peak = [] {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    double kibibytes = 0;
    status >> kibibytes;
    return 1024 * kibibytes;
  };
  std::ofstream("/proc/self/clear_refs") << "5";  // resets the peak
  const double before = peak();
  work();
  return peak() - before;
}

TEST_CASE("to_vector holds its result once") {
  constexpr std::int64_t n = 1 << 23;
  const double bytes =
      peak_growth([] { CHECK(plait::to_vector<plait::host>(plait::iota<double>(n)).back() == n - 1); });
  CHECK(bytes < 1.5 * n * sizeof(double));
}

TEST_CASE("to_vector of bools goes in parts, in row-major order") {
  constexpr std::int64_t columns = 700'001;
  const matrix<int> a = reshape(plait::iota<int>(2 * columns), columns, 2);
  std::vector<bool> expected;
  for (std::int64_t k = 0; k < 2 * columns; ++k) expected.push_back((k % columns * 2 + k / columns) % 3 == 0);
  CHECK(to_vector(transpose(a) % 3 == 0) == expected);
}

TEST_CASE("explain counts each byte once, under shifted slices and transposes too") {
  const auto a = matrix<float>::uninitialized(10, 20);
  const auto shifted = [&](int rows, int columns) {
    return slice(a, range{1 + rows, 9 + rows}, range{1 + columns, 19 + columns});
  };
  const auto read_bytes = [](const auto& e) { return explain(e).bytes_moved() - 4 * e.size(); };
  CHECK(read_bytes(shifted(-1, 0) + shifted(1, 0) + shifted(0, -1) + shifted(0, 1)) == 4 * (200 - 4));
  CHECK(read_bytes(shifted(-1, 1) + shifted(1, -1)) == 4 * (2 * 8 * 18 - 6 * 16));
  const auto square = slice(a, plait::whole, range{0, 10});
  CHECK(read_bytes(square + transpose(square) + flip(square, 1)) == 4 * 100);
  CHECK(read_bytes(slice(a, plait::whole, range{0, none, 2}) + slice(a, plait::whole, range{1, none, 2})) ==
        4 * 200);
  const matrix<float> b = 2 * a;
  CHECK(read_bytes(a + b) == 4 * 400);
}

struct both_neighbours {
  PLAIT_FN cuda::std::tuple<int, float> operator()(plait::window<int, 1> u) const { return {u(-1), u(1)}; }
};

TEST_CASE("get gives one field of a zip or of a stencil, and fuses") {
  const vector<int> v{1, 2, 3};
  CHECK(values_of(plait::get<1>(zip(v, 2 * v))) == list({2, 4, 6}));
  const auto pairs = plait::stencil<1>(v, both_neighbours{});
  static_assert(has_type<decltype(plait::get<1>(pairs)), float>);
  CHECK(values_of(10 * plait::get<0>(pairs) + plait::get<1>(pairs)) == list({2, 13, 20}));
  CHECK(explain(plait::get<0>(pairs) + 1).kernels() == 1);
}

TEST_CASE("tie takes reductions and stencils") {
  const matrix<int> a{{1, 5}, {3, 2}};
  scalar<int> least, most;
  tie(least, most) = zip(amin(a), amax(a));
  CHECK(index{least.item(), most.item()} == index{1, 5});
  vector<int> u{1, 2, 3}, v{10, 20, 30};
  tie(u, v) = zip(box_sum(v, 1), box_sum(u, 1));
  CHECK(values_of(u) == list({30, 60, 50}));
  CHECK(values_of(v) == list({3, 6, 5}));
}

}  // namespace
}  // namespace test
