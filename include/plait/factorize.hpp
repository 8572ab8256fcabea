// Factorisations that are kept, to solve with again and again. It is a part of <plait/solve.hpp>.
#pragma once

#include <plait/decompose.hpp>
#include <plait/detail/solve/determinant.hpp>
#include <plait/detail/solve/form.hpp>
#include <plait/detail/solve/kronecker.hpp>

namespace plait {

/// Promises `factorize` a Hermitian matrix with positive eigenvalues.
inline constexpr struct positive_definite_t {
} positive_definite;

/// det = sign * exp(logabsdet). A singular matrix has 0 and -inf.
template <class T, int Rank, detail::memory_space Space = default_space>
struct slogdet_result {
  array<T, Rank, Space> sign;
  array<detail::part_t<T>, Rank, Space> logabsdet;
};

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

/// The rows of right sides run along this axis.
template <class B>
inline constexpr int side_axis = greater_of(B::rank - 2, 0);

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
    using result = detail::solver_t<expr<detail::leaf<T, 2, Space>>, expr<Sides>>;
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

/// To within the rounding of whatever computed it.
template <class T, class Space>
bool is_hermitian(const leaf<T, 2, Space>& cells) {
  if (product(cells.shape) == 0) return true;
  auto stack = stack_of<T, Space>("factorize", expr(cells));
  const part_t<T> size = peaks_of(stack).item();
  stack -= adjoints_of(stack);
  return peaks_of(stack).item() <= 64 * limits_of<part_t<T>>::epsilon() * size;
}

/// A product can be positive definite though its factors are so only when each is divided by the sign of its first cell.
/// This divides them, and keeps the product of the signs.
template <class T, class Space>
class definite_factors {
 public:
  definite_factors(const char* name, const T& scale) : name_(name), sign_(sign_fn{}(scale)) {}

  matrix<T, Space> operator()(const leaf<T, 2, Space>& cells) {
    const T first = product(cells.shape) > 0 ? sign_fn{}(T(expr(cells).at(0, 0))) : T{1};
    sign_ *= first;
    matrix<T, Space> turned = expr(cells) * plait::conj(plait::full(first));
    if (cells.shape[0] != cells.shape[1] || !is_hermitian(node_of(turned)))
      fail<linalg_error>(name_, "the matrix is not positive definite: a factor is not Hermitian");
    return turned;
  }

  void finish() const {
    if (!(abs_fn{}(sign_ - T{1}) <= 64 * limits_of<part_t<T>>::epsilon()))
      fail<linalg_error>(name_, "the matrix is not positive definite");
  }

 private:
  const char* name_;
  T sign_;
};

/// The form of a square Kronecker structure, with its scalars read and its factors in memory as they stand. What has no form
/// that can be used is written out as one factor.
template <class T, class Space, class Matrix>
shifted_form<T, Space> usable_form(const char* name, const Matrix& source) {
  using part = stage<T, Space>;
  require_solver<Space>();
  refuse_recording(name, "a factorisation");
  const index_t order = square_order(name, source.shape);
  runner<Space> executor;
  planner plan(executor);
  auto all = find_terms<T>(plan, plan.lower(source));
  for (auto& next : all.terms) {
    std::erase_if(next.stages, [](const part& own) { return own.is_identity() && own.shape[0] == 1; });
    for (part& own : next.stages) {
      if (own.is_identity()) continue;
      own = part::of(matrix_of(executor, own));
      if (product(own.shape) > 1) continue;
      next.scale *= T(expr(matrix_of(executor, own)).item());
      own = part::identity(1);
    }
  }
  auto form = find_form(all, order);
  const auto has_eigenvectors = [](const part& own) {
    return own.is_identity() || is_hermitian<T, Space>(own.factors[0]);
  };
  if (form.obstacle == nullptr && !form.is_product() && !std::ranges::all_of(form.stages, has_eigenvectors))
    form.obstacle = "a factor is not Hermitian";
  if (form.obstacle == nullptr) return form;
  check_written_out(name, source, form.obstacle);
  return {{part::of(materialise<T, Space>(source, lifetime::temporary))}, {}};
}

/// The eigenvalues of a form that is no plain product, and its eigenvectors if those are wanted.
template <class T, class Space>
kron_solver<T, Space> diagonalise(const char* name, const shifted_form<T, Space>& form, index_t order,
                                  bool wants_vectors) {
  kron_solver<T, Space> solver{{1, form.stages}, {}, {}};
  std::vector<std::vector<part_t<T>>> each;
  for (auto& own : solver.factors.stages) {
    each.emplace_back(own.shape[0], 1);
    if (own.is_identity()) continue;
    auto stack = stack_of<T, Space>(name, expr<leaf<T, 2, Space>>(own.factors[0]));
    each.back() = plait::to_vector(diagonalise(name, stack, wants_vectors));
    own = own.of(make_reshape<true>(node_of(plait::eval(plait::matrix_transpose(stack))), own.shape));
  }
  split_spectrum<T> spectrum(form, each, order);
  const auto uploaded = [](std::vector<T>& values, auto... extents) {
    return transferred<Space, host>(node_of(plait::make_view<host>(values.data(), extents...)),
                                    lifetime::array);
  };
  solver.leading = uploaded(spectrum.leading, 2, spectrum.leading.size() / 2);
  solver.trailing = uploaded(spectrum.trailing, spectrum.trailing.size());
  return solver;
}

template <class T, class Space>
matrix<T, Space> eigenvalues_of(const kron_solver<T, Space>& solver) {
  const auto values = plait::eval(expr(solver.spectrum()));
  return relabelled(values, dims<2>{1, values.size()});
}

template <class T, class Space, class Matrix>
vector<signed_log<T>, Space> kron_determinant(const char* name, const Matrix& source) {
  const auto form = usable_form<T, Space>(name, source);
  const index_t order = source.shape[0];
  if (!form.is_product()) return signed_logs(eigenvalues_of(diagonalise(name, form, order, false)));
  auto total = signed_log<T>::of(form.scale).to_the(order);
  for (const auto& own : form.stages) {
    if (own.is_identity()) continue;
    const triangular_factors factors(name, stack_of<T, Space>(name, expr<leaf<T, 2, Space>>(own.factors[0])),
                                     false);
    total = total * factors.determinants().item().to_the(order / own.shape[0]);
  }
  return {total};
}

}  // namespace detail

