// Binding: a lowered tree becomes one that a kernel can read, with a stage's temporary in place of each mention. A stage
// is queued when it is first asked for. The planner names no operation; it finds a family's functions by their arguments.
#pragma once

#include <plait/detail/plan/emit.hpp>
#include <plait/detail/plan/lower.hpp>
#include <plait/detail/plan/tuning.hpp>

namespace plait::detail {

/// All that a staged operation must have: kernels that store its values through an epilogue. The operands that it is
/// given have no stage left in them, but may overlap the destination.
template <class Stage, class Executor>
concept staged_operation =
    has_role<Stage, node_role::staged> &&
    requires(Executor& executor, const temporary_for<Stage, Executor>& destination, const Stage& stage) {
      schedule_staged(executor, destination, placeholder_for(stage), stage);
    };

/// Whether several such stages may share a kernel, through `share_kernels(planner, tree)`.
template <class Stage>
inline constexpr bool shares_kernels = false;

/// Single values of some stages can be computed where they are read: by a sparse slice, or by a kernel that reads each
/// once. Such a stage has
///   as_reader(executor, node)    an indexed node that does so
///   cells_per_value(node)        the input cells that one value takes
enum class inlining : std::uint8_t { never, in_slices, in_kernels };

template <class Stage>
inline constexpr inlining inlined_where = inlining::never;

template <class Node, inlining Where>
inline constexpr bool can_inline = false;
template <class T, int Rank, class F, class... Children, inlining Where>
inline constexpr bool can_inline<node<T, Rank, map_op<F>, Children...>, Where> =
    (can_inline<Children, Where> || ...);
template <class T, int Rank, class Stage>
inline constexpr bool can_inline<node<T, Rank, mention_op<Stage>>, inlining::in_kernels> =
    inlined_where<Stage> == inlining::in_kernels;
template <class T, int To, int From, bool Selects, class Stage, inlining Where>
inline constexpr bool
    can_inline<node<T, To, remap_op<To, From, Selects>, node<T, From, mention_op<Stage>>>, Where> =
        inlined_where<Stage> == Where && (Where == inlining::in_slices ? Selects : To == From);

/// The mention that a tree is, or that it maps.
template <class Node>
const auto& mention_in(const Node& source) {
  if constexpr (is_mention<Node>) {
    return source;
  } else {
    return nth<0>(source.children);
  }
}

/// Whether such a tree gives the stage's values as they are.
template <class Node>
bool is_unmapped([[maybe_unused]] const Node& source) {
  if constexpr (is_mention<Node>) {
    return true;
  } else {
    return is_identity(source.op.map, mention_in(source).shape);
  }
}

template <class Planner, class Destination, class Epilogue, class Stage>
void schedule_alone(Planner& plan, const Destination& destination, const Epilogue& epilogue,
                    const Stage& stage) {
  const auto plain = plan.bound(stage);
  static_assert(staged_operation<std::remove_const_t<decltype(plain)>, typename Planner::executor_type>,
                "plait: a staged operation needs an overload of schedule_staged");
  schedule_staged(plan.executor, destination, epilogue, plain);
}

/// Queues a lowered stage. A family whose kernels can compute other stages on the way has an overload.
template <class Planner, class Destination, class Epilogue, class Stage>
void schedule_lowered(Planner& plan, stage_numbers /*kernel*/, const Destination& destination,
                      const Epilogue& epilogue, const Stage& stage) {
  schedule_alone(plan, destination, epilogue, stage);
}

template <class Executor>
class planner {
 public:
  using executor_type = Executor;
  using space = typename Executor::space;

  explicit planner(Executor& steps) : executor(steps) {}

  template <class Source>
  auto lower(const Source& source) {
    const lowering walk{stages};
    auto tree = walk(source);
    walk.note_reader(stage_list::root, tree);
    return tree;
  }

  /// Queues those stages of a tree that can share kernels.
  template <class Tree>
  void prepare(const Tree& tree) {
    prepare(tree, typename mentions_in<Tree>::type{});
  }

  template <class Tree>
  auto bound(const Tree& tree) {
    prepare(tree);
    return binder<inlining::never>{*this}(tree);
  }

  /// The same, but with a reader for each mention that `can_inline`.
  template <inlining Where, class Tree>
  auto inlined(const Tree& tree) {
    return binder<Where>{*this}(tree);
  }

