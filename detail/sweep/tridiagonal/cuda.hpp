// The kernels of a tridiagonal solve. A block goes down its lines and back up, a tile at a time (../tile_cuda.hpp):
//
//     down   | eliminate | eliminate | eliminate |       Going down it saves only the state at the start of each tile.
//     up     |  both     |  both     | substitute|       Going up it eliminates each tile again from that.
//
// Reading the four operands twice moves less than writing the upper triangle and reading it back, and needs little memory.
#pragma once

#include <plait/detail/sweep/tile_cuda.hpp>
#include <plait/detail/sweep/tridiagonal/layout.hpp>

namespace plait::detail {

template <class Space, class Solve, class Destination, class Epilogue>
struct elimination_args {
  system_reader<Space, Solve> system;
  reader_of<Destination, Space> destination;
  reader_of<Epilogue, Space> epilogue;
  line_tiling<Solve::rank> tiling;
  elimination<value_of<Solve>>* checkpoints;
  const std::uint8_t* findings;
};

/// One line's equations in shared memory.
template <class T>
struct shared_equations {
  static constexpr int batch = greater_of(tuning::line_batch / 2 / register_words<T>, 1);
  vec<T*, 4> terms;

  template <int Count>
  [[nodiscard]] PLAIT_INLINE vec<equation<T>, Count> rows_from(int first) const {
    vec<equation<T>, Count> rows;
    PLAIT_UNROLL
    for (int k = first; k < first + Count; ++k)
      rows[k - first] = {terms[0][k], terms[1][k], terms[2][k], terms[3][k]};
    return rows;
  }

  /// If it `Keeps` them, the rows of the upper triangle replace the equations.
  template <bool Keeps>
  PLAIT_INLINE void eliminate(elimination<T>& state, int cells) const {
    in_batches<batch>(cells, [&](auto count, int first) {
      constexpr int size = decltype(count)::value;
      const auto rows = rows_from<size>(first);
      PLAIT_UNROLL
      for (int k = 0; k < size; ++k) {
        const equation<T> pivot = state.take(rows[k]);
        if (!Keeps) continue;
        terms[0][first + k] = pivot.first;
        terms[1][first + k] = pivot.second;
        terms[2][first + k] = pivot.third;
        terms[3][first + k] = pivot.right;
      }
    });
  }

  /// The unknowns replace the right sides.
  PLAIT_INLINE void substitute(substitution<T>& state, int cells) const {
    in_batches<batch>(cells, [&](auto count, int done) {
      constexpr int size = decltype(count)::value;
      const int first = cells - done - size;
      const auto rows = rows_from<size>(first);
      PLAIT_UNROLL
      for (int k = size - 1; k >= 0; --k) terms[3][first + k] = state.take(rows[k]);
    });
  }
};

template <class T, int Loads, int Rank, class Args>
__global__ void __launch_bounds__(tuning::tridiagonal_tile.threads, tuning::tridiagonal_tile.blocks)
    elimination_kernel(const __grid_constant__ Args args) {
  if (args.findings != nullptr && allow_partition(args.findings)) return;
  using mover_type = line_mover<Loads, Rank>;
  const mover_type mover(args.tiling);
  const auto& system = args.system;
  vec<T*, 4> tile;
  shared_equations<T> line;
  PLAIT_UNROLL
  for (int k = 0; k < 4; ++k) {
    tile[k] = reinterpret_cast<T*>(shared_memory()) + k * args.tiling.shared_cells();
    line.terms[k] = tile[k] + mover.line_offset();
  }

  typename mover_type::template loaded<decltype(system.lower)> lower;
  typename mover_type::template loaded<decltype(system.diagonal)> diagonal;
  typename mover_type::template loaded<decltype(system.upper)> upper;
  typename mover_type::template loaded<decltype(system.right)> right;
  const index_t last = args.tiling.tiles - 1;
  const auto tile_in = [&](index_t turn) { return turn <= last ? turn : 2 * last - turn; };
  const auto checkpoint = [&](index_t number) -> elimination<T>& {
    return args.checkpoints[((number - 1) * gridDim.x + blockIdx.x) * args.tiling.lines + threadIdx.x];
  };
  const bool has_line = mover.has_line();
  elimination<T> down;
  substitution<T> up;

  PLAIT_NO_UNROLL
  for (index_t turn = -1; turn <= 2 * last; ++turn) {
    const index_t now = tile_in(turn);
    if (turn >= 0) {
      mover.template finish<true, false>(system.lower, now, lower, tile[0]);
      mover.finish(system.diagonal, now, diagonal, tile[1]);
      mover.template finish<false, true>(system.upper, now, upper, tile[2]);
      mover.finish(system.right, now, right, tile[3]);
    }
    if (turn < 2 * last) {
      mover.template start<true, false>(system.lower, tile_in(turn + 1), lower);
      mover.start(system.diagonal, tile_in(turn + 1), diagonal);
      mover.template start<false, true>(system.upper, tile_in(turn + 1), upper);
      mover.start(system.right, tile_in(turn + 1), right);
    }
    if (turn < 0) continue;
    __syncthreads();
    if (has_line) {
      const int cells = mover.cells_in(now);
      if (now == 0) line.terms[0][0] = T{};
      if (now == last) line.terms[2][cells - 1] = T{};
      if (turn < last) {
        if (now > 0) checkpoint(now) = down;
        line.template eliminate<false>(down, cells);
      } else {
        line.template eliminate<true>(down, cells);
        if (turn == last) up = substitution<T>(down);
        down = now > 1 ? checkpoint(now - 1) : elimination<T>{};  // on its way while the rest is done
        line.substitute(up, cells);
      }
    }
    __syncthreads();
    if (turn >= last) mover.template store<T>(args.destination, args.epilogue, now, tile[3]);
  }
}

/// Does nothing if there are `findings`, and they have allowed the partition method.
template <gpu_space Space, class Destination, class Epilogue, tridiagonal_node Solve>
void run_elimination(Space space, const Destination& destination, const Epilogue& epilogue,
                     const Solve& solve, const std::uint8_t* findings,
                     elimination<value_of<Solve>>* checkpoints) {
  using T = value_of<Solve>;
  const auto [tiling, map] = tile_system(solve);
  const auto arranged = remap_system(solve, map, 0);
  const auto to = remap(destination, map);
  const auto around = remap(epilogue, map);
  using args =
      elimination_args<Space, std::remove_const_t<decltype(arranged)>, decltype(to), decltype(around)>;
  launch(space, elimination_kernel<T, system_loads<Solve>, Solve::rank, args>, tiling.blocks,
         tuning::tridiagonal_tile.threads, tiling.shared_cells() * sizeof(equation<T>),
         {decltype(args::system)(arranged), make_reader<target<Space>>(to),
          make_reader<target<Space>>(around), tiling, checkpoints, findings});
}

template <class Work>
__global__ void __launch_bounds__(tuning::partition_threads) parts_kernel(const __grid_constant__ Work work) {
  const index_t number = index_t{blockIdx.x} * tuning::partition_threads + threadIdx.x;
  if (number < work.count) work(number);
}

template <gpu_space Space, class Work>
void run_parts(Space space, const Work& work) {
  launch(space, parts_kernel<Work>, ceil_div<index_t>(work.count, tuning::partition_threads),
         tuning::partition_threads, 0, work);
}

}  // namespace plait::detail
