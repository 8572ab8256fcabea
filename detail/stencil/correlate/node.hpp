// Weighted sums over a window whose size is known only at run time.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/stencil/node.hpp>

namespace plait::detail {

/// A correlation as the user built it. The weights are no child, because they may live in either space.
template <class Weights>
struct weighted_rule {
  Weights weights;
};

/// A correlation as a kernel takes it: the weights are its second child.
struct correlate_rule {
  int spacing = 0;  // if the window is taken a column at a time, the cells from one to the next
};

template <class Node>
concept weighted_node = requires(rule_of<Node> rule) { rule.weights; };

template <class Node>
concept correlate_node = std::same_as<rule_of<Node>, correlate_rule>;

/// Values from the host, as a kernel's arguments: no memory is allocated, and nothing waits for an upload.
/// Values too many for that are in the node's child, which is otherwise empty.
template <class T, int Capacity>
struct carried_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "host values";
  vec<T, Capacity> values;

  template <int Rank>
  struct values_reader {
    vec<T, Capacity> values;
    const T* uploaded;
    dims<Rank> strides;

    template <int Width>
    PLAIT_INLINE packet<T, Width> read(const dims<Rank>& at) const {
      const index_t position = inner_product(at, strides);
      return uploaded != nullptr ? load_strided<Width>(uploaded + position, 1)
                                 : load_strided<Width>(&values[0] + position, 1);
    }
  };

  template <class Target, int Rank, class Leaf>
  values_reader<Rank> reader(const dims<Rank>& shape, const Leaf& uploaded) const {
    return {values, uploaded.data, row_major_strides(shape)};
  }
};

}  // namespace plait::detail
