// A user's function whose windows point straight into arrays, for where tiles do not fit or do not pay.
#pragma once

#include <plait/detail/stencil/node.hpp>
#include <plait/detail/stencil/tuning.hpp>

#include <cstdlib>

namespace plait::detail {

/// If `IsPadded`, the cells that the boundary rules give lie in memory around the input.
template <class Rule, bool IsPadded>
struct direct_rule {
  static constexpr bool is_padded = IsPadded;
  Rule each_cell;
};

template <class Node>
concept direct_node = requires(rule_of<Node> rule) { rule.each_cell; };

/// The cells that a thread computes.
template <class Rule, class In>
inline constexpr int direct_count =
    tuning::direct_cells(largest(Rule::radius()), field_count<In>, widest_field<In>);

/// Whether a stencil's windows can point into its input as it is.
template <window_node Stencil>
consteval bool needs_no_padding() {
  return (is_leaf<input_of<Stencil>> || is_zip_of_leaves<input_of<Stencil>>) &&
         largest(rule_of<Stencil>::radius()) <= tuning::direct_radius;
}

/// Whether all fields have the same strides and rows with no gaps, and 32 bits reach every window.
template <class Input, int Rank>
bool is_compact(const Input& input, const dims<Rank>& radius) {
  if constexpr (is_leaf<Input> || is_zip_of_leaves<Input>) {
    const dims<Rank> strides = field_node<0>(input).strides;
    index_t span = 0;
    for (int k = 0; k < Rank; ++k) {
      const index_t cells = saturating_multiply(input.shape[k] + radius[k], std::abs(strides[k]));
      span += lesser<index_t>(cells, INT32_MAX);
    }
    const bool are_alike = [&]<int... K>(std::integer_sequence<int, K...>) {
      return ((field_node<K>(input).strides == strides) && ...);
    }(field_indices<value_of<Input>>{});
    // The last block counts past the end.
    return are_alike && strides.back() == 1 && greater_of(span, product(input.shape)) < INT32_MAX - (1 << 16);
  } else {
    return false;
  }
}

}  // namespace plait::detail
