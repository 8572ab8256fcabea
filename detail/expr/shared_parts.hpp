// Equal parts of an elementwise expression are computed once for each packet. Types show which parts may be equal. Each such type
// has a few slots in registers, and each part is told at the launch whether to fill one, to read one, or neither.
#pragma once

#include <plait/detail/core/type_list.hpp>
#include <plait/detail/expr/region.hpp>
#include <plait/detail/expr/same_values.hpp>

#include <vector>

namespace plait::detail {

template <class Node>
inline constexpr bool is_costly_part = has_role<Node, node_role::indexed>;
template <class T, int Rank, class F, class... Children>
inline constexpr bool is_costly_part<node<T, Rank, map_op<F>, Children...>> = !is_cheap_function<F>;

/// The costly parts of a tree, each before those within it. Where `Loads` are what costs, so is any part that has several.
template <class Node, bool Loads>
struct parts_of {
  using inner = type_list<>;
  using type = list_if<is_costly_part<Node>, Node>;
};
template <class T, int Rank, class F, class... Children, bool Loads>
struct parts_of<node<T, Rank, map_op<F>, Children...>, Loads> {
  using self = node<T, Rank, map_op<F>, Children...>;
  using inner = concat<typename parts_of<Children, Loads>::type...>;
  using type = concat<list_if<is_costly_part<self> || (Loads && leaf_count<self> > 1), self>, inner>;
};

/// Whether each part of this type is the only one in a part of another. It is then worth no registers of its own.
template <class Part, class Parts>
inline constexpr bool follows_parent = false;
template <class Part, class... Parts>
inline constexpr bool follows_parent<Part, type_list<Parts...>> = [] {
  using all = type_list<Parts...>;
  const auto is_parent =
      []<class T, int Rank, class Op, class... Children>(const node<T, Rank, Op, Children...>*) {
        return (std::same_as<Part, Children> || ...) &&
               all::template count_of<node<T, Rank, Op, Children...>> == all::template count_of<Part>;
      };
  return (is_parent(static_cast<const Parts*>(nullptr)) || ...);
}();

template <class Node, bool Loads>
struct part_slots {
  using parts = typename parts_of<Node, Loads>::type;

  /// Three slots hold the components of a vector. A part that finds none free is computed again.
  template <class Part>
  static consteval int of() {
    constexpr int later = parts::template count_of<Part> - 1;
    if constexpr (later <= 0 || is_costly_part<Part>) {
      return std::clamp(later, 0, 8);
    } else {
      return follows_parent<Part, parts> || cost_again(static_cast<const Part*>(nullptr)) <= 2
                 ? 0
                 : lesser(later, 3);
    }
  }

  /// What it costs to compute a cheap part again, in reads of a slot. To fill a slot and read it costs two, as does a load.
  template <class T, int Rank, class Op, class... Children>
  static consteval int cost_again(const node<T, Rank, Op, Children...>* /*part*/) {
    return (0 + ... + (of<Children>() > 0 ? 1 : cost_again(static_cast<const Children*>(nullptr))));
  }
  static consteval int cost_again(const void* /*leaf*/) { return 2; }

  template <class... Types>
  static auto with_slots(type_list<Types...>) -> concat<list_if<(of<Types>() > 0), Types>...>;
  using types = decltype(with_slots(at_most<1, parts>{}));
};

template <class Node, class Reader, bool Loads, class Types = typename part_slots<Node, Loads>::types>
struct sharing_reader;

template <class Node, class Reader, bool Loads, class... Types>
struct sharing_reader<Node, Reader, Loads, type_list<Types...>> {
  static constexpr bool takes_context = true;
  using room = part_slots<Node, Loads>;
  using parts = typename room::parts;

  Reader whole;
  vec<int, parts::size>
      actions{};  // s > 0 keeps a part's value in its type's slot s, and -s takes it from there

  sharing_reader(const Node& source, const Reader& reader) : whole(reader) {
    std::vector<occurrence> seen;
    compare<0>(source, seen);
    std::vector<std::pair<int, int>> taken;  // a type's slot
    for (const occurrence& next : seen) {
      const occurrence& original = seen[next.original];
      int slot = actions[original.number];
      if (&original == &next && next.last_use > next.number) {
        for (slot = next.slot_count; slot > 0 && std::ranges::count(taken, std::pair(next.type, slot)) > 0;)
          --slot;
        taken.emplace_back(next.type, slot);
      }
      actions[next.number] = &original == &next ? slot : -slot;
      if (original.last_use == next.number) std::erase(taken, std::pair(next.type, slot));
    }
  }

  template <int Width, class Index, class... Context>
  PLAIT_INLINE auto read(const Index& at, const Context&... context) const {
    pack<vec<packet<value_of<Types>, Width>, room::template of<Types>()>...> known{};
    return value<Width, 0, Node>(whole, known, at, context...);
  }

 private:
  struct occurrence {
    int type;
    int slot_count;
    const void* part;
    int number;
    std::size_t original;  // the first that is equal to it, which may be itself
    int last_use;
  };

