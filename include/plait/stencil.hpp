// Functions of each cell's neighbourhood. The input expression and the elementwise expression around a
// stencil are both fused into its kernel. The result has the input's shape, unless the boundary is `valid`.
#pragma once

#include <plait/boundary.hpp>
#include <plait/detail/stencil/box_sum/stage.hpp>
#include <plait/detail/stencil/iterate/stage.hpp>
#include <plait/detail/stencil/pipeline/stage.hpp>
#include <plait/detail/stencil/stage.hpp>
#include <plait/expression.hpp>

namespace plait {

namespace detail {

/// The type of a box's sum: narrow integers become 32 bits wide.
template <class T>
using box_sum_t =
    std::conditional_t<!std::integral<T> || sizeof(T) >= 4, T,
                       std::conditional_t<integer<T> && std::is_unsigned_v<T>, std::uint32_t, std::int32_t>>;

template <class Input, class Boundary>
auto make_box_sum(const Input& input, const dims<Input::rank>& radius, const Boundary& rules) {
  static_assert(Input::rank > 0, "plait: a stencil needs an input with at least one axis");
  using result = box_sum_t<value_of<Input>>;
  using sum = compute_t<result>;
  auto halo = make_halo<sum>("box_sum", input.shape, radius, radius, rules);
  for (int k = 0; k < Input::rank; ++k) {
    if (radius[k] < 0) fail<value_error>("box_sum", "the radius ", radius[k], " is negative");
    // Reaching further than across the array changes nothing under these rules.
    const bool saturates =
        halo.edges[k] == edge::constant ? halo.fill == vec<sum, Input::rank>{} : !folds(halo.edges[k]);
    if (saturates) halo.before[k] = halo.after[k] = lesser(radius[k], input.shape[k]);
    if (halo.before[k] > max_index / 8)
      fail<value_error>("box_sum", "the radius ", radius[k], " overflows an index");
  }
  return converted<result>(make_stencil<sum>("box_sum", box_rule{}, halo, converted<sum>(input)));
}

template <class E, class F, int... Radius>
using window_arguments_of = typename window_arguments<F, typename E::value_type, Radius...>::type;

template <class E, class F, int... Radius>
using window_rule_for = window_rule<F, window_arguments_of<E, F, Radius...>, Radius...>;

/// The type that `F` returns for windows of `E`.
template <class E, class F, int... Radius>
consteval auto check_window_function() {
  using result = typename window_arguments_of<E, F, Radius...>::template result<F>;
  static_assert(sizeof...(Radius) == E::rank && E::rank > 0,
                "plait: a stencil takes one radius for each axis");
  static_assert(((Radius >= 0) && ...), "plait: a radius cannot be negative");
  static_assert(
      requires { typename result::type; },
      "plait: the function must take a window<T, Radius...> of each field's type, no larger than the "
      "stencil's, or the field's value");
  return std::remove_cvref<typename result::type>{};
}

}  // namespace detail

/// The sum of the cells within `radius` along every axis. Integers give at least 32 bits.
/// Any radius works; a negative one throws value_error.
template <expression E, detail::integer Radius, detail::boundary_spec Boundary = boundary::rule<>>
auto box_sum(const E& e, Radius radius, const Boundary& b = boundary::zero) {
  const auto radii = detail::splat<E::rank>(detail::to_index<value_error>("box_sum", radius));
  return expr(detail::make_box_sum(detail::node_of(e), radii, b));
}

/// The same with a radius for each axis: `box_sum(image, {2, 2, 0})`.
template <expression E, std::size_t Rank, detail::boundary_spec Boundary = boundary::rule<>>
auto box_sum(const E& e, const detail::any_index (&radii)[Rank], const Boundary& b = boundary::zero) {
  static_assert(Rank == E::rank, "plait: box_sum takes one radius, or one for each axis");
  return expr(detail::make_box_sum(detail::node_of(e), to_dims(radii), b));
}

/// `f(window<T, Radius...>)` at each cell. With `zip(e...)` as input, `f` takes an argument for each field:
/// that window, one with smaller radii, or the value at the centre.
/// It may return any element type, or a cuda::std::tuple for `tie`. For device space, mark it with PLAIT_FN.
template <int... Radius, expression E, std::copy_constructible F,
          detail::boundary_spec Boundary = boundary::rule<>>
auto stencil(const E& e, F f, const Boundary& b = boundary::zero) {
  using result = typename decltype(detail::check_window_function<E, F, Radius...>())::type;
  const auto& input = detail::node_of(e);
  const auto halo =
      detail::make_halo<typename E::value_type>("stencil", input.shape, {Radius...}, {Radius...}, b);
  return expr(detail::make_stencil<result>("stencil", detail::window_rule_for<E, F, Radius...>{std::move(f)},
                                           halo, input));
}

/// The result of `steps` stencils, each on the output of the one before. Several may share a trip
/// through memory. `f` returns a value, or a cuda::std::tuple, for the leading fields of `e`; the result has
/// those fields and their types, and the other fields are read-only. Throws value_error for a negative count
/// or a `valid` boundary.
template <int... Radius, expression E, std::copy_constructible F, detail::integer Steps,
          detail::boundary_spec Boundary = boundary::rule<>>
auto iterate(const E& e, F f, Steps steps, const Boundary& b = boundary::zero) {
  using in = typename E::value_type;
  using result = typename decltype(detail::check_window_function<E, F, Radius...>())::type;
  static_assert(detail::field_count<result> <= detail::field_count<in>,
                "plait: the function returns more fields than it takes");
  using state = typename detail::evolving_fields<in, result>::type;
  static_assert(detail::keeps_kind<state, typename detail::evolving_fields<result, result>::type>,
                "plait: the function's result narrows to its field (complex to real, or real to integer)");

  const auto& input = detail::node_of(e);
  const auto halo = detail::make_halo<in>("iterate", input.shape, {Radius...}, {Radius...}, b);
  if (detail::is_negative(steps))
    detail::fail<value_error>("iterate", "the step count ", steps, " is negative");
  if (std::ranges::count(halo.edges, detail::edge::valid) > 0) {
    detail::fail<value_error>("iterate", "the boundary `valid` would shrink shape ", input.shape,
                              " at each step");
  }
  using rule = detail::step_rule<state, detail::window_rule_for<E, F, Radius...>>;
  const detail::iterate_rule<rule> all{rule{{std::move(f)}}, detail::to_index<value_error>("iterate", steps)};
  return expr(detail::make_stencil<state>("iterate", all, halo, input));
}

}  // namespace plait
