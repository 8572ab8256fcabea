#include "sort.hpp"

namespace test {
namespace {

/// A struct of so many members, which hold a number and its successors. One that has been torn apart shows.
template <class Member, int Count, int Alignment = alignof(Member)>
struct alignas(Alignment) members {
  Member all[Count];

  members() = default;
  PLAIT_FN explicit members(double value) : all{} {
    for (int k = 0; k < Count; ++k) all[k] = static_cast<Member>(value == 0 ? 0 : value + k);
  }
  PLAIT_FN explicit operator double() const {
    return all[0] == 0 || all[Count - 1] == all[0] + Count - 1 ? all[0] : -1.0;
  }
};

struct greater_struct {
  template <class T>
  PLAIT_FN T operator()(const T& a, const T& b) const {
    return a.all[0] < b.all[0] ? b : a;
  }
};

template <class T>
struct greater_neighbour {
  PLAIT_FN T operator()(plait::window<T, 1, 1> w) const { return greater_struct{}(w(-1, 0), w(1, 1)); }
};

struct first_member {
  template <class T>
  PLAIT_FN float operator()(const T& x) const {
    return static_cast<float>(x.all[0]);
  }
};

template <class T>
void check_structs(trial<T, 2>& t) {
  const auto a = t.draw(t.shape, 0, 50), b = t.draw(t.shape, 0, 50);
  const auto larger = [](double x, double y) { return std::max(x, y); };
  const auto is_large = map(first_member{}, a.view) > 25;
  t.check(map(greater_struct{}, a.view, b.view),
          tabulate(t.shape, [&](const index& at) { return larger(a.data[at], b.data[at]); }));
  t.check(where(is_large, a.view, T(7)),
          tabulate(t.shape, [&](const index& at) { return a.data[at] > 25 ? a.data[at] : 7; }));

  const int axis = t.axis();
  t.check(scan(a.view, greater_struct{}, axis), naive_scan(a.data, axis, larger));
  t.check(reduce(a.view, T(3), greater_struct{}, axis, plait::keepdims),
          naive_reduce(a.data, {axis}, [&](const std::vector<double>& cells) {
            return std::accumulate(cells.begin(), cells.end(), 3.0, larger);
          }));

  const auto step = [&](const dense& cells, const axis_rules& rules) {
    return naive_stencil(cells, {1, 1}, {1, 1}, rules, [&](const neighbours& w, const index& /*at*/) {
      return larger(w({-1, 0}), w({1, 1}));
    });
  };
  const axis_rules zeros(2);
  t.check(plait::stencil<1, 1>(a.view, greater_neighbour<T>{}), step(a.data, zeros));
  if constexpr (PLAIT_TEST_WIDE) {
    const dense greatest = naive_reduce(a.data, {1}, [&](const std::vector<double>& cells) {
      return std::accumulate(cells.begin(), cells.end(), 0.0, larger);
    });
    const dense spread = tabulate(t.shape, [&](const index& at) { return larger(b.data[at], greatest[at]); });
    t.check(map(greater_struct{}, b.view, reduce(a.view, T(0), greater_struct{}, 1, plait::keepdims)),
            spread);
    const auto numbers = map(first_member{}, a.view);
    t.check(maximum(map(first_member{}, b.view),
                    reduce(numbers, 0.0F, plait::detail::maximum_fn{}, 1, plait::keepdims)),
            spread);
    CHECK(sum(sum(numbers, 1)).item() == total_of(a.data.values));
    t.check(box_sum(box_sum(numbers, 1), 1),
            naive_box_sum(naive_box_sum(a.data, {1, 1}, zeros), {1, 1}, zeros));
    t.check(sweep(a.view, plait::full(T(0), t.shape[1]), greater_struct{}, 0), naive_scan(a.data, 0, larger));
    const axis_rules nines(2, {edge::constant, 9});
    t.check(plait::iterate<1, 1>(a.view, greater_neighbour<T>{}, 2, plait::boundary::constant(T(9))),
            step(step(a.data, nines), nines));
  }
}

TEST_CASE("differential: structs of any size go through maps, scans, reductions and stencils") {
  run_trials<members<float, 3>, 2>(200, check_structs<members<float, 3>>);
#if PLAIT_TEST_WIDE
  run_trials<members<std::uint8_t, 3>, 2>(201, check_structs<members<std::uint8_t, 3>>);
  run_trials<members<float, 2, 8>, 2>(202, check_structs<members<float, 2, 8>>);
  run_trials<members<double, 5>, 2>(203, check_structs<members<double, 5>>);
#endif
}

TEST_CASE("structs are gathered, scattered and copied") {
  using particle = members<double, 3>;
  vector<particle> v{particle(1), particle(2), particle(3)};
  const vector<int> indices{2, 0, 2};
  CHECK(values_of(take(v, indices, 0)) == list({3, 1, 3}));
  CHECK(values_of(extract(indices, v)) == list({1, 3}));
  CHECK(values_of(transpose(stack(0, v, flip(v, 0)))) == dense{{3, 2}, {1, 3, 2, 2, 3, 1}});
  put(v, indices, v);
  slice(v, 1) = particle(8);
  CHECK(values_of(plait::to_device<space>(plait::to_host(v))) == list({2, 8, 3}));
  CHECK(v.at(1).all[2] == 10);
  CHECK_THROWS_AS(pad(v, 1, plait::boundary::odd()), plait::value_error);
}

}  // namespace
}  // namespace test
