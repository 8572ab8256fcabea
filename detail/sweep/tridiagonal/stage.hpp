// How a tridiagonal solve is scheduled: as one kernel of elimination, after one that factors a matrix that all lines
// share. A few long lines first try the partition method. Only the device knows whether their rows allow that, so both are
// queued, and one of them does nothing.
#pragma once

#include <plait/detail/plan/assign.hpp>
#include <plait/detail/sweep/tridiagonal/host.hpp>
#include <plait/detail/sweep/tridiagonal/layout.hpp>
#include <plait/detail/sweep/tridiagonal/partition.hpp>

#ifdef __CUDACC__
#include <plait/detail/sweep/tridiagonal/cuda.hpp>
#endif

namespace plait::detail {

/// Only the rows that the user gave are checked.
template <class Executor, class Destination, class Epilogue, tridiagonal_node Solve>
void solve_by_parts(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                    const Solve& solve, std::uint8_t* findings, bool checks_rows) {
  using T = value_of<Solve>;
  using space = typename Executor::space;
  const int axis = solve.op.swept;
  dims<Solve::rank> shape = solve.shape;
  shape[axis] /= tuning::partition_cells;
  const auto term = [&] {
    return executor.template temporary<T>(shape, "the equations of a long line's separators");
  };
  const auto unknowns = term();
  if (shape[axis] > 0) {
    const auto smaller = make_node<T>(tridiagonal_op<false>{axis}, shape, term(), term(), term(), unknowns);
    const auto terms = smaller.children.apply(
        [&](const auto&... each) { return make_map("zip", zip_fn{}, shape, each...); });
    const separator_finder<space, Solve> finder{
        {solve, shape[axis]},
        smaller.children.apply([](const auto&... each) { return vec<T*, 4>{each.data...}; }),
        checks_rows ? findings : nullptr};
    executor.step(
        "reduced to its separators",
        [&](auto where) { run_items(where, finder.count, finder.cells, finder); }, terms,
        placeholder_for(solve), solve);
    solve_by_parts(executor, unknowns, placeholder_for(smaller), smaller, findings, false);
  }
  const part_solver<space, Solve, Destination, Epilogue> solver{
      {solve, ceil_div<index_t>(solve.shape[axis], tuning::partition_cells)},
      make_reader<target<space>>(unknowns),
      make_reader<target<space>>(destination),
      make_reader<target<space>>(epilogue),
      findings};
  executor.step(
      "in parts, if diagonally dominant",
      [&](auto where) { run_items(where, solver.count, solver.cells, solver); }, destination, epilogue,
      solve);
}

/// The trees have their axes in the order of memory.
template <class Executor, class Destination, class Epilogue, tridiagonal_node Solve>
void solve_lines(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                 const Solve& solve) {
  constexpr bool on_gpu = gpu_space<typename Executor::space>;
  constexpr tuning::partitioning tuned = on_gpu ? tuning::gpu_partitioning : tuning::host_partitioning;
  const index_t length = solve.shape[solve.op.swept];
  const bool tries_parts = length >= tuned.least_length && product(solve.shape) / length <= tuned.most_lines;
  const auto findings =
      evaluate_to_temporary(executor, make_constant(std::uint8_t{0}, dims<1>{tries_parts ? row_findings : 0}),
                            "whether the rows are diagonally dominant");
  if (tries_parts) solve_by_parts(executor, destination, epilogue, solve, findings.data, true);

  const std::uint8_t* const outcome = tries_parts ? findings.data : nullptr;
  const auto eliminate = [&](auto... memory) {
    const auto run = [&](auto space) {
      run_elimination(space, destination, epilogue, solve, outcome, memory...);
    };
    executor.step(tries_parts ? "otherwise" : "", run, destination, epilogue, solve);
  };
  if constexpr (on_gpu) {
    using layout = system_layout<Solve>;
    const auto checkpoints = executor.template temporary<typename layout::state>(
        dims<1>{checkpoints_of(tile_system(solve).first)}, "the checkpoints of an elimination");
    const auto factors = executor.template temporary<factored_row<value_of<Solve>>>(
        dims<1>{layout::is_factored ? length + 1 : 0}, "the factors of a matrix that all lines share");
    if constexpr (layout::is_factored) {
      executor.queue([&](auto& name) { return join(name(factors), " = the factors of the matrix"); },
                     [&](auto space) { run_factoring(space, solve, factors.data, outcome); },
                     leaves_of(factors),
                     leaves_of(nth<0>(solve.children), nth<1>(solve.children), nth<2>(solve.children)));
    }
    eliminate(checkpoints.data, factors.data);
  } else {
    eliminate();
  }
}

/// A matrix that all lines share is read only once, and stays as it is.
template <class Executor, tridiagonal_node Solve>
auto with_light_operands([[maybe_unused]] Executor& executor, const Solve& solve) {
  if constexpr (!gpu_space<typename Executor::space> ||
                system_layout<Solve>::loads >= tuning::least_line_loads) {
    return solve;
  } else if constexpr (system_layout<Solve>::is_factored) {
    const auto& all = solve.children;
    return make_node<value_of<Solve>>(solve.op, solve.shape, nth<0>(all), nth<1>(all), nth<2>(all),
                                      with_one_leaf(executor, nth<3>(all)));
  } else {
    return rebuild(solve, solve.shape, [&](const auto& operand) { return with_one_leaf(executor, operand); });
  }
}

/// A line is read whole before its first unknown is written, and no cell is read after it is written. So any operand may be
/// the destination.
template <class Executor, class Destination, class Epilogue, tridiagonal_node Solve>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Solve& given) {
  const auto solve = with_light_operands(executor, given);
  const bool clash = solve.children.apply(
      [&](const auto&... operands) { return conflicts(destination, epilogue, operands...); });
  write_apart_if(clash, executor, destination, [&](const auto& to) {
    const auto [map, axis] = lines_of(to, epilogue, solve);
    solve_lines(executor, remap(to, map), remap(epilogue, map), remap_system(solve, map, axis));
  });
}

}  // namespace plait::detail
