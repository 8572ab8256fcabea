// Read-only rearrangements. Like the operations of shape.hpp they copy nothing, and fuse with what is around
// them. An axis may count from the end; one out of range throws index_error.
#pragma once

#include <plait/boundary/make_halo.hpp>
#include <plait/detail/expr/gather.hpp>
#include <plait/detail/expr/generate.hpp>
#include <plait/detail/expr/pad.hpp>
#include <plait/elementwise.hpp>
#include <plait/shape.hpp>

namespace plait {

namespace detail {

template <class Input, class Boundary>
auto make_pad(const Input& input, const dims<Input::rank>& widths, const Boundary& rules) {
  static_assert(Input::rank > 0, "plait: pad needs an input with at least one axis");
  const auto halo = make_halo<value_of<Input>>("pad", input.shape, widths, widths, rules);
  for (int k = 0; k < Input::rank; ++k) {
    if (widths[k] < 0) fail<value_error>("pad", "the width ", widths[k], " is negative");
    if (widths[k] > max_index / 4 - input.shape[k] / 2)
      fail<shape_error>("pad", "shape ", input.shape, " with widths ", widths, " overflows 64 bits");
    if (halo.axes[k].any(stops))
      fail<value_error>("pad", "`valid` and `fixed` give no cells beyond axis ", k);
    if (halo.axes[k].any(folds) && input.shape[k] == 0 && widths[k] > 0)
      fail<value_error>("pad", "axis ", k, " of shape ", input.shape, " has no cells to repeat");
  }
  auto padded = make_padded(input, halo);
  check_shape("pad", padded.shape);
  return padded;
}

/// Along each axis, so many times the whole, or each cell.
template <class Input, int Rank>
auto make_repetition(const char* name, const Input& input, const dims<Rank>& counts, bool repeats_cells) {
  axis_map<2 * Rank, Rank> map;
  for (int k = 0; k < Rank; ++k) {
    if (counts[k] < 0) fail<value_error>(name, "the count ", counts[k], " is negative");
    map.shape[repeats_cells ? 2 * k + 1 : 2 * k] = counts[k];
    map.walk(repeats_cells ? 2 * k : 2 * k + 1, k, input.shape[k]);
  }
  check_shape(name, map.shape);
  return make_reshape<false>(remap(input, map), input.shape * counts);
}

/// `e` where column - row lies in [lowest, highest], and zero elsewhere.
template <class E>
auto keep_band(const char* name, const E& e, index_t lowest, index_t highest) {
  static_assert(E::rank >= 2, "plait: tril and triu need at least two axes");
  using T = typename E::value_type;
  const auto band =
      make_generator("band", band_fn<bool>{lowest, highest}, dims<2>{e.extent(-2), e.extent(-1)});
  return expr(broadcast_and_map(name, where_fn<T>{}, band, node_of(e), make_constant(T{})));
}

}  // namespace detail

/// `e` moved `shift` places along `axis`. What leaves one end enters at the other.
template <expression E, detail::integer Shift, detail::integer Axis>
auto roll(const E& e, Shift shift, Axis axis) {
  const auto& source = detail::node_of(e);
  const int k = detail::to_axis("roll", axis, E::rank);
  const std::int64_t extent = source.shape[k];
  const std::int64_t rest = extent > 0 ? detail::to_index<value_error>("roll", shift) % extent : 0;
  const std::int64_t seam = rest < 0 ? rest + extent : rest;
  return expr(detail::make_node<typename E::value_type>(detail::splice_op{"roll", k, extent - seam, seam},
                                                        source.shape, source));
}

/// `e` with `width` more cells at both ends of every axis, made by the boundary rule. Throws value_error for
/// a negative width, for `valid` and `fixed`, and for a rule that would repeat the cells of an empty axis.
template <expression E, detail::integer Width, detail::boundary_spec Boundary = boundary::rule<>>
auto pad(const E& e, Width width, const Boundary& b = boundary::zero) {
  const auto widths = detail::splat<E::rank>(detail::to_index<value_error>("pad", width));
  return expr(detail::make_pad(detail::node_of(e), widths, b));
}

/// The same with a width for each axis: `pad(image, {2, 2, 0})`.
template <expression E, std::size_t Rank, detail::boundary_spec Boundary = boundary::rule<>>
auto pad(const E& e, const detail::any_index (&widths)[Rank], const Boundary& b = boundary::zero) {
  static_assert(Rank == E::rank, "plait: pad takes one width, or one for each axis");
  return expr(detail::make_pad(detail::node_of(e), to_dims(widths), b));
}

/// The parts one after the other along `axis`, in their common type. Throws shape_error unless their other
/// extents are equal.
template <detail::integer Axis, expression First, expression... Rest>
auto concatenate(Axis axis, const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...), "plait: the parts of concatenate have one rank");
  using T = detail::chosen_t<First, Rest...>;
  return expr(detail::make_concatenation(detail::to_axis("concatenate", axis, First::rank),
                                         detail::converted<T>(detail::node_of(first)),
                                         detail::converted<T>(detail::node_of(rest))...));
}

