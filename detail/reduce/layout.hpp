// How a reduction is shared out among a GPU's threads. explain needs this too.
#pragma once

#include <plait/detail/reduce/tuning.hpp>
#include <plait/detail/reduce/worker.hpp>

namespace plait::detail {

/// `outputs` are the slots to be made, each from `length` packets. A large state is slow to merge, so a thread
/// then takes more cells first. Cells that are computed from `shared` operands, as distances between pairs are, go to one
/// thread for each output: a warp then loads the same cell of those.
template <gpu_space Space, int Rank>
reduce_layout lay_out_reduction(Space /*space*/, bool down_columns, const row_slots<Rank>& outputs,
                                index_t length, std::size_t state_bytes, bool shared = false) {
  const int weight = state_bytes > 8 ? tuning::reduce_heavy : 1;
  constexpr int threads = tuning::reduce_threads;
  const int across = team_for(outputs.per_row, 1, tuning::warp_size);
  const int team = down_columns ? team_for(length, weight * tuning::reduce_column_run, threads / across)
                                : team_for(length, weight * tuning::reduce_row_run,
                                           shared && outputs.count >= tuning::warp_size ? 1 : threads);
  const index_t blocks = ceil_div<index_t>(outputs.count, threads / team);
  const index_t most_chunks = length / (index_t{team} * weight * tuning::reduce_least_chunk);
  // Down columns each block leaves a row of states, which are written one by one.
  const index_t wanted = down_columns && state_bytes > 4 ? tuning::reduce_wide_blocks : tuning::reduce_blocks;
  return {down_columns, greater_of<index_t>(lesser(wanted / blocks, most_chunks), 1), team};
}

}  // namespace plait::detail
