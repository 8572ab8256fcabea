// One pass of a matrix product, as a step of the plan.
#pragma once

#include <plait/detail/blas/host.hpp>
#include <plait/detail/blas/matrices.hpp>
#include <plait/detail/kron/apply/pass.hpp>
#include <plait/detail/kron/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/blas/cuda.hpp>
#include <plait/detail/kron/apply/cuda.hpp>
#include <plait/detail/kron/apply/registers_cuda.hpp>
#endif

namespace plait::detail {

/// What a pass reads besides its operand, for ordering across streams and for explain.
template <class T, class Space>
struct pass_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "matmul";
  static constexpr int most_leaves = tuning::apply_factors;
  std::vector<factor<T, Space>> factors;

  [[nodiscard]] const auto& leaves() const { return factors; }
};

/// Takes the memory that a dense pass needs besides its vectors. The passes of a product share one workspace.
template <class Executor, class T, class Space>
void prepare_dense(Executor& executor, pass<T, Space>& job, workspace_in<Space>& workspace) {
  auto& factors = job.stages[0].factors;
  if (factors.size() > 1 || factors[0].conjugated || !as_operand(factors[0]))
    factors = {
        {evaluate_to_temporary(executor, make_kron_list(factors), "a factor in a form that BLAS takes")}};
  const index_t bytes = saturating_multiply(job.vectors * job.in.length, sizeof(T));
  if (workspace.shape[0] < tuning::blas_workspace(bytes, job.in.length))
    workspace = make_blas_workspace(executor, bytes, job.in.length);
  job.workspace = workspace;
}

template <class T, class Space>
gemm<T> as_gemm(const pass<T, Space>& job, T* to, const T* from) {
  const auto& matrix = job.stages[0].factors[0];
  const auto [rows, columns] = matrix.shape.items;
  const index_t inner = job.out.inner;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): prepare_dense has seen to it
  const gemm_operand<const T> weights = as_operand(matrix).value();
  gemm<T> product{.rows = rows,
                  .columns = inner,
                  .depth = columns,
                  .batches = job.vectors / inner,
                  .a = weights,
                  .b = {from, job.in.inner == 1, job.in.inner == 1 ? columns : inner, columns * inner},
                  .c = {to, false, inner, rows * inner},
                  .scale = job.scale,
                  .accumulates = job.accumulates,
                  .workspace = bytes_in(job.workspace)};
  if (inner > 1) return product;

  // Vectors that are contiguous are the rows of one matrix, which is multiplied by the transpose.
  product.rows = job.vectors;
  product.columns = rows;
  product.batches = 1;
  product.a = {from, false, columns, 0};
  product.b = {weights.data, !weights.transposed, weights.pitch, 0};
  product.c = {to, false, rows, 0};
  return product;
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
  std::string how = job.kind == pass_kind::tiled       ? "in tiles, by"
                    : job.kind == pass_kind::registers ? "in registers, by"
                                                       : "with BLAS, by";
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
    if constexpr (pass<T, Space>::fits_registers) {
      if (job.kind == pass_kind::registers) return run_in_registers(space, job, to.data, from.data);
    }
    run_gemm(space, as_gemm(job, to.data, from.data));
  };
  if (job.accumulates) return executor.step(how, run, to, make_node<T>(op, to.shape, from, to));
  executor.step(how, run, to, make_node<T>(op, to.shape, from));
}

}  // namespace plait::detail
