// A determinant as its sign and the logarithm of its magnitude, which neither overflow nor vanish.
#pragma once

#include <plait/detail/expr/math.hpp>
#include <plait/detail/expr/numpy_math.hpp>

namespace plait::detail {

template <class T>
using wide_t = promote_t<T, double>;

template <class T>
struct signed_log {
  wide_t<T> sign = 1;
  double logabs = 0;

  PLAIT_INLINE static signed_log of(const T& value) {
    const auto wide = convert<wide_t<T>>(value);
    return {sign_fn{}(wide), math_fn<fn::log>{}(abs_fn{}(wide))};
  }

  PLAIT_INLINE signed_log operator*(const signed_log& other) const {
    return {multiply_fn{}(sign, other.sign), logabs + other.logabs};
  }

  [[nodiscard]] signed_log to_the(index_t power) const {
    signed_log result{1, power > 0 ? logabs * static_cast<double>(power) : 0};
    for (wide_t<T> square = sign; power > 0; power /= 2, square = sign_fn{}(square * square))
      result.sign *= power % 2 == 1 ? square : 1;
    return result;
  }
};

/// The product of some cells.
template <class T>
struct signed_log_reducer {
  using state = signed_log<T>;

  PLAIT_INLINE state start() const { return {}; }
  PLAIT_INLINE void add(state& so_far, const T& cell, index_t /*position*/) const {
    so_far = so_far * state::of(cell);
  }
  PLAIT_INLINE state merge(const state& a, const state& b) const { return a * b; }
  PLAIT_INLINE state finish(const state& all) const { return {sign_fn{}(all.sign), all.logabs}; }
};

/// Cell i of the diagonal of a matrix's triangular factor, negated where a row was interchanged.
template <class T>
struct signed_pivot_fn {
  const T* factors;
  const int* pivots;  // null for Cholesky's, whose diagonal counts twice
  const int* info;
  index_t order;

  PLAIT_INLINE T operator()(index_t matrix, index_t i) const {
    const T cell = factors[matrix * order * order + i % order * (order + 1)];
    if (info[matrix] != 0 && info[matrix] != i + 1)
      return 1;  // a GPU may go on to divide by the pivot that failed
    return pivots == nullptr || pivots[matrix * order + i] == i + 1 ? cell : -cell;
  }
};

/// The sign, the logarithm, or the determinant itself.
enum class determinant_part : std::uint8_t { sign, logabs, whole };

template <class T, determinant_part Part>
struct determinant_part_fn {
  PLAIT_INLINE auto operator()(const signed_log<T>& found) const {
    if constexpr (Part == determinant_part::logabs) {
      return convert<part_t<T>>(found.logabs);
    } else {
      return convert<T>(Part == determinant_part::sign ? found.sign
                                                       : found.sign * math_fn<fn::exp>{}(found.logabs));
    }
  }
};

}  // namespace plait::detail
