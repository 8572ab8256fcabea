// The tiles of a user's function on a GPU. explain needs these too.
#pragma once

#include <plait/detail/stencil/node.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

/// How a thread covers a window of this rule over cells of type T.
template <class Rule, class T, int Width>
struct window_layout {
  static constexpr int rank = Rule::rank;

  static constexpr bool fits_registers(int row_count) {
    const auto cells = vec_cast<index_t>(down_rows(item_extents<rank, 1, Width>(), row_count - 1));
    return product(cells + Rule::radius() + Rule::radius()) * ceil_div(field_bytes<T>, 4) <=
           tuning::patch_words;
  }

  static constexpr bool in_registers = fits_registers(1);
  static constexpr bool shares_rows =
      fits_registers(4) || (!in_registers && largest(Rule::radius()) <= tuning::shared_rows_radius);
  static constexpr int rows = rank == 1 ? 1 : shares_rows ? 4 : fits_registers(2) ? 2 : 1;
  static constexpr int lanes = in_registers ? Width : 1;

  PLAIT_INLINE static constexpr cell_index<rank> item() { return item_extents<rank, rows, lanes>(); }

  PLAIT_INLINE static constexpr cell_index<rank> margin() {
    cell_index<rank> cells = Rule::radius();
    cells.back() = round_up(cells.back(), Width);
    return cells;
  }

  PLAIT_INLINE static constexpr cell_index<rank> patch() { return margin() + item() + margin(); }
};

template <class Destination, window_node Stencil>
auto tiles_for(const Stencil& stencil) {
  using in = value_of<input_of<Stencil>>;
  constexpr int width = lesser(4, packet_bytes / greater_of(widest_field<in>, widest_leaf<Destination>));
  using tiling_type = tiling<width, Stencil::rank>;
  const auto& halo = stencil.op.halo;
  return tiling_type::choose(stencil.shape, tiling_type::padded_radius(halo.before), halo.after,
                             window_layout<rule_of<Stencil>, in, width>::item(),
                             tuning::tile_bytes / field_bytes<in>);
}

}  // namespace plait::detail
