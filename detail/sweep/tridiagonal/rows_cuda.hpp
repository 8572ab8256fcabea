// A tile's equations in shared memory: whole where each line has its own matrix, and only the right sides where all share one
// that has been factored. Then no step divides, and a tile holds four times as many cells.
#pragma once

#include <plait/detail/sweep/tile_cuda.hpp>
#include <plait/detail/sweep/tridiagonal/layout.hpp>

namespace plait::detail {

/// In both kinds, `offset` is where a line begins. If elimination `Keeps` them, the pivots' rows replace the equations.
/// Substitution leaves the unknowns in place of the right sides.
template <class T, class Mover, class Args>
class whole_rows {
  static constexpr int batch = greater_of(tuning::line_batch / 4 / register_words<T>, 1);
  using system = decltype(Args::system);

 public:
  __device__ __forceinline__ whole_rows(const Mover& mover, const Args& args) : mover_(mover), args_(args) {}

  __device__ __forceinline__ void start(int tile) {
    mover_.template start<true, false>(args_.system.lower, tile, lower_);
    mover_.start(args_.system.diagonal, tile, diagonal_);
    mover_.template start<false, true>(args_.system.upper, tile, upper_);
    mover_.start(args_.system.right, tile, right_);
  }

  __device__ __forceinline__ void finish(int tile) const {
    mover_.template finish<true, false>(args_.system.lower, tile, lower_, term(0));
    mover_.finish(args_.system.diagonal, tile, diagonal_, term(1));
    mover_.template finish<false, true>(args_.system.upper, tile, upper_, term(2));
    mover_.finish(args_.system.right, tile, right_, term(3));
  }

  template <bool Keeps>
  __device__ __forceinline__ void eliminate(elimination<T>& state, int tile, int offset) const {
    const int cells = mover_.cells_in(tile);
    if (tile == 0) term(0)[offset] = T{};
    if (tile == args_.tiling.tiles - 1) term(2)[offset + cells - 1] = T{};
    in_batches<batch>(cells, [&](auto count, int done) {
      constexpr int size = decltype(count)::value;
      const int first = offset + done;
      const auto rows = rows_from<size>(first);
      PLAIT_UNROLL
      for (int k = 0; k < size; ++k) {
        const equation<T> pivot = state.take(rows[k]).pivot;
        if (!Keeps) continue;
        term(0)[first + k] = pivot.first;
        term(1)[first + k] = pivot.second;
        term(2)[first + k] = pivot.third;
        term(3)[first + k] = pivot.right;
      }
    });
  }

  [[nodiscard]] PLAIT_INLINE static T last_unknown(const elimination<T>& state) {
    return divide_fn{}(state.right, state.first);
  }

  __device__ __forceinline__ void substitute(substitution<T>& state, int tile, int offset) const {
    const int cells = mover_.cells_in(tile);
    in_batches<batch>(cells, [&](auto count, int done) {
      constexpr int size = decltype(count)::value;
      const int first = offset + cells - done - size;
      const auto rows = rows_from<size>(first);
      PLAIT_UNROLL
      for (int k = size - 1; k >= 0; --k) term(3)[first + k] = state.take(rows[k]);
    });
  }

  [[nodiscard]] __device__ __forceinline__ T* unknowns() const { return term(3); }

 private:
  [[nodiscard]] __device__ __forceinline__ T* term(int k) const {
    return reinterpret_cast<T*>(shared_memory()) + k * args_.tiling.shared_cells();
  }

  template <int Count>
  [[nodiscard]] __device__ __forceinline__ vec<equation<T>, Count> rows_from(int first) const {
    vec<equation<T>, Count> rows;
    PLAIT_UNROLL
    for (int k = 0; k < Count; ++k)
      rows[k] = {term(0)[first + k], term(1)[first + k], term(2)[first + k], term(3)[first + k]};
    return rows;
  }

  const Mover& mover_;
  const Args& args_;
  typename Mover::template loaded<decltype(system::lower)> lower_;
  typename Mover::template loaded<decltype(system::diagonal)> diagonal_;
  typename Mover::template loaded<decltype(system::upper)> upper_;
  typename Mover::template loaded<decltype(system::right)> right_;
};

/// The steps of the tile's rows come first in shared memory.
template <class T, class Mover, class Args>
class factored_rows {
  static constexpr int batch = greater_of(tuning::line_batch / 2 / register_words<T>, 1);

 public:
  __device__ __forceinline__ factored_rows(const Mover& mover, const Args& args)
      : mover_(mover), args_(args) {}

  __device__ __forceinline__ void start(int tile) { mover_.start(args_.system.right, tile, right_); }

  __device__ __forceinline__ void finish(int tile) const {
    const auto* const from =
        reinterpret_cast<const std::byte*>(args_.factors + index_t{tile} * args_.tiling.cells);
    PLAIT_NO_UNROLL
    for (int byte = static_cast<int>(threadIdx.x) * packet_bytes;
         byte < mover_.cells_in(tile) * int{sizeof(factored_row<T>)};
         byte += tuning::factored_tile.threads * packet_bytes)
      start_copy<packet_bytes>(shared_memory() + byte, from + byte);
    mover_.finish(args_.system.right, tile, right_, unknowns());
    finish_copies();
  }

  template <bool Keeps>
  __device__ __forceinline__ void eliminate(T& state, int tile, int offset) const {
    T* const line = unknowns() + offset;
    in_batches<2 * batch>(mover_.cells_in(tile), [&](auto count, int done) {
      constexpr int size = decltype(count)::value;
      auto rights = load_strided<size>(line + done, 1);
      PLAIT_UNROLL
      for (int k = 0; k < size; ++k) rights[k] = steps()[done + k].operation(state, rights[k]);
      if (Keeps) store_strided(line + done, 1, rights);
    });
  }

  /// The last pivot follows the others.
  [[nodiscard]] PLAIT_INLINE T last_unknown(const T& state) const {
    return divide_fn{}(state, args_.factors[args_.tiling.length].pivot.first);
  }

  __device__ __forceinline__ void substitute(substitution<T>& state, int tile, int offset) const {
    const int cells = mover_.cells_in(tile);
    in_batches<batch>(cells, [&](auto count, int done) {
      constexpr int size = decltype(count)::value;
      const int first = cells - done - size;
      auto values = load_strided<size>(unknowns() + offset + first, 1);
      PLAIT_UNROLL
      for (int k = size - 1; k >= 0; --k) {
        const equation<T> row = steps()[first + k].pivot;
        // One correction makes the product by the reciprocal as good as the quotient.
        values[k] =
            state.take({row.first, row.second, row.third, values[k]}, [&](const T& rest, const T& pivot) {
              const T quotient = multiply_fn{}(rest, row.right);
              return multiply_add(less_product(rest, pivot, quotient), row.right, quotient);
            });
      }
      store_strided(unknowns() + offset + first, 1, values);
    });
  }

  [[nodiscard]] __device__ __forceinline__ T* unknowns() const {
    return reinterpret_cast<T*>(steps() + args_.tiling.cells);
  }

 private:
  [[nodiscard]] __device__ __forceinline__ static factored_row<T>* steps() {
    return reinterpret_cast<factored_row<T>*>(shared_memory());
  }

  const Mover& mover_;
  const Args& args_;
  typename Mover::template loaded<decltype(decltype(Args::system)::right)> right_;
};

}  // namespace plait::detail
