// Reductions of distributed arrays. Each rank reduces its block as far as the reducer's state, and those are merged on the host, in
// an order that only the split decides.
//
// Reductions that do not read each other are planned together, so they share passes as on one GPU, and those over the same ranks
// share a collective. Equal ones are done once.
#pragma once

#include <plait/detail/mpi/resolve.hpp>
#include <plait/detail/reduce/stage.hpp>

#include <functional>

namespace plait::detail {

template <class Reducer>
using state_bytes = vec<std::uint8_t, sizeof(typename Reducer::state)>;

/// Gives the bytes of its state.
template <class Reducer>
struct partial_reducer : Reducer {
  PLAIT_INLINE auto finish(const typename Reducer::state& all) const {
    return copy_bits<state_bytes<Reducer>>(all);
  }
};

template <class Space, class Reducer>
auto reducer_in(const partial_reducer<Reducer>& reducer) {
  const Reducer& whole = reducer;
  return partial_reducer<decltype(reducer_in<Space>(whole))>{reducer_in<Space>(whole)};
}

template <class Reducer>
struct finish_fn {
  Reducer reducer;

  PLAIT_INLINE auto operator()(const state_bytes<Reducer>& all) const {
    return reducer.finish(copy_bits<typename Reducer::state>(all));
  }
};

/// States on the host that wait for those of other ranks.
struct pending_states {
  subgrid ranks;
  std::span<std::byte> bytes;
  std::function<void(std::byte*, const std::byte*)> merge;
};

inline void merge_together(message_key key, std::vector<pending_states> waiting) {
  while (!waiting.empty()) {
    const subgrid ranks = waiting[0].ranks;
    const auto is_due = [&](const pending_states& next) { return next.ranks == ranks; };
    std::vector<pending_states> batch;
    std::ranges::copy_if(waiting, std::back_inserter(batch), is_due);
    std::erase_if(waiting, is_due);
    std::vector<std::byte> all;
    for (const pending_states& next : batch) all.insert(all.end(), next.bytes.begin(), next.bytes.end());
    ranks.all_reduce(key, all, [&](std::byte* own, const std::byte* later) {
      for (const pending_states& next : batch)
        next.merge(std::exchange(own, own + next.bytes.size()),
                   std::exchange(later, later + next.bytes.size()));
    });
    auto merged = all.begin();
    for (const pending_states& next : batch)
      merged = std::ranges::copy_n(merged, std::ssize(next.bytes), next.bytes.begin()).in;
  }
}

/// One reduction, whose input has no other of a distributed array.
template <class Space, class Reduce>
class partial_reduction {
  using reducer = decltype(Reduce::op_type::reducer);
  using bytes = state_bytes<reducer>;
  static constexpr int rank = input_of<Reduce>::rank;

  /// Stencils are fused into a whole reduction, which takes the inner cells and each patch as a piece.
  auto local_stage(const input_of<Reduce>& input) {
    const auto tree = aligned(line_, resolved(line_, input), split_);
    if constexpr (!has_staged<std::remove_const_t<decltype(tree)>>) {
      return partial(split_.own(), on_block(tree, split_));
    } else if constexpr (Reduce::rank > 0) {
      return partial(split_.own(), on_block(in_blocks(line_, split_, tree), split_));
    } else {
      const auto states = line_.executor.template temporary<bytes>(dims<1>{1 + 2 * rank}, "");
      const auto add = [&](const index_box<rank>& box, const auto& cells) {
        const auto slot = remap(states, axis_map<0, 1>{{}, {std::ssize(pieces_)}});
        schedule(line_.executor, slot, partial(box, cells));
      };
      const auto last = last_rounds(line_, split_, tree);
      halo_exchange<Space, rank> halos(line_, split_, last);
      const auto add_inner = [&](const index_box<rank>& box) {
        add(box, remap<true>(on_block(last, split_), box_map(box.first - split_.own().first, box.shape)));
      };
      for (const auto& [box, values] : halos.run(last, false, add_inner)) add(box, values);
      return index_box<1>{{}, {std::ssize(pieces_)}}.of(states);
    }
  }