  /// Whether that is quicker, for a kernel that computes these stages.
  template <inlining Where, class Tree>
  bool should_inline(const Tree& tree, stage_numbers kernel) const {
    if constexpr (!can_inline<Tree, Where>) {
      return true;
    } else if constexpr (has_role<Tree, node_role::elementwise>) {
      return tree.children.apply(
          [&](const auto&... child) { return (should_inline<Where>(child, kernel) && ...); });
    } else {
      const auto& [number, stage] = mention_in(tree).op;
      if (!stages.is_private_to(number, kernel) || cells_per_value(*stage) > tuning::inlined_cells)
        return false;
      const index_t values = product(stage->shape);
      if constexpr (Where == inlining::in_slices)
        return product(tree.shape) <= values / tuning::sparse_slice / std::ssize(stages[number].readers);
      const auto is_much_larger = [&](const region& part) {
        return part.cells() / tuning::small_result > values;
      };
      return product(tree.shape) <= values && std::ranges::none_of(leaves_of(*stage), is_much_larger);
    }
  }

  /// A stage's temporary, which may not have been filled yet.
  template <class Mention>
  temporary_for<Mention, Executor> reserve(const Mention& wanted, const char* reason = nullptr) {
    using result = temporary_for<Mention, Executor>;
    auto& entry = stages[wanted.op.number];
    if (reason == nullptr)
      reason = entry.readers.size() > 1 ? "a result that is read several times"
                                        : "a result that is needed before the rest";
    if (!entry.values.has_value())
      entry.values = make_temporary<value_of<Mention>>(executor, wanted.shape, reason);
    return std::any_cast<result>(entry.values);
  }

  /// The same, which `compute(temporary)` fills the first time.
  template <class Mention, class Compute>
  temporary_for<Mention, Executor> values(const Mention& wanted, const char* reason, const Compute& compute) {
    const bool is_known = stages[wanted.op.number].values.has_value();
    const auto temporary = reserve(wanted, reason);
    if (is_known) return temporary;
    if (product(wanted.shape) > 0) compute(temporary);
    stages.finish({&wanted.op.number, 1});
    return temporary;
  }

  template <class Mention>
  temporary_for<Mention, Executor> values(const Mention& wanted) {
    return values(wanted, nullptr, [&](const auto& to) {
      schedule_lowered(*this, {&wanted.op.number, 1}, to, placeholder_for(wanted), *wanted.op.stage);
    });
  }

  Executor& executor;  // NOLINT(misc-non-private-member-variables-in-classes)
  stage_list stages;   // NOLINT(misc-non-private-member-variables-in-classes)

 private:
  template <class Tree, class... Stages>
  void prepare([[maybe_unused]] const Tree& tree, type_list<Stages...> /*mentioned*/) {
    if constexpr ((0 + ... + int{shares_kernels<Stages>}) > 1) share_kernels(*this, tree);
  }

  template <inlining Where>
  struct binder {
    static constexpr bool inlines = Where != inlining::never;
    planner& plan;

    template <class Node>
    auto operator()(const Node& source) const {
      if constexpr (!has_mention<Node>) {
        return source;
      } else if constexpr (inlines && !can_inline<Node, Where>) {
        return plan.bound(source);
      } else if constexpr (inlines && is_mention<Node>) {
        return as_reader(plan.executor, plan.bound(*source.op.stage));
      } else if constexpr (inlines && is_remap<Node>) {
        return remap(as_reader(plan.executor, plan.bound(*mention_in(source).op.stage)), source.op.map);
      } else if constexpr (is_mention<Node>) {
        return plan.values(source);
      } else if constexpr (is_remap<Node>) {
        if constexpr (can_inline<Node, inlining::in_slices>) {
          const auto& readers = plan.stages[mention_in(source).op.number].readers;
          if (plan.should_inline<inlining::in_slices>(source, readers))
            return evaluate_to_temporary(plan.executor, plan.inlined<inlining::in_slices>(source),
                                         "a sparse slice");
        }
        return remap((*this)(nth<0>(source.children)), source.op.map);
      } else {
        return rebuild(source, source.shape, *this);
      }
    }
  };
};

/// `source` with a temporary in place of each staged node.
template <class Executor, class Source>
auto without_stages([[maybe_unused]] Executor& executor, const Source& source) {
  if constexpr (has_staged<Source>) {
    planner plan(executor);
    return plan.bound(plan.lower(source));
  } else {
    return source;
  }
}

}  // namespace plait::detail
