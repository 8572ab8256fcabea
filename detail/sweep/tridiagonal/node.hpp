// The node of a tridiagonal solve, and the steps of Gaussian elimination with partial pivoting, as in LAPACK's gtsv.
// Its children are the three diagonals and the right side, all of one shape and type.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/same_values.hpp>

namespace plait::detail {

struct tridiagonal_op {
  static constexpr node_role role = node_role::staged;
  static constexpr const char* name = "solve_tridiagonal";
  static constexpr bool is_backwards = false;
  int swept;  // the axis

  [[nodiscard]] std::string options() const { return join("axis ", swept); }
};

template <class Node>
concept tridiagonal_node = std::same_as<typename Node::op_type, tridiagonal_op>;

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

/// What is left of the equations so far: first * x[i - 1] + second * x[i] = right. It starts as one that says nothing of
/// x[0], so that the first row needs no step of its own.
template <class T>
struct elimination {
  T first = T(1);
  T second{};
  T right{};

  /// Takes row i, and gives the row of the upper triangle that finds x[i - 1].
  PLAIT_INLINE equation<T> take(const equation<T>& row) {
    const bool swaps = size_of(row.first) > size_of(first);
    const equation<T> left{first, second, T{}, right};
    const equation<T> pivot = choose(swaps, row, left);
    const equation<T> other = choose(swaps, left, row);
    const T factor = divide_fn{}(other.first, pivot.first);
    first = less_product(other.second, factor, pivot.second);
    second = swaps ? less_product(T{}, factor, row.third) : row.third;
    right = less_product(other.right, factor, pivot.right);
    return pivot;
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

  substitution() = default;
  PLAIT_INLINE explicit substitution(const elimination<T>& all) : newest(divide_fn{}(all.right, all.first)) {}

  /// Takes what elimination gave for row i, and gives x[i].
  PLAIT_INLINE T take(const equation<T>& pivot) {
    const T rest = less_product(less_product(pivot.right, pivot.third, older), pivot.second, newest);
    older = newest;
    newest = divide_fn{}(rest, pivot.first);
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

template <class Space, class T, int Rank, class Lower, class Diagonal, class Upper, class Right>
struct system_reader<Space, node<T, Rank, tridiagonal_op, Lower, Diagonal, Upper, Right>> {
  reader_of<Lower, Space> lower;
  reader_of<Diagonal, Space> diagonal;
  reader_of<Upper, Space> upper;
  reader_of<Right, Space> right;

  explicit system_reader(const node<T, Rank, tridiagonal_op, Lower, Diagonal, Upper, Right>& solve)
      : lower(make_reader<target<Space>>(nth<0>(solve.children))),
        diagonal(make_reader<target<Space>>(nth<1>(solve.children))),
        upper(make_reader<target<Space>>(nth<2>(solve.children))),
        right(make_reader<target<Space>>(nth<3>(solve.children))) {}

  /// The corners that lie outside the matrix are not read.
  PLAIT_INLINE equation<T> row(const dims<Rank>& at, bool is_first, bool is_last) const {
    return {is_first ? T{} : read_one(lower, at), read_one(diagonal, at), is_last ? T{} : read_one(upper, at),
            read_one(right, at)};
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
