// How additions into few cells are shared out, so that their order depends on the shapes alone. explain needs this too.
#pragma once

#include <plait/detail/core/vec.hpp>
#include <plait/detail/sort/tuning.hpp>

namespace plait::detail {

/// Each thread has a sum of its own for every cell. With no threads, those do not fit.
struct private_layout {
  int threads = 0;
  index_t blocks = 0;

  private_layout(index_t updates, index_t cells, int sum_bytes) {
    const index_t fitting = tuning::private_bytes / sum_bytes / cells / tuning::warp_size * tuning::warp_size;
    threads = static_cast<int>(lesser<index_t>(fitting, tuning::private_threads));
    if (threads == 0) return;
    blocks = lesser(ceil_div(updates, threads * greater_of<index_t>(tuning::tally_least_updates, cells)),
                    tuning::private_blocks * ceil_div(updates, index_t{1} << 27));
  }
};

}  // namespace plait::detail
