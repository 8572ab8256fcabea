// Stencils over interleaved channels, such as an RGB image of shape (rows, columns, 3).
//
// Kernels work along the last axis, and three cells are too few to fill a packet or a vector. If the window
// does not reach along that axis, it is moved to the front, and the channels become planes with a stride.
#pragma once

#include <plait/detail/stencil/in_place.hpp>
#include <plait/detail/stencil/narrow.hpp>

namespace plait::detail {

/// `values`, moved `by` places towards the end and around to the front.
template <class T, int Rank>
PLAIT_INLINE constexpr vec<T, Rank> rotated(const vec<T, Rank>& values, int by = 1) {
  vec<T, Rank> result{};
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) result[(k + by) % Rank] = values[k];
  return result;
}

template <class Axis, int Rank>
halo_rules<Axis, Rank> rotated(const halo_rules<Axis, Rank>& halo) {
  return {rotated(halo.shape), rotated(halo.before), rotated(halo.after), rotated(halo.axes)};
}

template <class Node>
auto channels_first(const Node& source) {
  return remap(source, permute_map(source.shape, rotated(axes_in_order<Node::rank>())));
}

/// A window rule for the rotated axes. The user's function still sees its own order.
template <class Rule>
struct rotated_rule {
  static constexpr int rank = Rule::rank;
  Rule rule;

  PLAIT_INLINE static constexpr vec<int, rank> radius() { return rotated(Rule::radius()); }
  PLAIT_INLINE static constexpr vec<int, rank> radius_of(int field) {
    return rotated(Rule::radius_of(field));
  }

  template <class... Cells>
  PLAIT_INLINE auto operator()(const dims<rank>& at, const Cells&... cells) const {
    return rule(rotated(at, rank - 1), Cells{cells.centre, rotated(cells.strides, rank - 1)}...);
  }

  template <class Space>
  [[nodiscard]] auto in() const {
    return rotated_rule<decltype(rule.template in<Space>())>{rule.template in<Space>()};
  }
};

/// A rule that says something of each axis has an overload.
template <class Rule>
auto rotated_axes(const Rule& rule) {
  if constexpr (requires { Rule::radius(); }) {
    return rotated_rule<Rule>{rule};
  } else {
    return rule;
  }
}

template <class Stencil>
consteval bool may_have_channels() {
  if constexpr (window_node<Stencil>) {
    return Stencil::rank > 1 && rule_of<Stencil>::radius().back() == 0;
  } else {
    return Stencil::rank > 1;
  }
}

/// Whether the last axis is short, and the window does not reach along it. The CPU also takes one that a box reaches along,
/// unless that would change which constant stands at a corner.
template <class Space, class Stencil>
bool has_channels(const Stencil& stencil) {
  const auto& halo = stencil.op.halo;
  const index_t channels = stencil.shape.back();
  bool may_move = halo.before.back() + halo.after.back() == 0;
  if constexpr (!gpu_space<Space> && box_node<Stencil>) may_move |= axes_commute(halo);
  return may_move && channels <= tuning::most_channels &&
         (Stencil::rank == 2 || channels < stencil.shape[Stencil::rank - 2]);
}

/// One stencil kernel, with the channels first if it has any.
template <class Executor, class Destination, class Epilogue, class Stencil>
void emit_stencil(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                  const Stencil& stencil) {
  if constexpr (may_have_channels<Stencil>()) {
    if (has_channels<typename Executor::space>(stencil)) {
      const auto planar_rule = rotated_axes(stencil.op.rule);
      const auto rebuilt = [&](const auto&... operands) {
        return make_stencil<value_of<Stencil>>(stencil.op.name, planar_rule, rotated(stencil.op.halo),
                                               channels_first(operands)...);
      };
      return emit_in_tiles(executor, channels_first(destination), channels_first(epilogue),
                           stencil.children.apply(rebuilt));
    }
  }
  emit_in_tiles(executor, destination, epilogue, stencil);
}

}  // namespace plait::detail
