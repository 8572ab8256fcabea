// From a tree with slabs in it to ordinary assignments on each rank, and the messages between them.
//
// Whole reductions become constants. The stencils that are left share one exchange, unless one is an `iterate`. Then one is fused
// with the expression around it, and the others go to temporary slabs. Every rank makes the same calls in the same order.
#pragma once

#include <plait/detail/mpi/fused.hpp>
#include <plait/detail/plan/transfer.hpp>
#include <plait/detail/reduce/stage.hpp>

namespace plait::detail {

template <class Destination, class Source>
concept involves_slabs = has_slab<Destination> || has_slab<Source>;

template <class Executor, class Destination, class Source>
  requires involves_slabs<Destination, Source>
void schedule(Executor& executor, const Destination& destination, const Source& source);

/// Reduces one slab, and gives the bytes of its state.
template <class Reducer>
struct partial_reducer : Reducer {
  using state = typename Reducer::state;
  index_t first_position;

  template <class T>
  PLAIT_INLINE void add(state& so_far, const T& cell, index_t position) const {
    Reducer::add(so_far, cell, first_position + position);
  }
  PLAIT_INLINE auto finish(const state& all) const {
    return copy_bits<vec<std::uint8_t, sizeof(state)>>(all);
  }
};

template <class Space, class Reducer>
auto reducer_in(const partial_reducer<Reducer>& reducer) {
  const Reducer& whole = reducer;
  return partial_reducer<decltype(reducer_in<Space>(whole))>{reducer_in<Space>(whole),
                                                             reducer.first_position};
}

/// This rank's rows of a tree, with a temporary in place of each stencil.
template <class Executor, class Node>
auto without_stencils(Executor& executor, const Node& source, const shared_partition& split) {
  if constexpr (!has_staged<Node>) {
    return own_rows(source, split->own());
  } else if constexpr (has_role<Node, node_role::staged>) {
    auto rows =
        make_temporary<value_of<Node>>(executor, with_extent(source.shape, 0, split->own().size()), "");
    schedule(executor, as_slabs(rows, split), source);
    return rows;
  } else {
    return rebuild(source, with_extent(source.shape, 0, split->own().size()),
                   [&](const auto& child) { return without_stencils(executor, child, split); });
  }
}

/// Every rank merges all the states in the same order, and so gets the same bits.
template <class Executor, class Reduce, class Input>
value_of<Reduce> reduce_over_slabs(Executor& executor, const Reduce& reduce, const Input& input) {
  const shared_partition split = split_of(input);
  const auto reducer = reducer_in<host>(reduce.op.reducer);
  using state = typename decltype(reducer)::state;
  using partial = partial_reducer<decltype(reduce.op.reducer)>;
  using bytes = vec<std::uint8_t, sizeof(state)>;

  state mine = reducer.start();
  const auto add = [&](row_range rows, const auto& cells) {
    if (product(cells.shape) == 0) return;
    const partial part{reduce.op.reducer, product(with_extent(cells.shape, 0, rows.first))};
    const reduce_op<partial, Input::rank> op{reduce.op.name, part, reduce.op.axes};
    bytes made{};
    copy_bytes(leaf<bytes, 0, host>{&made, {}, {}, {}},
               evaluate_to_temporary(executor, make_node<bytes>(op, dims<0>{}, cells), ""));
    mine = reducer.merge(mine, copy_bits<state>(made));
  };
  if (fusable_stencils<Input> <= 0 || product(input.shape) == 0) {
    add(split->own(), without_stencils(executor, input, split));
  } else if constexpr (fusable_stencils<Input> > 0) {
    fused_exchange halos(executor, *split, input);
    const row_range inner = halos.inner_rows();
    add(inner, rows_of<true>(halos.on_slab(input), within(inner, split->own().first)));
    halos.for_each_patch(input, add);
  }
  const auto own = copy_bits<bytes>(mine);
  state all = reducer.start();
  for (const bytes& next : split->ranks->from_each(reduce.op.name, split->key, own))
    all = reducer.merge(all, copy_bits<state>(next));
  return reducer.finish(all);
}

/// The tree with nothing staged left in it but stencils of slabs.
template <class Executor, class Node>
auto resolved(Executor& executor, const Node& source) {
  const auto resolve = [&](const auto& child) { return resolved(executor, child); };
  if constexpr (!has_slab<Node>) {
    return without_stages(executor, source);
  } else if constexpr (slab_node<Node>) {
    return source;
  } else if constexpr (is_spread<Node>) {
    if constexpr (!has_role<Node, node_role::elementwise> && !stencil_node<Node>) not_offered<Node>();
    return rebuild(source, source.shape, resolve);
  } else if constexpr (is_spread<input_of<Node>>) {
    return make_constant(reduce_over_slabs(executor, source, resolve(nth<0>(source.children))));
  } else if constexpr (is_remap<Node>) {
    return remap(resolve(nth<0>(source.children)), source.op.map);
  } else {
    return without_stages(executor, rebuild(source, source.shape, resolve));
  }
}

template <class Executor, class Destination, class Source>
  requires involves_slabs<Destination, Source>
void schedule(Executor& executor, const Destination& destination, const Source& source) {
  refuse_recording("mpi", "work on a distributed array");
  if constexpr (!Executor::runs ||
                ((is_spread<Source> || is_spread<Destination>) && !is_all_slabs<Destination>)) {
    not_offered<Source>();
  } else if constexpr (!is_spread<Destination>) {
    schedule(executor, destination, resolved(executor, source));
  } else {
    const shared_partition split = split_of(source, split_of(destination));
    const auto tree = resolved(executor, source);
    const auto to = own_rows(destination, split->own());
    if constexpr (!has_staged<std::remove_const_t<decltype(tree)>>) {
      schedule(executor, to, own_rows(tree, split->own()));
    } else if (product(destination.shape) > 0) {
      if constexpr (fusable_stencils<std::remove_const_t<decltype(tree)>> > 1) {
        fused_exchange halos(executor, *split, tree);
        if (halos.inner_rows().size() > 0) schedule(executor, to, halos.on_slab(tree));
        halos.for_each_patch(tree, [&](row_range rows, const auto& values) {
          schedule(executor, rows_of(to, within(rows, split->own().first)), values);
        });
      } else {
        const auto& stencil = cut_site(tree);
        const auto epilogue = without_stencils(executor, epilogue_of(tree), split);
        apply_over_slabs(executor, *split, to, epilogue, stencil,
                         without_stencils(executor, nth<0>(stencil.children), split));
      }
    }
  }
}

}  // namespace plait::detail
