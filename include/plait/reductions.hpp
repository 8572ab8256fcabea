// Reductions. Each is lazy, takes any expression as its fused input, and stays on the device.
//
//   sum(e)    sum(e, axis)    sum(e, axes{0, 2})    and any of them with `keepdims` as a last argument
//
// An axis may count from the end. One out of range throws index_error, and a repeated one value_error.
#pragma once

#include <plait/detail/reduce/rows/stage.hpp>
#include <plait/detail/reduce/squares.hpp>
#include <plait/math.hpp>
#include <plait/operators.hpp>

#include <tuple>

namespace plait {

/// Several axes to reduce together.
template <std::size_t Count>
struct axes {
  std::array<std::int64_t, Count> values;

  template <detail::integer... Axes>
    requires(sizeof...(Axes) == Count)
  explicit axes(Axes... list) : values{detail::to_index<index_error>("axes", list)...} {}
};

template <class... Axes>
axes(Axes...) -> axes<sizeof...(Axes)>;

/// Leaves each reduced axis in the result with extent 1, so that it broadcasts against the input.
inline constexpr struct keepdims_t {
} keepdims;

/// Makes `var` and `stddev` divide by the number of cells less this.
struct ddof {
  double value;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit ddof(Number lost) : value(static_cast<double>(lost)) {}
};

namespace detail {

/// A bool is let through so that it can be refused in a sentence.
template <class T>
concept reduce_option = std::same_as<T, keepdims_t> || std::same_as<T, ddof> || std::same_as<T, bool>;

template <class... Along>
consteval bool keeps_dims() {
  static_assert(!(std::same_as<Along, bool> || ...), "plait: options have names; write mean(m, 1, keepdims)");
  return (std::same_as<Along, keepdims_t> || ...);
}

template <int Rank>
vec<int, Rank> chosen_axes(const char* /*name*/, reduce_option auto... /*options*/) {
  return axes_in_order<Rank>();
}

template <int Rank, integer Axis>
vec<int, 1> chosen_axes(const char* name, Axis axis, reduce_option auto... /*options*/) {
  return splat<1>(to_axis(name, axis, Rank));
}

/// Axes in the order that they were given.
template <int Rank, std::size_t Count>
vec<int, Count> listed_axes(const char* name, const axes<Count>& list) {
  vec<int, Count> listed{};
  for (int k = 0; k < static_cast<int>(Count); ++k) {
    listed[k] = to_axis(name, list.values[k], Rank);
    if (std::count(listed.begin(), listed.begin() + k, listed[k]) > 0)
      fail<value_error>(name, "an axis is repeated in ", to_dims(name, list.values));
  }
  return listed;
}

template <int Rank, std::size_t Count>
vec<int, Count> chosen_axes(const char* name, const axes<Count>& list, reduce_option auto... /*options*/) {
  vec<int, Count> chosen = listed_axes<Rank>(name, list);
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

/// What may follow the input of `var`, and of any other reduction.
template <class... Along>
concept spread_spec = requires(const Along&... along) { chosen_axes<1>("", along...); };

template <class... Along>
concept reduce_spec = spread_spec<Along...> && !(std::same_as<Along, ddof> || ...);

template <bool Keep, class Reducer, class Input, int Count>
auto make_reduce(const char* name, Reducer reducer, const Input& input, const vec<int, Count>& chosen) {
  constexpr int rank = Input::rank;
  static_assert(Count <= rank, "plait: this reduction names more axes than its input has");
  using result = decltype(reducer.finish({}));
  if constexpr (Count == 0) {
    const auto deeper = with_rank<rank + 1>(input);
    return make_reduce<false>(name, std::move(reducer), deeper, vec<int, 1>{0});
  } else if constexpr (Count <= rank) {
    dims<Keep ? rank : rank - Count> shape = splat<(Keep ? rank : rank - Count)>(index_t{1});
    const auto others = other_axes<rank>(chosen);
    for (int k = 0; k < rank - Count; ++k) shape[Keep ? others[k] : k] = input.shape[others[k]];
    return make_node<result>(reduce_op<Reducer, Count>{name, std::move(reducer), chosen}, shape, input);
  }
}

/// `reducer` over the cells of `e`, each first made a T.
template <class T, class Reducer, class E, class... Along>
auto reduce_as(const char* name, Reducer reducer, const E& e, const Along&... along) {
  return expr(make_reduce<keeps_dims<Along...>()>(name, std::move(reducer), converted<T>(node_of(e)),
                                                  chosen_axes<E::rank>(name, along...)));
}

/// `Op` over the cells as a `Result`. 16-bit reals are rounded only at the end.
template <class Op, class Result, class E, class... Along>
auto fold_as(const char* name, const E& e, const Along&... along) {
  return cast<Result>(reduce_as<compute_t<Result>>(name, fold_reducer<Op, compute_t<Result>>{}, e, along...));
}

/// The number of cells that go into each result.
template <class E, class... Along>
index_t reduced_cells(const char* name, const E& e, const Along&... along) {
  index_t count = 1;
  for (const int axis : chosen_axes<E::rank>(name, along...)) count *= node_of(e).shape[axis];
  return count;
}

template <class E, class... Along>
void check_extremes(const char* name, const E& e, const Along&... along) {
  static_assert(!complex_number<typename arithmetic<element_t<E>>::type>,
                "plait: complex numbers have no order; use their real parts or their abs");
  if (reduced_cells(name, e, along...) == 0)
    fail<shape_error>(name, "shape ", node_of(e).shape, " has no cells along axes ",
                      chosen_axes<E::rank>(name, along...));
}

template <class Before, class E, class... Along>
auto position_of(const char* name, const E& e, const Along&... along) {
  using T = compute_t<element_t<E>>;
  check_extremes(name, e, along...);
  return reduce_as<T>(name, position_reducer<Before, T>{}, e, along...);
}

template <class T>
using mean_t = std::conditional_t<std::integral<T>, double, typename arithmetic<T>::type>;

/// The real or complex type that work on cells of these expressions is done in.
template <class A, class B = A>
using working_t = compute_t<mean_t<promote_t<element_t<A>, element_t<B>>>>;

/// The variance, before it is rounded to 16 bits.
template <class E, class... Along>
auto wide_variance(const char* name, const E& e, const Along&... along) {
  using T = working_t<E>;
  auto of_all = reduce_as<T>(name, variance_reducer<T>{}, e, along...);
  if constexpr ((std::same_as<Along, ddof> || ...)) {
    const auto count = static_cast<double>(reduced_cells(name, e, along...));
    return of_all * (count / greater_of(count - std::get<const ddof&>(std::tie(along...)).value, 0.0));
  } else {
    return of_all;
  }
}

template <class T>
struct is_close_fn {
  part_t<T> relative;
  part_t<T> absolute;

  template <class A, class B>
  PLAIT_INLINE bool operator()(const A& a, const B& b) const {
    const T x = convert<T>(a);
    const T y = convert<T>(b);
    if (hides_nan(x, y)) return false;
    return x == y || (is_finite(x) && is_finite(y) && abs_fn{}(x - y) <= absolute + relative * abs_fn{}(y));
  }
};

}  // namespace detail

/// Integers give 64 bits. The rounding error of a real sum does not grow in proportion to its length.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto sum(const E& e, const Along&... along) {
  return detail::fold_as<detail::add_fn, detail::sum_t<typename E::value_type>>("sum", e, along...);
}

/// Integers give 64 bits, and wrap.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto prod(const E& e, const Along&... along) {
  return detail::fold_as<detail::multiply_fn, detail::sum_t<typename E::value_type>>("prod", e, along...);
}

