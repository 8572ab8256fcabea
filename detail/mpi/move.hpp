// From one partition to another: for slices that lie on other ranks than they are needed on, and for scatter and gather.
#pragma once

#include <plait/detail/mpi/exchange.hpp>
#include <plait/detail/mpi/node.hpp>
#include <plait/detail/plan/transfer.hpp>

namespace plait::detail {

/// Lists what it takes to fill the first copy of each block of `to`. Of several copies of a cell, the one in line with that sends.
template <class T, int Rank, class Space>
void list_moves(exchange<Space, Rank>& moves, const partition<Rank>& to, const leaf<T, Rank, Space>& written,
                const partition<Rank>& from, const leaf<T, Rank, Space>& read) {
  const int self = from.ranks->rank();
  const index_box<Rank> held = from.own();
  const index_box<Rank> wanted = to.own();
  if (to.has_cells() && to.copies().is_first()) {
    from.for_each_owner(wanted, [&](const vec<int, Rank>& coordinates) {
      const int peer = from.rank_at(coordinates, self);
      const index_box<Rank> part = wanted.clipped_to(from.block_of(peer));
      peer == self ? moves.copy(part.of(written, wanted.first), part.of(read, held.first))
                   : moves.receive(part.of(written, wanted.first), peer);
    });
  }
  if (!from.has_cells()) return;
  to.for_each_owner(held, [&](const vec<int, Rank>& coordinates) {
    const int peer = to.rank_at(coordinates, 0);
    if (peer != self && from.rank_at({}, peer) == from.rank_at({}, self))
      moves.send(held.clipped_to(to.block_of(peer)).of(read, held.first), peer);
  });
}

/// Calls `change(bytes)` on the host for some contiguous cells.
template <class T, int Rank, class Space, class Change>
void change_on_host(const leaf<T, Rank, Space>& cells, const Change& change) {
  const auto on_host = contiguous_in<host, Space>(cells, lifetime::temporary);
  change(std::as_writable_bytes(std::span(on_host.data, product(cells.shape))));
  if constexpr (!std::same_as<Space, host>) copy_bytes(cells, on_host);
}

/// From the first copy of each block to the others.
template <class Block>
void fill_copies(message_key key, const partition<Block::rank>& split, const Block& cells) {
  if (const subgrid copies = split.copies(); copies.size() > 1 && split.has_cells())
    change_on_host(cells, [&](std::span<std::byte> bytes) { copies.broadcast(key, bytes); });
}

/// A distributed array with its cells where `target` has them. Those of two arrays must be there already: moving them all would
/// be a surprise.
template <class Space, block_node Block>
Block moved(statement<Space>& line, const Block& source, const partition<Block::rank>& target) {
  constexpr int rank = Block::rank;
  partition<rank> from = *source.op.split;
  if (from.ranks != target.ranks) fail<value_error>("mpi", "the arrays are on different communicators");
  if (from.is_like(target)) return source;
  if (!from.is_derived && !target.is_derived)
    fail<shape_error>("mpi", "one array is split at ", target.cuts(), ", and another at ", from.cuts());

  // A cell that is broadcast travels once.
  partition<rank> to = target;
  for (int k = 0; k < rank; ++k) {
    if (!has_bit(source.op.broadcast_axes, k)) continue;
    from = from.collapsed(k);
    to = to.collapsed(k);
  }
  auto cells = index_box<rank>{{}, from.own().shape}.of(nth<0>(source.children));
  if (!from.is_like(to)) {
    const auto held =
        std::exchange(cells, line.executor.template temporary<value_of<Block>>(to.own().shape, ""));
    exchange<Space, rank> moves(*to.ranks, line.key);
    list_moves(moves, to, cells, from, held);
    moves.reserve(false);
    moves.run();
    fill_copies(line.key, to, cells);
  }
  return as_blocks(broadcast(cells, target.own().shape), target);
}

/// The same for each in a tree of elementwise functions and stencils.
template <class Space, class Node>
Node aligned(statement<Space>& line, const Node& source, const partition<Node::rank>& target) {
  if constexpr (block_node<Node>) {
    return moved(line, source, target);
  } else if constexpr (is_spread<Node>) {
    return rebuild(source, source.shape, [&](const auto& child) { return aligned(line, child, target); });
  } else {
    return source;
  }
}

/// The root's `shape`. All ranks throw value_error unless they name the same root, and it exists.
template <int Rank>
dims<Rank> agree_on_root(const char* operation, const block_op<Rank>& array, int root, dims<Rank> shape) {
  require_mpi(operation);
  const group& ranks = *array.split->ranks;
  const subgrid all(ranks);
  const index_t least = -all.greatest(array.key, -index_t{root});
  const index_t most = all.greatest(array.key, root);
  if (least != most) fail<value_error>(operation, "the ranks name roots ", least, " and ", most);
  if (root < 0 || root >= ranks.size())
    fail<value_error>(operation, "there is no rank ", root, " among ", ranks.size());
  if (ranks.rank() != root) shape = {};
  all.overlay(array.key, std::as_writable_bytes(std::span(shape)));
  return shape;
}

/// Between an array and the whole of it on `root`, which `make_whole()` gives there. `use` says whether that is read or written.
template <block_node Block, class MakeWhole>
auto move_whole(const char* operation, const Block& array, int root, access use,
                const MakeWhole& make_whole) {
  const partition<Block::rank>& split = *array.op.split;
  const auto on_root = partition<Block::rank>::whole_on(split.ranks, split.shape, root);
  const auto& block = nth<0>(array.children);
  input_of<Block> whole;
  exchange<typename Block::space, Block::rank> moves(*split.ranks, array.op.key);
  together(operation, *split.ranks, array.op.key, [&] {
    if (split.ranks->rank() == root) whole = make_whole();
    use == access::read ? list_moves(moves, split, block, on_root, whole)
                        : list_moves(moves, on_root, whole, split, block);
    moves.reserve(false);
  });
  moves.run();
  if (use == access::read) fill_copies(array.op.key, split, block);
  return whole;
}

}  // namespace plait::detail
