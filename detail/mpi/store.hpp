// Evaluating a tree of elementwise functions and stencils, whose arrays have one partition. An `iterate` in it exchanges once for a
// round of steps. All its rounds but the last come first, and the last is a stencil like the others.
#pragma once

#include <plait/detail/mpi/halo.hpp>
#include <plait/detail/stencil/iterate/stage.hpp>

namespace plait::detail {

/// The steps of a round. All ranks find the same.
template <int Rank, class Halo>
index_t steps_per_exchange(const partition<Rank>& split, const Halo& halo) {
  double share = 0;  // of a block, for one step's halo
  index_t widest = 0;
  for (int k = 0; k < Rank; ++k) {
    const index_t radius = split.axes[k].is_split() ? greater_of(halo.before[k], halo.after[k]) : 0;
    share += static_cast<double>(radius * split.axes[k].ranks.count) /
             static_cast<double>(greater_of<index_t>(split.shape[k], 1));
    widest = greater_of(widest, radius);
  }
  if (widest == 0) return max_index;
  return *std::ranges::find_if(tuning::exchange_steps, [&](index_t steps) {
    return static_cast<double>(steps) * share <= tuning::halo_share ||
           steps * widest <= greater_of(tuning::least_halo, widest);
  });
}

template <class Space, class Destination, class Tree>
void store_block(statement<Space>& line, const partition<Tree::rank>& split, const Destination& to,
                 const Tree& tree);

/// The values of such a tree as a distributed array, or a zip of them. One that is that already stays.
template <class Space, class Tree>
auto in_blocks(statement<Space>& line, const partition<Tree::rank>& split, const Tree& tree) {
  if constexpr (std::same_as<Tree, decltype(as_blocks(std::declval<temporary_for<Tree, runner<Space>>>(),
                                                      split))>) {
    return tree;
  } else {
    const auto block = make_temporary<value_of<Tree>>(line.executor, split.own().shape, "");
    store_block(line, split, block, tree);
    return as_blocks(block, split);
  }
}

/// The input of an `iterate`, with no stage in it and its evolving fields in arrays.
template <class State, class Space, class Input>
auto as_state(statement<Space>& line, const partition<Input::rank>& split, const Input& input) {
  if constexpr (has_staged<Input> || !is_tuple<value_of<Input>>) {
    return in_blocks(line, split, input);
  } else {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      const pack<decltype(in_blocks(line, split, field_node<K>(input)))...> fields{
          {in_blocks(line, split, field_node<K>(input))}...};
      return with_state(make_zip("zip", nth<K>(fields)...), input);
    }(field_indices<State>{});
  }
}

/// What is left of an `iterate` after all but its last round. `home` is the block that this will write, if it is free until then.
template <class Space, iterate_node Iterate, class Home>
auto last_round(statement<Space>& line, const partition<Iterate::rank>& split, const Iterate& iterate,
                const Home& home) {
  using state = value_of<Iterate>;
  auto round =
      rebuild(iterate, iterate.shape, [&](const auto& input) { return as_state<state>(line, split, input); });
  auto& [one_step, steps] = round.op.rule;
  auto& input = nth<0>(round.children);
  const index_t most = steps_per_exchange(split, iterate.op.halo);
  const index_t rounds = ceil_div(steps, most);
  if (rounds <= 1 || !split.has_cells()) return round;

  const auto buffer = [&](const dims<Iterate::rank>& shape) {
    return make_temporary<state>(line.executor, shape, "");
  };
  std::optional<decltype(buffer({}))> buffers[2];
  if constexpr (std::same_as<Home, decltype(buffer({}))>) {
    if (!reads_from(home, with_state(buffer({}), on_block(input, split)))) buffers[0] = home;
  }
  // A round of several kernels goes back and forth by itself. With one kernel it could not end where it began.
  const index_t all_steps = std::exchange(steps, most);
  const auto local = on_block(round, split);
  const bool alternates = time_stepper(line.executor, local).kernels_left() == 1;
  for (index_t left = rounds - 1; left > 0; --left) {
    auto& to = buffers[alternates ? left % 2 : 0];
    if (!to) to = buffer(local.shape);
    store_with_halos(line, split, *to, round);
    input = with_state(as_blocks(*to, split), input);
    one_step.step += most;
  }
  steps = all_steps - (rounds - 1) * most;
  return round;
}

/// The tree with only the last round of each `iterate`.
template <class Space, class Node, class Home = std::nullopt_t>
auto last_rounds(statement<Space>& line, const partition<Node::rank>& split, const Node& source,
                 const Home& home = std::nullopt) {
  if constexpr (iterate_node<Node>) {
    return last_round(line, split, source, home);
  } else if constexpr (has_staged<Node>) {
    return rebuild(source, source.shape, [&](const auto& child) { return last_rounds(line, split, child); });
  } else {
    return source;
  }
}

/// `to` is this rank's block of the destination.
template <class Space, class Destination, class Tree>
void store_block(statement<Space>& line, const partition<Tree::rank>& split, const Destination& to,
                 const Tree& tree) {
  if (!split.has_cells()) return;
  if constexpr (has_staged<Tree>) {
    store_with_halos(line, split, to, last_rounds(line, split, tree, to));
  } else {
    schedule(line.executor, to, on_block(tree, split));
  }
}

}  // namespace plait::detail
