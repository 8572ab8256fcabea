// Finds the stencil in an expression of shifted slices. Leaves that differ only by a small shift in the last two axes are one field,
// and so are repeated parts that do. Types show which parts may be fields, and addresses which of those are the same.
#pragma once

#include <plait/detail/expr/logic.hpp>
#include <plait/detail/expr/shared_parts.hpp>
#include <plait/detail/map/shifted/layout.hpp>

#include <cmath>
#include <optional>
#include <tuple>

namespace plait::detail {

template <class T, int Pitch>
struct field_reader;

/// Stands for a leaf or a part.
template <class T>
struct field_op {
  static constexpr node_role role = node_role::elementwise;
  static constexpr const char* name = "field";
  field_use use;
  int offset = 0;  // in shared memory, once that is laid out

  template <class Target, int Rank>
  field_reader<T, Target::pitch> reader(const dims<Rank>& /*shape*/) const {
    return {offset};
  }
};

template <class T>
inline constexpr bool reads_own_index<field_op<T>> = true;
template <class T>
inline constexpr bool needs_origin<field_op<T>> = false;

/// The corners of a halo are computed though nothing may read them, so a field has no function of the user's.
template <class F>
inline constexpr bool takes_any_values = is_cheap_function<F>;
template <class T, class F>
inline constexpr bool takes_any_values<promoted_fn<T, F>> = true;
template <class Compare>
inline constexpr bool takes_any_values<exact_comparison<Compare>> = true;
template <class Compare, class T, bool ScalarFirst>
inline constexpr bool takes_any_values<scalar_comparison<Compare, T, ScalarFirst>> = true;

/// What a tree is to the expression whose repeated `Parts` these are. `fields` has each type after those that it reads.
template <class Node, class Parts>
struct field_traits {
  static constexpr bool is_harmless = true;
  static constexpr bool is_field = true;
  static constexpr int reads = 1;
  using fields = type_list<Node>;
};

template <class T, int Rank, class F, class... Children, class Parts>
struct field_traits<node<T, Rank, map_op<F>, Children...>, Parts> {
  using self = node<T, Rank, map_op<F>, Children...>;
  static constexpr bool is_harmless =
      takes_any_values<F> && (field_traits<Children, Parts>::is_harmless && ...);
  static constexpr int operands = (0 + ... + field_traits<Children, Parts>::reads);
  // A cheap part of two operands is quicker to compute again than to store and load.
  static constexpr bool is_field = is_harmless && number<T> && operands > (is_cheap_function<F> ? 2 : 0) &&
                                   Parts::template count_of<self> > 1 && !follows_parent<self, Parts>;
  static constexpr int reads = is_field ? 1 : operands;
  using fields = at_most<1, typename field_traits<Children, Parts>::fields..., list_if<is_field, self>>;
};

/// Whether a tree is functions of arrays of numbers, and nothing else.
template <class Node>
inline constexpr bool maps_numbers = is_leaf<Node> && number<value_of<Node>>;
template <class T, int Rank, class F, class... Children>
inline constexpr bool maps_numbers<node<T, Rank, map_op<F>, Children...>> = (maps_numbers<Children> && ...);

template <class Destination, class Source>
concept may_be_shifted = (Source::rank > 1) && (leaf_count<Source> > many_leaves) && maps_numbers<Source> &&
                         is_strided<Destination>;

/// How far the cells of `to` lie from those of `from`, if that is a small shift.
inline std::optional<plane_vec> shift_between(const region& from, const region& to) {
  if (!std::ranges::equal(from.strides, to.strides)) return std::nullopt;
  index_t bytes = to.address - from.address;
  plane_vec shift{};
  for (const int axis : {0, 1}) {
    const index_t step = from.strides.last(2)[axis] * from.element_bytes;
    const double cells = step == 0 ? 0 : std::round(static_cast<double>(bytes) / static_cast<double>(step));
    if (std::abs(cells) > tuning::shifted_halo) return std::nullopt;
    shift[axis] = static_cast<int>(cells);
    bytes -= shift[axis] * step;
  }
  return bytes == 0 ? std::optional(shift) : std::nullopt;
}

/// A field of an array: one of its slices, and the bounds of them all.
template <class Leaf>
struct array_field {
  int number;
  Leaf slice;
  std::pair<index_t, index_t> bounds;
};

template <class Tree>
struct part_field {
  int number;
  Tree tree;
};

template <class Node, class Parts>
struct on_fields;

/// A child of a field or of the whole expression: its tree down to the next fields.
template <class Node, class Parts>
using field_operand = typename std::conditional_t<
    field_traits<Node, Parts>::is_field,
    std::type_identity<node<value_of<Node>, Node::rank, field_op<value_of<Node>>>>,
    on_fields<Node, Parts>>::type;

template <class T, int Rank, class Op, class... Children, class Parts>
struct on_fields<node<T, Rank, Op, Children...>, Parts> {
  using type = node<T, Rank, Op, field_operand<Children, Parts>...>;
  using field = part_field<type>;
};

template <class T, int Rank, class Space, class Parts>
struct on_fields<leaf<T, Rank, Space>, Parts> {
  using field = array_field<leaf<T, Rank, Space>>;
};

template <class Source, class Parts = typename parts_of<Source, true>::type,
          class Types = typename field_traits<Source, Parts>::fields>
class shifted_fields;

template <class Source, class Parts, class... Types>
class shifted_fields<Source, Parts, type_list<Types...>> {
 public:
  using type_numbers = std::index_sequence_for<Types...>;

