// The loops that work in host space is made of.
#pragma once

#include <plait/detail/backend/threads.hpp>
#include <plait/detail/core/shape.hpp>
#include <plait/detail/core/space.hpp>
#include <type_traits>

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

/// Calls `body(k)` for each of `count` items of `cells` cells, in tasks of a useful size.
template <class Body>
void for_each_item(index_t count, index_t cells, const Body& body) {
  if (count == 0) return;
  const index_t per_task = ceil_div(index_t{1} << 15, greater_of<index_t>(cells, 1));
  parallel_for(ceil_div(count, per_task), count * lesser(cells, max_index / count), [&](index_t task) {
    for (index_t k = task * per_task; k < lesser((task + 1) * per_task, count); ++k) body(k);
  });
}

/// The same for a body that a GPU can run too.
template <class Body>
void run_items(host /*space*/, index_t count, index_t cells, const Body& body) {
  for_each_item(count, cells, body);
}

}  // namespace plait::detail
