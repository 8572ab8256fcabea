// The node of a Fourier transform.
#pragma once

#include <plait/detail/expr/node.hpp>
#include <plait/detail/fft/job.hpp>

namespace plait::detail {

/// A real transform halves the last of the axes.
template <fft_kind Kind, int Count>
struct fft_op {
  static constexpr node_role role = node_role::staged;
  const char* name;
  vec<int, Count> axes;
  dims<Count> lengths;
  double scale;

  [[nodiscard]] std::string options() const { return join("axes ", axes, ", lengths ", lengths); }
  bool operator==(const fft_op& other) const {
    return axes == other.axes && lengths == other.lengths && scale == other.scale;
  }
};

/// Beyond what a library takes at once, the first axes are a transform of their own. It is on the complex side.
template <fft_kind Kind, class Real, class Input, int Count>
auto make_fft(const char* name, const Input& input, const vec<int, Count>& axes, const dims<Count>& lengths,
              double scale) {
  if constexpr (Count > most_fft_axes) {
    constexpr int rest = Count - most_fft_axes;
    const auto last_axes = part_of<rest, most_fft_axes>(axes);
    const auto last_lengths = part_of<rest, most_fft_axes>(lengths);
    if constexpr (Kind == fft_kind::forward || Kind == fft_kind::real_to_complex) {
      return make_fft<fft_kind::forward, Real>(
          name, make_fft<Kind, Real>(name, input, last_axes, last_lengths, scale), part_of<0, rest>(axes),
          part_of<0, rest>(lengths), 1);
    } else {
      return make_fft<Kind, Real>(name,
                                  make_fft<fft_kind::backward, Real>(name, input, part_of<0, rest>(axes),
                                                                     part_of<0, rest>(lengths), 1),
                                  last_axes, last_lengths, scale);
    }
  } else {
    auto shape = input.shape;
    for (int k = 0; k < Count; ++k) shape[axes[k]] = lengths[k];
    check_shape(name, shape);
    if (Kind == fft_kind::real_to_complex) shape[axes.back()] = lengths.back() / 2 + 1;
    using result = std::conditional_t<Kind == fft_kind::complex_to_real, Real, cuda::std::complex<Real>>;
    return make_node<result>(fft_op<Kind, Count>{name, axes, lengths, scale}, shape, input);
  }
}

}  // namespace plait::detail
