// The kernels of a tridiagonal solve. A block goes down its lines and back up, a tile at a time (../tile_cuda.hpp):
//
//     down   | eliminate | eliminate | eliminate |       Going down it saves only the state at the start of each tile.
//     up     |  both     |  both     | substitute|       Going up it eliminates each tile again from that.
//
// Reading the four operands twice moves less than writing the upper triangle and reading it back, and needs little memory.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/items_cuda.hpp>
#include <plait/detail/backend/warp.hpp>
#include <plait/detail/sweep/tridiagonal/rows_cuda.hpp>

namespace plait::detail {

template <class Space, class Solve, class Destination, class Epilogue>
struct elimination_args {
  system_reader<Space, Solve> system;
  reader_of<Destination, Space> destination;
  reader_of<Epilogue, Space> epilogue;
  line_tiling<Solve::rank> tiling;
  typename system_layout<Solve>::state* checkpoints;
  const factored_row<value_of<Solve>>* factors;
  const std::uint8_t* findings;
};

template <class T, class Layout, int Rank, class Args>
__global__ void __launch_bounds__(Layout::tuned.threads, Layout::tuned.blocks)
    elimination_kernel(const __grid_constant__ Args args) {
  if (args.findings != nullptr && allow_partition(args.findings)) return;
  using mover_type = line_mover<Layout::loads, Rank>;
  constexpr int threads = Layout::tuned.threads;
  using state = typename Layout::state;
  const mover_type mover(args.tiling);
  std::conditional_t<Layout::is_factored, factored_rows<T, mover_type, Args>, whole_rows<T, mover_type, Args>>
      rows(mover, args);

  const int last = args.tiling.tiles - 1;
  const auto tile_in = [&](int turn) { return turn <= last ? turn : 2 * last - turn; };
  const auto checkpoint = [&](int tile) -> state& {
    return args.checkpoints[(index_t{tile - 1} * gridDim.x + blockIdx.x) * args.tiling.lines + threadIdx.x];
  };
  state down{};
  substitution<T> up;

  PLAIT_NO_UNROLL
  for (int turn = -1; turn <= 2 * last; ++turn) {
    const int tile = tile_in(turn);
    if (turn >= 0) rows.finish(tile);
    if (turn < 2 * last) rows.start(tile_in(turn + 1));
    if (turn < 0) continue;
    __syncthreads();
    // Lines beyond the array are solved too, which spares the registers of a test. Nothing stores them.
    PLAIT_NO_UNROLL
    for (int line = static_cast<int>(threadIdx.x); line < args.tiling.lines; line += threads) {
      const int offset = args.tiling.offset_of(line);
      if (turn < last) {
        if (tile > 0) checkpoint(tile) = down;
        rows.template eliminate<false>(down, tile, offset);
        break;
      }
      rows.template eliminate<true>(down, tile, offset);
      if (turn == last) up = {rows.last_unknown(down)};
      down = tile > 1 ? checkpoint(tile - 1) : state{};  // on its way while the rest is done
      rows.substitute(up, tile, offset);
      if (Layout::tuned.most_lines == threads) break;
    }
    __syncthreads();
    if (turn >= last) mover.template store<T>(args.destination, args.epilogue, tile, rows.unknowns());
  }
}

/// Does nothing if there are `findings`, and they have allowed the partition method.
template <gpu_space Space, class Destination, class Epilogue, tridiagonal_node Solve>
void run_elimination(Space space, const Destination& destination, const Epilogue& epilogue,
                     const Solve& solve, const std::uint8_t* findings,
                     typename system_layout<Solve>::state* checkpoints,
                     const factored_row<value_of<Solve>>* factors) {
  using layout = system_layout<Solve>;
  const auto [tiling, map] = tile_system(solve);
  const auto arranged = remap_system(solve, map, 0);
  const auto to = remap(destination, map);
  const auto around = remap(epilogue, map);
  using args =
      elimination_args<Space, std::remove_const_t<decltype(arranged)>, decltype(to), decltype(around)>;
  launch(space, elimination_kernel<value_of<Solve>, layout, Solve::rank, args>, tiling.blocks,
         layout::tuned.threads,
         tiling.shared_cells() * layout::bytes.shared + tiling.cells * layout::bytes.shared_along,
         {decltype(args::system)(arranged), make_reader<target<Space>>(to),
          make_reader<target<Space>>(around), tiling, checkpoints, factors, findings});
}

template <class Space, class Solve>
struct factor_args {
  system_reader<Space, Solve> system;
  dims<Solve::rank> along;  // 1 for the axis of the lines
  index_t length;
  factored_row<value_of<Solve>>* factors;
  const std::uint8_t* findings;
};

/// One warp, with a row for each lane. All try theirs on the same state, and that of the lane whose turn it is counts. Under
/// constant diagonals the state soon stops changing, and then all are right at once.
template <class T, class Args>
__global__ void __launch_bounds__(tuning::warp_size) factor_kernel(const __grid_constant__ Args args) {
  if (args.findings != nullptr && allow_partition(args.findings)) return;
  const int lane = static_cast<int>(threadIdx.x);
  elimination<T> state;
  PLAIT_NO_UNROLL
  for (index_t first = 0; first < args.length; first += tuning::warp_size) {
    const int rows = static_cast<int>(lesser<index_t>(args.length - first, tuning::warp_size));
    const index_t i = first + lesser(lane, rows - 1);
    auto at = args.along;
    PLAIT_UNROLL
    for (index_t& index : at) index *= i;
    const equation<T> row = args.system.matrix_row(at, i == 0, i == args.length - 1);

    elimination<T> next = state;
    elimination_step<T> own = next.take(row);
    const int changes = next.first == state.first && next.second == state.second ? 0 : 1;
    const int turns = from_lane(scan_warp(changes, add_fn{}), tuning::warp_size - 1) > 0 ? rows : 0;
    PLAIT_NO_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      const elimination_step<T> tried = state.take(row);
      if (turn == lane) own = tried;
      state = {from_lane(state.first, turn), from_lane(state.second, turn)};
    }
    own.pivot.right = divide_fn{}(T(1), own.pivot.first);
    if (lane < rows) args.factors[i] = {own};
  }
  if (lane == 0) args.factors[args.length].pivot.first = state.first;
}

template <gpu_space Space, tridiagonal_node Solve>
void run_factoring(Space space, const Solve& solve, factored_row<value_of<Solve>>* factors,
                   const std::uint8_t* findings) {
  using args = factor_args<Space, Solve>;
  dims<Solve::rank> along{};
  along[solve.op.swept] = 1;
  launch(space, factor_kernel<value_of<Solve>, args>, 1, tuning::warp_size, 0,
         {system_reader<Space, Solve>(solve), along, solve.shape[solve.op.swept], factors, findings});
}

}  // namespace plait::detail
