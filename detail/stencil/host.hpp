// A user's function of a window, on the CPU.
#pragma once

#include <plait/detail/stencil/host_tiles.hpp>

namespace plait::detail {

template <class Destination, class Epilogue, window_node Stencil>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                const Stencil& stencil, const saved_borders<Stencil::rank>& borders) {
  using index = dims<Stencil::rank>;
  using out = value_of<Stencil>;
  const host_stencil work(destination, epilogue, stencil, borders);
  work.for_each_tile([&](const host_tile<Stencil::rank>& tile) {
    const auto block = work.cells(tile);
    const index first = tile.origin + stencil.op.halo.shift();
    // Local copies, a stride that the compiler knows, and a function that is inlined let the loop become vector code.
    const auto fill = [&](out* __restrict values, const index& cell, index_t count) __attribute__((flatten)) {
      const auto rule = stencil.op.rule.template in<host>();
      const auto fields = block.fields;
      const index at = first + cell;
      index strides = block.strides;
      strides.back() = 1;
      const index_t centre = inner_product(cell + rule.radius(), strides);
      for (index_t i = 0; i < count; ++i)
        values[i] = apply_at(rule, fields, centre + i, strides, along_row(at, i));
    };
    work.store(tile, fill);
  });
}

}  // namespace plait::detail
