// Linear systems, determinants and norms, of dense matrices and of Kronecker structures, which stay factored.
// Device space needs cuSOLVER and host space LAPACK; the CMake target plait::solve brings both.
//
// Axes before the last two are a batch, and batches broadcast. As in NumPy, a right side is a vector only if it has one axis.
// What factors a matrix returns arrays, waits for the stream and cannot be recorded.
#pragma once

#include <plait/solve/kronecker.hpp>
#include <plait/solve/norms.hpp>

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

/// The determinants of a batch, along one axis.
template <class Space, class E>
auto determinants_of(const char* name, const E& a) {
  if constexpr (kept_factors<E>) {
    return a.determinants();
  } else if constexpr (kron_structured<E>) {
    return kron_determinant<working_t<E>, space_of<E, Space>>(name, node_of(a));
  } else {
    square_order(name, node_of(a).shape);
    return triangular_factors(name, stack_of<working_t<E>, space_of<E, Space>>(name, a), false)
        .determinants();
  }
}

template <determinant_part Part, class T, class Space, std::size_t Rank>
auto part_of_each(const vector<signed_log<T>, Space>& determinants,
                  const std::array<std::int64_t, Rank>& shape) {
  return with_batch(plait::eval(plait::map(determinant_part_fn<T, Part>{}, determinants)),
                    to_dims("slogdet", shape));
}

/// The same Kronecker product of `change(leaf)` for each factor. An identity stays.
template <class T, class Space, class Node, class Change>
auto with_factors(const char* name, const Node& source, Change& change) {
  if constexpr (is_eye<Node>) {
    return node_of(plait::eye<T>(source.shape[0]));
  } else if constexpr (is_kron_list<Node> && structure_of<Node> == structure::kronecker) {
    std::vector<factor<T, Space>> list;
    for (const leaf<value_of<Node>, 2, Space>& next : source.op.leaves())
      list.push_back({with_factors<T, Space>(name, next, change)});
    return make_kron_list(std::move(list));
  } else if constexpr (is_kron_product<Node> && structure_of<Node> == structure::kronecker) {
    const auto left = with_factors<T, Space>(name, nth<0>(source.children), change);
    return make_kron<kron_product>("kron", left,
                                   with_factors<T, Space>(name, nth<1>(source.children), change));
  } else {
    check_written_out(name, source, "a factor is no plain product");
    return leaf<T, 2, Space>(node_of(change(as_contiguous<T, Space>(source))));
  }
}

template <class E>
concept plain_kron = kron_structured<E> && is_kron_product<node_t<E>>;

template <class T, class Space, class E>
array<T, E::rank, Space> dense_cholesky(const E& a, triangle part) {
  const auto& shape = node_of(a).shape;
  square_order("cholesky", shape);
  // The upper factor of a matrix is the transpose of the lower one of its transpose.
  auto stack = stack_of<T, Space>("cholesky", a, part == triangle::upper);
  factor_cholesky("cholesky", stack);
  return with_batch(part == triangle::upper ? plait::eval(plait::triu(stack))
                                            : plait::eval(plait::tril(plait::matrix_transpose(stack))),
                    shape);
}

}  // namespace detail

/// What `solve` and `slogdet` would compute from `a`, to give them in its place: a `kron_factorization` of a Kronecker structure,
/// or else the LU `factorization`. With `positive_definite` that is Cholesky's, from the lower triangle of a dense
/// matrix. Later changes to `a` are not seen. Throws linalg_error if it is singular, or not positive definite.
template <detail::memory_space Fallback = default_space, expression E,
          std::same_as<positive_definite_t>... Definite>
auto factorize(const E& a, Definite... /*definite*/) {
  return detail::factorize_as<detail::working_t<E>, detail::space_of<E, Fallback>>("factorize", a,
                                                                                   sizeof...(Definite) > 0);
}

/// The x of a x = b, from what `factorize` kept. This is lazy, and can be recorded. Throws shape_error if the rows differ.
template <detail::kept_factors F, expression B, detail::nothing... None>
auto solve(const F& factors, const B& b, None... /*none*/) {
  return expr(factors.solution(detail::node_of(b)));
}

