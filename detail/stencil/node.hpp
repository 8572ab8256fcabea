// Staged nodes whose value depends on a window of their first child.
#pragma once

#include <plait/detail/core/convert.hpp>
#include <plait/detail/expr/halo.hpp>
#include <plait/detail/expr/same_values.hpp>
#include <plait/detail/stencil/box/rule.hpp>
#include <plait/detail/stencil/rule.hpp>

#include <algorithm>

namespace plait::detail {

/// What a cell that a fixed boundary holds still gives: each field of the result takes the input's field of
/// the same number, or its last.
template <class Out, class In, int... K>
PLAIT_INLINE Out kept_value(const In& cell, std::integer_sequence<int, K...> /*fields*/) {
  return from_fields<Out>(convert<field_t<K, Out>>(field<lesser(K, field_count<In> - 1)>(cell))...);
}

template <class Out, class In>
PLAIT_INLINE Out kept_value(const In& cell) {
  return kept_value<Out>(cell, field_indices<Out>{});
}

/// The same for the output at `at`, which `fixed_at` may give another value.
template <class Out, class Axis, int Rank, class In>
PLAIT_INLINE Out held_value(const halo_rules<Axis, Rank>& halo, const dims<Rank>& at, const In& cell) {
  return halo.held_value(at, kept_value<Out>(cell));
}

template <class Rule, class Axis, int Rank>
struct stencil_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  Rule rule;
  halo_rules<Axis, Rank> halo;

  [[nodiscard]] std::string options() const { return join("radius ", halo.before); }

  auto& constants()
    requires requires { rule.weights; }
  {
    return rule.weights;
  }
};

template <class Rule>
bool same_rule(const Rule& a, const Rule& b, bool are_copies) {
  if constexpr (requires { a.one_step; }) {
    return a.steps == b.steps && same_rule(a.one_step, b.one_step, are_copies);
  } else if constexpr (requires { a.weights; }) {
    return are_copies || same_values(a.weights, b.weights);
  } else if constexpr (requires { a.f; }) {
    return a.step == b.step && a.first == b.first && (are_copies || same_object(a.f, b.f));
  } else {
    return same_object(a, b);
  }
}

template <class T>
bool same_fill(const T& a, const T& b) {
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return (same_object(field<K>(a), field<K>(b)) && ...);
  }(field_indices<T>{});
}

template <class T, class Held, int Sets>
bool same_axis(const axis_rule<T, Held, Sets>& a, const axis_rule<T, Held, Sets>& b) {
  const auto same = [](const auto& x, const auto& y) { return same_fill(x, y); };
  return a.edges == b.edges && std::ranges::equal(a.values, b.values, same) &&
         std::ranges::equal(a.held_values, b.held_values, same);
}

template <class Rule, class Axis, int Rank>
bool same_operation(const stencil_op<Rule, Axis, Rank>& a, const stencil_op<Rule, Axis, Rank>& b,
                    bool are_copies) {
  const auto same = [](const Axis& x, const Axis& y) { return same_axis(x, y); };
  return a.halo.before == b.halo.before && a.halo.after == b.halo.after &&
         std::ranges::equal(a.halo.axes, b.halo.axes, same) && same_rule(a.rule, b.rule, are_copies);
}

/// Whether the cells beyond corners would be the same with the axes in any order.
template <class Axis, int Rank>
bool axes_commute(const halo_rules<Axis, Rank>& halo) {
  const auto first = halo.axes[0].value();
  return !halo.has(edge::odd) && !halo.has(edge::fixed_at) &&
         std::ranges::all_of(halo.axes, [&](const Axis& axis) {
           return same_fill(axis.value(false), first) && same_fill(axis.value(true), first);
         });
}

template <class Out, class Rule, class Axis, class Input, class... Operands>
auto make_stencil(const char* name, Rule rule, const halo_rules<Axis, Input::rank>& halo, Input input,
                  Operands... operands) {
  using op = stencil_op<Rule, Axis, Input::rank>;
  return make_node<Out>(op{name, std::move(rule), halo}, halo.output_shape(), std::move(input),
                        std::move(operands)...);
}

template <class Node>
inline constexpr bool is_zip_of_leaves = false;
template <class T, int Rank, class... Children>
inline constexpr bool is_zip_of_leaves<node<T, Rank, map_op<zip_fn>, Children...>> =
    (is_leaf<Children> && ...);

template <class Node>
using rule_of = decltype(Node::op_type::rule);

template <class Node>
using axis_of = typename decltype(Node::op_type::halo)::axis_type;

template <class Node>
concept stencil_node = requires { typename rule_of<Node>; };

template <class Node>
concept box_node = box_rule<rule_of<Node>>;

template <class Node>
concept window_node = requires { rule_of<Node>::radius(); };

/// Whether the tiles of a GPU can hold what a stencil takes and gives.
template <class Stencil>
concept has_plain_cells = moves_at_once<value_of<Stencil>> && moves_at_once<value_of<input_of<Stencil>>>;

}  // namespace plait::detail
