// A user's function of a window, on the CPU.
#pragma once

#include <plait/detail/host/tile.hpp>

namespace plait::detail {

template <class Destination, class Outer, window_node Stencil>
void run_kernel(host /*space*/, const Destination& destination, const Outer& outer, const Stencil& stencil) {
  using index = dims<Stencil::rank>;
  const host_stencil work(destination, outer, stencil);
  work.for_each_tile([&](const host_tile<Stencil::rank>& tile) {
    const auto block = work.cells(tile);
    const index first = tile.origin + stencil.op.reach.shift();
    work.store(tile, [rule = stencil.op.rule.template in<host>(), fields = block.fields, pitches = block.strides, first](
                         auto lanes, const index& cell) {
      index strides = pitches;
      strides.back() = 1;  // known to the compiler, so that the lanes become one vector
      const index_t centre = inner_product(cell + rule.radius(), strides);
      packet<value_of<Stencil>, lanes()> values;
      for (int lane = 0; lane < lanes(); ++lane) values[lane] = rule(fields, centre + lane, strides, along_row(first + cell, lane));
      return values;
    });
  });
}

}  // namespace plait::detail
