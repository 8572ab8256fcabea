// Views of other libraries' containers. They are known by their members, so few of their headers are included.
#pragma once

#include <plait/view.hpp>

#include <thrust/iterator/iterator_traits.h>

#include <span>

namespace plait {

namespace detail {

/// A Thrust vector, a std::vector or a std::array.
template <class C>
concept vector_like = requires(C& container) {
  container.data();
  container.size();
  requires requires {
    typename C::allocator_type;
  } || std::same_as<std::remove_const_t<C>, std::array<typename C::value_type, std::tuple_size<C>::value>>;
};

/// A thrust::device_ptr, or another of Thrust's pointers.
template <class P>
concept tagged_pointer = requires(const P& pointer) {
  typename P::iterator_category;
  { pointer.get() } -> std::convertible_to<const void*>;
};

template <tagged_pointer P>
using space_of_pointer =
    std::conditional_t<std::is_convertible_v<typename thrust::iterator_system<P>::type, thrust::cpp::tag>,
                       host, device>;

/// An mdspan of plain memory.
template <class M>
concept mdspan_like = M::is_always_strided() && std::is_pointer_v<typename M::data_handle_type> &&
                      std::same_as<typename M::reference, typename M::element_type&>;

}  // namespace detail

/// A row-major view of what one of Thrust's pointers points to, in its space.
template <detail::tagged_pointer Pointer, class... Extents>
  requires detail::extent_list<Extents...>
auto make_view(const Pointer& data, const Extents&... extents) {
  return make_view<detail::space_of_pointer<Pointer>>(data.get(), extents...);
}

template <detail::tagged_pointer Pointer, std::size_t Rank>
auto make_view(const Pointer& data, const detail::braced<Rank>& extents) {
  return plait::make_view(data, to_dims(extents));
}

/// A view of a std::span, which is taken to be on the host unless a space is named.
template <detail::memory_space Space = host, class T, std::size_t Extent>
view<T, 1, Space> make_view(std::span<T, Extent> span) {
  return make_view<Space>(span.data(), span.size());
}

/// A view of a std::vector, a std::array or a Thrust vector, in the space where that keeps its elements. It borrows them, and
/// is good until the container is resized or destroyed.
template <class Container>
  requires detail::vector_like<std::remove_reference_t<Container>>
auto make_view(Container&& container) {
  static_assert(std::is_lvalue_reference_v<Container>, "plait: a view of a temporary container would dangle");
  using pointer = decltype(container.data());
  if constexpr (std::is_pointer_v<pointer>) {
    return make_view<host>(container.data(), container.size());
  } else {
    return plait::make_view(container.data(), container.size());
  }
}

/// A view of an mdspan with any strided layout. An mdspan does not know its space, so as for a pointer, name it
/// if it is not the default.
template <detail::memory_space Space = default_space, detail::mdspan_like Span>
view<typename Span::element_type, Span::rank(), Space> make_view(const Span& span) {
  constexpr int rank = Span::rank();
  detail::dims<rank> shape{};
  detail::dims<rank> strides{};
  if constexpr (rank > 0) {
    for (int k = 0; k < rank; ++k) {
      shape[k] = detail::to_index("make_view", span.extent(k));
      strides[k] = detail::to_index("make_view", span.stride(k));
    }
  }
  return detail::borrow<Space>("make_view", span.data_handle(), shape, strides);
}

}  // namespace plait
