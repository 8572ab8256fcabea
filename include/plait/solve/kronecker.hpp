// The factorisation of a Kronecker structure, from those of its factors. It is a part of <plait/solve.hpp>.
#pragma once

#include <plait/detail/solve/form.hpp>
#include <plait/detail/solve/kronecker.hpp>
#include <plait/solve/dense.hpp>

namespace plait {

namespace detail {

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
  for (const auto& own : form.stages) {
    const auto is_equal = [&](const stage<T, Space>& other) {
      return !other.is_identity() && same_elements(region(other.factors[0]), region(own.factors[0]));
    };
    auto& vectors = solver.factors.stages[each.size()];
    if (own.is_identity()) {
      each.emplace_back(own.shape[0], 1);
    } else if (const auto k = std::ranges::find_if(form.stages, is_equal) - form.stages.begin();
               k < std::ssize(each)) {
      vectors = solver.factors.stages[k];
      each.push_back(each[k]);
    } else {
      auto stack = stack_of<T, Space>(name, expr<leaf<T, 2, Space>>(own.factors[0]));
      each.push_back(plait::to_vector(diagonalise(name, stack, wants_vectors)));
      vectors = own.of(node_of(row_major(stack, own.shape)));
    }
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
    using result = detail::working_t<expr<detail::leaf<T, 2, Space>>, expr<Sides>>;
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

}  // namespace plait
