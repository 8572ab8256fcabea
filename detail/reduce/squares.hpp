// The reducers that sum squares, which overflow or vanish long before their results do. A thread takes each run of
// cells as it is, at no cost for ordinary data. Only if that run's sum leaves the safe range does it go over the run
// again, with the cells scaled by a power of two.
#pragma once

#include <plait/detail/backend/simd.hpp>
#include <plait/detail/reduce/accumulate.hpp>
#include <plait/detail/reduce/reducers.hpp>

#include <cuda/std/utility>

namespace plait::detail {

/// The real part of conj(a) * b.
template <class T>
PLAIT_INLINE auto real_inner_product(const T& a, const T& b) {
  if constexpr (complex_number<T>) {
    return a.real() * b.real() + a.imag() * b.imag();
  } else {
    return a * b;
  }
}

template <std::floating_point T>
consteval T by_precision(double single, double twice) {
  return static_cast<T>(std::same_as<T, float> ? single : twice);
}

/// 2^44 sums of this size can still be merged.
template <std::floating_point T>
inline constexpr T most_squares = by_precision<T>(0x1p80, 0x1p900);

/// The sum of the lanes that belong to one of `Outputs`: that lane, or all of them.
template <int Outputs, class T, int Width>
PLAIT_INLINE T total_for(int output, const packet<T, Width>& lanes) {
  if constexpr (Outputs == Width) {
    return lanes[output];  // without a copy of them all
  } else {
    return merge_lanes<Outputs>([](const T& a, const T& b) { return a + b; }, lanes, output);
  }
}

/// Blue's Euclidean norm (1978). Its small and large accumulators share a number, since the large outweighs the small.
template <class T>
struct norm_reducer {
  static constexpr bool in_runs = true;
  using real = part_t<T>;

  /// Scaled up by `step`, the least subnormal number has a normal square. Below `least`, squares may have lost digits.
  static constexpr real step = by_precision<real>(0x1p86, 0x1p563);
  static constexpr real least = by_precision<real>(0x1p-90, 0x1p-900);

  struct state {
    real middle;
    real extreme;  // the squares of large cells over `step`, or minus those of small ones times it
  };

  struct add_square {
    template <class Cell, class Scale, class Real, class Bits>
    PLAIT_INLINE void operator()(const Cell& cell, const Scale& scale, Real& squares, Bits& seen) const {
      const Cell scaled = cell * scale;
      squares += real_inner_product(scaled, scaled);
      if constexpr (complex_number<Cell>) {
        seen |= copy_bits<Bits>(cell.real()) | copy_bits<Bits>(cell.imag());
      } else {
        seen |= copy_bits<Bits>(cell);
      }
    }
  };

  template <int Width, int Outputs>
  struct run {
    packet<real, Width> squares{};
    packet<real_bits<real>, Width> seen{};  // all the cells' bits: zeros need no second look
    packet<real, Outputs> scales = splat<Outputs>(real{1});

    PLAIT_INLINE void add(const packet<T, Width>& cells) {
      for_each_lane(add_square{}, cells, cuda::std::as_const(scales), squares, seen);
    }

    PLAIT_INLINE bool rescale() {
      bool is_ordinary = true;
      PLAIT_UNROLL
      for (int k = 0; k < Outputs; ++k) {
        const real total = total_for<Outputs>(k, squares);
        is_ordinary &= total >= least && total <= most_squares<real>;
      }
      if (is_ordinary) return false;

      bool again = false;
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) {
        const real total = total_for<Outputs>(lane % Outputs, squares);
        const bool is_small = total < least && seen[lane] << 1U != 0;
        if (scales[lane % Outputs] != 1 || !(is_small || total > most_squares<real>)) continue;
        scales[lane % Outputs] = is_small ? step : 1 / step;
        again = true;
      }
      return again;
    }

    PLAIT_INLINE void clear() { squares = {}; }

    PLAIT_INLINE state operator[](int k) const {
      const real total = total_for<Outputs>(k, squares);
      return scales[k] == 1 ? state{total, 0} : state{0, scales[k] < 1 ? total : -total};
    }
  };

  PLAIT_INLINE state start() const { return {}; }

  PLAIT_INLINE state merge(const state& a, const state& b) const {
    const real sum = a.extreme + b.extreme;
    const real larger = greater_of(a.extreme, b.extreme);
    return {a.middle + b.middle, larger > 0 ? greater_of(sum, larger) : sum};
  }

  PLAIT_INLINE real finish(const state& all) const {
    constexpr real shrink = 1 / step;
    real squares = all.middle;
    real unit = 1;
    if (all.extreme > 0) {
      squares = all.extreme + all.middle * shrink * shrink;
      unit = step;
    } else if (all.extreme < 0) {
      squares = all.middle == 0 ? -all.extreme : all.middle - all.extreme * shrink * shrink;
      unit = all.middle == 0 ? shrink : 1;
    }
    return rounded_product(std::sqrt(squares), unit);
  }
};

