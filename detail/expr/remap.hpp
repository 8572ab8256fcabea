// Affine changes of index. Slices, transposes, flips, diagonals and broadcasts are all this one mechanism.
#pragma once

#include <plait/detail/expr/map.hpp>

namespace plait::detail {

/// Index `i` of the result, of rank To, reads the source, of rank From, at start + sum of i[k] * steps[k].
template <int To, int From>
struct axis_map {
  dims<To> shape{};
  dims<From> start{};
  vec<dims<From>, To> steps{};

  /// Result axis `to` walks `extent` times along source axis `from`.
  void walk(int to, int from, index_t extent, index_t step = 1) {
    shape[to] = extent;
    steps[to][from] = extent > 1 ? step : 0;  // a step that is never taken may be of any size
  }
};

template <int To, int From>
axis_map<To, From> broadcast_map(const dims<From>& from, const dims<To>& to) {
  axis_map<To, From> map{to};
  for (int k = 0; k < From; ++k) map.walk(To - From + k, k, to[To - From + k], from[k] == 1 ? 0 : 1);
  return map;
}

/// The box of `extents` whose first corner is at `start`.
template <int Rank>
axis_map<Rank, Rank> box_map(const dims<Rank>& start, const dims<Rank>& extents) {
  axis_map<Rank, Rank> map{extents, start};
  for (int k = 0; k < Rank; ++k) map.walk(k, k, extents[k]);
  return map;
}

/// All of `shape`, except that along `axis` it has `extent` cells from `first` on.
template <int Rank>
axis_map<Rank, Rank> range_map(const dims<Rank>& shape, int axis, index_t first, index_t extent) {
  return box_map(with_extent(dims<Rank>{}, axis, first), with_extent(shape, axis, extent));
}

/// Result axis k is source axis `order[k]`.
template <int Rank>
axis_map<Rank, Rank> permute_map(const dims<Rank>& shape, const vec<int, Rank>& order) {
  axis_map<Rank, Rank> map;
  for (int k = 0; k < Rank; ++k) map.walk(k, order[k], shape[order[k]]);
  return map;
}

template <int Rank>
axis_map<Rank, Rank> swap_map(const dims<Rank>& shape, int a, int b) {
  vec<int, Rank> order{};
  for (int k = 0; k < Rank; ++k) order[k] = k == a ? b : k == b ? a : k;
  return permute_map(shape, order);
}

/// Source axis `from` is result axis `to`, and the others keep their order.
template <int Rank>
axis_map<Rank, Rank> move_map(const dims<Rank>& shape, int from, int to) {
  vec<int, Rank> order{};
  for (int k = 0, next = 0; k < Rank; ++k) {
    next += next == from ? 1 : 0;
    order[k] = k == to ? from : next++;
  }
  return permute_map(shape, order);
}

/// The axes of `a` and then those of `b`, which walk different axes of one source.
template <int A, int B, int From>
axis_map<A + B, From> side_by_side(const axis_map<A, From>& a, const axis_map<B, From>& b) {
  return {concatenated(a.shape, b.shape), a.start + b.start, concatenated(a.steps, b.steps)};
}

/// Whether `map` gives back a source of this shape unchanged.
template <int To, int From>
bool is_identity(const axis_map<To, From>& map, const dims<From>& shape) {
  if constexpr (To == From) {
    const auto same = box_map({}, shape);
    return map.shape == shape && map.start == same.start && map.steps == same.steps;
  } else {
    return false;
  }
}

/// Whether it gives that back with no more than some axes reversed.
template <int Rank>
bool only_flips(axis_map<Rank, Rank> map, const dims<Rank>& shape) {
  for (int k = 0; k < Rank; ++k) {
    if (map.steps[k][k] != -1) continue;
    map.steps[k][k] = 1;
    map.start[k] -= shape[k] - 1;
  }
  return is_identity(map, shape);
}

template <class Int, int To, int From>
PLAIT_INLINE vec<Int, From> displace(vec<Int, From> start, const vec<vec<Int, From>, To>& steps,
                                     const vec<Int, To>& at) {
  PLAIT_UNROLL
  for (int k = 0; k < To; ++k) start = start + splat<From>(at[k]) * steps[k];
  return start;
}

template <class Int, int To, int From, class Reader>
struct remap_reader {
  Reader source;
  vec<Int, From> start;
  vec<vec<Int, From>, To> steps;
  bool rows_stay_rows;

  template <int Width>
  PLAIT_INLINE auto read(const vec<Int, To>& at) const {
    vec<Int, From> from = displace(start, steps, at);
    if constexpr (Width > 1 && From > 0) {
      if (rows_stay_rows) return detail::read<Width>(source, from);
    }
    packet<decltype(read_one(source, from)), Width> values;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      if (lane > 0) from = from + steps.back();
      values[lane] = read_one(source, from);
    }
    return values;
  }

