// Turning expressions into values: eval, transfers, tie and explain.
#pragma once

#include <plait/array.hpp>
#include <plait/detail/expr/reshape.hpp>
#include <plait/detail/plan/explain.hpp>

#include <tuple>
#include <vector>

namespace plait {

/// A new array with the values of `e`, in its space. `Fallback` is the space for generators alone.
template <detail::memory_space Fallback = default_space, expression E>
array<typename E::value_type, E::rank, detail::space_of<E, Fallback>> eval(const E& e) {
  return e;
}

/// A new host array with the values of `e`. This waits for the stream.
template <detail::memory_space Fallback = default_space, expression E>
array<typename E::value_type, E::rank, host> to_host(const E& e) {
  return array<typename E::value_type, E::rank, host>(
      detail::transferred<host, detail::space_of<E, Fallback>>(detail::node_of(e), detail::lifetime::array));
}

/// A new device array with the values of `e`. A host source has been read when this returns.
template <detail::memory_space Space = device, expression E>
array<typename E::value_type, E::rank, Space> to_device(const E& e) {
  return array<typename E::value_type, E::rank, Space>(
      detail::transferred<Space, detail::space_of<E, Space>>(detail::node_of(e), detail::lifetime::array));
}

namespace detail {

/// A std::vector<bool> has a bit for each value, so their bytes come to the host a part at a time.
template <class From, class Source>
void append_bits(std::vector<bool>& bits, const Source& source) {
  constexpr index_t most = index_t{1} << 20;
  const dims<1> size{product(source.shape)};
  const auto flat = [&] {
    if constexpr (std::same_as<From, host> && !has_staged<Source>) {
      return make_reshape<false>(source, size);
    } else {
      return make_reshape<true>(as_contiguous<bool, From>(source), size);
    }
  }();
  bits.reserve(static_cast<std::size_t>(size[0]));
  for (index_t done = 0; done < size[0]; done += most) {
    const auto part = remap(flat, box_map<1>({done}, {lesser(most, size[0] - done)}));
    const auto bytes = contiguous_in<host, From>(part, lifetime::temporary);
    bits.insert(bits.end(), bytes.data, bytes.data + bytes.shape[0]);
  }
}

}  // namespace detail

/// The values of `e` in row-major order. This waits for the stream.
template <detail::memory_space Fallback = default_space, expression E>
std::vector<typename E::value_type> to_vector(const E& e) {
  using T = typename E::value_type;
  using from = detail::space_of<E, Fallback>;
  detail::memory<from>::check_transfer();
  const auto& source = detail::node_of(e);
  detail::check_shape("to_vector", source.shape, sizeof(T));
  std::vector<T> result;
  if constexpr (std::same_as<T, bool>) {
    detail::append_bits<from>(result, source);
  } else {
    result.resize(static_cast<std::size_t>(e.size()));
    const detail::leaf<T, E::rank, host> cells{
        result.data(), source.shape, row_major_strides(source.shape), {}};
    if constexpr (std::same_as<from, host> && !detail::is_array<E>) {
      detail::runner<host> executor;
      detail::assign_same_shape(executor, cells, source);
    } else {
      detail::copy_bytes(cells, detail::as_contiguous<T, from>(source));
    }
  }
  return result;
}

/// Writes `source`, broadcast, into the existing elements of `destination`, in the same space or the other.
/// Throws shape_error if it does not broadcast.
template <expression Source, expression Destination>
void copy(const Source& source, Destination&& destination) {
  static_assert(writable<Destination>, "plait: the destination of copy is read-only");
  detail::transfer(detail::node_of(destination), detail::node_of(source));
}

/// The fields `e...` side by side, for `tie` or as a stencil's input.
/// Throws shape_error unless the shapes are equal.
template <expression First, expression... Rest>
auto zip(const First& first, const Rest&... rest) {
  return expr(detail::make_zip("zip", detail::node_of(first), detail::node_of(rest)...));
}

/// Field K of an expression of tuples, such as a zip or a stencil with several results.
template <std::size_t K, expression E, detail::nothing... None>
auto get(const E& e, const None&... /*none*/) {
  using T = typename E::value_type;
  constexpr bool exists = detail::is_tuple<T> && K < detail::field_count<T>;
  static_assert(exists, "plait: get<K> takes an expression of tuples that have a field K");
  if constexpr (exists) return expr(detail::field_node<K>(detail::node_of(e)));
}

namespace detail {

/// The elements that assigning `source` to `destination` writes: new ones, for an array of another shape.
template <class Destination, class Source>
node_t<Destination> elements_for(Destination& destination, const Source& source) {
  if constexpr (is_array<Destination> && Destination::rank == Source::rank) {
    const auto& present = node_access::get_mutable(destination);
    if (!needs_new_buffer(present, source)) return present;
    return allocate_leaf<typename Destination::value_type, typename Destination::space>(source.shape,
                                                                                        lifetime::array);
  } else {
    return node_of(destination);
  }
}

template <class Destination, class Node>
void adopt(Destination& destination, const Node& written) {
  if constexpr (is_array<Destination>) node_access::get_mutable(destination) = written;
}

}  // namespace detail

/// What `tie` returns. It is a tuple too, for programs that mean std::tie and leave out its namespace.
template <class... Destinations>
class tied : public std::tuple<Destinations...> {
 public:
  explicit tied(Destinations&&... destinations)
      : std::tuple<Destinations...>(std::forward<Destinations>(destinations)...) {}

