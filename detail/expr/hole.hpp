// The place in an elementwise expression where a staged node's values go in.
#pragma once

#include <plait/detail/expr/remap.hpp>

namespace plait::detail {

struct hole_reader {
  static constexpr bool takes_given = true;

  template <int Width, class Index, class Given>
  PLAIT_INLINE Given read(const Index& /*at*/, const Given& given) const {
    return given;
  }
};

struct hole_op {
  static constexpr role plays = role::elementwise;
  static constexpr const char* name = "hole";

  template <class Target, int Rank>
  hole_reader reader(const dims<Rank>& /*shape*/) const {
    return {};
  }
};

/// The outer expression that stores a node's values as they are.
template <class Node>
node<value_of<Node>, Node::rank, hole_op> hole_for(const Node& source) {
  return {{}, source.shape, {}};
}

template <class Node>
concept is_hole = std::same_as<typename Node::op_type, hole_op>;

/// `outer` with `filling` in place of its hole.
template <class Outer, class Filling>
auto fill_hole(const Outer& outer, const Filling& filling) {
  if constexpr (is_hole<Outer>) {
    return filling;
  } else if constexpr (has_role<Outer, role::elementwise>) {
    return rebuild(outer, outer.shape, [&](const auto& child) { return fill_hole(child, filling); });
  } else {
    return outer;
  }
}

}  // namespace plait::detail
