// Elementwise nodes: a function of children that all have one shape.
#pragma once

#include <plait/detail/core/convert.hpp>
#include <plait/detail/expr/function.hpp>
#include <plait/detail/expr/node.hpp>

namespace plait::detail {

/// Reads a packet of `reader`. `context` is what its kernel has at hand: the values of a staged node that was cut
/// out of it, or where some were put aside.
template <int Width, class Reader, class Index, class... Context>
PLAIT_INLINE auto read_with(const Reader& reader, const Index& at, const Context&... context) {
  if constexpr (requires { Reader::takes_context; }) {
    return reader.template read<Width>(at, context...);
  } else {
    return reader.template read<Width>(at);
  }
}

/// Calls `visitor` on the readers in a tree that a kernel must prepare, each after those that it reads.
template <class Reader, class Visitor>
PLAIT_INLINE void visit_readers([[maybe_unused]] const Reader& reader,
                                [[maybe_unused]] const Visitor& visitor) {
  if constexpr (requires { Reader::has_parts; }) reader.visit(visitor);
}

/// A read in two halves. The first only loads, so a thread can start several before it waits for any.
template <int Width, class Reader, class Index, class... Context>
PLAIT_INLINE auto start_read(const Reader& reader, const Index& at, const Context&... context) {
  if constexpr (requires { Reader::is_map; }) {
    return reader.template start<Width>(at, context...);
  } else {
    return read_with<Width>(reader, at, context...);
  }
}

template <int Width, class Reader, class Loaded>
PLAIT_INLINE auto finish_read([[maybe_unused]] const Reader& reader, const Loaded& loaded) {
  if constexpr (requires { Reader::is_map; }) {
    return reader.template finish<Width>(loaded);
  } else {
    return loaded;
  }
}

/// A function that would branch in the same way for every lane has `of_packets`, which does so once and stays vector code.
template <class F>
inline constexpr bool takes_packets = false;

template <class F, class Indices, class... Readers>
struct map_reader;

template <class F, int... K, class... Readers>
struct map_reader<F, std::integer_sequence<int, K...>, Readers...> {
  static constexpr bool takes_context = true;
  static constexpr bool has_parts = true;
  static constexpr bool is_map = true;

  F f;
  pack<Readers...> operands;

  template <int Width, class Index, class... Context>
  PLAIT_INLINE auto read([[maybe_unused]] const Index& at, [[maybe_unused]] const Context&... context) const {
    return apply<Width>(read_with<Width>(nth<K>(operands), at, context...)...);
  }

  template <int Width, class Index, class... Context>
  PLAIT_INLINE auto start([[maybe_unused]] const Index& at,
                          [[maybe_unused]] const Context&... context) const {
    return pack<decltype(start_read<Width>(nth<K>(operands), at, context...))...>{
        {start_read<Width>(nth<K>(operands), at, context...)}...};
  }

  template <int Width, class Loaded>
  PLAIT_INLINE auto finish([[maybe_unused]] const Loaded& loaded) const {
    return apply<Width>(finish_read<Width>(nth<K>(operands), nth<K>(loaded))...);
  }

  /// A zip of destinations is written field by field.
  template <int Width, class Index, class Tuple>
  PLAIT_INLINE void write(const Index& at, const packet<Tuple, Width>& values) const {
    (detail::write(nth<K>(operands), at, field_lanes<K>(values)), ...);
  }

  template <class Visitor>
  PLAIT_INLINE void visit([[maybe_unused]] const Visitor& visitor) const {
    (visit_readers(nth<K>(operands), visitor), ...);
  }

  template <int Width, class... Packets>
  PLAIT_INLINE auto apply(const Packets&... packets) const {
    if constexpr (takes_packets<decltype(F::f)>) {
      return f.f.of_packets(packets...);
    } else {
      packet<decltype(f(packets[0]...)), Width> values;
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) values[lane] = f(packets[lane]...);
      return values;
    }
  }
};

template <class F>
struct map_op {
  static constexpr node_role role = node_role::elementwise;
  const char* name;
  F f;

  template <class Target, int Rank, class... Children>
  auto reader(const dims<Rank>& /*shape*/, const Children&... children) const {
    using indices = std::make_integer_sequence<int, sizeof...(Children)>;
    return map_reader<function_in<typename Target::space, F>, indices,
                      decltype(make_reader<Target>(children))...>{{f}, {{make_reader<Target>(children)}...}};
  }
};

template <class F>
inline constexpr bool reads_own_index<map_op<F>> = true;

/// `f` of children that already have this shape.
template <class F, int Rank, class... Children>
auto make_map(const char* name, F f, const dims<Rank>& shape, Children... children) {
  return make_node<result_of<F, value_of<Children>...>>(map_op<F>{name, std::move(f)}, shape,
                                                        std::move(children)...);
}

template <class T>
struct constant_fn {
  static constexpr bool is_cheap = true;
  T value;
  PLAIT_INLINE T operator()() const { return value; }
};

template <class Node>
concept constant_node = has_op<Node, map_op<constant_fn<value_of<Node>>>>;

template <class F>
inline constexpr bool needs_origin<map_op<F>> = !std::is_empty_v<F> || !std::is_trivially_copyable_v<F>;
template <number T>
inline constexpr bool needs_origin<map_op<constant_fn<T>>> = false;

/// A constant that is evaluated in one space.
template <class T, class Space>
struct placed_fn : constant_fn<T> {};

template <class T, class Space>
struct operation_space<map_op<placed_fn<T, Space>>> {
  using type = Space;
};

template <class T, int Rank = 0>
auto make_constant(const T& value, const dims<Rank>& shape = {}) {
  return make_map("constant", constant_fn<T>{value}, shape);
}

template <class To>
struct convert_fn {
  static constexpr bool is_cheap = true;
  template <class From>
  PLAIT_INLINE To operator()(const From& x) const {
    return convert<To>(x);
  }
};

template <class To, class Node>
auto converted(Node source) {
  if constexpr (std::same_as<To, value_of<Node>>) {
    return source;
  } else {
    const auto shape = source.shape;
    return make_map("cast", convert_fn<To>{}, shape, std::move(source));
  }
}

struct zip_fn {
  static constexpr bool is_cheap = true;
  template <class... Ts>
  PLAIT_INLINE cuda::std::tuple<Ts...> operator()(const Ts&... values) const {
    return from_fields<cuda::std::tuple<Ts...>>(values...);
  }
};

template <class First, class... Rest>
auto make_zip(const char* operation, const First& first, const Rest&... rest) {
  static_assert(((Rest::rank == First::rank) && ...), "plait: the fields of a zip or a tie have one rank");
  check_same_shape(operation, "fields", first.shape, rest.shape...);
  return make_map("zip", zip_fn{}, first.shape, first, rest...);
}

template <int K>
struct field_fn {
  static constexpr bool is_cheap = true;
  template <class T>
  PLAIT_INLINE auto operator()(const T& value) const {
    return field<K>(value);
  }
};

/// A function that is not worth a branch to avoid calling twice. Nothing is known of a user's.
template <class F>
concept is_cheap_function = F::is_cheap;

/// Field K of a leaf, a zip or any other expression.
template <int K, class Node>
auto field_node(const Node& source) {
  if constexpr (!is_tuple<value_of<Node>>) {
    return source;
  } else if constexpr (has_op<Node, map_op<zip_fn>>) {
    return nth<K>(source.children);
  } else {
    return make_map("get", field_fn<K>{}, source.shape, source);
  }
}

}  // namespace plait::detail
