// Dense products of two batches of matrices, each of whose sides may be several axes or none.
#pragma once

#include <plait/detail/blas/host.hpp>
#include <plait/detail/blas/matrices.hpp>

#ifdef __CUDACC__
#include <plait/detail/blas/cuda.hpp>
#endif

namespace plait::detail {

/// The rows of a right side, which is a vector only if it has one axis, run along this axis.
template <class B>
inline constexpr int side_axis = greater_of(B::rank - 2, 0);

/// The left child has axes for the batch, the rows and the depth, and the right one for the batch, the depth and the columns.
/// These are their numbers. The batches broadcast.
struct contract_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  int batch;
  int rows;
  int depth;

  bool operator==(const contract_op&) const = default;
};

/// The type that matrices of A and B give.
template <class A, class B>
struct matrix_product {
  using type = promote_t<A, B>;
  static_assert(!std::integral<type>,
                "plait: a matrix product is of real or complex numbers; cast one operand");
};

template <int Batch, int Depth, class A, class B>
auto make_contraction(const char* name, const A& a, const B& b) {
  using T = typename matrix_product<value_of<A>, value_of<B>>::type;
  constexpr int rows = A::rank - Batch - Depth;
  const auto batch = common_shape(name, part_of<0, Batch>(a.shape), part_of<0, Batch>(b.shape));
  const auto shape = concatenated(concatenated(batch, part_of<Batch, rows>(a.shape)),
                                  part_of<Batch + Depth, B::rank - Batch - Depth>(b.shape));
  check_shape(name, shape);
  return converted<T>(make_node<compute_t<T>>(contract_op{name, Batch, rows, Depth}, shape, a, b));
}

/// Queues the product into `cells`, which are contiguous and overlap neither operand.
template <class Executor, class Cells, class A, class B>
void emit_contraction(Executor& executor, const contract_op& op, const Cells& cells, const A& a, const B& b) {
  using T = value_of<Cells>;
  const auto extent = [](const auto& operand, int first, int count) {
    return joint_axes(region(operand), first, first + count).extent;
  };
  const index_t rows = extent(cells, op.batch, op.rows);
  const index_t columns = extent(cells, op.batch + op.rows, Cells::rank - op.batch - op.rows);
  const index_t depth = extent(b.cells, op.batch, op.depth);
  const auto workspace =
      make_blas_workspace(executor, saturating_multiply(product(cells.shape), sizeof(T)), depth);
  const auto run = [&](auto space) {
    for_each_run(leaves_of(cells, a.cells, b.cells), op.batch, [&](const batch_run<3>& part) {
      run_gemm(space, gemm<T>{rows, columns, depth, part.count, part.of(1, a.first), part.of(2, b.first),
                              part.of(0, gemm_operand<T>{cells.data, false, columns, 0}), 1, false,
                              bytes_in(workspace)});
    });
  };
  executor.step("with BLAS", run, cells, make_node<T>(op, cells.shape, a.cells, b.cells));
}

template <class Executor, class Destination, class Epilogue, class T, int Rank, class A, class B>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<T, Rank, contract_op, A, B>& stage) {
  const contract_op& op = stage.op;
  const bool has_depth = product(nth<0>(stage.children).shape) > 0;
  if (!has_depth)
    return emit_safely(executor, destination, fill_placeholder(epilogue, make_constant(T{0}, stage.shape)));
  const auto a = matrices_of<T>(executor, nth<0>(stage.children), op.batch, op.rows);
  const auto b = matrices_of<T>(executor, nth<1>(stage.children), op.batch, op.depth);
  fill_and_store<T>(executor, destination, epilogue,
                    reads_from(destination, a.cells) || reads_from(destination, b.cells),
                    [&](const auto& cells) { emit_contraction(executor, op, cells, a, b); });
}

}  // namespace plait::detail
