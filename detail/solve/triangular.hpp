// Substitution through the triangles of a batch of matrices.
#pragma once

#include <plait/detail/blas/matrices.hpp>
#include <plait/detail/solve/host.hpp>

#ifdef __CUDACC__
#include <plait/detail/solve/cuda.hpp>
#endif

namespace plait::detail {

template <class Space>
constexpr void require_solver() {
  static_assert(has_lapack || gpu_space<Space>,
                "plait: solving in host space needs LAPACK with <lapacke.h>, and <cblas.h>");
}

/// Its children are the matrices, and right sides of the node's shape: a matrix or a vector for each. Forward substitution
/// through the lower triangle comes first.
struct triangular_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  bool through_lower;
  bool through_upper;
  bool lower_has_unit_diagonal;

  bool operator==(const triangular_op&) const = default;
};

template <class Executor, class Destination, class Epilogue, class T, int Rank, class Matrices, class Sides>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<T, Rank, triangular_op, Matrices, Sides>& stage) {
  require_solver<typename Executor::space>();
  constexpr int batch = Matrices::rank - 2;
  const triangular_op& op = stage.op;
  const auto a = matrices_of<T>(executor, nth<0>(stage.children), batch, 1);
  const index_t order = stage.shape[batch];
  const index_t columns = Rank > batch + 1 ? stage.shape.back() : 1;
  const auto workspace = make_blas_workspace(executor, saturating_multiply(order * columns, sizeof(T)), order,
                                             pointer_bytes(product(part_of<0, batch>(stage.shape))));

  const auto substitute = [&](auto space, T* sides, const batch_run<2>& part) {
    const gemm_operand<T> first{sides, columns == 1, columns == 1 ? order : columns, 0};
    triangular_job<T> job{order,
                          columns,
                          part.count,
                          part.of(1, a.first),
                          part.of(0, first),
                          true,
                          op.lower_has_unit_diagonal,
                          bytes_in(workspace)};
    // Vectors that share a matrix are the columns of one right side.
    if (columns == 1 && job.batches > 1 && job.a.batch_stride == 0) {
      job.columns = std::exchange(job.batches, 1);
      job.x.pitch = job.x.batch_stride;
    }
    if (op.through_lower) run_triangular(space, job);
    job.is_lower = job.has_unit_diagonal = false;
    if (op.through_upper) run_triangular(space, job);
  };
  fill_and_store<T>(executor, destination, epilogue, reads_from(destination, a.cells),
                    [&](const auto& cells) {
                      emit_safely(executor, cells, converted<T>(nth<1>(stage.children)));
                      const auto run = [&](auto space) {
                        for_each_run(leaves_of(cells, a.cells), Matrices::rank - 2,
                                     [&](const batch_run<2>& part) { substitute(space, cells.data, part); });
                      };
                      executor.step("with BLAS", run, cells, make_node<T>(op, stage.shape, a.cells, cells));
                    });
}

/// The row of a matrix that row i of its LU factors came from: the interchanges, undone from the last that could touch it.
struct pivoted_row_fn {
  const int* pivots;  // null if there are none
  index_t order;

  PLAIT_INLINE int operator()(index_t matrix, index_t i) const {
    auto row = static_cast<int>(i);
    for (int k = pivots != nullptr ? row : -1; k >= 0; --k) {
      const int other = pivots[matrix * order + k] - 1;
      row = row == k ? other : row == other ? k : row;
    }
    return row;
  }
};

}  // namespace plait::detail
