// Solving with a factored Kronecker structure, by the passes that multiply with one.
#pragma once

#include <plait/detail/kron/apply/stage.hpp>

namespace plait::detail {

/// A matrix's inverse as a Kronecker product; or its eigenvectors as one, and its eigenvalues as in a split_spectrum.
template <class T, class Space>
struct kron_solver {
  term<T, Space> factors;
  leaf<T, 2, Space> leading;
  leaf<T, 1, Space> trailing;

  [[nodiscard]] bool has_spectrum() const { return trailing.shape[0] > 0; }

  /// The eigenvalues, along the two middle axes.
  [[nodiscard]] auto spectrum(index_t outer = 1, index_t inner = 1) const {
    const dims<4> shape{outer, leading.shape[1], trailing.shape[0], inner};
    const auto spread = [&](T* first, const shared_buffer& owner, int axis) {
      return leaf<T, 4, Space>{first, shape, with_extent(dims<4>{}, axis, 1), owner};
    };
    const auto scaled = make_map("multiply", multiply_fn{}, shape, spread(leading.data, leading.owner, 1),
                                 spread(trailing.data, trailing.owner, 2));
    return make_map("add", plus_fn{}, shape, scaled, spread(leading.data + shape[1], leading.owner, 1));
  }
};

/// Whether an eigenvalue may be 0, or for a definite matrix anything but positive.
template <class Real>
struct is_within_noise_fn {
  Real noise;
  bool is_definite;

  template <class T>
  PLAIT_INLINE bool operator()(const T& value) const {
    return is_definite ? real_fn{}(value) <= noise || abs_fn{}(imag_fn{}(value)) > noise
                       : abs_fn{}(value) <= noise;
  }
};

/// Its child has the right sides along `axis`. Nothing else can write the solver's memory.
template <class T, class Space>
struct kron_solve_op {
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "solve";
  std::shared_ptr<const kron_solver<T, Space>> solver;
  int axis;

  bool operator==(const kron_solve_op&) const = default;
};

template <class T, class Space>
struct operation_space<kron_solve_op<T, Space>> {
  using type = Space;
};

template <class Executor, class Destination, class Epilogue, class T, int Rank, class Stored, class Space,
          class Sides>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<T, Rank, kron_solve_op<Stored, Space>, Sides>& solve) {
  const kron_solver<Stored, Space>& solver = *solve.op.solver;
  const int axis = solve.op.axis;
  term_sum<T, Space> matrix;
  matrix.terms.push_back({convert<T>(solver.factors.scale), {}});
  for (const auto& part : solver.factors.stages) {
    auto& own = matrix.terms[0].stages.emplace_back(stage<T, Space>{part.shape, {}});
    for (const leaf<Stored, 2, Space>& stored : part.factors)
      own.factors.push_back({in_memory<T>(executor, stored)});
  }
  const Sides& sides = nth<0>(solve.children);
  if (!solver.has_spectrum())
    return apply_terms(executor, destination, epilogue, matrix, sides, axis, axis + 1);

  const auto modes =
      executor.template temporary<T>(solve.shape, "the right side in the basis of eigenvectors");
  apply_terms(executor, modes, placeholder_for(modes), matrix.transposed().conjugated(), sides, axis,
              axis + 1);
  const index_t inner = modes.strides[axis];
  const auto spectrum =
      converted<T>(solver.spectrum(product(solve.shape) / solve.shape[axis] / inner, inner));
  const auto split = make_reshape<true>(modes, spectrum.shape);
  emit_directly(executor, split, make_map("divide", divide_fn{}, split.shape, split, spectrum));
  apply_terms(executor, destination, epilogue, matrix, modes, axis, axis + 1);
}

}  // namespace plait::detail
