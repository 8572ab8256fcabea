// The types of the steps that a tree may need. Which it does need is known only when it runs, so one kernel has them all,
// and also computes the stages that are cut from it.
#pragma once

#include <plait/detail/plan/planner.hpp>
#include <plait/detail/plan/tiled.hpp>
#include <plait/detail/stencil/correlate/weights.hpp>
#include <plait/detail/stencil/pipeline/steps.hpp>

namespace plait::detail {

/// A box is summed as weights of 1, by which a complex infinity cannot be multiplied.
template <class Stage>
consteval bool has_pipeline_step() {
  if constexpr (window_node<Stage>) {
    constexpr auto radius = vec_cast<index_t>(rule_of<Stage>::radius());
    return product(window_extents(radius, radius)) <= tuning::pipeline_window;
  } else {
    return weighted_node<Stage> ||
           (std::same_as<rule_of<Stage>, box_sum_rule> && !complex_number<value_of<Stage>>);
  }
}

/// Any part of a stage's input may be given a plane, which not every struct can have.
template <class Node>
inline constexpr bool fits_planes = moves_at_once<value_of<Node>>;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool fits_planes<node<T, Rank, Op, Children...>> =
    moves_at_once<T> && (fits_planes<Children> && ...);

template <stencil_node Stage>
inline constexpr bool runs_in_tiles<Stage> =
    Stage::rank <= 3 && fits_planes<Stage> && has_pipeline_step<Stage>();

/// Only inside a pipeline does a tree of constants stay where it is. At its end, any tree that has no stage to fuse does.
template <class Node, bool IsLast>
concept is_loaded = tiled_stages<Node> == 0 && !IsLast && !(is_strided<Node> && leaf_count<Node> == 0);

template <class Executor>
struct pipeline_types {
  using space = typename Executor::space;

  /// A weighted sum's weights, as an operand. A user's function needs none.
  template <class Stage>
  static auto weights_of([[maybe_unused]] Executor& executor, const Stage& stage) {
    if constexpr (weighted_node<Stage>) {
      return weights_for<tuning::pipeline_taps>(executor, stage.op.rule.weights);
    } else {
      using weight = std::conditional_t<box_node<Stage>, value_of<Stage>, int>;
      return make_constant(weight{1}, window_extents(stage.op.halo.before, stage.op.halo.after));
    }
  }

  template <class Stage, class Weights>
  static auto apply_step_of(const Stage& stage, [[maybe_unused]] const Weights& weights,
                            [[maybe_unused]] int width) {
    if constexpr (window_node<Stage>) {
      auto rule = stage.op.rule.template in<space>();
      return window_step<value_of<Stage>, axis_of<Stage>, decltype(rule)>{rule, stage.op.halo};
    } else {
      return weighted_step<axis_of<Stage>, reader_of<Weights, space>, Stage::rank>{
          make_reader<target<space>>(weights), stage.op.halo, {stage.op.halo, width}};
    }
  }

  template <class Node>
  using bound = decltype(std::declval<planner<Executor>&>().bound(std::declval<const Node&>()));

  /// What memory holds of a tree: a stage's temporary, or the tree itself.
  template <class Node>
  static auto stored(const Node& source) {
    if constexpr (tiled_stages<Node> == 0) {
      return std::type_identity<bound<Node>>{};
    } else if constexpr (is_mention<Node>) {
      return std::type_identity<temporary_for<Node, Executor>>{};
    } else {
      return std::type_identity<decltype(remap(std::declval<temporary_for<Node, Executor>>(),
                                               source.op.map))>{};
    }
  }

  template <class Node>
  using load = load_step<root_reader_of<typename decltype(stored(std::declval<Node>()))::type, space>,
                         value_of<Node>, Node::rank>;

  template <class Node, bool Strided = false>
  using plane = node<value_of<Node>, Node::rank, plane_op<value_of<Node>, Strided>>;

  /// A tree with a plane in place of each part that a step of its own gives.
  template <class Node, bool IsLast>
  struct on_planes_of {
    using type = std::conditional_t<is_loaded<Node, IsLast>, plane<Node>, bound<Node>>;
    using steps = list_if<is_loaded<Node, IsLast>, load<Node>>;
  };

  template <class Node, bool IsLast>
  using on_planes = typename on_planes_of<Node, IsLast>::type;

  template <class Node>
  using combine = combine_step<root_reader_of<on_planes<Node, false>, space>, value_of<Node>>;

  template <class Sink, class Node>
  using sink = sink_step<Sink, root_reader_of<on_planes<Node, true>, space>>;

  template <class Destination, class Node>
  using store = sink<tile_writer<reader_of<Destination, space>>, Node>;

  template <class Stage>
  using apply = decltype(apply_step_of(std::declval<Stage>(),
                                       weights_of(std::declval<Executor&>(), std::declval<Stage>()), 1));

  template <class Input>
  static auto steps_for_input() {
    if constexpr (tiled_stages<Input> == 0) {
      return type_list<load<Input>>{};
    } else {
      return concat<type_list<combine<Input>>, typename on_planes_of<Input, false>::steps>{};
    }
  }

  template <tiled_mention Node, bool IsLast>
  struct on_planes_of<Node, IsLast> {
    using stage = stage_of<std::remove_cvref_t<decltype(mention_in(std::declval<Node>()))>>;
    using type = plane<Node, IsLast && is_selection<Node>>;
    using store_when_cut = sink_step<tile_writer<reader_of<temporary_for<Node, Executor>, space>>,
                                     plane_op<value_of<Node>, false>>;
    using steps = at_most<1, type_list<load<Node>, apply<stage>>,
                          list_if<(tiled_stages<input_of<stage>> > 0), store_when_cut>,
                          decltype(steps_for_input<input_of<stage>>())>;
  };

  template <class T, int Rank, class F, class... Children, bool IsLast>
    requires((tiled_stages<Children> > 0) || ...)
  struct on_planes_of<node<T, Rank, map_op<F>, Children...>, IsLast> {
    using type = node<T, Rank, map_op<F>, on_planes<Children, IsLast>...>;
    using steps = at_most<1, typename on_planes_of<Children, IsLast>::steps...>;
  };

  template <class Tree, class... Sinks>
  using steps = at_most<1, typename on_planes_of<Tree, true>::steps, type_list<Sinks...>>;
};

template <class Step>
inline constexpr int widest_in_plane = 1;
template <class Reader, class T, int Rank>
inline constexpr int widest_in_plane<load_step<Reader, T, Rank>> = widest_field<T>;
template <class Reader, class T>
inline constexpr int widest_in_plane<combine_step<Reader, T>> = widest_field<T>;

/// The lanes of a packet, which all the planes share.
template <class Space, int Rank, class... Steps>
constexpr int pipeline_width(type_list<Steps...> /*steps*/) {
  return !gpu_space<Space> || Rank > 2 ? 1 : ((widest_in_plane<Steps> <= 4) && ...) ? 4 : 2;
}

}  // namespace plait::detail
