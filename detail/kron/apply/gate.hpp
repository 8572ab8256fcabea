// A square matrix applied along several axes at once, as a gate is to some qubits.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/kron/apply/stage.hpp>

#ifdef __CUDACC__
#include <plait/detail/backend/items_cuda.hpp>
#endif

namespace plait::detail {

/// Its children are the matrix and what it is applied to. The first axis is the most significant.
template <int Count>
struct gate_op {
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "apply_along";
  vec<int, Count> axes;

  [[nodiscard]] std::string options() const { return join("axes ", axes); }
};

/// Multiplies one fibre, which is the cells that differ only along those axes. It reads them all before it writes any.
template <class T>
struct gate_body {
  static constexpr int most = tuning::gate_extent;
  static constexpr int most_axes = std::bit_width(unsigned{most}) - 1;

  const T* matrix;
  const T* from;
  T* to;
  int size = 1;
  vec<index_t, most> offsets{};  // of a fibre's cells
  int axis_count = 0;
  vec<divider<index_t>, most_axes> by_stride{};  // from the last axis to the first
  vec<index_t, most_axes> skipped{};

  /// The operand and the result are contiguous, and have this shape.
  template <int Rank, int Count>
  void set_axes(const dims<Rank>& shape, vec<int, Count> axes) {
    const dims<Rank> strides = row_major_strides(shape);
    for (int k = Count - 1; k >= 0; size *= static_cast<int>(shape[axes[k--]])) {
      for (int cell = size; cell < size * shape[axes[k]]; ++cell)
        offsets[cell] = offsets[cell - size] + strides[axes[k]];
    }
    std::ranges::sort(axes, std::greater{});
    for (const int axis : axes) {
      if (shape[axis] == 1) continue;
      by_stride[axis_count] = divider<index_t>(strides[axis]);
      skipped[axis_count++] = strides[axis] * (shape[axis] - 1);
    }
  }

  PLAIT_INLINE void operator()(index_t fibre) const {
    index_t first = fibre;
    PLAIT_NO_UNROLL
    for (int k = 0; k < axis_count; ++k) first += by_stride[k].quotient(first) * skipped[k];
    size <= 4 ? multiply<4>(first) : multiply<most>(first);
  }

 private:
  template <int Most>
  PLAIT_INLINE void multiply(index_t first) const {
    vec<T, Most> cells{};
    PLAIT_UNROLL
    for (int k = 0; k < Most; ++k) {
      if (k < size) cells[k] = from[first + offsets[k]];
    }
    PLAIT_NO_UNROLL
    for (int row = 0; row < size; ++row) {
      T total = 0;
      PLAIT_UNROLL
      for (int k = 0; k < Most; ++k) {
        if (k < size) total = multiply_add(matrix[row * size + k], cells[k], total);
      }
      to[first + offsets[row]] = total;
    }
  }
};

template <class Planner, class Destination, class Epilogue, class T, int Rank, int Count, class Matrix,
          class Input>
void schedule_lowered(Planner& plan, stage_numbers /*kernel*/, const Destination& destination,
                      const Epilogue& epilogue, const node<T, Rank, gate_op<Count>, Matrix, Input>& gate) {
  auto& executor = plan.executor;
  const Matrix& matrix = nth<0>(gate.children);
  const auto input = plan.bound(nth<1>(gate.children));
  if (matrix.shape[0] > tuning::gate_extent) {
    // The axes are brought together where the earliest of them is.
    const int first = std::ranges::min(gate.op.axes);
    auto order = concatenated(gate.op.axes, other_axes<Rank>(gate.op.axes));
    std::rotate(order.begin(), order.begin() + Count, order.begin() + Count + first);
    const auto together = permute_map(gate.shape, order);
    return apply_terms(executor, remap(destination, together), remap(epilogue, together),
                       find_terms<T>(plan, matrix), remap(input, together), first, first + Count);
  }

  const auto weights = in_memory<T>(executor, plan.bound(matrix));
  const auto operand = in_memory<T>(executor, input);
  fill_and_store<T>(
      executor, destination, epilogue, conflicts(destination, operand) || reads_from(destination, weights),
      [&](const auto& cells) {
        gate_body<T> body{weights.data, operand.data, cells.data};
        body.set_axes(gate.shape, gate.op.axes);
        executor.step(
            "", [&](auto space) { run_items(space, product(gate.shape) / body.size, body.size, body); },
            cells, make_node<T>(gate.op, gate.shape, weights, operand));
      });
}

}  // namespace plait::detail
