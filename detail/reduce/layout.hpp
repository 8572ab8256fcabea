// How a reduction is shared out among a GPU's threads. explain needs this too.
#pragma once

#include <plait/detail/reduce/tuning.hpp>
#include <plait/detail/reduce/worker.hpp>

namespace plait::detail {

/// A register that is spilled costs more here than a block less on a multiprocessor. A reducer that works in runs does
/// not touch its states in the inner loop, and can afford to spill a few of 32 bits.
template <class Reducer, int Width>
PLAIT_FN constexpr int resident_blocks(bool down_columns) {
  using state = typename Reducer::state;
  const int bytes =
      int{sizeof(state)} * ((reduces_in_runs<Reducer> || shares_state<Reducer>) && !down_columns ? 1 : Width);
  if (has_members<Reducer> || (!reduces_in_runs<Reducer> && sizeof(state) > packet_bytes))
    return tuning::reduce_resident / 2;
  if (!reduces_in_runs<Reducer>) return tuning::reduce_resident - lesser((bytes - 1) / packet_bytes, 2);
  return tuning::reduce_resident - (bytes <= (alignof(state) <= 4 ? 2 : 1) * packet_bytes ? 0 : 1);
}

/// `outputs` are the slots to be made, each from `length` packets. A large state is slow to merge, so a thread
/// then takes more cells first. With shared operands a thread has an output to itself, so that a warp loads the same cell.
template <gpu_space Space, int Rank>
reduce_layout lay_out_reduction(Space /*space*/, bool down_columns, const row_slots<Rank>& outputs,
                                index_t length, const reduce_traits& traits) {
  const int weight = traits.is_narrow         ? tuning::reduce_narrow
                     : traits.state_bytes > 8 ? tuning::reduce_heavy
                                              : 1;
  constexpr int threads = tuning::reduce_threads;
  const int across = team_for(outputs.per_row, 1, tuning::warp_size);
  const int team = down_columns
                       ? team_for(length, weight * tuning::reduce_column_run, threads / across)
                       : team_for(length, weight * tuning::reduce_row_run,
                                  traits.is_shared && outputs.count >= tuning::warp_size ? 1 : threads);
  const index_t blocks = ceil_div<index_t>(outputs.count, threads / team);
  const index_t most_chunks = length / (index_t{team} * weight * tuning::reduce_least_chunk);
  // Down columns each block leaves a row of states, which are written one by one.
  index_t wanted =
      down_columns && traits.state_bytes > 4 ? tuning::reduce_wide_blocks : tuning::reduce_blocks;
  const index_t wave = tuning::multiprocessors * traits.wave_blocks;
  if (wave % blocks * 8 < wave) wanted = wave;  // if that is nearly full
  return {greater_of<index_t>(lesser(wanted / blocks, most_chunks), 1), team};
}

}  // namespace plait::detail