template <expression First, operand... Rest>
  requires(detail::integer<Rest> || ...)
First concatenate(const First& first, const Rest&... /*rest*/) {
  static_assert(detail::always_false<First>, "plait: the axis comes first; write concatenate(0, a, b)");
  return first;
}

/// The parts side by side along a new axis, which is axis `axis` of the result. Throws shape_error unless their shapes are
/// equal.
template <detail::integer Axis, expression First, expression... Rest>
auto stack(Axis axis, const First& first, const Rest&... rest) {
  const int k = detail::to_axis("stack", axis, First::rank + 1);
  detail::check_same_shape("stack", "parts", detail::node_of(first).shape, detail::node_of(rest).shape...);
  return plait::concatenate(k, plait::expand_dims(first, k), plait::expand_dims(rest, k)...);
}

/// `e` laid end to end, so many times along each axis. The shorter of the counts and the shape gains leading ones.
/// Throws value_error for a negative count.
template <expression E, std::size_t Count, detail::nothing... None>
auto tile(const E& e, const detail::braced<Count>& counts, None... /*none*/) {
  constexpr int rank = detail::greater_of<int>(E::rank, Count);
  const auto all = concatenated(detail::splat<rank - int{Count}>(std::int64_t{1}), to_dims(counts));
  return expr(detail::make_repetition("tile", detail::with_rank<rank>(detail::node_of(e)), all, false));
}

/// Each cell `count` times along `axis`. Throws value_error for a negative count.
template <expression E, detail::integer Count, detail::integer Axis, detail::nothing... None>
auto repeat(const E& e, Count count, Axis axis, None... /*none*/) {
  const auto counts =
      detail::with_extent(detail::splat<E::rank>(std::int64_t{1}), detail::to_axis("repeat", axis, E::rank),
                          detail::to_index<value_error>("repeat", count));
  return expr(detail::make_repetition("repeat", detail::node_of(e), counts, true));
}

/// Each matrix of the last two axes, with zeros above the diagonal that is `offset` above the main one.
template <expression E, detail::nothing... None>
auto tril(const E& e, detail::any_index offset = 0, None... /*none*/) {
  return detail::keep_band("tril", e, -detail::max_index, offset.value);
}

/// The same with zeros below it.
template <expression E, detail::nothing... None>
auto triu(const E& e, detail::any_index offset = 0, None... /*none*/) {
  return detail::keep_band("triu", e, offset.value, detail::max_index);
}

/// The cells of `e` at `indices` along `axis`, which the indices' own axes replace. A negative index counts
/// from the end. One out of range gives 0, because checking it would mean waiting for the device.
template <expression E, expression Indices, detail::integer Axis>
auto take(const E& e, const Indices& indices, Axis axis) {
  static_assert(detail::integer<typename Indices::value_type>, "plait: take needs integer indices");
  return expr(detail::make_take(detail::node_of(e), detail::node_of(indices),
                                detail::to_axis("take", axis, E::rank)));
}

/// Each line of `e` along `axis`, at its own line of `indices`. The other axes broadcast. Indices are as for `take`.
template <expression E, expression Indices, detail::integer Axis = int, detail::nothing... None>
auto take_along_axis(const E& e, const Indices& indices, Axis axis = -1, None... /*none*/) {
  static_assert(detail::integer<typename Indices::value_type> && Indices::rank == E::rank,
                "plait: take_along_axis needs integer indices with the rank of its input");
  return expr(detail::make_take_along(detail::node_of(e), detail::node_of(indices),
                                      detail::to_axis("take_along_axis", axis, E::rank)));
}

}  // namespace plait
