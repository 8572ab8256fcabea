// Finds the expressions whose reductions are all spread back over their own rows, and runs each as one kernel.
// Types say whether a tree has that form; only the axes and the maps can say whether it really does.
#pragma once

#include <plait/detail/expr/transposed.hpp>
#include <plait/detail/reduce/rows/host.hpp>
#include <plait/detail/reduce/stage.hpp>

#ifdef __CUDACC__
#include <plait/detail/reduce/rows/cuda.hpp>
#endif

namespace plait::detail {

/// A reduction along one axis, mapped to its input's rank.
template <class Node>
concept spread_reduction =
    is_remap<Node> && !is_selection<Node> && reduce_node<input_of<Node>> && moves_at_once<value_of<Node>> &&
    input_of<Node>::op_type::reduced == 1 && input_of<input_of<Node>>::rank == Node::rank;

template <class Node>
struct row_form {
  static constexpr bool fits = !has_staged<Node>;  // every staged node in it is a spread reduction
  static constexpr bool has_cells = true;          // it has operands of its own beside those
};

template <spread_reduction Node>
struct row_form<Node> {
  static constexpr bool fits = row_form<input_of<input_of<Node>>>::fits;
  static constexpr bool has_cells = false;
};

template <class T, int Rank, class F, class... Children>
struct row_form<node<T, Rank, map_op<F>, Children...>> {
  static constexpr bool fits = (row_form<Children>::fits && ...);
  static constexpr bool has_cells = (row_form<Children>::has_cells || ...);
};

/// Puts row results in place of spread reductions, and notes whether that keeps the meaning.
class row_rewriter {
 public:
  template <class Node>
  auto operator()(const Node& source) {
    if constexpr (!has_staged<Node>) {
      return source;
    } else if constexpr (spread_reduction<Node>) {
      const auto& reduce = nth<0>(source.children);
      auto input = (*this)(nth<0>(reduce.children));
      axis_map<Node::rank, input_of<Node>::rank> own_row;
      for (int k = 0; k < Node::rank - 1; ++k) own_row.walk(k, k, source.shape[k]);
      valid = valid && input.shape == source.shape && reduce.op.axes[0] == Node::rank - 1 &&
              source.op.map.start == own_row.start && source.op.map.steps == own_row.steps;

      const int cell = lowering{distinct_}(reduce).op.number;
      const row_result_op<decltype(reduce.op.reducer)> op{reduce.op.name, reduce.op.reducer, cell,
                                                          cell < results};
      results = distinct_.size();
      result_bytes = greater_of<int>(result_bytes, sizeof(value_of<Node>));
      return make_node<value_of<Node>>(op, source.shape, std::move(input));
    } else {
      return rebuild(source, source.shape, [this](const auto& child) { return (*this)(child); });
    }
  }

  bool valid = true;
  int results = 0;
  int result_bytes = 0;

 private:
  stage_list distinct_;
};

/// A row that is too long for a block needs a cluster. Not every GPU has those, so such rows must be enough to
/// keep it busy with a block each.
template <int Rank>
bool fits_on_chip(const dims<Rank>& shape, index_t cell_bytes) {
  const bool are_many = product(part_of<0, Rank - 1>(shape)) >= tuning::row_least_clusters;
  return shape.back() <=
         tuning::row_bytes * (are_many ? tuning::row_cluster_blocks : 1) / greater_of<index_t>(cell_bytes, 4);
}

template <class Executor, class Destination, class Source>
  requires(has_staged<Source> && row_form<Source>::fits && row_form<Source>::has_cells)
void schedule_whole(Executor& executor, const Destination& destination, const Source& source) {
  row_rewriter rewrite;
  const auto rows = rewrite(source);
  const auto leaves = leaves_of(rows);
  if (!rewrite.valid || !fits_on_chip(source.shape, reread_bytes(leaves)) ||
      rewrite.results > tuning::row_results || transposed_axis(leaves) >= 0) {
    return emit_safely(executor, destination, without_stages(executor, source));
  }
  write_apart_if(conflicts(destination, rows), executor, destination, [&](const auto& to) {
    const row_program<std::remove_cvref_t<decltype(to)>, std::remove_const_t<decltype(rows)>> program{
        to, rows, rewrite.results, rewrite.result_bytes};
    executor.step("a row at a time", [&](auto space) { run_rows(space, program); }, to, rows);
  });
}

}  // namespace plait::detail
