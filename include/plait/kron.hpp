// Kronecker products, as lazy changes of index.
#pragma once

#include <plait/detail/expr/kron.hpp>
#include <plait/expression.hpp>

namespace plait {

/// The Kronecker product, as numpy.kron: each extent is the product of the factors', and a factor of lower
/// rank gains leading axes. Throws shape_error if the size overflows 64 bits.
template <expression A, expression B, expression... Rest>
auto kron(const A& a, const B& b, const Rest&... rest) {
  expr pair(detail::make_kron("kron", detail::node_of(a), detail::node_of(b)));
  if constexpr (sizeof...(Rest) == 0) {
    return pair;
  } else {
    return kron(pair, rest...);
  }
}

}  // namespace plait
