// The executor that carries a plan out as it is made.
//
// The planner speaks to an executor through these calls, and explain has one that only takes notes:
//   temporary<T>(shape, reason)                a leaf that lives until the kernels that use it are queued
//   step(how, run, destination, sources...)    one kernel, which `run(space)` queues. It computes an
//                                              (expression), or an (epilogue, staged node)
//   kernel(destination, sources...)            a step whose kernel needs to be told no more than that
//   queue(text, run, written, read[, bytes])   a step that describes itself, as `text(name)`; `name(tree)` is that of a tree
#pragma once

#include <plait/detail/map/host.hpp>

#ifdef __CUDACC__
#include <plait/detail/map/cuda.hpp>
#endif

namespace plait::detail {

inline void order_leaves(regions leaves, access use) {
  for (const region& part : leaves) {
    if (part.owner != nullptr) part.owner->order(use);
  }
}

template <class Space>
struct runner {
  using space = Space;
  static constexpr bool runs = true;

  template <class T, int Rank>
  leaf<T, Rank, Space> temporary(const dims<Rank>& shape, const char* /*reason*/) {
    return allocate_leaf<T, Space>(shape, lifetime::temporary);
  }

  template <class Destination, class... Sources>
  void kernel(const Destination& destination, const Sources&... sources) {
    step("", [&](Space where) { run_kernel(where, destination, sources...); }, destination, sources...);
  }

  template <class Run, class Destination, class... Sources>
  void step(std::string_view /*how*/, const Run& run, const Destination& destination,
            const Sources&... sources) {
    queue(nullptr, run, leaves_of(destination), leaves_of(sources...));
  }

  template <class Text, class Run>
  void queue(const Text& /*text*/, const Run& run, regions written, regions read, index_t /*bytes*/ = 0) {
#ifndef __CUDACC__
    static_assert(!std::same_as<Space, device>,
                  "plait: device expressions are evaluated in files that nvcc compiles");
#endif
    order_leaves(read, access::read);
    order_leaves(written, access::write);
    run(Space{});
  }
};

}  // namespace plait::detail
