// Kronecker products and their relatives, as lazy changes of index. <plait/linalg.hpp> multiplies by them.
#pragma once

#include <plait/detail/kron/by_factors.hpp>
#include <plait/statistics.hpp>

namespace plait {

namespace detail {

struct trace_measure {
  static constexpr const char* name = "trace";
  index_t offset;

  [[nodiscard]] bool allows(const dims<2>& factor_shape) const {
    return offset == 0 && factor_shape[0] == factor_shape[1];
  }

  template <class Node>
  auto operator()(const Node& source) const {
    return node_of(plait::sum(plait::diagonal(expr(source), offset), -1));
  }
};

/// The trace of a real or complex product of square factors is the product of theirs.
template <is_inexact_kron Node>
  requires(Node::rank == 2)
auto trace_of(const Node& source, index_t offset) {
  return expr(make_by_factors<value_of<Node>>(trace_measure{offset}, source));
}

struct norm_measure {
  static constexpr const char* name = "norm";

  template <int Rank>
  static bool allows(const dims<Rank>& factor_shape) {
    return product(factor_shape) > 0;
  }

  template <class Node>
  auto operator()(const Node& source) const {
    return node_of(reduce_as<value_of<Node>>(name, norm_reducer<value_of<Node>>{}, expr(source)));
  }
};

}  // namespace detail

/// The Kronecker product, as numpy.kron: each extent is the product of the factors', and a factor of lower
/// rank gains leading axes. Throws shape_error if the size overflows 64 bits.
template <expression First, expression... Rest>
auto kron(const First& first, const Rest&... rest) {
  return expr(detail::fold_kron<detail::kron_product>(detail::node_of(first), detail::node_of(rest)...));
}

/// The Kronecker product of the matrices or views in a span or other range, which need not outlive the call.
/// Throws shape_error if there are none or more than 64, or if the size overflows 64 bits.
template <class Factors>
  requires(!expression<Factors>) &&
          expression_of<std::iter_value_t<std::ranges::iterator_t<const Factors>>, 2>
auto kron(const Factors& factors) {
  using leaf = detail::node_t<std::iter_value_t<std::ranges::iterator_t<const Factors>>>;
  static_assert(detail::is_leaf<leaf>, "plait: a list of factors holds matrices or views; eval the others");
  std::vector<detail::factor<typename leaf::value_type, typename leaf::space>> list;
  for (const auto& next : factors) list.push_back({detail::node_of(next)});
  return expr(detail::make_kron_list(std::move(list)));
}

/// kron(a, I) + kron(I, b), and likewise for more factors. SciPy's kronsum takes them in the other order.
/// Throws shape_error if a factor is not square, or if the size overflows 64 bits.
template <expression First, expression... Rest>
auto kron_sum(const First& first, const Rest&... rest) {
  static_assert(First::rank == 2 && ((Rest::rank == 2) && ...),
                "plait: the factors of kron_sum are matrices");
  for (const auto& shape : {first.shape(), rest.shape()...}) {
    if (shape[0] != shape[1])
      detail::fail<shape_error>("kron_sum", "a factor of shape ", shape, " is not square");
  }
  return expr(detail::fold_kron<detail::kron_summation>(detail::node_of(first), detail::node_of(rest)...));
}

/// The matrix whose column j is the Kronecker product of the columns j of `a` and `b`.
/// Throws shape_error if their numbers of columns differ.
template <expression A, expression B>
auto khatri_rao(const A& a, const B& b) {
  static_assert(A::rank == 2 && B::rank == 2, "plait: the factors of khatri_rao are matrices");
  return expr(detail::make_khatri_rao(detail::node_of(a), detail::node_of(b)));
}

/// The matrix of a[i] * b[j], where both are first flattened, as by numpy.outer.
template <expression A, expression B>
auto outer(const A& a, const B& b) {
  return expr(detail::make_kron<detail::kron_product>(
      "outer", detail::make_reshape<false>(detail::node_of(a), detail::dims<2>{a.size(), 1}),
      detail::make_reshape<false>(detail::node_of(b), detail::dims<2>{1, b.size()})));
}

/// The norm of a real or complex product is the product of its factors' norms.
template <expression E>
  requires detail::is_inexact_kron<detail::node_t<E>>
auto norm(const E& e) {
  return expr(detail::make_by_factors<detail::part_t<typename E::value_type>>(detail::norm_measure{},
                                                                              detail::node_of(e)));
}

}  // namespace plait
