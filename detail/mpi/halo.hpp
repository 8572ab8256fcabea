// One exchange for a whole tree of stencils, as if that were one stencil as deep as its longest chain.
#pragma once

#include <plait/detail/mpi/exchange.hpp>
#include <plait/detail/mpi/part.hpp>
#include <plait/detail/plan/schedule.hpp>
#include <plait/detail/stencil/narrow.hpp>

namespace plait::detail {

template <class Node>
halo_depth<Node::rank> depth_of([[maybe_unused]] const Node& source) {
  halo_depth<Node::rank> depth;
  if constexpr (has_staged<Node>) {
    const auto cover = [&](const halo_depth<Node::rank>& other) {
      for (int k = 0; k < Node::rank; ++k) {
        depth.cells[k] = greater_of(depth.cells[k], other.cells[k]);
        depth.wraps[k] |= other.wraps[k];
      }
    };
    source.children.apply([&](const auto&... child) { (cover(depth_of(child)), ...); });
  }
  if constexpr (stencil_node<Node>) {
    for (int k = 0; k < Node::rank; ++k) {
      const index_t own = depth_along(source, k);
      depth.cells[k] = lesser(depth.cells[k] + own, source.shape[k]);
      depth.wraps[k] |= own > 0 && source.op.halo.axes[k].has(edge::wrap);
    }
  }
  return depth;
}

/// Whether a stencil's values depend on other cells of this field than their own.
template <class Stencil>
bool reads_around([[maybe_unused]] const Stencil& stencil, [[maybe_unused]] int field) {
  if constexpr (iterate_node<Stencil>) {
    return stencil.op.rule.steps > 1 || largest(stencil.op.rule.one_step.radius_of(field)) > 0;
  } else if constexpr (window_node<Stencil>) {
    return largest(rule_of<Stencil>::radius_of(field)) > 0;
  } else {
    return true;
  }
}

/// The strips of a tree's operands, and the messages that fill them.
template <class Space, int Rank>
class halo_exchange {
 public:
  template <class Tree>
  halo_exchange(statement<Space>& line, const partition<Rank>& split, const Tree& tree)
      : line_(line), own_(split.own()), self_(split.ranks->rank()), plan_(split, depth_of(tree)) {
    if (plan_.strips.empty()) return;
    messages_.emplace(*split.ranks, line.key);
    add_operands(tree, false, true);
    add_operands(tree, false, false);
    messages_->reserve(true);
  }

  /// Calls `on_inner(box)` while the halos travel, with the cells that the block alone gets right. If it `overwrites` an operand,
  /// that is read first. Gives the other boxes, and their values.
  template <class Tree, class OnInner>
  auto run(const Tree& tree, bool overwrites, const OnInner& on_inner) {
    using values = temporary_for<Tree, runner<Space>>;
    std::vector<values> results;
    std::vector<std::pair<index_box<Rank>, values>> patches;
    for (const auto& [part, needed] : plan_.strips) {
      results.push_back(make_temporary<value_of<Tree>>(line_.executor, part.shape(), ""));
      for (const index_box<Rank>& box : needed) {
        if (!box.is_empty()) patches.emplace_back(box, part.cells_of(results.back(), box));
      }
    }
    kept_.emplace_back(results);
    const auto inner = [&] {
      if (!plan_.inner.is_empty()) on_inner(plan_.inner);
    };
    const auto strips = [&] {
      for (std::size_t k = 0; k < results.size(); ++k) {
        const auto operand = [&](const auto& source) { return this->strip_of(source, k); };
        schedule(line_.executor, results[k], on_part(tree, plan_.strips[k].part, operand));
      }
    };
    messages_ ? messages_->run(overwrites, inner, strips) : inner();
    return patches;
  }

 private:
  template <class Node>
  using entry = std::pair<const Node*, std::vector<temporary_for<Node, runner<Space>>>>;

  template <class Node>
  static constexpr bool is_constant = is_strided<Node> && leaf_count<Node> == 0;

  template <class Node>
  const entry<Node>* find(const Node& operand) const {
    for (const std::any& next : kept_) {
      const auto* const known = std::any_cast<entry<Node>>(&next);
      if (known != nullptr && (known->first == &operand || same_values(*known->first, operand))) return known;
    }
    return nullptr;
  }

  template <class Node>
  auto strip_of(const Node& operand, std::size_t k) const {
    if constexpr (is_constant<Node>) {
      return index_box<Rank>{{}, plan_.strips[k].part.shape()}.of(operand);
    } else {
      return find(operand)->second[k];
    }
  }

