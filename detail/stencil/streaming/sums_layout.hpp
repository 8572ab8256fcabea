// The ring of a correlation or a box sum in three dimensions, whose window is known only at run time.
#pragma once

#include <plait/detail/stencil/streaming/layout.hpp>

namespace plait::detail {

/// The rule of such a sum. A correlation has its weights as a second child.
template <class Rule>
struct streamed_sum_rule {
  Rule streamed_sum;
};

template <class Node>
concept streamed_sum_node = requires(rule_of<Node> rule) { rule.streamed_sum; };

template <streamed_sum_node Sum>
inline constexpr bool streams_planes<Sum> = true;

template <class T>
struct sum_layout {
  using rule = void;  // no function of a window reads the ring
  static constexpr tuning::plane_tile tile = tuning::sum_tile(sizeof(T));
  static constexpr int tile_width = tile.width;
  static constexpr int tile_height = tile.height;
  static constexpr int rows = tile.rows;
  static constexpr int ahead = tile.ahead;
  static constexpr int threads = tile_width * tile_height / rows;
  template <int>
  static constexpr int width = register_width<T>;
  template <int>
  static constexpr bool has_ring = true;
  template <int>
  static constexpr int first_byte = 0;

  cell_index<3> radius;

  template <int>
  PLAIT_INLINE static constexpr ring_shape largest_ring() {
    return sum_layout{{0, tuning::sum_radius, tuning::sum_radius}}.template ring<0>();
  }

  /// All rings have rows of one length, which the compiler then knows.
  template <int>
  [[nodiscard]] PLAIT_INLINE constexpr ring_shape ring() const {
    ring_shape shape({1, tile_height, tile_width}, {radius[0], radius[1], tuning::sum_radius}, width<0>,
                     ahead);
    shape.halo = radius;
    return shape;
  }

  [[nodiscard]] PLAIT_INLINE int depth() const { return radius[0]; }
  [[nodiscard]] int column_planes() const { return tuning::sum_column_planes(depth()); }

  /// The weights follow the ring.
  [[nodiscard]] PLAIT_INLINE int first_weight() const { return round_up(ring<0>().cells(), packet_bytes); }
  [[nodiscard]] int bytes() const {
    const cell_index<3> taps = window_extents(radius, radius);
    return shared_bytes_for<T>(first_weight() + taps[0] * taps[2] * round_up(taps[1], width<0>));
  }
};

template <class Destination, streamed_sum_node Sum>
column_tiling tiles_for(const Sum& sum) {
  return columns_of(sum_layout<value_of<Sum>>{vec_cast<int>(sum.op.halo.before)}, sum.shape, true);
}

}  // namespace plait::detail