  using std::tuple<Destinations...>::operator=;

  /// Gives each destination its field of `e`, as if all were evaluated first.
  template <expression E>
  void operator=(const E& e) {  // NOLINT(misc-unconventional-assign-operator)
    write(detail::node_of(e), std::index_sequence_for<Destinations...>{});
  }

 private:
  template <class Source, std::size_t... K>
  void write(const Source& source, std::index_sequence<K...> /*fields*/) {
    const auto fields = detail::make_zip("tie", detail::elements_for(std::get<K>(*this), source)...);
    detail::assign("tie", fields, source);
    (detail::adopt(std::get<K>(*this), detail::nth<K>(fields.children)), ...);
  }
};

/// Several destinations for one assignment: `tie(u, v) = zip(u + v, u - v)` is one kernel.
/// Throws value_error if they overlap each other.
template <expression... Destinations>
tied<Destinations...> tie(Destinations&&... destinations) {
  static_assert((writable<Destinations> && ...), "plait: a destination of tie is read-only");
  return tied<Destinations...>(std::forward<Destinations>(destinations)...);
}

/// The same in the form of std::tie, so that it is the better match where argument lookup finds both.
template <class... Destinations>
  requires(sizeof...(Destinations) > 0 && (writable<Destinations> && ...))
tied<Destinations&...> tie(Destinations&... destinations) {
  return tied<Destinations&...>(destinations...);
}

/// The plan for evaluating `e` into new memory. Nothing runs, and no GPU is needed.
template <detail::memory_space Fallback = default_space, expression E>
plan explain(const E& e) {
  using space = detail::space_of<E, Fallback>;
  const auto& source = detail::node_of(e);
  detail::explainer<space> executor;
  detail::new_memory<space> unplanned{executor};
  schedule(executor, detail::make_temporary<typename E::value_type>(unplanned, source.shape, ""), source);
  return executor.notes;
}

/// The plan for `destination = e`, with the temporary that an overlap takes.
/// Throws what the assignment would.
template <expression Destination, operand E>
plan explain(const Destination& destination, const E& e) {
  const auto& elements = detail::node_of(destination);
  const auto& source = detail::source_node<typename Destination::value_type>(e);
  using space = detail::space_of<Destination, host>;
  if constexpr (detail::is_array<Destination> &&
                Destination::rank == std::remove_cvref_t<decltype(source)>::rank) {
    if (detail::needs_new_buffer(elements, source)) {
      return explain<space>(expr(detail::converted<typename Destination::value_type>(source)));
    }
  }
  detail::explainer<space> executor;
  detail::assign(executor, "assign", elements, source);
  return executor.notes;
}

}  // namespace plait
