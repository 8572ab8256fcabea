// Functions of each cell's neighbourhood. The input expression and the elementwise expression around a
// stencil are both fused into its kernel. The result has the input's shape, unless the boundary is `valid`.
#pragma once

#include <plait/boundary/make_halo.hpp>
#include <plait/detail/stencil/box/stage.hpp>
#include <plait/detail/stencil/iterate/stage.hpp>
#include <plait/detail/stencil/pipeline/stage.hpp>
#include <plait/detail/stencil/stage.hpp>
#include <plait/expression.hpp>

namespace plait {

namespace detail {

/// The type that a box is combined in: narrow integers become 32 bits wide.
template <class T>
using box_sum_t =
    std::conditional_t<!std::integral<T> || sizeof(T) >= 4, T,
                       std::conditional_t<integer<T> && std::is_unsigned_v<T>, std::uint32_t, std::int32_t>>;

template <class Result, box_rule Rule, class Input, class Boundary>
auto make_box(const char* name, const Input& input, const dims<Input::rank>& radius, const Boundary& rules) {
  static_assert(Input::rank > 0, "plait: a stencil needs an input with at least one axis");
  using wide = compute_t<box_sum_t<Result>>;
  auto halo = make_halo<wide>(name, input.shape, radius, radius, rules);
  const bool adds_zeros =
      std::ranges::all_of(halo.axes, [](const auto& axis) { return axis.values == decltype(axis.values){}; });
  for (int k = 0; k < Input::rank; ++k) {
    if (radius[k] < 0) fail<value_error>(name, "the radius ", radius[k], " is negative");
    // Reaching further than across the array changes nothing under these rules.
    const auto& axis = halo.axes[k];
    const bool saturates =
        axis.any(stops) ||
        (std::same_as<Rule, box_sum_rule> ? adds_zeros && axis.is_all(edge::constant) : axis.is_regular());
    if (saturates) halo.before[k] = halo.after[k] = lesser(radius[k], input.shape[k]);
    if (halo.before[k] > max_index / 8)
      fail<value_error>(name, "the radius ", radius[k], " overflows an index");
  }
  return converted<Result>(make_stencil<wide>(name, Rule{}, halo, converted<wide>(input)));
}

template <class Input, class Boundary>
auto make_box_sum(const Input& input, const dims<Input::rank>& radius, const Boundary& rules) {
  return make_box<box_sum_t<value_of<Input>>, box_sum_rule>("box_sum", input, radius, rules);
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
  if constexpr (!requires { typename result::type; }) {
    static_assert(!reaches_too_far<F, Radius...>,
                  "plait: the function's window is larger than the stencil's radius; write its radii in "
                  "stencil<Radius...> too");
    static_assert(
        always_false<F>,
        "plait: the function must take a window<T, Radius...> of each field's type, or the field's value");
  }
  return std::remove_cvref<typename result::type>{};
}

/// Along an axis that a field's window does not reach along, it takes the rules of one whose does. Then those alone decide
/// which kernels can be used.
template <class Out, class Rule, class Input, class Boundary>
auto make_window_halo(const char* operation, const Input& input, const Boundary& b) {
  const auto radius = vec_cast<index_t>(Rule::radius());
  auto halo = make_halo<value_of<Input>, Out>(operation, input.shape, radius, radius, b);
  constexpr int sets = decltype(halo)::axis_type::sets;
  for (int k = 0; k < Input::rank; ++k) {
    int reader = 0;
    while (reader + 1 < sets && Rule::radius_of(reader)[k] == 0) ++reader;
    for (auto& end : halo.axes[k].edges) {
      for (int set = 0; set < sets; ++set) end[set] = end[Rule::radius_of(set)[k] > 0 ? set : reader];
    }
  }
  return halo;
}

template <int... Radius, class E, class F, class Boundary>
auto make_window_stencil(const char* name, const E& e, F f, const Boundary& b) {
  using result = typename decltype(check_window_function<E, F, Radius...>())::type;
  using rule = window_rule_for<E, F, Radius...>;
  return make_stencil<result>(name, rule{std::move(f)}, make_window_halo<result, rule>(name, node_of(e), b),
                              node_of(e));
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
  return expr(detail::make_window_stencil<Radius...>("stencil", e, std::move(f), b));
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
  const auto halo =
      detail::make_window_halo<state, detail::window_rule_for<E, F, Radius...>>("iterate", input, b);
  if (detail::is_negative(steps))
    detail::fail<value_error>("iterate", "the step count ", steps, " is negative");
  if (halo.has(detail::edge::valid)) {
    detail::fail<value_error>("iterate", "the boundary `valid` would shrink shape ", input.shape,
                              " at each step");
  }
  using rule = detail::step_rule<state, detail::window_rule_for<E, F, Radius...>>;
  const detail::iterate_rule<rule> all{rule{{std::move(f)}}, detail::to_index<value_error>("iterate", steps)};
  return expr(detail::make_stencil<state>("iterate", all, halo, input));
}

}  // namespace plait
