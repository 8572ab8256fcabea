// The planes that a block keeps in shared memory as it streams along the first of three axes.
#pragma once

#include <plait/detail/stencil/direct/node.hpp>
#include <plait/detail/stencil/planes.hpp>
#include <plait/detail/stencil/tiling.hpp>

#include <span>

namespace plait::detail {

/// The ring of one field's planes, for a tile of outputs and that field's own halo.
struct ring_shape {
  cell_index<3> halo;
  cell_index<3> before;   // the cells in front of a plane's outputs, in whole packets
  cell_index<3> extents;  // of a plane, with rows of whole sectors
  int lead;               // the cells before the first plane that make its outputs begin a sector
  int planes;

  PLAIT_INLINE constexpr ring_shape(const cell_index<3>& outputs, const cell_index<3>& reach, int width,
                                    int ahead)
      : halo(reach),
        before{0, reach[1], round_up(reach[2], width)},
        extents{1, outputs[1] + 2 * reach[1], round_up(before[2] + outputs[2] + reach[2], 2 * width)},
        lead(before[2] % (2 * width)),
        planes(2 * reach[0] + 1 + ahead) {}

  [[nodiscard]] PLAIT_INLINE constexpr int cells() const { return lead + planes * product(extents); }

  /// The cells of a plane that the windows of a column of `outputs` cover, around those that are the column's own.
  [[nodiscard]] PLAIT_INLINE cell_ring<3> covered(const cell_index<3>& outputs, int plane) const {
    const cell_index<3> around{0, halo[1], halo[2]};
    cell_ring<3> cells;
    cells.inner.first = before;
    cells.inner.last = before + cell_index<3>{1, outputs[1], outputs[2]};
    cells.outer.first = cells.inner.first - around;
    cells.outer.last = cells.inner.last + around;
    if (plane < 0 || plane >= outputs[0]) cells.inner.last[0] = 0;
    return cells;
  }
};

/// How an output is cut into columns of planes, a block each.
struct column_tiling {
  cell_index<3> outputs;
  unraveller<int, 3> unravel_block;
  index_t blocks;

  column_tiling(const dims<3>& shape, const dims<3>& column)
      : outputs(vec_cast<int>(column)),
        unravel_block(cover(shape, column)),
        blocks(product(cover(shape, column))) {}

  PLAIT_INLINE dims<3> origin_of(index_t block) const {
    return vec_cast<index_t>(unravel_block(static_cast<int>(block))) * outputs;
  }
};

/// For a kernel that takes up to `Steps` steps in `Budget` bytes. Each step reads a set of rings, and all but the last
/// fill the next set.
template <class Rule, class In, int Steps, int Budget, class Fields = field_indices<In>>
struct streaming_layout;

template <class Rule, class In, int Steps, int Budget, int... K>
struct streaming_layout<Rule, In, Steps, Budget, std::integer_sequence<int, K...>> {
  static constexpr int steps = Steps;

  template <int Field>
  static constexpr int width = register_width<field_t<Field, In>>;

  /// In a single step, the threads share no cell of a field that has no halo.
  template <int Field>
  static constexpr bool has_ring = Steps > 1 || largest(Rule::radius_of(Field)) > 0;
  static constexpr int rings = (int{has_ring<K>} + ...);

  /// What the first step computes around the outputs of a plane. Those are whole packets wide.
  PLAIT_INLINE static constexpr cell_index<3> margin() {
    return {0, (Steps - 1) * Rule::radius()[1], round_up((Steps - 1) * Rule::radius()[2], 2)};
  }

  template <int Field>
  PLAIT_INLINE static constexpr ring_shape ring_for(const tuning::plane_tile& tile) {
    return {cell_index<3>{1, tile.height, tile.width} - margin() - margin(),
            Steps == 1 ? Rule::radius_of(Field) : Rule::radius() + margin(), width<Field>, tile.ahead};
  }

  /// The shared memory that the rings of the first `fields` fields take.
  static constexpr int bytes_with(const tuning::plane_tile& tile, int fields) {
    return ((K < fields && has_ring<K> ? shared_bytes_for<field_t<K, In>>(ring_for<K>(tile).cells()) : 0) +
            ...);
  }

