// Batches of tiny products. A BLAS spends a tile or a call on each, which costs many times its arithmetic.
#pragma once

#include <plait/detail/blas/gemm.hpp>
#include <plait/detail/blas/tuning.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/core/space.hpp>
#include <plait/detail/expr/arithmetic.hpp>

namespace plait::detail {

/// An item is a cell of the result.
template <class T>
class small_products {
 public:
  explicit small_products(const gemm<T>& job)
      : a_(job.a),
        b_(job.b),
        c_(job.c),
        index_of_(dims<3>{job.batches, job.rows, job.columns}),
        depth_(static_cast<int>(job.depth)),
        scale_(job.scale),
        accumulates_(job.accumulates) {}

  PLAIT_INLINE void operator()(index_t item) const {
    const dims<3> at = index_of_(item);
    const T* left = a_.from(at[1], 0, at[0]).data;
    const T* right = b_.from(0, at[2], at[0]).data;
    const index_t across = a_.transposed ? a_.pitch : 1;
    const index_t down = b_.transposed ? 1 : b_.pitch;
    T total = 0;
    for (int k = 0; k < depth_; ++k) total = multiply_add(left[k * across], right[k * down], total);
    if (scale_ != T{1}) total = multiply_fn{}(scale_, total);
    T& cell = *c_.from(at[1], at[2], at[0]).data;
    cell = accumulates_ ? add_fn{}(cell, total) : total;
  }

 private:
  gemm_operand<const T> a_;
  gemm_operand<const T> b_;
  gemm_operand<T> c_;
  unraveller<index_t, 3> index_of_;
  int depth_;
  T scale_;
  bool accumulates_;
};

/// By those, or else by the space's BLAS.
template <class Space, class T>
void run_gemm(Space space, const gemm<T>& job) {
  const index_t cells = job.rows * job.columns;
  if (job.batches > 1 && tuning::is_small_product(cells, job.depth, gpu_space<Space>))
    return run_items(space, job.batches * cells, job.depth, small_products<T>(job));
  run_blas(space, job);
}

}  // namespace plait::detail
