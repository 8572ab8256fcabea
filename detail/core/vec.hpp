// A few values that live in registers: a shape, an index or a packet.
#pragma once

#include <plait/detail/core/config.hpp>

#include <bit>

namespace plait::detail {

/// Like std::array, but usable in kernels, sized by an `int`, and cheap to compile.
template <class T, int N>
struct vec {
  T items[N > 0 ? N : 1];

  PLAIT_INLINE constexpr T& operator[](int k) { return items[k]; }
  PLAIT_INLINE constexpr const T& operator[](int k) const { return items[k]; }
  PLAIT_INLINE constexpr T& back() { return items[N > 0 ? N - 1 : 0]; }
  PLAIT_INLINE constexpr const T& back() const { return items[N > 0 ? N - 1 : 0]; }
  PLAIT_INLINE constexpr T* begin() { return items; }
  PLAIT_INLINE constexpr T* end() { return items + N; }
  PLAIT_INLINE constexpr const T* begin() const { return items; }
  PLAIT_INLINE constexpr const T* end() const { return items + N; }

  PLAIT_INLINE constexpr bool operator==(const vec& other) const {
    for (int k = 0; k < N; ++k) {
      if (items[k] != other[k]) return false;
    }
    return true;
  }
};

template <int Rank>
using dims = vec<index_t, Rank>;

template <int N, class T>
PLAIT_INLINE constexpr vec<T, N> splat(const T& value) {
  vec<T, N> result{};
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) result[k] = value;
  return result;
}

template <class To, class From, int N>
PLAIT_INLINE constexpr vec<To, N> vec_cast(const vec<From, N>& v) {
  vec<To, N> result{};
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) result[k] = static_cast<To>(v[k]);
  return result;
}

template <class T, class U, int N>
PLAIT_INLINE constexpr vec<T, N> operator+(vec<T, N> a, const vec<U, N>& b) {
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) a[k] += b[k];
  return a;
}

template <class T, class U, int N>
PLAIT_INLINE constexpr vec<T, N> operator-(vec<T, N> a, const vec<U, N>& b) {
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) a[k] -= b[k];
  return a;
}

template <class T, class U, int N>
PLAIT_INLINE constexpr vec<T, N> operator*(vec<T, N> a, const vec<U, N>& b) {
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) a[k] *= b[k];
  return a;
}

template <class T, class U, int N>
PLAIT_INLINE constexpr auto inner_product(const vec<T, N>& a, const vec<U, N>& b) {
  decltype(a[0] * b[0]) total = 0;
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) total += a[k] * b[k];
  return total;
}

template <class T, int N>
PLAIT_INLINE constexpr T product(const vec<T, N>& v) {
  T total = 1;
  PLAIT_UNROLL
  for (int k = 0; k < N; ++k) total *= v[k];
  return total;
}

template <class T, int N>
PLAIT_INLINE constexpr T largest(const vec<T, N>& v) {
  T most = v[0];
  PLAIT_UNROLL
  for (int k = 1; k < N; ++k) most = most < v[k] ? v[k] : most;
  return most;
}

/// `Count` values from number `First` on.
template <int First, int Count, class T, int N>
PLAIT_INLINE constexpr vec<T, Count> part_of(const vec<T, N>& v) {
  vec<T, Count> result{};
  PLAIT_UNROLL
  for (int k = 0; k < Count; ++k) result[k] = v[First + k];
  return result;
}

template <class T, int A, int B>
PLAIT_INLINE constexpr vec<T, A + B> concatenated(const vec<T, A>& a, const vec<T, B>& b) {
  vec<T, A + B> result{};
  PLAIT_UNROLL
  for (int k = 0; k < A; ++k) result[k] = a[k];
  PLAIT_UNROLL
  for (int k = 0; k < B; ++k) result[A + k] = b[k];
  return result;
}

/// Of a window that reaches so far on each side of a cell.
template <class Int, int Rank>
PLAIT_INLINE constexpr vec<Int, Rank> window_extents(const vec<Int, Rank>& before,
                                                     const vec<Int, Rank>& after) {
  return before + after + splat<Rank>(Int{1});
}

/// `at`, moved along its last axis.
template <class Int, int Rank, class Cells>
PLAIT_INLINE constexpr vec<Int, Rank> along_row(vec<Int, Rank> at, Cells cells) {
  at.back() += cells;
  return at;
}

PLAIT_INLINE constexpr bool has_bit(unsigned bits, int number) { return (bits >> number & 1U) != 0; }

/// The number of the lowest bit that is set, or 32. Under nvcc 12.6, a kernel gets 32 from cuda::std::countr_zero of any variable.
PLAIT_INLINE int lowest_bit(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(__brev(bits)));
#else
  return std::countr_zero(bits);
#endif
}

template <class Int>
PLAIT_INLINE constexpr Int lesser(Int a, Int b) {
  return b < a ? b : a;
}

template <class Int>
PLAIT_INLINE constexpr Int greater_of(Int a, Int b) {
  return a < b ? b : a;
}

template <class Int>
PLAIT_INLINE constexpr Int ceil_div(Int n, Int d) {
  return n / d + (n % d > 0 ? 1 : 0);
}

template <class Int>
PLAIT_INLINE constexpr Int round_up(Int n, Int multiple) {
  return ceil_div(n, multiple) * multiple;
}

}  // namespace plait::detail
