// Whether strided pieces of memory share any bytes.
#pragma once

#include <plait/detail/expr/region.hpp>

#include <numeric>
#include <vector>

namespace plait::detail {

/// Asks whether some sum of stride * x, with each x in [0, most], lies in a range. That is NP-hard, but
/// layouts that come from slicing are settled in a few steps. A search that runs out of steps answers yes,
/// the safe side.
class stride_search {
 public:
  void add(index_t stride, index_t most) {
    if (stride == 0 || most == 0) return;
    stride = greater_of(stride, -stride);
    const auto position =
        std::ranges::find_if(terms_, [&](const term& other) { return other.stride <= stride; });
    if (position != terms_.end() && position->stride == stride) {
      position->most += most;
    } else {
      terms_.insert(position, {stride, most});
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
  if (a.address == 0 || b.address == 0) return false;  // empty, or too large for explain to give an address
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
    const index_t stride = a.pitch(k);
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
    index_t goal = -a.pitch(k);
    for (std::size_t j = k + 1; j < a.shape.size(); ++j) {
      search.add(a.strides[j], 2 * (a.shape[j] - 1));
      goal += a.pitch(j) * (a.shape[j] - 1);
    }
    if (search.reaches(goal, goal)) return true;
  }
  return false;
}

/// Whether writing could change what has yet to be read. `in_step` lets an element be read where it is written.
inline bool conflict(regions written, regions read, bool in_step) {
  for (const region& a : written) {
    for (const region& b : read) {
      if (a.is_empty() || b.is_empty() || (in_step && a.pointwise && b.pointwise && same_elements(a, b)))
        continue;
      if (may_overlap(a, b)) return true;
    }
  }
  return false;
}

/// Throws value_error if an element of a destination would be written twice.
inline void check_distinct_elements(const char* operation, regions written) {
  for (std::size_t k = 0; k < written.size(); ++k) {
    const region& part = written[k];
    if (part.is_empty()) continue;
    if (overlaps_itself(part))
      fail<value_error>(operation, "the destination overlaps itself: shape ", part.shape, ", strides ",
                        part.strides);
    if (conflict(written.first(k), written.subspan(k, 1), false))
      fail<value_error>(operation, "the tied destinations overlap each other");
  }
}

}  // namespace plait::detail
