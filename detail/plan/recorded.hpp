// The steps of a recording, and an assignment as one of them, in a space that has no graphs.
#pragma once

#include <plait/detail/expr/overlap.hpp>
#include <plait/detail/plan/runner.hpp>

namespace plait::detail {

class recorded_step {
 public:
  recorded_step() = default;
  recorded_step(const recorded_step&) = delete;
  recorded_step& operator=(const recorded_step&) = delete;
  virtual ~recorded_step() = default;

  virtual void run() const = 0;
  [[nodiscard]] virtual bool writes(const region& /*elements*/) const { return false; }

  /// Takes its own copy of the weights that no step of `all` writes.
  virtual void freeze(const recorded_step& /*all*/) {}
};

/// Adds a step to the recording that this thread is making. Every assignment has its own type of step, and make_unique
/// would compile some thirty functions for each.
template <std::derived_from<recorded_step> Step, class... Parts>
void record_step(std::string_view space, const Parts&... parts) {
  process::active_recorder()->add(space, std::unique_ptr<recorded_step>(new Step(parts...)));
}

/// An operation may hold operands beside its children, which `constants()` gives. A recording keeps their values.
template <class Node>
inline constexpr bool has_constants = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool has_constants<node<T, Rank, Op, Children...>> =
    requires(Op op) { op.constants(); } || (has_constants<Children> || ...);

/// Points the leaves of the constants in `source` at copies, unless `all` writes them.
template <bool IsConstant, class Node>
void freeze_constants([[maybe_unused]] Node& source, [[maybe_unused]] const recorded_step& all) {
  if constexpr (is_leaf<Node> && IsConstant) {
    if (product(source.shape) == 0 || all.writes(region(source))) return;
    const Node copy = allocate_leaf<value_of<Node>, typename Node::space>(source.shape, lifetime::array);
    runner<typename Node::space> executor;
    schedule(executor, copy, std::as_const(source));
    source = copy;
  } else if constexpr (!is_leaf<Node> && (IsConstant || has_constants<Node>)) {
    if constexpr (requires { source.op.constants(); }) {
      using space = typename std::remove_reference_t<decltype(source.op.constants())>::space;
      if constexpr (std::same_as<space, host>) freeze_constants<true>(source.op.constants(), all);
    }
    source.children.apply([&]<class... Children>(const Children&... children) {
      (freeze_constants<IsConstant>(const_cast<Children&>(children), all), ...);
    });
  }
}

/// It is planned afresh each time that it runs.
template <class Destination, class Source>
class recorded_assignment final : public recorded_step {
 public:
  recorded_assignment(Destination destination, Source source)
      : destination_(std::move(destination)), source_(std::move(source)) {}

  void run() const override {
    runner<typename Destination::space> executor;
    schedule(executor, destination_, source_);
  }

  [[nodiscard]] bool writes(const region& elements) const override {
    return conflict(leaves_of(destination_), {&elements, 1}, false);
  }

  void freeze(const recorded_step& all) override { freeze_constants<false>(source_, all); }

 private:
  Destination destination_;
  Source source_;
};

}  // namespace plait::detail