  /// Adds those operands that are read around a cell, or the others.
  template <class Node>
  void add_operands(const Node& source, bool is_read_around, bool wanted) {
    if constexpr (stencil_node<Node>) {
      const auto& input = nth<0>(source.children);
      if constexpr (requires {
                      requires std::same_as<typename input_of<Node>::op_type, map_op<zip_fn>> &&
                                   is_spread<input_of<Node>>;
                    }) {
        int field = 0;
        input.children.apply([&](const auto&... each) {
          (this->add_operands(each, reads_around(source, field++) || is_read_around, wanted), ...);
        });
      } else {
        add_operands(input, true, wanted);
      }
    } else if constexpr (is_spread<Node> && !block_node<Node>) {
      source.children.apply(
          [&](const auto&... child) { (this->add_operands(child, is_read_around, wanted), ...); });
    } else if constexpr (!is_constant<Node>) {
      if (is_read_around != wanted || find(source) != nullptr) return;
      entry<Node> made{&source, {}};
      for (const strip<Rank>& next : plan_.strips)
        made.second.push_back(make_temporary<value_of<Node>>(line_.executor, next.part.shape(), ""));
      fill(made.second, source, is_read_around);
      kept_.emplace_back(std::move(made));
    }
  }

  /// Messages are packed from the strips: at the ends of a block's rows, each few cells cost a whole sector.
  ///
  /// An array that is not read around a cell is not sent. Its halo need only hold values that the user's function can take, and
  /// gets those of the block's first row.
  template <class Strips, block_node Block>
  void fill(const Strips& strips, const Block& source, bool is_sent) {
    const auto& block = nth<0>(source.children);
    const auto in_strip = [&](const halo_piece<Rank>& piece) {
      return plan_.strips[piece.strip].part.cells_of(strips[piece.strip], piece.cells);
    };
    // NOLINTBEGIN(bugprone-unchecked-optional-access): strips are filled only while an exchange is open
    for (const halo_piece<Rank>& piece : plan_.needed) {
      if (piece.peer == self_) {
        messages_->copy(in_strip(piece), piece.cells.of(block, own_.first));
      } else if (is_sent) {
        messages_->receive(in_strip(piece), piece.peer);
      } else {
        axis_map<Rank, Rank> first_row{piece.cells.shape};
        first_row.steps.back().back() = first_row.shape.back() <= block.shape.back() ? 1 : 0;
        messages_->copy(in_strip(piece), remap(block, first_row));
      }
    }
    for (const halo_piece<Rank>& piece : plan_.sent) {
      if (is_sent) messages_->send(in_strip(piece), piece.peer);
    }
    // NOLINTEND(bugprone-unchecked-optional-access)
  }

  /// Any other operand is here in full.
  template <class Strips, class Node>
  void fill(const Strips& strips, const Node& source, bool /*is_sent*/) {
    for (std::size_t k = 0; k < strips.size(); ++k) {
      const grid_part<Rank>& part = plan_.strips[k].part;
      part.for_each_piece({{}, source.shape}, [&](const index_box<Rank>& box) {
        emit_directly(line_.executor, part.cells_of(strips[k], box), box.of(source));
      });
    }
  }

  statement<Space>& line_;
  index_box<Rank> own_;
  int self_;
  halo_plan<Rank> plan_;
  std::vector<std::any> kept_;  // outlives the messages
  std::optional<exchange<Space, Rank>> messages_;
};

/// Evaluates a tree whose arrays have `split`, with one exchange. `to` is this rank's block.
template <class Space, class Destination, class Tree>
void store_with_halos(statement<Space>& line, const partition<Tree::rank>& split, const Destination& to,
                      const Tree& tree) {
  constexpr int rank = Tree::rank;
  const auto local = on_block(tree, split);
  halo_exchange<Space, rank> halos(line, split, tree);
  const auto patches = halos.run(tree, reads_from(to, local),
                                 [&](const auto& /*inner*/) { schedule(line.executor, to, local); });
  std::vector<box_copy<rank>> boxes;
  for (const auto& [box, values] : patches) {
    const auto cells = box.of(to, split.own().first);
    const auto written = leaves_of(cells);
    const auto read = leaves_of(values);
    for (std::size_t k = 0; k < written.size(); ++k) boxes.emplace_back(written[k], read[k]);
  }
  order_leaves(leaves_of(to), access::write);
  copy_boxes(Space{}, std::move(boxes));
}

}  // namespace plait::detail
