// Four or five stages of 8 x 8 on contiguous vectors, in one trip through memory. That is any product of 12 or 15 factors of 2 x 2.
//
// A block has 8^5 cells, whose index has a digit in base 8 for each stage. A thread holds the 64 cells that differ in two
// neighbouring digits, and applies those stages with no other thread's help. To change digits, all pass through shared memory:
//
//   digit        4   3   2   1   0
//   load         x   x   .   .   .      x is in a thread's registers and is multiplied. With four stages, digit 4 counts vectors
//   transpose    .   .   .   x   x
//   transpose    .   o   x   .   .      o is in registers, and done. The dots are the thread's number, so that it stores coalesced
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/kron/apply/pass.hpp>
#include <plait/detail/kron/tuning.hpp>

namespace plait::detail {

template <class T>
struct register_args {
  T* to;
  const T* from;
  index_t size;
  int first_stage;  // 1 if there are four
  vec<int, tuning::register_stages + 1> first_factors;
  factors_reader<T, index_t, tuning::apply_factors> factors;
  T scale;
  bool accumulates;
};

/// The cells of a thread while digits `Low` and `Low + 1` are in registers.
template <int Low>
struct digit_pair {
  static constexpr int stride = 1 << 3 * Low;

  __device__ __forceinline__ static int first() {
    const auto thread = static_cast<int>(threadIdx.x);
    return thread / stride * stride * 64 + thread % stride;
  }

  /// In shared memory, a pad after every 64 cells keeps a warp's threads in different banks.
  template <class T>
  __device__ __forceinline__ static T& in_tile(T* tile, int cell) {
    return (tile + first() + first() / 64)[cell * stride + cell * stride / 64];
  }
};

/// Multiplies the eight fibres whose cells are `Stride` apart. Four at a time share each load of a column of weights.
template <int Stride, class T>
__device__ __forceinline__ void multiply_registers(vec<T, 64>& cells, const T* weights) {
  PLAIT_UNROLL
  for (int first = 0; first < 8; first += 4) {
    const auto at = [first](int k, int along) { return (first + k / 8) * (8 / Stride) + along * Stride; };
    vec<T, 32> sums{};
    PLAIT_UNROLL
    for (int column = 0; column < 8; ++column) {
      const auto weight = load_aligned<8>(weights + 8 * column);
      PLAIT_UNROLL
      for (int k = 0; k < 32; ++k) sums[k] = multiply_add(weight[k % 8], cells[at(k, column)], sums[k]);
    }
    PLAIT_UNROLL
    for (int k = 0; k < 32; ++k) cells[at(k, k % 8)] = sums[k];
    asm volatile("" ::: "memory");  // or nvcc keeps all the weights for the next four, and spills
  }
}

/// A thread writes only where it last read, so one barrier is enough.
template <class From, class To, class T>
__device__ __forceinline__ void change_digits(vec<T, 64>& cells, T* tile) {
  PLAIT_UNROLL
  for (int k = 0; k < 64; ++k) From::in_tile(tile, k) = cells[k];
  __syncthreads();
  PLAIT_UNROLL
  for (int k = 0; k < 64; ++k) cells[k] = To::in_tile(tile, k);
}

template <class T>
__global__ void __launch_bounds__(tuning::register_cells / 64)
    kron_registers_kernel(const __grid_constant__ register_args<T> args) {
  T* const weights = reinterpret_cast<T*>(shared_memory());
  T* const tile = weights + 64 * tuning::register_stages;
  const index_t start = index_t{blockIdx.x} * tuning::register_cells;
  const auto size = static_cast<int>(lesser<index_t>(args.size - start, tuning::register_cells));

  vec<T, 64> cells;
  const T* const from = args.from + start + digit_pair<3>::first();
  PLAIT_UNROLL
  for (int k = 0; k < 64; ++k)
    cells[k] = k / 8 * 8 * digit_pair<3>::stride < size ? from[k * digit_pair<3>::stride] : T{0};
  const auto thread = static_cast<int>(threadIdx.x);
  if (const int stage = thread / 64; stage >= args.first_stage && stage < tuning::register_stages) {
    const T weight = args.factors.element(args.first_factors[stage], args.first_factors[stage + 1],
                                          {thread % 8, thread / 8 % 8});
    weights[thread] = stage == 1 ? multiply_fn{}(args.scale, weight) : weight;
  }
  __syncthreads();

  if (args.first_stage == 0) multiply_registers<8>(cells, weights);
  multiply_registers<1>(cells, weights + 64);
  change_digits<digit_pair<3>, digit_pair<0>>(cells, tile);
  multiply_registers<8>(cells, weights + 3 * 64);
  multiply_registers<1>(cells, weights + 4 * 64);
  change_digits<digit_pair<0>, digit_pair<2>>(cells, tile);
  multiply_registers<1>(cells, weights + 2 * 64);

  if (digit_pair<2>::first() >= size) return;
  T* const to = args.to + start + digit_pair<2>::first();
  if (args.accumulates) {
    PLAIT_UNROLL
    for (int k = 0; k < 64; ++k) cells[k] = add_fn{}(to[k * digit_pair<2>::stride], cells[k]);
  }
  PLAIT_UNROLL
  for (int k = 0; k < 64; ++k) to[k * digit_pair<2>::stride] = cells[k];
}

template <gpu_space Space, class T>
void run_in_registers(Space space, const pass<T, Space>& job, T* to, const T* from) {
  register_args<T> args{to,
                        from,
                        job.vectors * job.in.length,
                        tuning::register_stages - static_cast<int>(job.stages.size()),
                        {},
                        {},
                        job.scale,
                        job.accumulates};
  for (int k = args.first_stage; k < tuning::register_stages; ++k) {
    const auto& factors = job.stages[k - args.first_stage].factors;
    args.factors.set(args.first_factors[k], std::span(factors));
    args.first_factors[k + 1] = args.first_factors[k] + static_cast<int>(factors.size());
  }
  launch(space, kron_registers_kernel<T>, ceil_div<index_t>(args.size, tuning::register_cells),
         tuning::register_cells / 64, tuning::register_bytes, args);
}

}  // namespace plait::detail
