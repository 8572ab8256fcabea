// Lowering: one walk of a tree puts its staged nodes in a list, equal ones once, and leaves a mention of each in its
// place. A sliced stage is first narrowed to the cells that the slice needs, if its family has
//
//   narrowed(node, lattice)    the same operation on less input. It widens `lattice` to the cells that this gives.
//
// A stage under a flip can store through the expression around that, if its family has
//
//   flipped(node, map)         the operation that gives those values, for a map that only reverses axes
#pragma once

#include <plait/detail/core/type_list.hpp>
#include <plait/detail/expr/same_values.hpp>
#include <plait/detail/plan/stage_list.hpp>

#include <numeric>

namespace plait::detail {

template <class Stage>
struct mention_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "stage";
  int number;
  const Stage* stage;
};

template <class Stage>
inline constexpr bool needs_origin<mention_op<Stage>> = false;

template <class Stage>
bool same_object(const mention_op<Stage>& a, const mention_op<Stage>& b) {
  return a.number == b.number;
}

template <class Stage>
using mention = node<value_of<Stage>, Stage::rank, mention_op<Stage>>;

template <class Node>
using stage_of = std::remove_cvref_t<decltype(*std::declval<Node>().op.stage)>;

template <class Node>
concept is_mention = requires { typename stage_of<Node>; };

template <class Node>
concept is_mapped_mention = is_remap<Node> && is_mention<input_of<Node>>;

/// The stages that a lowered tree mentions, from left to right.
template <class Node>
struct mentions_in {
  using type = type_list<>;
};
template <class T, int Rank, class Op, class... Children>
struct mentions_in<node<T, Rank, Op, Children...>> {
  using type = concat<typename mentions_in<Children>::type...>;
};
template <class T, int Rank, class Stage>
struct mentions_in<node<T, Rank, mention_op<Stage>>> {
  using type = type_list<Stage>;
};

template <class Node>
concept has_mention = mentions_in<Node>::type::size > 0;

template <class Node, class Visit>
void for_each_mention([[maybe_unused]] const Node& source, [[maybe_unused]] const Visit& visit) {
  if constexpr (is_mention<Node>) {
    visit(source);
  } else if constexpr (has_mention<Node>) {
    source.children.apply([&](const auto&... child) { (for_each_mention(child, visit), ...); });
  }
}

/// Evenly spaced cells along each axis.
template <int Rank>
struct lattice {
  dims<Rank> first;
  dims<Rank> step;
  dims<Rank> count;

  static lattice whole(const dims<Rank>& shape) { return {{}, splat<Rank>(index_t{1}), shape}; }

  /// The least that holds all the cells that `map` reads.
  template <int To>
  static lattice around(const axis_map<To, Rank>& map) {
    lattice cells{map.start, {}, {}};
    for (int k = 0; k < Rank; ++k) {
      index_t span = 0;
      for (int axis = 0; axis < To; ++axis) {
        if (map.shape[axis] == 1) continue;
        const index_t distance = map.steps[axis][k] * (map.shape[axis] - 1);
        cells.first[k] += lesser<index_t>(distance, 0);
        cells.step[k] = std::gcd(cells.step[k], map.steps[axis][k]);
        span += greater_of(distance, -distance);
      }
      cells.step[k] = greater_of<index_t>(cells.step[k], 1);
      cells.count[k] = span / cells.step[k] + 1;
    }
    return cells;
  }

  [[nodiscard]] index_t last(int k) const { return first[k] + step[k] * (count[k] - 1); }

  /// Takes all the cells of [from, to) along axis `k`.
  void widen(int k, index_t from, index_t to) {
    first[k] = from;
    step[k] = 1;
    count[k] = to - from;
  }

  [[nodiscard]] axis_map<Rank, Rank> as_map() const {
    axis_map<Rank, Rank> map{count, first};
    for (int k = 0; k < Rank; ++k) map.walk(k, k, count[k], step[k]);
    return map;
  }

  /// `map`, for a source that holds only these cells.
  template <int To>
  [[nodiscard]] axis_map<To, Rank> within(axis_map<To, Rank> map) const {
    for (int k = 0; k < Rank; ++k) {
      map.start[k] = (map.start[k] - first[k]) / step[k];
      for (int axis = 0; axis < To; ++axis) map.steps[axis][k] /= step[k];
    }
    return map;
  }
};

template <class Stage>
concept can_narrow =
    Stage::rank > 0 && requires(const Stage& stage, lattice<Stage::rank>& cells) { narrowed(stage, cells); };

struct lowering {
  stage_list& stages;

  template <class Node>
  auto operator()(const Node& source) const {
    if constexpr (!has_staged<Node>) {
      return source;
    } else if constexpr (has_role<Node, node_role::staged>) {
      return add(rebuild(source, source.shape, *this));
    } else if constexpr (requires { requires is_selection<Node> && can_narrow<input_of<Node>>; }) {
      const auto& stage = nth<0>(source.children);
      auto op = source.op;
      auto cells = lattice<input_of<Node>::rank>::whole(stage.shape);
      // A large slice takes the whole stage, which its shifted neighbours can then share.
      if (product(source.shape) > 0) {
        const auto needed = cells.around(op.map);
        if (product(needed.count) <= product(stage.shape) / 2) cells = needed;
      }
      const auto part = (*this)(narrowed(stage, cells));
      op.map = cells.within(op.map);
      return make_node<value_of<Node>>(op, source.shape, part);
    } else if constexpr (requires {
                           requires is_remap<Node>;
                           flipped(nth<0>(source.children), source.op.map);
                         }) {
      const auto& stage = nth<0>(source.children);
      const auto same = box_map({}, stage.shape);
      auto op = source.op;
      const auto reversal = only_flips(op.map, stage.shape) ? std::exchange(op.map, same) : same;
      return make_node<value_of<Node>>(op, source.shape, (*this)(flipped(stage, reversal)));
    } else {
      return rebuild(source, source.shape, *this);
    }
  }

  template <class Tree>
  void note_reader(int reader, const Tree& tree) const {
    for_each_mention(tree, [&](const auto& operand) { stages[operand.op.number].readers.push_back(reader); });
  }

 private:
  template <class Stage>
  [[nodiscard]] mention<Stage> add(Stage stage) const {
    for (int number = 0; number < stages.size(); ++number) {
      const Stage* const known = std::any_cast<Stage>(&stages[number].node);
      if (known != nullptr && same_values(*known, stage)) return {{number, known}, stage.shape, {}};
    }
    note_reader(stages.size(), stage);
    const int number = stages.add(std::move(stage));
    const Stage* const kept = std::any_cast<Stage>(&stages[number].node);
    return {{number, kept}, kept->shape, {}};
  }
};

}  // namespace plait::detail
