// Folding stretches of an array's first axis, whatever their lengths. Runs of 16 cells have a total, as do runs of 16
// totals, and so on. With runs of 4, a stretch takes these:
//
//     cells     . . x x | . . . . | . . . . | x x x .
//     totals       .         x         x         .
//
// So one thread folds any stretch in a few hundred steps, in an order that depends only on its ends.
#pragma once

#include <plait/detail/plan/assign.hpp>
#include <plait/detail/sort/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/backend/items_cuda.hpp>
#endif

namespace plait::detail {

template <class T, int Rank, class F, class Cells, class Totals>
struct segment_tree {
  static constexpr int bits = tuning::segment_bits;
  static constexpr int run = 1 << bits;
  using rest_index = dims<Rank - 1>;

  F f;
  Cells cells;
  Totals totals;  // one level after the other
  index_t length;

  /// Where a level begins among the totals. The cells are level 0.
  [[nodiscard]] PLAIT_INLINE index_t start_of(int level) const {
    index_t start = 0;
    for (int k = 1; k < level; ++k) start += length >> (bits * k);
    return start;
  }

  /// `so_far`, and then the items [first, last) of a level.
  [[nodiscard]] PLAIT_INLINE T fold_level(T so_far, int level, index_t first, index_t last,
                                          const rest_index& rest) const {
    const auto fold_from = [&](const auto& source, index_t start) {
      for (index_t k = first; k < last; ++k)
        so_far = convert<T>(f(so_far, read_one(source, concatenated(dims<1>{start + k}, rest))));
    };
    level == 0 ? fold_from(cells, 0) : fold_from(totals, start_of(level));
    return so_far;
  }

  /// `so_far`, and then the cells [first, last), in order.
  [[nodiscard]] PLAIT_INLINE T fold(T so_far, index_t first, index_t last, const rest_index& rest) const {
    int level = 0;
    PLAIT_NO_UNROLL
    for (;; ++level) {
      const index_t whole = ceil_div<index_t>(first, run);
      const bool is_top = whole >= last >> (bits * (level + 1));
      so_far = fold_level(so_far, level, first, is_top ? last >> (bits * level) : whole * run, rest);
      if (is_top) break;
      first = whole;
    }
    PLAIT_NO_UNROLL
    while (level-- > 0)
      so_far = fold_level(so_far, level, last >> (bits * (level + 1)) << bits, last >> (bits * level), rest);
    return so_far;
  }
};

/// Makes one total of a level from the level below.
template <class Tree, int Rank, int Width>
struct total_run {
  Tree tree;
  unraveller<index_t, Rank> unravel;
  int level;

  PLAIT_INLINE void operator()(index_t number) const {
    const dims<Rank> at = unravel(number);
    const auto rest = part_of<1, Rank - 1>(at);
    const auto total_from = [&](const auto& source, index_t start) {
      auto total = read_one(source, concatenated(dims<1>{start}, rest));
      PLAIT_UNROLL
      for (int k = 0; k < Tree::run; k += Width) {
        const auto items = read<Width>(source, concatenated(dims<1>{start + k}, rest));
        PLAIT_UNROLL
        for (int lane = k == 0 ? 1 : 0; lane < Width; ++lane)
          total = convert<decltype(total)>(tree.f(total, items[lane]));
      }
      return total;
    };
    const index_t first = at[0] * Tree::run;
    write(tree.totals, concatenated(dims<1>{tree.start_of(level) + at[0]}, rest),
          splat<1>(level == 1 ? total_from(tree.cells, first)
                              : total_from(tree.totals, tree.start_of(level - 1) + first)));
  }
};

/// Queues the totals of `cells` under `f`, and calls `use(tree)` while those live.
template <class Executor, class F, class Cells, class Use>
void with_segment_tree(Executor& executor, const F& f, const Cells& cells, const Use& use) {
  using T = value_of<Cells>;
  using space = typename Executor::space;
  constexpr int rank = Cells::rank;
  constexpr int run = 1 << tuning::segment_bits;
  const index_t length = cells.shape[0];
  const auto totals = executor.template temporary<T>(with_extent(cells.shape, 0, length / (run - 1)),
                                                     "the totals of runs of cells");
  using tree_type = segment_tree<T, rank, function_in<space, F>, reader_of<Cells, space>,
                                 reader_of<leaf<T, rank, space>, space>>;
  const tree_type tree{{f}, make_reader<target<space>>(cells), make_reader<target<space>>(totals), length};

  constexpr int width = rank > 1 ? 1 : lesser(packet_bytes / widest_leaf<Cells, leaf<T, rank, space>>, 4);
  const auto level_of = [&](int level) {
    return remap(totals,
                 range_map(totals.shape, 0, tree.start_of(level), length >> (tuning::segment_bits * level)));
  };
  for (int level = 1; product(level_of(level).shape) > 0; ++level) {
    const auto made = level_of(level);
    const total_run<tree_type, rank, width> body{tree, unraveller<index_t, rank>(made.shape), level};
    const auto queue = [&](const auto& below) {
      executor.step(
          "totals of runs", [&](auto where) { run_items(where, product(made.shape), run, body); }, made,
          below);
    };
    level == 1 ? queue(cells) : queue(level_of(level - 1));
  }
  use(tree);
}

/// Its children are the cells and the offsets.
template <class F, class T>
struct segments_op {
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "reduce_segments";
  F f;
  T init;
};

template <class Tree, class T, int Rank, class Offsets, class Destination, class Epilogue>
struct fold_segment {
  Tree tree;
  T init;
  Offsets offsets;
  Destination destination;
  Epilogue epilogue;
  unraveller<index_t, Rank> unravel;

  PLAIT_INLINE void operator()(index_t number) const {
    const dims<Rank> at = unravel(number);
    const auto offset = [&](index_t k) {
      const auto given = read_one(offsets, dims<1>{k});
      return is_negative(given) ? 0 : static_cast<index_t>(lesser<std::uint64_t>(given, tree.length));
    };
    const T result = tree.fold(init, offset(at[0]), offset(at[0] + 1), part_of<1, Rank - 1>(at));
    write(destination, at, read_with<1>(epilogue, at, splat<1>(result)));
  }
};

template <class Executor, class Destination, class Epilogue, class T, int Rank, class F, class Cells,
          class Offsets>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<T, Rank, segments_op<F, T>, Cells, Offsets>& stage) {
  using space = typename Executor::space;
  const bool clash = conflicts(destination, epilogue) || reads_from(destination, stage);
  write_apart_if(clash, executor, destination, [&]<class To>(const To& to) {
    with_segment_tree(executor, stage.op.f, nth<0>(stage.children), [&]<class Tree>(const Tree& tree) {
      const fold_segment<Tree, T, Rank, reader_of<Offsets, space>, reader_of<To, space>,
                         reader_of<Epilogue, space>>
          body{tree,
               stage.op.init,
               make_reader<target<space>>(nth<1>(stage.children)),
               make_reader<target<space>>(to),
               make_reader<target<space>>(epilogue),
               unraveller<index_t, Rank>(stage.shape)};
      executor.step(
          "", [&](auto where) { run_items(where, product(stage.shape), Tree::run, body); }, to, epilogue,
          stage);
    });
  });
}

}  // namespace plait::detail
