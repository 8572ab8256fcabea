// The filters of scipy.ndimage. They are stencils, so expressions fuse into both ends, and the boundary may be left out.
#pragma once

#include <plait/detail/stencil/gaussian/stage.hpp>
#include <plait/detail/stencil/median.hpp>
#include <plait/stencil.hpp>

namespace plait {

namespace detail {

/// The weights are added up when the expression is built, which must not take long.
inline constexpr double widest_sigma = 1e6;

template <class Input, class Boundary>
auto make_gaussian(const Input& input, const vec<double, Input::rank>& sigma, const Boundary& b) {
  constexpr const char* name = "gaussian_filter";
  static_assert(Input::rank > 0, "plait: a stencil needs an input with at least one axis");
  using result = inexact_t<value_of<Input>>;
  using sum = compute_t<result>;
  dims<Input::rank> radius{};
  gaussian_rule<sum, Input::rank> rule;
  for (int k = 0; k < Input::rank; ++k) {
    if (is_nan(sigma[k]) || sigma[k] < 0 || sigma[k] > widest_sigma)
      fail<value_error>(name, "sigma is ", sigma[k], ", and must lie between 0 and ", widest_sigma);
    radius[k] = static_cast<index_t>(std::floor(4 * sigma[k] + 0.5));
    rule.along[k] = {sigma[k], static_cast<int>(radius[k])};
  }
  return converted<result>(make_stencil<sum>(name, rule, make_halo<sum>(name, input.shape, radius, radius, b),
                                             converted<sum>(input)));
}

/// A double that any real number converts to, so that a braced list may mix types.
struct any_real {
  double value;

  template <class T>
    requires std::is_arithmetic_v<T>
  any_real(T x) : value(static_cast<double>(x)) {}  // NOLINT(google-explicit-constructor)
};

template <class Rule, class Input, class Boundary>
auto make_extreme(const char* name, const Input& input, const dims<Input::rank>& radius, const Boundary& b) {
  static_assert(!complex_number<value_of<Input>>,
                "plait: complex numbers have no order; use their real parts or their abs");
  make_halo<value_of<Input>>(name, input.shape, {}, {},
                             b);  // throws if a value fits only the wider type of the kernels
  return make_box<value_of<Input>, Rule>(name, input, radius, b);
}

}  // namespace detail

/// A Gaussian blur that reaches `int(4 * sigma + 0.5)` cells along every axis. Integers give reals, as under `sqrt`.
/// Throws value_error unless `sigma` lies between 0 and 10^6.
template <expression E, class Sigma, detail::boundary_spec Boundary = boundary::rule<>,
          detail::nothing... None>
  requires std::is_arithmetic_v<Sigma>
auto gaussian_filter(const E& e, Sigma sigma, const Boundary& b = boundary::zero, const None&... /*none*/) {
  return expr(
      detail::make_gaussian(detail::node_of(e), detail::splat<E::rank>(static_cast<double>(sigma)), b));
}

/// The same with a sigma for each axis: `gaussian_filter(image, {2, 2, 0})`.
template <expression E, std::size_t Rank, detail::boundary_spec Boundary = boundary::rule<>>
auto gaussian_filter(const E& e, const detail::any_real (&sigmas)[Rank], const Boundary& b = boundary::zero) {
  static_assert(Rank == E::rank, "plait: gaussian_filter takes one sigma, or one for each axis");
  detail::vec<double, E::rank> each{};
  std::ranges::transform(sigmas, each.begin(), &detail::any_real::value);
  return expr(detail::make_gaussian(detail::node_of(e), each, b));
}

/// The median of the cells within `Radius...`, or NaN if one of them is.
template <int... Radius, expression E, detail::boundary_spec Boundary = boundary::rule<>,
          detail::nothing... None>
auto median_filter(const E& e, const Boundary& b = boundary::zero, const None&... /*none*/) {
  using T = typename E::value_type;
  static_assert(!detail::complex_number<T>,
                "plait: complex numbers have no order; use their real parts or their abs");
  return expr(
      detail::make_window_stencil<Radius...>("median_filter", e, detail::median_fn<T, Radius...>{}, b));
}

/// The least of the cells within `radius` along every axis, or NaN if one of them is. A negative radius throws value_error.
template <expression E, detail::integer Radius, detail::boundary_spec Boundary = boundary::rule<>,
          detail::nothing... None>
auto minimum_filter(const E& e, Radius radius, const Boundary& b = boundary::zero, const None&... /*none*/) {
  const auto radii = detail::splat<E::rank>(detail::to_index<value_error>("minimum_filter", radius));
  return expr(detail::make_extreme<detail::least_rule>("minimum_filter", detail::node_of(e), radii, b));
}

/// The same with a radius for each axis.
template <expression E, std::size_t Rank, detail::boundary_spec Boundary = boundary::rule<>>
auto minimum_filter(const E& e, const detail::any_index (&radii)[Rank], const Boundary& b = boundary::zero) {
  static_assert(Rank == E::rank, "plait: minimum_filter takes one radius, or one for each axis");
  return expr(
      detail::make_extreme<detail::least_rule>("minimum_filter", detail::node_of(e), to_dims(radii), b));
}

/// The greatest, in the same way.
template <expression E, detail::integer Radius, detail::boundary_spec Boundary = boundary::rule<>,
          detail::nothing... None>
auto maximum_filter(const E& e, Radius radius, const Boundary& b = boundary::zero, const None&... /*none*/) {
  const auto radii = detail::splat<E::rank>(detail::to_index<value_error>("maximum_filter", radius));
  return expr(detail::make_extreme<detail::greatest_rule>("maximum_filter", detail::node_of(e), radii, b));
}

template <expression E, std::size_t Rank, detail::boundary_spec Boundary = boundary::rule<>>
auto maximum_filter(const E& e, const detail::any_index (&radii)[Rank], const Boundary& b = boundary::zero) {
  static_assert(Rank == E::rank, "plait: maximum_filter takes one radius, or one for each axis");
  return expr(
      detail::make_extreme<detail::greatest_rule>("maximum_filter", detail::node_of(e), to_dims(radii), b));
}

}  // namespace plait
