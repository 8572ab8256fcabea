// Picking cells by a mask, in which any number but 0 is true. The size of each result depends on the data, so these return
// arrays, wait for the stream, and cannot be recorded. The operands are fused in. Part of <plait/sort.hpp>.
#pragma once

#include <plait/detail/sort/extract.hpp>
#include <plait/detail/sort/search.hpp>
#include <plait/evaluate.hpp>
#include <plait/gather.hpp>
#include <plait/generators.hpp>
#include <plait/reductions.hpp>
#include <plait/scan.hpp>

namespace plait {

namespace detail {

template <class Fallback, class... Es>
using space_of_all = space_or<common_space_t<typename node_t<Es>::space...>, Fallback>;

inline void refuse_recording_shape(const char* operation) {
  refuse_recording(operation, "a shape that depends on the data");
}

/// One coordinate of a row-major position.
template <int Rank>
struct coordinate_fn {
  unraveller<index_t, Rank> unravel;

  PLAIT_INLINE index_t operator()(index_t position, index_t axis) const {
    const dims<Rank> at = unravel(position);
    index_t wanted = 0;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) wanted = k == axis ? at[k] : wanted;
    return wanted;
  }
};

template <class E>
coordinate_fn<E::rank> coordinate_in(const E& e) {
  return {unraveller<index_t, E::rank>(node_of(e).shape)};
}

}  // namespace detail

/// NumPy's `e[mask]`: a vector, in row-major order. Throws shape_error unless the two have one shape.
template <detail::memory_space Fallback = default_space, expression Mask, expression E,
          detail::nothing... None>
auto extract(const Mask& mask, const E& e, None... /*none*/) {
  static_assert(Mask::rank == E::rank,
                "plait: the mask of extract has its input's rank; compress takes a vector for an axis");
  using space = detail::space_of_all<Fallback, Mask, E>;
  detail::refuse_recording_shape("extract");
  detail::memory<space>::check_transfer();
  detail::check_same_shape("extract", "mask and the input", detail::node_of(mask).shape,
                           detail::node_of(e).shape);
  detail::runner<space> executor;
  const auto both = without_stages(
      executor,
      detail::make_zip("extract", detail::converted<bool>(detail::node_of(mask)), detail::node_of(e)));
  return vector<typename E::value_type, space>(
      detail::extract_cells(space{}, detail::flattened(detail::field_node<0>(both)),
                            detail::flattened(detail::field_node<1>(both))));
}

/// The row-major positions of the cells that are not 0.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto flatnonzero(const E& e, None... /*none*/) {
  return plait::extract<Fallback>(expr(detail::flattened(detail::node_of(e))),
                                  plait::iota<std::int64_t>(e.size()));
}

/// Their indices, as a matrix with a row for each.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto argwhere(const E& e, None... /*none*/) {
  const auto positions = plait::flatnonzero<Fallback>(e);
  return plait::eval(plait::map(detail::coordinate_in(e), plait::expand_dims(positions, 1),
                                plait::iota<std::int64_t>(E::rank)));
}

/// The same as a std::array, with a vector for each axis.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto nonzero(const E& e, None... /*none*/) {
  const auto positions = plait::flatnonzero<Fallback>(e);
  std::array<std::remove_const_t<decltype(positions)>, E::rank> indices;
  for (std::int64_t k = 0; k < E::rank; ++k) indices[k] = plait::map(detail::coordinate_in(e), positions, k);
  return indices;
}

/// What `e` has at those indices along `axis` that a vector picks. Throws shape_error unless it has a cell for each.
template <detail::memory_space Fallback = default_space, expression_of<1> Mask, expression E,
          detail::integer Axis, detail::nothing... None>
auto compress(const Mask& mask, const E& e, Axis axis, None... /*none*/) {
  const int k = detail::to_axis("compress", axis, E::rank);
  if (mask.size() != e.extent(k))
    detail::fail<shape_error>("compress", "a mask of ", mask.size(), " cells does not fit axis ", k,
                              " of shape ", e.shape());
  return plait::eval(plait::take(e, plait::flatnonzero<detail::space_of_all<Fallback, Mask, E>>(mask), k));
}

/// Each index along `axis` as often as its count says. Throws shape_error unless there is a count for each, and value_error
/// for a negative one.
template <detail::memory_space Fallback = default_space, expression E, expression_of<1> Counts,
          detail::integer Axis, detail::nothing... None>
auto repeat(const E& e, const Counts& counts, Axis axis, None... /*none*/) {
  static_assert(std::integral<typename Counts::value_type>, "plait: repeat needs integer counts");
  const int k = detail::to_axis("repeat", axis, E::rank);
  if (counts.size() != e.extent(k))
    detail::fail<shape_error>("repeat", counts.size(), " counts do not fit axis ", k, " of shape ",
                              e.shape());
  detail::refuse_recording_shape("repeat");
  const auto each = cast<std::int64_t>(counts);
  const auto ends = plait::eval<detail::space_of_all<Fallback, E, Counts>>(plait::cumsum(each));
  if (plait::any_of(each < 0 || ends < 0).item())
    detail::fail<value_error>("repeat", "a count is negative, or their sum overflows");
  const auto places = plait::iota<std::int64_t>(ends.size() > 0 ? ends.at(-1) : 0);
  const auto sources = detail::make_search<std::int64_t, std::int64_t>(
      "searchsorted", detail::count_before{true}, detail::node_of(ends), detail::node_of(places));
  return plait::eval(plait::take(e, expr(sources), k));
}

}  // namespace plait
