// One walk of a lowered tree writes a pipeline's steps, equal ones once. It queues nothing, so it can be done again with
// a stage cut out. Each step's arguments are made only when the pipeline is about to run.
#pragma once

#include <plait/detail/stencil/layout.hpp>
#include <plait/detail/stencil/pipeline/program.hpp>
#include <plait/detail/stencil/pipeline/types.hpp>

#include <any>
#include <map>

namespace plait::detail {

template <class Pipeline>
class pipeline_builder {
  static constexpr int rank = Pipeline::rank;
  static constexpr int width = Pipeline::width;
  using space = typename Pipeline::space;
  using types = typename Pipeline::types;
  using executor = typename Pipeline::executor_type;
  using arguments = step_arguments<executor>;
  using layout_type = pipeline_layout<width, rank>;

 public:
  struct typed_part {
    const char* step_type;
    const char* source_type;
    const void* source;  // the tree, or the stage
    arguments* (*make)(Pipeline&, const void* source, const pipeline_step<rank>&, const layout_type&);
  };

  /// The steps for a tree without the stages that are `cut`, and last a sink whose arguments are left to the caller.
  template <class Tree>
  pipeline_builder(Pipeline& owner, stage_numbers cut, const Tree& tree, int sink_bytes)
      : owner_(owner), cut_(cut) {
    find_scale(tree);
    std::vector<int> inputs;
    add_inputs<true>(tree, {}, inputs);
    steps.push_back({step_kind::sink, {}, tree.shape, inputs, 0, sink_bytes, usual_item});
  }

