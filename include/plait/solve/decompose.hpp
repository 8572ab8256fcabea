// Decompositions of dense matrices, and what is computed from singular values. It is a part of <plait/solve.hpp>.
//
// Axes before the last two are a batch. Integers are taken as double, and 16-bit reals as float. Each function returns arrays,
// waits for the stream and cannot be recorded.
#pragma once

#include <plait/detail/solve/triangular.hpp>
#include <plait/linalg.hpp>

namespace plait {

enum class triangle : std::uint8_t { lower, upper };

/// Whether a unitary factor is square, or has only the columns or rows that the product needs.
enum class factor_shape : std::uint8_t { reduced, full };

template <class T, int Rank, detail::memory_space Space = default_space>
struct eigh_result {
  array<detail::part_t<T>, Rank - 1, Space> eigenvalues;  // ascending
  array<T, Rank, Space> eigenvectors;                     // as columns
};

template <class T, int Rank, detail::memory_space Space = default_space>
struct qr_result {
  array<T, Rank, Space> Q;
  array<T, Rank, Space> R;
};

template <class T, int Rank, detail::memory_space Space = default_space>
struct svd_result {
  array<T, Rank, Space> U;
  array<detail::part_t<T>, Rank - 1, Space> S;  // descending
  array<T, Rank, Space> Vh;
};

namespace detail {

/// The most rows or columns of a Kronecker structure that is written out for a solver.
inline constexpr index_t most_written_out = 4096;

template <class Node>
void check_written_out(const char* name, const Node& matrix, const char* why) {
  if (structure_of<Node> == structure::kronecker && largest(matrix.shape) > most_written_out) {
    fail<value_error>(name, "a Kronecker structure of shape ", matrix.shape,
                      " would have to be written out, because ", why, "; past ", most_written_out,
                      " rows or columns, do that yourself with eval");
  }
}

/// The same elements under another shape.
template <class T, int From, class Space, int To>
array<T, To, Space> relabelled(const array<T, From, Space>& cells, const dims<To>& shape) {
  return array<T, To, Space>(make_reshape<true>(node_of(cells), shape));
}

/// Inside, a batch has one axis. This gives it those of `like` again.
template <class T, int Rank, class Space, int Like>
array<T, Like - 3 + Rank, Space> with_batch(const array<T, Rank, Space>& cells, const dims<Like>& like) {
  return relabelled(cells,
                    concatenated(part_of<0, Like - 2>(like), part_of<1, Rank - 1>(node_of(cells).shape)));
}

/// A library's column-major results as the user's.
template <class T, class Space, int Like>
array<T, Like, Space> row_major(const array<T, 3, Space>& stack, const dims<Like>& like) {
  return with_batch(plait::eval(plait::matrix_transpose(stack)), like);
}

/// A copy of the matrices, which a library may overwrite. Libraries are column-major, so it holds their transposes, unless it
/// is the `transposes` that are wanted.
template <class T, class Space, class E>
array<T, 3, Space> stack_of(const char* name, const E& e, bool transposes = false) {
  static_assert(E::rank >= 2, "plait: this takes a matrix, or a batch of them along further axes in front");
  require_solver<Space>();
  refuse_recording(name, "a factorisation");
  const auto& source = node_of(e);
  check_written_out(name, source, "this function has no rule for it");
  const auto map = swap_map(source.shape, E::rank - 1, E::rank - (transposes ? 1 : 2));
  const array<T, E::rank, Space> copy = expr(converted<T>(remap(source, map)));
  return relabelled(copy, concatenated(dims<1>{product(part_of<0, E::rank - 2>(map.shape))},
                                       part_of<E::rank - 2, 2>(map.shape)));
}

template <class T, class Space>
matrix_stack<T> for_library(const char* name, array<T, 3, Space>& stack) {
  return {name, stack.data(), stack.extent(0), stack.extent(2), stack.extent(1)};
}

/// Throws linalg_error for the first matrix whose `info` is not 0.
template <class Space>
void check_info(const char* name, const vector<int, Space>& info, const char* problem) {
  if (info.size() == 0) return;
  const index_t worst = info.size() > 1 ? plait::argmax(info != 0).item() : 0;
  if (info.at(worst) == 0) return;
  fail<linalg_error>(name, info.size() > 1 ? join("matrix ", worst, " of the batch ") : "the matrix ",
                     problem);
}

/// The greatest power of two that is no more than a size, if that is not 0. NaN stands for a size that is not finite.
struct unit_of_fn {
  template <class T>
  PLAIT_INLINE T operator()(T size) const {
    constexpr auto fraction = (real_bits<T>{1} << (limits_of<T>::digits - 1)) - 1;
    if (!is_finite(size)) return copy_bits<T>(opaque(~real_bits<T>{0}));
    return greater_of(copy_bits<T>(copy_bits<real_bits<T>>(size) & ~fraction), limits_of<T>::min());
  }
};

/// The greatest magnitude in each matrix. A reduction is slow to compile, so all the checks go through this one.
template <class T, class Space>
vector<part_t<T>, Space> peaks_of(const array<T, 3, Space>& stack) {
  return plait::amax(plait::abs(plait::reshape(stack, stack.extent(0), -1)), 1);
}

/// Brings each matrix near 1, so that no square in an iteration overflows or vanishes, and gives the units.
/// An iteration on NaN might never end, so that throws.
template <class T, class Space>
vector<part_t<T>, Space> normalise(const char* name, array<T, 3, Space>& stack) {
  vector<part_t<T>, Space> units = plait::map(unit_of_fn{}, peaks_of(stack));
  check_info<Space>(name, plait::isnan(units), "has a cell that is not finite");
  stack *= 1 / plait::reshape(units, -1, 1, 1);
  return units;
}

/// The lower triangle of each becomes its factor.
template <class T, class Space>
void factor_cholesky(const char* name, array<T, 3, Space>& stack) {
  if (stack.size() == 0) return;
  auto info = vector<int, Space>::uninitialized(stack.extent(0));
  run_cholesky(Space{}, for_library(name, stack), info.data());
  check_info(name, info, "is not positive definite");
}

/// The eigenvalues. The stack becomes the eigenvectors, if those are wanted.
template <class T, class Space>
matrix<part_t<T>, Space> diagonalise(const char* name, array<T, 3, Space>& stack, bool wants_vectors) {
  auto values = matrix<part_t<T>, Space>::uninitialized(stack.extent(0), stack.extent(1));
  if (stack.size() == 0) return values;
  stack = plait::triu(stack);
  const auto units = normalise(name, stack);
  auto info = vector<int, Space>::uninitialized(stack.extent(0));
  run_eigh(Space{}, for_library(name, stack), values.data(), wants_vectors, info.data());
  values *= plait::expand_dims(units, 1);
  check_info(name, info, "has eigenvalues that did not converge");
  return values;
}

/// Where there is nothing to decompose, a unitary factor is the identity.
template <class T, class Space>
array<T, 3, Space> identities(index_t count, index_t rows, index_t columns) {
  return plait::broadcast_to(plait::eye<T>(rows, columns), count, rows, columns);
}

/// The QR decomposition, as a column-major Q of so many columns and an R of so many rows.
template <class T, class Space>
qr_result<T, 3, Space> householder(const char* name, array<T, 3, Space> stack, index_t in_q, index_t in_r) {
  const auto [count, columns, rows] = stack.shape();
  const index_t reflectors = lesser(rows, columns);
  auto q = identities<T, Space>(count, in_q, rows);
  if (stack.size() > 0) {
    auto scales = matrix<T, Space>::uninitialized(count, reflectors);
    run_qr(Space{}, for_library(name, stack), scales.data());
    if (in_q > 0) {
      plait::slice(q, whole, range{0, reflectors}) = plait::slice(stack, whole, range{0, reflectors});
      run_reflectors(Space{}, for_library(name, q), scales.data(), reflectors);
    }
  }
  return {std::move(q),
          plait::triu(plait::matrix_transpose(plait::slice(stack, whole, whole, range{0, in_r})))};
}

/// The decomposition of a stack that has no more columns than rows, with so many of the left vectors. The factors are
/// column-major too.
template <class T, class Space>
svd_result<T, 3, Space> decompose_tall(const char* name, array<T, 3, Space> stack, index_t vectors) {
  const auto [count, columns, rows] = stack.shape();
  if constexpr (gpu_space<Space>) {
    // Only small matrices go as a batch, and a thin one has a small R.
    if (rows > tuning::jacobi_extent && columns <= tuning::jacobi_extent && count > 1 && columns > 0) {
      const auto units = normalise(name, stack);
      auto [q, r] = householder(name, std::move(stack), vectors, columns);
      auto parts = decompose_tall(name, stack_of<T, Space>(name, r), lesser(vectors, columns));
      const auto turned = plait::slice(q, whole, range{0, lesser(vectors, columns)});
      if (vectors > 0) turned = plait::matmul(parts.U, turned);
      parts.S *= plait::expand_dims(units, 1);
      return {std::move(q), std::move(parts.S), std::move(parts.Vh)};
    }
  }
  svd_result<T, 3, Space> parts{identities<T, Space>(count, vectors, rows),
                                matrix<part_t<T>, Space>::uninitialized(count, columns),
                                identities<T, Space>(count, lesser(vectors, columns), columns)};
  if (stack.size() == 0) return parts;
  const auto units = normalise(name, stack);
  auto info = vector<int, Space>::uninitialized(count);
  run_svd(Space{}, for_library(name, stack), parts.S.data(), for_library(name, parts.U),
          for_library(name, parts.Vh), info.data());
  parts.S *= plait::expand_dims(units, 1);
  check_info(name, info, "has singular values that did not converge");
  return parts;
}

template <class T, class Space, class E>
svd_result<T, E::rank, Space> singular_parts(const char* name, const E& a, factor_shape shape) {
  const auto& like = node_of(a).shape;
  const bool is_wide = a.extent(-1) > a.extent(-2);
  auto parts = decompose_tall(name, stack_of<T, Space>(name, a, is_wide),
                              a.extent(is_wide == (shape == factor_shape::full) ? -1 : -2));
  if (is_wide) return {with_batch(parts.Vh, like), with_batch(parts.S, like), with_batch(parts.U, like)};
  return {row_major(parts.U, like), with_batch(parts.S, like), row_major(parts.Vh, like)};
}

template <class Space, class E>
auto singular_values(const char* name, const E& a) {
  const bool is_wide = a.extent(-1) > a.extent(-2);
  return with_batch(decompose_tall(name, stack_of<working_t<E>, Space>(name, a, is_wide), 0).S,
                    node_of(a).shape);
}

/// Which singular values of `a` count. By default those are above max(rows, columns) * eps of the largest.
template <class Values, class E>
auto significant(const char* name, const Values& values, const E& a, std::optional<double> rtol) {
  using real = typename Values::value_type;
  const double ratio =
      rtol.value_or(static_cast<double>(greater_of(a.extent(-1), a.extent(-2))) * limits_of<real>::epsilon());
  if (is_nan(ratio) || ratio < 0) fail<value_error>(name, "the tolerance ", ratio, " is not at least 0");
  const auto& cells = node_of(values);
  return values >
         static_cast<real>(ratio) * expr(remap(cells, range_map(cells.shape, Values::rank - 1, 0,
                                                                lesser<index_t>(cells.shape.back(), 1))));
}

/// The pseudo-inverse as a product of two matrices.
template <class T, class Space, class E>
std::pair<array<T, E::rank, Space>, array<T, E::rank, Space>> inverse_factors(const char* name, const E& a,
                                                                              std::optional<double> rtol) {
  const auto [u, values, vh] = singular_parts<T, Space>(name, a, factor_shape::reduced);
  const auto weights = plait::where(significant(name, values, a, rtol), 1 / values, 0);
  return {plait::conj(plait::matrix_transpose(vh)) * plait::expand_dims(weights, -2),
          plait::conj(plait::matrix_transpose(u))};
}

}  // namespace detail

/// The eigenvalues and eigenvectors of Hermitian matrices, of which only the lower triangle is read.
/// Throws linalg_error if a cell is not finite, as the functions of singular values do.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
eigh_result<detail::working_t<E>, E::rank, detail::space_of<E, Fallback>> eigh(const E& a, None... /*none*/) {
  const auto& shape = detail::node_of(a).shape;
  detail::square_order("eigh", shape);
  auto stack = detail::stack_of<detail::working_t<E>, detail::space_of<E, Fallback>>("eigh", a);
  const auto values = detail::diagonalise("eigh", stack, true);
  return {detail::with_batch(values, shape), detail::row_major(stack, shape)};
}

template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto eigvalsh(const E& a, None... /*none*/) {
  const auto& shape = detail::node_of(a).shape;
  detail::square_order("eigvalsh", shape);
  auto stack = detail::stack_of<detail::working_t<E>, detail::space_of<E, Fallback>>("eigvalsh", a);
  return detail::with_batch(detail::diagonalise("eigvalsh", stack, false), shape);
}

/// a = Q R, where Q has orthonormal columns and R is upper triangular.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
qr_result<detail::working_t<E>, E::rank, detail::space_of<E, Fallback>> qr(
    const E& a, factor_shape shape = factor_shape::reduced, None... /*none*/) {
  auto stack = detail::stack_of<detail::working_t<E>, detail::space_of<E, Fallback>>("qr", a);
  const std::int64_t kept = shape == factor_shape::full ? a.extent(-2) : std::min(a.extent(-2), a.extent(-1));
  const auto [q, r] = detail::householder("qr", std::move(stack), kept, kept);
  return {detail::row_major(q, detail::node_of(a).shape), detail::with_batch(r, detail::node_of(a).shape)};
}

/// a = U diag(S) Vh. As in NumPy, U and Vh are square unless they are asked for `reduced`.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
svd_result<detail::working_t<E>, E::rank, detail::space_of<E, Fallback>> svd(
    const E& a, factor_shape shape = factor_shape::full, None... /*none*/) {
  return detail::singular_parts<detail::working_t<E>, detail::space_of<E, Fallback>>("svd", a, shape);
}

template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto svdvals(const E& a, None... /*none*/) {
  return detail::singular_values<detail::space_of<E, Fallback>>("svdvals", a);
}

/// How many singular values are above `rtol` times the largest. That is max(rows, columns) * eps unless it is given.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto matrix_rank(const E& a, std::optional<double> rtol = {}, None... /*none*/) {
  const auto values = detail::singular_values<detail::space_of<E, Fallback>>("matrix_rank", a);
  return plait::eval(plait::count_nonzero(detail::significant("matrix_rank", values, a, rtol), -1));
}

