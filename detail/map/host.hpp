// Elementwise work on the CPU: threads take stretches of the destination and walk them a row at a time.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/shared_parts.hpp>
#include <plait/detail/expr/transposed.hpp>

namespace plait::detail {

/// Evaluates `count` cells of a row.
template <int Width, class Writer, class Reader, int Rank>
void evaluate_cells(const Writer& shared_writer, const Reader& shared_reader, const dims<Rank>& first,
                    index_t count) {
  // Private copies, which the compiler knows that no store can change.
  const auto writer = shared_writer;
  const auto reader = shared_reader;
  for_each_packet<Width>(count, [&](auto lanes, index_t offset) {
    const dims<Rank> at = along_row(first, offset);
    write(writer, at, read<lanes()>(reader, at));
  });
}

template <class Destination, class Source>
void run_kernel(host /*space*/, const Destination& destination, const Source& source) {
  constexpr int rank = Destination::rank;
  constexpr int width = rank == 0 ? 1 : host_width<widest_leaf<Destination, Source>>;
  const dims<rank> shape = destination.shape;
  const index_t size = product(shape);
  const auto writer = make_reader<target<host>>(destination);
  const auto reader = make_root_reader<target<host>>(source);

  if constexpr (may_be_transposed<Source>) {
    if (const int axis = transposed_axis(leaves_of(source)); axis >= 0) {
      // The lines of a transposed operand that one row of a tile touches are still in cache for the next.
      auto tile = splat<rank>(index_t{1});
      tile[axis] = tile.back() = 64;
      const dims<rank> grid = cover(shape, tile);
      const unraveller<index_t, rank> unravel(grid);
      return parallel_for(product(grid), size, [&](index_t task) {
        dims<rank> at = unravel(task) * tile;
        for (const index_t end = lesser(at[axis] + tile[axis], shape[axis]); at[axis] < end; ++at[axis])
          evaluate_cells<width>(writer, reader, at, lesser(shape.back() - at.back(), tile.back()));
      });
    }
  }

  constexpr index_t stretch = index_t{1} << 14;
  const unraveller<index_t, rank> unravel(shape);
  parallel_for(ceil_div(size, stretch), size, [&](index_t task) {
    const index_t end = lesser(size, (task + 1) * stretch);
    for (index_t position = task * stretch; position < end;) {
      const dims<rank> first = unravel(position);
      const index_t count = rank == 0 ? 1 : lesser(shape.back() - first.back(), end - position);
      evaluate_cells<width>(writer, reader, first, count);
      position += count;
    }
  });
}

template <class Destination, class Source>
void run_copy(host space, const Destination& destination, const Source& source) {
  run_kernel(space, destination, source);
}

}  // namespace plait::detail
