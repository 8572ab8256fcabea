// The kernel for reductions that are spread back over their own rows.
//
//     shared memory:   | a state for each warp | results for each row | operand 1 | operand 2 | ...
//
// A team lies along each row. Every operand that the expression reads more than once is loaded first, all of
// it in flight at a time. A thread only ever reads the packets that it loaded itself, so they need no barrier.
#pragma once

#include <plait/detail/cuda/reduce.hpp>
#include <plait/detail/cuda/shared_leaves.hpp>
#include <plait/detail/work/rows.hpp>

namespace plait::detail {

/// The largest state is that of a complex variance.
inline constexpr int row_scratch_bytes = tuning::row_most_threads / tuning::warp_size * 48;

template <int Width>
struct row_team {
  int member;
  int size;
  int threads;  // of the block
  result_cell* results;

  struct packet_place {
    result_cell* results;
    int cell;

    template <int, class T>
    __device__ __forceinline__ packet<T, Width> read(int offset) const {
      return load_aligned<Width>(reinterpret_cast<const T*>(shared_memory() + offset) + cell);
    }
  };

  __device__ __forceinline__ packet_place place(int turn) const {
    return {results, (turn * threads + static_cast<int>(threadIdx.x)) * Width};
  }

  template <class Reducer, class State>
  __device__ __forceinline__ State merge(const Reducer& reducer, const State& state) const {
    static_assert(sizeof(State) * tuning::row_most_threads / tuning::warp_size <= row_scratch_bytes);
    return merge_team(reducer, state, size, reinterpret_cast<State*>(shared_memory()));
  }

  __device__ __forceinline__ void sync() const { __syncthreads(); }
};

template <class Writer, class Reader, int Rank>
struct rows_args {
  Writer destination;
  Reader source;
  row_slots<Rank - 1> rows;
  int length;
  int team_bits;
  int threads;
  int results;
};

template <int Width, class Writer, class Reader, int Rank>
__global__ void __launch_bounds__(tuning::row_most_threads)
    rows_kernel(const __grid_constant__ rows_args<Writer, Reader, Rank> args) {
  const int thread = static_cast<int>(threadIdx.x);
  const int size = 1 << args.team_bits;
  const int row_in_block = thread >> args.team_bits;
  const row_team<Width> team{
      thread & (size - 1), size, args.threads,
      reinterpret_cast<result_cell*>(shared_memory() + row_scratch_bytes) + row_in_block * args.results};
  const index_t row = index_t{blockIdx.x} * (args.threads >> args.team_bits) + row_in_block;
  const dims<Rank> start = concatenated(args.rows.unravel(row), dims<1>{});
  const int length = row < args.rows.count ? args.length : 0;

  visit_readers(args.source, [&](const auto& part) {
    if constexpr (requires { part.direct; }) {
      if (!part.needs_loading()) return;
      using T = typename std::remove_cvref_t<decltype(part)>::value_type;
      T* const first = reinterpret_cast<T*>(shared_memory() + part.kept.offset);
      PLAIT_NO_UNROLL
      for (int turn = 0, number = team.member; number < length / Width; ++turn, number += size)
        start_loading<Width>(first + team.place(turn).cell, part.direct, along_row(start, number * Width));
    }
  });
  finish_copies();
  evaluate_row<Width>(team, args.destination, args.source, start, length / Width, length);
}

template <gpu_space Space, class Destination, class Source>
void run_rows(Space space, const row_program<Destination, Source>& program) {
  constexpr int rank = Source::rank;
  constexpr int width = lesser(packet_bytes / widest_leaf<Destination, Source>, 8);
  const index_t length = program.source.shape.back();
  const index_t packets = length / width;
  const auto leaves = leaves_of(program.source);
  const index_t operand_bytes = greater_of<index_t>(reread_bytes(leaves), 1);
  // A row with many operands takes more threads, so that a block of several rows still fits.
  const index_t each = greater_of<index_t>(tuning::row_thread_bytes / (operand_bytes * width), 1);
  const int team = team_for(packets, each, tuning::row_most_threads);
  const int threads = greater_of(team, tuning::row_least_threads);

  shared_leaf_places places(
      ceil_div<index_t>(packets, team) * threads * width,
      row_scratch_bytes + threads / team * program.results * index_t{sizeof(result_cell)},
      shared_capacity(space));
  const auto source =
      with_shared_leaves(program.source, places, [&](const region& part) { return is_reread(part, leaves); });
  const row_slots<rank - 1> rows(part_of<0, rank - 1>(source.shape), 1);
  launch(space, rows_kernel<width, reader_of<Destination, Space>, reader_of<decltype(source), Space>, rank>,
         ceil_div<index_t>(rows.count, threads / team), threads, places.bytes(),
         {make_reader<target<Space>>(program.destination), make_reader<target<Space>>(source), rows,
          static_cast<int>(length), std::countr_zero(static_cast<unsigned>(team)), threads, program.results});
}

}  // namespace plait::detail
