// The time levels that a block keeps as it streams along the first of three axes, and where they are worth keeping.
#pragma once

#include <plait/detail/stencil/streaming/layout.hpp>

#include <algorithm>

namespace plait::detail {

/// What a thread needs only once for each plane. In registers it would be spilled, and then wait behind the plane's loads.
/// With floats, one word more would halve an H100's L1 cache, which shares their memory, and cost a tenth of the speed.
template <class In>
struct level_notes {
  In beside;           // stands for its cells that are not loaded
  In changed_by;       // the values of the `changes`
  vec<int, 2> top;     // the row of its first cell, and a column of the array that is its own if it can be
  std::int16_t image;  // the one that it renews, or -1
  vec<std::int16_t, field_count<In>> original;
  vec<change, field_count<In>> changes;  // from the original to the image
  std::uint8_t loaded;                   // these have a bit for each of its cells
  std::uint8_t wrapped;
  std::uint8_t filled;
  std::uint8_t stored;
};

/// The notes of neighbouring threads lie in different banks.
template <class In>
inline constexpr int notes_pitch =
    (sizeof(level_notes<In>) / alignof(level_notes<In>) | 1) * alignof(level_notes<In>);

template <class Rule, class In, class Fields = field_indices<In>>
struct level_layout {
  static constexpr bool possible() { return false; }
};

template <streamed_rule Rule, class In, int... K>
  requires(largest(Rule::radius()) == 1)
struct level_layout<Rule, In, std::integer_sequence<int, K...>> {
  /// A field that has no halo stays in registers.
  template <int Field>
  static constexpr bool is_shared = largest(Rule::radius_of(Field)) > 0;

  static constexpr int threads_of(const tuning::level_tile& tile) {
    return (tile.width + 2 * tile.steps) * tile.groups;
  }

  /// The first and last threads read one cell beyond a plane.
  static constexpr int plane_cells_of(const tuning::level_tile& tile) {
    return threads_of(tile) * tile.rows + 2;
  }

  /// The shared memory that the notes and the first `fields` fields take.
  static constexpr int bytes_with(const tuning::level_tile& tile, int fields) {
    const int cells = 3 * tile.steps * plane_cells_of(tile);
    return round_up(threads_of(tile) * notes_pitch<In>, packet_bytes) +
           ((K < fields && is_shared<K> ? shared_bytes_for<field_t<K, In>>(cells) : 0) + ...);
  }

  /// The first tile that fits, or one with no threads.
  static constexpr tuning::level_tile chosen = [] {
    for (const tuning::level_tile& tile : tuning::level_tiles) {
      const int words = ((register_words<field_t<K, In>> * ((is_shared<K> ? 2 : 1) * tile.steps + 3)) + ...);
      if (words * tile.rows <= tuning::level_words && bytes_with(tile, sizeof...(K)) <= tuning::ring_bytes)
        return tile;
    }
    return tuning::level_tile{};
  }();

  static constexpr int steps = chosen.steps;
  static constexpr int rows = chosen.rows;
  static constexpr int width = chosen.width + 2 * steps;
  static constexpr int height = chosen.groups * rows;
  static constexpr int threads = threads_of(chosen);
  static constexpr int plane_cells = plane_cells_of(chosen);
  static constexpr int bytes = bytes_with(chosen, sizeof...(K));

  template <int Field>
  static constexpr int first_byte = bytes_with(chosen, Field);

  static constexpr bool possible() { return steps > 0; }

  /// The outputs of a column of this length.
  static constexpr dims<3> column(index_t length) { return {length, height - 2 * steps, width - 2 * steps}; }

  /// The steps that each kernel should take, or 0 if others would be faster. The kernel counts on a margin that is
  /// shorter than the array, and on indices that fit 32 bits.
  static int best_steps(const dims<3>& shape, index_t wanted, int shared_bytes) {
    if (wanted < steps - 1 || bytes > shared_bytes || product(shape) < tuning::level_grid_cells ||
        std::ranges::min(shape) < steps || largest(shape) > INT32_MAX / 2)
      return 0;
    const index_t planes = product(cover(shape, column(shape[0]))) * (shape[0] + 2 * steps);
    const auto cells = static_cast<double>(planes * height * width);
    return cells <= tuning::level_waste * static_cast<double>(product(shape)) ? steps : 0;
  }
};

}  // namespace plait::detail
