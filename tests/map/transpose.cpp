#include <sstream>

#include "testing.hpp"

namespace test {
namespace {

dense transposed(const dense& a) {
  return tabulate({a.shape[1], a.shape[0]}, [&](const index& at) { return a[{at[1], at[0]}]; });
}

TEST_CASE_TEMPLATE("transposed operands are right in any layout, alone or repeated", T, float, std::uint8_t,
                   complex128) {
  dice rng(93);
  for (const index& shape :
       std::vector<index>{{64, 64}, {130, 67}, {3, 1500}, {700, 17}, {257, 129}, {2, 1024}, {90, 200}}) {
    scattered<T, 2> a(rng, shape), b(rng, index{shape[1], shape[0]}), out(rng, shape);
    const dense turned = transposed(b.data);
    out.view() = transpose(b.view()) * transpose(b.view()) + a.view();
    CHECK(out.now() ==
          tabulate(shape, [&](const index& at) { return turned[at] * turned[at] + a.data[at]; }));
  }
}

TEST_CASE("every permutation of three axes is right") {
  dice rng(94);
  const index shape{37, 70, 66};
  const dense cells = rng.values(shape, 0, 9999);
  const array<int, 3> a = scattered<int, 3>(rng, cells).view();
  index order{0, 1, 2};
  do {
    const dense expected =
        tabulate({shape[order[0]], shape[order[1]], shape[order[2]]}, [&](const index& at) {
          index from(3);
          for (int k = 0; k < 3; ++k) from[order[k]] = at[k];
          return cells[from];
        });
    CHECK(values_of(permute(a, {order[0], order[1], order[2]})) == expected);
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("an array may be assigned to any permutation of itself") {
  dice rng(96);
  const dense cells = rng.values({48, 48, 48}, 0, 9999);
  index order{0, 1, 2};
  do {
    array<int, 3> a = scattered<int, 3>(rng, cells).view();
    permute(a, {order[0], order[1], order[2]}) = a + 1;
    CHECK(values_of(a) == tabulate(cells.shape, [&](const index& at) {
            return cells[{at[order[0]], at[order[1]], at[order[2]]}] + 1;
          }));
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("explain says when operands go through tiles") {
  const auto a = matrix<float>::uninitialized(100, 100);
  auto out = matrix<float>::uninitialized(100, 100);
  const auto text = [](const plait::plan& plan) { return (std::ostringstream() << plan).str(); };
  CHECK(text(explain(out, a + transpose(a))).find("c = a + b, in tiles, 80000 bytes moved") !=
        std::string::npos);
  CHECK(text(explain(transpose(out), transpose(a))).find("tiles") == std::string::npos);
  CHECK(text(explain(transpose(out), out)).find("tiles") != std::string::npos);
}

template <std::size_t... K>
auto sum_of(const std::vector<plait::view<float, 2, space>>& terms, std::index_sequence<K...> /*each*/) {
  return (... + terms[K]);
}

TEST_CASE("a sum of many operands compiles, and is right with more transposed ones than get a tile") {
  constexpr std::size_t count = PLAIT_TEST_WIDE ? 40 : 8;
  dice rng(83);
  const index shape{50, 70};
  std::vector<scattered<float, 2>> operands;
  std::vector<plait::view<float, 2, space>> terms;
  dense expected = tabulate(shape, [](const index& /*at*/) { return 0; });
  for (std::size_t k = 0; k < count; ++k) {
    const layout columns_first{{1, 50}, 1, 3501};
    auto& next =
        k < 7 ? operands.emplace_back(rng.values(shape), columns_first) : operands.emplace_back(rng, shape);
    terms.push_back(next.view());
    expected = tabulate(shape, [&](const index& at) { return expected[at] + next.data[at]; });
  }
  CHECK(values_of(sum_of(terms, std::make_index_sequence<count>{})) == expected);
}

}  // namespace
}  // namespace test
