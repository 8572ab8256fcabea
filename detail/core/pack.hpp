// The children of a node, or the operands of a reader. Every subtree is a type of its own, and std::tuple
// brings some twenty functions to each: with it, a third of an expression's compile time went to those.
#pragma once

#include <plait/detail/core/config.hpp>

#include <utility>

namespace plait::detail {

template <std::size_t K, class T>
struct pack_item {
  T value;
};

template <class Indices, class... Ts>
struct indexed_pack;

/// Made as `{{a}, {b}, ...}`.
template <std::size_t... K, class... Ts>
struct indexed_pack<std::index_sequence<K...>, Ts...> : pack_item<K, Ts>... {
  static constexpr std::size_t size = sizeof...(Ts);

  template <class F>
  auto apply(const F& f) const {
    return f(this->pack_item<K, Ts>::value...);
  }
};

template <class... Ts>
using pack = indexed_pack<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t K, class T>
PLAIT_INLINE const T& nth(const pack_item<K, T>& holder) {
  return holder.value;
}

}  // namespace plait::detail
