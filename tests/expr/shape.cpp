#include "testing.hpp"

namespace test {
namespace {

using plait::none;
using plait::range;
using plait::whole;

TEST_CASE("ranges follow Python's rules") {
  const vector<int> v = plait::iota<int>(6);
  CHECK(values_of(slice(v, range{1, -1})) == list({1, 2, 3, 4}));
  CHECK(values_of(slice(v, range{none, none, -2})) == list({5, 3, 1}));
  CHECK(values_of(slice(v, range{-100, 100, 4})) == list({0, 4}));
  CHECK(values_of(slice(v, range{100, 3, -1})) == list({5, 4}));
  CHECK(values_of(slice(v, range{4, 2})) == list({}));
  CHECK(values_of(slice(v, range{2, none, INT64_MAX})) == list({2}));
  CHECK(values_of(slice(v, range{2, none, INT64_MIN})) == list({2}));
}

TEST_CASE("shape operations on an array can be assigned to, and keep it alive") {
  matrix<int> a = plait::zeros<int>(3, 3);
  diagonal(a) = 1;
  slice(a, whole, -1) += plait::iota<int>(3);
  slice(flip(transpose(a), 0), 2) *= 5;
  CHECK(values_of(a) == dense{{3, 3}, {5, 0, 0, 0, 1, 1, 0, 0, 3}});
  const auto row = slice(matrix<int>{{1, 2}, {3, 4}}, 1);
  CHECK(values_of(row) == list({3, 4}));
  static_assert(!plait::writable<decltype(slice(std::as_const(a), 0))> &&
                !plait::writable<decltype(broadcast_to(a, 3, 3))>);
}

template <class E>
void check_shape_operations(const E& e) {
  CHECK(values_of(permute(e, {1, -1, 0})) ==
        tabulate({3, 40, 2}, [](const index& at) { return 1000 * at[2] + 100 * at[0] + at[1]; }));
  CHECK(values_of(flip(slice(e, 1, whole, range{3, none, 2}), -1)) ==
        tabulate({3, 19}, [](const index& at) { return 1000 + 100 * at[0] + 39 - 2 * at[1]; }));
  CHECK(values_of(diagonal(e, 1)) ==
        tabulate({40, 2}, [](const index& at) { return 1100 * at[1] + 100 + at[0]; }));
  CHECK(values_of(broadcast_to(expand_dims(slice(e, 0, 2), 1), 2, 40, 5)) ==
        tabulate({2, 40, 5}, [](const index& at) { return 200 + at[1]; }));
}

struct place_digits {
  PLAIT_FN int operator()(std::int64_t i, std::int64_t j, std::int64_t k) const {
    return static_cast<int>(1000 * i + 100 * j + k);
  }
};

TEST_CASE("shape operations apply alike to arrays and to lazy expressions") {
  const auto lazy = plait::generate(place_digits{}, 2, 3, 40);
  check_shape_operations(lazy + 0);
  check_shape_operations(array<int, 3>(lazy));
}

TEST_CASE("reshape gives a view of an array, and works out one extent") {
  vector<int> v = plait::iota<int>(12);
  const plait::view<int, 2, space> rows = reshape(v, -1, 4);
  CHECK(rows.data() == v.data());
  slice(rows, whole, 0) = -1;
  CHECK(values_of(reshape(flip(v, 0), 2, -1)) == dense{{2, 6}, {11, 10, 9, -1, 7, 6, 5, -1, 3, 2, 1, -1}});
  CHECK(reshape(slice(rows, range{1, 2}, range{1, 2})).item() == 5);
  CHECK(reshape(matrix<int>::uninitialized(0, 3), 5, -1).extent(1) == 0);
}

TEST_CASE("any view can be reshaped, read and assigned to without a copy") {
  dice rng(90);
  for (int round = 0; round < 60; ++round) {
    const index shape = rng.shape({5, 7, 40});
    scattered<float, 3> a(rng, shape);
    const auto folded = reshape(a.view(), shape[2], shape[0] * shape[1]);
    CHECK(values_of(folded) == dense{{shape[2], shape[0] * shape[1]}, a.data.values});
    scattered<float, 2> b(rng, index{shape[2], shape[0] * shape[1]});
    CHECK(explain(folded, b.view()).temporary_bytes() == 0);
    folded = b.view();
    CHECK(a.now() == dense{shape, b.data.values});
  }
}

TEST_CASE("a reshaped transpose can be sliced and assigned from itself") {
  matrix<int> a{{1, 2, 3}, {4, 5, 6}};
  const auto flat = reshape(transpose(a), -1);
  slice(flat, range{1, none}) = slice(flat, range{none, -1});
  CHECK(values_of(a) == dense{{2, 3}, {1, 4, 5, 1, 2, 3}});
}

TEST_CASE("a reshape that changes the size throws") {
  const auto a = matrix<int>::uninitialized(2, 3);
  CHECK_THROWS_WITH_AS(reshape(a, 4, -1), "plait::reshape: shape (2, 3) cannot become (4, -1)",
                       plait::shape_error);
  CHECK_THROWS_AS(reshape(a, -1, -1), plait::shape_error);
  CHECK_THROWS_AS(reshape(a, -2, -3), plait::shape_error);
  CHECK_THROWS_AS(reshape(a, 0, -1), plait::shape_error);
  CHECK_THROWS_AS(reshape(a, INT64_MAX, 2, -1), plait::shape_error);
}

TEST_CASE("a bad axis, index, step or permutation throws") {
  const auto a = matrix<int>::uninitialized(2, 3);
  CHECK_THROWS_WITH_AS(flip(a, 2), "plait::flip: axis 2 is out of range for rank 2", plait::index_error);
  CHECK_THROWS_WITH_AS(slice(a, whole, -4), "plait::slice: index -4 is out of range for axis 1 of extent 3",
                       plait::index_error);
  CHECK_THROWS_WITH_AS(slice(a, range{0, 1, 0}), "plait::slice: the step on axis 0 is 0", plait::value_error);
  CHECK_THROWS_WITH_AS(permute(a, {1, -1}), "plait::permute: the axes (1, -1) are not a permutation",
                       plait::value_error);
  CHECK_THROWS_AS(expand_dims(a, 3), plait::index_error);
  CHECK_THROWS_AS(broadcast_to(a, 4, 3), plait::shape_error);
}

TEST_CASE("squeeze, moveaxis and unstack give views that can be written") {
  matrix<int> m{{1, 2, 3}, {4, 5, 6}};
  squeeze(slice(m, plait::range{1, 2}), 0) = 0;
  const auto columns = unstack(moveaxis(m, 0, 1));
  CHECK(columns.size() == 3);
  columns[2] += 10;
  CHECK(values_of(m) == dense{{2, 3}, {1, 2, 13, 0, 0, 10}});
  CHECK_THROWS_WITH_AS(squeeze(m, 0), "plait::squeeze: axis 0 of shape (2, 3) does not have extent 1",
                       plait::shape_error);
  CHECK_THROWS_WITH_AS(stack(0, m, transpose(m)), "plait::stack: the parts have shapes (2, 3) and (3, 2)",
                       plait::shape_error);
}

TEST_CASE("shapes and arrays broadcast against each other") {
  const vector<int> row{1, 2, 3};
  const matrix<int> column{{7}, {8}};
  CHECK(plait::broadcast_shapes(row.shape(), column.shape()) == std::array<std::int64_t, 2>{2, 3});
  CHECK(values_of(std::get<1>(broadcast_arrays(row, column))) == dense{{2, 3}, {7, 7, 7, 8, 8, 8}});
  CHECK(values_of(std::get<0>(meshgrid(row, slice(column, plait::whole, 0), plait::matrix_indexing))) ==
        dense{{3, 2}, {1, 1, 2, 2, 3, 3}});
  CHECK(values_of(reshape(broadcast_to(row, {2, 3}), {3, -1})) == dense{{3, 2}, {1, 2, 3, 1, 2, 3}});
}

}  // namespace
}  // namespace test
