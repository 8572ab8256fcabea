// The children of a node, or the operands of a reader. Every subtree is a type of its own, and std::tuple
// brings some twenty functions to each: with it, a third of an expression's compile time went to those.
#pragma once

#include <plait/detail/core/config.hpp>

#include <type_traits>
#include <utility>

namespace plait::detail {

template <std::size_t K, class T>
struct pack_item {
  T value;
};

/// Made as `{{a}, {b}, ...}`.
template <class Indices, class... Ts>
struct indexed_pack;

template <std::size_t... K, class... Ts>
struct indexed_pack<std::index_sequence<K...>, Ts...> : pack_item<K, Ts>... {
  static constexpr std::size_t size = sizeof...(Ts);

  template <class F>
  auto apply(const F& f) const {
    return f(this->pack_item<K, Ts>::value...);
  }
};

// Deep trees are made of these sizes, so they have members in place of bases: the time that nvcc takes over a const
// variable doubles with each level of bases in its type.

template <class A>
struct indexed_pack<std::index_sequence<0>, A> {
  static constexpr std::size_t size = 1;
  pack_item<0, A> first;

  template <class F>
  auto apply(const F& f) const {
    return f(first.value);
  }
};

template <class A, class B>
struct indexed_pack<std::index_sequence<0, 1>, A, B> {
  static constexpr std::size_t size = 2;
  pack_item<0, A> first;
  pack_item<1, B> second;

  template <class F>
  auto apply(const F& f) const {
    return f(first.value, second.value);
  }
};

template <class A, class B, class C>
struct indexed_pack<std::index_sequence<0, 1, 2>, A, B, C> {
  static constexpr std::size_t size = 3;
  pack_item<0, A> first;
  pack_item<1, B> second;
  pack_item<2, C> third;

  template <class F>
  auto apply(const F& f) const {
    return f(first.value, second.value, third.value);
  }
};

template <class... Ts>
using pack = indexed_pack<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t K, class T>
PLAIT_INLINE const T& item_of(const pack_item<K, T>& holder) {
  return holder.value;
}

template <std::size_t K, class Pack>
PLAIT_INLINE const auto& nth(const Pack& items) {
  if constexpr (Pack::size > 3) {
    return item_of<K>(items);
  } else if constexpr (K == 0) {
    return items.first.value;
  } else if constexpr (K == 1) {
    return items.second.value;
  } else {
    return items.third.value;
  }
}

template <std::size_t K, class Pack>
  requires(!std::is_const_v<Pack>)
PLAIT_INLINE auto& nth(Pack& items) {
  const auto& item = nth<K>(static_cast<const Pack&>(items));
  return const_cast<std::remove_cvref_t<decltype(item)>&>(item);
}

}  // namespace plait::detail
