// How additions into few cells are shared out, so that their order depends on the shapes alone. explain needs this too.
#pragma once

#include <plait/detail/core/vec.hpp>
#include <plait/detail/sort/tuning.hpp>

namespace plait::detail {

/// A warp has a sum of its own for every cell, or a thread for every cell of one column. With no threads, a sort is the way.
struct private_layout {
  bool by_warps = false;
  int threads = 0;
  int across = 1;      // the columns of a block
  index_t blocks = 0;  // that share a column
  int shared_bytes = 0;

  /// Each of `count` indices picks one of `rows`.
  private_layout(index_t count, index_t rows, index_t row_cells, int sum_bytes) {
    constexpr int warp = tuning::warp_size;
    const index_t room = tuning::private_bytes / sum_bytes;
    by_warps = rows > room / warp;
    const index_t sums = by_warps ? rows * row_cells : rows;
    const bool is_small = rows * row_cells <= tuning::private_small_bytes / sum_bytes;
    const bool has_few_rows =
        rows <= tuning::private_column_bytes / sum_bytes && count >= tuning::private_hits * rows;
    if (by_warps ? row_cells > tuning::private_row || sums > room : !is_small && !has_few_rows) return;

    const int team = by_warps ? warp : 1;
    threads = static_cast<int>(lesser<index_t>(room / sums * team / warp * warp, tuning::private_threads));
    shared_bytes = static_cast<int>(threads / team * sums * sum_bytes);
    const index_t columns = by_warps ? 1 : row_cells;
    const index_t strips = ceil_div<index_t>(columns, threads);
    across = static_cast<int>(ceil_div(columns, strips));
    const index_t updates = count * row_cells;
    const index_t least = greater_of<index_t>(index_t{team} * tuning::tally_least_updates, sums);
    const index_t at_once =
        tuning::private_blocks(threads, shared_bytes) * ceil_div(updates, index_t{1} << 27);
    blocks = lesser(ceil_div(updates / columns, threads / team / across * least),
                    greater_of<index_t>(at_once / strips, 1));
  }
};

}  // namespace plait::detail
