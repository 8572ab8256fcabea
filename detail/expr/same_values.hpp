// Whether two trees of one type are sure to have the same values.
#pragma once

#include <plait/detail/expr/remap.hpp>

namespace plait::detail {

/// Bytes can be compared only where all of them belong to the value.
template <class T>
bool same_object([[maybe_unused]] const T& a, [[maybe_unused]] const T& b) {
  if constexpr (std::is_empty_v<T> && std::is_trivially_copyable_v<T>) {
    return true;
  } else if constexpr (std::has_unique_object_representations_v<T> || number<T>) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): 0 and -0 are different operands
    return std::memcmp(&a, &b, sizeof(T)) == 0;
  } else if constexpr (
      requires {
        { a.operator==(b) } -> std::same_as<bool>;
      } ||
      requires {
        { operator==(a, b) } -> std::same_as<bool>;
      }) {
    return a == b;  // its own operator, and not that of something that it converts to
  } else {
    return false;
  }
}

template <class T>
bool same_object(const constant_fn<T>& a, const constant_fn<T>& b) {
  return same_object(a.value, b.value);
}

template <class F>
bool same_object(const map_op<F>& a, const map_op<F>& b) {
  return same_object(a.f, b.f);
}

template <int To, int From, bool Selects>
bool same_object(const remap_op<To, From, Selects>& a, const remap_op<To, From, Selects>& b) {
  return a.map.start == b.map.start && a.map.steps == b.map.steps;
}

/// An operation that the planner changes in its copies has an overload.
template <class Op>
bool same_operation(const Op& a, const Op& b, bool are_copies) {
  return are_copies || same_object(a, b);
}

template <class Node>
bool same_values(const Node& a, const Node& b);

template <class Children, std::size_t... K>
bool same_children([[maybe_unused]] const Children& a, [[maybe_unused]] const Children& b,
                   std::index_sequence<K...> /*children*/) {
  return (same_values(nth<K>(a), nth<K>(b)) && ...);
}

template <class Node>
bool same_values(const Node& a, const Node& b) {
  if constexpr (is_leaf<Node>) {
    return a.data == b.data && a.shape == b.shape && a.strides == b.strides;
  } else {
    return a.shape == b.shape && same_operation(a.op, b.op, a.made_by == b.made_by) &&
           same_children(a.children, b.children, std::make_index_sequence<decltype(a.children)::size>{});
  }
}

}  // namespace plait::detail
