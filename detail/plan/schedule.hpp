// The last kernel of an assignment, which is the only one that writes its destination. It is the first of these that
// the tree allows:
//
//   a pipeline of stages over tiles
//   the kernel of one stage, with the rest of the tree as its epilogue
//   a map of temporaries
#pragma once

#include <plait/detail/plan/planner.hpp>
#include <plait/detail/plan/recorded.hpp>
#include <plait/detail/plan/tiled.hpp>

namespace plait::detail {

/// A stage that a tree reads at its own index, unless it turns out to be broadcast.
template <class Node>
concept is_cut_site = is_mention<Node> ||
                      (is_mapped_mention<Node> && !is_selection<Node> && input_of<Node>::rank == Node::rank);

/// Whether only elementwise nodes separate one of those from the root.
template <class Node>
inline constexpr bool can_cut = is_cut_site<Node>;
template <class T, int Rank, class F, class... Children>
inline constexpr bool can_cut<node<T, Rank, map_op<F>, Children...>> = (can_cut<Children> || ...);

template <class... Children>
consteval std::size_t first_to_cut() {
  std::size_t k = 0;
  static_cast<void>(((can_cut<Children> || (++k, false)) || ...));
  return k;
}

template <class Node>
inline constexpr std::size_t cut_child = 0;
template <class T, int Rank, class Op, class... Children>
inline constexpr std::size_t cut_child<node<T, Rank, Op, Children...>> = first_to_cut<Children...>();

/// The first mention that can be cut out, or the map around it.
template <class Node>
const auto& cut_site(const Node& source) {
  if constexpr (has_role<Node, node_role::elementwise>) {
    return cut_site(nth<cut_child<Node>>(source.children));
  } else {
    return source;
  }
}

/// `source` with a placeholder at its cut site.
template <class Node>
auto epilogue_of(const Node& source) {
  if constexpr (has_role<Node, node_role::elementwise>) {
    const auto child = [&]<std::size_t K>(std::integral_constant<std::size_t, K>) {
      if constexpr (K == cut_child<Node>) {
        return epilogue_of(nth<K>(source.children));
      } else {
        return nth<K>(source.children);
      }
    };
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return make_node<value_of<Node>>(source.op, source.shape,
                                       child(std::integral_constant<std::size_t, K>{})...);
    }(std::make_index_sequence<decltype(Node::children)::size>{});
  } else {
    return placeholder_for(source);
  }
}

template <class Planner, class Destination, class Tree>
void store_by_one_stage(Planner& plan, const Destination& destination, const Tree& tree) {
  if constexpr (can_cut<Tree>) {
    const auto& site = cut_site(tree);
    const auto& [number, stage] = mention_in(site).op;
    // Types show that a lone stage with no map needs no other kernel. Otherwise only now is that known.
    if constexpr (mentions_in<Tree>::type::size > 1 || !is_mention<std::remove_cvref_t<decltype(site)>>) {
      if (plan.stages[number].is_done || plan.stages[number].readers.size() > 1 || !is_unmapped(site))
        return emit_safely(plan.executor, destination, plan.bound(tree));
    }
    schedule_lowered(plan, {&number, 1}, destination, plan.bound(epilogue_of(tree)), *stage);
  } else {
    emit_safely(plan.executor, destination, plan.bound(tree));
  }
}

template <class Executor, class Destination, class Source>
void schedule_stages(Executor& executor, const Destination& destination, const Source& source) {
  planner plan(executor);
  const auto tree = plan.lower(source);
  using lowered = std::remove_const_t<decltype(tree)>;
  [[maybe_unused]] const int root[] = {stage_list::root};

  plan.prepare(tree);
  if constexpr (tiled_stages<lowered> > 1) {
    store_from_tiles(plan, root, destination, tree);
  } else {
    store_by_one_stage(plan, destination, tree);
  }
}

/// The usual plan. A tree of a form that allows a better one has a more constrained overload.
template <class Executor, class Destination, class Source>
void schedule_whole(Executor& executor, const Destination& destination, const Source& source) {
  if constexpr (has_staged<Source>) {
    schedule_stages(executor, destination, source);
  } else {
    emit_safely(executor, destination, source);
  }
}

/// Evaluates `source`, which has the destination's shape and type.
template <class Executor, class Destination, class Source>
void schedule(Executor& executor, const Destination& destination, const Source& source) {
  if (product(destination.shape) == 0) return;
  if constexpr (Executor::runs) {
    using space = typename Executor::space;
    note_work_in<space>();
    if constexpr (!std::same_as<space, device>) {
      if (is_recording())
        return record_step<recorded_assignment<Destination, Source>>(space::name, destination, source);
    }
  }
  schedule_whole(executor, destination, source);
}

}  // namespace plait::detail