  template <class Cells>
  auto partial(const index_box<rank>& box, const Cells& cells) {
    pieces_.push_back(box);
    const reduce_op<partial_reducer<reducer>, Reduce::op_type::reduced> op{
        reduce.op.name, {reduce.op.reducer}, reduce.op.axes};
    return make_node<bytes>(op, result_split_.own().shape, cells);
  }

  /// A state with its position in a piece turned into that in the whole.
  template <class State>
  State in_whole(State state, [[maybe_unused]] const index_box<rank>& piece) const {
    if constexpr (wants_position<reducer>) {
      if (state.position == max_index) return state;
      const dims<rank> strides = strides_in_order(split_.shape, reduce.op.axes);
      index_t rest = std::exchange(state.position, 0);
      for (int k = Reduce::op_type::reduced - 1; k >= 0; --k) {
        const int axis = reduce.op.axes[k];
        state.position +=
            (piece.first[axis] + std::exchange(rest, rest / piece.shape[axis]) % piece.shape[axis]) *
            strides[axis];
      }
    }
    return state;
  }

  /// Along the reduced axes. A whole reduction goes to every rank.
  [[nodiscard]] subgrid merging_ranks() const {
    if (Reduce::rank == 0) return subgrid(*split_.ranks);
    std::vector<rank_axis> along;
    for (const int axis : reduce.op.axes) along.push_back(split_.axes[axis].ranks);
    return {*split_.ranks, along};
  }

 public:
  partial_reduction(statement<Space>& line, const Reduce& source)
      : reduce(source),
        line_(line),
        split_(partition_of(nth<0>(source.children))),
        result_split_(partition_of(source)) {}

  /// The first call queues what comes before the reduction itself.
  auto stage() {
    using type = decltype(local_stage(nth<0>(reduce.children)));
    if (!stage_.has_value()) stage_ = local_stage(nth<0>(reduce.children));
    return std::any_cast<type>(stage_);
  }

  /// Takes the values of that stage.
  template <int Rank>
  void offer(const leaf<bytes, Rank, Space>& states, std::vector<pending_states>& waiting) {
    if (std::exchange(is_offered_, true)) return;
    const subgrid ranks = merging_ranks();
    if constexpr (Reduce::rank > 0) {
      states_ = states;
      if (ranks.size() == 1) return;
    }
    const auto merger = reducer_in<host>(reduce.op.reducer);
    using state = typename decltype(merger)::state;
    const auto on_host = contiguous_in<host, Space>(states, lifetime::temporary);
    merged_.assign(product(result_split_.own().shape), copy_bits<bytes>(merger.start()));
    const bytes* next = on_host.data;
    for (const index_box<rank>& piece : pieces_) {
      if (Reduce::rank == 0 && !split_.copies().is_first()) break;
      for (bytes& total : merged_)
        total = copy_bits<bytes>(
            merger.merge(copy_bits<state>(total), in_whole(copy_bits<state>(*next++), piece)));
    }
    const auto merge = [merger, count = merged_.size()](std::byte* own, const std::byte* later) {
      auto* const totals = reinterpret_cast<bytes*>(own);
      std::transform(totals, totals + count, reinterpret_cast<const bytes*>(later), totals,
                     [&](const bytes& a, const bytes& b) {
                       return copy_bits<bytes>(merger.merge(copy_bits<state>(a), copy_bits<state>(b)));
                     });
    };
    waiting.push_back({ranks, std::as_writable_bytes(std::span(merged_)), merge});
  }