  /// A tree as it reads the planes of `inputs`, which are in the order of `add_inputs`.
  template <bool IsLast, class Node>
  static typename types::template on_planes<Node, IsLast> on_planes(Pipeline& owner, const Node& source,
                                                                    const layout_type& layout,
                                                                    const int*& inputs) {
    if constexpr (tiled_mention<Node> || is_loaded<Node, IsLast>) {
      const int step = *inputs++;
      return {{step, layout.steps[step].plane}, source.shape, {}};
    } else if constexpr (tiled_stages<Node> == 0) {
      return owner.bound(source);
    } else {
      return rebuild(source, source.shape,
                     [&](const auto& child) { return on_planes<IsLast>(owner, child, layout, inputs); });
    }
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  std::vector<pipeline_step<rank>> steps;
  std::vector<typed_part> parts;
  dims<rank> scale = splat<rank>(index_t{1});
  bool is_possible = true;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  static constexpr auto usual_item = item_extents<rank, pipeline_rows<rank>, width>();

  template <class Node>
  void find_scale([[maybe_unused]] const Node& source) {
    if constexpr (tiled_mention<Node> && is_selection<Node>) {
      for (int k = 0; k < rank; ++k)
        scale[k] = std::clamp<index_t>(source.op.map.steps[k][k], 1, tuning::pipeline_scale);
    } else if constexpr (!tiled_mention<Node> && tiled_stages<Node> > 0) {
      source.children.apply([this](const auto&... child) { (this->find_scale(child), ...); });
    }
  }

  int add(pipeline_step<rank> step, const typed_part& part) {
    steps.push_back(std::move(step));
    parts.push_back(part);
    return static_cast<int>(steps.size()) - 1;
  }

  template <class Node>
  [[nodiscard]] int find(step_kind kind, const Node& source, const frame<rank>& where) const {
    for (int n = 0; n < std::ssize(steps); ++n) {
      if (parts[n].source_type == &type_tag<Node> && steps[n].kind == kind && steps[n].where == where &&
          same_values(*static_cast<const Node*>(parts[n].source), source))
        return n;
    }
    return -1;
  }

  template <class Node>
  int load(const Node& source, const frame<rank>& where, int stage = -1) {
    if (const int known = find(step_kind::load, source, where); known >= 0) return known;
    using step = typename types::template load<Node>;
    const auto make = [](Pipeline& owner, const void* tree, const pipeline_step<rank>& own,
                         const layout_type&) -> arguments* {
      halo_rules<axis_rule<value_of<Node>>, rank> beyond{own.shape, {}, {}, {}};
      for (int k = 0; k < rank; ++k)
        beyond.axes[k] =
            axis_rule<value_of<Node>>::of(own.where.wraps_along(k) ? edge::wrap : edge::constant);
      auto input = owner.bound(*static_cast<const Node*>(tree));
      return new arguments_of<executor, step, decltype(input)>(
          input, [&](const auto& kept) { return step{make_extended_reader<space>(kept, beyond)}; });
    };
    return add({step_kind::load,
                where,
                source.shape,
                {},
                field_bytes<value_of<Node>>,
                sizeof(step),
                usual_item,
                stage},
               {&type_tag<step>, &type_tag<Node>, &source, make});
  }

  /// The step whose plane holds a stencil's input, which that may then pad.
  template <class Node>
  int input(const Node& source, const frame<rank>& where) {
    if constexpr (tiled_stages<Node> == 0) {
      return load(source, where);
    } else {
      if constexpr (tiled_mention<Node>) {
        const int given = produce(source, where, splat<rank>(index_t{1}));
        if (!is_possible || (steps[given].where == where && steps[given].shape == source.shape)) return given;
      }
      if (const int known = find(step_kind::combine, source, where); known >= 0) return known;
      using step = typename types::template combine<Node>;
      const auto make = [](Pipeline& owner, const void* tree, const pipeline_step<rank>& own,
                           const layout_type& layout) -> arguments* {
        const int* next = own.inputs.data();
        auto planes = on_planes<false>(owner, *static_cast<const Node*>(tree), layout, next);
        return new arguments_of<executor, step, decltype(planes)>(
            planes, [](const auto& kept) { return step{make_root_reader<target<space>>(kept)}; });
      };
      std::vector<int> inputs;
      add_inputs<false>(source, where, inputs);
      return add({step_kind::combine, where, source.shape, inputs, field_bytes<value_of<Node>>, sizeof(step),
                  usual_item},
                 {&type_tag<step>, &type_tag<Node>, &source, make});
    }
  }

  /// The step that gives a mention's values, `apart` cells from each other: the stage's own, or a load if it is cut.
  template <class Node>
  int produce(const Node& source, frame<rank> where, const dims<rank>& apart) {
    const auto& [number, stage] = mention_in(source).op;
    const auto& halo = stage->op.halo;
    const frame<rank> asked = where;
    auto map = box_map({}, stage->shape);
    if constexpr (is_remap<Node>) map = source.op.map;
    const lattice<rank> aligned{map.start, apart, map.shape};
    bool can_fuse = map.steps == aligned.as_map().steps && owner_.may_fuse(*stage, number) &&
                    std::ranges::count(cut_, number) == 0;
    dims<rank> radius{};
    for (int k = 0; k < rank; ++k) {
      radius[k] = greater_of(halo.before[k], halo.after[k]);
      const bool wraps = radius[k] > 0 && halo.axes[k].rule() == edge::wrap;
      if (where.wraps_along(k))
        can_fuse = can_fuse && (wraps || radius[k] == 0) && map.shape[k] == stage->shape[k];
      if (wraps) where.wraps |= 1U << k;
    }
    if (!can_fuse) {
      is_possible = is_possible && product(apart) == 1;
      return load(source, asked, number);
    }
    where.shift = where.shift + map.start;
    for (int n = 0; n < std::ssize(steps); ++n) {
      if (steps[n].kind == step_kind::apply && steps[n].stage == number && steps[n].where == where) return n;
    }
    return apply(*stage, {step_kind::apply,
                          where,
                          stage->shape,
                          {},
                          field_bytes<value_of<Node>>,
                          0,
                          usual_item,
                          number,
                          radius});
  }

  template <class Stage>
  int apply(const Stage& stage, pipeline_step<rank> own) {
    using step = typename types::template apply<Stage>;
    const auto& halo = stage.op.halo;
    own.argument_bytes = sizeof(step);
    is_possible =
        is_possible && std::ssize(steps) < tuning::pipeline_steps<rank>;  // shifted copies can multiply
    if (is_possible)
      own.inputs = {input(nth<0>(stage.children), {own.where.shift + halo.shift(), own.where.wraps})};
    if constexpr (rank == 3) {
      for (int k = 0; k < rank; ++k) own.edges[k] = outline_of(halo.axes[k]);
      own.suits_rings = is_possible && halo.before == halo.after && agrees_on_edges(own.inputs[0], halo);
    }
    if constexpr (window_node<Stage>) {
      own.item = window_layout<rule_of<Stage>, value_of<input_of<Stage>>, width>::item();
    } else {
      own.weight_bytes = padded_taps(halo, width).size() * static_cast<int>(sizeof(value_of<Stage>));
    }
    const auto make = [](Pipeline& owner, const void* source, const pipeline_step<rank>& laid,
                         const layout_type&) -> arguments* {
      const auto& given = *static_cast<const Stage*>(source);
      auto weights = types::weights_of(owner.executor, given);
      std::string shown;
      if constexpr (!executor::runs)
        shown = join(given.op.name, "(s", laid.inputs[0] + 1, ", ", given.op.options(), ")");
      return new arguments_of<executor, step, decltype(weights)>(
          weights, [&](const auto& kept) { return types::apply_step_of(given, kept, width); }, shown);
    };
    return add(std::move(own), {&type_tag<step>, nullptr, &stage, make});
  }

  /// Whether this is how the first stencil of this step's plane pads it. Plain rules need only have the same constants,
  /// since the layout compares the rest.
  template <class Axis>
  bool agrees_on_edges(int step, const halo_rules<Axis, rank>& halo) {
    const auto* const first =
        std::any_cast<vec<Axis, rank>>(&paddings_.try_emplace(step, halo.axes).first->second);
    return first != nullptr && std::ranges::equal(*first, halo.axes, [](const Axis& a, const Axis& b) {
             return Axis::is_sided ? same_axis(a, b) : same_fill(a.value(), b.value());
           });
  }

  template <bool IsLast, class Node>
  void add_inputs([[maybe_unused]] const Node& source, [[maybe_unused]] const frame<rank>& where,
                  [[maybe_unused]] std::vector<int>& inputs) {
    if constexpr (tiled_mention<Node>) {
      if (IsLast && !is_selection<Node> && product(scale) > 1) is_possible = false;
      inputs.push_back(produce(source, where, IsLast ? scale : splat<rank>(index_t{1})));
    } else if constexpr (is_loaded<Node, IsLast>) {
      inputs.push_back(load(source, where));
    } else if constexpr (tiled_stages<Node> > 0) {
      source.children.apply(
          [&](const auto&... child) { (this->template add_inputs<IsLast>(child, where, inputs), ...); });
    }
  }

  Pipeline& owner_;
  stage_numbers cut_;
  std::map<int, std::any> paddings_;
};

}  // namespace plait::detail
