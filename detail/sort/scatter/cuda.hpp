// The kernels that add updates as they are read. The grid's threads take packets of them in turn.
//
//     by atomics                                 in order
//
//     threads  ->  a sum a cell, in shared       thread     0 1 2 3
//              ->  the destination               cell 0     s s s s  ->  the block's sums
//                                                cell 1     s s s s
//
// Atomics on integers are exact, and so repeatable. Where a block's sums do not fit, they go straight to the destination.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/launch.hpp>
#include <plait/detail/sort/scatter/layout.hpp>
#include <plait/detail/sort/scatter/node.hpp>

namespace plait::detail {

template <int Batch, class Stream, class Visit>
__device__ __forceinline__ void visit_own_updates(const Stream& updates, int block_threads,
                                                  const Visit& visit) {
  constexpr int width = Stream::width;
  const index_t thread = index_t{blockIdx.x} * block_threads + threadIdx.x;
  const index_t step = index_t{gridDim.x} * block_threads * width;
  const index_t whole = updates.count / width * width;
  PLAIT_NO_UNROLL
  for (index_t first = thread * width; first < whole; first += Batch * step) {
    vec<decltype(updates.template start<width>(0)), Batch> loaded{};
    PLAIT_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (k == 0 || first + k * step < whole) loaded[k] = updates.template start<width>(first + k * step);
    }
    PLAIT_UNROLL
    for (int k = 0; k < Batch; ++k) {
      if (k == 0 || first + k * step < whole) updates.template finish<width>(loaded[k], visit);
    }
  }
  if (whole + thread < updates.count)
    updates.template finish<1>(updates.template start<1>(whole + thread), visit);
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

template <class Stream, class Sum>
struct private_args {
  Stream updates;
  Sum* sums;  // a row for each block
  int threads;
};

template <class Stream, class Sum>
__global__ void __launch_bounds__(tuning::private_threads)
    private_kernel(const __grid_constant__ private_args<Stream, Sum> args) {
  auto* const sums = reinterpret_cast<Sum*>(shared_memory());
  const int thread = static_cast<int>(threadIdx.x);
  const int cells = static_cast<int>(args.updates.cells);
  for (int cell = 0; cell < cells; ++cell) sums[cell * args.threads + thread] = Sum{};
  visit_own_updates<tuning::private_loads>(
      args.updates, args.threads, [&](index_t position, const typename Stream::value_type& value) {
        if (position == cells) return;
        Sum& own = sums[static_cast<int>(position) * args.threads + thread];
        own = add_fn{}(own, convert<Sum>(value));
      });
  __syncthreads();

  // Each thread starts at its own column, and so in its own bank.
  for (int cell = thread; cell < cells; cell += args.threads) {
    Sum total{};
    for (int k = thread; k < thread + args.threads; ++k)
      total = add_fn{}(total, sums[cell * args.threads + k - (k < args.threads ? 0 : args.threads)]);
    args.sums[index_t{blockIdx.x} * cells + cell] = total;
  }
}

template <gpu_space Space, class Stream, class Sum>
void add_privately(Space space, const Stream& updates, const private_layout& layout, Sum* sums) {
  launch(space, private_kernel<Stream, Sum>, layout.blocks, layout.threads,
         updates.cells * layout.threads * sizeof(Sum), {updates, sums, layout.threads});
}

}  // namespace plait::detail
