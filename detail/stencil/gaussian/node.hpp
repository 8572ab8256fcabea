// A Gaussian filter. Its weights are a formula, so the node holds no memory and kernels work them out for themselves.
#pragma once

#include <plait/detail/stencil/node.hpp>

#include <cmath>

namespace plait::detail {

/// The weights along one axis, which add up to 1.
template <class T>
struct gaussian_weights {
  using real = part_t<T>;
  real falloff = 0;
  real peak = 1;
  int radius = 0;

  gaussian_weights() = default;

  gaussian_weights(double sigma, int cells) : radius(cells) {
    if (radius == 0) return;
    const double exact_falloff = -0.5 / (sigma * sigma);
    double total = 1;
    for (double k = 1; k <= radius; ++k) total += 2 * std::exp(exact_falloff * k * k);
    falloff = static_cast<real>(exact_falloff);
    peak = static_cast<real>(1 / total);
  }

  /// That of a tap, counted from the window's first.
  PLAIT_INLINE T operator()(index_t tap) const {
    const auto distance = static_cast<real>(tap - radius);
    return T(peak * cuda::std::exp(falloff * (distance * distance)));
  }

  bool operator==(const gaussian_weights&) const = default;
};

template <class T, int Rank>
struct gaussian_rule {
  vec<gaussian_weights<T>, Rank> along;

  static T of_equal(const T& value, index_t /*times*/) { return value; }
  bool operator==(const gaussian_rule&) const = default;
};

template <class Node>
concept gaussian_node = std::same_as<rule_of<Node>, gaussian_rule<value_of<Node>, Node::rank>>;

}  // namespace plait::detail
