// Arrays: values that own their elements.
#pragma once

#include <plait/detail/core/braces.hpp>
#include <plait/view.hpp>

namespace plait {

namespace detail {

/// Whether assigning `source` to an array with these elements gives it a new buffer.
template <class Leaf, class Source>
bool needs_new_buffer(const Leaf& elements, const Source& source) {
  if constexpr (Leaf::rank == Source::rank) {
    return elements.shape != source.shape || (Leaf::rank == 0 && elements.data == nullptr);
  } else {
    return false;
  }
}

}  // namespace detail

/// A row-major array. Copying one copies its elements; moving and swapping exchange buffers.
/// Constructors and assignments throw out_of_memory or cuda_error, and then change nothing.
template <class T, int Rank, detail::memory_space Space = default_space>
class array : public expr<detail::leaf<T, Rank, Space>> {
  using leaf = detail::leaf<T, Rank, Space>;
  static_assert(detail::element<T>,
                "plait: elements are bool, integers, __half, __nv_bfloat16, float, double, "
                "cuda::std::complex or trivially copyable structs");

 public:
  using space = Space;

  /// An empty array, or a scalar that holds 0.
  array() : expr<leaf>(leaf{}) {
    if constexpr (Rank == 0) *this = T{};
  }

  /// The values of `e`, which has this rank. A scalar is also made from a C++ number.
  template <detail::source_for<T> E>
    requires expression<E> || (Rank == 0)
  array(const E& e)  // NOLINT(google-explicit-constructor)
      : expr<leaf>(evaluated(detail::source_node<T>(e))) {}

  /// The values in nested braces. Throws shape_error if the rows differ in length.
  array(detail::braces<T, Rank> values)  // NOLINT(google-explicit-constructor)
    requires(Rank > 0)
      : expr<leaf>(detail::allocate_leaf<T, Space>(detail::shape_of_braces<T, Rank>(values),
                                                   detail::lifetime::array)) {
    const auto staging = detail::allocate_leaf<T, host>(this->node_.shape, detail::lifetime::temporary);
    detail::flatten_braces<T, Rank>(values, staging.data);
    detail::copy_bytes(this->node_, staging);
  }

  template <detail::integer... Extents>
    requires(Rank > 0 && sizeof...(Extents) == Rank)
  explicit array(Extents... /*extents*/) : expr<leaf>(leaf{}) {
    static_assert(
        detail::always_false<Extents...>,
        "plait: an array is not made from extents; write zeros<T>(3, 4), or matrix<T>::uninitialized(3, 4)");
  }

  array(const array& other) : expr<leaf>(cloned(detail::node_of(other))) {}
  array(array&& other) noexcept : expr<leaf>(leaf{}) { swap(*this, other); }
  ~array() = default;

  /// An array whose elements hold anything. Throws shape_error for a negative or overflowing size.
  template <class... Extents>
    requires detail::extent_list<Extents...>
  static array uninitialized(const Extents&... extents) {
    const auto shape = detail::make_shape("uninitialized", extents...);
    static_assert(std::same_as<decltype(shape), const detail::dims<Rank>>,
                  "plait: give one extent for each axis");
    return array(detail::allocate_leaf<T, Space>(shape, detail::lifetime::array));
  }

  template <std::size_t Count>
  static array uninitialized(const detail::braced<Count>& extents) {
    return uninitialized(to_dims(extents));
  }

  /// Takes over contiguous elements. This is for plait's own use.
  explicit array(leaf elements) : expr<leaf>(std::move(elements)) {}

  /// Evaluates `e`. The buffer stays if the shapes are equal, and is replaced if only the ranks are.
  /// A lower rank broadcasts, or throws shape_error.
  template <detail::source_for<T> E>
  array& operator=(const E& e) {
    const auto& source = detail::source_node<T>(e);
    if constexpr (std::remove_cvref_t<decltype(source)>::rank != Rank) {
      detail::assign("assign", this->node_, source);
    } else if (detail::needs_new_buffer(this->node_, source)) {
      this->node_ = evaluated(source);
    } else {
      detail::runner<Space> executor;
      detail::assign_same_shape(executor, this->node_, source);
    }
    return *this;
  }

  array& operator=(const array& other) {
    if (this == &other) return *this;
    const leaf& source = detail::node_of(other);
    if (detail::needs_new_buffer(this->node_, source)) {
      this->node_ = cloned(source);
    } else {
      detail::copy_bytes(this->node_, source);
    }
    return *this;
  }

  array& operator=(array&& other) noexcept {
    swap(*this, other);
    return *this;
  }

  array& operator=(detail::braces<T, Rank> values)
    requires(Rank > 0)
  {
    const array source(values);
    return *this = source;  // NOLINT(misc-unconventional-assign-operator)
  }

  friend void swap(array& a, array& b) noexcept {
    detail::note_rebinding(&a, a.node_.data, b.node_.data);
    detail::note_rebinding(&b, b.node_.data, a.node_.data);
    std::swap(a.node_, b.node_);
  }

  /// The first element, in this array's space. Ordering work on the pointer is the caller's job.
  [[nodiscard]] T* data() noexcept { return this->node_.data; }
  [[nodiscard]] const T* data() const noexcept { return this->node_.data; }

  /// A view of all elements. It keeps the present buffer alive, and does not follow the array to a new one.
  [[nodiscard]] plait::view<T, Rank, Space> view() {
    return plait::view<T, Rank, Space>(this->checked_node());
  }
  [[nodiscard]] plait::view<const T, Rank, Space> view() const {
    return plait::view<const T, Rank, Space>(this->checked_node());
  }

  // NOLINTBEGIN(google-explicit-constructor)
  operator plait::view<T, Rank, Space>() { return view(); }
  operator plait::view<const T, Rank, Space>() const { return view(); }
  // NOLINTEND(google-explicit-constructor)

  template <detail::integer... Indices>
  T& operator()(Indices... /*indices*/) const {
    static_assert(detail::always_false<Indices...>,
                  "plait: an array has no (i, j); read m.at(i, j), write slice(m, i, j) = x, or index "
                  "m.view() where the memory is");
    return *this->node_.data;
  }

 private:
  template <class Source>
  static leaf evaluated(const Source& source) {
    static_assert(Source::rank == Rank, "plait: an array is made from an expression of its own rank");
    if constexpr (Source::rank == Rank) {
      return detail::materialise<T, Space>(source, detail::lifetime::array);
    } else {
      return {};
    }
  }

  static leaf cloned(const leaf& source) {
    leaf result = detail::allocate_leaf<T, Space>(source.shape, detail::lifetime::array);
    detail::copy_bytes(result, source);
    return result;
  }
};

template <class T, detail::memory_space Space = default_space>
using scalar = array<T, 0, Space>;

template <class T, detail::memory_space Space = default_space>
using vector = array<T, 1, Space>;

template <class T, detail::memory_space Space = default_space>
using matrix = array<T, 2, Space>;

namespace detail {

template <class T, int Rank, class Space>
inline constexpr bool is_writable<array<T, Rank, Space>> = true;

template <class E>
inline constexpr bool is_array = false;
template <class T, int Rank, class Space>
inline constexpr bool is_array<array<T, Rank, Space>> = true;

}  // namespace detail
}  // namespace plait
