// How one thread gathers many values into few.
#pragma once

#include <plait/detail/core/packet.hpp>

namespace plait::detail {

/// Merges the lanes that belong to one of `Outputs`, which are 1 or all of them.
template <int Outputs = 1, class Merge, class State, int Width>
PLAIT_INLINE State merge_lanes(const Merge& merge, packet<State, Width> states, int output = 0) {
  PLAIT_UNROLL
  for (int half = Width / 2; half >= Outputs; half /= 2) {
    PLAIT_UNROLL
    for (int lane = 0; lane < half; ++lane) states[lane] = merge(states[lane], states[lane + half]);
  }
  return states[output];
}

template <class Reducer>
concept wants_position = Reducer::needs_position;

/// While a thread takes in a run of packets, it keeps a state for each lane, or the reducer's own
/// `run<Width, Outputs>`. Its lanes belong to one output or each to its own, and it has
///   add(cells)    a cell for each lane
///   rescale()     whether it wants the same cells again
///   clear()       forgets its cells, for that
///   [output]      that output's state
template <class Reducer>
concept reduces_in_runs = Reducer::in_runs;

/// A reducer with a wide state, whose result no order can change, takes all the lanes of one output into one state. That
/// leaves its registers to loads in flight.
template <class Reducer>
concept shares_state = Reducer::is_wide_and_exact;

/// A reducer that is made of others. Its run is made from it, and is given the cells' positions.
template <class Reducer>
concept has_members = reduces_in_runs<Reducer> && Reducer::members > 0;

template <int Width, int Outputs, class Reducer>
PLAIT_INLINE auto start_run([[maybe_unused]] const Reducer& reducer) {
  if constexpr (has_members<Reducer>) {
    return typename Reducer::template run<Width, Outputs>(reducer);
  } else if constexpr (reduces_in_runs<Reducer>) {
    return typename Reducer::template run<Width, Outputs>{};
  } else {
    return splat<(shares_state<Reducer> ? Outputs : Width)>(reducer.start());
  }
}

template <class Reducer, class Run>
PLAIT_INLINE bool wants_again(const Reducer& /*reducer*/, [[maybe_unused]] Run& run) {
  if constexpr (reduces_in_runs<Reducer>) {
    return run.rescale();
  } else {
    return false;
  }
}

template <class Reducer, class Run>
PLAIT_INLINE void clear_run([[maybe_unused]] const Reducer& reducer, Run& run) {
  if constexpr (reduces_in_runs<Reducer>) {
    run.clear();
  } else {
    PLAIT_UNROLL
    for (auto& state : run) state = reducer.start();
  }
}

template <int Outputs, class Reducer, class Run>
PLAIT_INLINE auto state_of([[maybe_unused]] const Reducer& reducer, const Run& run, int output) {
  if constexpr (reduces_in_runs<Reducer>) {
    return run[output];
  } else {
    return merge_lanes<Outputs>([&](const auto& a, const auto& b) { return reducer.merge(a, b); }, run,
                                output);
  }
}

/// The run that `fill(run)` adds its cells to.
template <int Width, int Outputs = Width, class Reducer, class Fill>
PLAIT_INLINE auto reduce_run(const Reducer& reducer, const Fill& fill) {
  auto run = start_run<Width, Outputs>(reducer);
  PLAIT_NO_UNROLL
  for (;; clear_run(reducer, run)) {
#ifdef __CUDA_ARCH__
    fill(run);
#else
    auto in_registers = run;  // g++ keeps the original in memory, where each addition waits for a store
    fill(in_registers);
    run = in_registers;
#endif
    if (!wants_again(reducer, run)) return run;
  }
}

/// Each lane's cell into its own state. Their positions are `step` apart.
template <class Reducer, class Run, class T, int Width>
PLAIT_INLINE void add_cells([[maybe_unused]] const Reducer& reducer, Run& run, const packet<T, Width>& cells,
                            [[maybe_unused]] index_t position, [[maybe_unused]] index_t step) {
  if constexpr (has_members<Reducer>) {
    run.add(cells, position, step);
  } else if constexpr (reduces_in_runs<Reducer>) {
    run.add(cells);
  } else {
    constexpr bool is_shared = sizeof(run) == sizeof(run[0]);
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      reducer.add(run[is_shared ? 0 : lane], cells[lane], position + lane * step);
  }
}

/// Runs this long are summed apart from the total, which keeps the rounding error from growing with their number.
inline constexpr int run_length = 32;

/// The states of `Outputs`, which are 1 or the lanes, over the packets numbered `first`, `first + step`, ... before
/// `last`. `Batch` calls of
/// `load(number)` are in flight at a time, and `add(states, number, loaded)` takes each in.
template <int Width, int Outputs, int Batch, class Reducer, class Int, class Load, class Add>
PLAIT_INLINE auto accumulate(const Reducer& reducer, Int first, Int last, Int step, const Load& load,
                             const Add& add) {
  constexpr int lanes = reduces_in_runs<Reducer> || shares_state<Reducer> ? Outputs : Width;
  auto total = splat<lanes>(reducer.start());
  PLAIT_NO_UNROLL
  while (first < last) {
    const Int stop = lesser<Int>(first + run_length * step, last);
    const auto run = reduce_run<Width, lanes>(reducer, [&](auto& states) {
      PLAIT_NO_UNROLL
      for (Int next = first; next < stop; next += Batch * step) {
        vec<decltype(load(next)), Batch> loaded{};
        PLAIT_UNROLL
        for (int k = 0; k < Batch; ++k) {
          // Loading the first again keeps bytes packed. Under a condition, each would take a register.
          if constexpr (shares_state<Reducer> && Width > 4) {
            loaded[k] = load(next + k * step < stop ? next + k * step : next);
          } else if (k == 0 || next + k * step < stop) {
            loaded[k] = load(next + k * step);
          }
        }
        PLAIT_UNROLL
        for (int k = 0; k < Batch; ++k) {
          if (k == 0 || next + k * step < stop) add(states, next + k * step, loaded[k]);
        }
      }
    });
    first += run_length * step;
    PLAIT_UNROLL
    for (int lane = 0; lane < lanes; ++lane) total[lane] = reducer.merge(total[lane], run[lane]);
  }
  if constexpr (lanes == Outputs) {
    return total;
  } else {
    return splat<1>(state_of<1>(reducer, total, 0));
  }
}

}  // namespace plait::detail
