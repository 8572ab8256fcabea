// How far a stencil reaches, and what it finds beyond the array's edges.
#pragma once

#include <plait/detail/expr/axis_rule.hpp>
#include <plait/detail/expr/shared_parts.hpp>

namespace plait::detail {

/// The cell inside that a value comes from, and what each axis does to it. They do so in order, so where two constants meet
/// the later axis wins, as in numpy.pad.
template <class Axis, class Int, int Rank>
struct cell_source {
  using T = typename Axis::value_type;
  vec<Int, Rank> at;
  vec<typename Axis::change_type, Rank> changes{};
  bool is_constant = false;

  PLAIT_INLINE T changed(T cell) const {
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) cell = changes[k](cell);
    return cell;
  }

  [[nodiscard]] PLAIT_INLINE bool is_copy() const {
    bool copies = true;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) copies &= changes[k].how == change::copy;
    return Axis::is_sided ? copies : !is_constant;
  }

  template <class Read>
  PLAIT_INLINE T value(const Read& read) const {
    if (is_constant) return changed(T{});
    return Axis::is_sided ? changed(read(at)) : read(at);
  }
};

/// The window of cell i covers i - before ... i + after. `Axis` is an axis_rule.
template <class Axis, int Rank>
struct halo_rules {
  using axis_type = Axis;
  using value_type = typename Axis::value_type;
  static constexpr int rank = Rank;

  dims<Rank> shape;  // of the input
  dims<Rank> before;
  dims<Rank> after;
  vec<Axis, Rank> axes;

  /// Whether any rule passes a test.
  template <class Test>
  [[nodiscard]] bool any(const Test& test) const {
    return std::ranges::any_of(axes, [&](const Axis& axis) { return axis.any(test); });
  }
  [[nodiscard]] bool has(edge wanted) const {
    return std::ranges::any_of(axes, [&](const Axis& axis) { return axis.has(wanted); });
  }

  /// Cells beyond a wrapping edge can be computed as if they were inside, unless only some fields wrap there.
  [[nodiscard]] bool wraps_all_or_none() const {
    return std::ranges::all_of(
        axes, [](const Axis& axis) { return axis.has(edge::wrap) == axis.is_all(edge::wrap); });
  }

  [[nodiscard]] halo_rules swapped(int a, int b) const {
    halo_rules result = *this;
    const auto swap_in = [&](auto&... each) { (std::swap(each[a], each[b]), ...); };
    swap_in(result.shape, result.before, result.after, result.axes);
    return result;
  }

  /// What to add to an output index to reach its cell in the input.
  [[nodiscard]] PLAIT_INLINE dims<Rank> shift() const {
    dims<Rank> result{};
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) result[k] = axes[k].rule() == edge::valid ? before[k] : 0;
    return result;
  }

  [[nodiscard]] dims<Rank> output_shape() const {
    dims<Rank> result = shape;
    for (int k = 0; k < Rank; ++k) {
      if (axes[k].rule() == edge::valid) result[k] = greater_of<index_t>(shape[k] - before[k] - after[k], 0);
    }
    return result;
  }

  /// How many cells a fixed boundary holds still at one end of an axis.
  [[nodiscard]] PLAIT_INLINE index_t held_cells(int axis, bool is_high) const {
    return !holds(axes[axis].rule(is_high)) ? 0 : is_high ? after[axis] : before[axis];
  }

  /// The first output that no fixed boundary holds still, and the end of those.
  [[nodiscard]] std::pair<dims<Rank>, dims<Rank>> computed_outputs() const {
    dims<Rank> first{};
    dims<Rank> last = output_shape();
    for (int k = 0; k < Rank; ++k) {
      first[k] = held_cells(k, false);
      last[k] -= held_cells(k, true);
    }
    return {first, last};
  }

  [[nodiscard]] PLAIT_INLINE bool holds_still(int axis, index_t at) const {
    return (holds(axes[axis].rule(false)) && at < before[axis]) ||
           (holds(axes[axis].rule(true)) && at >= shape[axis] - after[axis]);
  }

  /// Whether a fixed boundary gives the value of this output.
  [[nodiscard]] PLAIT_INLINE bool holds_still(const dims<Rank>& at) const {
    bool held = false;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) held |= holds_still(k, at[k]);
    return held;
  }

  /// What one axis makes of the value that such an output has under `fixed`. The low end wins.
  template <class Out>
  [[nodiscard]] PLAIT_INLINE cell_change<Out, false> held_change([[maybe_unused]] int axis,
                                                                 [[maybe_unused]] index_t at) const {
    if constexpr (Axis::is_sided) {
      const bool is_high = !holds(axes[axis].rule(false)) || at >= before[axis];
      if (axes[axis].rule(is_high) == edge::fixed_at)
        return {change::replace, is_high ? axes[axis].held_values[1] : axes[axis].held_values[0]};
    }
    return {};
  }

  /// What such an output gives, where `kept` is its value under `fixed`. The later axis wins.
  template <class Out>
  PLAIT_INLINE Out held_value(const dims<Rank>& at, const Out& kept) const {
    Out value = kept;
    PLAIT_UNROLL
    for (int k = 0; k < (Axis::is_sided ? Rank : 0); ++k) {
      if (holds_still(k, at[k])) value = held_change<Out>(k, at[k])(kept);
    }
    return value;
  }

  /// Where one set of fields gets its value at `at`, if the array has these `extents`.
  template <class Int>
  PLAIT_INLINE cell_source<Axis, Int, Rank> locate(const vec<Int, Rank>& at, const vec<Int, Rank>& extents,
                                                   int set = 0) const {
    cell_source<Axis, Int, Rank> source{at};
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      if (at[k] >= 0 && at[k] < extents[k]) continue;
      source.changes[k] = axes[k].trace(source.at[k], extents[k], set);
      source.is_constant |= source.changes[k].how == change::replace;
    }
    return source;
  }

  /// The value at `at`, where `read(index)` gives those inside.
  template <class Int, class Read>
  PLAIT_INLINE value_type extend(const vec<Int, Rank>& at, const vec<Int, Rank>& extents,
                                 const Read& read) const {
    if constexpr (Axis::sets == 1) {
      return locate(at, extents).value(read);
    } else {
      return [&]<int... K>(std::integer_sequence<int, K...>) {
        const value_type by_set[] = {locate(at, extents, K).value(read)...};
        return from_fields<value_type>(field<K>(by_set[K])...);
      }(field_indices<value_type>{});
    }
  }
};

/// The set of rules that a field goes by.
template <class Axis>
PLAIT_INLINE constexpr int set_of(int field) {
  return Axis::sets > 1 ? field : 0;
}

/// An input that goes on for ever, by its boundary rules.
template <class Reader, class Axis, int Rank>
struct extended_reader {
  using T = typename Axis::value_type;
  Reader inside;
  halo_rules<Axis, Rank> halo;

  PLAIT_INLINE T cell(const dims<Rank>& at) const {
    return halo.extend(at, halo.shape,
                       [this](const dims<Rank>& from) -> T { return read_one(inside, from); });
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
template <class Space, class Input, class Axis, int Rank>
auto make_extended_reader(const Input& input, const halo_rules<Axis, Rank>& halo) {
  return extended_reader<root_reader_of<Input, Space>, Axis, Rank>{make_root_reader<target<Space>>(input),
                                                                   halo};
}

}  // namespace plait::detail
