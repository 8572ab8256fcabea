// Checked arithmetic on shapes, axes and indices.
#pragma once

#include <array>
#include <concepts>
#include <limits>

#include <plait/detail/core/error.hpp>
#include <plait/detail/core/vec.hpp>

namespace plait::detail {

inline constexpr index_t max_index = std::numeric_limits<index_t>::max();

/// Counts of bytes that are only reported stop at the largest index.
inline index_t saturating_add(index_t a, index_t b) {
  return __builtin_add_overflow(a, b, &a) ? max_index : a;
}

inline index_t saturating_multiply(index_t a, index_t b) {
  return __builtin_mul_overflow(a, b, &a) ? max_index : a;
}

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool>;

/// Any integer as an index_t. A huge unsigned value throws rather than turn negative.
template <std::derived_from<error> Error = shape_error, integer Int>
index_t to_index(const char* operation, Int value) {
  if constexpr (std::is_unsigned_v<Int> && sizeof(Int) >= sizeof(index_t)) {
    if (value > static_cast<Int>(max_index)) fail<Error>(operation, value, " overflows a 64-bit index");
  }
  return static_cast<index_t>(value);
}

/// An index_t that any integer type converts to, so that a braced list may mix types.
struct any_index {
  index_t value;

  template <integer Int>
  any_index(Int i) : value(to_index("index", i)) {}  // NOLINT(google-explicit-constructor)
};

/// Extents in braces. A pack of arguments cannot be given those, so they have overloads of their own.
template <std::size_t Rank>
using braced = any_index[Rank];

template <std::size_t N>
dims<N> to_dims(const any_index (&list)[N]) {
  dims<N> result{};
  for (int k = 0; k < static_cast<int>(N); ++k) result[k] = list[k].value;
  return result;
}

/// Throws unless every extent is non-negative and `unit` times their product fits an index_t.
/// As in NumPy, an extent of 0 does not excuse the others, so strides never overflow either.
template <int Rank>
void check_shape(const char* operation, const dims<Rank>& shape, std::size_t unit = 1) {
  auto total = static_cast<index_t>(unit);
  for (const index_t extent : shape) {
    if (extent < 0) fail<shape_error>(operation, "shape ", shape, " has a negative extent");
    if (extent > 0 && __builtin_mul_overflow(total, extent, &total)) {
      fail<shape_error>(operation, "the size of shape ", shape, " overflows 64 bits");
    }
  }
}

template <integer... Extents>
dims<sizeof...(Extents)> to_dims([[maybe_unused]] const char* operation, Extents... extents) {
  return {to_index(operation, extents)...};
}

template <integer Int, std::size_t Rank>
dims<Rank> to_dims(const char* operation, const std::array<Int, Rank>& extents) {
  dims<Rank> shape{};
  for (int k = 0; k < static_cast<int>(Rank); ++k) shape[k] = to_index(operation, extents[k]);
  return shape;
}

template <int Rank>
dims<Rank> to_dims(const char* /*operation*/, const dims<Rank>& extents) {
  return extents;
}

template <int Rank>
std::array<std::int64_t, Rank> to_array(const dims<Rank>& shape) {
  std::array<std::int64_t, Rank> extents{};
  for (int k = 0; k < Rank; ++k) extents[k] = shape[k];
  return extents;
}

/// Integers, one an axis, or the std::array that `.shape()` returns.
template <class... Extents>
concept extent_list = requires(const Extents&... extents) { to_dims("", extents...); };

template <class... Extents>
auto make_shape(const char* operation, const Extents&... extents) {
  const auto shape = to_dims(operation, extents...);
  check_shape(operation, shape);
  return shape;
}

template <class Int, int Rank>
PLAIT_INLINE constexpr vec<Int, Rank> row_major_strides(const vec<Int, Rank>& shape) {
  vec<Int, Rank> strides{};
  Int stride = 1;
  PLAIT_UNROLL
  for (int k = Rank - 1; k >= 0; --k) {
    strides[k] = stride;
    stride *= shape[k];
  }
  return strides;
}

template <int Rank>
dims<Rank> with_extent(dims<Rank> shape, int axis, index_t extent) {
  shape[axis] = extent;
  return shape;
}

/// Steps `at` to the next index in row-major order. The first axis never wraps.
template <class Int, int Rank>
PLAIT_INLINE constexpr void advance(vec<Int, Rank>& at, const vec<Int, Rank>& shape) {
  bool carry = true;
  PLAIT_UNROLL
  for (int k = Rank - 1; k >= 0; --k) {
    at[k] += carry ? 1 : 0;
    carry = k > 0 && at[k] == shape[k];
    if (carry) at[k] = 0;
  }
}

/// Whether an array of shape `from` can stand for one of shape `to`.
template <int From, int To>
bool broadcasts_to(const dims<From>& from, const dims<To>& to) {
  static_assert(From <= To);
  for (int k = 0; k < From; ++k) {
    if (from[k] != 1 && from[k] != to[To - From + k]) return false;
  }
  return true;
}

/// The shape that all of `shapes` broadcast to.
template <int Rank>
dims<Rank> common_shape(const char* /*operation*/, const dims<Rank>& shape) {
  return shape;
}

template <int A, int B, int... Rest>
auto common_shape(const char* operation, const dims<A>& a, const dims<B>& b, const dims<Rest>&... rest) {
  constexpr int rank = greater_of(A, B);
  auto shape = splat<rank>(index_t{1});
  for (int k = 0; k < A; ++k) shape[rank - A + k] = a[k];
  for (int k = 0; k < B; ++k) {
    if (shape[rank - B + k] == 1) shape[rank - B + k] = b[k];
  }
  if (!broadcasts_to(b, shape)) fail<shape_error>(operation, "shapes ", a, " and ", b, " do not broadcast");
  check_shape(operation, shape);
  return common_shape(operation, shape, rest...);
}

template <int Rank, class... Rest>
void check_same_shape(const char* operation, const char* what, const dims<Rank>& first, const Rest&... rest) {
  for (const dims<Rank>& other : {first, rest...}) {
    if (other != first) fail<shape_error>(operation, "the ", what, " have shapes ", first, " and ", other);
  }
}

/// An axis in [0, rank), from one that may count from the end.
template <integer Axis>
int to_axis(const char* operation, Axis given, int rank) {
  const index_t axis = to_index<index_error>(operation, given);
  if (axis < -rank || axis >= rank)
    fail<index_error>(operation, "axis ", axis, " is out of range for rank ", rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

/// An index in [0, extent), from one that may count from the end.
inline index_t wrap_index(const char* operation, index_t index, int axis, index_t extent) {
  if (index < -extent || index >= extent) {
    fail<index_error>(operation, "index ", index, " is out of range for axis ", axis, " of extent ", extent);
  }
  return index < 0 ? index + extent : index;
}

}  // namespace plait::detail
