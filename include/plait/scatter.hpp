// Updates at indices, and sums over bins and segments. None waits for the device, so an index out of range is skipped
// rather than refused. The operands are fused in. Part of <plait/sort.hpp>.
#pragma once

#include <plait/detail/sort/bins.hpp>
#include <plait/detail/sort/scatter/stage.hpp>
#include <plait/reductions.hpp>
#include <plait/shape.hpp>

namespace plait {

/// Lets add_at use atomics on `float` and `double`. Their sums may then differ in the last bits from run to run.
inline constexpr struct unordered_t {
} unordered;

namespace detail {

template <update_kind Update, class Destination, class Indices, class Values, class Axis>
void update_at(const char* name, const Destination& destination, const Indices& indices, const Values& values,
               Axis given_axis) {
  constexpr int rank = Destination::rank;
  constexpr int index_rank = Indices::rank;
  using T = value_of<Destination>;
  static_assert(integer<value_of<Indices>>, "plait: put and add_at need integer indices");
  static_assert(Values::rank < rank + index_rank,
                "plait: the values have more axes than take(destination, indices, axis)");
  const int axis = to_axis(name, given_axis, rank);
  if constexpr (check_types<Destination, leaf<value_of<Values>, 0, typename Values::space>>()) {
    // The values go from the axes of `take` to a row for each index.
    const auto cells = remap(destination, move_map(destination.shape, axis, 0));
    const auto rest = part_of<1, rank - 1>(cells.shape);
    auto shape = concatenated(indices.shape, rest);
    std::rotate(shape.begin(), shape.begin() + index_rank, shape.begin() + index_rank + axis);
    check_shape(name, shape);
    check_broadcast(name, values.shape, shape);
    check_distinct_elements(name, leaves_of(destination));
    auto order = axes_in_order<rank - 1 + index_rank>();
    std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + index_rank);
    auto moved = remap(broadcast(converted<T>(values), shape), permute_map(shape, order));
    const auto rows = [&] {
      if constexpr (index_rank == 1) {
        return moved;
      } else {
        return make_reshape<false>(moved, concatenated(dims<1>{product(indices.shape)}, rest));
      }
    }();
    const auto all = flattened(indices);
    const auto targets = make_map("index", resolve_fn{cells.shape[0]}, all.shape, all);
    runner<typename Destination::space> executor;
    schedule(executor, cells,
             make_node<T>(scatter_op<Update, true>{name}, cells.shape, cells, targets, rows));
  }
}

/// Bins that start at zero. A negative bin is past them all, once it has no sign.
template <update_kind Update, class Bins, class Values>
auto make_bins(const char* name, index_t count, const Bins& bins, const Values& values) {
  using T = value_of<Values>;
  const auto shape = make_shape(name, count);
  return expr(make_node<T>(scatter_op<Update, false>{name}, shape, make_constant(T{}, shape),
                           converted<std::uint64_t>(bins), values));
}

template <class Bins>
auto make_counts(const char* name, index_t count, const Bins& bins) {
  return make_bins<update_kind::count>(name, count, bins, make_constant(index_t{1}, bins.shape));
}

}  // namespace detail

/// NumPy's `destination[indices] = values` along `axis`; the last of equal indices wins. An index may count from the end.
/// Throws shape_error unless the values broadcast to the shape of `take(destination, indices, axis)`.
template <expression Destination, expression Indices, detail::any_value Values, detail::integer Axis = int,
          detail::nothing... None>
void put(Destination&& destination, const Indices& indices, const Values& values, Axis axis = 0,
         None... /*none*/) {
  static_assert(writable<Destination>, "plait: the destination of put is read-only");
  detail::update_at<detail::update_kind::replace>(
      "put", detail::node_of(destination), detail::node_of(indices),
      detail::source_node<detail::element_t<Destination>>(values), axis);
}

/// The same, but every value is added. The order is the same in each run, unless the last argument is `unordered`.
template <expression Destination, expression Indices, operand Values, detail::integer Axis = int,
          std::same_as<unordered_t>... Unordered>
void add_at(Destination&& destination, const Indices& indices, const Values& values, Axis axis = 0,
            Unordered... /*unordered*/) {
  static_assert(writable<Destination>, "plait: the destination of add_at is read-only");
  using T = typename detail::arithmetic<detail::element_t<Destination>>::type;
  constexpr auto how =
      sizeof...(Unordered) > 0 ? detail::update_kind::add_unordered : detail::update_kind::add;
  detail::update_at<how>("add_at", detail::node_of(destination), detail::node_of(indices),
                         detail::source_node<T>(values), axis);
}

