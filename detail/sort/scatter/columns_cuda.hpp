// The kernel that adds rows in a fixed order as they are read. A thread keeps to one column, so it needs a sum in shared
// memory only for each row of the destination. A block takes a strip of columns, and several rows of updates at a time.
//
//     column     a b c a b c                          a b c
//     thread     0 1 2 3 4 5
//     row 0      s s s s s s  ->  the block's sums    s s s
//     row 1      s s s s s s                          s s s
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/sort/scatter/layout.hpp>
#include <plait/detail/sort/scatter/node.hpp>

namespace plait::detail {

template <class Targets, class Values, class Sum, int Rank>
struct column_sums_args {
  Targets targets;
  Values values;
  Sum* sums;  // the destination's shape, for each block along a strip
  index_t count;
  index_t row_cells;
  int rows;
  private_layout layout;
  divider<index_t> strips;
  unraveller<index_t, Rank - 1> unravel;
};

template <class Targets, class Values, class Sum, int Rank>
__global__ void __launch_bounds__(tuning::private_threads)
    column_sums_kernel(const __grid_constant__ column_sums_args<Targets, Values, Sum, Rank> args) {
  constexpr int batch = tuning::private_column_loads;
  const int threads = args.layout.threads;
  const int across = args.layout.across;
  const int down = threads / across;
  const int member = static_cast<int>(threadIdx.x) / across;
  const int place = static_cast<int>(threadIdx.x) % across;
  const index_t part = args.strips.quotient(blockIdx.x);
  const index_t column = (blockIdx.x - part * args.strips.divisor) * across + place;
  const bool works = member < down && column < args.row_cells;

  Sum* const own = reinterpret_cast<Sum*>(shared_memory()) + threadIdx.x;
  for (int row = 0; row < args.rows; ++row) own[row * threads] = Sum{};
  const dims<Rank - 1> rest = args.unravel(column);
  PLAIT_NO_UNROLL
  for (index_t first = part * down * batch + member; works && first < args.count;
       first += args.layout.blocks * down * batch) {
    const auto start = [&](int k) {
      const dims<1> number{lesser(first + k * down, args.count - 1)};
      const auto target = start_read<1>(args.targets, number);
      const auto value = start_read<1>(args.values, concatenated(number, rest));
      return pack<std::remove_const_t<decltype(target)>, std::remove_const_t<decltype(value)>>{{target},
                                                                                               {value}};
    };
    vec<decltype(start(0)), batch> loaded{};
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) loaded[k] = start(k);
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      const std::uint64_t row = finish_read<1>(args.targets, nth<0>(loaded[k]))[0];
      if (first + k * down >= args.count || row >= static_cast<std::uint64_t>(args.rows)) continue;
      Sum& total = own[static_cast<int>(row) * threads];
      total = add_fn{}(total, convert<Sum>(finish_read<1>(args.values, nth<1>(loaded[k]))[0]));
    }
  }
  __syncthreads();

  // Each member starts at its own sum, and so in its own bank.
  for (int row = member; works && row < args.rows; row += down) {
    Sum total{};
    for (int k = member; k < member + down; ++k)
      total = add_fn{}(total, own[row * threads + (k - (k < down ? 0 : down) - member) * across]);
    args.sums[(part * args.rows + row) * args.row_cells + column] = total;
  }
}

/// `sums` are contiguous, and have the destination's shape for each of the layout's blocks.
template <gpu_space Space, class Targets, class Values, class Sums>
void add_by_columns(Space space, const Targets& targets, const Values& values, const private_layout& layout,
                    const Sums& sums) {
  constexpr int rank = Values::rank;
  const auto rest = part_of<1, rank - 1>(values.shape);
  const index_t strips = ceil_div<index_t>(product(rest), layout.across);
  launch(space, column_sums_kernel<reader_of<Targets, Space>, reader_of<Values, Space>, value_of<Sums>, rank>,
         layout.blocks * strips, layout.threads, layout.shared_bytes,
         {make_reader<target<Space>>(targets), make_reader<target<Space>>(values), sums.data, values.shape[0],
          product(rest), static_cast<int>(sums.shape[1]), layout, divider<index_t>(strips),
          unraveller<index_t, rank - 1>(rest)});
}

}  // namespace plait::detail
