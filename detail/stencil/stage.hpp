// How a user's stencil is scheduled: as one kernel. On a GPU that has tiles in shared memory where they fit and pay,
// and otherwise a thread for each few cells.
#pragma once

#include <plait/detail/expr/pad.hpp>
#include <plait/detail/stencil/channels.hpp>
#include <plait/detail/stencil/direct/node.hpp>
#include <plait/detail/stencil/host.hpp>
#include <plait/detail/stencil/layout.hpp>
#include <plait/detail/stencil/streaming/layout.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/cuda.hpp>
#include <plait/detail/stencil/direct/cuda.hpp>
#include <plait/detail/stencil/streaming/cuda.hpp>
#endif

namespace plait::detail {

template <window_node Stencil>
consteval bool tiles_fit() {
  if constexpr (!has_plain_cells<Stencil>) {
    return false;
  } else if constexpr (streamed_node<Stencil>) {
    return streaming_layout_of<Stencil>::fits;
  } else {
    constexpr auto radius = vec_cast<index_t>(rule_of<Stencil>::radius());
    return product(along_row(window_extents(radius, radius), 20)) *
               field_bytes<value_of<input_of<Stencil>>> <=
           tuning::tile_bytes;
  }
}

/// Tiles may waste more where the kernel without them would take a temporary, or find many cells that are not plain.
template <class Executor, class Destination, window_node Stencil>
bool tiles_pay(const Stencil& stencil, bool is_in_place) {
  const auto& halo = stencil.op.halo;
  const bool is_awkward = !is_compact(nth<0>(stencil.children), halo.before) || halo.any(folds);
  const auto wastes_at_most = [&](double waste, const dims<Stencil::rank>& tile) {
    const auto covered =
        along_row(cover(stencil.shape, tile) * tile + halo.before + halo.after, tuning::tile_row_cost);
    return static_cast<double>(product(covered)) <= waste * static_cast<double>(product(stencil.shape));
  };
  if constexpr (streamed_node<Stencil>) {
    using layout = streaming_layout_of<Stencil>;
    if (layout::has_array_windows && (is_in_place || halo.any(folds))) return false;
    return layout::bytes() <= shared_room<Executor>() &&
           (is_awkward || is_in_place || layout::rows >= layout::rings * tuning::rows_for_ring) &&
           wastes_at_most((is_awkward ? 2 : 1) * tuning::streamed_waste,
                          {1, layout::tile_height, layout::tile_width});
  } else {
    const auto tiles = tiles_for<Destination>(stencil);
    // Rows that are not aligned reach a tile a cell at a time, for every field, though a function may read little of most.
    if constexpr (is_zip_of_leaves<input_of<Stencil>>) {
      const index_t pitch = field_node<0>(nth<0>(stencil.children)).strides[Stencil::rank - 2];
      if (!is_awkward && !is_in_place && pitch % decltype(tiles)::width != 0) return false;
    }
    return wastes_at_most((is_awkward || is_in_place ? 2 : 1) * tuning::tile_waste[Stencil::rank > 2],
                          vec_cast<index_t>(tiles.outputs));
  }
}

template <class Executor, class Destination, class Epilogue, window_node Stencil>
void emit_by_cells(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                   const Stencil& stencil) {
  constexpr bool is_padded = !needs_no_padding<Stencil>();
  const auto& halo = stencil.op.halo;
  const auto queue = [&](const auto& input, bool clash) {
    const auto direct = make_stencil<value_of<Stencil>>(
        stencil.op.name, direct_rule<rule_of<Stencil>, is_padded>{stencil.op.rule}, stencil.op.halo, input);
    write_apart_if(clash, executor, destination,
                   [&](const auto& to) { executor.kernel(to, epilogue, direct); });
  };
  if constexpr (is_padded) {
    const auto padded = evaluate_to_temporary(executor, make_padded(nth<0>(stencil.children), halo),
                                              "a window too large for shared memory");
    queue(remap(padded, box_map(halo.before - halo.shift(), halo.shape)), conflicts(destination, epilogue));
  } else {
    queue(nth<0>(stencil.children), overwrites_input(destination, epilogue, stencil));
  }
}

template <class Executor, class Destination, class Epilogue, window_node Stencil>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Stencil& stencil) {
  constexpr bool on_gpu = gpu_space<typename Executor::space>;
  if constexpr (on_gpu && !tiles_fit<Stencil>()) {
    emit_by_cells(executor, destination, epilogue, stencil);
  } else if constexpr (on_gpu && Stencil::rank > 1 &&
                       (needs_no_padding<Stencil>() || streamed_node<Stencil>)) {
    if (tiles_pay<Executor, Destination>(stencil, overwrites_input(destination, epilogue, stencil)))
      return emit_in_tiles(executor, destination, epilogue, stencil);
    emit_by_cells(executor, destination, epilogue, stencil);
  } else {
    emit_stencil(executor, destination, epilogue, stencil);
  }
}

}  // namespace plait::detail
