// How a user's stencil is scheduled: as one kernel, unless the window is too large for a tile.
#pragma once

#include <plait/detail/stencil/channels.hpp>
#include <plait/detail/stencil/host.hpp>
#include <plait/detail/stencil/layout.hpp>
#include <plait/detail/stencil/wide_window.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/cuda.hpp>
#endif

namespace plait::detail {

template <class Executor, class Destination, class Epilogue, window_node Stencil>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Stencil& stencil) {
  using in = value_of<input_of<Stencil>>;
  constexpr auto radius = vec_cast<index_t>(rule_of<Stencil>::radius());
  constexpr index_t least_tile =
      product(along_row(radius + radius + splat<Stencil::rank>(1), 20)) * field_bytes<in>;
  if constexpr (!gpu_space<typename Executor::space> || least_tile <= tuning::tile_bytes) {
    emit_stencil(executor, destination, epilogue, stencil);
  } else {
    const auto& halo = stencil.op.halo;
    const auto padded = evaluate_to_temporary(executor, make_padded(nth<0>(stencil.children), halo),
                                              "a window too large for shared memory");
    emit_safely(executor, destination,
                fill_placeholder(epilogue, make_wide_window<value_of<Stencil>>(stencil.op, padded)));
  }
}

}  // namespace plait::detail
