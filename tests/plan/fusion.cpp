#include "differential.hpp"

namespace test {
namespace {

using plait::keepdims;
using plait::range;

/// It cannot be compared, and counts its calls.
struct counted {
  int* calls;
  float factor;

  PLAIT_FN float operator()(float x) const {
#ifdef __CUDA_ARCH__
    atomicAdd(calls, 1);
#else
    ++*calls;
#endif
    return factor * x;
  }
};

TEST_CASE("copies of an expression are computed once, and others with other captures each") {
  const vector<float> v{1, 2, 3};
  scalar<int> calls = 0;
  const auto twice = map(counted{calls.data(), 2}, v), thrice = map(counted{calls.data(), 3}, v);
  CHECK(values_of(twice * twice + thrice * twice) == list({10, 40, 90}));
  CHECK(calls.item() == 2 * 3);
  const auto running = cumsum(twice);
  CHECK(values_of(running * running + cumsum(thrice)) == list({7, 45, 162}));
  CHECK(calls.item() == 4 * 3);
}

TEST_CASE("a long expression that names its parts again and again is right, whichever of them are equal") {
  dice rng(151);
  for (int round = 0; round < 12; ++round) {
    const index shape = rng.shape({21, 37});
    scattered<float, 2> cells(rng, rng.values({shape[0] + 3, shape[1]}, -2, 2));
    scattered<float, 2> out(rng, shape);
    index picks(6);
    for (std::int64_t& pick : picks) pick = rng.between(0, round % 2 == 0 ? 1 : 5);
    const auto formula = [&](const auto& shifted) {
      const auto part = [&](int k) { return shifted(picks[k] % 4) - shifted(picks[k] / 2); };
      const auto all = part(0) * part(1) + part(2) * part(3) + part(4) * part(5);
      return (all - part(1)) * (all + part(4)) + part(5) * part(0) - all;
    };
    out.view() = formula([&](std::int64_t by) { return slice(cells.view(), range{by, by + shape[0]}); });
    CHECK(out.now() == tabulate(shape, [&](const index& at) {
            return formula([&](std::int64_t by) { return cells.data[{at[0] + by, at[1]}]; });
          }));
  }
}

TEST_CASE("reductions over the same axes share a pass") {
  run_trials<float, 2>(1, [](trial<float, 2>& t) {
    const auto a = t.draw(), b = t.rng.one_in(2) ? a : t.draw();
    const int axis = t.axis();
    if (t.shape[axis] == 0) return;
    const dense sums = naive_reduce(a.data, {axis}, total_of),
                others = naive_reduce(b.data, {axis}, total_of);
    const dense places = naive_reduce(b.data, {axis}, [](const std::vector<double>& cells) {
      return static_cast<double>(std::ranges::min_element(cells) - cells.begin());
    });
    t.check(sum(a.view, axis, keepdims) * 2 + sum(b.view, axis, keepdims) + argmin(b.view, axis, keepdims),
            tabulate(sums.shape, [&](const index& at) { return sums[at] * 2 + others[at] + places[at]; }));
  });

  const vector<float> huge{3e30F, 4e30F, 0, 0, 0}, small{1, 2, 3, 4, 5};
  scalar<float> length, spread, total;
  const auto three = zip(norm(huge), var(small), sum(small));
  tie(length, spread, total) = three;  // the norm takes its cells twice, and the others must not
  CHECK(length.item() == doctest::Approx(5e30));
  CHECK(spread.item() == 2);
  CHECK(total.item() == 15);
  CHECK(explain(three).kernels() == 2);
}

TEST_CASE("reductions that a deeper one needed are not run again for the line itself") {
  const vector<float> x{1, 2, 3, 6}, y{5, 7, 9, 15};
  const auto dx = x - mean(x), dy = y - mean(y);
  const auto slope = sum(dx * dy) / sum(dx * dx);
  CHECK((slope * mean(x) - mean(y)).item() == -3);
  CHECK(explain(slope * mean(x) - mean(y)).kernels() == 3);
  CHECK(explain(mean(y) - mean(x) * slope).kernels() == 3);
}

TEST_CASE("a short reduction feeds another with no temporary of its size") {
  dice rng(2);
  for (int round = 0; round < 12; ++round) {
    CAPTURE(round);
    const std::int64_t length = round % 2 == 0 ? 3 : 8, count = round % 3 == 0 ? 301 : 11;
    const auto draw = [&](std::int64_t rows) -> scattered<float, 2> {  // in rows, or in any layout
      if (round >= 6) return {rng, index{rows, length}};
      return {rng.values({rows, length}), layout{{length, 1}, 0, rows * length}};
    };
    auto points = draw(37), centres = draw(count);
    const auto d = expand_dims(points.view(), 1) - centres.view();
    const dense distances = tabulate({37, count}, [&](const index& at) {
      double total = 0;
      for (int k = 0; k < length; ++k)
        total += std::pow(points.data[{at[0], k}] - centres.data[{at[1], k}], 2);
      return total;
    });
    const auto nearest = amin(sum(d * d, 2), 1, keepdims);
    CHECK(values_of(nearest) ==
          naive_reduce(distances, {1}, [](const auto& cells) { return std::ranges::min(cells); }));
    CHECK(explain(nearest).temporary_bytes() < 37 * count);
  }
}

TEST_CASE("a slice of a reduction or a scan computes only what it needs") {
  const auto grid = broadcast_to(plait::iota<double>(1'000'000), 1'000'000, 1'000'000);
  CHECK(values_of(slice(sum(grid, 0), range{3, 10, 3})) == list({3e6, 6e6, 9e6}));
  CHECK(values_of(slice(cumsum(grid, 1), -1, range{2, 5})) == list({3, 6, 10}));
}

}  // namespace
}  // namespace test
