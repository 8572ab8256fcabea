// Weighted sums on the CPU.
#pragma once

#include <plait/detail/stencil/correlate/node.hpp>
#include <plait/detail/stencil/host_taps.hpp>
#include <plait/detail/stencil/host_tiles.hpp>
#include <vector>

namespace plait::detail {

template <class Destination, class Epilogue, correlate_node Correlate>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                const Correlate& correlate, const saved_borders<Correlate::rank>& borders) {
  using T = value_of<Correlate>;
  using index = dims<Correlate::rank>;
  const auto& weights = nth<1>(correlate.children);
  const auto reader = make_reader<target<host>>(weights);

  const host_stencil work(destination, epilogue, correlate, borders);
  work.for_each_tile([&](const host_tile<Correlate::rank>& tile) {
    const auto block = work.cells(tile);
    std::vector<weighted_tap<T>> taps;
    for (index at{}; at[0] < weights.shape[0]; advance(at, weights.shape)) {
      taps.push_back({inner_product(at, block.strides), read_one(reader, at)});
    }
    work.store(tile, [&](T* sums, const index& cell, index_t count) {
      sum_taps(sums, block.fields + inner_product(cell, block.strides), count,
               std::span(std::as_const(taps)));
    });
  });
}

}  // namespace plait::detail
