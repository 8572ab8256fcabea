// Updates at any number of cells, in a fixed order: they are sorted by their targets, and each run of equal ones is folded.
#pragma once

#include <plait/detail/plan/library.hpp>
#include <plait/detail/sort/order.hpp>
#include <plait/detail/sort/radix.hpp>
#include <plait/detail/sort/scatter/node.hpp>
#include <plait/detail/sort/segments.hpp>

#ifdef __CUDACC__
#include <plait/detail/sort/cub.hpp>
#endif

namespace plait::detail {

/// A target among `extent` from `first` on, or `extent` for any other.
struct window_fn {
  static constexpr bool is_cheap = true;
  std::uint64_t first;
  std::uint64_t extent;

  PLAIT_INLINE std::uint32_t operator()(std::uint64_t target) const {
    return static_cast<std::uint32_t>(lesser(target - first, extent));
  }
};

template <class Values>
struct last_of_run {
  Values values;

  template <class T, class Rest>
  PLAIT_INLINE T operator()(const T& /*old*/, index_t /*first*/, index_t last, const Rest& rest) const {
    return read_one(values, concatenated(dims<1>{last - 1}, rest));
  }
};

template <class Tree>
struct sum_of_run {
  Tree tree;

  template <class T, class Rest>
  PLAIT_INLINE T operator()(const T& old, index_t first, index_t last, const Rest& rest) const {
    const auto total =
        tree.fold(read_one(tree.cells, concatenated(dims<1>{first}, rest)), first + 1, last, rest);
    return convert<T>(add_fn{}(convert<compute_t<T>>(old), total));
  }
};

/// An item is a part of a row of the destination, or of the updates if those are fewer. Of a run of them, the first does the
/// work. The parts of a row take its cells in turn.
template <class Fold, class Destination, int Rank>
struct apply_run {
  Fold fold;
  Destination destination;
  const std::uint32_t* targets;
  index_t count;
  index_t extent;
  index_t row_cells;
  divider<index_t> parts;
  unraveller<index_t, Rank - 1> unravel;

