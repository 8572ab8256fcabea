// Thrust iterators over the elements of an expression, in row-major order.
#pragma once

#include <plait/array.hpp>

#include <thrust/device_ptr.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace plait {

namespace detail {

/// Keeps a tree alive for the readers that were made from it.
template <class Node>
struct kept_node final : buffer {
  explicit kept_node(Node source) : node(std::move(source)) {}
  [[nodiscard]] void* data() const override { return nullptr; }
  Node node;
};

template <class Reader, int Rank>
struct element_at {
  Reader reader;
  unraveller<index_t, Rank> unravel;
  shared_buffer owner;

  PLAIT_INLINE auto operator()(index_t position) const { return read_one(reader, unravel(position)); }
};

template <int Rank>
struct offset_at {
  dims<Rank> strides;
  unraveller<index_t, Rank> unravel;
  shared_buffer owner;

  PLAIT_INLINE index_t operator()(index_t position) const {
    return inner_product(unravel(position), strides);
  }
};

template <class Space, class T>
auto thrust_pointer(T* data) {
  if constexpr (std::same_as<Space, device>) {
    return thrust::device_ptr<T>(data);
  } else {
    return data;
  }
}

}  // namespace detail

/// The first element. An array gives a pointer, which is a thrust::device_ptr in device space. A view gives an
/// iterator that can be written through, and any other expression one that computes each element as it is read;
/// these two keep their buffers alive. Earlier work on the arrays is ordered before what the current stream gets
/// next, so run the algorithm there.
template <detail::memory_space Fallback = default_space, expression E>
auto begin(E&& e) {
  using node = detail::node_t<std::remove_cvref_t<E>>;
  using space = detail::space_of<std::remove_cvref_t<E>, Fallback>;
  static_assert(!detail::has_staged<node>,
                "plait: a stencil, reduction, scan or matmul has no iterator; eval it first");
  const node& source = detail::node_of(e);
  const detail::unraveller<std::int64_t, node::rank> unravel(source.shape);
  order_leaves(leaves_of(source), writable<E> ? detail::access::write : detail::access::read);

  if constexpr (detail::is_array<std::remove_cvref_t<E>>) {
    return detail::thrust_pointer<space>(e.data());
  } else if constexpr (requires { e.data(); }) {
    const detail::offset_at<node::rank> offset{source.strides, unravel, source.owner};
    return thrust::make_permutation_iterator(
        detail::thrust_pointer<space>(e.data()),
        thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>(0), offset));
  } else if constexpr (!detail::has_staged<node>) {
    using system =
        std::conditional_t<std::same_as<space, device>, thrust::device_system_tag, thrust::host_system_tag>;
    auto* const kept = new detail::kept_node<node>(source);
    const detail::shared_buffer owner(kept);
    const detail::element_at<detail::reader_of<node, space>, node::rank> element{
        detail::make_reader<detail::target<space>>(kept->node), unravel, owner};
    return thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t, system>(0), element);
  }
}

template <detail::memory_space Fallback = default_space, expression E>
auto end(E&& e) {
  return plait::begin<Fallback>(e) + e.size();
}

}  // namespace plait