/// The same from the matrix. Throws linalg_error if it is singular, and value_error for a large Kronecker structure that
/// has no rule.
template <detail::memory_space Fallback = default_space, expression A, expression B, detail::nothing... None>
auto solve(const A& a, const B& b, None... /*none*/) {
  using space = detail::space_of<A, detail::space_of<B, Fallback>>;
  detail::check_sides("solve", detail::node_of(a).shape, detail::node_of(b));
  return plait::eval(
      plait::solve(detail::factorize_as<detail::working_t<A, B>, space>("solve", a, false), b));
}

/// The same from one triangle of `a`, of which the other is not read. This is lazy, so a 0 on the diagonal gives inf or NaN.
template <expression A, expression B, detail::nothing... None>
auto solve_triangular(const A& a, const B& b, triangle part, None... /*none*/) {
  return expr(detail::make_substitution<detail::working_t<A, B>>(
      {"solve_triangular", part == triangle::lower, part == triangle::upper, false}, detail::node_of(a),
      detail::node_of(b), [](const auto& sides, int /*axis*/) { return sides; }));
}

/// The inverse. That of a Kronecker product is the lazy product of its factors' inverses.
/// Throws linalg_error for a singular matrix.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto inv(const E& a, None... /*none*/) {
  using T = detail::working_t<E>;
  using space = detail::space_of<E, Fallback>;
  const auto invert = [](const auto& dense) {
    return detail::inverse_from(detail::factorize_dense<T, space>("inv", dense, false));
  };
  if constexpr (detail::plain_kron<E>) {
    detail::square_order("inv", detail::node_of(a).shape);
    const auto change = [&](const detail::leaf<T, 2, space>& cells) {
      if (cells.shape[0] != cells.shape[1])
        detail::fail<linalg_error>("inv", "the matrix is singular: a factor is not square");
      return invert(expr(cells));
    };
    return expr(detail::with_factors<T, space>("inv", detail::node_of(a), change));
  } else {
    return invert(a);
  }
}

/// The L of a = L L^H, from the lower triangle, or the U of U^H U from the upper. That of a Kronecker product is the lazy
/// product of its factors', which must be Hermitian in full. Throws linalg_error unless the matrix is positive definite.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto cholesky(const E& a, triangle part = triangle::lower, None... /*none*/) {
  using T = detail::working_t<E>;
  using space = detail::space_of<E, Fallback>;
  if constexpr (detail::plain_kron<E>) {
    detail::square_order("cholesky", detail::node_of(a).shape);
    detail::definite_factors<T, space> turn("cholesky", T{1});
    const auto change = [&](const detail::leaf<T, 2, space>& cells) {
      return detail::dense_cholesky<T, space>(turn(cells), part);
    };
    expr factor(detail::with_factors<T, space>("cholesky", detail::node_of(a), change));
    turn.finish();
    return factor;
  } else {
    return detail::dense_cholesky<T, space>(a, part);
  }
}

/// The sign and the logarithm of the determinant of any square matrix, or of what `factorize` kept.
template <detail::memory_space Fallback = default_space, class E, detail::nothing... None>
  requires expression<E> || detail::kept_factors<E>
auto slogdet(const E& a, None... /*none*/) {
  const auto found = detail::determinants_of<Fallback>("slogdet", a);
  auto sign = detail::part_of_each<detail::determinant_part::sign>(found, a.shape());
  using signs = decltype(sign);
  return slogdet_result<typename signs::value_type, signs::rank, typename signs::space>{
      std::move(sign), detail::part_of_each<detail::determinant_part::logabs>(found, a.shape())};
}

template <detail::memory_space Fallback = default_space, class E, detail::nothing... None>
  requires expression<E> || detail::kept_factors<E>
auto det(const E& a, None... /*none*/) {
  return detail::part_of_each<detail::determinant_part::whole>(detail::determinants_of<Fallback>("det", a),
                                                               a.shape());
}

}  // namespace plait
