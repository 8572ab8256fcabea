// From a tree with distributed arrays in it to ordinary assignments on each rank, and the messages between them:
//
//   reduce.hpp     reductions become constants or distributed arrays, the innermost first
//   resolve.hpp    slices become distributed arrays where they lie, and `take` an ordinary one
//   move.hpp       what lies elsewhere moves to the destination's ranks. An ordinary destination is on all of them
//   store.hpp      the stencils that are left share one exchange of halos
//
// Every rank makes the same calls in the same order.
#pragma once

#include <plait/detail/mpi/reduce.hpp>

namespace plait::detail {

template <class Destination, class Source>
concept involves_blocks = has_blocks<Destination> || has_blocks<Source>;

/// Whether a destination is a distributed array, a slice of one, or a tie of those.
template <class Node>
inline constexpr bool is_all_blocks = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool is_all_blocks<node<T, Rank, Op, Children...>> =
    std::same_as<Op, block_op<Rank>> || (!std::same_as<Op, reshape_op> && (is_all_blocks<Children> && ...));

/// The fields of a tie are written in one pass, so they must lie alike.
template <class Node>
void check_alike(const Node& destination, const partition<Node::rank>& split) {
  if constexpr (block_node<Node>) {
    const auto& own = *destination.op.split;
    if (own.ranks != split.ranks) fail<value_error>("mpi", "the arrays are on different communicators");
    if (!own.is_like(split))
      fail<shape_error>("tie", "the destinations are not split alike: at ", split.cuts(), ", and at ",
                        own.cuts());
  } else {
    destination.children.apply([&](const auto&... field) { (check_alike(field, split), ...); });
  }
}

template <class Space, class Destination, class Source>
void assign_over_ranks(statement<Space>& line, const Destination& destination, const Source& source) {
  const auto resolve = [&](const auto& tree) { return resolved(line, without_reductions(line, tree)); };
  if constexpr (requires { requires scatter_node<Source> && Source::op_type::is_in_place; }) {
    const auto targets = resolve(nth<1>(source.children));
    const auto values = resolve(nth<2>(source.children));
    const auto scatter = make_node<value_of<Source>>(source.op, source.shape, destination, targets, values);
    if constexpr (has_blocks<decltype(resolve(nth<1>(source.children)))> ||
                  has_blocks<decltype(resolve(nth<2>(source.children)))>) {
      not_offered<Source>();
    } else if constexpr (has_blocks<Destination>) {
      update_blocks(line, scatter, resolve);
    } else {
      schedule(line.executor, destination, scatter);
    }
  } else if constexpr (has_blocks<Destination> ? !is_all_blocks<Destination> : is_grid<Source>) {
    not_offered<Source>();
  } else if constexpr (has_blocks<Destination>) {
    const auto blocks = resolved(line, destination);
    const auto split = partition_of(blocks);
    check_alike(blocks, split);
    if constexpr (is_spread<Source>) static_cast<void>(partition_of(source));  // for its errors
    store_block(line, split, on_block(blocks, split), aligned(line, resolve(source), split));
  } else if constexpr (is_spread<Source>) {
    const auto all =
        partition<Source::rank>::whole_on(partition_of(source).ranks, source.shape, idle_axis::all);
    schedule(line.executor, destination, on_block(aligned(line, resolve(source), all), all));
  } else {
    schedule(line.executor, destination, resolve(source));
  }
}

template <class Executor, class Destination, class Source>
  requires involves_blocks<Destination, Source>
void schedule(Executor& /*executor*/, const Destination& destination, const Source& source) {
  if constexpr (!Executor::runs) {
    not_offered<Source>();
  } else {
    require_mpi("mpi");
    statement<typename Executor::space> line;
    line.add_keys(destination);
    line.add_keys(source);
    assign_over_ranks(line, destination, source);
  }
}

}  // namespace plait::detail
