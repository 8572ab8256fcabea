// What stands beyond the two ends of one axis.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>

namespace plait::detail {

enum class edge : std::uint8_t {
  constant,  // k k k | a b c d | k k k
  nearest,   // a a a | a b c d | d d d
  wrap,      // b c d | a b c d | a b c
  reflect,   // c b a | a b c d | d c b
  mirror,    // d c b | a b c d | c b a
  odd,       // as reflect, with each image taken from 2k
  valid,     // cells whose window leaves the array are dropped
  fixed,     // cells whose window leaves the array keep their values
  fixed_at,  // cells whose window leaves the array give k
};

/// Whether the cells outside are images of cells inside.
PLAIT_INLINE bool folds(edge rule) { return rule >= edge::nearest && rule <= edge::odd; }

/// Whether there are no cells outside.
PLAIT_INLINE bool stops(edge rule) { return rule >= edge::valid; }

/// Whether the cells next to the edge are not computed.
PLAIT_INLINE bool holds(edge rule) { return rule >= edge::fixed; }

/// The distance after which an axis of extent `n` repeats, or 0 if it does not.
template <class Int>
PLAIT_INLINE Int period_of(edge rule, Int n) {
  if (rule == edge::wrap) return n;
  if (rule == edge::reflect) return 2 * n;
  return rule == edge::mirror ? greater_of<Int>(2 * n - 2, 1) : 0;
}

/// The cell inside whose copy is at `i`, which lies outside, if both ends have this rule.
template <class Int>
PLAIT_INLINE Int fold(edge rule, Int i, Int n) {
  const Int period = period_of(rule, n);
  if (period == 0) return i < 0 ? 0 : n - 1;
  i += i < 0 ? period : i >= period ? -period : 0;
  if (i < 0 || i >= period) i = (i % period + period) % period;  // rare, and slow on a GPU
  return i < n ? i : period - i - (rule == edge::reflect ? 1 : 0);
}

/// `a + b` or `a - b`, field by field. Integers wrap, and so a bool stays `b`.
template <class T>
PLAIT_INLINE T signed_sum([[maybe_unused]] const T& a, [[maybe_unused]] bool subtracts, const T& b) {
  if constexpr (is_tuple<T>) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return from_fields<T>(signed_sum(field<K>(a), subtracts, field<K>(b))...);
    }(field_indices<T>{});
  } else if constexpr (number<T> && !std::same_as<T, bool>) {
    return promoted_fn<T, plus_fn>{}(a, subtracts ? promoted_fn<T, negate_fn>{}(b) : b);
  } else {
    return b;
  }
}

/// How the value beyond an edge comes from that of a cell inside.
enum class change : std::uint8_t { copy, replace, subtract, add };

template <class T, bool MayBeOdd>
struct cell_change {
  change how = change::copy;
  T value{};

  PLAIT_INLINE T operator()(const T& cell) const {
    if constexpr (MayBeOdd) {
      if (how > change::replace) return signed_sum(value, how == change::subtract, cell);
    }
    return how == change::replace ? value : cell;
  }

  /// Makes this the change that follows `first`, which does not add.
  PLAIT_INLINE void follow(const cell_change& first) {
    if (first.how == change::copy || how == change::replace) return;
    value = (*this)(first.value);
    how = first.how == change::subtract && how == change::subtract ? change::add : first.how;
  }
};

/// The rule for cells of type T along one axis. With `Held`, the type of a stencil's result, the ends may differ, and may be
/// `odd` or `fixed_at`. With several `Sets`, each field has its own rule. Kernels have code only for what these allow.
template <class T, class Held = void, int Sets = 1>
struct axis_rule {
  using value_type = T;
  static constexpr bool is_sided = !std::is_void_v<Held>;
  static constexpr int sides = is_sided ? 2 : 1;
  static constexpr int sets = Sets;
  using change_type = cell_change<T, is_sided>;

  vec<T, sides> values{};  // of `constant` and `odd`
  vec<std::conditional_t<is_sided, Held, bool>, sides> held_values{};
  vec<vec<edge, Sets>, sides> edges{};

  /// One rule for both ends and all fields.
  static axis_rule of(edge all) { return {{}, {}, splat<sides>(splat<Sets>(all))}; }

  /// Fields agree on `valid`, `fixed` and `fixed_at`, so for those the first set speaks for all.
  [[nodiscard]] PLAIT_INLINE edge rule(bool is_high = false, int set = 0) const {
    return is_high ? edges.back()[set] : edges[0][set];
  }
  [[nodiscard]] PLAIT_INLINE T value(bool is_high = false) const {
    return is_high ? values.back() : values[0];
  }

  /// Whether the rule of some field at this end, or at either, passes a test.
  template <class Test>
  [[nodiscard]] PLAIT_INLINE bool any(bool is_high, const Test& test) const {
    bool found = false;
    PLAIT_UNROLL
    for (int set = 0; set < Sets; ++set) found |= test(rule(is_high, set));
    return found;
  }
  template <class Test>
  [[nodiscard]] PLAIT_INLINE bool any(const Test& test) const {
    return any(false, test) || (is_sided && any(true, test));
  }

  [[nodiscard]] PLAIT_INLINE bool has(edge wanted) const {
    return any([wanted](edge own) { return own == wanted; });
  }
  [[nodiscard]] PLAIT_INLINE bool is_all(bool is_high, edge wanted) const {
    return !any(is_high, [wanted](edge own) { return own != wanted; });
  }
  [[nodiscard]] PLAIT_INLINE bool is_all(edge wanted) const {
    return is_all(false, wanted) && is_all(true, wanted);
  }

  /// Whether every field's values beyond the ends repeat, or stay the same, however far a window reaches.
  [[nodiscard]] PLAIT_INLINE bool is_regular() const {
    bool regular = true;
    PLAIT_UNROLL
    for (int set = 0; set < Sets; ++set) {
      const edge low = rule(false, set);
      const edge high = rule(true, set);
      regular &= low == high ? !is_sided || low != edge::odd : !reflects(low) && !reflects(high);
    }
    return regular;
  }

  /// What crossing one end does to a value.
  [[nodiscard]] PLAIT_INLINE change_type change_at(bool is_high, int set = 0) const {
    const T own = value(is_high);
    if constexpr (is_sided) {
      if (rule(is_high, set) == edge::odd) return {change::subtract, signed_sum(own, false, own)};
    }
    return {folds(rule(is_high, set)) ? change::copy : change::replace, own};
  }

  /// Moves `i`, which lies outside an extent of `n`, to the cell that its value comes from, and says how.
  template <class Int>
  PLAIT_INLINE change_type trace(Int& i, Int n, int set = 0) const {
    const edge low = rule(false, set);
    if (!is_sided || (low == rule(true, set) && low != edge::odd)) {
      const change_type made = change_at(i >= n, set);
      i = fold(low, i, n);
      return made;
    }
    change_type made;
    PLAIT_NO_UNROLL
    do {
      const edge crossed = rule(i >= n, set);
      const Int end = i < 0 ? 0 : n - 1;
      made.follow(change_at(i >= n, set));
      i = !reflects(crossed) ? end : 2 * end - i + (crossed == edge::mirror ? 0 : i < 0 ? -1 : 1);
    } while (i < 0 || i >= n);
    return made;
  }

 private:
  PLAIT_INLINE static bool reflects(edge own) { return own >= edge::reflect && own <= edge::odd; }
};

}  // namespace plait::detail
