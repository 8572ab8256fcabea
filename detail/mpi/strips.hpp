// The rows around each cut of a slab, gathered from the ranks that own them.
#pragma once

#include <plait/detail/mpi/exchange.hpp>
#include <plait/detail/mpi/slab.hpp>
#include <plait/detail/plan/schedule.hpp>

namespace plait::detail {

inline row_range within(row_range rows, index_t first) { return {rows.first - first, rows.last - first}; }

/// A part of the grid: all its rows but `gap`, which are left out after the first `seam`. Any end of the grid that it has
/// is thus its own, also if it goes around a wrapping edge, and the boundary rules apply to it as they are.
struct row_part {
  index_t size = 0;
  index_t gap = 0;
  index_t seam = 0;

  /// Those of a range, which may reach around one end of `all_rows`.
  static row_part of(row_range rows, index_t all_rows) {
    if (rows.first >= 0 && rows.last <= all_rows) return {rows.size(), rows.first};
    return {rows.size(), all_rows - rows.size(), rows.first < 0 ? rows.last : rows.last - all_rows};
  }

  [[nodiscard]] PLAIT_INLINE index_t in_grid(index_t row) const { return row < seam ? row : row + gap; }
  [[nodiscard]] row_range own(row_range rows) const { return within(rows, rows.first < seam ? 0 : gap); }
};

/// Rows that a strip is needed for, and that strip.
struct patch {
  row_range rows;
  row_part strip;
};

/// One for each cut, or one for all of a thin slab.
inline std::vector<patch> patches_for(row_range own, index_t all_rows, index_t depth, bool wraps) {
  std::vector<patch> patches;
  const auto add = [&](index_t first, index_t last) {
    row_range strip{first - depth, last + depth};
    if (wraps && strip.size() >= all_rows) strip = {0, all_rows};
    if (!wraps) strip = {greater_of<index_t>(strip.first, 0), lesser(strip.last, all_rows)};
    patches.push_back({{first, last}, row_part::of(strip, all_rows)});
  };
  if (depth == 0 || own.size() == 0 || own.size() == all_rows) return patches;
  if (own.size() <= 2 * depth) {
    add(own.first, own.last);
  } else {
    if (wraps || own.first > 0) add(own.first, own.first + depth);
    if (wraps || own.last < all_rows) add(own.last - depth, own.last);
  }
  return patches;
}

/// Calls `visit(owner, rows of the owner's slab, rows of the strip)` for the pieces of a strip.
template <class Visit>
void for_each_piece(const partition& split, const row_part& strip, const Visit& visit) {
  for (index_t done = 0; done < strip.size;) {
    const index_t row = strip.in_grid(done);
    const int owner = split.owner_of(row);
    const row_range held = split.rows_of(owner);
    const index_t count = lesser(held.last - row, (done < strip.seam ? strip.seam : strip.size) - done);
    visit(owner, row_range{row - held.first, row - held.first + count}, row_range{done, done + count});
    done += count;
  }
}

/// Posts the messages that fill a strip for each of this rank's patches. `input` is its own rows.
template <class Executor, class Input>
std::vector<temporary_for<Input, Executor>> post_strips(Executor& executor,
                                                        exchange<typename Executor::space>& messages,
                                                        const partition& split, index_t depth, bool wraps,
                                                        const Input& input) {
  const int self = split.ranks->rank();
  const auto patches_of = [&](int rank) {
    return patches_for(split.rows_of(rank), split.starts.back(), depth, wraps);
  };
  std::vector<temporary_for<Input, Executor>> strips;
  for (const patch& next : patches_of(self)) {
    const auto& strip = strips.emplace_back(
        make_temporary<value_of<Input>>(executor, with_extent(input.shape, 0, next.strip.size), "a halo"));
    for_each_piece(split, next.strip, [&](int owner, row_range from, row_range to) {
      owner == self ? schedule(executor, rows_of(strip, to), rows_of(input, from))
                    : messages.receive(rows_of(strip, to), owner);
    });
  }
  for (int peer = 0; peer < split.ranks->size(); ++peer) {
    for (const patch& next : peer == self ? std::vector<patch>() : patches_of(peer)) {
      for_each_piece(split, next.strip, [&](int owner, row_range from, row_range /*to*/) {
        if (owner == self)
          messages.send(evaluate_to_temporary(executor, rows_of(input, from), "a halo"), peer);
      });
    }
  }
  return strips;
}

}  // namespace plait::detail