  /// The first tile whose rings fit, or one with no threads.
  static constexpr tuning::plane_tile first_of(std::span<const tuning::plane_tile> tiles) {
    if (largest(Rule::radius()) > tuning::streamed_radius) return {};
    for (const tuning::plane_tile& tile : tiles) {
      if (Steps * bytes_with(tile, sizeof...(K)) <= Budget) return tile;
    }
    return {};
  }

  static constexpr tuning::plane_tile chosen =
      Steps == 1 ? first_of(tuning::plane_tiles) : first_of(tuning::temporal_plane_tiles);
  static constexpr int tile_width = chosen.width;
  static constexpr int tile_height = chosen.height;
  static constexpr int rows = chosen.rows;
  static constexpr int ahead = chosen.ahead;
  static constexpr bool fits = rows > 0;
  static constexpr int threads = fits ? tile_width * tile_height / rows : 0;
  static constexpr int bytes = fits ? bytes_with(chosen, sizeof...(K)) : 0;  // for each step

  template <int Field>
  static constexpr int first_byte = bytes_with(chosen, Field);

  template <int Field>
  PLAIT_INLINE static constexpr ring_shape ring() {
    return ring_for<Field>({tile_width, tile_height, rows, ahead});
  }

  /// The outputs of a column of this length.
  static constexpr dims<3> column(index_t length) {
    return dims<3>{length, tile_height, tile_width} - margin() - margin();
  }

  /// The columns that end soonest, of at most `planes`. Short ones fill the GPU's last wave, but
  /// each begins with some planes of the one before.
  static column_tiling columns(const dims<3>& shape, index_t planes,
                               index_t at_once = tuning::columns_at_once) {
    const index_t overlap = (2 * Steps - 1) * Rule::radius()[0] + ahead;
    const index_t across = greater_of<index_t>(product(cover(shape, column(max_index / 2))), 1);
    const index_t fewest = ceil_div(shape[0], planes);
    index_t least = max_index;
    index_t best = 1;
    for (index_t parts = greater_of<index_t>(fewest, 1);
         parts <= lesser(shape[0], fewest + ceil_div(8 * at_once, across)); ++parts) {
      const index_t length = ceil_div(shape[0], parts);
      const index_t time = ceil_div(across * ceil_div(shape[0], length), at_once) * (length + overlap);
      if (time >= least) continue;
      least = time;
      best = length;
    }
    return {shape, column(best)};
  }
};

/// Where the window does not reach along the first axis, the planes have nothing to share.
template <class Rule>
concept streamed_rule = Rule::rank == 3 && (Rule::radius()[0] > 0);

template <class T>
inline constexpr bool is_copied_in_words = sizeof(T) >= 4;
template <class... Ts>
inline constexpr bool is_copied_in_words<cuda::std::tuple<Ts...>> = (is_copied_in_words<Ts> && ...);

/// A ring waits at each plane for cells that cannot be copied asynchronously. At a radius of 1, whole tiles of those
/// are faster.
template <class Node>
concept streamed_node = window_node<Node> && streamed_rule<rule_of<Node>> &&
                        (largest(rule_of<Node>::radius()) > 1 ||
                         (needs_no_padding<Node>() && is_copied_in_words<value_of<input_of<Node>>>));

/// Rings that take more shared memory than every GPU has are only for stencils that can do without them.
template <streamed_node Stencil>
using streaming_layout_of =
    streaming_layout<rule_of<Stencil>, value_of<input_of<Stencil>>, 1,
                     needs_no_padding<Stencil>() ? tuning::ring_bytes : tuning::least_ring_bytes>;

/// The shared memory that a block may have. A plan that is only explained is that of a GPU with room for any ring.
template <class Executor>
int ring_capacity() {
  if constexpr (Executor::runs) {
    return shared_capacity(typename Executor::space{});
  } else {
    return tuning::temporal_ring_bytes;
  }
}

/// The columns of a stencil that runs in place.
template <class Destination, streamed_node Stencil>
column_tiling tiles_for(const Stencil& stencil) {
  return streaming_layout_of<Stencil>::columns(stencil.shape, tuning::in_place_column_planes);
}

}  // namespace plait::detail
