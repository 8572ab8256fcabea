// Other ways to index the same elements. Nothing is copied. An array or a view gives a view, which can be
// assigned to and keeps the array's buffer alive; any other expression gives a lazy one. Axes and indices may
// count from the end; one out of range throws index_error.
#pragma once

#include <plait/array.hpp>
#include <plait/detail/expr/reshape.hpp>

#include <tuple>
#include <vector>

namespace plait {

/// In a slice, all of an axis.
inline constexpr struct whole_t {
} whole;

/// In a range, an end that is left open.
inline constexpr struct none_t {
} none;

namespace detail {

struct range_end {
  index_t value = 0;
  bool open = true;

  constexpr range_end(none_t /*none*/ = {}) {}  // NOLINT(google-explicit-constructor)
  template <integer Int>
  range_end(Int i)  // NOLINT(google-explicit-constructor)
      : value(to_index<index_error>("range", i)), open(false) {}
};

}  // namespace detail

/// Python's start:stop:step. Ends beyond the axis are clipped to it.
struct range {
  detail::range_end start{};
  detail::range_end stop{};
  detail::any_index step = 1;
};

namespace detail {

template <class S>
concept slice_spec = integer<S> || std::same_as<S, whole_t> || std::same_as<S, range>;

struct read_only {};

/// `node`, which has the elements of an `E`, as the public type that allows what `E` allowed.
template <class E, class Node>
auto same_access(Node node) {
  if constexpr (is_leaf<Node>) {
    using element = std::conditional_t<writable<E>, value_of<Node>, const value_of<Node>>;
    return view<element, Node::rank, typename Node::space>(std::move(node));
  } else if constexpr (writable<E>) {
    return reshaped_view<Node>(std::move(node));
  } else {
    return expr(std::move(node));
  }
}

template <class E, bool Selects = false, int To, int From>
auto remapped(const std::remove_reference_t<E>& e, const axis_map<To, From>& map) {
  return same_access<E>(remap<Selects>(node_of(e), map));
}

template <class E>
inline constexpr int rank_of = std::remove_cvref_t<E>::rank;

/// Makes result axis `to` walk the range `r` of source axis `from`, whose extent is `n`.
template <int To, int From>
void walk_range(axis_map<To, From>& map, int to, int from, index_t n, const range& r) {
  const index_t step = greater_of(r.step.value, -max_index);
  if (step == 0) fail<value_error>("slice", "the step on axis ", from, " is 0");
  const index_t lowest = step > 0 ? 0 : -1;
  const index_t highest = lowest + n;
  const auto clip = [&](const range_end& end, index_t if_open) {
    return end.open ? if_open
                    : lesser(greater_of(end.value < 0 ? end.value + n : end.value, lowest), highest);
  };
  const index_t start = clip(r.start, step > 0 ? lowest : highest);
  const index_t stop = clip(r.stop, step > 0 ? highest : lowest);
  const index_t count =
      ceil_div(greater_of<index_t>(step > 0 ? stop - start : start - stop, 0), step > 0 ? step : -step);
  map.start[from] = count > 0 ? start : 0;
  map.walk(to, from, count, step);
}

/// The cells that have this index along `axis`, which is dropped.
template <int Rank>
axis_map<Rank - 1, Rank> section_map(const dims<Rank>& shape, int axis, index_t index) {
  axis_map<Rank - 1, Rank> map;
  map.start[axis] = index;
  for (int k = 0; k < Rank - 1; ++k) map.walk(k, k < axis ? k : k + 1, shape[k < axis ? k : k + 1]);
  return map;
}

/// `wanted`, with an extent of -1 worked out so that it has the size of `shape`.
template <int To, int From>
dims<To> complete_shape(dims<To> wanted, const dims<From>& shape) {
  dims<To> known = wanted;
  index_t* const open = std::ranges::find(known, -1);
  if (open != known.end()) *open = 1;
  bool fits = std::ranges::none_of(known, [](index_t extent) { return extent < 0; });
  if (fits) {
    check_shape("reshape", known);
    if (open != known.end()) {
      fits = product(known) > 0;
      if (fits) *open = product(shape) / product(known);
    }
  }
  if (!fits || product(known) != product(shape))
    fail<shape_error>("reshape", "shape ", shape, " cannot become ", wanted);
  return known;
}

}  // namespace detail

/// NumPy's `e[specs...]`. An index drops its axis, `whole` keeps it, and a `range` keeps a part of it.
/// Axes after the last spec stay whole. A step of 0 throws value_error.
template <expression E, detail::slice_spec... Specs>
auto slice(E&& e, const Specs&... specs) {
  constexpr int from_rank = detail::rank_of<E>;
  static_assert(sizeof...(Specs) <= from_rank, "plait: slice has more indices than the expression has axes");
  const auto& shape = detail::node_of(e).shape;
  detail::axis_map<from_rank - (0 + ... + int{detail::integer<Specs>}), from_rank> map;
  int to = 0;
  int from = 0;
  const auto apply = [&]<class Spec>(const Spec& spec) {
    if constexpr (detail::integer<Spec>) {
      map.start[from] =
          detail::wrap_index("slice", detail::to_index<index_error>("slice", spec), from, shape[from]);
    } else if constexpr (std::same_as<Spec, range>) {
      detail::walk_range(map, to++, from, shape[from], spec);
    } else {
      map.walk(to++, from, shape[from]);
    }
    ++from;
  };
  (apply(specs), ...);
  for (int k = sizeof...(Specs); k < from_rank; ++k) apply(whole);
  return detail::remapped<E, true>(e, map);
}

/// Axis k of the result is axis `axes[k]` of `e`. Throws value_error if an axis is repeated.
template <expression E, std::size_t Rank>
auto permute(E&& e, const detail::any_index (&axes)[Rank]) {
  static_assert(Rank == detail::rank_of<E>, "plait: permute takes each axis of the expression once");
  detail::vec<int, Rank> order{};
  for (int k = 0; k < static_cast<int>(Rank); ++k) {
    order[k] = detail::to_axis("permute", axes[k].value, Rank);
    if (std::find(order.begin(), order.begin() + k, order[k]) != order.begin() + k) {
      detail::fail<value_error>("permute", "the axes ", to_dims(axes), " are not a permutation");
    }
  }
  return detail::remapped<E>(e, detail::permute_map(detail::node_of(e).shape, order));
}

/// The axes in reverse order.
template <expression E>
auto transpose(E&& e) {
  const auto order = detail::axes_in_reverse<detail::rank_of<E>>();
  return detail::remapped<E>(e, detail::permute_map(detail::node_of(e).shape, order));
}

/// Axis `from` becomes axis `to`, and the others keep their order.
template <expression E, detail::integer From, detail::integer To, detail::nothing... None>
auto moveaxis(E&& e, From from, To to, None... /*none*/) {
  constexpr int rank = detail::rank_of<E>;
  return detail::remapped<E>(
      e, detail::move_map(detail::node_of(e).shape, detail::to_axis("moveaxis", from, rank),
                          detail::to_axis("moveaxis", to, rank)));
}

/// The last two axes exchanged.
template <expression E, detail::nothing... None>
auto matrix_transpose(E&& e, None... /*none*/) {
  static_assert(detail::rank_of<E> >= 2, "plait: matrix_transpose needs at least two axes");
  return plait::moveaxis(std::forward<E>(e), -1, -2);
}

/// The elements in row-major order under another shape. One extent may be -1, and is then worked out.
/// An array, or a view with one axis, gives a view; other views give a reshaped_view.
/// Throws shape_error if the sizes differ.
template <expression E, class... Extents>
  requires detail::extent_list<Extents...>
auto reshape(E&& e, const Extents&... extents) {
  const auto& source = detail::node_of(e);
  const auto shape = detail::complete_shape(detail::to_dims("reshape", extents...), source.shape);
  return detail::same_access<E>(
      detail::make_reshape<detail::is_array<std::remove_cvref_t<E>>>(source, shape));
}

template <expression E, std::size_t Rank>
auto reshape(E&& e, const detail::braced<Rank>& extents) {
  return plait::reshape(std::forward<E>(e), to_dims(extents));
}

/// `axis` backwards.
template <expression E, detail::integer Axis>
auto flip(E&& e, Axis axis) {
  const auto& shape = detail::node_of(e).shape;
  const int k = detail::to_axis("flip", axis, detail::rank_of<E>);
  auto map = detail::box_map({}, shape);
  detail::walk_range(map, k, k, shape[k], range{none, none, -1});
  return detail::remapped<E>(e, map);
}

/// A new axis of extent 1, which is axis `axis` of the result.
template <expression E, detail::integer Axis>
auto expand_dims(E&& e, Axis axis) {
  constexpr int rank = detail::rank_of<E>;
  const auto& shape = detail::node_of(e).shape;
  const int added = detail::to_axis("expand_dims", axis, rank + 1);
  detail::axis_map<rank + 1, rank> map;
  map.shape[added] = 1;
  for (int k = 0; k < rank; ++k) map.walk(k < added ? k : k + 1, k, shape[k]);
  return detail::remapped<E>(e, map);
}

/// Without `axis`. Throws shape_error unless its extent is 1.
template <expression E, detail::integer Axis, detail::nothing... None>
auto squeeze(E&& e, Axis axis, None... /*none*/) {
  const auto& shape = detail::node_of(e).shape;
  const int k = detail::to_axis("squeeze", axis, detail::rank_of<E>);
  if (shape[k] != 1)
    detail::fail<shape_error>("squeeze", "axis ", k, " of shape ", shape, " does not have extent 1");
  return detail::remapped<E>(e, detail::section_map(shape, k, 0));
}

/// A std::vector of what `e` has at each index along `axis`.
template <expression E, detail::integer Axis = int, detail::nothing... None>
auto unstack(E&& e, Axis axis = 0, None... /*none*/) {
  const auto& shape = detail::node_of(e).shape;
  const int k = detail::to_axis("unstack", axis, detail::rank_of<E>);
  const auto section = [&](std::int64_t i) {
    return detail::remapped<E, true>(e, detail::section_map(shape, k, i));
  };
  std::vector<decltype(section(0))> parts;
  parts.reserve(static_cast<std::size_t>(shape[k]));
  for (std::int64_t i = 0; i < shape[k]; ++i) parts.push_back(section(i));
  return parts;
}

/// The elements (i, i + offset) of the first two axes. As in NumPy, they become the result's last axis.
template <expression E>
auto diagonal(E&& e, detail::any_index offset = 0) {
  constexpr int rank = detail::rank_of<E>;
  static_assert(rank >= 2, "plait: diagonal needs at least two axes");
  const auto& shape = detail::node_of(e).shape;
  detail::axis_map<rank - 1, rank> map;
  for (int k = 2; k < rank; ++k) map.walk(k - 2, k, shape[k]);
  const std::int64_t shift = std::clamp(offset.value, -shape[0], shape[1]);
  map.start[shift < 0 ? 0 : 1] = shift < 0 ? -shift : shift;
  const std::int64_t length = std::min(shape[0] - map.start[0], shape[1] - map.start[1]);
  map.walk(rank - 2, 0, length);
  map.walk(rank - 2, 1, length);
  return detail::remapped<E, true>(e, map);
}

/// `e` repeated to fill these extents, read-only. Throws shape_error if it does not broadcast.
template <operand E, class... Extents>
  requires detail::extent_list<Extents...>
auto broadcast_to(const E& e, const Extents&... extents) {
  const auto& source = detail::operand_node<E>("broadcast_to", e);
  const auto shape = detail::make_shape("broadcast_to", extents...);
  detail::check_broadcast("broadcast_to", source.shape, shape);
  return detail::same_access<detail::read_only>(detail::broadcast(source, shape));
}

template <operand E, std::size_t Rank>
auto broadcast_to(const E& e, const detail::braced<Rank>& extents) {
  return plait::broadcast_to(e, to_dims(extents));
}

/// The shape that all of these broadcast to. Throws shape_error if there is none.
template <detail::integer... Ints, std::size_t... Ranks>
auto broadcast_shapes(const std::array<Ints, Ranks>&... shapes) {
  return detail::to_array(detail::common_shape("broadcast_shapes", detail::dims<0>{},
                                               detail::make_shape("broadcast_shapes", shapes)...));
}

/// A std::tuple of the expressions, each broadcast to that shape.
template <expression... Es>
auto broadcast_arrays(const Es&... es) {
  const auto shape = detail::common_shape("broadcast_arrays", detail::node_of(es).shape...);
  return std::make_tuple(plait::broadcast_to(es, shape)...);
}

/// NumPy's indexing="ij", for meshgrid.
inline constexpr struct matrix_indexing_t {
} matrix_indexing;

/// A std::tuple of the vectors, each spread along its own axis of one grid. As in NumPy, the first runs along axis 1 and
/// the second along axis 0, unless the last argument is `matrix_indexing`.
template <expression_of<1> First, class... Rest>
  requires((expression_of<Rest, 1> || std::same_as<Rest, matrix_indexing_t>) && ...)
auto meshgrid(const First& first, const Rest&... rest) {
  constexpr int rank = (1 + ... + int{expression<Rest>});
  const auto axis_of = [](int k) { return rank > sizeof...(Rest) && rank > 1 && k < 2 ? 1 - k : k; };
  const std::tuple<const First&, const Rest&...> vectors(first, rest...);
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    detail::dims<rank> shape{};
    ((shape[axis_of(K)] = std::get<K>(vectors).size()), ...);
    detail::check_shape("meshgrid", shape);
    const auto spread = [&](const auto& line, int axis) {
      detail::axis_map<rank, 1> map{shape};
      map.walk(axis, 0, shape[axis]);
      return detail::same_access<detail::read_only>(detail::remap(detail::node_of(line), map));
    };
    return std::make_tuple(spread(std::get<K>(vectors), axis_of(K))...);
  }(std::make_integer_sequence<int, rank>{});
}

}  // namespace plait
