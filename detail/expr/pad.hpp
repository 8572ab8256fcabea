// An expression with its boundary written out around it.
#pragma once

#include <plait/detail/expr/halo.hpp>

namespace plait::detail {

template <class Extended, int Rank>
struct pad_reader {
  Extended source;
  dims<Rank> corner;

  template <int Width, class Index>
  PLAIT_INLINE auto read(const Index& at) const {
    return detail::read<Width>(source, corner + at);
  }
};

template <class Axis, int Rank>
struct pad_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "pad";
  halo_rules<Axis, Rank> halo;

  template <class Target, class Child>
  auto reader(const dims<Rank>& /*shape*/, const Child& child) const {
    auto source = make_extended_reader<typename Target::space>(child, halo);
    return pad_reader<decltype(source), Rank>{source, halo.shift() - halo.before};
  }
};

/// All the cells that the windows of this halo cover.
template <class Input, class Axis, int Rank>
auto make_padded(const Input& input, const halo_rules<Axis, Rank>& halo) {
  return make_node<value_of<Input>>(pad_op<Axis, Rank>{halo}, halo.output_shape() + halo.before + halo.after,
                                    input);
}

}  // namespace plait::detail
