// How the cells of a box combine: to their sum, their least or their greatest. None has an inverse that kernels could use.
#pragma once

#include <plait/detail/core/packet.hpp>
#include <plait/detail/expr/logic.hpp>

namespace plait::detail {

template <class Rule>
concept box_rule = Rule::is_box;

struct box_sum_rule : add_fn {
  static constexpr bool is_box = true;

  template <class T>
  PLAIT_INLINE static T identity() {
    return T{};
  }

  /// So many cells of one value.
  template <class T>
  PLAIT_INLINE static T of_equal(const T& value, index_t times) {
    return repeated(value, times);
  }
};

/// A NaN wins over everything.
template <bool IsLeast>
struct box_extreme_rule {
  using extreme = std::conditional_t<IsLeast, minimum_fn, maximum_fn>;
  static constexpr bool is_box = true;

  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    return in_any_order<extreme>(a, b);
  }

  template <class T>
  PLAIT_INLINE static T identity() {
    return identity_of<extreme, T>();
  }

  template <class T>
  PLAIT_INLINE static T of_equal(const T& value, index_t /*times*/) {
    return value;
  }
};

using least_rule = box_extreme_rule<true>;
using greatest_rule = box_extreme_rule<false>;

template <class Rule, class T, int Width>
PLAIT_INLINE T combine_lanes(const packet<T, Width>& values) {
  T total = values[0];
  PLAIT_UNROLL
  for (int lane = 1; lane < Width; ++lane) total = Rule{}(total, values[lane]);
  return total;
}

/// Combines millions of cells. They are gathered in small batches, and those in larger ones, which keeps a sum's rounding
/// error small. Unlike Kahan's method, that leaves infinities as they are.
template <class Rule, class T>
class batched_total {
 public:
  PLAIT_INLINE void add(const T& term) {
    small_ = Rule{}(small_, term);
    if (++count_ % batch != 0) return;
    medium_ = Rule{}(medium_, small_);
    small_ = Rule::template identity<T>();
    if (count_ % (batch * batch * 4) != 0) return;
    large_ = Rule{}(large_, medium_);
    medium_ = small_;
  }

  [[nodiscard]] PLAIT_INLINE T value() const { return Rule{}(large_, Rule{}(medium_, small_)); }

 private:
  static constexpr unsigned batch = 64;
  T small_ = Rule::template identity<T>();
  T medium_ = small_;
  T large_ = small_;
  unsigned count_ = 0;
};

}  // namespace plait::detail
