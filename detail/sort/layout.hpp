// How lines are shared out among a GPU's blocks. explain needs this too.
#pragma once

#include <plait/detail/core/vec.hpp>
#include <plait/detail/sort/tuning.hpp>

namespace plait::detail {

/// A team of threads sorts a line, or one thread sorts several. A line that is too long for a block is cut into pieces.
template <class Key>
struct sort_layout {
  static constexpr int items = tuning::sort_items<Key>;
  static constexpr int capacity = tuning::sort_most_threads * items;

  int length;  // of a piece
  int team;
  int teams;
  int lines_in_team;
  int spare_slots;  // of a team
  index_t pieces;

  explicit sort_layout(index_t line_length, bool lie_abreast = false)
      : length(static_cast<int>(lesser<index_t>(line_length, capacity))),
        team(ceil_div(length, items)),
        teams(greater_of(tuning::sort_threads / team,
                         lie_abreast ? lesser(tuning::sort_most_threads / team, tuning::sort_abreast) : 1)),
        lines_in_team(greater_of(items / length, 1)),
        spare_slots(team * items - lines_in_team * length),
        pieces(ceil_div<index_t>(line_length, capacity)) {}

  [[nodiscard]] PLAIT_INLINE int lines() const { return teams * lines_in_team; }
  [[nodiscard]] PLAIT_INLINE int threads() const { return round_up(teams * team, tuning::warp_size); }
};

/// The keys that a block keeps while it selects. A line is cut into pieces of as many, of which the last takes what is
/// left over too.
template <class Key>
inline constexpr int select_capacity = tuning::select_bytes / greater_of<int>(sizeof(Key), 4);

template <class Key>
index_t select_pieces(index_t length) {
  return greater_of<index_t>(length / select_capacity<Key>, 1);
}

}  // namespace plait::detail
