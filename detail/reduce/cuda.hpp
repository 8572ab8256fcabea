// The kernels of a reduction. A team of threads shares one chunk of one output's cells, or of one packet's.
//
//     along rows: a team lies along a row        down columns: a team lies down a column of packets
//
//       0 1 2 3 0 1 2 3 0 1 2 3  ->  o             0 1 2 3
//       4 5 6 7 4 5 6 7 4 5 6 7  ->  o             4 5 6 7
//                                                  0 1 2 3
//                                                  o o o o
//
// Either way a warp reads neighbouring packets. A team is any power of two from one thread to the block.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/launch.hpp>
#include <plait/detail/reduce/layout.hpp>

namespace plait::detail {

/// The state of all `team` neighbouring threads, for the first of them. `scratch` holds a state for each warp.
/// The whole block must call this together, and pass a barrier before it does so again.
template <class Reducer, class State>
__device__ __forceinline__ State merge_team(const Reducer& reducer, State state, int team, State* scratch) {
  constexpr int warp = tuning::warp_size;
  const int thread = static_cast<int>(threadIdx.x);
  if (team == 1) return state;
  state = reduce_warp_segments(state, (thread & (lesser(team, warp) - 1)) == 0,
                               [&](const State& a, const State& b) { return reducer.merge(a, b); });
  if (team <= warp) return state;
  if (thread % warp == 0) scratch[thread / warp] = state;
  __syncthreads();
  if ((thread & (team - 1)) == 0) {
    PLAIT_NO_UNROLL
    for (int k = 1; k < team / warp; ++k) state = reducer.merge(state, scratch[thread / warp + k]);
  }
  return state;
}

/// The same in a pipeline. A team of more than a warp takes its block's shared memory.
template <gpu_space Space, class Reducer, class State>
__device__ __forceinline__ State merge_block(Space /*space*/, const Reducer& reducer, const State& state,
                                             int threads) {
  if (threads > tuning::warp_size) __syncthreads();
  return merge_team(reducer, state, threads, reinterpret_cast<State*>(shared_memory()));
}

template <class Worker>
struct reduce_args {
  Worker worker;
  int team_bits;
  int rounds;              // a block of short rows takes several sets of them
  divider<index_t> inner;  // of an item's number: the chunks along rows, and the blocks across columns
};

template <class Worker>
__global__ void __launch_bounds__(tuning::reduce_threads,
                                  resident_blocks<typename Worker::reducer_type, Worker::width>(false))
    reduce_rows_kernel(const __grid_constant__ reduce_args<Worker> args) {
  const Worker& worker = args.worker;
  const int team = 1 << args.team_bits;
  const int member = static_cast<int>(threadIdx.x) & (team - 1);
  const int teams = tuning::reduce_threads >> args.team_bits;
  index_t item = index_t{blockIdx.x} * args.rounds * teams + (threadIdx.x >> args.team_bits);

  PLAIT_NO_UNROLL
  for (int round = 0; round < args.rounds; ++round, item += teams) {
    index_t number = worker.chunks > 1 ? args.inner.quotient(item) : item;
    index_t chunk = item - number * worker.chunks;
    const bool exists = number < worker.outputs.count;
    if (Worker::computes && team == 1 && worker.chunks > 1) {  // neighbours take the same chunk
      chunk = item / worker.outputs.count;
      number = item - chunk * worker.outputs.count;
    }
    const auto output = worker.outputs.unravel(number);
    auto state = exists ? worker.along_rows(output, chunk, member, team) : worker.reducer.start();
    state = merge_team(worker.reducer, state, team, reinterpret_cast<decltype(state)*>(shared_memory()));
    if (exists && member == 0) worker.template store<1>(output, chunk, {state});
  }
}

template <class Worker>
__global__ void __launch_bounds__(tuning::reduce_threads,
                                  resident_blocks<typename Worker::reducer_type, Worker::width>(true))
    reduce_columns_kernel(const __grid_constant__ reduce_args<Worker> args) {
  const Worker& worker = args.worker;
  const int thread = static_cast<int>(threadIdx.x);
  const int team = 1 << args.team_bits;
  const int across = tuning::reduce_threads >> args.team_bits;
  const int member = (thread << args.team_bits) / tuning::reduce_threads;
  const index_t chunk = args.inner.quotient(blockIdx.x);
  const index_t number = (blockIdx.x - chunk * args.inner.divisor) * across + (thread & (across - 1));
  const bool exists = number < worker.outputs.count;
  const auto output = worker.outputs[number];
  auto states = exists ? worker.down_columns(output, chunk, member, team)
                       : splat<Worker::width>(worker.reducer.start());

  auto* const handed = reinterpret_cast<decltype(states)*>(shared_memory());
  PLAIT_NO_UNROLL
  for (int half = team / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) handed[thread] = states;
    __syncthreads();
    if (member >= half) continue;
    PLAIT_UNROLL
    for (int lane = 0; lane < Worker::width; ++lane)
      states[lane] = worker.reducer.merge(states[lane], handed[thread + half * across][lane]);
  }
  if (exists && member == 0) worker.store(output, chunk, states);
}

template <bool DownColumns, gpu_space Space, class Job>
void run_reduction(Space space, const Job& job, std::bool_constant<DownColumns> /*direction*/) {
  using worker_type = reduce_worker<Job, Space, DownColumns, tuning::reduce_batch>;
  constexpr int threads = tuning::reduce_threads;
  constexpr std::size_t state_bytes = sizeof(typename worker_type::state);
  const worker_type worker(job);
  const int team = job.layout.team;
  const int team_bits = std::countr_zero(static_cast<unsigned>(team));
  if constexpr (DownColumns) {
    const index_t blocks = ceil_div<index_t>(worker.outputs.count, threads / team);
    launch(space, reduce_columns_kernel<worker_type>, blocks * worker.chunks, threads,
           team > 1 ? threads * Job::width * state_bytes : 0,
           {worker, team_bits, 1, divider<index_t>(blocks)});
  } else {
    const index_t sets = ceil_div<index_t>(worker.outputs.count * worker.chunks, threads / team);
    const bool is_short = team <= tuning::warp_size && sets > tuning::reduce_blocks;
    const int rounds = is_short ? tuning::reduce_rounds : 1;
    launch(space, reduce_rows_kernel<worker_type>, ceil_div<index_t>(sets, rounds), threads,
           threads / tuning::warp_size * state_bytes,
           {worker, team_bits, rounds, divider<index_t>(worker.chunks)});
  }
}

}  // namespace plait::detail
