// Two kernels of a weather model. The first axis is the height.

#include "trial.hpp"

namespace comparison {
namespace {

using plait::whole;

/// Of fourth order. A flux that would sharpen the field is dropped.
struct limited_diffusion {
  PLAIT_FN float operator()(plait::window<float, 0, 2, 2> f) const {
    const auto lap = [&](int i, int j) {
      return 4 * f(0, i, j) - (f(0, i - 1, j) + f(0, i + 1, j) + f(0, i, j - 1) + f(0, i, j + 1));
    };
    const auto flux = [&](int i, int j, int di, int dj) {
      const float own = lap(i + di, j + dj) - lap(i, j);
      return own * (f(0, i + di, j + dj) - f(0, i, j)) > 0 ? 0 : own;
    };
    return flux(0, 0, 1, 0) - flux(-1, 0, 1, 0) + flux(0, 0, 0, 1) - flux(0, -1, 0, 1);
  }
};

void horizontal_diffusion(form written) {
  const cube f = noise(1, cube_side, cube_side + 4, cube_side + 4),
             rate = noise(2, cube_side, cube_side, cube_side);
  cube out = rate;
  const plait::range core{2, -2};
  time(written, out, 1, [&] {
    if (written == form::best) {
      out = slice(f, whole, core, core) -
            rate * plait::stencil<0, 2, 2>(f, limited_diffusion{}, plait::boundary::valid);
      return;
    }
    const auto mid = slice(f, whole, inner, inner);
    const auto lap = 4 * mid - (slice(f, whole, before, inner) + slice(f, whole, after, inner) +
                                slice(f, whole, inner, before) + slice(f, whole, inner, after));
    const auto limited = [](const auto& flux, const auto& slope) { return where(flux * slope > 0, 0, flux); };
    const auto down =
        limited(diff(slice(lap, whole, whole, inner), 1), diff(slice(mid, whole, whole, inner), 1));
    const auto across = limited(diff(slice(lap, whole, inner), 2), diff(slice(mid, whole, inner), 2));
    out = slice(f, whole, core, core) - rate * (diff(down, 1) + diff(across, 2));
  });
}

/// A Crank-Nicolson step. The wind `w` is staggered along the last axis and in height, and is 0 at the ground and the top.
void vertical_advection(form written) {
  if (written == form::best) return;
  const cube u = noise(1, cube_side, cube_side, cube_side),
             tendency = noise(2, cube_side, cube_side, cube_side);
  cube w = noise(3, cube_side + 1, cube_side, cube_side + 1), out = u;
  slice(w, 0) = slice(w, -1) = 0;
  time(written, out, 1, [&] {
    const auto wind = 0.125F * (slice(w, whole, whole, but_last) + slice(w, whole, whole, but_first));
    const auto lower = -slice(wind, but_last);
    const auto upper = slice(wind, but_first);
    const auto rhs = u + tendency - lower * (roll(u, 1, 0) - u) - upper * (roll(u, -1, 0) - u);
    out = solve_tridiagonal(lower, 1 - lower - upper, upper, rhs, 0) - u;
  });
}

const programs weather_programs{{"horizontal_diffusion", horizontal_diffusion},
                                {"vertical_advection", vertical_advection}};

}  // namespace
}  // namespace comparison
