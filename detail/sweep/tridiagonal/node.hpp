// The node of a tridiagonal solve, and the steps of Gaussian elimination with partial pivoting, as in LAPACK's gtsv.
// Its children are the three diagonals and the right side, all of one shape and type.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/same_values.hpp>

namespace plait::detail {

/// If `SharesMatrix`, the three diagonals are the same for all lines.
template <bool SharesMatrix>
struct tridiagonal_op {
  static constexpr bool shares_matrix = SharesMatrix;
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "solve_tridiagonal";
  static constexpr bool is_backwards = false;
  int swept;  // the axis

  [[nodiscard]] std::string options() const { return join("axis ", swept); }
};

template <class Node>
concept tridiagonal_node = requires { Node::op_type::shares_matrix; };

/// first * x[i - 1] + second * x[i] + third * x[i + 1] = right
template <class T>
struct equation {
  T first;
  T second;
  T third;
  T right;
};

/// `total - a * b`
template <class T>
PLAIT_INLINE T less_product(const T& total, const T& a, const T& b) {
  return multiply_add(-a, b, total);
}

/// What one step of elimination does to the right sides.
template <class T>
struct row_operation {
  T factor;
  bool swaps;

  /// Takes a row's right side into the one that is `left`, and gives that of the pivot's row.
  PLAIT_INLINE T operator()(T& left, const T& row) const {
    const T pivot = swaps ? row : left;
    left = less_product(swaps ? left : row, factor, pivot);
    return pivot;
  }
};

template <class T>
struct elimination_step {
  equation<T> pivot;  // the row of the upper triangle that finds x[i - 1]
  row_operation<T> operation;
};

/// What is left of the equations so far: first * x[i - 1] + second * x[i] = right. It starts as one that says nothing of
/// x[0], so that the first row needs no step of its own.
template <class T>
struct elimination {
  T first = T(1);
  T second{};
  T right{};

  /// Takes row i.
  PLAIT_INLINE elimination_step<T> take(const equation<T>& row) {
    const bool swaps = size_of(row.first) > size_of(first);
    const equation<T> left{first, second, T{}, right};
    const equation<T> pivot = choose(swaps, row, left);
    const equation<T> other = choose(swaps, left, row);
    const row_operation<T> operation{divide_fn{}(other.first, pivot.first), swaps};
    first = less_product(other.second, operation.factor, pivot.second);
    second = swaps ? less_product(T{}, operation.factor, row.third) : row.third;
    operation(right, row.right);
    return {pivot, operation};
  }

 private:
  PLAIT_INLINE static auto size_of(const T& x) {
    if constexpr (complex_number<T>) {
      return std::fabs(x.real()) + std::fabs(x.imag());
    } else {
      return std::fabs(x);
    }
  }

  PLAIT_INLINE static equation<T> choose(bool is_a, const equation<T>& a, const equation<T>& b) {
    return {is_a ? a.first : b.first, is_a ? a.second : b.second, is_a ? a.third : b.third,
            is_a ? a.right : b.right};
  }
};

/// The last two unknowns that back substitution has found.
template <class T>
struct substitution {
  T newest{};
  T older{};

  /// Takes the pivot's row of step i, and gives x[i]. `divide` divides by the pivot.
  template <class Divide = divide_fn>
  PLAIT_INLINE T take(const equation<T>& pivot, const Divide& divide = {}) {
    const T rest = less_product(less_product(pivot.right, pivot.third, older), pivot.second, newest);
    older = newest;
    newest = divide(rest, pivot.first);
    return older;
  }
};

/// What rules out solving in parallel: a byte for each of these, that is not 0 if some row is so. Without the last two
/// together, a matrix that is only weakly dominant cannot be singular.
enum row_finding : std::uint8_t { not_dominant, weak_with_no_lower, weak_with_no_upper, row_findings };

PLAIT_INLINE bool allow_partition(const std::uint8_t* findings) {
  return findings[not_dominant] == 0 &&
         (findings[weak_with_no_lower] == 0 || findings[weak_with_no_upper] == 0);
}

/// The readers of a solve's four operands.
template <class Space, class Solve>
struct system_reader;

template <class Space, class T, int Rank, class Op, class Lower, class Diagonal, class Upper, class Right>
struct system_reader<Space, node<T, Rank, Op, Lower, Diagonal, Upper, Right>> {
  reader_of<Lower, Space> lower;
  reader_of<Diagonal, Space> diagonal;
  reader_of<Upper, Space> upper;
  reader_of<Right, Space> right;

  explicit system_reader(const node<T, Rank, Op, Lower, Diagonal, Upper, Right>& solve)
      : lower(make_reader<target<Space>>(nth<0>(solve.children))),
        diagonal(make_reader<target<Space>>(nth<1>(solve.children))),
        upper(make_reader<target<Space>>(nth<2>(solve.children))),
        right(make_reader<target<Space>>(nth<3>(solve.children))) {}

  /// The corners that lie outside the matrix are not read.
  PLAIT_INLINE equation<T> matrix_row(const dims<Rank>& at, bool is_first, bool is_last) const {
    return {is_first ? T{} : read_one(lower, at), read_one(diagonal, at), is_last ? T{} : read_one(upper, at),
            T{}};
  }

  PLAIT_INLINE equation<T> row(const dims<Rank>& at, bool is_first, bool is_last) const {
    equation<T> whole = matrix_row(at, is_first, is_last);
    whole.right = read_one(right, at);
    return whole;
  }
};

/// A solve with its operands seen through `map`, along whose axis `swept` the lines then run.
template <tridiagonal_node Solve, int Rank>
auto remap_system(const Solve& solve, const axis_map<Rank, Solve::rank>& map, int swept) {
  auto result = rebuild(solve, map.shape, [&](const auto& operand) { return remap(operand, map); });
  result.op.swept = swept;
  return result;
}

}  // namespace plait::detail
