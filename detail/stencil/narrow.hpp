// A part of a stencil is the same stencil of a part of its input. Near a cut its values are wrong, so the part is
// taken with a margin that nothing reads.
#pragma once

#include <plait/detail/plan/lower.hpp>
#include <plait/detail/stencil/node.hpp>

namespace plait::detail {

/// Tells a user's function that its input begins `cells` further on.
template <class Rule, int Rank>
void move_first_cell([[maybe_unused]] Rule& rule, [[maybe_unused]] const dims<Rank>& cells) {
  if constexpr (requires { rule.one_step; }) {
    move_first_cell(rule.one_step, cells);
  } else if constexpr (requires { rule.first; }) {
    rule.first = rule.first + cells;
  }
}

/// How far along an axis a value may depend on the input.
template <stencil_node Stencil>
index_t depth_along(const Stencil& stencil, int axis) {
  const auto& halo = stencil.op.halo;
  index_t depth = greater_of(halo.before[axis], halo.after[axis]);
  if constexpr (requires { stencil.op.rule.steps; })
    depth = saturating_multiply(depth, stencil.op.rule.steps);
  return lesser(depth, halo.shape[axis]);
}

template <stencil_node Stencil>
auto narrowed(const Stencil& stencil, lattice<Stencil::rank>& cells) {
  const auto& halo = stencil.op.halo;
  dims<Stencil::rank> extents = halo.shape;
  for (int k = 0; k < Stencil::rank; ++k) {
    const index_t n = stencil.shape[k];
    const index_t margin = halo.axes[k].rule() == edge::valid ? 0 : depth_along(stencil, k);
    const index_t from = cells.first[k] - lesser(margin, cells.first[k]);
    const index_t to = cells.last(k) + 1 + lesser(margin, n - cells.last(k) - 1);
    // A window that wraps around needs the other end.
    const bool wraps =
        halo.axes[k].has(edge::wrap) && to - from < cells.last(k) + 1 - cells.first[k] + 2 * margin;
    wraps ? cells.widen(k, 0, n) : cells.widen(k, from, to);
    extents[k] -= n - cells.count[k];
  }
  auto part = rebuild(stencil, cells.count,
                      [&](const auto& input) { return remap<true>(input, box_map(cells.first, extents)); });
  part.op.halo.shape = extents;
  move_first_cell(part.op.rule, cells.first);
  return part;
}

}  // namespace plait::detail
