// How additions into few cells are shared out, so that their order depends on the shapes alone. explain needs this too.
#pragma once

#include <plait/detail/core/vec.hpp>
#include <plait/detail/sort/tuning.hpp>

namespace plait::detail {

/// Each `team` of threads has a sum of its own for every cell. With no threads, a sort is the way.
struct private_layout {
  int team = 1;
  int threads = 0;
  index_t blocks = 0;
  int shared_bytes = 0;

  /// An index stands for `row_cells` of the updates.
  private_layout(index_t updates, index_t cells, index_t row_cells, int sum_bytes) {
    constexpr int warp = tuning::warp_size;
    const index_t fitting = tuning::private_bytes / sum_bytes / cells;
    if (fitting < warp && row_cells <= tuning::private_row) team = warp;
    threads = static_cast<int>(lesser<index_t>(fitting * team / warp * warp, tuning::private_threads));
    if (threads == 0) return;
    const index_t teams = threads / team;
    shared_bytes = static_cast<int>(teams * cells * sum_bytes);
    const index_t least = greater_of<index_t>(index_t{team} * tuning::tally_least_updates, cells);
    blocks = lesser(ceil_div(updates, teams * least),
                    tuning::private_blocks(threads, shared_bytes) * ceil_div(updates, index_t{1} << 27));
  }
};

}  // namespace plait::detail