/// The pseudo-inverse, from the singular values that `matrix_rank` counts.
template <detail::memory_space Fallback = default_space, expression E, detail::nothing... None>
auto pinv(const E& a, std::optional<double> rtol = {}, None... /*none*/) {
  const auto [left, right] =
      detail::inverse_factors<detail::working_t<E>, detail::space_of<E, Fallback>>("pinv", a, rtol);
  return plait::eval(plait::matmul(left, right));
}

/// The x of least norm among those that make norm(a x - b) least. `b` is a vector, or matrices whose batch broadcasts.
template <detail::memory_space Fallback = default_space, expression A, expression B, detail::nothing... None>
auto lstsq(const A& a, const B& b, std::optional<double> rtol = {}, None... /*none*/) {
  using space = detail::space_of<A, detail::space_of<B, Fallback>>;
  if (a.extent(-2) != b.extent(detail::side_axis<B>))
    detail::fail<shape_error>("lstsq", "shapes ", a.shape(), " and ", b.shape(),
                              " differ in their number of rows");
  const auto [left, right] = detail::inverse_factors<detail::working_t<A, B>, space>("lstsq", a, rtol);
  if constexpr (B::rank == 1) {
    return plait::eval(
        plait::squeeze(plait::matmul(left, plait::matmul(right, plait::expand_dims(b, 1))), -1));
  } else {
    return plait::eval(plait::matmul(left, plait::matmul(right, b)));
  }
}

}  // namespace plait
