// Convolution by overlap-save. The padded input is cut into tiles that overlap by the width of the weights, and each is
// correlated with those around a circle. The first `step` results of a tile are right:
//
//     tile 0    a b c d e f g h              with weights of 3 cells, and a step of 6
//     tile 1                g h i j k l m n
//     results   0 0 0 0 0 0 1 1 1 1 1 1
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/pad.hpp>
#include <plait/detail/expr/remap.hpp>
#include <plait/detail/fft/tuning.hpp>

namespace plait::detail {

template <int Rank>
struct overlapping_tiles {
  dims<Rank> extents{};
  dims<Rank> steps{};
  dims<Rank> counts{};

  /// Each axis takes the power of two that costs least: all the tiles' cells, each of which is dearer in a longer tile.
  overlapping_tiles(const dims<Rank>& outputs, const dims<Rank>& widths) {
    for (int k = 0; k < Rank; ++k) {
      double least = 0;
      for (auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(widths[k]))); bits < 62;
           ++bits) {
        const index_t extent = index_t{1} << bits;
        index_t step = extent - widths[k] + 1;
        if (k + 1 == Rank && step >= 4 && step < outputs[k])
          step -= step % 4;  // so that packets stay aligned
        const index_t count = ceil_div(outputs[k], step);
        const double cost =
            static_cast<double>(count) * static_cast<double>(extent) * (1 + tuning::fft_doubling_cost * bits);
        if (extents[k] < tuning::fft_least_tile || cost < least) {
          least = cost;
          extents[k] = extent;
          steps[k] = step;
          counts[k] = count;
        }
        if (count <= 1) break;
      }
    }
  }

  /// The tiles, along further axes in front.
  template <class Input, class Axis>
  [[nodiscard]] auto cut(const Input& input, const halo_rules<Axis, Rank>& halo) const {
    axis_map<2 * Rank, Rank> map;
    for (int k = 0; k < Rank; ++k) {
      map.walk(k, k, counts[k], steps[k]);
      map.walk(Rank + k, k, extents[k]);
    }
    return remap(
        make_node<value_of<Input>>(pad_op<Axis, Rank>{halo}, counts * steps + extents - steps, input), map);
  }
};

template <class Int, int Rank, class Axis, class Tiles, class Input>
struct untile_reader {
  using T = typename Axis::value_type;
  Tiles tiles;
  Input input;
  vec<divider<Int>, Rank> by_step;
  halo_rules<Axis, Rank> halo;
  bool holds_any;

  [[nodiscard]] PLAIT_INLINE bool is_held(const vec<Int, Rank>& at) const {
    return holds_any && halo.holds_still(vec_cast<index_t>(at));
  }

  template <int Width>
  PLAIT_INLINE packet<T, Width> read(const vec<Int, Rank>& at) const {
    vec<Int, 2 * Rank> from{};
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      from[k] = by_step[k].quotient(at[k]);
      from[Rank + k] = at[k] - from[k] * by_step[k].divisor;
    }
    if constexpr (Width == 1) {
      if (is_held(at))
        return {halo.held_value(vec_cast<index_t>(at), read_one(input, at + vec_cast<Int>(halo.shift())))};
    } else if (from.back() + Width > by_step.back().divisor || is_held(at) ||
               is_held(along_row(at, Width - 1))) {
      packet<T, Width> values;
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) values[lane] = read<1>(along_row(at, lane))[0];
      return values;
    }
    return detail::read<Width>(tiles, from);
  }
};

/// Its children are the tiles' results, and the input, which has the cells that a fixed boundary holds still.
template <class Axis, int Rank>
struct untile_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "fftconvolve";
  static constexpr int shown_operands = 1;
  dims<Rank> steps;
  halo_rules<Axis, Rank> halo;

  template <class Target, class Tiles, class Input>
  auto reader(const dims<Rank>& /*shape*/, const Tiles& tiles, const Input& input) const {
    using index = typename Target::index;
    vec<divider<index>, Rank> by_step{};
    for (int k = 0; k < Rank; ++k) by_step[k] = divider<index>(steps[k]);
    return untile_reader<index, Rank, Axis, decltype(make_reader<Target>(tiles)),
                         decltype(make_reader<Target>(input))>{
        make_reader<Target>(tiles), make_reader<Target>(input), by_step, halo,
        halo.has(edge::fixed) || halo.has(edge::fixed_at)};
  }
};

}  // namespace plait::detail
