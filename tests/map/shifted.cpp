#include <sstream>

#include "testing.hpp"

namespace test {
namespace {

/// Operands are so much larger than the result along each axis.
constexpr std::int64_t farthest_shift = 9;

index operator+(index a, const index& b) {
  std::ranges::transform(a, b, a.begin(), std::plus{});
  return a;
}

/// Three levels of shifted slices. Only their shifts differ from one test to the next, so they compile once.
struct nested_slices {
  std::array<index, 3> inner;
  std::array<index, 3> middle;
  std::array<index, 2> outer;

  /// `a(shift)` and `b(shift)` give slices, or numbers.
  template <class A, class B, class Larger>
  [[nodiscard]] auto operands(const A& a, const B& b, const Larger& larger) const {
    const auto first = [&](const index& at) {
      return a(at + inner[0]) - 2 * a(at + inner[1]) + b(at + inner[2]);
    };
    const auto second = [&](const index& at) {
      return larger(first(at + middle[0]), first(at + middle[1])) * first(at + middle[2]);
    };
    return std::pair(second(outer[0]), second(outer[1]));
  }

  template <class A, class B, class C>
  [[nodiscard]] auto expression(const A& a, const B& b, const C& c) const {
    const auto [left, right] =
        operands(a, b, [](const auto& x, const auto& y) { return where(x > y, x, y); });
    return plait::map(combine{}, left, right, c);
  }

  template <class A, class B>
  [[nodiscard]] dense expected(const A& a, const B& b, const dense& c) const {
    return tabulate(c.shape, [&](const index& at) {
      const auto [left, right] = operands([&](const index& shift) { return a(at + shift); },
                                          [&](const index& shift) { return b(at + shift); },
                                          [](double x, double y) { return std::max(x, y); });
      return left - 3 * right + c[at];
    });
  }

  struct combine {
    template <class T>
    PLAIT_FN T operator()(T left, T right, T rest) const {
      return left - 3 * right + rest;
    }
  };
};

template <class Destination, class E>
bool runs_as_stencil(const Destination& out, const E& e) {
  return (std::ostringstream() << explain(out, e)).str().find("as a stencil") != std::string::npos;
}

template <class T, int Rank>
auto slices_of(const plait::view<T, Rank, space>& all, const index& shape) {
  return [=](const index& shift) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return slice(all, plait::range{shift[K], shift[K] + shape[K]}...);
    }(std::make_integer_sequence<int, Rank>{});
  };
}

template <class T, class Narrow, int Rank>
void check_nested_slices(unsigned seed) {
  dice rng(seed);
  const int rounds = is_device ? 50 : 30;
  int stencils = 0;
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    index shape(Rank, 2);
    shape[Rank - 2] = rng.between(6, is_device ? 75 : 45);
    shape[Rank - 1] = rng.one_in(2) ? rng.between(30, 70) : rng.between(125, is_device ? 270 : 135);
    const std::int64_t most = rng.between(1, 3);
    const auto draw = [&] {
      index shift(Rank);
      for (int k = 0; k < Rank; ++k) shift[k] = k < Rank - 2 ? int{rng.one_in(16)} : rng.between(0, most);
      return shift;
    };
    const nested_slices formula{{draw(), draw(), draw()}, {draw(), draw(), draw()}, {draw(), draw()}};

    dense a_values = rng.values(shape + index(Rank, farthest_shift)), b_values = rng.values(a_values.shape);
    const layout a_layout = rng.place_operand(a_values), b_layout = rng.place_operand(b_values);
    scattered<T, Rank> a(a_values, a_layout), out(rng.values(shape), rng.place_destination(shape));
    scattered<Narrow, Rank> b(b_values, b_layout);
    const auto e = formula.expression(slices_of(a.view(), shape), slices_of(b.view(), shape), out.view());
    stencils += runs_as_stencil(out.view(), e) ? 1 : 0;
    out.view() = e;
    CHECK(out.now() == formula.expected([&](const index& at) { return a_values[at]; },
                                        [&](const index& at) { return b_values[at]; }, out.data));
  }
  CHECK_LT(stencils, rounds);
  if constexpr (plait::detail::gpu_space<space>) CHECK_GT(stencils, rounds / 5);
}

