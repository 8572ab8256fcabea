// An epilogue is the elementwise expression that a kernel stores its values through. They go in at its placeholder.
#pragma once

#include <plait/detail/expr/remap.hpp>

namespace plait::detail {

struct placeholder_reader {
  static constexpr bool takes_context = true;

  template <int Width, class Index, class Context>
  PLAIT_INLINE Context read(const Index& /*at*/, const Context& context) const {
    return context;
  }
};

struct placeholder_op {
  static constexpr node_role role = node_role::elementwise;
  static constexpr const char* name = "placeholder";

  template <class Target, int Rank>
  placeholder_reader reader(const dims<Rank>& /*shape*/) const {
    return {};
  }
};

template <>
inline constexpr bool reads_own_index<placeholder_op> = true;

/// The epilogue that stores a node's values as they are.
template <class Node>
node<value_of<Node>, Node::rank, placeholder_op> placeholder_for(const Node& source) {
  return {{}, source.shape, {}};
}

template <class Node>
concept is_placeholder = has_op<Node, placeholder_op>;

/// `epilogue` with `filling` in place of its placeholder.
template <class Epilogue, class Filling>
auto fill_placeholder(const Epilogue& epilogue, const Filling& filling) {
  if constexpr (is_placeholder<Epilogue>) {
    return filling;
  } else if constexpr (has_role<Epilogue, node_role::elementwise>) {
    return rebuild(epilogue, epilogue.shape,
                   [&](const auto& child) { return fill_placeholder(child, filling); });
  } else {
    return epilogue;
  }
}

}  // namespace plait::detail
