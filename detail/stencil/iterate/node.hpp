// A stencil applied many times over.
#pragma once

#include <plait/detail/stencil/node.hpp>

namespace plait::detail {

/// The leading fields of `In` that a function returning `Result` updates.
template <class In, class Result, class Indices = field_indices<Result>>
struct evolving_fields;
template <class In, class Result, int... K>
struct evolving_fields<In, Result, std::integer_sequence<int, K...>> {
  using type = std::conditional_t<sizeof...(K) == 1, field_t<0, In>, cuda::std::tuple<field_t<K, In>...>>;
};

/// Gives those fields of a cell their next values.
template <class In, class State>
PLAIT_INLINE void assign_leading(In& cell, const State& next) {
  [&]<int... K>(std::integer_sequence<int, K...>) {
    ((field<K>(cell) = field<K>(next)), ...);
  }(field_indices<State>{});
}

/// A window rule whose result is rounded to the fields' types, as it would be in memory.
template <class State, class Rule>
struct step_rule : Rule {
  template <class... Args>
  PLAIT_INLINE State operator()(const Args&... args) const {
    return convert<State>(Rule::operator()(args...));
  }

  template <class Space>
  [[nodiscard]] auto in() const {
    return step_rule<State, decltype(Rule::template in<Space>())>{Rule::template in<Space>()};
  }
};

/// `steps` steps, as the user asked for them.
template <class Rule>
struct iterate_rule {
  Rule one_step;
  index_t steps;
};

/// A few steps that one kernel takes without going back to memory.
template <class Rule>
struct temporal_block_rule {
  Rule first_step;
  int steps;
};

/// The same for the kernel that streams planes.
template <class Rule>
struct streamed_steps_rule {
  temporal_block_rule<Rule> streamed;
};

template <class Node>
concept iterate_node = requires(rule_of<Node> rule) { rule.one_step; };

template <class Node>
concept streamed_steps_node = requires(rule_of<Node> rule) { rule.streamed; };

template <class Node>
concept temporal_block_node = requires(rule_of<Node> rule) { rule.first_step; };

}  // namespace plait::detail
