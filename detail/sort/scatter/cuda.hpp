// The kernel that adds updates by atomics as they are read. The grid's threads take packets of them in turn.
//
//     threads  ->  a sum for each cell, in shared memory  ->  the destination
//
// Atomics on integers are exact, and so repeatable. Where a block's sums do not fit, they go straight to the destination.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/launch.hpp>
#include <plait/detail/sort/scatter/node.hpp>
#include <plait/detail/sort/tuning.hpp>

namespace plait::detail {

/// `Team` neighbouring threads make each call of `visit` together. Those that are past the end read update 0, and are
/// told to skip it. A team of one never is past the end, and is spared the tests.
template <int Batch, int Team = 1, class Stream, class Visit>
__device__ __forceinline__ void visit_own_updates(const Stream& updates, int block_threads,
                                                  const Visit& visit) {
  constexpr int width = Stream::width;
  const index_t member = threadIdx.x % Team;
  const index_t leader = index_t{blockIdx.x} * block_threads + threadIdx.x - member;
  const index_t step = index_t{gridDim.x} * block_threads * width;
  const index_t whole = updates.count / width * width;
  const auto visit_if = [&](bool exists) {
    return [&, exists](index_t position, const auto& value) {
      visit(Team == 1 || exists ? position : updates.cells, value);
    };
  };
  PLAIT_NO_UNROLL
  for (index_t first = leader * width; first < whole; first += Batch * step) {
    const auto own = [&](int k) { return first + k * step + member * width; };
    vec<decltype(updates.template start<width>(0)), Batch> loaded{};
    PLAIT_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (k == 0 || first + k * step < whole)
        loaded[k] = updates.template start<width>(Team == 1 || own(k) < whole ? own(k) : 0);
    }
    PLAIT_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (k == 0 || first + k * step < whole)
        updates.template finish<width>(loaded[k], visit_if(own(k) < whole));
    }
  }
  if (const index_t last = whole + leader + member; last - member < updates.count)
    updates.template finish<1>(updates.template start<1>(last < updates.count ? last : 0),
                               visit_if(last < updates.count));
}

template <class Stream, class Destination, int Rank>
struct atomic_args {
  Stream updates;
  Destination destination;
  unraveller<index_t, Rank> unravel;
};

/// A block counts in 32 bits, for which the hardware adds up a warp's ones in a single step.
template <update_kind Update, class T>
using block_sum = std::conditional_t<Update == update_kind::count, std::uint32_t, T>;

template <update_kind Update, bool InShared, class Args>
__global__ void __launch_bounds__(tuning::tally_threads) atomic_kernel(const __grid_constant__ Args args) {
  using T = typename decltype(args.updates)::value_type;
  const auto add_to_destination = [&](index_t position, const T& value) {
    if (position < args.updates.cells)
      add_atomically(args.destination.address(args.unravel(position)), value);
  };
  if constexpr (InShared) {
    using sum = block_sum<Update, T>;
    auto* const sums = reinterpret_cast<sum*>(shared_memory());
    const auto cells = static_cast<unsigned>(args.updates.cells);
    for (unsigned cell = threadIdx.x; cell <= cells; cell += tuning::tally_threads) sums[cell] = 0;
    __syncthreads();
    visit_own_updates<tuning::tally_loads>(
        args.updates, tuning::tally_threads, [&](index_t position, const T& value) {
          // Integers that are skipped go to a spare sum, which costs less than a branch.
          if (std::floating_point<T> && position == args.updates.cells) return;
          add_atomically(sums + static_cast<int>(position),
                         Update == update_kind::count ? sum{1} : static_cast<sum>(value));
        });
    __syncthreads();
    for (unsigned cell = threadIdx.x; cell < cells; cell += tuning::tally_threads) {
      if (sums[cell] != 0) add_to_destination(cell, static_cast<T>(sums[cell]));
    }
  } else {
    // Atomics on one address take turns, so a thread first adds up each run of updates that go to one cell.
    index_t held = args.updates.cells;
    T total{};
    visit_own_updates<tuning::tally_loads>(args.updates, tuning::tally_threads,
                                           [&](index_t position, const T& value) {
                                             if (position != held) add_to_destination(held, total);
                                             total = position == held ? add_fn{}(total, value) : value;
                                             held = position;
                                           });
    add_to_destination(held, total);
  }
}

template <update_kind Update, gpu_space Space, class Destination, class Stream>
void add_by_atomics(Space space, const Destination& destination, const Stream& updates) {
  using args_type = atomic_args<Stream, reader_of<Destination, Space>, Destination::rank>;
  constexpr int threads = tuning::tally_threads;
  constexpr index_t sum_bytes = sizeof(block_sum<Update, value_of<Destination>>);
  const bool in_shared = updates.cells < lesser(shared_capacity(space) / sum_bytes, updates.count / 2);
  const auto kernel =
      in_shared ? atomic_kernel<Update, true, args_type> : atomic_kernel<Update, false, args_type>;
  const auto bytes = static_cast<std::size_t>(in_shared ? (updates.cells + 1) * sum_bytes : 0);

  index_t blocks = ceil_div<index_t>(updates.count, index_t{threads} * tuning::tally_least_updates);
  if (in_shared)
    blocks =
        greater_of(lesser(blocks, blocks_at_once(space, kernel, threads, bytes)), (updates.count >> 31) + 1);
  launch(space, kernel, blocks, threads, bytes,
         {updates, make_reader<target<Space>>(destination),
          unraveller<index_t, Destination::rank>(destination.shape)});
}

}  // namespace plait::detail