  /// A constant, or a distributed array.
  auto result() {
    if constexpr (Reduce::rank == 0) {
      return make_constant(finish_fn{reducer_in<host>(reduce.op.reducer)}(merged_[0]));
    } else {
      const auto finished = [&] {
        if (!merged_.empty())
          states_ = transferred<Space, host>(
              leaf<bytes, Reduce::rank, host>{
                  merged_.data(), states_.shape, row_major_strides(states_.shape), {}},
              lifetime::temporary);
        const auto values =
            make_map(reduce.op.name, finish_fn{reducer_in<Space>(reduce.op.reducer)}, states_.shape, states_);
        return as_blocks(evaluate_to_temporary(line_.executor, values, ""), result_split_);
      };
      if (!result_.has_value()) result_ = finished();
      return std::any_cast<decltype(finished())>(result_);
    }
  }

  const Reduce& reduce;  // NOLINT(misc-non-private-member-variables-in-classes)

 private:
  statement<Space>& line_;
  partition<rank> split_;
  partition<Reduce::rank> result_split_;
  std::vector<index_box<rank>> pieces_;
  std::any stage_;
  bool is_offered_ = false;
  leaf<bytes, Reduce::rank, Space> states_;
  std::vector<bytes> merged_;
  std::any result_;
};

template <class Node>
inline constexpr bool reduces_blocks = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool reduces_blocks<node<T, Rank, Op, Children...>> =
    (reduce_node<node<T, Rank, Op, Children...>> && (is_spread<Children> || ...)) ||
    (reduces_blocks<Children> || ...);

template <class Node>
concept is_innermost_reduction = reduce_node<Node> && reduces_blocks<Node> && !reduces_blocks<input_of<Node>>;

/// Pointers to those in a tree.
template <class Node>
auto innermost_reductions([[maybe_unused]] const Node& source) {
  if constexpr (is_innermost_reduction<Node>) {
    return std::tuple(&source);
  } else if constexpr (reduces_blocks<Node>) {
    return source.children.apply(
        [](const auto&... child) { return std::tuple_cat(innermost_reductions(child)...); });
  } else {
    return std::tuple();
  }
}

template <class Node, class Find>
auto with_results(const Node& source, [[maybe_unused]] const Find& find) {
  if constexpr (is_innermost_reduction<Node>) {
    return find(source).result();
  } else if constexpr (!reduces_blocks<Node>) {
    return source;
  } else if constexpr (is_remap<Node>) {
    return remap(with_results(nth<0>(source.children), find), source.op.map);
  } else {
    return rebuild(source, source.shape, [&](const auto& child) { return with_results(child, find); });
  }
}

/// Holds stages for the planner to see side by side.
struct siblings_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "siblings";
};

/// The tree with its result in place of each reduction of a distributed array.
template <class Space, class Tree>
auto without_reductions([[maybe_unused]] statement<Space>& line, const Tree& tree) {
  if constexpr (!reduces_blocks<Tree>) {
    return tree;
  } else {
    std::deque<std::any> distinct;
    const auto find = [&]<class Reduce>(const Reduce& reduce) -> partial_reduction<Space, Reduce>& {
      using partial = partial_reduction<Space, Reduce>;
      for (std::any& next : distinct) {
        auto* const known = std::any_cast<partial>(&next);
        if (known != nullptr && (&known->reduce == &reduce || same_values(known->reduce, reduce)))
          return *known;
      }
      return distinct.emplace_back().template emplace<partial>(line, reduce);
    };
    const auto merge = [&](const auto*... reduce) {
      (find(*reduce).stage(), ...);
      const auto all =
          without_stages(line.executor, make_node<bool>(siblings_op{}, dims<0>{}, find(*reduce).stage()...));
      std::vector<pending_states> waiting;
      all.children.apply([&](const auto&... states) { (find(*reduce).offer(states, waiting), ...); });
      merge_together(line.key, std::move(waiting));
    };
    std::apply(merge, innermost_reductions(tree));
    return without_reductions(line, with_results(tree, find));
  }
}

}  // namespace plait::detail
