// How updates at indices are scheduled. A GPU takes the first of these that it may:
//
//   private sums     for additions into few cells or rows, unless they are of integers that have atomics
//   atomics          for those, and for reals whose order does not matter
//   a sort           for all the rest
#pragma once

#include <plait/detail/reduce/stage.hpp>
#include <plait/detail/sort/scatter/host.hpp>
#include <plait/detail/sort/scatter/layout.hpp>
#include <plait/detail/sort/scatter/sorted.hpp>

#ifdef __CUDACC__
#include <plait/detail/sort/scatter/private_cuda.hpp>
#endif

namespace plait::detail {

template <update_kind Update, class Destination, class T = value_of<Destination>>
inline constexpr bool adds_atomically = Update != update_kind::replace && is_leaf<Destination> &&
                                        ((std::integral<T> && sizeof(T) >= 4) ||
                                         (std::floating_point<T> && Update == update_kind::add_unordered));

/// A cell that gains nothing keeps its bits, as -0 would not.
struct add_total_fn {
  template <class T, class Sum>
  PLAIT_INLINE T operator()(const T& old, const Sum& total) const {
    return total == Sum{} ? old : convert<T>(add_fn{}(convert<Sum>(old), total));
  }
};

/// The operands do not overlap the destination.
template <update_kind Update, class Executor, class Destination, class Targets, class Values>
void update_cells(Executor& executor, const char* name, const Destination& destination,
                  const Targets& targets, const Values& values) {
  using T = value_of<Destination>;
  using space = typename Executor::space;
  const index_t cells = product(destination.shape);
  const auto positions = positions_of(targets, values, destination.shape);
  const auto all_values = flattened(values);
  [[maybe_unused]] const auto updates = make_update_stream<space>(positions, all_values, cells);
  const auto stage =
      make_node<T>(scatter_op<Update, true>{name}, destination.shape, destination, targets, values);
  [[maybe_unused]] const auto step = [&](const char* how, const auto& to, const auto& run) {
    executor.step(how, run, to, placeholder_for(stage), stage);
  };

  // Shared memory has no atomic addition of reals, only a loop that tries again.
  constexpr bool has_atomics = adds_atomically<Update, Destination>;
  if constexpr (gpu_space<space> && Update != update_kind::replace && !(has_atomics && std::integral<T>)) {
    using sum = compute_t<T>;
    if (const private_layout layout(targets.shape[0], destination.shape[0], cells / destination.shape[0],
                                    sizeof(sum));
        layout.threads > 0) {
      const auto sums = executor.template temporary<sum>(
          concatenated(dims<1>{layout.blocks}, destination.shape), "each block's sums");
      step("in each block", sums,
           [&](auto where) { add_privately(where, updates, targets, values, layout, sums); });
      const auto totals =
          make_node<sum>(reduce_op<fold_reducer<add_fn, sum>, 1>{"sum", {}, {0}}, destination.shape, sums);
      return schedule(executor, destination,
                      make_map("add", add_total_fn{}, destination.shape, destination, totals));
    }
  }
  if constexpr (!gpu_space<space>) {
    step("", destination, [&](host /*space*/) { update_in_order<Update>(destination, updates); });
  } else if constexpr (has_atomics) {
    step("by atomics", destination, [&](auto where) { add_by_atomics<Update>(where, destination, updates); });
  } else {
    update_by_sorting<Update>(executor, name, destination, targets, values);
  }
}

template <class Executor, class Destination, class Epilogue, scatter_node Scatter>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Scatter& scatter) {
  constexpr update_kind how = Scatter::op_type::how;
  const auto& before = nth<0>(scatter.children);
  const auto& targets = nth<1>(scatter.children);
  const auto& values = nth<2>(scatter.children);
  const bool has_updates = targets.shape[0] > 0;
  if constexpr (!Scatter::op_type::is_in_place) {
    const auto cells = evaluate_to_temporary(executor, before, "the bins");
    if (has_updates) update_cells<how>(executor, scatter.op.name, cells, targets, values);
    emit_safely(executor, destination, fill_placeholder(epilogue, cells));
  } else if (has_updates && (reads_from(before, targets) || reads_from(before, values))) {
    const char* const reason = "an operand that overlaps the destination";
    const auto own_targets = evaluate_to_temporary(executor, targets, reason);
    update_cells<how>(executor, scatter.op.name, before, own_targets,
                      evaluate_to_temporary(executor, values, reason));
  } else if (has_updates) {
    update_cells<how>(executor, scatter.op.name, before, targets, values);
  }
}

}  // namespace plait::detail
