// Where a window that points into an array finds the cells beyond its edges: a small table for each axis.
#pragma once

#include <plait/detail/expr/halo.hpp>
#include <plait/detail/stencil/window.hpp>

namespace plait::detail {

/// Those of the window at one cell, for one set of fields. They must outlive their lookups.
template <class Axis, int Rank, int Radius, class Fields = field_indices<typename Axis::value_type>>
class edge_tables;

template <class Axis, int Rank, int Radius, int... K>
class edge_tables<Axis, Rank, Radius, std::integer_sequence<int, K...>> {
  using In = typename Axis::value_type;
  template <class Entry>
  using tables = vec<vec<Entry, 2 * Radius + 1>, Rank>;

 public:
  PLAIT_INLINE edge_tables(const halo_rules<Axis, Rank>& halo, const dims<Rank>& at, int set)
      : halo_(halo), at_(at) {
    PLAIT_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      if constexpr (Radius == 1) {  // then they stay in registers
        note(axis, -1, set);
        note(axis, 1, set);
      } else {
        PLAIT_NO_UNROLL
        for (int offset = -Radius; offset <= Radius; ++offset) note(axis, offset, set);
      }
    }
  }

  /// With one plain rule for an axis, a comparison tells where a constant stands, and spares the table of changes.
  template <int Field>
  [[nodiscard]] PLAIT_INLINE cell_lookup<field_t<Field, In>, Rank> lookup() const {
    cell_lookup<field_t<Field, In>, Rank> made{.has_ends = !Axis::is_sided};
    PLAIT_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      made.images[axis] = &offsets_[axis][Radius];
      if constexpr (Axis::is_sided) {
        made.changes[axis] = &nth<Field>(changes_)[axis][Radius];
      } else {
        const bool has_images = folds(halo_.axes[axis].rule());
        const In fill = halo_.axes[axis].value();
        made.before[axis] = static_cast<int>(has_images ? Radius : lesser<index_t>(at_[axis], Radius));
        made.onwards[axis] = static_cast<int>(
            has_images ? Radius + 1 : lesser<index_t>(halo_.shape[axis] - at_[axis], Radius + 1));
        made.fill_before[axis] = made.fill_after[axis] = field<Field>(fill);
      }
    }
    return made;
  }

 private:
  PLAIT_INLINE void note(int axis, int offset, int set) {
    index_t i = at_[axis] + offset;
    typename Axis::change_type made;
    if (i < 0 || i >= halo_.shape[axis]) made = halo_.axes[axis].trace(i, halo_.shape[axis], set);
    offsets_[axis][Radius + offset] = i - at_[axis];
    if constexpr (Axis::is_sided)
      ((nth<K>(changes_)[axis][Radius + offset] = {made.how, field<K>(made.value)}), ...);
  }

  const halo_rules<Axis, Rank>& halo_;
  const dims<Rank>& at_;
  tables<index_t> offsets_;
  std::conditional_t<Axis::is_sided, pack<tables<cell_change<field_t<K, In>, true>>...>, bool> changes_;
};

}  // namespace plait::detail
