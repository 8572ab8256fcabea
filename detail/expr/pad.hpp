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

template <class T, int Rank>
struct pad_op {
  static constexpr role plays = role::indexed;
  static constexpr const char* name = "pad";
  halo<T, Rank> reach;

  template <class Target, class Child>
  auto reader(const dims<Rank>& /*shape*/, const Child& child) const {
    auto source = make_extended_reader<typename Target::space>(child, reach);
    return pad_reader<decltype(source), Rank>{source, reach.shift() - reach.before};
  }
};

/// All the cells that the windows of this reach cover.
template <class Input, class T, int Rank>
auto make_padded(const Input& input, const halo<T, Rank>& reach) {
  return make_node<T>(pad_op<T, Rank>{reach}, reach.output_shape() + reach.before + reach.after, input);
}

}  // namespace plait::detail
