// A field of a streamed stencil that has no ring of planes. Each thread reads its own cells from the input.
#pragma once

#include <plait/detail/expr/rebased.hpp>
#include <plait/detail/stencil/streaming/windows.hpp>

namespace plait::detail {

/// It stands for the ring, and for its planes.
template <class Layout, int Field, class In, class Ends>
class ringless_field {
  using T = field_t<Field, In>;

 public:
  __device__ __forceinline__ ringless_field(const Layout& /*layout*/, const Ends& ends,
                                            const input_column& column)
      : ends_(ends), column_(column) {}

  __device__ __forceinline__ static void save_borders(const Layout& /*layout*/, const Ends& /*ends*/,
                                                      const input_column& /*column*/) {}
  PLAIT_INLINE static void turn() {}
  PLAIT_INLINE static void start_for(int /*centre*/) {}
  PLAIT_INLINE static void finish_for(int /*centre*/) {}

  /// Loads up to so many `rows` before the block's barrier. The compiler would put that off until they are needed, and
  /// by then another thread may have written some of them.
  __device__ __forceinline__ void read_ahead(const cell_index<3>& top, int rows) {
    rows_ = {};
    if (rows == 0) return;
    const auto input = rebased(ends_.input.inside, column_.origin + top);
    const auto read_rows = [&](int last) {
      PLAIT_UNROLL
      for (int row = 0; row < Layout::rows; ++row) {
        const In fields = read_one(input, dims<3>{0, lesser(row, last), 0});
        rows_[row] = field<Field>(fields);
      }
    };
    // Fewer are computed one by one, and this brings them into the cache.
    rows >= Layout::rows ? read_rows(Layout::rows - 1) : read_rows(rows - 1);
  }

  [[nodiscard]] __device__ __forceinline__ const ringless_field& planes() const { return *this; }

  [[nodiscard]] __device__ __forceinline__ T operator[](const cell_index<3>& cell) const {
    const In fields = read_one(ends_.input.inside, column_.origin + cell);
    return field<Field>(fields);
  }

  /// More than one are those that were read ahead.
  template <int Count>
  [[nodiscard]] __device__ __forceinline__ auto windows_from(const cell_index<3>& cell) const {
    vec<T, Count> centres;
    if constexpr (Count > 1) {
      centres = rows_;
    } else {
      centres[0] = (*this)[cell];
    }
    if constexpr (Layout::template has_halo<Field>) {
      const auto& [zip, halo] = ends_.input;
      const auto& array = nth<Field>(zip.operands);
      return array_windows<std::remove_cvref_t<decltype(array)>, std::remove_cvref_t<decltype(halo)>, Field,
                           T, Count>{array, column_.origin + cell, halo, centres};
    } else {
      return patch_windows<T, 1, Count, 1, 0>{centres};
    }
  }

 private:
  const Ends& ends_;
  const input_column& column_;
  vec<T, Layout::rows> rows_{};
};

}  // namespace plait::detail
