// The same elements in row-major order under another shape, for sources whose strides cannot express that.
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/merge_axes.hpp>

namespace plait::detail {

template <class Int, int To, int From, class Reader>
struct reshape_reader {
  Reader source;
  vec<Int, To> strides;
  vec<Int, From> source_shape;
  unraveller<Int, From> unravel;

  template <int Width>
  PLAIT_INLINE auto read(const vec<Int, To>& at) const {
    vec<Int, From> from = unravel(inner_product(at, strides));
    if constexpr (Width > 1) {
      if (from.back() + Width > source_shape.back()) {
        decltype(detail::read<Width>(source, from)) values;
        PLAIT_UNROLL
        for (int lane = 0; lane < Width; ++lane, advance(from, source_shape))
          values[lane] = read_one(source, from);
        return values;
      }
    }
    return detail::read<Width>(source, from);
  }

  template <int Width, class T>
  PLAIT_INLINE void write(const vec<Int, To>& at, const packet<T, Width>& values) const {
    vec<Int, From> from = unravel(inner_product(at, strides));
    if (from.back() + Width <= source_shape.back()) return detail::write(source, from, values);
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane, advance(from, source_shape))
      detail::write(source, from, packet<T, 1>{values[lane]});
  }
};

struct reshape_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "reshape";

  template <class Target, int To, class Child>
  auto reader(const dims<To>& shape, const Child& child) const {
    using index = typename Target::index;
    return reshape_reader<index, To, Child::rank, decltype(make_reader<Target>(child))>{
        make_reader<Target>(child), vec_cast<index>(row_major_strides(shape)), vec_cast<index>(child.shape),
        unraveller<index, Child::rank>(child.shape)};
  }
};

/// `source` under a shape of the same size. `Dense` promises that it is a contiguous leaf.
template <bool Dense, class Node, int To>
auto make_reshape(const Node& source, const dims<To>& shape) {
  constexpr int from = Node::rank;
  if constexpr (Dense) {
    return leaf<value_of<Node>, To, typename Node::space>{source.data, shape, row_major_strides(shape),
                                                          source.owner};
  } else if constexpr (from <= 1 || To == 0) {
    axis_map<To, from> map{shape};
    if constexpr (from == 1) {
      for (int k = 0; k < To; ++k) map.walk(k, 0, shape[k], row_major_strides(shape)[k]);
    }
    return remap(source, map);
  } else if constexpr (is_strided<Node>) {
    // The longer the source's rows, the more packets stay whole.
    const auto merged = remap(source, merge_in_order(source.shape, axes_in_order<from>(), source));
    return make_node<value_of<Node>>(reshape_op{}, shape, merged);
  } else {
    return make_node<value_of<Node>>(reshape_op{}, shape, source);
  }
}

/// All the cells in row-major order, as a vector.
template <class Node>
auto flattened(const Node& source) {
  if constexpr (Node::rank == 1) {
    return source;
  } else {
    return make_reshape<false>(source, dims<1>{product(source.shape)});
  }
}

}  // namespace plait::detail
