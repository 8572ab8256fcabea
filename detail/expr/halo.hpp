// How far a stencil reaches, and what it finds beyond the array's edges.
#pragma once

#include <plait/detail/expr/shared_parts.hpp>

namespace plait::detail {

enum class edge : std::uint8_t {
  constant,  // k k k | a b c d | k k k
  nearest,   // a a a | a b c d | d d d
  wrap,      // b c d | a b c d | a b c
  reflect,   // c b a | a b c d | d c b
  mirror,    // d c b | a b c d | c b a
  valid,     // cells whose window leaves the array are dropped
  fixed,     // cells whose window leaves the array keep their values
};

/// Whether the cells outside are images of cells inside.
PLAIT_INLINE bool folds(edge rule) { return rule >= edge::nearest && rule <= edge::mirror; }

/// The distance after which an axis of extent `n` repeats, or 0 if it does not.
template <class Int>
PLAIT_INLINE Int period_of(edge rule, Int n) {
  if (rule == edge::wrap) return n;
  if (rule == edge::reflect) return 2 * n;
  return rule == edge::mirror ? greater_of<Int>(2 * n - 2, 1) : 0;
}

/// The cell inside whose image is at `i`, which lies outside.
template <class Int>
PLAIT_INLINE Int fold(edge rule, Int i, Int n) {
  const Int period = period_of(rule, n);
  if (period == 0) return i < 0 ? 0 : n - 1;
  i += i < 0 ? period : i >= period ? -period : 0;
  if (i < 0 || i >= period) i = (i % period + period) % period;  // rare, and slow on a GPU
  return i < n ? i : period - i - (rule == edge::reflect ? 1 : 0);
}

/// The window of cell i covers i - before ... i + after.
template <class T, int Rank>
struct halo_rules {
  dims<Rank> shape;  // of the input
  dims<Rank> before;
  dims<Rank> after;
  vec<edge, Rank> edges;
  vec<T, Rank> fill;  // where two constant edges meet, the later axis wins, as in numpy.pad

  /// What to add to an output index to reach its cell in the input.
  [[nodiscard]] PLAIT_INLINE dims<Rank> shift() const {
    dims<Rank> result{};
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) result[k] = edges[k] == edge::valid ? before[k] : 0;
    return result;
  }

  /// The first output that no fixed boundary holds still, and the end of those.
  [[nodiscard]] std::pair<dims<Rank>, dims<Rank>> computed_outputs() const {
    dims<Rank> first{};
    dims<Rank> last = output_shape();
    for (int k = 0; k < Rank; ++k) {
      if (edges[k] != edge::fixed) continue;
      first[k] = before[k];
      last[k] -= after[k];
    }
    return {first, last};
  }

  /// Whether a fixed boundary keeps the value of this output.
  [[nodiscard]] PLAIT_INLINE bool holds_still(const dims<Rank>& at) const {
    bool held = false;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k)
      held |= edges[k] == edge::fixed && (at[k] < before[k] || at[k] >= shape[k] - after[k]);
    return held;
  }

  /// Moves `at` to the cell whose image it is. Gives false, and sets `value`, if a constant stands there.
  PLAIT_INLINE bool locate(dims<Rank>& at, T& value) const {
    bool is_cell = true;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      if (at[k] >= 0 && at[k] < shape[k]) continue;
      if (folds(edges[k])) {
        at[k] = fold(edges[k], at[k], shape[k]);
      } else {
        value = fill[k];
        is_cell = false;
      }
    }
    return is_cell;
  }

  [[nodiscard]] dims<Rank> output_shape() const {
    dims<Rank> result = shape;
    for (int k = 0; k < Rank; ++k) {
      if (edges[k] == edge::valid) result[k] = greater_of<index_t>(shape[k] - before[k] - after[k], 0);
    }
    return result;
  }
};

/// An input that goes on for ever, by its boundary rules.
template <class Reader, class T, int Rank>
struct extended_reader {
  Reader inside;
  halo_rules<T, Rank> halo;

  PLAIT_INLINE T cell(dims<Rank> at) const {
    T outside{};
    return halo.locate(at, outside) ? read_one(inside, at) : outside;
  }

  template <int Width>
  PLAIT_INLINE packet<T, Width> cells(const dims<Rank>& at) const {
    packet<T, Width> values;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) values[lane] = cell(along_row(at, lane));
    return values;
  }

  template <int Width>
  PLAIT_INLINE packet<T, Width> read(const dims<Rank>& at) const {
    bool within = at.back() + Width <= halo.shape.back();
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) within = within && at[k] >= 0 && at[k] < halo.shape[k];
    return within ? detail::read<Width>(inside, at) : cells<Width>(at);
  }
};

/// Stencils index in 64 bits only: their tiles do the fine-grained arithmetic,
/// and one kernel then serves all sizes.
template <class Space, class Input, class T, int Rank>
auto make_extended_reader(const Input& input, const halo_rules<T, Rank>& halo) {
  return extended_reader<root_reader_of<Input, Space>, T, Rank>{make_root_reader<target<Space>>(input), halo};
}

/// `count` cells from `first` on, taken `times` times.
struct run {
  index_t first;
  index_t count;
  index_t times;
};

/// Runs, each at most one period long, that hold the same values as the cells in [first, last) of an axis.
PLAIT_INLINE vec<run, 3> runs_of(edge rule, index_t n, index_t first, index_t last) {
  const index_t period = period_of(rule, n);
  if (period > 0)
    return {run{0, period, (last - first) / period}, run{first, (last - first) % period, 1}, run{}};
  const index_t begin = greater_of<index_t>(first, 0);
  return {run{-1, 1, lesser<index_t>(last, 0) - first}, run{begin, lesser(last, n) - begin, 1},
          run{n, 1, last - greater_of(first, n)}};
}

}  // namespace plait::detail
