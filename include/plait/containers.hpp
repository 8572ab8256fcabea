// Views of other libraries' containers. They are known by their members, so none of their headers is included.
#pragma once

#include <plait/view.hpp>

#include <thrust/iterator/iterator_traits.h>

namespace plait {

namespace detail {

/// A Thrust vector or a std::vector.
template <class C>
concept vector_like = requires(C& container) {
  typename C::allocator_type;
  container.data();
  container.size();
};

/// An mdspan of plain memory.
template <class M>
concept mdspan_like = M::is_always_strided() && std::is_pointer_v<typename M::data_handle_type> &&
                      std::same_as<typename M::reference, typename M::element_type&>;

}  // namespace detail

/// A view of a std::vector or a Thrust vector, in the space where that keeps its elements. It borrows them, and
/// is good until the container is resized or destroyed.
template <class Container>
  requires detail::vector_like<std::remove_reference_t<Container>>
auto make_view(Container&& container) {
  static_assert(std::is_lvalue_reference_v<Container>, "plait: a view of a temporary container would dangle");
  using pointer = decltype(container.data());
  if constexpr (std::is_pointer_v<pointer>) {
    return make_view<host>(container.data(), container.size());
  } else {
    constexpr bool on_host =
        std::is_convertible_v<typename thrust::iterator_system<pointer>::type, thrust::cpp::tag>;
    return make_view<std::conditional_t<on_host, host, device>>(container.data().get(), container.size());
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
