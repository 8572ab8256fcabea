// Work along the rows and then along the columns of an image.

#include "trial.hpp"

namespace comparison {
namespace {

/// A step of the heat equation by alternating directions (Peaceman and Rachford), with edges that are held at zero.
void adi(form written) {
  if (written == form::best) return;
  constexpr float r = 2;
  matrix u = pad(noise(1, side, side), 1), half = u;
  time(written, u, 1, [&] {
    const auto mid = [](const matrix& f) { return (1 - 2 * r) * slice(f, inner, inner); };
    slice(half, inner, inner) = plait::solve_tridiagonal(
        -r, 1 + 2 * r, -r, mid(u) + r * (slice(u, before, inner) + slice(u, after, inner)), 1);
    slice(u, inner, inner) = plait::solve_tridiagonal(
        -r, 1 + 2 * r, -r, mid(half) + r * (slice(half, inner, before) + slice(half, inner, after)), 0);
  });
}

/// y[i] = a0 x[i] + a1 x[i - 1] + a2 x[i - 2] + b1 y[i - 1] + b2 y[i - 2], in transposed direct form. It carries y and two sums.
struct biquad {
  float a0, a1, a2, b1, b2;

  PLAIT_FN cuda::std::tuple<float, float, float> operator()(
      const cuda::std::tuple<float, float, float>& carry, float x) const {
    const float y = a0 * x + cuda::std::get<1>(carry);
    return {y, a1 * x + b1 * y + cuda::std::get<2>(carry), a2 * x + b2 * y};
  }
};

/// Deriche's smoothing filter: along each axis, the sum of a recursive filter forwards and one backwards.
void deriche(form written) {
  if (written == form::best) return;
  const float alpha = 0.25F, e = std::exp(-alpha), k = (1 - e) * (1 - e) / (1 + 2 * alpha * e - e * e);
  const biquad causal{k, k * e * (alpha - 1), 0, 2 * e, -e * e},
      anticausal{0, k * e * (alpha + 1), -k * e * e, 2 * e, -e * e};
  const matrix image = noise(1, side, side);
  matrix rows = image, out = image;
  const auto smooth = [&](const matrix& x, int axis) {
    const cuda::std::tuple rest{0.F, 0.F, 0.F};
    return plait::get<0>(sweep(x, rest, causal, axis)) +
           flip(plait::get<0>(sweep(flip(x, axis), rest, anticausal, axis)), axis);
  };
  time(written, out, 1, [&] {
    rows = smooth(image, 1);
    out = smooth(rows, 0);
  });
}

void unsharp_mask(form written) {
  if (written == form::best) return;
  const matrix image = noise(1, side, side);
  matrix out = image;
  time(written, out, 1, [&] { out = clamp(image + 1.5F * (image - gaussian_filter(image, 2)), 0, 1); });
}

const programs filter_programs{{"adi", adi}, {"deriche", deriche}, {"unsharp_mask", unsharp_mask}};

}  // namespace
}  // namespace comparison
