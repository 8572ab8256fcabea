// Sums over a run-time number of taps, as vector loops that each add a few.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <span>
#include <utility>

namespace plait::detail {

template <class T>
struct weighted_tap {
  index_t offset;
  T weight;

  static T start() { return {}; }
  T operator()(const T& total, const T* cells) const { return multiply_add(weight, cells[offset], total); }
};

/// Sets `sums[i]` to `total = tap(total, cells + i)` over all taps, in their order, from `Tap::start()`.
template <int Group = 9, class T, class Tap>
void sum_taps(T* __restrict sums, const T* cells, index_t count, std::span<const Tap> taps,
              bool fresh = true) {
  for (; std::ssize(taps) >= Group; taps = taps.subspan(Group), fresh = false) {
    vec<Tap, Group> group;
    for (int k = 0; k < Group; ++k) group[k] = taps[k];
    const auto pass = [&]<int... K>(auto start, std::integer_sequence<int, K...>) {
      for (index_t i = 0; i < count; ++i) {
        T total = start(i);
        ((total = group[K](total, cells + i)), ...);
        sums[i] = total;
      }
    };
    if (fresh) {
      pass([](index_t /*i*/) { return Tap::start(); }, std::make_integer_sequence<int, Group>{});
    } else {
      pass([&](index_t i) { return sums[i]; }, std::make_integer_sequence<int, Group>{});
    }
  }
  // The taps that are left take one more pass.
  if constexpr (Group > 1) sum_taps<Group - 1>(sums, cells, count, taps, fresh);
}

}  // namespace plait::detail