/// The least cell, or NaN if there is one. Like amax, argmin and argmax, it throws shape_error for no cells.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto amin(const E& e, const Along&... along) {
  detail::check_extremes("amin", e, along...);
  return detail::fold_as<detail::minimum_fn, typename E::value_type>("amin", e, along...);
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto amax(const E& e, const Along&... along) {
  detail::check_extremes("amax", e, along...);
  return detail::fold_as<detail::maximum_fn, typename E::value_type>("amax", e, along...);
}

/// The row-major position, among the reduced axes, of the first least cell or the first NaN.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto argmin(const E& e, const Along&... along) {
  return detail::position_of<cuda::std::less<>>("argmin", e, along...);
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto argmax(const E& e, const Along&... along) {
  return detail::position_of<cuda::std::greater<>>("argmax", e, along...);
}

/// Integers give a double. The mean of no cells is NaN.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto mean(const E& e, const Along&... along) {
  using result = detail::mean_t<typename E::value_type>;
  using T = detail::compute_t<result>;
  const auto count = static_cast<detail::part_t<T>>(detail::reduced_cells("mean", e, along...));
  return cast<result>(detail::fold_as<detail::add_fn, T>("mean", e, along...) / count);
}

/// The mean squared distance from the mean, in one pass that a large mean does not spoil. Integers give a double.
template <expression E, class... Along>
  requires detail::spread_spec<Along...>