/// What it takes to solve with a Kronecker structure: the inverses of its factors, or their eigenvectors. Copies share those.
template <class T, detail::memory_space Space = default_space>
class kron_factorization {
  using solver = detail::kron_solver<T, Space>;

 public:
  using value_type = T;

  /// This is for plait's own use; call `factorize`.
  kron_factorization(const char* name, const detail::shifted_form<T, Space>& form, std::int64_t order,
                     bool is_definite)
      : order_(order) {
    solver_ = std::make_shared<solver>(form.is_product() ? inverted(name, form, is_definite)
                                                         : diagonalised(name, form, is_definite));
  }

  template <class Sides>
  [[nodiscard]] auto solution(const Sides& b) const {
    detail::check_sides("solve", detail::dims<2>{order_, order_}, b);
    using result = detail::solver_t<expr<detail::leaf<T, 2, Space>>, expr<Sides>>;
    return detail::make_node<result>(detail::kron_solve_op<T, Space>{solver_, detail::side_axis<Sides>},
                                     b.shape, b);
  }

  [[nodiscard]] vector<detail::signed_log<T>, Space> determinants() const {
    if (solver_->has_spectrum()) return detail::signed_logs(detail::eigenvalues_of(*solver_));
    return {determinant_};
  }
  [[nodiscard]] std::array<std::int64_t, 2> shape() const { return {order_, order_}; }

 private:
  solver inverted(const char* name, const detail::shifted_form<T, Space>& form, bool is_definite) {
    if (order_ == 0) return {};
    if (form.scale == T{0}) detail::fail<linalg_error>(name, "the matrix is singular");
    const T scale = is_definite ? T(detail::abs_fn{}(form.scale)) : form.scale;
    solver inverse{{detail::divide_fn{}(T{1}, scale), form.stages}, {}, {}};
    determinant_ = determinant_.of(scale).to_the(order_);
    detail::definite_factors<T, Space> turn(name, form.scale);
    for (auto& own : inverse.factors.stages) {
      if (own.is_identity()) continue;
      const detail::leaf<T, 2, Space>& cells = own.factors[0];
      const auto factors = detail::factorize_dense<T, Space>(
          name, expr(is_definite ? detail::node_of(turn(cells)) : cells), is_definite);
      determinant_ = determinant_ * factors.determinants().item().to_the(order_ / own.shape[0]);
      own = own.of(detail::node_of(detail::inverse_from(factors)));
    }
    if (is_definite) turn.finish();
    return inverse;
  }

  solver diagonalised(const char* name, const detail::shifted_form<T, Space>& form, bool is_definite) const {
    using real = detail::part_t<T>;
    solver found = detail::diagonalise(name, form, order_, true);
    std::int64_t longest = 1;
    for (const auto& own : form.stages)
      longest = own.is_identity() ? longest : std::max(longest, own.shape[0]);
    auto values = detail::relabelled(detail::eigenvalues_of(found), detail::dims<3>{1, 1, order_});
    const real noise = detail::limits_of<real>::epsilon() * static_cast<real>(longest) *
                       real(detail::peaks_of(values).item());
    values = plait::map(detail::is_within_noise_fn<real>{noise, is_definite}, values);
    if (detail::peaks_of(values).item() != 0)
      detail::fail<linalg_error>(
          name, is_definite ? "the matrix is not positive definite" : "the matrix is singular",
          ": an eigenvalue is not beyond the rounding error of ", noise);
    return found;
  }

  std::int64_t order_;
  detail::signed_log<T> determinant_;  // of a product
  std::shared_ptr<const solver> solver_;
};

namespace detail {

template <class E>
concept kron_structured = structure_of<node_t<E>> == structure::kronecker;

template <class F>
concept kept_factors = requires(const F& f) { f.determinants(); };

template <class T, class Space, class E>
auto factorize_as(const char* name, const E& a, bool is_definite) {
  if constexpr (kron_structured<E>) {
    return kron_factorization<T, Space>(name, usable_form<T, Space>(name, node_of(a)), a.extent(0),
                                        is_definite);
  } else {
    return factorize_dense<T, Space>(name, a, is_definite);
  }
}

}  // namespace detail

/// What `solve` and `slogdet` would compute from `a`, to give them in its place: a `kron_factorization` of a Kronecker structure,
/// or else the LU `factorization`. With `positive_definite` that is Cholesky's, from the lower triangle. Later changes to `a` are
/// not seen. Throws linalg_error if it is singular, or not positive definite.
template <detail::memory_space Fallback = default_space, expression E,
          std::same_as<positive_definite_t>... Definite>
auto factorize(const E& a, Definite... /*definite*/) {
  return detail::factorize_as<detail::solver_t<E>, detail::space_of<E, Fallback>>("factorize", a,
                                                                                  sizeof...(Definite) > 0);
}

}  // namespace plait
