// Elementwise work on the CPU: threads take stretches of the destination and walk them a row at a time.
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/node.hpp>
#include <plait/detail/host/parallel.hpp>

namespace plait::detail {

/// A cache line of the widest element: enough to hide the cost of finding a packet,
/// and few enough for registers.
template <int Widest>
inline constexpr int host_width = lesser(64 / Widest, 32);

/// Calls `body(width, offset)` for the packets that cover `count` cells, and then for the cells left over.
template <int Width, class Body>
inline void for_each_packet(index_t count, const Body& body) {
  index_t done = 0;
  for (; done + Width <= count; done += Width) body(std::integral_constant<int, Width>{}, done);
  for (; done < count; ++done) body(std::integral_constant<int, 1>{}, done);
}

template <int Rank>
dims<Rank> at_column(dims<Rank> at, index_t offset) {
  at.back() += offset;
  return at;
}

template <class Destination, class Source>
void run_kernel(host /*space*/, const Destination& destination, const Source& source) {
  constexpr int rank = Destination::rank;
  constexpr int width = rank == 0 ? 1 : host_width<widest_leaf<Destination, Source>>;
  constexpr index_t stretch = index_t{1} << 14;
  const dims<rank> shape = destination.shape;
  const index_t size = product(shape);
  const unraveller<index_t, rank> unravel(shape);
  const auto shared_writer = make_reader<target<host>>(destination);
  const auto shared_reader = make_reader<target<host>>(source);

  parallel_for(ceil_div(size, stretch), size, [&](index_t task) {
    // Private copies, which the compiler knows that no store can change.
    const auto writer = shared_writer;
    const auto reader = shared_reader;
    const index_t end = lesser(size, (task + 1) * stretch);
    for (index_t position = task * stretch; position < end;) {
      const dims<rank> first = unravel(position);
      const index_t count = rank == 0 ? 1 : lesser(shape.back() - first.back(), end - position);
      for_each_packet<width>(count, [&](auto lanes, index_t offset) {
        const dims<rank> at = at_column(first, offset);
        write(writer, at, read<lanes()>(reader, at));
      });
      position += count;
    }
  });
}

}  // namespace plait::detail
