// The median of a window, as a stencil's function.
#pragma once

#include <plait/detail/sort/network.hpp>
#include <plait/detail/stencil/box/rule.hpp>
#include <plait/detail/stencil/tuning.hpp>
#include <plait/detail/stencil/window.hpp>

namespace plait::detail {

/// An unsigned integer that is ordered as the values are.
template <class T>
PLAIT_INLINE auto order_key(T value) {
  using key = unsigned_of_size<sizeof(T)>;
  constexpr key sign = key{1} << (8 * sizeof(T) - 1);
  const auto bits = copy_bits<key>(value);
  return static_cast<key>(std::is_unsigned_v<T>                    ? bits
                          : std::floating_point<T> && bits >= sign ? ~bits
                                                                   : bits ^ sign);
}

template <class T, int... Radius>
struct median_fn {
  using cells = window<T, Radius...>;
  using value = compute_t<T>;
  static constexpr int rank = sizeof...(Radius);

  PLAIT_INLINE T operator()(const cells& u) const {
    if constexpr (cells::size > tuning::median_network_cells) {
      return convert<T>(by_bisection(u));
    } else {
      // Each run has one index along the row.
      constexpr int row = 2 * vec<int, rank>{Radius...}.back() + 1;
      constexpr int run = cells::size / row;
      const auto all = u.to_array();
      vec<value, cells::size> columns;
      PLAIT_UNROLL
      for (int k = 0; k < cells::size; ++k) columns[k % row * run + k / row] = convert<value>(all[k]);
      return convert<T>(sorted_by_runs<run>(columns)[cells::size / 2]);
    }
  }

 private:
  template <class Visit>
  PLAIT_INLINE static void for_each_cell(const cells& u, const Visit& visit) {
    constexpr vec<int, rank> radius{Radius...};
    constexpr vec<int, rank> widths{(2 * Radius + 1)...};
    vec<int, rank> at{};
    PLAIT_NO_UNROLL
    for (int rows = cells::size / widths.back(); rows > 0;
         --rows, advance(at, along_row(widths, 1 - widths.back()))) {
      for (int k = 0; k < widths.back(); ++k) {
        const vec<int, rank> offset = along_row(at, k) - radius;
        [&]<int... K>(std::integer_sequence<int, K...>) {
          visit(convert<value, T>(u(offset[K]...)));
        }(std::make_integer_sequence<int, rank>{});
      }
    }
  }

  /// Torben's method: each pass counts the cells up to the middle of a range, which then shrinks to the cells on one side. The
  /// middle is that of the keys, so there are no more passes than bits.
  PLAIT_INLINE static value by_bisection(const cells& u) {
    value low = least_rule::identity<value>();
    value high = greatest_rule::identity<value>();
    for_each_cell(u, [&](value cell) {
      low = least_rule{}(low, cell);
      high = greatest_rule{}(high, cell);
    });
    while (!is_nan(low) && low < high) {
      const auto middle = order_key(low) + (order_key(high) - order_key(low)) / 2;
      value below = low;
      value above = high;
      int count = 0;
      for_each_cell(u, [&](value cell) {
        const bool is_below = order_key(cell) <= middle;
        count += is_below ? 1 : 0;
        below = is_below && cell > below ? cell : below;
        above = !is_below && cell < above ? cell : above;
      });
      (count > cells::size / 2 ? high : low) = count > cells::size / 2 ? below : above;
    }
    return low;
  }
};

}  // namespace plait::detail
