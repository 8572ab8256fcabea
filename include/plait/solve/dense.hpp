// Triangular factors of dense matrices, which are kept to solve with again and again. It is a part of <plait/solve.hpp>.
#pragma once

#include <plait/detail/solve/determinant.hpp>
#include <plait/solve/decompose.hpp>

namespace plait {

namespace detail {

/// The product of each row.
template <class T, class Space>
vector<signed_log<T>, Space> signed_logs(const matrix<T, Space>& values) {
  return reduce_as<T>("slogdet", signed_log_reducer<T>{}, values, 1);
}

template <class T, class Space>
array<T, 3, Space> adjoints_of(const array<T, 3, Space>& stack) {
  return plait::conj(plait::matrix_transpose(stack));
}

/// The triangular factors of a stack. Cholesky's L and its adjoint share a matrix as the L and U of the others do.
template <class T, class Space>
struct triangular_factors {
  array<T, 3, Space> stack;
  matrix<int, Space> pivots;
  vector<int, Space> info;
  bool is_definite;

  triangular_factors(const char* name, array<T, 3, Space> matrices, bool is_positive_definite)
      : stack(std::move(matrices)),
        pivots(
            matrix<int, Space>::uninitialized(stack.extent(0), is_positive_definite ? 0 : stack.extent(1))),
        info(plait::zeros<int>(stack.extent(0))),
        is_definite(is_positive_definite) {
    if (is_definite) {
      factor_cholesky(name, stack);
      stack = plait::triu(stack) + plait::tril(adjoints_of(stack), -1);
    } else if (stack.size() > 0) {
      run_lu(Space{}, for_library(name, stack), pivots.data(), info.data());
    }
  }

  /// Throws linalg_error if a matrix is singular, and gives the rows that the factors have in their order.
  [[nodiscard]] matrix<int, Space> rows(const char* name) const {
    check_info(name, info, "is singular");
    return plait::generate(pivoted_row_fn{pivots.data(), stack.extent(1)}, stack.extent(0), stack.extent(1));
  }

  [[nodiscard]] vector<signed_log<T>, Space> determinants() const {
    for (const auto* owner : {&node_of(stack).owner, &node_of(pivots).owner, &node_of(info).owner})
      owner->order(access::read);
    const signed_pivot_fn<T> pivot{stack.data(), pivots.data(), info.data(), stack.extent(1)};
    return signed_logs<T, Space>(
        plait::generate(pivot, stack.extent(0), (is_definite ? 2 : 1) * stack.extent(1)));
  }
};

template <int Rank, class B>
void check_sides(const char* name, const dims<Rank>& shape, const B& b) {
  static_assert(B::rank > 0, "plait: the right side of a system is a vector or a matrix");
  if (square_order(name, shape) != b.shape[side_axis<B>])
    fail<shape_error>(name, "shapes ", shape, " and ", b.shape, " differ in their number of rows");
}

/// The node that substitutes through `a`. As in NumPy, `b` is a vector only if it has one axis. `arrange(sides, axis)` may put
/// the rows of the broadcast right sides in another order.
template <class T, class A, class B, class Arrange>
auto make_substitution(const triangular_op& op, const A& a, const B& b, const Arrange& arrange) {
  check_sides(op.name, a.shape, b);
  constexpr int batch = greater_of(A::rank - 2, side_axis<B>);
  const auto shape =
      concatenated(common_shape(op.name, part_of<0, A::rank - 2>(a.shape), part_of<0, side_axis<B>>(b.shape)),
                   part_of<side_axis<B>, B::rank - side_axis<B>>(b.shape));
  check_shape(op.name, shape);
  return make_node<T>(op, shape, with_rank<batch + 2>(a), arrange(broadcast(b, shape), batch));
}

}  // namespace detail

/// The LU or Cholesky factors of a dense matrix, or of a batch. Copies share them.
template <class T, int Rank, detail::memory_space Space = default_space>
class factorization {
 public:
  using value_type = T;

  /// This is for plait's own use; call `factorize`.
  factorization(const char* name, array<T, 3, Space> stack, const detail::dims<Rank>& shape, bool is_definite)
      : factors_(std::make_shared<detail::triangular_factors<T, Space>>(name, std::move(stack), is_definite)),
        rows_(detail::node_of(detail::with_batch(factors_->rows(name), shape))),
        shape_(shape) {}

  template <class Sides>
  [[nodiscard]] auto solution(const Sides& b) const {
    using result = detail::working_t<expr<detail::leaf<T, 2, Space>>, expr<Sides>>;
    const auto pivoted = [&]<class Spread>(const Spread& sides, int axis) {
      detail::axis_map<Spread::rank, Rank - 1> spread{detail::splat<Spread::rank>(std::int64_t{1})};
      for (int k = 0; k < Rank - 1; ++k) spread.walk(axis - (Rank - 2) + k, k, rows_.shape[k]);
      return detail::make_take_along(sides, detail::remap(rows_, spread), axis);
    };
    const auto stack = detail::make_reshape<true>(detail::node_of(factors_->stack), shape_);
    return detail::make_substitution<result>(
        {"solve", true, true, !factors_->is_definite},
        detail::remap(stack, detail::swap_map(shape_, Rank - 2, Rank - 1)), b, pivoted);
  }

  [[nodiscard]] auto determinants() const { return factors_->determinants(); }
  [[nodiscard]] std::array<std::int64_t, Rank> shape() const { return detail::to_array(shape_); }

 private:
  std::shared_ptr<const detail::triangular_factors<T, Space>> factors_;
  detail::leaf<int, Rank - 1, Space> rows_;
  detail::dims<Rank> shape_;
};

namespace detail {

template <class T, class Space, class E>
factorization<T, E::rank, Space> factorize_dense(const char* name, const E& a, bool is_definite) {
  square_order(name, node_of(a).shape);
  return {name, stack_of<T, Space>(name, a), node_of(a).shape, is_definite};
}

template <class T, int Rank, class Space>
array<T, Rank, Space> inverse_from(const factorization<T, Rank, Space>& factors) {
  return expr(factors.solution(node_of(plait::eye<T>(factors.shape().back()))));
}

}  // namespace detail
}  // namespace plait
