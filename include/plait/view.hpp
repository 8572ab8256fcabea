// Views: references to elements that live somewhere else.
#pragma once

#include <plait/expression.hpp>

#include <cmath>

namespace plait {

/// A strided reference to elements of type T, which may be const. A view that comes from an array keeps the
/// array's buffer alive; one from a `make_*view` function borrows.
template <class T, int Rank, detail::memory_space Space = default_space>
class view : public expr<detail::leaf<std::remove_const_t<T>, Rank, Space>> {
  using leaf = detail::leaf<std::remove_const_t<T>, Rank, Space>;
  static_assert(detail::element<std::remove_const_t<T>>,
                "plait: elements are bool, integers, __half, __nv_bfloat16, float, double, "
                "cuda::std::complex or trivially copyable structs");

 public:
  using space = Space;

  explicit view(leaf elements) : expr<leaf>(std::move(elements)) {}
  view(const view&) = default;
  view(view&&) noexcept = default;
  ~view() = default;

  /// Any view converts to one that only reads.
  template <class U>
    requires std::same_as<const U, T> && (!std::same_as<U, T>)
  view(const view<U, Rank, Space>& other) : expr<leaf>(other) {}  // NOLINT(google-explicit-constructor)

  // NOLINTBEGIN(misc-unconventional-assign-operator)

  /// Writes the elements, broadcasting `e`. Throws shape_error, or value_error if this view overlaps itself.
  template <detail::source_for<T> E>
    requires(!std::same_as<E, view>)
  const view& operator=(const E& e) const {
    return write(e);
  }

  /// An unnamed view, such as a slice, takes the elements of another.
  const view& operator=(const view& other) const&& { return write(other); }

  /// For a named view this could mean rebind or copy: call `swap(v, w)` or `copy(w, v)`.
  const view& operator=(const view&) const& = delete;

  // NOLINTEND(misc-unconventional-assign-operator)

  /// Exchanges what the two refer to. No element moves.
  friend void swap(view& a, view& b) noexcept { std::swap(a.node_, b.node_); }

  [[nodiscard]] PLAIT_FN T* data() const { return this->node_.data; }

  /// The distance between neighbours along `axis`, in elements.
  template <detail::integer Axis>
  [[nodiscard]] PLAIT_FN std::int64_t stride(Axis axis) const {
    return this->node_.strides[this->axis_number("stride", axis)];
  }

  /// An element, unchecked, for code that runs where the memory is: your own kernel,
  /// or the CPU for a host view.
  template <detail::integer... Indices>
  PLAIT_FN T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "plait: a view takes one index for each axis");
    return data()[inner_product(detail::dims<Rank>{static_cast<std::int64_t>(indices)...},
                                this->node_.strides)];
  }

 private:
  template <class E>
  const view& write(const E& e) const {
    static_assert(!std::is_const_v<T>, "plait: a view of const elements is read-only");
    detail::assign("assign", this->node_, detail::source_node<std::remove_const_t<T>>(e));
    return *this;
  }
};

/// A view's elements under a shape that strides may not be able to express. It is assigned to like a view,
/// but has no pointer or strides.
template <class Node>
class reshaped_view : public expr<Node> {
 public:
  explicit reshaped_view(Node elements) : expr<Node>(std::move(elements)) {}
  reshaped_view(const reshaped_view&) = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  template <detail::source_for<typename Node::value_type> E>
    requires(!std::same_as<E, reshaped_view>)
  const reshaped_view& operator=(const E& e) const& {
    return write(e);
  }
  const reshaped_view& operator=(const reshaped_view& other) const&& { return write(other); }
  const reshaped_view& operator=(const reshaped_view&) const& = delete;
  // NOLINTEND(misc-unconventional-assign-operator)

 private:
  template <class E>
  const reshaped_view& write(const E& e) const {
    detail::assign("assign", this->node_, detail::source_node<typename Node::value_type>(e));
    return *this;
  }
};

