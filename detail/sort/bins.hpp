// The bin of a value among evenly spaced edges, by NumPy's rule: the edges are a linspace, rounded to the values' type.
#pragma once

#include <plait/detail/expr/generate.hpp>
#include <plait/detail/sort/search.hpp>

namespace plait::detail {

/// It gives an unsigned number, which is past the bins for a value outside them.
template <class T>
class even_bin_fn {
  using real = compute_t<T>;

 public:
  even_bin_fn(double low, double high, index_t bins)
      : edges_(make_linspace<T>(low, high, bins + 1)),
        lowest_(convert<real>(edges_(0))),
        highest_(convert<real>(edges_(bins))) {
    // Each rounding, of an edge or of the estimate, must be worth no more than an eighth of a bin.
    const double width = (high - low) / static_cast<double>(bins);
    const double spacing = std::ldexp(greater_of(std::fabs(low), std::fabs(high)), 1 - limits_of<T>::digits);
    const double subnormal = convert<double>(copy_bits<T>(typename radix_key<T, false>::stored{1}));
    const double least_width = std::max({4 * spacing, 4 * subnormal, double{limits_of<real>::min()}});
    if (width > least_width && width < 1 / limits_of<real>::min() && is_finite(highest_ - lowest_) &&
        bins < index_t{1} << lesser(limits_of<real>::digits - 5, 30))
      bins_per_unit_ = static_cast<real>(1 / width);
  }

  template <class Cell>
  PLAIT_INLINE std::uint64_t operator()(const Cell& cell) const {
    return of_packets(packet<Cell, 1>{cell})[0];
  }

  template <class Cell, int Width>
  PLAIT_INLINE packet<std::uint64_t, Width> of_packets(const packet<Cell, Width>& cells) const {
    packet<std::uint64_t, Width> bins;
    const auto each = [&](const auto& bin_of) {
      PLAIT_UNROLL
      for (int k = 0; k < Width; ++k) bins[k] = bin_of(convert<real>(cells[k]));
    };
    bins_per_unit_ > 0 ? each([&](real x) { return estimated(x); })
                       : each([&](real x) { return searched(x); });
    return bins;
  }

 private:
  [[nodiscard]] PLAIT_INLINE bool is_inside(real x) const {
    return (int{!hides_nan(x)} & int{x >= lowest_} & int{x <= highest_}) != 0;
  }

  /// An estimate finds the nearest edge, and only that one can be on either side of the value.
  [[nodiscard]] PLAIT_INLINE unsigned estimated(real x) const {
    const int bins = static_cast<int>(edges_.last_index);
    const int nearest =
        static_cast<int>(((is_inside(x) ? x : lowest_) - lowest_) * bins_per_unit_ + real{0.5});
    const auto edge = convert<real>(convert<T>(rounded_product<double>(nearest, edges_.step) + edges_.first));
    const int bin = lesser(x < edge ? nearest - 1 : nearest, bins - 1);
    return is_inside(x) ? bin : bins;
  }

  [[nodiscard]] PLAIT_INLINE index_t searched(real x) const {
    if (!is_inside(x)) return edges_.last_index;
    return bin_between{}(x, edges_.last_index + 1, [&](index_t k) { return convert<real>(edges_(k)); });
  }

  linspace_fn<T> edges_;
  real lowest_;
  real highest_;
  real bins_per_unit_ = 0;  // or 0, if the edges must be searched
};

template <class T>
inline constexpr bool takes_packets<even_bin_fn<T>> = true;

}  // namespace plait::detail
