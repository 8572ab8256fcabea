// Whether strided pieces of memory share any bytes.
#pragma once

#include <plait/detail/expr/leaf.hpp>

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace plait::detail {

/// A leaf without its types. It points into the leaf, and must not outlive it.
struct region {
  std::intptr_t address;
  index_t element_bytes;
  std::span<const index_t> shape;
  std::span<const index_t> strides;

  template <class T, int Rank, class Space>
  explicit region(const leaf<T, Rank, Space>& source)
      : address(reinterpret_cast<std::intptr_t>(source.data)),
        element_bytes(sizeof(T)),
        shape(source.shape.begin(), Rank),
        strides(source.strides.begin(), Rank) {}

  /// The address of the lowest element, and of the byte after the highest.
  [[nodiscard]] std::pair<index_t, index_t> bounds() const {
    index_t low = address;
    index_t high = address + element_bytes;
    for (std::size_t k = 0; k < shape.size(); ++k)
      (strides[k] < 0 ? low : high) += (shape[k] - 1) * strides[k] * element_bytes;
    return {low, high};
  }

  /// The bytes of the distinct elements, for a region that repeats them only by strides of 0.
  [[nodiscard]] index_t bytes() const {
    index_t total = element_bytes;
    for (std::size_t k = 0; k < shape.size(); ++k)
      total *= strides[k] == 0 ? lesser<index_t>(shape[k], 1) : shape[k];
    return total;
  }
};

/// Whether each index names the same bytes in both.
inline bool same_elements(const region& a, const region& b) {
  if (a.address != b.address || a.element_bytes != b.element_bytes || !std::ranges::equal(a.shape, b.shape))
    return false;
  for (std::size_t k = 0; k < a.shape.size(); ++k) {
    if (a.shape[k] > 1 && a.strides[k] != b.strides[k]) return false;
  }
  return true;
}

/// Asks whether some sum of stride * x, with each x in [0, most], lies in a range. That is NP-hard, but
/// layouts that come from slicing are settled in a few steps. A search that runs out of steps answers yes,
/// the safe side.
class stride_search {
 public:
  void add(index_t stride, index_t most) {
    if (stride == 0 || most == 0) return;
    stride = greater_of(stride, -stride);
    const auto place =
        std::ranges::find_if(terms_, [&](const term& other) { return other.stride <= stride; });
    if (place != terms_.end() && place->stride == stride) {
      place->most += most;
    } else {
      terms_.insert(place, {stride, most});
    }
  }

  bool reaches(index_t low, index_t high, std::size_t first = 0) {
    low = greater_of<index_t>(low, 0);
    if (low > high) return false;
    if (first == terms_.size()) return low == 0;
    if (--steps_left_ < 0) return true;
    const auto [stride, most] = terms_[first];
    index_t rest = 0;
    index_t divisor = stride;
    for (std::size_t k = first + 1; k < terms_.size(); ++k) {
      rest += terms_[k].stride * terms_[k].most;
      divisor = std::gcd(divisor, terms_[k].stride);
    }
    if (round_up(low, divisor) > high) return false;
    for (index_t x = ceil_div(greater_of<index_t>(low - rest, 0), stride); x <= lesser(most, high / stride);
         ++x) {
      if (reaches(low - x * stride, high - x * stride, first + 1)) return true;
    }
    return false;
  }

 private:
  struct term {
    index_t stride;
    index_t most;
  };
  std::vector<term> terms_;  // largest stride first
  int steps_left_ = 1 << 20;
};

inline bool may_overlap(const region& a, const region& b) {
  if (a.address == 0 || b.address == 0) return false;  // empty, or a temporary that explain only imagines
  const auto [a_low, a_high] = a.bounds();
  const auto [b_low, b_high] = b.bounds();
  if (a_high <= b_low || b_high <= a_low) return false;

  // Walk up from a's lowest element and down from b's highest: do the two meet?
  stride_search search;
  for (const region* side : {&a, &b}) {
    for (std::size_t k = 0; k < side->shape.size(); ++k)
      search.add(side->strides[k] * side->element_bytes, side->shape[k] - 1);
  }
  const index_t distance = b_high - b.element_bytes - a_low;
  return search.reaches(distance - a.element_bytes + 1, distance + b.element_bytes - 1);
}

/// Whether two indices may name one element.
inline bool overlaps_itself(const region& a) {
  // The usual layout, row-major with or without gaps, needs no search.
  index_t span = 0;
  bool nested = true;
  for (std::size_t k = a.shape.size(); k-- > 0;) {
    if (a.shape[k] == 0) return false;
    const index_t stride = greater_of(a.strides[k], -a.strides[k]);
    nested = nested && (a.shape[k] == 1 || stride > span);
    span += stride * (a.shape[k] - 1);
  }
  if (nested) return false;

  // Let k be the first axis on which they differ, by 1 or more. The later axes, each free to differ either
  // way, must make up for it.
  for (std::size_t k = 0; k < a.shape.size(); ++k) {
    if (a.shape[k] == 1) continue;
    stride_search search;
    search.add(a.strides[k], a.shape[k] - 2);
    index_t goal = -greater_of(a.strides[k], -a.strides[k]);
    for (std::size_t j = k + 1; j < a.shape.size(); ++j) {
      search.add(a.strides[j], 2 * (a.shape[j] - 1));
      goal += greater_of(a.strides[j], -a.strides[j]) * (a.shape[j] - 1);
    }
    if (search.reaches(goal, goal)) return true;
  }
  return false;
}

}  // namespace plait::detail