  /// The fields of `source`, if it reads each array at two shifts or more on average, and they fit a block.
  template <class Destination>
  static std::optional<shifted_fields> find(const Destination& destination, const Source& source) {
    const auto plane = part_of<Source::rank - 2, 2>(source.shape);
    if (plane[0] < tuning::shifted_least_rows || plane[1] < tuning::warp_size || !fits_32_bits(destination) ||
        !fits_32_bits(source))
      return std::nullopt;
    shifted_fields found(source);
    const bool has_room = std::apply(
        [](const auto&... lists) { return ((lists.size() <= tuning::most_shifted_fields) && ...); },
        found.lists_);
    if (!has_room || !found.are_offsets_short_ || found.slices_.size() < 2 * found.arrays_ ||
        !found.layout_.lay_out(plane))
      return std::nullopt;
    std::apply([&](auto&... lists) { (found.place(lists), ...); }, found.lists_);
    found.place(found.whole_);
    return found;
  }

  [[nodiscard]] const shifted_layout& layout() const { return layout_; }
  [[nodiscard]] const auto& lists() const { return lists_; }
  [[nodiscard]] const auto& whole() const { return whole_.tree; }

 private:
  explicit shifted_fields(const Source& source) : whole_{0, with_operands(source)} {
    whole_.number = add_field<value_of<Source>>({}, uses_in(whole_.tree));
  }

  template <class Node>
  auto& list_for() {
    return std::get<type_list<Types...>::template index_of<Node>()>(lists_);
  }

  template <class T>
  int add_field(const plane_vec& varies, std::vector<field_use> operands) {
    layout_.fields.push_back({sizeof(T), varies, std::move(operands)});
    return static_cast<int>(layout_.fields.size()) - 1;
  }

  template <class Node>
  typename on_fields<Node, Parts>::type with_operands(const Node& source) {
    return rebuild(source, source.shape,
                   [this]<class Child>(const Child& child) -> field_operand<Child, Parts> {
                     if constexpr (field_traits<Child, Parts>::is_field) {
                       return {{this->use_of(child)}, child.shape, {}};
                     } else {
                       return this->with_operands(child);
                     }
                   });
  }

  template <class T, int Rank, class Space>
  field_use use_of(const leaf<T, Rank, Space>& source) {
    const region cells(source);
    const auto [low, high] = cells.bounds();
    if (std::ranges::find(slices_, cells.address) == slices_.end()) slices_.push_back(cells.address);
    auto& known = list_for<leaf<T, Rank, Space>>();
    for (auto& next : known) {
      if (const auto shift = shift_between(region(next.slice), cells)) {
        next.bounds = {lesser(next.bounds.first, low), greater_of(next.bounds.second, high)};
        are_offsets_short_ =
            are_offsets_short_ && (next.bounds.second - next.bounds.first) / cells.element_bytes <= INT32_MAX;
        return {next.number, *shift};
      }
    }
    ++arrays_;
    known.push_back(
        {add_field<T>({source.strides[Rank - 2] != 0, source.strides.back() != 0}, {}), source, {low, high}});
    return {known.back().number, {}};
  }

  /// A part is moved back by the shift of an operand, and is then equal to any other of its field. One that is broadcast stays.
  template <class Part>
  field_use use_of(const Part& source) {
    auto tree = with_operands(source);
    plane_vec shift{};
    plane_vec varies{};
    for (const field_use& use : uses_in(tree)) {
      for (const int axis : {0, 1}) {
        if (layout_.fields[use.field].varies[axis] == 0) continue;
        shift[axis] = use.shift[axis];
        varies[axis] = 1;
      }
    }
    for_each_use(
        tree, [&](auto& op) { op.use.shift = op.use.shift - shift * layout_.fields[op.use.field].varies; });
    auto& known = list_for<Part>();
    for (const auto& next : known) {
      if (same_values(next.tree, tree)) return {next.number, shift};
    }
    known.push_back({add_field<value_of<Part>>(varies, uses_in(tree)), tree});
    return {known.back().number, shift};
  }

  template <class Tree>
  void place(part_field<Tree>& part) const {
    for_each_use(part.tree, [&](auto& op) { op.offset = layout_.offset_of(part.number, op.use); });
  }
  template <class Tree>
  void place(std::vector<part_field<Tree>>& parts) const {
    for (auto& next : parts) place(next);
  }
  template <class Leaf>
  void place(std::vector<array_field<Leaf>>& /*arrays*/) const {}

  template <class Tree, class Visit>
  static void for_each_use(Tree& tree, const Visit& visit) {
    if constexpr (has_op<Tree, field_op<value_of<Tree>>>) {
      visit(tree.op);
    } else {
      [&]<std::size_t... K>(std::index_sequence<K...>) {
        (for_each_use(nth<K>(tree.children), visit), ...);
      }(std::make_index_sequence<decltype(tree.children)::size>{});
    }
  }

  template <class Tree>
  static std::vector<field_use> uses_in(const Tree& tree) {
    std::vector<field_use> uses;
    for_each_use(tree, [&](const auto& op) { uses.push_back(op.use); });
    return uses;
  }

  shifted_layout layout_{{}, widest_leaf<Source>};
  std::vector<index_t> slices_;  // where each distinct one starts
  std::size_t arrays_ = 0;
  bool are_offsets_short_ = true;  // over all the slices of an array together
  std::tuple<std::vector<typename on_fields<Types, Parts>::field>...> lists_;
  typename on_fields<Source, Parts>::field whole_;
};

}  // namespace plait::detail
