// The tiles of a correlation on a GPU. A window too large for shared memory is cut into pieces.
#pragma once

#include <plait/detail/stencil/correlate/node.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

inline constexpr int correlate_rows = 4;

template <class T>
inline constexpr int correlate_width = sizeof(T) <= 4 ? 4 : 2;

template <class T, int Rank>
inline constexpr auto correlate_item =
    item_extents<Rank, correlate_rows, correlate_width<T>*(Rank == 1 ? correlate_rows : 1)>();

/// A window, cut into pieces that fit shared memory.
/// Its rows are padded in front to begin with a whole packet.
template <int Rank>
struct window_pieces {
  dims<Rank> front;  // cells before an output's own, with the padding
  dims<Rank> padding;
  dims<Rank> taps;  // with the padding
  packet_grid<1, Rank> piece;
  cell_index<Rank> pitches;  // of a piece
  dims<Rank> counts;
  cell_range<Rank> first_taps;  // taps_from({})

  /// The taps that exist in the piece that begins at `corner`.
  PLAIT_INLINE cell_range<Rank> taps_from(const dims<Rank>& corner) const {
    return {padding - corner, taps - corner, piece.extents};
  }
};

/// The largest piece of `taps`, by halving, that leaves room for a tile as large as itself.
template <int Rank>
dims<Rank> piece_of(dims<Rank> taps, const dims<Rank>& item, index_t width, index_t max_cells) {
  taps.back() = round_up(taps.back(), width);
  const auto footprint = [&] {
    double cells = 1;
    for (int k = 0; k < Rank; ++k)
      cells *= static_cast<double>(item[k] + 2 * taps[k] - (k < Rank - 1 ? 2 : 0));
    return cells;
  };
  while (footprint() > static_cast<double>(max_cells)) {
    int longest = 0;
    for (int k = 1; k < Rank; ++k) longest = taps[k] / item[k] > taps[longest] / item[longest] ? k : longest;
    taps[longest] = round_up<index_t>(ceil_div<index_t>(taps[longest], 2), longest == Rank - 1 ? width : 1);
  }
  return taps;
}

template <class Axis, int Rank>
window_pieces<Rank> pieces_of(const halo_rules<Axis, Rank>& halo) {
  using T = typename Axis::value_type;
  dims<Rank> front = halo.before;
  front.back() = round_up<index_t>(front.back(), correlate_width<T>);
  const dims<Rank> padding = front - halo.before;
  const dims<Rank> taps = window_extents(front, halo.after);
  const dims<Rank> piece = piece_of(taps, vec_cast<index_t>(correlate_item<T, Rank>), correlate_width<T>,
                                    tuning::correlate_bytes / sizeof(T));
  return {front,
          padding,
          taps,
          packet_grid<1, Rank>(piece),
          vec_cast<int>(row_major_strides(piece)),
          cover(taps, piece),
          {padding, taps, vec_cast<int>(piece)}};
}

template <gpu_space Space, correlate_node Correlate>
bool loads_tile_once(Space /*space*/, const Correlate& correlate) {
  return product(pieces_of(correlate.op.halo).counts) == 1;
}

template <class Destination, correlate_node Correlate>
auto tiles_for(const Correlate& correlate) {
  using T = value_of<Correlate>;
  constexpr int rank = Correlate::rank;
  using tiling_type = tiling<correlate_width<T>, rank>;
  const auto window = pieces_of(correlate.op.halo);
  dims<rank> back = vec_cast<index_t>(window.piece.extents - splat<rank>(1));
  back.back() = lesser(back.back(), window.taps.back() - 1);
  const dims<rank> slack = along_row(dims<rank>{}, window.front.back() % tiling_type::sector);
  if (widest_leaf<input_of<Correlate>> < 4) {
    return tiling_type::choose(correlate.shape, slack, back, correlate_item<T, rank>,
                               tuning::narrow_correlate_bytes / sizeof(T), tuning::narrow_correlate_packets);
  }
  return tiling_type::choose(correlate.shape, slack, back, correlate_item<T, rank>,
                             tuning::correlate_bytes / sizeof(T));
}

}  // namespace plait::detail