/// Sums the cells' distances from a pivot, and their squares. Unlike Welford's running mean, a pivot need not
/// be exact, so a large mean costs no digits and a cell costs no division. Each merge moves it to the mean.
/// Squares that vanish do no harm, since a variance is their mean and would vanish too.
template <class T>
struct variance_reducer {
  static constexpr bool in_runs = true;
  using real = part_t<T>;
  static constexpr real shrink = by_precision<real>(0x1p-64, 0x1p-512);

  struct state {
    T pivot;
    T sum;
    real squares;
    real count;
    real scale;  // of the cells: 1 or `shrink`
  };

  struct add_distance {
    template <class Cell, class Scale, class Pivot, class Real>
    PLAIT_INLINE void operator()(const Cell& cell, const Scale& scale, const Pivot& pivot, Cell& sum,
                                 Real& squares) const {
      const Cell distance = cell * scale - pivot;
      sum += distance;
      squares += real_inner_product(distance, distance);
    }
  };

  /// An output's pivot is the mean of its first cells.
  template <int Width, int Outputs>
  struct run {
    static constexpr int lanes_each = Width / Outputs;
    packet<T, Outputs> pivots{};
    packet<T, Width> sums{};
    packet<real, Width> squares{};
    packet<real, Outputs> scales = splat<Outputs>(real{1});
    real count = 0;

    PLAIT_INLINE void add(const packet<T, Width>& cells) {
      if (count == 0) {
        packet<T, Width> scaled;
        PLAIT_UNROLL
        for (int lane = 0; lane < Width; ++lane) scaled[lane] = cells[lane] * scales[lane % Outputs];
        PLAIT_UNROLL
        for (int k = 0; k < Outputs; ++k) pivots[k] = total_for<Outputs>(k, scaled) * (real{1} / lanes_each);
      }
      count += lanes_each;
      for_each_lane(add_distance{}, cells, cuda::std::as_const(scales), cuda::std::as_const(pivots), sums,
                    squares);
    }

    /// A large pivot counts too: a merge squares the distance between two.
    PLAIT_INLINE bool rescale() {
      const auto is_safe = [this](int k) {
        return total_for<Outputs>(k, squares) + real_inner_product(pivots[k], pivots[k]) <=
               most_squares<real>;
      };
      bool is_ordinary = true;
      PLAIT_UNROLL
      for (int k = 0; k < Outputs; ++k) is_ordinary &= is_safe(k);
      if (is_ordinary) return false;

      bool again = false;
      PLAIT_UNROLL
      for (int k = 0; k < Outputs; ++k) {
        if (scales[k] != 1 || is_safe(k)) continue;
        scales[k] = shrink;
        again = true;
      }
      return again;
    }

    PLAIT_INLINE void clear() { *this = {.scales = scales}; }

    PLAIT_INLINE state operator[](int k) const {
      return {pivots[k], total_for<Outputs>(k, sums), total_for<Outputs>(k, squares), count, scales[k]};
    }
  };

  PLAIT_INLINE state start() const { return {{}, {}, 0, 0, 1}; }

  PLAIT_INLINE state merge(state a, state b) const {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    if (a.scale != b.scale) {
      a = shrunk(a);
      b = shrunk(b);
    }
    const real count = a.count + b.count;
    const T pivot = a.pivot + (a.sum + b.sum + (b.pivot - a.pivot) * b.count) / count;
    const state x = moved(a, pivot);
    const state y = moved(b, pivot);
    return {pivot, x.sum + y.sum, x.squares + y.squares, count, a.scale};
  }

  PLAIT_INLINE real finish(const state& all) const {
    const real variance = (all.squares - real_inner_product(all.sum, all.sum / all.count)) / all.count;
    if (all.scale == 1) return variance < 0 ? 0 : variance;
    if (!is_finite(variance) && is_finite(all.sum)) return infinity_of<real>();  // but every cell is finite
    return variance < 0 ? 0 : rounded_product(variance * (1 / shrink), 1 / shrink);
  }

 private:
  PLAIT_INLINE static state shrunk(const state& from) {
    const real by = from.scale == 1 ? shrink : 1;
    return {from.pivot * by, from.sum * by, from.squares * by * by, from.count, shrink};
  }

  PLAIT_INLINE static state moved(const state& from, const T& pivot) {
    const T shift = from.pivot - pivot;
    const T sum = from.sum + shift * from.count;
    return {pivot, sum, from.squares + real_inner_product(shift, from.sum + sum), from.count, from.scale};
  }
};

}  // namespace plait::detail