namespace detail {

template <class Node>
inline constexpr bool is_writable<reshaped_view<Node>> = true;
template <class Node>
inline constexpr bool is_writable<const reshaped_view<Node>> = true;

template <class T, int Rank, class Space>
inline constexpr bool is_writable<view<T, Rank, Space>> = !std::is_const_v<T>;
template <class T, int Rank, class Space>
inline constexpr bool is_writable<const view<T, Rank, Space>> = !std::is_const_v<T>;

/// A view of the caller's memory, after every check that can be made without touching it.
template <class Space, class T, int Rank>
view<T, Rank, Space> borrow(const char* operation, T* data, const dims<Rank>& shape,
                            const dims<Rank>& strides) {
  check_shape(operation, shape);
  double span = 1;
  for (int k = 0; k < Rank; ++k) {
    span +=
        std::abs(static_cast<double>(strides[k])) * static_cast<double>(greater_of<index_t>(shape[k] - 1, 1));
  }
  // Far more than any address space, and small enough that sums of a few offsets cannot overflow.
  if (span * sizeof(T) > 0x1p59) {
    fail<shape_error>(operation, "shape ", shape, " with strides ", strides, " overflows the address space");
  }
  if (data == nullptr && product(shape) > 0)
    fail<value_error>(operation, "a null pointer cannot have shape ", shape);
  if (const auto address = reinterpret_cast<std::uintptr_t>(data); address % alignof(T) != 0) {
    fail<value_error>(operation, "address ", address, " is not a multiple of the element's alignment, ",
                      alignof(T));
  }
  return view<T, Rank, Space>({const_cast<std::remove_const_t<T>*>(data), shape, strides, {}});
}

}  // namespace detail

/// A row-major view of the caller's memory, which must outlive all work on it.
/// Throws shape_error for a negative or overflowing size, and value_error for a null pointer with elements.
template <detail::memory_space Space = default_space, class T, class... Extents>
  requires detail::extent_list<Extents...>
auto make_view(T* data, const Extents&... extents) {
  const auto shape = detail::make_shape("make_view", extents...);
  return detail::borrow<Space>("make_view", data, shape, row_major_strides(shape));
}

template <detail::memory_space Space = default_space, class T, std::size_t Rank>
auto make_view(T* data, const detail::braced<Rank>& extents) {
  return plait::make_view<Space>(data, to_dims(extents));
}

/// Like make_view, with a stride for each axis, in elements. Strides may be negative or zero.
template <detail::memory_space Space = default_space, class T, std::size_t Rank>
view<T, Rank, Space> make_strided_view(T* data, const detail::any_index (&extents)[Rank],
                                       const detail::any_index (&strides)[Rank]) {
  return detail::borrow<Space>("make_strided_view", data, to_dims(extents), to_dims(strides));
}

template <detail::memory_space Space = default_space, class T, std::size_t Rank>
view<T, Rank, Space> make_strided_view(T* data, const std::array<std::int64_t, Rank>& extents,
                                       const std::array<std::int64_t, Rank>& strides) {
  detail::dims<Rank> steps{};
  std::ranges::copy(strides, steps.begin());
  return detail::borrow<Space>("make_strided_view", data, detail::make_shape("make_strided_view", extents),
                               steps);
}

/// A matrix whose rows are `pitch_bytes` apart, as cudaMallocPitch makes.
/// Throws value_error if the pitch is shorter than a row, or not a whole number of elements.
template <detail::memory_space Space = default_space, class T>
view<T, 2, Space> make_pitched_view(T* data, detail::any_index rows, detail::any_index columns,
                                    detail::any_index pitch_bytes) {
  constexpr std::int64_t element = sizeof(T);
  const std::int64_t pitch = pitch_bytes.value;
  if (pitch % element != 0 || pitch / element < columns.value) {
    detail::fail<value_error>("make_pitched_view", "a pitch of ", pitch, " bytes does not suit rows of ",
                              columns.value, " elements of ", element, " bytes");
  }
  return detail::borrow<Space>("make_pitched_view", data, detail::dims<2>{rows.value, columns.value},
                               detail::dims<2>{pitch / element, 1});
}

}  // namespace plait
