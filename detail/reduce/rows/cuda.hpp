// The kernel for reductions that are spread back over their own rows.
//
//     shared memory:   | a state for each warp | the rows' results | operand 1 | operand 2 | ...
//
// A team lies along each row. Every operand that the expression reads more than once is loaded first, all of
// it in flight at a time. A thread only ever reads the packets that it loaded itself, so they need no barrier.
// The team of a long row spans a cluster of blocks, each of which works out the row's results for itself.
#pragma once

#include <plait/detail/reduce/cuda.hpp>
#include <plait/detail/reduce/rows/short_cuda.hpp>

namespace plait::detail {

/// The largest state is that of a complex variance.
inline constexpr int row_scratch_bytes = tuning::row_most_threads / tuning::warp_size * 64;

template <int Width>
struct row_team {
  int member;
  int size;
  int threads;  // of the block
  row_results results;

  __device__ __forceinline__ bool leads() const { return (member & (threads - 1)) == 0; }

  __device__ __forceinline__ row_context<false> context_of(int turn) const {
    return {results, (turn * threads + static_cast<int>(threadIdx.x)) * Width};
  }

  template <class Reducer, class State>
  __device__ __forceinline__ State merge(const Reducer& reducer, State state) const {
    static_assert(sizeof(State) * tuning::row_most_threads / tuning::warp_size <= row_scratch_bytes);
    State* const scratch = reinterpret_cast<State*>(shared_memory());
    state = merge_team(reducer, state, lesser(size, threads), scratch);
    if (size <= threads) return state;
    const int thread = static_cast<int>(threadIdx.x);
    if (thread == 0) *scratch = state;
    sync_cluster();
    if (thread >= tuning::warp_size) return state;
    state = thread * threads < size ? *in_block(scratch, thread) : reducer.start();
    return merge_team(reducer, state, tuning::warp_size, scratch);
  }

  __device__ __forceinline__ void sync() const { size > threads ? sync_cluster() : __syncthreads(); }
};

template <class Writer, class Reader, int Rank>
struct rows_args {
  Writer destination;
  Reader source;
  row_slots<Rank - 1> rows;
  int length;
  bool is_contiguous;
  int team_bits;
  int threads;
  int result_bytes;
};

template <int Width, class Writer, class Reader, int Rank>
__global__ void __launch_bounds__(tuning::row_most_threads)
    rows_kernel(const __grid_constant__ rows_args<Writer, Reader, Rank> args) {
  const int thread = static_cast<int>(threadIdx.x);
  const int size = 1 << args.team_bits;
  const index_t number = index_t{blockIdx.x} * args.threads + thread;
  const int rows_in_block = greater_of(args.threads >> args.team_bits, 1);
  const row_team<Width> team{
      static_cast<int>(number) & (size - 1), size, args.threads,
      results_at(row_scratch_bytes, thread >> args.team_bits, rows_in_block, args.result_bytes)};
  const index_t row = number >> args.team_bits;
  const dims<Rank> start = concatenated(args.rows.unravel(row), dims<1>{});
  const int length = row < args.rows.count ? args.length : 0;
  // Narrow cells take many instructions to move one at a time, so their packets start where memory is aligned.
  const int head =
      Width > 4 && args.is_contiguous ? lesser(static_cast<int>(-row * length & (Width - 1)), length) : 0;

  visit_readers(args.source, [&](const auto& part) {
    if constexpr (requires { part.direct; }) {
      if (!part.needs_loading()) return;
      PLAIT_NO_UNROLL
      for (int turn = 0, own = team.member; own < (length - head) / Width; ++turn, own += size)
        start_loading<Width>(part.first_kept() + team.context_of(turn).cell, part.direct,
                             along_row(start, head + own * Width));
    }
  });
  finish_copies();
  evaluate_row<Width>(team, args.destination, args.source, start, head, length);
}

/// The blocks that share a row of this size.
template <class Space, class Kernel>
PLAIT_LOCAL_SYMBOL int cluster_for(Space space, Kernel kernel, index_t row_bytes) {
  if (row_bytes <= tuning::row_bytes / 2) return 1;
  return team_for(row_bytes, tuning::row_part_bytes,
                  lesser(tuning::row_cluster_blocks, cluster_capacity(space, kernel)));
}

template <gpu_space Space, class Destination, class Source>
void run_rows(Space space, const row_program<Destination, Source>& program) {
  constexpr int rank = Source::rank;
  constexpr int width = lesser(packet_bytes / widest_leaf<Destination, Source>, 8);
  const index_t length = program.source.shape.back();
  if constexpr (rank > 1) {
    if (run_if_short(space, program, width)) return;
  }

  const index_t packets = length / width;
  const auto leaves = leaves_of(program.source);
  const auto keeping = [&](shared_leaf_offsets& offsets) {
    return with_shared_leaves(program.source, offsets,
                              [&](const region& part) { return is_reread(part, leaves); });
  };
  using kept = std::invoke_result_t<decltype(keeping), shared_leaf_offsets&>;
  const auto kernel = rows_kernel<width, reader_of<Destination, Space>, reader_of<kept, Space>, rank>;

  const index_t cell_bytes = greater_of<index_t>(reread_bytes(leaves), 1);
  const int cluster = cluster_for(space, kernel, length * cell_bytes);
  // A row with many operands takes more threads, so that a block of several rows still fits.
  const index_t thread_bytes = cluster > 1 ? tuning::row_part_thread_bytes : tuning::row_thread_bytes;
  const index_t each = greater_of<index_t>(thread_bytes / (cell_bytes * width), 1);
  // A thread that is alone with a row of several sectors would store half a sector at a time.
  const int wanted = greater_of(team_for(packets / cluster, each, tuning::row_most_threads),
                                width > 4 && packets >= 4 ? 2 : 1);
  const int threads = greater_of(wanted, tuning::row_least_threads);
  const int team = cluster > 1 ? cluster * threads : wanted;

  const index_t front = row_scratch_bytes + program.bytes_for(greater_of(threads / team, 1));
  shared_leaf_offsets offsets(ceil_div<index_t>(packets, team) * threads * width,
                              round_up<index_t>(front, tuning::row_alignment), shared_capacity(space));
  const kept source = keeping(offsets);
  const row_slots<rank - 1> rows(part_of<0, rank - 1>(source.shape), 1);
  launch(
      space, kernel, ceil_div<index_t>(rows.count * team, threads), threads, offsets.bytes(),
      {make_reader<target<Space>>(program.destination), make_reader<target<Space>>(source), rows,
       static_cast<int>(length), std::ranges::all_of(leaves_of(program.destination), &region::is_contiguous),
       std::countr_zero(static_cast<unsigned>(team)), threads, program.result_bytes},
      cluster);
}

}  // namespace plait::detail
