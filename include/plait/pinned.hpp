// Transfers that the host does not wait for, so that they overlap with its work and with that of other streams.
#pragma once

#include <plait/array.hpp>

namespace plait {

namespace detail {

template <class T, class Space, int Rank>
array<T, Rank, host> make_pinned(const dims<Rank>& shape) {
  refuse_recording("pinned", "making or resizing an array");
  check_shape("pinned", shape, sizeof(T));
  const std::size_t bytes = product(shape) * sizeof(T);
  const shared_buffer owner = bytes > 0 ? memory<Space>::allocate_pinned(bytes) : shared_buffer{};
  return array<T, Rank, host>(
      leaf<T, Rank, host>{static_cast<T*>(owner.data()), shape, row_major_strides(shape), owner});
}

/// Queues the copy of one contiguous leaf to another of its shape. One of them is on the host.
template <class T, int Rank, class To, class From>
void queue_transfer(const leaf<T, Rank, To>& to, const leaf<T, Rank, From>& from) {
  const auto order = [](const auto& side, access use) {
    if constexpr (gpu_space<typename std::remove_cvref_t<decltype(side)>::space>) {
      side.owner.order(use);
    } else if (!region(side).is_contiguous() || !side.owner.order_transfer(use)) {
      fail<value_error>("copy_async", "the host's side must be contiguous, and made by pinned<T>(...)");
    }
  };
  order(from, access::read);
  order(to, access::write);
  memory<std::conditional_t<gpu_space<To>, To, From>>::copy(to.data, from.data,
                                                            product(to.shape) * sizeof(T));
}

}  // namespace detail

/// A host array in page-locked memory, whose elements hold anything. It stays there until it is resized, or another
/// array is moved into it. In a program whose `Space` is the host, it is an ordinary array.
template <detail::element T, detail::memory_space Space = default_space, class... Extents>
  requires detail::extent_list<Extents...>
auto pinned(const Extents&... extents) {
  return detail::make_pinned<T, Space>(detail::to_dims("pinned", extents...));
}

template <detail::element T, detail::memory_space Space = default_space, std::size_t Rank>
array<T, Rank, host> pinned(const detail::braced<Rank>& extents) {
  return plait::pinned<T, Space>(to_dims(extents));
}

/// Like `copy`, but it only queues the transfer on the current stream, and keeps both sides alive until that is done. Call
/// `synchronize()` before the CPU touches its side, which is a contiguous part of a `pinned` array, or of page-locked memory
/// of your own. Throws value_error for any other array, and shape_error unless the shapes are equal.
template <expression Source, expression Destination, detail::nothing... None>
void copy_async(const Source& source, Destination&& destination, None... /*none*/) {
  static_assert(writable<Destination>, "plait: the destination of copy is read-only");
  const auto& from = detail::node_of(source);
  const auto& to = detail::node_of(destination);
  using to_node = detail::node_t<std::remove_cvref_t<Destination>>;
  using to_space = typename to_node::space;
  using from_space = detail::space_of<Source, to_space>;
  using T = detail::value_of<to_node>;
  static_assert(Source::rank == to_node::rank, "plait: the two sides of copy_async have one rank");
  detail::check_same_shape("copy_async", "sides", from.shape, to.shape);

  if constexpr (std::same_as<to_space, from_space>) {
    detail::assign("copy_async", to, from);
  } else if (source.size() > 0) {
    detail::memory<to_space>::check_transfer();
    detail::memory<from_space>::check_transfer();
    static_assert(
        detail::is_leaf<std::conditional_t<detail::gpu_space<to_space>, detail::node_t<Source>, to_node>>,
        "plait: the host's side of copy_async is an array or a view");
    if constexpr (detail::gpu_space<from_space>) {
      detail::queue_transfer(to, detail::as_contiguous<T, from_space>(from));
    } else {
      using staged = detail::leaf<typename Source::value_type, Source::rank, to_space>;
      if constexpr (std::same_as<staged, to_node>) {
        if (detail::region(to).is_contiguous()) return detail::queue_transfer(to, from);
      }
      const staged arrived = detail::allocate_leaf<typename Source::value_type, to_space>(
          from.shape, detail::lifetime::temporary);
      detail::queue_transfer(arrived, from);
      detail::assign("copy_async", to, arrived);
    }
  }
}

}  // namespace plait