template <expression Destination, expression Indices, operand Values>
void add_at(Destination&& destination, const Indices& indices, const Values& values, unordered_t tag) {
  plait::add_at(std::forward<Destination>(destination), indices, values, 0, tag);
}

/// How often each of 0, 1, ... length - 1 occurs in `e`. Other values are skipped.
template <expression E, detail::integer Length, detail::nothing... None>
auto bincount(const E& e, Length length, None... /*none*/) {
  static_assert(std::integral<typename E::value_type>, "plait: bincount needs integers");
  return detail::make_counts("bincount", detail::to_index("bincount", length),
                             detail::flattened(detail::node_of(e)));
}

/// The sum of their weights instead, as a double. Throws shape_error unless the two have one shape.
template <expression E, detail::integer Length, expression_of<E::rank> Weights, detail::nothing... None>
auto bincount(const E& e, Length length, const Weights& weights, None... /*none*/) {
  static_assert(std::integral<typename E::value_type>, "plait: bincount needs integers");
  using T = detail::promote_t<typename Weights::value_type, double>;
  detail::check_same_shape("bincount", "values and weights", detail::node_of(e).shape,
                           detail::node_of(weights).shape);
  return detail::make_bins<detail::update_kind::add>(
      "bincount", detail::to_index("bincount", length), detail::flattened(detail::node_of(e)),
      detail::converted<T>(detail::flattened(detail::node_of(weights))));
}

/// The cells in each of `bins` equal parts of [low, high]. A bin has its lower edge, and the last has both. Equal ends are
/// each moved out by a half. Throws value_error unless there is a bin, and the ends are finite and in order.
template <expression E, detail::integer Bins, detail::nothing... None>
auto histogram(const E& e, Bins bins, double low, double high, None... /*none*/) {
  using T = detail::mean_t<typename E::value_type>;
  static_assert(!detail::complex_number<T>,
                "plait: complex numbers have no order; use their real parts or their abs");
  const std::int64_t count = detail::to_index<value_error>("histogram", bins);
  if (count < 1 || count == detail::max_index || !detail::is_finite(low) || !detail::is_finite(high) ||
      low > high)
    detail::fail<value_error>("histogram", "there are no ", count, " bins from ", low, " to ", high);
  const double margin = low == high ? 0.5 : 0;
  const auto all = detail::flattened(detail::node_of(e));
  return detail::make_counts(
      "histogram", count,
      detail::make_map("bin", detail::even_bin_fn<T>(low - margin, high + margin, count), all.shape, all));
}

/// The same between neighbouring `edges`, which must not fall. Throws shape_error if there is none.
template <expression E, expression_of<1> Edges, detail::nothing... None>
auto histogram(const E& e, const Edges& edges, None... /*none*/) {
  if (edges.size() == 0) detail::fail<shape_error>("histogram", "there are no edges");
  return detail::make_counts(
      "histogram", edges.size() - 1,
      detail::make_search<std::int64_t, detail::common_element_t<E, Edges>>(
          "bin", detail::bin_between{}, detail::node_of(edges), detail::flattened(detail::node_of(e))));
}

/// For each i, `op` over `init` and the cells [offsets[i], offsets[i + 1]) of the first axis, in that order and in the type
/// that `op(init, cell)` has. `op` must be associative; for device space, mark it with PLAIT_FN. Offsets are clipped to the axis.
/// Throws shape_error if there is none.
template <expression E, expression_of<1> Offsets, detail::element Init, std::copy_constructible Op,
          detail::nothing... None>
auto reduce_segments(const E& e, const Offsets& offsets, const Init& init, Op op, None... /*none*/) {
  static_assert(E::rank > 0 && detail::integer<typename Offsets::value_type>,
                "plait: reduce_segments needs an axis, and integer offsets along it");
  static_assert(std::invocable<const Op&, const Init&, const typename E::value_type&>,
                "plait: reduce's function must take the initial value and an element");
  using T = detail::result_of<Op, Init, typename E::value_type>;
  if (offsets.size() == 0) detail::fail<shape_error>("reduce_segments", "there are no offsets");
  const auto shape = detail::with_extent(detail::node_of(e).shape, 0, offsets.size() - 1);
  detail::check_shape("reduce_segments", shape);
  return expr(detail::make_node<T>(detail::segments_op<Op, T>{std::move(op), detail::convert<T>(init)}, shape,
                                   detail::converted<T>(detail::node_of(e)), detail::node_of(offsets)));
}

}  // namespace plait