  template <class Part>
  static constexpr int type_of = type_list<Types...>::template index_of<Part>();
  template <class Part>
  static constexpr bool has_slots = type_of<Part> < sizeof...(Types);

  /// The number of the first part in child K of a node that has the number `First`, if it is a part.
  template <int First, class Parent, int K, class... Children>
  static constexpr int number_of_child = [] {
    const int counts[] = {parts_of<Children, Loads>::type::size...};
    int number = First + parts_of<Parent, Loads>::type::size - parts_of<Parent, Loads>::inner::size;
    for (int k = 0; k < K; ++k) number += counts[k];
    return number;
  }();

  /// Lists the parts that have slots in the order of evaluation, without those inside a repeat.
  template <int Number, class T, int Rank, class Op, class... Children>
  static void compare(const node<T, Rank, Op, Children...>& source, std::vector<occurrence>& seen) {
    using part = node<T, Rank, Op, Children...>;
    if constexpr (has_slots<part>) {
      std::size_t first = 0;
      while (first < seen.size() && (seen[first].type != type_of<part> ||
                                     !same_values(*static_cast<const part*>(seen[first].part), source)))
        ++first;
      seen.push_back({type_of<part>, room::template of<part>(), &source, Number, first, Number});
      seen[first].last_use = Number;
      if (first + 1 < seen.size()) return;
    }
    if constexpr (parts_of<part, Loads>::inner::size > 0) {
      [&]<int... K>(std::integer_sequence<int, K...>) {
        (compare<number_of_child<Number, part, K, Children...>>(nth<K>(source.children), seen), ...);
      }(std::make_integer_sequence<int, sizeof...(Children)>{});
    }
  }

  template <int Number, class T, int Rank, class Space>
  static void compare(const leaf<T, Rank, Space>& /*source*/, std::vector<occurrence>& /*seen*/) {}

  template <int Width, int Number, class Part, class Own, class Known, class... Where>
  PLAIT_INLINE packet<value_of<Part>, Width> value(const Own& reader, [[maybe_unused]] Known& known,
                                                   const Where&... where) const {
    if constexpr (!has_slots<Part>) {
      return compute<Width, Number>(static_cast<const Part*>(nullptr), reader, known, where...);
    } else {
      // The first of a type takes the last slot, and so may fill that without asking.
      constexpr bool is_first = Number == parts::template index_of<Part>();
      constexpr int count = room::template of<Part>();
      auto& kept = nth<type_of<Part>>(known);
      const int action = is_first ? count : actions[Number];
      if (action < 0) {
        packet<value_of<Part>, Width> values = kept.back();
        PLAIT_UNROLL
        for (int slot = 1; slot < count; ++slot) values = action == -slot ? kept[slot - 1] : values;
        return values;
      }
      const auto values = compute<Width, Number>(static_cast<const Part*>(nullptr), reader, known, where...);
      if (action == 0) return values;
      PLAIT_UNROLL
      for (int slot = 1; slot <= count; ++slot) {
        if (action == slot) kept[slot - 1] = values;
      }
      return values;
    }
  }

  template <int Width, int Number, class Part, class Own, class Known, class... Where>
  PLAIT_INLINE auto compute(const Part* /*type*/, const Own& reader, Known& /*known*/,
                            const Where&... where) const {
    return read_with<Width>(reader, where...);
  }

  template <int Width, int Number, class T, int Rank, class F, class... Children, class G, int... K,
            class... Readers, class Known, class... Where>
    requires(parts_of<node<T, Rank, map_op<F>, Children...>, Loads>::inner::size > 0)
  PLAIT_INLINE auto compute(const node<T, Rank, map_op<F>, Children...>* /*type*/,
                            const map_reader<G, std::integer_sequence<int, K...>, Readers...>& reader,
                            Known& known, const Where&... where) const {
    using part = node<T, Rank, map_op<F>, Children...>;
    // Braces evaluate from left to right.
    const pack<packet<value_of<Children>, Width>...> operands{
        {value<Width, number_of_child<Number, part, K, Children...>, Children>(nth<K>(reader.operands), known,
                                                                               where...)}...};
    return reader.template apply<Width>(nth<K>(operands)...);
  }
};

/// A tree with more leaves than this is likely to name some parts several times, and is bound by its loads.
inline constexpr int many_leaves = 16;

/// The reader of a whole expression.
template <class Target, bool Loads = false, class Node>
auto make_root_reader(const Node& source) {
  constexpr bool shares_loads = Loads || leaf_count<Node> > many_leaves;
  if constexpr (part_slots<Node, shares_loads>::types::size > 0) {
    return sharing_reader<Node, decltype(make_reader<Target>(source)), shares_loads>(
        source, make_reader<Target>(source));
  } else {
    return make_reader<Target>(source);
  }
}

template <class Node, class Space, bool Loads = false>
using root_reader_of = decltype(make_root_reader<target<Space>, Loads>(std::declval<const Node&>()));

}  // namespace plait::detail
