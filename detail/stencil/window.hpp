// What a stencil's function sees.
#pragma once

#include <plait/detail/core/error.hpp>
#include <plait/detail/core/returned.hpp>
#include <plait/detail/core/shape.hpp>
#include <plait/detail/expr/axis_rule.hpp>

#include <cassert>
#include <cuda/std/array>

namespace plait {

namespace detail {

/// Whether this code is a GPU kernel's. The tests, which run kernels on the CPU, say that theirs is.
template <class T, class = void>
inline constexpr bool is_kernel_code =
#ifdef __CUDA_ARCH__
    true;
#else
    false;
#endif

/// Where a ring of planes closes: the cells to jump by for offsets below `first`, and for those from `last` on.
struct ring_seam {
  int first = 0;
  int last = 0;
  int back = 0;
  int forth = 0;

  ring_seam() = default;

  /// For the plane in this slot.
  PLAIT_INLINE ring_seam(int slot, int depth, int plane_cells)
      : first(-slot), last(depth - slot), back(depth * plane_cells), forth(-back) {}

  [[nodiscard]] PLAIT_INLINE int jump(int offset) const {
    return offset < 0 && offset < first ? back : offset > 0 && offset >= last ? forth : 0;
  }
};

/// How a kernel's window finds cells that do not lie at plain strides.
template <class T, int Rank>
struct cell_lookup {
  bool has_seam = false;
  ring_seam seam{};                    // along the first axis
  vec<const index_t*, Rank> images{};  // if any, the offset that stands for each from minus the radius on
  bool has_ends = false;
  vec<int, Rank> before{};     // the cells that exist before the centre
  vec<int, Rank> onwards{};    // and from it on
  vec<T, Rank> fill_before{};  // what stands beyond those
  vec<T, Rank> fill_after{};
  vec<const cell_change<T, true>*, Rank> changes{};  // if any, what is done to the cell at each offset
  const T* loaded = nullptr;                         // the centre's value, if that is at hand

  PLAIT_INLINE T operator()(const T* centre, const dims<Rank>& strides, dims<Rank> at) const {
    T value = fill_before[0];
    bool exists = true;
    bool is_centre = true;
    const dims<Rank> offsets = at;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      const int offset = static_cast<int>(at[k]);
      const bool is_beyond =
          has_ends && (offset < 0 ? offset < -before[k] : offset > 0 && offset >= onwards[k]);
      value = !is_beyond ? value : offset < 0 ? fill_before[k] : fill_after[k];
      exists &= !is_beyond;
      is_centre &= offset == 0;
      if (images[k] != nullptr && offset != 0) at[k] = images[k][offset];
    }
    if (loaded != nullptr && is_centre) return *loaded;
    if (has_seam) centre += seam.jump(static_cast<int>(at[0]));
    if (exists) value = centre[inner_product(at, strides)];
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      if (changes[k] != nullptr && offsets[k] != 0) value = changes[k][offsets[k]](value);
    }
    return value;
  }
};

/// Where the cells around one cell are. Host space has no lookup, which would make a user's function look too long to
/// inline.
template <class T, int Rank>
struct window_cells {
  const T* centre;
  dims<Rank> strides;
  const cell_lookup<T, Rank>* lookup = nullptr;

  PLAIT_INLINE T operator[](const dims<Rank>& at) const {
    // Looping over a copy lets nvcc see early that there is no lookup, which saves it much time.
    const dims<Rank> steps = strides;
    if constexpr (is_kernel_code<T>) {
      if (lookup != nullptr) return (*lookup)(centre, steps, at);
    }
    return centre[inner_product(at, steps)];
  }
};

#ifdef __CUDA_ARCH__
/// It is out of line so that a user's helper, whose offsets are not yet known, stays short enough to be inlined.
[[noreturn]] __device__ __noinline__ inline void offset_beyond_radius() {
  assert(!"an offset is beyond the window's radius");
  __trap();
  __builtin_unreachable();
}
#endif

}  // namespace detail

/// The cells within `Radius...` of one cell. It is valid only during the call that receives it.
template <class T, int... Radius>
class window {
 public:
  using value_type = T;
  static constexpr int rank = sizeof...(Radius);
  static constexpr int size = ((2 * Radius + 1) * ...);

  PLAIT_INLINE window(const T* centre, const detail::dims<rank>& strides, const detail::dims<rank>& index,
                      std::int64_t step)
      : window({centre, strides}, index, step) {}

  PLAIT_INLINE window(const detail::window_cells<T, rank>& cells, const detail::dims<rank>& index,
                      std::int64_t step)
      : cells_(cells), index_(index), step_(step) {}

  /// The neighbour at these offsets, one an axis. Without NDEBUG, an offset beyond the radius throws
  /// index_error on the host and fails an assertion on the device.
  template <detail::integer... Offsets>
  PLAIT_INLINE detail::returned<T, "plait: a window is read-only; return the new value"> operator()(
      Offsets... offsets) const {
    static_assert(sizeof...(Offsets) == rank, "plait: a window takes one offset for each of its axes");
    const detail::dims<rank> at{static_cast<std::int64_t>(offsets)...};
#ifndef NDEBUG
    check(at);
#endif
    return cells_[at];
  }

  /// The centre's index in the input along `axis`, which may count from the end.
  [[nodiscard]] PLAIT_INLINE std::int64_t index(int axis) const {
    return index_[axis < 0 ? axis + rank : axis];
  }

  /// How many steps of `iterate` came before this one; 0 in a single stencil.
  [[nodiscard]] PLAIT_INLINE std::int64_t step() const { return step_; }

  /// All the cells, in row-major order.
  [[nodiscard]] PLAIT_INLINE cuda::std::array<T, size> to_array() const {
    constexpr detail::dims<rank> radius{Radius...};
    constexpr detail::dims<rank> widths{(2 * Radius + 1)...};
    cuda::std::array<T, size> cells;
    detail::dims<rank> at{};
    PLAIT_UNROLL
    for (int k = 0; k < size; ++k, advance(at, widths)) cells[k] = cells_[at - radius];
    return cells;
  }

 private:
  PLAIT_INLINE static void check(const detail::dims<rank>& at) {
    constexpr detail::dims<rank> radius{Radius...};
    bool within_radius = true;
    PLAIT_UNROLL
    for (int k = 0; k < rank; ++k) {
      const auto reach = static_cast<std::uint64_t>(radius[k]);
      within_radius &= static_cast<std::uint64_t>(at[k]) + reach <= 2 * reach;
    }
    if (within_radius) return;
#ifdef __CUDA_ARCH__
    detail::offset_beyond_radius();
#else
    detail::fail<index_error>("window", "offset ", at, " is beyond the radius ", radius);
#endif
  }

  detail::window_cells<T, rank> cells_;
  detail::dims<rank> index_;
  std::int64_t step_;
};

}  // namespace plait
