// A stencil whose values are computed where they are read, each from its own cells, for a slice that needs few of them.
#pragma once

#include <plait/detail/backend/planes.hpp>
#include <plait/detail/plan/planner.hpp>
#include <plait/detail/stencil/correlate/weights.hpp>
#include <plait/detail/stencil/node.hpp>

namespace plait::detail {

template <class Stage>
consteval bool has_small_window() {
  if constexpr (window_node<Stage>) {
    constexpr auto radius = vec_cast<index_t>(rule_of<Stage>::radius());
    return product(window_extents(radius, radius)) <= tuning::inlined_cells;
  } else {
    return weighted_node<Stage> || box_node<Stage>;
  }
}

template <stencil_node Stage>
inline constexpr inlining inlined_where<Stage> =
    has_small_window<Stage>() ? inlining::in_slices : inlining::never;

template <stencil_node Stencil>
index_t cells_per_value(const Stencil& stencil) {
  index_t cells = 1;
  for (int k = 0; k < Stencil::rank; ++k)
    cells = saturating_multiply(cells, stencil.op.halo.before[k] + stencil.op.halo.after[k] + 1);
  return cells;
}

template <class Out, class Rule, class Input, class Axis, int Rank, class... Weights>
struct stencil_reader {
  using In = typename Axis::value_type;
  Rule rule;
  extended_reader<Input, Axis, Rank> input;
  pack<Weights...> weights;

  template <int Width, class Index>
  PLAIT_INLINE packet<Out, Width> read(const Index& first) const {
    packet<Out, Width> values;
    PLAIT_NO_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      const dims<Rank> at = along_row(vec_cast<index_t>(first), lane);
      const dims<Rank> centre = at + input.halo.shift();
      values[lane] = input.halo.holds_still(at)
                         ? held_value<Out>(input.halo, at, read_one(input.inside, centre))
                         : value_at(centre, field_indices<In>{});
    }
    return values;
  }

 private:
  template <int... K>
  PLAIT_INLINE Out value_at(const dims<Rank>& centre, std::integer_sequence<int, K...> /*fields*/) const {
    const dims<Rank> corner = centre - input.halo.before;
    dims<Rank> tap{};
    if constexpr (requires { Rule::radius(); }) {
      constexpr auto radius = vec_cast<index_t>(Rule::radius());
      constexpr dims<Rank> extents = window_extents(radius, radius);
      pack<vec<field_t<K, In>, product(extents)>...> copy;
      const pointers_to<In> cells(nth<K>(copy).begin()...);
      PLAIT_NO_UNROLL
      for (int k = 0; k < product(extents); ++k, advance(tap, extents))
        scatter_fields(cells, k, packet<In, 1>{input.cell(corner + tap)});
      return apply_at(rule, cells, product(extents) / 2, row_major_strides(extents), centre);
    } else {
      Out total{};
      if constexpr (sizeof...(Weights) == 0) total = Rule::template identity<Out>();
      for (const dims<Rank> extents = window_extents(input.halo.before, input.halo.after);
           tap[0] < extents[0]; advance(tap, extents)) {
        if constexpr (sizeof...(Weights) == 0) {
          total = rule(total, input.cell(corner + tap));
        } else {
          total = multiply_add(read_one(nth<0>(weights), tap), input.cell(corner + tap), total);
        }
      }
      return total;
    }
  }
};

/// Its children are the input and any weights.
template <class Out, class Rule, class Axis, int Rank>
struct stencil_reader_op : stencil_op<Rule, Axis, Rank> {
  static constexpr node_role role = node_role::indexed;

  template <class Target, class Input, class... Weights>
  auto reader(const dims<Rank>& /*shape*/, const Input& input, const Weights&... weights) const {
    using space = typename Target::space;
    const auto held = [this] {
      if constexpr (requires { Rule::radius(); }) {
        return this->rule.template in<space>();
      } else {
        return this->rule;
      }
    }();
    return stencil_reader<Out, std::remove_const_t<decltype(held)>, root_reader_of<Input, space>, Axis, Rank,
                          reader_of<Weights, space>...>{
        held, make_extended_reader<space>(input, this->halo), {{make_reader<target<space>>(weights)}...}};
  }
};

template <class Executor, stencil_node Stencil>
auto as_reader([[maybe_unused]] Executor& executor, const Stencil& stencil) {
  const auto& op = stencil.op;
  const auto with = [&]<class Rule>(const Rule& rule, const auto&... weights) {
    using own = stencil_reader_op<value_of<Stencil>, Rule, axis_of<Stencil>, Stencil::rank>;
    return make_node<value_of<Stencil>>(own{{op.name, rule, op.halo}}, stencil.shape,
                                        nth<0>(stencil.children), weights...);
  };
  if constexpr (weighted_node<Stencil>) {
    return with(correlate_rule{}, weights_for<tuning::inlined_cells>(executor, op.rule.weights));
  } else {
    return with(op.rule);
  }
}

}  // namespace plait::detail
