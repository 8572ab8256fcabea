// Norms of vectors and matrices, of any order. It is a part of <plait/solve.hpp>.
#pragma once

#include <plait/detail/solve/norm.hpp>
#include <plait/solve/decompose.hpp>

namespace plait {

/// NumPy's `ord`, which may be infinite.
struct norm_order {
  double value;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit norm_order(Number order) : value(static_cast<double>(order)) {}
};

/// For `matrix_norm`: the sum of the singular values.
inline constexpr struct nuclear_t {
} nuclear;

namespace detail {

template <class E, class... Along>
auto power_norm(const char* name, const E& e, double order, const Along&... along) {
  using result = part_t<mean_t<element_t<E>>>;
  using real = compute_t<result>;
  if (is_nan(order)) fail<value_error>(name, "the order is NaN");
  const auto sizes = plait::abs(plait::cast<working_t<E>>(e));
  return plait::cast<result>(
      reduce_as<real>(name, power_norm_reducer<real>{static_cast<real>(order)}, sizes, along...));
}

/// The norms of a batch, under the shape that `keepdims` asks for.
template <bool Keep, class Norms>
auto matrix_norms(const Norms& norms) {
  return relabelled(norms, concatenated(node_of(norms).shape, splat<(Keep ? 2 : 0)>(index_t{1})));
}

}  // namespace detail

/// `norm`, under the standard's name.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto vector_norm(const E& e, const Along&... along) {
  return plait::norm(e, along...);
}

/// sum(abs(e)^p)^(1/p), with no overflow on the way. Infinite orders give the extremes, and 0 counts the cells that are not 0.
template <expression E, std::same_as<keepdims_t>... Keep>
auto vector_norm(const E& e, norm_order order, Keep... keep) {
  return detail::power_norm("vector_norm", e, order.value, keep...);
}

template <expression E, class Along, std::same_as<keepdims_t>... Keep>
  requires detail::reduce_spec<Along, Keep...>
auto vector_norm(const E& e, const Along& along, norm_order order, Keep... keep) {
  return detail::power_norm("vector_norm", e, order.value, along, keep...);
}

/// The Frobenius norm of each matrix. This is lazy.
template <expression E, std::same_as<keepdims_t>... Keep>
auto matrix_norm(const E& a, Keep... keep) {
  static_assert(E::rank >= 2, "plait: this takes a matrix, or a batch of them along further axes in front");
  if constexpr (E::rank == 2 && sizeof...(Keep) == 0) {
    return plait::norm(a);
  } else {
    return plait::norm(a, axes{-2, -1}, keep...);
  }
}

/// The greatest column sum for order 1, row sum for infinity, or singular value for 2; the least for their negatives.
/// Throws value_error for any other.
template <detail::memory_space Fallback = default_space, expression E, std::same_as<keepdims_t>... Keep>
auto matrix_norm(const E& a, norm_order order, Keep... /*keep*/) {
  using space = detail::space_of<E, Fallback>;
  const double size = std::abs(order.value);
  if (size != 1 && size != 2 && !detail::is_infinite(size))
    detail::fail<value_error>("matrix_norm", "the order is 1, 2, infinity or the negative of one, not ",
                              order.value);
  const array<detail::part_t<detail::working_t<E>>, E::rank - 1, space> lines =
      size == 2 ? detail::singular_values<space>("matrix_norm", a)
                : plait::eval<space>(
                      plait::sum(plait::abs(plait::cast<detail::working_t<E>>(a)), size == 1 ? -2 : -1));
  const double extreme = std::copysign(detail::infinity_of<double>(), order.value);
  return detail::matrix_norms<(sizeof...(Keep) > 0)>(
      plait::eval(detail::power_norm("matrix_norm", lines, extreme, -1)));
}

template <detail::memory_space Fallback = default_space, expression E, std::same_as<keepdims_t>... Keep>
auto matrix_norm(const E& a, nuclear_t /*nuclear*/, Keep... /*keep*/) {
  const auto values = detail::singular_values<detail::space_of<E, Fallback>>("matrix_norm", a);
  return detail::matrix_norms<(sizeof...(Keep) > 0)>(plait::eval(plait::sum(values, -1)));
}

}  // namespace plait
