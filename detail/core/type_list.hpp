// Lists of types, for kernels that have one copy of the code for each type in a tree.
#pragma once

#include <concepts>
#include <type_traits>

namespace plait::detail {

template <class... Ts>
struct type_list {
  static constexpr int size = sizeof...(Ts);

  template <class T>
  static constexpr int count_of = (0 + ... + int{std::same_as<T, Ts>});

  template <class T>
  static consteval int index_of() {
    int k = 0;
    static_cast<void>(((std::same_as<T, Ts> || (++k, false)) || ...));
    return k;
  }

  template <class... Us>
  type_list<Ts..., Us...> operator+(type_list<Us...> /*more*/) const {
    return {};
  }
};

template <class... Lists>
struct joined_lists {
  using type = decltype((type_list<>{} + ... + Lists{}));
};

template <class... Lists>
using concat = typename joined_lists<Lists...>::type;

template <bool Wanted, class T>
using list_if = std::conditional_t<Wanted, type_list<T>, type_list<>>;

template <int Most, class Kept, class Rest>
struct limit_repeats {
  using type = Kept;
};

template <int Most, class Kept, class T, class... Rest>
struct limit_repeats<Most, Kept, type_list<T, Rest...>>
    : limit_repeats<Most, concat<Kept, list_if<(Kept::template count_of<T> < Most), T>>, type_list<Rest...>> {
};

/// The lists one after the other, with no type more than `Most` times.
template <int Most, class... Lists>
using at_most = typename limit_repeats<Most, type_list<>, concat<Lists...>>::type;

template <int Count, class List>
struct leading {
  using type = type_list<>;
};

template <int Count, class T, class... Rest>
  requires(Count > 0)
struct leading<Count, type_list<T, Rest...>> {
  using type = concat<type_list<T>, typename leading<Count - 1, type_list<Rest...>>::type>;
};

template <int Count, class List>
using first_of = typename leading<Count, List>::type;

}  // namespace plait::detail
