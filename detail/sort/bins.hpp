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

  /// An estimate finds the nearest edge, and only that one can be on either side of the value.
  template <class Cell>
  PLAIT_INLINE std::uint64_t operator()(const Cell& cell) const {
    const auto x = convert<real>(cell);
    const index_t bins = edges_.last_index;
    if (hides_nan(x) || !(x >= lowest_ && x <= highest_)) return bins;
    if (bins_per_unit_ == 0) [[unlikely]]
      return bin_between{}(x, bins + 1, [&](index_t k) { return convert<real>(edges_(k)); });
    const int nearest = static_cast<int>((x - lowest_) * bins_per_unit_ + real{0.5});
    const auto edge = convert<real>(convert<T>(rounded_product<double>(nearest, edges_.step) + edges_.first));
    return static_cast<unsigned>(lesser(x < edge ? nearest - 1 : nearest, static_cast<int>(bins) - 1));
  }

 private:
  linspace_fn<T> edges_;
  real lowest_;
  real highest_;
  real bins_per_unit_ = 0;  // or 0, if the edges must be searched
};

}  // namespace plait::detail
