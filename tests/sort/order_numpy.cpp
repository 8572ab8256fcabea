#include "functions.hpp"
#include "sort.hpp"

namespace test {
namespace {

TEST_CASE("order and selection agree with NumPy" * doctest::skip(no_oracle())) {
  for_each_function_case("order", []<class T>(function_case<T>&& c) {
    const auto a = c.a.view();
    c.check("sort", sort(a, c.axis));
    c.check("argsort", argsort(a, c.axis));
    if (a.size() > 0) {
      c.check("median", median(a));
      c.check("quantile", quantile(a, 0.3 * static_cast<double>(c.n), c.axis));
    }

    const vector<T> in_order = sort(reshape(a, a.size()));
    c.check("left", searchsorted(in_order, c.b.view()));
    c.check("right", searchsorted(in_order, a, plait::search_side::right));
    c.check("isin", isin(a, slice(a, plait::range{0, 1})));

    const vector<std::int64_t> picks = plait::iota<std::int64_t>(a.extent(c.axis)) * c.n % 3;
    c.check("compress", compress(picks, a, c.axis));
    c.check("repeat", repeat(a, picks, c.axis));
    c.check("argwhere", argwhere(a));
    c.check("nonzero", nonzero(a).at(c.axis));

    const auto all = unique_all(a);
    c.check("values", all.values);
    c.check("indices", all.indices);
    c.check("inverse", all.inverse_indices);
    c.check("counts", all.counts);
    c.check("values", unique(a));
    c.check("inverse", unique_inverse(a).inverse_indices);
    c.check("counts", unique_counts(a).counts);

    c.check("histogram", histogram(a, 3 * c.n + 1, -3, 3.5));
    c.check("between", histogram(a, vector<T>{-3, -1, -1, 0, 2}));
  });
}

}  // namespace
}  // namespace test
