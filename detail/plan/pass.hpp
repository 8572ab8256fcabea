// One pass of a matrix product, as a step of the plan.
#pragma once

#include <plait/detail/cuda/tuning.hpp>
#include <plait/detail/host/gemm.hpp>
#include <plait/detail/plan/runner.hpp>
#include <plait/detail/plan/schedule.hpp>
#include <plait/detail/work/pass.hpp>

#ifdef __CUDACC__
#include <plait/detail/cuda/gemm.hpp>
#include <plait/detail/cuda/kron_apply.hpp>
#endif

namespace plait::detail {

/// What a pass reads besides its operand, for ordering across streams and for explain.
template <class T, class Space>
struct pass_op {
  static constexpr role plays = role::indexed;
  static constexpr const char* name = "matmul";
  static constexpr int most_leaves = tuning::apply_factors;
  std::vector<factor<T, Space>> factors;

  [[nodiscard]] const auto& leaves() const { return factors; }
};

/// The stage as one matrix that a BLAS can read.
template <class Executor, class T, class Space>
factor<T, Space> for_blas(Executor& executor, const stage<T, Space>& part) {
  const auto& first = part.factors[0];
  const auto lies_along = [&](int axis) {
    return (first.shape[axis] == 1 || first.strides[axis] == 1) &&
           (first.shape[1 - axis] == 1 || first.strides[1 - axis] >= first.shape[axis]);
  };
  if (part.factors.size() == 1 && !first.conjugated && (lies_along(0) || lies_along(1))) return first;
  return {
      evaluate_to_temporary(executor, make_kron_list(part.factors), "a factor in a form that BLAS takes")};
}

template <class T, class Space>
gemm<T> as_gemm(const pass<T, Space>& job, const leaf<T, 2, Space>& matrix, T* to, const T* from) {
  const auto [rows, columns] = matrix.shape.items;
  const bool by_rows =
      (columns == 1 || matrix.strides[1] == 1) && (rows == 1 || matrix.strides[0] >= columns);
  const index_t pitch =
      by_rows ? (rows == 1 ? columns : matrix.strides[0]) : (columns == 1 ? rows : matrix.strides[1]);
  gemm_operand<const T> weights{matrix.data, !by_rows, pitch, 0};
  const index_t inner = job.out.inner;
  if (inner == 1) {
    weights.transposed = by_rows;
    return {job.vectors,          rows,      columns,        1, {from, false, columns, 0}, weights,
            {to, false, rows, 0}, job.scale, job.accumulates};
  }
  const bool rotates = job.in.inner == 1;
  return {rows,
          inner,
          columns,
          job.vectors / inner,
          weights,
          {from, rotates, rotates ? columns : inner, columns * inner},
          {to, false, inner, rows * inner},
          job.scale,
          job.accumulates};
}

/// to = scale * from, or to += that.
template <class Executor, class Cells, class T>
void emit_scaled(Executor& executor, const Cells& to, const Cells& from, const T& scale, bool accumulates) {
  const auto scaled = make_map("multiply", multiply_fn{}, to.shape, make_constant(scale, to.shape), from);
  if (accumulates) return emit_directly(executor, to, make_map("add", add_fn{}, to.shape, to, scaled));
  emit_directly(executor, to, scaled);
}

template <class Executor, class T, class Space>
void emit_pass(Executor& executor, const pass<T, Space>& job, const leaf<T, 1, Space>& to,
               const leaf<T, 1, Space>& from) {
  if (job.kind == pass_kind::move) {
    const index_t inner = job.in.inner * job.out.inner;
    const auto cells = [&](const leaf<T, 1, Space>& flat, const vector_layout& layout) {
      return leaf<T, 3, Space>{flat.data,
                               {job.vectors / inner, layout.length, inner},
                               {layout.length * inner, layout.inner, layout.inner == 1 ? layout.length : 1},
                               flat.owner};
    };
    if (job.accumulates) return emit_scaled(executor, cells(to, job.out), cells(from, job.in), T{1}, true);
    return emit_directly(executor, cells(to, job.out), cells(from, job.in));
  }

  pass_op<T, Space> op;
  std::string how = job.kind == pass_kind::tiled ? "in tiles, by" : "with BLAS, by";
  for (const auto& part : job.stages) {
    op.factors.insert(op.factors.end(), part.factors.begin(), part.factors.end());
    if constexpr (!Executor::runs) {
      for (const auto& stored : part.factors) how += join(" ", stored.shape);
    }
  }
  if (job.accumulates) how += ", added on";
  const auto run = [&](auto space) {
    if constexpr (gpu_space<Space>) {
      if (job.kind == pass_kind::tiled) return run_tiled(space, job, to.data, from.data);
    }
    run_gemm(space, as_gemm(job, op.factors[0], to.data, from.data));
  };
  if (job.accumulates) return executor.step(how, run, to, make_node<T>(op, to.shape, from, to));
  executor.step(how, run, to, make_node<T>(op, to.shape, from));
}

}  // namespace plait::detail
