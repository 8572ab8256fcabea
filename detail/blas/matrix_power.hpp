// A power of each square matrix, by repeated squaring.
#pragma once

#include <plait/detail/blas/contract.hpp>
#include <plait/detail/expr/generate.hpp>

namespace plait::detail {

struct matrix_power_op {
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "matrix_power";
  index_t power;
};

/// From the second highest bit of the power down: square, and multiply if it is set.
template <class Executor, class Destination, class Epilogue, class T, int Rank, class Input>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<T, Rank, matrix_power_op, Input>& stage) {
  const auto power = static_cast<std::uint64_t>(stage.op.power);
  if (power == 0) {
    const auto identity = make_generator("eye", eye_fn<T>{}, part_of<Rank - 2, 2>(stage.shape));
    return emit_safely(executor, destination, fill_placeholder(epilogue, broadcast(identity, stage.shape)));
  }
  const auto base = matrices_of<T>(executor, nth<0>(stage.children), Rank - 2, 1);
  if (power == 1) return emit_safely(executor, destination, fill_placeholder(epilogue, base.cells));

  fill_and_store<T>(
      executor, destination, epilogue, reads_from(destination, base.cells), [&](const auto& cells) {
        int products = static_cast<int>(std::bit_width(power)) + std::popcount(power) - 2;
        const auto spare =
            executor.template temporary<T>(products > 1 ? stage.shape : dims<Rank>{}, "a lower power");
        auto so_far = base;
        const auto multiply_by = [&](const auto& other) {
          const auto& to = --products % 2 == 0 ? cells : spare;
          emit_contraction(executor, {"matmul", Rank - 2, 1, 1}, to, so_far, other);
          so_far = matrices_of<T>(executor, to, Rank - 2, 1);
        };
        for (std::uint64_t bit = std::bit_floor(power) / 2; bit > 0; bit /= 2) {
          multiply_by(so_far);
          if ((power & bit) != 0) multiply_by(base);
        }
      });
}

}  // namespace plait::detail
