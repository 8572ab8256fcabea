// Weighted sums over windows, with the values of scipy.ndimage. The weights are any expression, in either
// space; none, or 2^31 and more, throw shape_error.
// The result has the type of an input cell times a weight.
#pragma once

#include <plait/boundary/make_halo.hpp>
#include <plait/detail/stencil/correlate/stage.hpp>
#include <plait/detail/stencil/pipeline/stage.hpp>
#include <plait/expression.hpp>

namespace plait {

namespace detail {

/// The weights as a correlation in type T takes them, and its halo. Along an axis with w weights, the one at index w / 2
/// meets the cell itself. A convolution then runs backwards.
template <class T, int Rank, class Weights, class Boundary>
auto taps_and_halo(const char* name, const dims<Rank>& shape, const Weights& weights, const Boundary& rules,
                   bool backwards) {
  if (product(weights.shape) == 0) fail<shape_error>(name, "the weights are empty: shape ", weights.shape);
  if (product(weights.shape) > INT32_MAX)
    fail<shape_error>(name, "weights of shape ", weights.shape, " are more than the limit of ", INT32_MAX);

  dims<Rank> before{};
  axis_map<Rank, Rank> order;
  for (int k = 0; k < Rank; ++k) {
    const index_t width = weights.shape[k];
    before[k] = backwards ? (width - 1) / 2 : width / 2;
    order.start[k] = backwards ? width - 1 : 0;
    order.walk(k, k, width, backwards ? -1 : 1);
  }
  const dims<Rank> after = weights.shape - before - splat<Rank>(1);
  return std::pair(converted<T>(remap(weights, order)), make_halo<T>(name, shape, before, after, rules));
}

template <class Input, class Weights, class Boundary>
auto make_correlation(const char* name, const Input& input, const Weights& weights, const Boundary& rules,
                      bool backwards) {
  static_assert(Input::rank > 0 && Weights::rank == Input::rank,
                "plait: the weights need as many axes as the input; or use correlate1d");
  using result = promote_t<value_of<Input>, value_of<Weights>>;
  using sum = compute_t<result>;
  auto [taps, halo] = taps_and_halo<sum>(name, input.shape, weights, rules, backwards);
  return converted<result>(
      make_stencil<sum>(name, weighted_rule<decltype(taps)>{std::move(taps)}, halo, converted<sum>(input)));
}

}  // namespace detail

/// out[i] = the sum over j of weights[j] * e[i + j - w / 2], where w is the weights' shape.
template <expression E, expression Weights, detail::boundary_spec Boundary = boundary::rule<>>
auto correlate(const E& e, const Weights& weights, const Boundary& b = boundary::zero) {
  return expr(detail::make_correlation("correlate", detail::node_of(e), detail::node_of(weights), b, false));
}

/// out[i] = the sum over j of weights[j] * e[i - j + w / 2], where w is the weights' shape.
template <expression E, expression Weights, detail::boundary_spec Boundary = boundary::rule<>>
auto convolve(const E& e, const Weights& weights, const Boundary& b = boundary::zero) {
  return expr(detail::make_correlation("convolve", detail::node_of(e), detail::node_of(weights), b, true));
}

/// `correlate` along one axis, with a vector of weights. Throws index_error for a bad axis.
template <expression E, expression Weights, detail::integer Axis,
          detail::boundary_spec Boundary = boundary::rule<>>
auto correlate1d(const E& e, const Weights& weights, Axis axis, const Boundary& b = boundary::zero) {
  static_assert(Weights::rank == 1, "plait: correlate1d takes a vector of weights");
  detail::axis_map<E::rank, 1> along{detail::splat<E::rank>(std::int64_t{1})};
  along.walk(detail::to_axis("correlate1d", axis, E::rank), 0, weights.size());
  return expr(detail::make_correlation("correlate1d", detail::node_of(e),
                                       detail::remap(detail::node_of(weights), along), b, false));
}

}  // namespace plait
