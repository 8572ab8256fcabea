// Nested braces as an array's values.
#pragma once

#include <plait/detail/core/error.hpp>

#include <initializer_list>

namespace plait::detail {

template <class T, int Rank>
struct nested_list {
  using type = std::initializer_list<typename nested_list<T, Rank - 1>::type>;
};
template <class T>
struct nested_list<T, 0> {
  using type = T;
};

struct no_braces {
  explicit no_braces() = default;
};

template <class T, int Rank>
using braces = std::conditional_t<Rank == 0, no_braces, typename nested_list<T, Rank>::type>;

template <class T, int Rank>
dims<Rank> shape_of_braces(braces<T, Rank> values) {
  dims<Rank> shape{static_cast<index_t>(values.size())};
  if constexpr (Rank > 1) {
    if (values.size() == 0) return shape;
    const dims<Rank - 1> first = shape_of_braces<T, Rank - 1>(*values.begin());
    for (const auto& row : values) {
      const dims<Rank - 1> other = shape_of_braces<T, Rank - 1>(row);
      if (other != first)
        fail<shape_error>("array", "the braces hold rows of shapes ", first, " and ", other);
    }
    for (int k = 1; k < Rank; ++k) shape[k] = first[k - 1];
  }
  return shape;
}

/// Writes the values in order, and returns the end.
template <class T, int Rank>
T* flatten_braces(braces<T, Rank> values, T* out) {
  for (const auto& item : values) {
    if constexpr (Rank > 1) {
      out = flatten_braces<T, Rank - 1>(item, out);
    } else {
      *out++ = item;
    }
  }
  return out;
}

}  // namespace plait::detail