  PLAIT_INLINE void operator()(index_t number) const {
    const index_t item = Rank == 1 ? number : parts.quotient(number);
    const index_t row = extent <= count ? item : targets[item];
    index_t first = item;
    if (extent <= count) {
      first = first_failing(index_t{0}, count, [&](index_t k) { return targets[k] < row; });
      if (first == count || targets[first] != row) return;
    } else if (row == extent || (first > 0 && targets[first - 1] == row)) {
      return;
    }
    const auto is_in_run = [&](index_t k) { return targets[k] == row; };
    index_t leap = 1;
    while (first + leap < count && is_in_run(first + leap)) leap *= 2;
    const index_t last = first_failing(first + leap / 2 + 1, lesser(first + leap, count), is_in_run);
    PLAIT_NO_UNROLL
    for (index_t cell = number - item * parts.divisor; cell < row_cells; cell += parts.divisor) {
      const dims<Rank - 1> rest = unravel(cell);
      const dims<Rank> at = concatenated(dims<1>{row}, rest);
      write(destination, at, splat<1>(fold(read_one(destination, at), first, last, rest)));
    }
  }
};

/// `targets` are in order, and `values` with them.
template <update_kind Update, class Executor, class Destination, class Targets, class Values>
void apply_runs(Executor& executor, const char* name, const Destination& destination, const Targets& targets,
                const Values& values) {
  using space = typename Executor::space;
  constexpr int rank = Destination::rank;
  const index_t rows = lesser(destination.shape[0], targets.shape[0]);
  const auto rest = part_of<1, rank - 1>(destination.shape);
  const index_t row_cells = product(rest);
  const index_t shared_parts =
      round_up<index_t>(ceil_div<index_t>(row_cells, tuning::run_cells), tuning::warp_size);
  const index_t parts =
      rows * row_cells < tuning::run_sharing_cells ? row_cells : lesser(shared_parts, row_cells);
  const auto queue = [&]<class Fold>(const Fold& fold) {
    const apply_run<Fold, reader_of<Destination, space>, rank> body{fold,
                                                                    make_reader<target<space>>(destination),
                                                                    targets.data,
                                                                    targets.shape[0],
                                                                    destination.shape[0],
                                                                    row_cells,
                                                                    divider<index_t>(parts),
                                                                    unraveller<index_t, rank - 1>(rest)};
    const auto stage = make_node<value_of<Destination>>(scatter_op<Update, true>{name}, destination.shape,
                                                        destination, targets, values);
    executor.step(
        "by runs of equal indices", [&](auto where) { run_items(where, rows * parts, 1, body); }, destination,
        placeholder_for(stage), stage);
  };
  if constexpr (Update == update_kind::replace) {
    queue(last_of_run<reader_of<Values, space>>{make_reader<target<space>>(values)});
  } else {
    with_segment_tree(executor, add_fn{}, converted<compute_t<value_of<Values>>>(values),
                      [&]<class Tree>(const Tree& tree) { queue(sum_of_run<Tree>{tree}); });
  }
}

/// For fewer than 2^32 targets and updates. A value that is one word travels with its target, and a row is fetched afterwards.
template <update_kind Update, class Executor, class Destination, class Targets, class Values>
void sort_and_apply(Executor& executor, const char* name, const Destination& destination,
                    const Targets& targets, const Values& values) {
  using T = value_of<Values>;
  constexpr bool travels = Values::rank == 1 && sizeof(T) <= 8 && moves_at_once<T>;
  const auto keys = evaluate_to_temporary(executor, targets, "indices to sort");
  const auto payload = [&] {
    if constexpr (!travels) {
      return evaluate_to_temporary(executor, make_generator("iota", iota_fn<std::uint32_t>{}, keys.shape),
                                   "their positions");
    } else {
      if (const auto own = contiguous_cells<T, typename Executor::space>(values)) return *own;
      return evaluate_to_temporary(executor, values, "their values");
    }
  }();
  using carried = value_of<std::remove_const_t<decltype(payload)>>;
  using word = unsigned_of_size<sizeof(carried)>;
  const auto sorted_keys = executor.template temporary<std::uint32_t>(keys.shape, "sorted indices");
  const auto sorted = executor.template temporary<carried>(keys.shape, "what goes with them");
  const radix_job<std::uint32_t, word, false> job{
      keys.data,
      sorted_keys.data,
      reinterpret_cast<const word*>(payload.data),
      reinterpret_cast<word*>(sorted.data),
      keys.shape[0],
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(destination.shape[0])))};
  const auto workspace = make_radix_workspace(executor, job);
  executor.queue(
      [&](auto& name_of) {
        return join(name_of(sorted_keys), " = sort(", name_of(keys), "), by CUB's radix sort");
      },
      [&](auto where) { run_radix_sort(where, job, workspace.data, workspace.shape[0]); },
      leaves_of(sorted_keys, sorted), leaves_of(keys, payload));
  if constexpr (travels) {
    apply_runs<Update>(executor, name, destination, sorted_keys, sorted);
  } else {
    apply_runs<Update>(executor, name, destination, sorted_keys,
                       make_node<T>(take_op{}, values.shape, values, sorted));
  }
}

/// Longer axes go a window at a time, so that one sort of 32-bit keys serves them all.
template <update_kind Update, class Executor, class Destination, class Targets, class Values>
void update_by_sorting(Executor& executor, const char* name, const Destination& destination,
                       const Targets& targets, const Values& values) {
  constexpr index_t most = index_t{1} << 31;
  const auto window = [&](const auto& tree, index_t first) {
    return remap(tree, range_map(tree.shape, 0, first, lesser(most, tree.shape[0] - first)));
  };
  for (index_t first_update = 0; first_update < targets.shape[0]; first_update += most) {
    for (index_t first = 0; first < destination.shape[0]; first += most) {
      const auto cells = window(destination, first);
      const auto all = window(targets, first_update);
      const window_fn within{static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(cells.shape[0])};
      sort_and_apply<Update>(executor, name, cells, make_map("index", within, all.shape, all),
                             window(values, first_update));
    }
  }
}

}  // namespace plait::detail
