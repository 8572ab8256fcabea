// Reductions that are spread back over their input.

#include "oracle.hpp"
#include "testing.hpp"

namespace test {
namespace {

template <class E>
auto softmax(const E& x, std::int64_t axis) {
  const auto weights = exp(x - amax(x, axis, plait::keepdims));
  return weights / sum(weights, axis, plait::keepdims);
}

dense naive_softmax(const dense& x, std::int64_t axis) {
  const dense weights = tabulate(x.shape, [&](const index& at) { return std::exp(x[at]); });
  const dense totals = naive_reduce(weights, {axis}, total_of);
  return tabulate(x.shape, [&](const index& at) { return 1000 * weights[at] / totals[at]; });
}

TEST_CASE("softmax is right along either axis, at any length and in place") {
  dice rng(110);
  std::vector<index> shapes{{1, 1}, {700, 3}, {3, 1024}, {2, 8195}, {2, 30'000}, {1, 70'000}};
  for (int round = 0; round < 25; ++round) shapes.push_back(rng.shape({40, 300}));
  for (const index& shape : shapes) {
    scattered<float, 2> x(rng, shape), out(rng, shape);
    const std::int64_t axis = shape[1] <= 300 && rng.one_in(4) ? 0 : 1;
    const dense expected = naive_softmax(x.data, axis);
    for (auto* to : {&out, &x}) {
      to->view() = 1000 * softmax(x.view(), axis);
      CHECK(snapped(to->now(), expected, 1e-5) == expected);
    }
  }
}

TEST_CASE_TEMPLATE("rows of each short length are right, over several tiles and results of several sizes", T,
                   std::int8_t, float) {
  dice rng(112);
  for (std::int64_t length = 1; length < 170; length += length < 20 || is_device ? 1 : 11) {
    const index shape{3, 2000 / length + 1, length};
    scattered<T, 3> x(rng, shape), y(rng, shape);
    const dense sums = naive_reduce(x.data, {2}, total_of);
    const dense tops = naive_reduce(y.data, {2}, [](const auto& cells) { return std::ranges::max(cells); });
    CHECK(values_of(amax(y.view(), 2, plait::keepdims) + (sum(x.view(), 2, plait::keepdims) - x.view())) ==
          tabulate(shape, [&](const index& at) { return tops[at] + sums[at] - x.data[at]; }));
  }
}

TEST_CASE("contiguous rows of narrow cells are right wherever they start in a packet") {
  dice rng(114);
  for (const index& shape : std::vector<index>{{9, 163}, {9, 1001}, {3, 9002}}) {
    const dense cells = rng.values(shape, -9, 9);
    scattered<std::int16_t, 2> x(cells, layout{{shape[1], 1}, 0, size_of(shape)});
    const dense sums = naive_reduce(cells, {1}, total_of);
    const dense places = naive_reduce(cells, {1}, [](const auto& row) {
      return static_cast<double>(std::ranges::max_element(row) - row.begin());
    });
    const matrix<std::int16_t> got = plait::cast<std::int16_t>(x.view() + sum(x.view(), 1, plait::keepdims) +
                                                               argmax(x.view(), 1, plait::keepdims));
    CHECK(values_of(got) ==
          tabulate(shape, [&](const index& at) { return cells[at] + sums[at] + places[at]; }));
  }
}

TEST_CASE("short rows are right when their operands outgrow a tile") {
  dice rng(113);
  const index shape{40, 65};
  scattered<double, 2> a(rng, shape), b(rng, shape), c(rng, shape);
  const dense sums = naive_reduce(a.data, {1}, total_of);
  CHECK(values_of(sum(a.view(), 1, plait::keepdims) + b.view() * c.view()) ==
        tabulate(shape, [&](const index& at) { return sums[at] + b.data[at] * c.data[at]; }));
}

TEST_CASE("an outlier at the start of a short row costs its variance no more than two digits") {
  for (const int length : {47, 127, 131}) {
    matrix<float> x = plait::full(0.1F, 64, length);
    slice(x, plait::whole, 0) = 1000 + 13.37F * plait::iota<float>(64);
    const dense cells = values_of(x);
    const dense expected = tabulate(cells.shape, [&](const index& at) {
      return std::pow(cells[{at[0], 0}] - 0.1F, 2) * (length - 1) / length / length;
    });
    CHECK(snapped(values_of(x * 0 + var(x, 1, plait::keepdims)), expected, 1e-4) == expected);
  }
}

TEST_CASE("the blocks that share a long row agree on its results") {
  std::vector<index> shapes{{3, 27'001}};
  if (is_device) shapes.insert(shapes.end(), {{64, 70'001}, {65, 425'984}});
  for (const index& shape : shapes) {
    const std::int64_t length = shape[1];
    const auto peak_of = [&](std::int64_t row) { return (row * 11'003 + length - 1) % length; };
    std::vector<float> cells(shape[0] * length, 1);
    for (std::int64_t row = 0; row < shape[0]; ++row) cells[row * length + peak_of(row)] = 3;
    auto x = matrix<float>::uninitialized(shape[0], length);
    copy(plait::make_view<plait::host>(cells.data(), shape[0], length), x);
    const auto mixed = x * sum(x, 1, plait::keepdims) + argmax(x, 1, plait::keepdims);
    REQUIRE(explain(mixed).kernels() == 1);
    const auto got = to_vector(mixed);
    std::int64_t wrong = 0;
    for (std::int64_t i = 0; i < std::ssize(got); ++i)
      wrong += got[i] == cells[i] * static_cast<float>(length + 2) + static_cast<float>(peak_of(i / length))
                   ? 0
                   : 1;
    CHECK(wrong == 0);
  }
}

TEST_CASE("rows that fit on chip are read once, and a repeated reduction is computed once") {
  const auto x = matrix<float>::uninitialized(5000, 1000);
  const plait::plan along_rows = explain(x, softmax(x, -1));
  CHECK(along_rows.kernels() == 1);
  CHECK(along_rows.temporary_bytes() == 0);
  CHECK(along_rows.bytes_moved() == 2 * x.size() * 4);
  CHECK(explain(softmax(matrix<float>::uninitialized(64, 60'000), 1)).kernels() == 1);
  CHECK(explain(softmax(matrix<float>::uninitialized(2, 60'000), 1)).kernels() > 1);
  const plait::plan down_columns = explain(softmax(matrix<float>::uninitialized(4, 1000), 0));
  CHECK(down_columns.kernels() == 3);
  CHECK(down_columns.temporary_bytes() == 2 * 1000 * 4);
}

TEST_CASE("the form is found in any expression, not only in softmax") {
  dice rng(111);
  const index shape{3, 5, 133};
  scattered<double, 3> x(rng, shape);
  scattered<double, 1> gain(rng, index{133});
  const auto normalised = (x.view() - expand_dims(mean(x.view(), 2), 2)) /
                          sqrt(var(x.view(), 2, plait::keepdims) + 1) * gain.view();
  const dense sums = naive_reduce(x.data, {2}, total_of);
  const auto distance = [&](const index& at) { return x.data[at] - sums[at] / 133; };
  const dense squares = naive_reduce(
      tabulate(shape, [&](const index& at) { return std::pow(distance(at), 2); }), {2}, total_of);
  const dense expected = tabulate(shape, [&](const index& at) {
    return distance(at) / std::sqrt(squares[at] / 133 + 1) * gain.data[at];
  });
  CHECK(explain(normalised).kernels() == 1);
  CHECK(snapped(values_of(normalised), expected, 1e-12) == expected);
}

TEST_CASE("a row's result that goes to other rows is not taken for the row's own") {
  const matrix<int> a{{1, 2}, {3, 4}};
  CHECK(values_of(a - sum(a, 1)) == dense{{2, 2}, {-2, -5, 0, -3}});
  CHECK(values_of(a - expand_dims(sum(a, 1), 1)) == dense{{2, 2}, {-2, -1, -4, -3}});
  CHECK(values_of(a - expand_dims(flip(sum(a, 1), 0), 1)) == dense{{2, 2}, {-6, -5, 0, 1}});
  CHECK(values_of(a - expand_dims(sum(slice(a, plait::whole, plait::range{1}), 1), 1)) ==
        dense{{2, 2}, {-1, 0, -1, 0}});
}

TEST_CASE("reductions of one type over different cells stay apart") {
  for (const std::int64_t n : {10, 100'000}) {
    vector<float> x = plait::ones<float>(n);
    const vector<float> y = x * 3;
    x = x * sum(y * 2) / sum(x * 2) + sum(x * 4) / sum(x * 2);
    CHECK(values_of(x) == tabulate({n}, [](const index&) { return 5; }));
  }
}

}  // namespace
}  // namespace test
