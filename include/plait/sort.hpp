// Order and selection. In either direction NaN sorts last, whatever its sign, and -0 equals 0. A sorted NaN may have other
// bits than it had. This header is slow to parse, so <plait/plait.hpp> leaves it out.
//
// An axis may count from the end; one out of range throws index_error.
#pragma once

#include <plait/detail/sort/stage.hpp>
#include <plait/scatter.hpp>
#include <plait/select.hpp>
#include <plait/statistics.hpp>

namespace plait {

/// Puts the greatest first. Equal cells still keep their order.
inline constexpr struct descending_t {
} descending;

/// Whether a value goes before the cells that equal it, or after them.
enum class search_side : std::uint8_t { left, right };

namespace detail {

/// Kernels may read a byte that they do not use, and not every byte is a bool.
template <class T>
using sort_key = std::conditional_t<std::same_as<T, bool>, std::uint8_t, typename arithmetic<T>::type>;

template <class Result, bool Descending, class Pick, class Input, int Rank>
auto make_sort(const char* name, const Pick& pick, const Input& input, int axis, const dims<Rank>& shape) {
  static_assert(!complex_number<value_of<Input>>,
                "plait: complex numbers have no order; use their real parts or their abs");
  static_assert(Input::rank > 0, "plait: sorting along an axis needs an input that has one");
  return make_node<Result>(sort_op<Descending, Pick>{name, axis, pick}, shape,
                           converted<sort_key<value_of<Input>>>(input));
}

/// What may follow a sort's input: an axis, `descending`, or both.
inline int sort_axis(const char* /*name*/, int rank, descending_t /*descending*/ = {}) { return rank - 1; }

template <integer Axis>
int sort_axis(const char* name, int rank, Axis axis, descending_t /*descending*/ = {}) {
  return to_axis(name, axis, rank);
}

template <class... Options>
concept sort_options = requires(const Options&... options) { sort_axis("", 1, options...); };

template <class Result, class Pick, class E, class... Options>
auto sort_whole(const char* name, const E& e, const Options&... options) {
  return make_sort<Result, (std::same_as<Options, descending_t> || ...)>(
      name, Pick{}, node_of(e), sort_axis(name, E::rank, options...), node_of(e).shape);
}

/// What may follow the input of `median`: an axis, `keepdims`, or both.
template <class... Along>
concept quantile_spec = reduce_spec<Along...> && ((integer<Along> || reduce_option<Along>) && ...);

template <class E, class... Along>
auto make_quantile(const char* name, const E& e, double q, const Along&... along) {
  if (is_nan(q) || q < 0 || q > 1) fail<value_error>(name, "the quantile ", q, " is not in [0, 1]");
  using result = mean_t<element_t<E>>;
  const auto along_axis = [&]<class Input>(const Input& input, int axis, auto keeps) {
    const index_t last = input.shape[axis] - 1;
    const double place = q * static_cast<double>(last);
    const pick_quantile<result> pick{lesser(static_cast<index_t>(place), last), last,
                                     place - std::floor(place)};
    if constexpr (keeps()) {
      return make_sort<result, false>(name, pick, input, axis, with_extent(input.shape, axis, 1));
    } else {
      return make_sort<result, false>(name, pick, input, axis, section_map(input.shape, axis, 0).shape);
    }
  };
  constexpr bool keeps = keeps_dims<Along...>();
  if constexpr ((integer<Along> || ...)) {
    return expr(along_axis(node_of(e), chosen_axes<E::rank>(name, along...)[0], std::bool_constant<keeps>{}));
  } else {
    return expr(with_rank<(keeps ? E::rank : 0)>(along_axis(flattened(node_of(e)), 0, std::false_type{})));
  }
}

}  // namespace detail

/// The cells of each line in order, along the last axis unless another is given. It is stable.
template <expression E, class... Options>
  requires detail::sort_options<Options...>
auto sort(const E& e, const Options&... options) {
  using T = typename E::value_type;
  return expr(detail::converted<T>(
      detail::sort_whole<detail::sort_key<T>, detail::pick_values>("sort", e, options...)));
}

/// The positions in their line that those cells had.
template <expression E, class... Options>
  requires detail::sort_options<Options...>
auto argsort(const E& e, const Options&... options) {
  return expr(detail::sort_whole<std::int64_t, detail::pick_positions>("argsort", e, options...));
}

/// The first `k` of a descending sort and their positions, for `tie(values, indices) = top_k(e, k)`.
/// Throws value_error unless a line has that many.
template <expression E, detail::integer Count, detail::integer Axis = int, detail::nothing... None>
auto top_k(const E& e, Count k, Axis axis = -1, None... /*none*/) {
  using T = typename E::value_type;
  const auto& input = detail::node_of(e);
  const int along = detail::to_axis("top_k", axis, E::rank);
  const std::int64_t count = detail::to_index<value_error>("top_k", k);
  if (count < 0 || count > input.shape[along])
    detail::fail<value_error>("top_k", "axis ", along, " of shape ", input.shape, " has no ", count,
                              " greatest cells");
  return expr(detail::converted<cuda::std::tuple<T, std::int64_t>>(
      detail::make_sort<cuda::std::tuple<detail::sort_key<T>, std::int64_t>, true>(
          "top_k", detail::pick_leading<>{}, input, along, detail::with_extent(input.shape, along, count))));
}

/// The value a fraction `q` of the way through the sorted cells, of all of `e` or along an axis, interpolated linearly.
/// Integers give a double. It is NaN if a cell is, or if there are none. Throws value_error unless `q` is in [0, 1].
template <expression E, class... Along>
  requires detail::quantile_spec<Along...>
auto quantile(const E& e, double q, const Along&... along) {
  return detail::make_quantile("quantile", e, q, along...);
}

template <expression E, class... Along>
  requires detail::quantile_spec<Along...>
auto median(const E& e, const Along&... along) {
  return detail::make_quantile("median", e, 0.5, along...);
}

/// Where each value of `e` would go in a sorted vector.
template <expression_of<1> Sorted, operand E, detail::nothing... None>
auto searchsorted(const Sorted& sorted, const E& e, search_side side = search_side::left, None... /*none*/) {
  using T = detail::promote_t<typename Sorted::value_type, detail::element_t<E>>;
  return expr(detail::make_search<std::int64_t, T>(
      "searchsorted", detail::count_before{side == search_side::right}, detail::node_of(sorted),
      detail::operand_node<T>("searchsorted", e)));
}

/// Whether each value of `e` equals some cell of `set`, which may have any shape and order.
template <expression E, expression Set, detail::nothing... None>
auto isin(const E& e, const Set& set, None... /*none*/) {
  const auto members = plait::sort(expr(detail::flattened(detail::node_of(set))));
  return expr(detail::make_search<bool, detail::common_element_t<E, Set>>(
      "isin", detail::is_member{}, detail::node_of(members), detail::node_of(e)));
}

// The distinct values of all cells, in order, with one NaN for all. Like `extract`, these return arrays and wait.

template <class T, class Space>
struct unique_counts_result {
  vector<T, Space> values;
  vector<std::int64_t, Space> counts;
};

template <class T, int Rank, class Space>
struct unique_inverse_result {
  vector<T, Space> values;
  array<std::int64_t, Rank, Space> inverse_indices;  ///< the place of each cell among the values
};

template <class T, int Rank, class Space>
struct unique_all_result {
  vector<T, Space> values;
  vector<std::int64_t, Space> indices;  ///< the row-major position of the first cell with each value
  array<std::int64_t, Rank, Space> inverse_indices;
  vector<std::int64_t, Space> counts;
};

namespace detail {

template <class Fallback, class E>
auto sorted_cells(const char* name, const E& e) {
  refuse_recording_shape(name);
  return plait::eval<Fallback>(plait::sort(expr(flattened(node_of(e)))));
}

/// Whether each cell of a sorted vector is the first of its value.
template <class T, class Space>
auto run_starts(const vector<T, Space>& sorted) {
  return plait::iota<index_t>(sorted.size()) == 0 ||
         plait::map(sorts_before<false>{}, plait::roll(sorted, 1, 0), sorted);
}

template <class Space>
vector<index_t, Space> run_lengths(const vector<index_t, Space>& starts, index_t size) {
  return plait::diff(plait::concatenate(0, starts, plait::full(size, 1)));
}

}  // namespace detail

template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto unique(const E& e, None... /*none*/) {
  const auto sorted = detail::sorted_cells<Fallback>("unique", e);
  return plait::extract(detail::run_starts(sorted), sorted);
}

template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
unique_counts_result<typename E::value_type, detail::space_of<E, Fallback>> unique_counts(const E& e,
                                                                                          None... /*none*/) {
  const auto sorted = detail::sorted_cells<Fallback>("unique_counts", e);
  const auto starts = plait::flatnonzero(detail::run_starts(sorted));
  return {plait::take(sorted, starts, 0), detail::run_lengths(starts, e.size())};
}

template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
unique_inverse_result<typename E::value_type, E::rank, detail::space_of<E, Fallback>> unique_inverse(
    const E& e, None... /*none*/) {
  auto values = plait::unique<Fallback>(e);
  auto inverse = plait::eval(plait::searchsorted(values, e));
  return {std::move(values), std::move(inverse)};
}

template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
unique_all_result<typename E::value_type, E::rank, detail::space_of<E, Fallback>> unique_all(
    const E& e, None... /*none*/) {
  detail::refuse_recording_shape("unique_all");
  const auto cells = expr(detail::flattened(detail::node_of(e)));
  const auto order = plait::eval<Fallback>(plait::argsort(cells));
  const auto sorted = plait::eval(plait::take(cells, order, 0));
  const auto starts = plait::flatnonzero(detail::run_starts(sorted));
  auto values = plait::eval(plait::take(sorted, starts, 0));
  auto inverse = plait::eval(plait::searchsorted(values, e));
  return {std::move(values), plait::take(order, starts, 0), std::move(inverse),
          detail::run_lengths(starts, e.size())};
}

}  // namespace plait
