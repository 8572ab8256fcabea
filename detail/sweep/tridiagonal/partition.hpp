// A few long systems that are diagonally dominant, solved in parallel by the partition method:
//
//     . . . . . . . s . . . . . . . s . . . . . . . s . . .
//
// Every eighth unknown is a separator (s). Eliminating those between leaves a tridiagonal system of the separators, which is
// dominant too. Once that is solved in the same way, each part is a small system of its own. No step needs a pivot.
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/sweep/tridiagonal/node.hpp>
#include <plait/detail/sweep/tuning.hpp>

namespace plait::detail {

/// The parts of all lines, numbered as they lie in memory.
template <class Space, class Solve>
struct system_parts {
  using T = value_of<Solve>;
  static constexpr int rank = Solve::rank;
  static constexpr int cells = tuning::partition_cells;

  system_reader<Space, Solve> system;
  dims<rank> along{};  // 1 for the axis of the lines
  index_t length;
  unraveller<index_t, rank> unravel;
  index_t count;

  system_parts(const Solve& solve, index_t parts) : system(solve), length(solve.shape[solve.op.swept]) {
    along[solve.op.swept] = 1;
    dims<rank> shape = solve.shape;
    shape[solve.op.swept] = parts;
    unravel = unraveller<index_t, rank>(shape);
    count = product(shape);
  }

  /// The index of cell `k` of a part, counted from its first.
  [[nodiscard]] PLAIT_INLINE dims<rank> cell(const dims<rank>& part, int k) const {
    return part + along * splat<rank>(inner_product(part, along) * (cells - 1) + k);
  }

  /// Beyond the last row come equations that say x = 0.
  [[nodiscard]] PLAIT_INLINE equation<T> row(const dims<rank>& part, int k) const {
    const index_t i = inner_product(part, along) * cells + k;
    return i < length ? system.row(cell(part, k), i == 0, i == length - 1) : equation<T>{T{}, T(1), T{}, T{}};
  }
};

/// `row`, with the unknown that `earlier` is centred on eliminated. Its first coefficient is then of earlier's first unknown.
template <class T>
PLAIT_INLINE equation<T> after(const equation<T>& earlier, const equation<T>& row) {
  const T factor = divide_fn{}(row.first, earlier.second);
  return {less_product(T{}, factor, earlier.first), less_product(row.second, factor, earlier.third),
          row.third, less_product(row.right, factor, earlier.right)};
}

template <class T>
PLAIT_INLINE equation<T> reversed(const equation<T>& row) {
  return {row.third, row.second, row.first, row.right};
}

/// Writes the equation of one separator, and notes what it finds in the rows around that if there are `findings`.
template <class Space, class Solve>
struct separator_finder : system_parts<Space, Solve> {
  using system_parts<Space, Solve>::cells;
  using T = value_of<Solve>;
  vec<T*, 4> separators;  // in the order of the parts
  std::uint8_t* findings;

  PLAIT_INLINE void operator()(index_t number) const {
    const auto part = this->unravel(number);
    const auto checked_row = [&](int k) {
      const equation<T> row = this->row(part, k);
      if (findings != nullptr) check(row);
      return row;
    };
    equation<T> down = checked_row(0);
    equation<T> up = reversed(checked_row(2 * cells - 2));
    PLAIT_UNROLL
    for (int k = 1; k < cells; ++k) {
      down = after(down, checked_row(k));
      up = after(up, reversed(k < cells - 1 ? checked_row(2 * cells - 2 - k) : down));
    }
    separators[0][number] = up.third;
    separators[1][number] = up.second;
    separators[2][number] = up.first;
    separators[3][number] = up.right;
  }

 private:
  /// A diagonal that was computed as the sum of its neighbours may fall short of it by rounding.
  PLAIT_INLINE void check(const equation<T>& row) const {
    constexpr auto slack = 4 * cuda::std::numeric_limits<part_t<T>>::epsilon();
    const auto diagonal = cuda::std::abs(row.second);
    const auto others = cuda::std::abs(row.first) + cuda::std::abs(row.third);
    if (diagonal > others * (1 + slack)) return;
    if (!(diagonal >= others * (1 - slack))) note(not_dominant);
    if (row.first == T{}) note(weak_with_no_lower);
    if (row.third == T{}) note(weak_with_no_upper);
  }

  PLAIT_INLINE void note(row_finding finding) const {
#ifdef __CUDA_ARCH__
    findings[finding] = 1;
#else
    if (__atomic_load_n(findings + finding, __ATOMIC_RELAXED) == 0)
      __atomic_store_n(findings + finding, 1, __ATOMIC_RELAXED);
#endif
  }
};

/// Solves one part between its separators, unless the `findings` rule that out.
template <class Space, class Solve, class Destination, class Epilogue>
struct part_solver : system_parts<Space, Solve> {
  using system_parts<Space, Solve>::cells;
  using T = value_of<Solve>;
  leaf_reader<T, Solve::rank, target<Space>> separators;
  reader_of<Destination, Space> destination;
  reader_of<Epilogue, Space> epilogue;
  const std::uint8_t* findings;

  PLAIT_INLINE void operator()(index_t number) const {
    if (!allow_partition(findings)) return;
    const auto part = this->unravel(number);
    const index_t first = inner_product(part, this->along) * cells;
    const T before = first > 0 ? read_one(separators, part - this->along) : T{};
    vec<T, cells> x{};
    if (first + cells <= this->length) x.back() = read_one(separators, part);

    vec<equation<T>, cells - 1> rows;
    PLAIT_UNROLL
    for (int k = 0; k < cells - 1; ++k) rows[k] = this->row(part, k);
    rows[0].right = less_product(rows[0].right, rows[0].first, before);
    PLAIT_UNROLL
    for (int k = 1; k < cells - 1; ++k) rows[k] = after(rows[k - 1], rows[k]);
    PLAIT_UNROLL
    for (int k = cells - 2; k >= 0; --k)
      x[k] = divide_fn{}(less_product(rows[k].right, rows[k].third, x[k + 1]), rows[k].second);
    PLAIT_UNROLL
    for (int k = 0; k < cells; ++k) {
      const auto at = this->cell(part, k);
      if (first + k < this->length) write(destination, at, read_with<1>(epilogue, at, packet<T, 1>{x[k]}));
    }
  }
};

}  // namespace plait::detail
