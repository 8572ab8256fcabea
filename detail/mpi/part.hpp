// A tree of elementwise functions and stencils on a part of the grid. That is an ordinary tree, which the planner fuses as on one
// GPU.
#pragma once

#include <plait/detail/mpi/node.hpp>
#include <plait/detail/mpi/strips.hpp>
#include <plait/detail/stencil/iterate/node.hpp>

namespace plait::detail {

/// A user's rule whose windows give their indices in the whole grid.
template <class Rule>
struct shifted_rule : Rule {
  grid_part<Rule::rank> part;

  template <class... Cells>
  PLAIT_INLINE auto operator()(dims<Rule::rank> at, const Cells&... cells) const {
    PLAIT_UNROLL
    for (int k = 0; k < Rule::rank; ++k) at[k] = part.axes[k].index_at(at[k]);
    return Rule::operator()(at, cells...);
  }

  template <class Space>
  [[nodiscard]] auto in() const {
    return shifted_rule<decltype(Rule::template in<Space>())>{Rule::template in<Space>(), part};
  }
};

template <class Stencil>
auto rule_on(const Stencil& stencil, [[maybe_unused]] const grid_part<Stencil::rank>& part) {
  const auto& rule = stencil.op.rule;
  if constexpr (iterate_node<Stencil>) {
    using one_step = shifted_rule<decltype(rule.one_step)>;
    return iterate_rule<one_step>{{rule.one_step, part}, rule.steps};
  } else if constexpr (window_node<Stencil>) {
    return shifted_rule<rule_of<Stencil>>{rule, part};
  } else {
    return rule;
  }
}

/// `operand(node)` gives the part's cells of a distributed array, or of a tree that has none.
template <class Node, class Operand>
auto on_part(const Node& source, const grid_part<Node::rank>& part, const Operand& operand) {
  if constexpr (!is_spread<Node> || block_node<Node>) {
    return operand(source);
  } else if constexpr (stencil_node<Node>) {
    auto halo = source.op.halo;
    halo.shape = part.shape();
    auto local = make_stencil<value_of<Node>>(source.op.name, rule_on(source, part), halo,
                                              on_part(nth<0>(source.children), part, operand));
    local.made_by = source.made_by;
    return local;
  } else {
    return rebuild(source, part.shape(), [&](const auto& child) { return on_part(child, part, operand); });
  }
}

/// The tree on this rank's block of `split`, which its arrays have.
template <class Node>
auto on_block(const Node& source, const partition<Node::rank>& split) {
  const index_box<Node::rank> block = split.own();
  return on_part(source, grid_part<Node::rank>::of(block), [&]<class Operand>(const Operand& operand) {
    if constexpr (block_node<Operand>) {
      return nth<0>(operand.children);
    } else {
      return block.of(operand);
    }
  });
}

}  // namespace plait::detail
