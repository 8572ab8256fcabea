// A whole tree of stencils over slabs, as if it were one stencil as deep as its longest chain. Each distributed array is
// exchanged once, and the slab and each strip are then ordinary trees, which the planner fuses as on one GPU.
#pragma once

#include <plait/detail/mpi/halo.hpp>

namespace plait::detail {

/// The stencils in a tree, or -1 if one takes many steps: that makes exchanges of its own.
template <class Node>
inline constexpr int fusable_stencils = 0;
template <class T, int Rank, class Op, class... Children>
inline constexpr int fusable_stencils<node<T, Rank, Op, Children...>> =
    iterate_node<node<T, Rank, Op, Children...>> || ((fusable_stencils<Children> < 0) || ...)
        ? -1
        : (int{Op::role == node_role::staged} + ... + fusable_stencils<Children>);

/// How deep a tree reads along axis 0, and whether around its ends.
struct row_halo {
  index_t depth = 0;
  bool wraps = false;

  template <class Node>
  explicit row_halo(const Node& source) {
    depth = lesser(depth_of(source), source.shape[0]);
  }

 private:
  template <class Node>
  index_t depth_of([[maybe_unused]] const Node& source) {
    index_t deepest = 0;
    if constexpr (has_staged<Node>)
      source.children.apply(
          [&](const auto&... child) { ((deepest = greater_of(deepest, this->depth_of(child))), ...); });
    if constexpr (stencil_node<Node>) {
      wraps |= row_radius(source) > 0 && source.op.halo.axes[0].has(edge::wrap);
      deepest += row_radius(source);
    }
    return deepest;
  }
};

template <class Executor>
class fused_exchange {
 public:
  /// Starts the messages for `tree`.
  template <class Tree>
  fused_exchange(Executor& executor, const partition& split, const Tree& tree)
      : executor_(executor),
        split_(split),
        halo_(tree),
        messages_(*split.ranks, split.key),
        patches_(patches_for(split.own(), tree.shape[0], halo_.depth, halo_.wraps)) {
    post(tree);
    messages_.start();
  }

  /// The rows that the slab alone gets right.
  [[nodiscard]] row_range inner_rows() const {
    row_range rows = split_.own();
    for (const patch& next : patches_) {
      if (next.rows.first == rows.first) {
        rows.first = next.rows.last;
      } else {
        rows.last = next.rows.first;
      }
    }
    return rows;
  }

  template <class Tree>
  auto on_slab(const Tree& tree) const {
    const row_range own = split_.own();
    return on_part(tree, {own.size(), own.first},
                   [&](const auto& operand) { return own_rows(operand, own); });
  }

  /// Waits for the messages, and calls `use(rows, their values)` for the rest.
  template <class Tree, class Use>
  void for_each_patch(const Tree& tree, const Use& use) {
    messages_.finish();
    for (std::size_t k = 0; k < patches_.size(); ++k) {
      const auto& [rows, strip] = patches_[k];
      const auto whole =
          on_part(tree, strip, [&](const auto& operand) { return this->strip_of(operand, k); });
      use(rows, rows_of(evaluate_to_temporary(executor_, whole, "a halo"), strip.own(rows)));
    }
  }

 private:
  template <class Node>
  using entry = std::pair<const Node*, std::vector<temporary_for<Node, Executor>>>;

  template <class Node>
  static constexpr bool is_constant = is_strided<Node> && leaf_count<Node> == 0;

  template <class Node>
  const entry<Node>* find(const Node& operand) const {
    for (const std::any& next : strips_) {
      const auto* const known = std::any_cast<entry<Node>>(&next);
      if (known != nullptr && (known->first == &operand || same_values(*known->first, operand))) return known;
    }
    return nullptr;
  }

  /// Only arrays are sent, since whether two of those are the same cannot differ from rank to rank. Any other operand is
  /// here in full. All are copied now, before the destination is written.
  template <class Node>
  void post(const Node& source) {
    if constexpr (is_spread<Node> && !slab_node<Node>) {
      source.children.apply([this](const auto&... child) { (this->post(child), ...); });
    } else if constexpr (!is_constant<Node>) {
      if (find(source) != nullptr) return;
      entry<Node> made{&source, {}};
      if constexpr (slab_node<Node>) {
        made.second =
            post_strips(executor_, messages_, split_, halo_.depth, halo_.wraps, nth<0>(source.children));
      } else {
        for (const patch& next : patches_) {
          const auto& strip = made.second.emplace_back(make_temporary<value_of<Node>>(
              executor_, with_extent(source.shape, 0, next.strip.size), "a halo"));
          for_each_piece(split_, next.strip, [&](int owner, row_range from, row_range to) {
            schedule(executor_, rows_of(strip, to),
                     rows_of(source, within(from, -split_.rows_of(owner).first)));
          });
        }
      }
      strips_.emplace_back(std::move(made));
    }
  }

  template <class Node>
  auto strip_of(const Node& operand, std::size_t k) const {
    if constexpr (is_constant<Node>) {
      return rows_of(operand, {0, patches_[k].strip.size});
    } else {
      return find(operand)->second[k];
    }
  }

  template <class Node, class Operand>
  static auto on_part(const Node& source, const row_part& rows, const Operand& operand) {
    if constexpr (!is_spread<Node> || slab_node<Node>) {
      return operand(source);
    } else if constexpr (stencil_node<Node>) {
      return on_rows(source, on_part(nth<0>(source.children), rows, operand), rows);
    } else {
      return rebuild(source, with_extent(source.shape, 0, rows.size),
                     [&](const auto& child) { return on_part(child, rows, operand); });
    }
  }

  Executor& executor_;
  const partition& split_;
  row_halo halo_;
  exchange<typename Executor::space> messages_;
  std::vector<patch> patches_;
  std::vector<std::any> strips_;
};

}  // namespace plait::detail