TEST_CASE("nested slices are right at any shifts and in any layout, as a stencil or not") {
  check_nested_slices<float, std::int16_t, 2>(230);
#if PLAIT_TEST_WIDE
  check_nested_slices<double, int, 3>(231);
#endif
}

TEST_CASE("slices are right though the corners of their halo lie outside the array") {
  constexpr std::int64_t pitch = 140;
  const index shape{23, 131}, down{1, 0}, across{0, 1};
  const nested_slices formula{{down, across, down}, {across, down, down}, {down, across}};
  // All the shifts add up to 3, so the first cell that is read is (0, 3), and the last is (3, 0) from the result's last.
  const auto position = [&](const index& at) { return at[0] * pitch + at[1] - 3; };
  vector<float> a = plait::iota<int>(position({shape[0] + 2, shape[1]})) % 7;
  vector<std::int16_t> b = plait::cast<std::int16_t>(a);
  const auto slices = [&](auto* cells) {
    return [=](const index& shift) {
      return plait::make_strided_view<space>(cells + position(shift), to_array<2>(shape),
                                             to_array<2>({pitch, 1}));
    };
  };
  matrix<float> out = plait::zeros<float>(shape[0], shape[1]);
  const auto e = formula.expression(slices(a.data()), slices(b.data()), out.view());
  CHECK(runs_as_stencil(out, e) == plait::detail::gpu_space<space>);
  const auto cell = [&](const index& at) { return static_cast<double>(position(at) % 7); };
  const dense expected = formula.expected(cell, cell, values_of(out));
  out = e;
  CHECK(values_of(out) == expected);
}

TEST_CASE("slices that fit 32 bits each, but not together, are no stencil") {
  const index shape{8, 64}, still{0, 0}, down{4, 0};
  const nested_slices formula{{still, down, still}, {still, down, still}, {still, still}};
  auto a = vector<float>::uninitialized(1);
  auto b = matrix<std::int16_t>::uninitialized(16, 64);
  auto out = matrix<float>::uninitialized(8, 64);
  for (const std::int64_t pitch : {100'000'000, 300'000'000}) {
    const auto far_apart =
        plait::make_strided_view<space>(a.data(), to_array<2>({16, 64}), to_array<2>({pitch, 1}));
    const auto tree = plait::detail::node_of(
        formula.expression(slices_of(far_apart, shape), slices_of(b.view(), shape), out.view()));
    CHECK(plait::detail::shifted_fields<std::remove_const_t<decltype(tree)>>::find(tree, tree).has_value() ==
          (pitch < 200'000'000));
  }
}

TEST_CASE("parts that differ by a shift are computed once, even if an operand is broadcast") {
  const index shape{40, 50}, still{0, 0}, down{1, 0}, across{0, 1};
  const nested_slices formula{{still, down, across}, {across, still, down}, {down, across}};
  auto a = matrix<float>::uninitialized(50, 60), out = matrix<float>::uninitialized(40, 50);
  auto cells = vector<std::int16_t>::uninitialized(3000);
  for (const index& strides : {index{60, 1}, down, across, still}) {
    const auto b = plait::make_strided_view<space>(cells.data(), to_array<2>({50, 60}), to_array<2>(strides));
    const auto tree = plait::detail::node_of(
        formula.expression(slices_of(a.view(), shape), slices_of(b, shape), out.view()));
    const auto found = plait::detail::shifted_fields<std::remove_const_t<decltype(tree)>>::find(tree, tree);
    CHECK((found && found->layout().fields.size() == 6));  // three arrays, two parts and the whole
  }
}

}  // namespace
}  // namespace test