  template <int Width, class T>
  PLAIT_INLINE void write(const vec<Int, To>& at, const packet<T, Width>& values) const {
    vec<Int, From> from = displace(start, steps, at);
    if constexpr (Width > 1 && From > 0) {
      if (rows_stay_rows) return detail::write(source, from, values);
    }
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      if (lane > 0) from = from + steps.back();
      detail::write(source, from, packet<T, 1>{values[lane]});
    }
  }
};

/// A map that could not be pushed any further down. One that `Selects` is a slice of a staged node, for which the
/// planner compiles ways to compute only a part. Every operand is broadcast, and those maps must not cost that.
template <int To, int From, bool Selects = false>
struct remap_op {
  static constexpr bool selects = Selects;
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "remap";
  axis_map<To, From> map;

  template <class Target, class Child>
  auto reader(const dims<To>& /*shape*/, const Child& child) const {
    using index = typename Target::index;
    vec<vec<index, From>, To> steps{};
    for (int k = 0; k < To; ++k) steps[k] = vec_cast<index>(map.steps[k]);
    return remap_reader<index, To, From, decltype(make_reader<Target>(child))>{
        make_reader<Target>(child), vec_cast<index>(map.start), steps,
        map.steps.back() == along_row(dims<From>{}, 1)};
  }
};

template <class Node>
inline constexpr bool is_remap = false;
template <class T, int To, int From, bool Selects, class Child>
inline constexpr bool is_remap<node<T, To, remap_op<To, From, Selects>, Child>> = true;

template <int To, int From, bool Selects>
inline constexpr bool needs_origin<remap_op<To, From, Selects>> = false;

template <class Node>
concept is_selection = Node::op_type::selects;

/// A leaf takes the map into its strides, an elementwise node hands it to its children, and two maps become one; so the
/// usual result costs nothing to read.
template <int To, int From, bool Selects>
struct remapper {
  const axis_map<To, From>& map;

  template <class Node>
  auto operator()(const Node& source) const {
    if constexpr (To == 0 && From == 0) {
      return source;
    } else if constexpr (is_leaf<Node>) {
      leaf<value_of<Node>, To, typename Node::space> result{source.data, map.shape, {}, source.owner};
      if (source.data != nullptr && product(map.shape) > 0)
        result.data += inner_product(map.start, source.strides);
      for (int k = 0; k < To; ++k) result.strides[k] = inner_product(map.steps[k], source.strides);
      return result;
    } else if constexpr (has_role<Node, node_role::elementwise>) {
      return rebuild(source, map.shape, *this);
    } else if constexpr (is_remap<Node>) {
      constexpr int inner_rank = input_of<Node>::rank;
      const auto& inner = source.op.map;
      axis_map<To, inner_rank> both{map.shape, displace(inner.start, inner.steps, map.start)};
      for (int k = 0; k < To; ++k) both.steps[k] = displace({}, inner.steps, map.steps[k]);
      return remapper<To, inner_rank, Selects || is_selection<Node>>{both}(nth<0>(source.children));
    } else {
      return make_node<value_of<Node>>(remap_op < To, From, Selects && has_role < Node,
                                       node_role::staged >> {map}, map.shape, source);
    }
  }
};

/// `source` seen through `map`.
template <bool Selects = false, class Node, int To>
auto remap(const Node& source, const axis_map<To, Node::rank>& map) {
  return remapper<To, Node::rank, Selects && has_staged<Node>>{map}(source);
}

template <class Node, int Rank>
auto broadcast(const Node& source, const dims<Rank>& shape) {
  return remap(source, broadcast_map(source.shape, shape));
}

/// `source` with axes of extent 1 put in front, up to `Rank`.
template <int Rank, class Node>
auto with_rank(const Node& source) {
  if constexpr (Node::rank == Rank) {
    return source;
  } else {
    return broadcast(source, common_shape("", splat<Rank>(index_t{1}), source.shape));
  }
}

/// `f` of the children, broadcast against each other. Throws shape_error in the name of `name`.
template <class F, class... Children>
auto broadcast_and_map(const char* name, F f, const Children&... children) {
  const auto shape = common_shape(name, children.shape...);
  constexpr int ranked = ((Children::rank > 0 ? 1 : 0) + ...);
  const auto operand = [&]<class Child>(const Child& child) {
    // Among scalars, the only operand with axes already has the shape.
    if constexpr (ranked <= 1 && (Child::rank > 0 || ranked == 0)) {
      return child;
    } else {
      return broadcast(child, shape);
    }
  };
  return make_map(name, std::move(f), shape, operand(children)...);
}

}  // namespace plait::detail
