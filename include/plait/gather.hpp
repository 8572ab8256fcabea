// Read-only rearrangements. Like the operations of shape.hpp they copy nothing, and fuse with what is around
// them. An axis may count from the end; one out of range throws index_error.
#pragma once

#include <plait/boundary.hpp>
#include <plait/detail/expr/gather.hpp>
#include <plait/detail/expr/pad.hpp>
#include <plait/elementwise.hpp>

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
  using T = detail::common_element_t<First, Rest...>;
  return expr(detail::make_concatenation(detail::to_axis("concatenate", axis, First::rank),
                                         detail::converted<T>(detail::node_of(first)),
                                         detail::converted<T>(detail::node_of(rest))...));
}

/// The cells of `e` at `indices` along `axis`, which the indices' own axes replace. A negative index counts
/// from the end. One out of range gives 0, because checking it would mean waiting for the device.
template <expression E, expression Indices, detail::integer Axis>
auto take(const E& e, const Indices& indices, Axis axis) {
  static_assert(detail::integer<typename Indices::value_type>, "plait: take needs integer indices");
  return expr(detail::make_take(detail::node_of(e), detail::node_of(indices),
                                detail::to_axis("take", axis, E::rank)));
}

}  // namespace plait