auto var(const E& e, const Along&... along) {
  return cast<detail::part_t<detail::mean_t<typename E::value_type>>>(
      detail::wide_variance("var", e, along...));
}

/// Its square root.
template <expression E, class... Along>
  requires detail::spread_spec<Along...>
auto stddev(const E& e, const Along&... along) {
  return cast<detail::part_t<detail::mean_t<typename E::value_type>>>(
      sqrt(detail::wide_variance("stddev", e, along...)));
}

/// The square root of the sum of squared magnitudes, which may be beyond the type's range. Integers give a double.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto norm(const E& e, const Along&... along) {
  using result = detail::mean_t<typename E::value_type>;
  using T = detail::compute_t<result>;
  return cast<detail::part_t<result>>(detail::reduce_as<T>("norm", detail::norm_reducer<T>{}, e, along...));
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto any_of(const E& e, const Along&... along) {
  return detail::fold_as<detail::add_fn, bool>("any_of", e, along...);
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto all_of(const E& e, const Along&... along) {
  return detail::fold_as<detail::multiply_fn, bool>("all_of", e, along...);
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto count_nonzero(const E& e, const Along&... along) {
  return detail::fold_as<detail::add_fn, std::int64_t>("count_nonzero", cast<bool>(e), along...);
}

/// sum(a * b), at any rank. The products are already of the sum's type, so narrow ones do not overflow.
template <expression A, expression B>
auto dot(const A& a, const B& b) {
  using result = detail::sum_t<detail::common_element_t<A, B>>;
  return detail::fold_as<detail::add_fn, result>(
      "dot", detail::elementwise_as<detail::multiply_fn, detail::compute_t<result>>("dot", a, b));
}

/// dot(conj(a), b).
template <expression A, expression B>
auto vdot(const A& a, const B& b) {
  return dot(conj(a), b);
}

/// `op` over `init` and the cells, in the type that `op(init, cell)` has. `op` must be associative and
/// commutative, but `init` need not be its identity. For device space, mark it with PLAIT_FN.
template <expression E, detail::element Init, std::copy_constructible Op, class... Along>
  requires detail::reduce_spec<Along...>
auto reduce(const E& e, const Init& init, Op op, const Along&... along) {
  static_assert(std::invocable<const Op&, const Init&, const typename E::value_type&>,
                "plait: reduce's function must take the initial value and an element");
  using T = detail::result_of<Op, Init, typename E::value_type>;
  return detail::reduce_as<T>("reduce", detail::user_reducer<Op, T>{std::move(op), detail::convert<T>(init)},
                              e, along...);
}

/// Whether |a - b| <= atol + rtol * |b| everywhere. NaN is close to nothing. This waits for the stream.
template <detail::memory_space Fallback = default_space, class A, class B>
  requires detail::operands<A, B>
bool allclose(const A& a, const B& b, double rtol = 1e-5, double atol = 1e-8) {
  using common = detail::mean_t<detail::common_element_t<A, B>>;
  using real = detail::part_t<detail::compute_t<common>>;
  const detail::is_close_fn<detail::compute_t<common>> is_close{static_cast<real>(rtol),
                                                                static_cast<real>(atol)};
  return all_of(
             expr(detail::broadcast_and_map("allclose", is_close, detail::operand_node<common>("allclose", a),
                                            detail::operand_node<common>("allclose", b))))
      .template item<Fallback>();
}

}  // namespace plait
