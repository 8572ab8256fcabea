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

TEST_CASE("rows that fit on chip are read once, and a repeated reduction is computed once") {
  const auto x = matrix<float>::uninitialized(5000, 1000);
  const plait::plan along_rows = explain(x, softmax(x, -1));
  CHECK(along_rows.kernels() == 1);
  CHECK(along_rows.temporary_bytes() == 0);
  CHECK(along_rows.bytes_moved() == 2 * x.size() * 4);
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
