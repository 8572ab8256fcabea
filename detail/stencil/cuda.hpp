// The kernel for a user's function of a window.
//
//     h h h h h h     After the tile is loaded, a thread copies a patch of it into registers: its item
//     h o o o o h     of outputs (o) and their halo (h). The windows point into that patch, so each
//     h o o o o h     offset in the user's function becomes a register, and cells that it never names
//     h h h h h h     are never read.
//
// A window too large for that points into shared memory, with one output an item.
#pragma once

#include <plait/detail/stencil/layout.hpp>
#include <plait/detail/stencil/tile_load.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

template <class Layout, int Width, class T>
__device__ __forceinline__ auto load_patch(const T* corner, const cell_index<Layout::rank>& pitches) {
  constexpr auto packets = in_packets(Layout::patch(), Width);
  constexpr int count = product(packets);
  vec<T, count * Width> patch;
  cell_index<Layout::rank> at{};
  PLAIT_UNROLL
  for (int k = 0; k < count; ++k, advance(at, packets)) {
    const auto loaded = load_aligned<Width>(corner + inner_product(at, pitches) + at.back() * (Width - 1));
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) patch[k * Width + lane] = loaded[lane];
  }
  return patch;
}

/// The cells of a tile that a rule is applied to, and the input's index of cell 0.
template <int Rank>
struct rule_domain {
  cell_range<Rank> computed;
  dims<Rank> origin;
  bool holds_item;
};

/// The rule's values over the item at `cell`, whose first output lies `centre` elements past `fields`.
template <class Out, class Layout, class Rule, class Pointers, int Rank>
__device__ __forceinline__ auto apply_rule(const Rule& rule, const Pointers& fields, int centre,
                                           const cell_index<Rank>& pitches, const rule_domain<Rank>& domain,
                                           const cell_index<Rank>& cell) {
  vec<packet<Out, Layout::lanes>, Layout::rows> values{};
  const auto compute = [&](bool all) {
    PLAIT_UNROLL
    for (int k = 0; k < Layout::rows * Layout::lanes; ++k) {
      const auto step = along_row(down_rows(cell_index<Rank>{}, k / Layout::lanes), k % Layout::lanes);
      // The function may use its index to read the user's own memory,
      // so it never sees a cell that is not there.
      if (!all && !domain.computed.holds(cell + step)) continue;
      values[k / Layout::lanes][k % Layout::lanes] =
          apply_at(rule, fields, centre + inner_product(step, pitches), vec_cast<index_t>(pitches),
                   domain.origin + cell + step);
    }
  };
  if (domain.holds_item) {
    compute(true);
  } else {
    compute(false);
  }
  return values;
}

template <class Out, class Layout, class Pointers, class Rule, int Rank, class... Patches>
__device__ __forceinline__ auto apply_to_patches(const Rule& rule, const rule_domain<Rank>& domain,
                                                 const cell_index<Rank>& cell, Patches... patches) {
  constexpr auto pitches = row_major_strides(Layout::patch());
  return apply_rule<Out, Layout>(rule, Pointers(patches.begin()...), inner_product(Layout::margin(), pitches),
                                 pitches, domain, cell);
}

/// The item at `cell`, which lies `centre` elements into the tile.
template <class Out, class Layout, int Width, class Rule, class Pointers, int Rank, int... K>
__device__ __forceinline__ auto compute_item(const Rule& rule, const Pointers& tile, int centre,
                                             cell_index<Rank> pitches, const rule_domain<Rank>& domain,
                                             const cell_index<Rank>& cell,
                                             std::integer_sequence<int, K...> /*fields*/) {
  pitches.back() = 1;  // known to the compiler
  if constexpr (Layout::in_registers) {
    const int corner = centre - inner_product(Layout::margin(), pitches);
    return apply_to_patches<Out, Layout, Pointers>(
        rule, domain, cell, load_patch<Layout, Width>(field<K>(tile) + corner, pitches)...);
  } else {
    return apply_rule<Out, Layout>(rule, tile, centre, pitches, domain, cell);
  }
}

template <class Ends, class Rule, int Width>
struct window_args {
  Ends ends;
  Rule rule;
  tiling<Width, Rule::rank> tiles;
};

template <class Out, class In, class Ends, class Rule, int Width>
__global__ void __launch_bounds__(tuning::tile_threads)
    window_kernel(const __grid_constant__ window_args<Ends, Rule, Width> args) {
  using layout = window_layout<Rule, In, Width>;
  const auto& tiles = args.tiles;
  const auto bounds = args.ends.bounds_of(tiles, static_cast<int>(blockIdx.x));
  const pointers_to<In> tile = carve<In>(shared_memory(), tiles.cells());

  const auto border = args.ends.template border_of<In>(bounds.origin, tiles.before);
  if (args.ends.borders.is_saving) return save_border(args.ends.input, bounds.origin - tiles.before, border);
  load_tile(args.ends.input, bounds.input_origin - tiles.before, tiles.padded, tile, border);

  for (int number = static_cast<int>(threadIdx.x); number < tiles.item_count;
       number += tuning::tile_threads) {
    const auto cell = tiles.item_at(number);
    if (!bounds.stored.holds(cell)) continue;
    args.ends.store(bounds, cell,
                    compute_item<Out, layout, Width>(
                        args.rule, tile, tiles.offset_of(cell), tiles.pitches,
                        {bounds.computed, bounds.input_origin, bounds.computed.holds(cell, layout::item())},
                        cell, field_indices<In>{}));
  }
}

template <gpu_space Space, class Destination, class Epilogue, window_node Stencil>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Stencil& stencil,
                const saved_borders<Stencil::rank>& borders) {
  using in = value_of<input_of<Stencil>>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, stencil, borders);
  auto rule = stencil.op.rule.template in<Space>();
  const auto tiles = tiles_for<Destination>(stencil);
  launch(space, window_kernel<value_of<Stencil>, in, decltype(ends), decltype(rule), decltype(tiles)::width>,
         tiles.blocks, tuning::tile_threads, borders.is_saving ? 0 : shared_bytes_for<in>(tiles.cells()),
         {ends, rule, tiles});
}

}  // namespace plait::detail
