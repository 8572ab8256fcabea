// What is written with reductions and slices: statistics that skip NaN, traces and differences. All are lazy. Reductions
// take axes and `keepdims` as in reductions.hpp.
#pragma once

#include <plait/gather.hpp>
#include <plait/reductions.hpp>

namespace plait {

namespace detail {

struct nan_to_zero_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& x) const {
    return is_nan(x) ? T{} : x;
  }
};

/// The extreme of the cells that are numbers. NaN stands for none so far.
template <class Extreme, class T>
struct nan_extreme_reducer {
  using state = T;

  PLAIT_INLINE T start() const {
    if constexpr (std::floating_point<T>) {
      return copy_bits<T>(opaque(~real_bits<T>{0} >> 1U));
    } else {
      return identity_of<Extreme, T>();
    }
  }
  PLAIT_INLINE void add(T& so_far, const T& cell, index_t /*position*/) const {
    so_far = merge(so_far, cell);
  }
  PLAIT_INLINE T merge(const T& a, const T& b) const {
    return is_nan(a) ? b : is_nan(b) ? a : Extreme{}(a, b);
  }
  PLAIT_INLINE T finish(const T& all) const { return all; }
};

template <class Extreme, class E, class... Along>
auto nan_extreme(const char* name, const E& e, const Along&... along) {
  using T = compute_t<element_t<E>>;
  check_extremes(name, e, along...);
  return cast<element_t<E>>(reduce_as<T>(name, nan_extreme_reducer<Extreme, T>{}, e, along...));
}

/// `source` along `axis`, without its first `skipped` cells and with `length` in all.
template <class Node>
auto stretch_of(const Node& source, int axis, index_t skipped, index_t length) {
  return expr(remap<true>(source, range_map(source.shape, axis, skipped, length)));
}

/// A node with a quicker way has an overload.
template <class Node>
auto trace_of(const Node& source, index_t offset) {
  return plait::sum(plait::diagonal(expr(source), offset), -1);
}

/// The distance between the two cells of a difference.
template <class T>
struct spacing_fn {
  index_t last;
  PLAIT_INLINE T operator()(index_t i) const { return i == 0 || i == last ? 1 : 2; }
};

}  // namespace detail

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto nansum(const E& e, const Along&... along) {
  return plait::sum(detail::elementwise<detail::nan_to_zero_fn>("nan_to_zero", e), along...);
}

/// NaN where no cell is a number, as for nanmin and nanmax.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto nanmean(const E& e, const Along&... along) {
  using result = detail::mean_t<typename E::value_type>;
  using T = detail::compute_t<result>;
  const auto total = detail::fold_as<detail::add_fn, T>(
      "nanmean", detail::elementwise<detail::nan_to_zero_fn>("nan_to_zero", e), along...);
  return cast<result>(total / cast<detail::part_t<T>>(plait::count_nonzero(!isnan(e), along...)));
}

/// Throws shape_error for no cells, as nanmax does.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto nanmin(const E& e, const Along&... along) {
  return detail::nan_extreme<detail::minimum_fn>("nanmin", e, along...);
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...>
auto nanmax(const E& e, const Along&... along) {
  return detail::nan_extreme<detail::maximum_fn>("nanmax", e, along...);
}

/// The sum of `diagonal(e, offset)`, which lies in the first two axes.
template <expression E, detail::nothing... None>
auto trace(const E& e, detail::any_index offset = 0, None... /*none*/) {
  return trace_of(detail::node_of(e), offset.value);
}

/// e[i + 1] - e[i] along `axis`. For bools, whether the two differ.
template <expression E, detail::integer Axis = int, detail::nothing... None>
auto diff(const E& e, Axis axis = -1, None... /*none*/) {
  const int k = detail::to_axis("diff", axis, E::rank);
  const std::int64_t length = detail::greater_of<std::int64_t>(e.extent(k) - 1, 0);
  const auto later = detail::stretch_of(detail::node_of(e), k, 1, length);
  const auto earlier = detail::stretch_of(detail::node_of(e), k, 0, length);
  if constexpr (std::same_as<typename E::value_type, bool>) {
    return later != earlier;
  } else {
    return later - earlier;
  }
}

/// (e[i + 1] - e[i - 1]) / 2 along `axis`, and a one-sided difference at each end. Integers give a double.
/// Throws shape_error if the axis has fewer than two cells.
template <expression E, detail::integer Axis, detail::nothing... None>
auto gradient(const E& e, Axis axis, None... /*none*/) {
  using T = detail::mean_t<typename E::value_type>;
  const int k = detail::to_axis("gradient", axis, E::rank);
  const auto cells = detail::converted<T>(detail::node_of(e));
  const std::int64_t length = cells.shape[k];
  if (length < 2)
    detail::fail<shape_error>("gradient", "axis ", k, " of shape ", cells.shape, " has fewer than two cells");
  const auto padded =
      detail::make_pad(cells, detail::with_extent(detail::dims<E::rank>{}, k, 1), boundary::nearest);
  detail::axis_map<E::rank, 1> spread{cells.shape};
  spread.walk(k, 0, length);
  const auto spacing =
      detail::make_generator("spacing", detail::spacing_fn<std::int8_t>{length - 1}, detail::dims<1>{length});
  return (detail::stretch_of(padded, k, 2, length) - detail::stretch_of(padded, k, 0, length)) /
         expr(detail::remap(spacing, spread));
}

}  // namespace plait
