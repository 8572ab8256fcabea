// Staged nodes whose value depends on a window of their first child.
#pragma once

#include <plait/detail/core/convert.hpp>
#include <plait/detail/expr/function.hpp>
#include <plait/detail/expr/halo.hpp>
#include <plait/detail/expr/same_values.hpp>
#include <plait/detail/stencil/window.hpp>

#include <algorithm>

namespace plait::detail {

/// One pointer for each field of T, into arrays that share a layout.
template <class T>
struct field_pointers {
  using type = T*;
};
template <class... Ts>
struct field_pointers<cuda::std::tuple<Ts...>> {
  using type = cuda::std::tuple<Ts*...>;
};
template <class T>
using pointers_to = typename field_pointers<T>::type;

/// The addresses of a leaf, or of a zip of leaves.
template <class Node>
pointers_to<value_of<Node>> field_data(const Node& source) {
  if constexpr (is_leaf<Node>) {
    return source.data;
  } else {
    return source.children.apply(
        [](const auto&... part) { return pointers_to<value_of<Node>>(part.data...); });
  }
}

/// A user's function and the radii of the windows that it takes, one for each field.
template <class F, int... Radius>
struct window_rule {
  static constexpr int rank = sizeof...(Radius);
  F f;
  index_t step = 0;
  dims<rank> first{};  // the index that the function is told for the input's first cell

  PLAIT_INLINE static constexpr vec<int, rank> radius() { return {Radius...}; }

  /// The function's value at the cell that lies `offset` elements past `fields`.
  template <class Pointers, int... K>
  PLAIT_INLINE auto apply(const Pointers& fields, index_t offset, const dims<rank>& strides,
                          const dims<rank>& at, std::integer_sequence<int, K...> /*fields*/) const {
    return f(window<std::remove_pointer_t<field_t<K, Pointers>>, Radius...>(field<K>(fields) + offset,
                                                                            strides, first + at, step)...);
  }

  template <class Pointers>
  PLAIT_INLINE auto operator()(const Pointers& fields, index_t offset, const dims<rank>& strides,
                               const dims<rank>& at) const {
    return apply(fields, offset, strides, at, field_indices<Pointers>{});
  }

  template <class Space>
  [[nodiscard]] window_rule<function_in<Space, F>, Radius...> in() const {
    return {{f}, step, first};
  }
};

template <class F, class T, int... Radius>
struct window_result : std::invoke_result<const F&, const window<T, Radius...>&> {};
template <class F, class... Ts, int... Radius>
struct window_result<F, cuda::std::tuple<Ts...>, Radius...>
    : std::invoke_result<const F&, const window<Ts, Radius...>&...> {};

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

/// The sum of the window.
struct box_rule {};

template <class Rule, class T, int Rank>
struct stencil_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  Rule rule;
  halo_rules<T, Rank> halo;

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

template <class Rule, class T, int Rank>
bool same_operation(const stencil_op<Rule, T, Rank>& a, const stencil_op<Rule, T, Rank>& b, bool are_copies) {
  const auto same_fills = [&]<int... K>(std::integer_sequence<int, K...>) {
    return std::ranges::equal(a.halo.fill, b.halo.fill, [](const T& x, const T& y) {
      return (same_object(field<K>(x), field<K>(y)) && ...);
    });
  };
  return a.halo.before == b.halo.before && a.halo.after == b.halo.after && a.halo.edges == b.halo.edges &&
         same_fills(field_indices<T>{}) && same_rule(a.rule, b.rule, are_copies);
}

template <class Out, class Rule, class Input, class... Operands>
auto make_stencil(const char* name, Rule rule, const halo_rules<value_of<Input>, Input::rank>& halo,
                  Input input, Operands... operands) {
  using op = stencil_op<Rule, value_of<Input>, Input::rank>;
  return make_node<Out>(op{name, std::move(rule), halo}, halo.output_shape(), std::move(input),
                        std::move(operands)...);
}

template <class Node>
using rule_of = decltype(Node::op_type::rule);

template <class Node>
concept stencil_node = requires { typename rule_of<Node>; };

template <class Node>
concept box_node = std::same_as<rule_of<Node>, box_rule>;

template <class Node>
concept window_node = requires { rule_of<Node>::radius(); };

}  // namespace plait::detail
