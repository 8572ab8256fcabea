// The planes that a block keeps in shared memory as it streams along the first of three axes.
#pragma once

#include <plait/detail/backend/planes.hpp>
#include <plait/detail/stencil/direct/node.hpp>
#include <plait/detail/stencil/node.hpp>
#include <plait/detail/stencil/tiling.hpp>

namespace plait::detail {

/// The ring of one field's planes, for a tile of outputs and that field's own halo.
struct ring_shape {
  cell_index<3> halo;
  cell_index<3> before;   // the cells in front of a plane's outputs, in whole packets
  cell_index<3> extents;  // of a plane, with rows of whole sectors
  cell_index<3> pitches;
  int lead;  // the cells before the first plane that make its outputs begin a sector
  int planes;

  PLAIT_INLINE constexpr ring_shape(const cell_index<3>& outputs, const cell_index<3>& reach, int width,
                                    int ahead)
      : halo(reach),
        before{0, reach[1], round_up(reach[2], width)},
        extents{1, outputs[1] + 2 * reach[1], round_up(before[2] + outputs[2] + reach[2], 2 * width)},
        pitches{extents[1] * extents[2], extents[2], 1},
        lead(before[2] % (2 * width)),
        planes(2 * reach[0] + 1 + ahead) {}

  [[nodiscard]] PLAIT_INLINE constexpr int cells() const { return lead + planes * pitches[0]; }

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

/// The columns that end soonest, of at most `longest`, if so many run `at_once`. Short ones fill the GPU's last wave, but
/// each takes `overlap` planes to start.
inline column_tiling quickest_columns(const dims<3>& shape, const dims<3>& longest, index_t overlap,
                                      index_t at_once) {
  const index_t across = greater_of<index_t>(product(part_of<1, 2>(cover(shape, longest))), 1);
  const index_t fewest = ceil_div(shape[0], longest[0]);
  index_t least = max_index;
  dims<3> best{1, longest[1], longest[2]};
  for (index_t parts = greater_of<index_t>(fewest, 1);
       parts <= lesser(shape[0], fewest + ceil_div(8 * at_once, across)); ++parts) {
    const index_t length = ceil_div(shape[0], parts);
    const index_t time = ceil_div(across * ceil_div(shape[0], length), at_once) * (length + overlap);
    if (time >= least) continue;
    least = time;
    best[0] = length;
  }
  return {shape, best};
}

template <class Layout>
column_tiling columns_of(const Layout& layout, const dims<3>& shape, bool is_in_place) {
  const index_t planes = is_in_place ? tuning::in_place_column_planes : layout.column_planes();
  return quickest_columns(shape, {planes, Layout::tile_height, Layout::tile_width},
                          layout.depth() + Layout::ahead, tuning::columns_at_once);
}

/// The rings of a user's function. Only if its windows `MayPointIntoArrays` can it do without some or all of them, so only
/// then may they take more shared memory than every GPU has.
template <class Rule, class In, bool MayPointIntoArrays, class Fields = field_indices<In>>
struct streaming_layout;

template <class Rule, class In, bool MayPointIntoArrays, int... K>
struct streaming_layout<Rule, In, MayPointIntoArrays, std::integer_sequence<int, K...>> {
  using rule = Rule;

  template <int Field>
  static constexpr int width = register_width<field_t<Field, In>>;

  static constexpr int budget = MayPointIntoArrays ? tuning::ring_bytes : tuning::least_ring_bytes;

  /// The threads share no cell of a field that has no halo.
  template <int Field>
  static constexpr bool has_halo = largest(Rule::radius_of(Field)) > 0;

  /// Several deep rings would leave room for only a small tile. Then the first field has one, and the others, of which a
  /// function often reads only the centre, have windows that point into their arrays.
  static constexpr bool has_array_windows = MayPointIntoArrays && has_halo<0> &&
                                            (int{has_halo<K>} + ...) > 2 &&
                                            Rule::radius_of(0)[0] >= tuning::lone_ring_radius;

  template <int Field>
  static constexpr bool has_ring = has_halo<Field> && (Field == 0 || !has_array_windows);
  static constexpr int rings = (int{has_ring<K>} + ...);

  template <int Field>
  PLAIT_INLINE static constexpr ring_shape ring_for(const tuning::plane_tile& tile) {
    return {{1, tile.height, tile.width}, Rule::radius_of(Field), width<Field>, tile.ahead};
  }

  /// The shared memory that the rings of the first `fields` fields take.
  static constexpr int bytes_with(const tuning::plane_tile& tile, int fields) {
    return ((K < fields && has_ring<K> ? shared_bytes_for<field_t<K, In>>(ring_for<K>(tile).cells()) : 0) +
            ...);
  }

  /// The first tile whose rings fit, or one with no threads.
  static constexpr tuning::plane_tile chosen = [] {
    for (const tuning::plane_tile& tile : tuning::plane_tiles) {
      if (largest(Rule::radius()) <= tuning::streamed_radius && bytes_with(tile, sizeof...(K)) <= budget)
        return tile;
    }
    return tuning::plane_tile{};
  }();
  static constexpr int tile_width = chosen.width;
  static constexpr int tile_height = chosen.height;
  static constexpr int rows = chosen.rows;
  static constexpr int ahead = chosen.ahead;
  static constexpr bool fits = rows > 0;
  static constexpr int threads = fits ? tile_width * tile_height / rows : 0;

  static constexpr int bytes() { return bytes_with(chosen, sizeof...(K)); }
  static constexpr int blocks = tuning::ring_blocks(bytes(), sizeof...(K));
  static constexpr int column_planes() { return tuning::column_planes(depth(), blocks); }

  template <int Field>
  static constexpr int first_byte = bytes_with(chosen, Field);

  template <int Field>
  PLAIT_INLINE static constexpr ring_shape ring() {
    constexpr ring_shape shape = ring_for<Field>({tile_width, tile_height, rows, ahead});
    return shape;
  }

  template <int Field>
  PLAIT_INLINE static constexpr ring_shape largest_ring() {
    return ring<Field>();
  }

  /// The radius along the first axis.
  PLAIT_INLINE static constexpr int depth() { return Rule::radius()[0]; }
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

/// Whether a node's kernel on a GPU streams columns of planes.
template <class Node>
inline constexpr bool streams_planes = streamed_node<Node>;

template <streamed_node Stencil>
using streaming_layout_of =
    streaming_layout<rule_of<Stencil>, value_of<input_of<Stencil>>, needs_no_padding<Stencil>()>;

/// The columns of a stencil that runs in place.
template <class Destination, streamed_node Stencil>
column_tiling tiles_for(const Stencil& stencil) {
  return columns_of(streaming_layout_of<Stencil>{}, stencil.shape, true);
}

}  // namespace plait::detail
