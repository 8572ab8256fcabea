// Products with matrices, above all with Kronecker products, which are never written out.
// Device space needs cuBLAS and host space a BLAS; the CMake target plait::linalg brings both.
#pragma once

#include <plait/detail/blas/matrix_power.hpp>
#include <plait/detail/kron/apply/gate.hpp>
#include <plait/plait.hpp>

namespace plait {

namespace detail {

template <class A, class B, int Count>
auto make_tensordot(const A& a, const B& b, const vec<int, Count>& in_a, const vec<int, Count>& in_b) {
  for (int k = 0; k < Count; ++k) {
    if (a.shape[in_a[k]] != b.shape[in_b[k]])
      fail<shape_error>("tensordot", "axis ", in_a[k], " of shape ", a.shape, " does not fit axis ", in_b[k],
                        " of shape ", b.shape);
  }
  return make_contraction<0, Count>(
      "tensordot", remap(a, permute_map(a.shape, concatenated(other_axes<A::rank>(in_a), in_a))),
      remap(b, permute_map(b.shape, concatenated(in_b, other_axes<B::rank>(in_b)))));
}

/// The axis of two operands that holds their vectors, counted from the end. It does not broadcast.
template <class A, class B, integer Axis>
int vector_axis(const char* name, const A& a, const B& b, Axis axis) {
  constexpr int rank = greater_of(A::rank, B::rank);
  const int k = to_axis(name, axis, rank) - rank;
  if (a.extent(k) != b.extent(k))
    fail<shape_error>(name, "shapes ", a.shape(), " and ", b.shape(), " differ along axis ", k);
  return k;
}

/// The order of the matrices in the last two axes.
template <int Rank>
index_t square_order(const char* name, const dims<Rank>& shape) {
  static_assert(Rank >= 2, "plait: this takes a matrix, or a batch of them along further axes in front");
  if (shape[Rank - 2] != shape[Rank - 1])
    fail<shape_error>(name, "a matrix of shape ", shape, " is not square");
  return shape.back();
}

}  // namespace detail

/// `m` applied to each line of `e` along `axis`, whose extent becomes m's number of rows.
/// Throws index_error for a bad axis, and shape_error unless that extent is m's number of columns.
template <expression M, expression E, detail::integer Axis>
auto apply_along(const M& m, const E& e, Axis axis) {
  static_assert(M::rank == 2 && E::rank > 0, "plait: apply_along takes a matrix, and an array with an axis");
  const int k = detail::to_axis("apply_along", axis, E::rank);
  if (m.extent(1) != e.extent(k))
    detail::fail<shape_error>("apply_along", "shape ", m.shape(), " does not fit axis ", k, " of shape ",
                              e.shape());
  return expr(detail::make_apply("apply_along", detail::node_of(m), detail::node_of(e), k));
}

/// A square `m` applied along several axes as if they were one, of which the first is the most significant.
/// Throws index_error and value_error for bad axes, and shape_error unless their extents multiply to m's.
template <expression M, expression E, std::size_t Count>
auto apply_along(const M& m, const E& e, const axes<Count>& along) {
  static_assert(M::rank == 2 && Count > 0, "plait: apply_along takes a matrix, and an array with an axis");
  using T = typename detail::matrix_product<typename M::value_type, typename E::value_type>::type;
  const auto& operand = detail::node_of(e);
  const auto listed = detail::listed_axes<E::rank>("apply_along", along);
  if (detail::square_order("apply_along", detail::node_of(m).shape) !=
      detail::reduced_cells("apply_along", e, along))
    detail::fail<shape_error>("apply_along", "shape ", m.shape(), " does not fit axes ", listed, " of shape ",
                              e.shape());
  return cast<T>(expr(detail::make_node<detail::compute_t<T>>(detail::gate_op<Count>{listed}, operand.shape,
                                                              detail::node_of(m), operand)));
}

/// The matrix product, as numpy.matmul: axes before the last two are batches, which broadcast. If one side is made of
/// Kronecker products and sums, it is applied a few factors at a time. Throws shape_error if the inner sizes differ.
template <expression A, expression B>
auto matmul(const A& a, const B& b) {
  static_assert(A::rank > 0 && B::rank > 0,
                "plait: matmul takes vectors and matrices; to scale by a number use *");
  const auto& left = detail::node_of(a);
  const auto& right = detail::node_of(b);
  constexpr int depth_axis = detail::side_axis<B>;
  if (left.shape.back() != right.shape[depth_axis])
    detail::fail<shape_error>("matmul", "the inner sizes of shapes ", a.shape(), " and ", b.shape(),
                              " differ");
  if constexpr (A::rank == 1 && B::rank == 1) {
    return dot(a, b);
  } else if constexpr (A::rank == 2 &&
                       detail::structure_of<detail::node_t<A>> >= detail::structure_of<detail::node_t<B>>) {
    return expr(detail::make_apply("matmul", left, right, depth_axis));
  } else if constexpr (B::rank == 2) {
    return expr(detail::make_apply("matmul", detail::node_of(transpose(b)), left, A::rank - 1));
  } else {
    constexpr int batch = B::rank == 1 ? 0 : detail::greater_of(A::rank, B::rank) - 2;
    constexpr int left_rank = B::rank == 1 ? A::rank : batch + detail::lesser(A::rank, 2);
    return expr(
        detail::make_contraction<batch, 1>("matmul", detail::with_rank<left_rank>(left),
                                           detail::with_rank<batch + detail::lesser(B::rank, 2)>(right)));
  }
}

/// The sum of products over the last N axes of `a` and the first N of `b`. The result has the other axes of `a`, and then
/// those of `b`. Throws shape_error unless the extents match.
template <int N = 2, expression A, expression B, detail::nothing... None>
auto tensordot(const A& a, const B& b, None... /*none*/) {
  static_assert(N >= 0 && N <= A::rank && N <= B::rank, "plait: tensordot<N> needs N axes of each operand");
  const auto leading = detail::axes_in_order<N>();
  return expr(detail::make_tensordot(detail::node_of(a), detail::node_of(b),
                                     leading + detail::splat<N>(A::rank - N), leading));
}

/// The same over these axes, in pairs.
template <expression A, expression B, std::size_t Count, detail::nothing... None>
auto tensordot(const A& a, const B& b, const axes<Count>& in_a, const axes<Count>& in_b, None... /*none*/) {
  return expr(detail::make_tensordot(detail::node_of(a), detail::node_of(b),
                                     detail::listed_axes<A::rank>("tensordot", in_a),
                                     detail::listed_axes<B::rank>("tensordot", in_b)));
}

/// sum(conj(a) * b) along `axis`. The other axes broadcast. Throws shape_error if the vectors differ in length.
template <expression A, expression B, detail::integer Axis = int, detail::nothing... None>
auto vecdot(const A& a, const B& b, Axis axis = -1, None... /*none*/) {
  using result = detail::sum_t<detail::common_element_t<A, B>>;
  const int k = detail::vector_axis("vecdot", a, b, axis);
  return detail::fold_as<detail::add_fn, result>(
      "vecdot", detail::elementwise_as<detail::multiply_fn, detail::compute_t<result>>("vecdot", conj(a), b),
      k);
}

/// The cross product of the vectors along `axis`. The other axes broadcast. Throws shape_error unless they have 3 cells.
template <expression A, expression B, detail::integer Axis = int, detail::nothing... None>
auto cross(const A& a, const B& b, Axis axis = -1, None... /*none*/) {
  const int k = detail::vector_axis("cross", a, b, axis);
  if (a.extent(k) != 3)
    detail::fail<shape_error>("cross", "axis ", k, " of shape ", a.shape(), " does not have 3 cells");
  return roll(a, -1, k) * roll(b, 1, k) - roll(a, 1, k) * roll(b, -1, k);
}

/// Each square matrix to this power, by repeated squaring. Throws value_error for a negative one.
template <expression E, detail::nothing... None>
auto matrix_power(const E& e, detail::any_index power, None... /*none*/) {
  using T = typename detail::matrix_product<typename E::value_type, typename E::value_type>::type;
  const auto& base = detail::node_of(e);
  detail::square_order("matrix_power", base.shape);
  if (power.value < 0)
    detail::fail<value_error>("matrix_power", "the power ", power.value,
                              " is negative; take a positive one of inv(a)");
  return cast<T>(
      expr(detail::make_node<detail::compute_t<T>>(detail::matrix_power_op{power.value}, base.shape, base)));
}

}  // namespace plait
