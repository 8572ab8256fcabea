// The p-norm of some magnitudes, as a reducer.
#pragma once

#include <plait/detail/expr/logic.hpp>

#include <cuda/std/cmath>

namespace plait::detail {

/// The powers are taken relative to the cell whose power is greatest, so none overflows.
template <class T>
struct power_norm_reducer {
  struct state {
    T scale;
    T total;  // 0 for no cells
  };
  T order;

  PLAIT_INLINE state start() const { return {order < 0 ? infinity_of<T>() : 0, 0}; }
  PLAIT_INLINE void add(state& so_far, const T& size, index_t /*position*/) const {
    so_far = merge(
        so_far, is_plain_sum() ? state{0, order == 0 ? T(size != 0 || is_nan(size)) : size} : state{size, 1});
  }
  PLAIT_INLINE state merge(const state& a, const state& b) const {
    if (is_plain_sum()) return {0, a.total + b.total};
    const T scale = order < 0 ? minimum_fn{}(a.scale, b.scale) : maximum_fn{}(a.scale, b.scale);
    if (is_infinite(order)) return {scale, 1};
    const state lead = a.scale == scale ? a : b;
    const state rest = a.scale == scale ? b : a;
    const T ratio = rest.scale == scale ? 1 : rest.scale / scale;
    return {scale, lead.total + rest.total * (order == 2 ? ratio * ratio : cuda::std::pow(ratio, order))};
  }
  PLAIT_INLINE T finish(const state& all) const {
    if (is_plain_sum()) return all.total;
    if (is_infinite(order) || all.scale == 0 || !is_finite(all.scale)) return all.scale;
    return all.scale * (order == 2 ? cuda::std::sqrt(all.total) : cuda::std::pow(all.total, 1 / order));
  }

  bool operator==(const power_norm_reducer&) const = default;

 private:
  [[nodiscard]] PLAIT_INLINE bool is_plain_sum() const { return order == 0 || order == 1; }
};

}  // namespace plait::detail
