// Equal costly parts of an elementwise expression are computed once for each packet. Types show which parts may be equal.
// Each of those keeps its values in registers, and is told when the kernel is launched which earlier one it repeats.
#pragma once

#include <plait/detail/core/type_list.hpp>
#include <plait/detail/expr/same_values.hpp>

#include <vector>

namespace plait::detail {

/// The costly parts of a tree, each after those within it. Where loads are what costs, `All` that have operands are.
template <class Node, bool All>
struct parts_of {
  using type = list_if<has_role<Node, node_role::indexed>, Node>;
};
template <class T, int Rank, class F, class... Children, bool All>
struct parts_of<node<T, Rank, map_op<F>, Children...>, All> {
  static constexpr bool is_part = !is_cheap_function<F> || (All && sizeof...(Children) > 1);
  using inner = concat<typename parts_of<Children, All>::type...>;
  using type = concat<inner, list_if<is_part, node<T, Rank, map_op<F>, Children...>>>;
};

template <class Node, bool All>
concept has_inner_parts = parts_of<Node, All>::inner::size > 0;

template <class Node, class Reader, bool All, class Parts = typename parts_of<Node, All>::type>
struct sharing_reader;

template <class Node, class Reader, bool All, class... Parts>
struct sharing_reader<Node, Reader, All, type_list<Parts...>> {
  static constexpr bool takes_context = true;
  Reader whole;
  vec<std::int8_t, sizeof...(Parts)> repeats;  // the first equal part, which may be itself

  template <int Width, class Index, class... Context>
  PLAIT_INLINE auto read(const Index& at, const Context&... context) const {
    pack<packet<value_of<Parts>, Width>...> known{};
    return value<Width, 0, Node>(whole, known, at, context...);
  }

  /// Numbers the parts of `source`, and finds the first that each is equal to.
  template <class Part>
  void compare(const Part& source, std::vector<std::pair<int, const void*>>& seen) {
    if constexpr (has_inner_parts<Part, All>)
      source.children.apply([&](const auto&... child) { (compare(child, seen), ...); });
    if constexpr (type_list<Parts...>::template count_of<Part> > 0) {
      constexpr int type = type_list<Parts...>::template index_of<Part>();
      std::size_t first = 0;
      while (first < seen.size() && (seen[first].first != type ||
                                     !same_values(*static_cast<const Part*>(seen[first].second), source)))
        ++first;
      repeats[static_cast<int>(seen.size())] = static_cast<std::int8_t>(first);
      seen.emplace_back(type, &source);
    }
  }

 private:
  /// `First` is the number of the first part within this one.
  template <int Width, int First, class Part, class Own, class Known, class... Where>
  PLAIT_INLINE packet<value_of<Part>, Width> value(const Own& reader, [[maybe_unused]] Known& known,
                                                   const Where&... where) const {
    constexpr int number = First + parts_of<Part, All>::type::size - 1;
    if constexpr (type_list<Parts...>::template count_of<Part> < 2) {
      return compute<Width, First>(static_cast<const Part*>(nullptr), reader, known, where...);
    } else {
      if (number == type_list<Parts...>::template index_of<Part>() || repeats[number] == number) {
        nth<number>(known) =
            compute<Width, First>(static_cast<const Part*>(nullptr), reader, known, where...);
      } else {
        recall<number, Part>(known, std::make_integer_sequence<int, sizeof...(Parts)>{});
      }
      return nth<number>(known);
    }
  }

  template <int Number, class Part, class Known, int... K>
  PLAIT_INLINE void recall(Known& known, std::integer_sequence<int, K...> /*parts*/) const {
    (take<K, Number, Part, (K < Number && std::same_as<Part, Parts>)>(known), ...);
  }

  template <int From, int To, class Part, bool MayRepeat, class Known>
  PLAIT_INLINE void take([[maybe_unused]] Known& known) const {
    if constexpr (MayRepeat) {
      constexpr bool is_first = From == type_list<Parts...>::template index_of<Part>();
      if (is_first || repeats[To] == From) nth<To>(known) = nth<From>(known);
    }
  }

  template <int Width, int First, class Part, class Own, class Known, class... Where>
  PLAIT_INLINE auto compute(const Part* /*type*/, const Own& reader, Known& /*known*/,
                            const Where&... where) const {
    return read_with<Width>(reader, where...);
  }

  template <int Width, int First, class T, int Rank, class F, class... Children, class G, int... K,
            class... Readers, class Known, class... Where>
    requires has_inner_parts<node<T, Rank, map_op<F>, Children...>, All>
  PLAIT_INLINE auto compute(const node<T, Rank, map_op<F>, Children...>* /*type*/,
                            const map_reader<G, std::integer_sequence<int, K...>, Readers...>& reader,
                            Known& known, const Where&... where) const {
    // Braces evaluate from left to right.
    const pack<packet<value_of<Children>, Width>...> operands{
        {value<Width, First + parts_before<K, Children...>, Children>(nth<K>(reader.operands), known,
                                                                      where...)}...};
    return reader.template apply<Width>(nth<K>(operands)...);
  }

  template <int K, class... Children>
  static constexpr int parts_before = [] {
    const int counts[] = {parts_of<Children, All>::type::size...};
    int before = 0;
    for (int k = 0; k < K; ++k) before += counts[k];
    return before;
  }();
};

/// More parts than this would take too many registers.
inline constexpr int most_shared_parts = 32;

template <class... Parts>
consteval bool may_repeat(type_list<Parts...> /*parts*/) {
  return sizeof...(Parts) <= most_shared_parts &&
         ((type_list<Parts...>::template count_of<Parts> > 1) || ...);
}

/// The reader of a whole expression.
template <class Target, bool All = false, class Node>
auto make_root_reader(const Node& source) {
  if constexpr (may_repeat(typename parts_of<Node, All>::type{})) {
    sharing_reader<Node, decltype(make_reader<Target>(source)), All> reader{make_reader<Target>(source), {}};
    std::vector<std::pair<int, const void*>> seen;
    reader.compare(source, seen);
    return reader;
  } else {
    return make_reader<Target>(source);
  }
}

template <class Node, class Space>
using root_reader_of = decltype(make_root_reader<target<Space>>(std::declval<const Node&>()));

}  // namespace plait::detail
