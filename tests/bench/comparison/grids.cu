// Explicit time steps on grids: first with shifted slices, and then with `iterate`.

#include "trial.hpp"

namespace comparison {
namespace {

using plait::whole;
using plait::boundary::fixed;
using window = plait::window<float, 1, 1>;

void jacobi_2d(form written) {
  matrix a = noise(1, side, side), b = a;
  const auto average = []
      PLAIT_FN(window u) { return 0.2F * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)); };
  time(written, a, steps, [&] {
    if (written == form::best) return static_cast<void>(a = plait::iterate<1, 1>(a, average, steps, fixed));
    for (int t = 0; t < steps; ++t, swap(a, b)) {
      slice(b, inner, inner) =
          0.2F * (slice(a, inner, inner) + slice(a, before, inner) + slice(a, after, inner) +
                  slice(a, inner, before) + slice(a, inner, after));
    }
  });
}

void heat_3d(form written) {
  cube a = noise(1, cube_side, cube_side, cube_side), b = a;
  const auto diffuse = [] PLAIT_FN(plait::window<float, 1, 1, 1> u) {
    return 0.25F * u(0, 0, 0) +
           0.125F * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
  };
  time(written, a, steps, [&] {
    if (written == form::best)
      return static_cast<void>(a = plait::iterate<1, 1, 1>(a, diffuse, steps, fixed));
    for (int t = 0; t < steps; ++t, swap(a, b)) {
      slice(b, inner, inner, inner) =
          0.25F * slice(a, inner, inner, inner) +
          0.125F * (slice(a, before, inner, inner) + slice(a, after, inner, inner) +
                    slice(a, inner, before, inner) + slice(a, inner, after, inner) +
                    slice(a, inner, inner, before) + slice(a, inner, inner, after));
    }
  });
}

/// The magnetic field takes the electric ones of the same step, so a cell works out its neighbours' too.
struct yee_step {
  PLAIT_FN cuda::std::tuple<float, float, float> operator()(window ex, window ey, window hz) const {
    const auto next_ex = [&](int j) { return ex(0, j) - 0.5F * (hz(0, j) - hz(0, j - 1)); };
    const auto next_ey = [&](int i) { return ey(i, 0) - 0.5F * (hz(i, 0) - hz(i - 1, 0)); };
    const bool is_last = hz.index(0) == side - 1 || hz.index(1) == side - 1;
    return {next_ex(0), next_ey(0),
            is_last ? hz(0, 0) : hz(0, 0) - 0.7F * (next_ex(1) - next_ex(0) + next_ey(1) - next_ey(0))};
  }
};

void fdtd_2d(form written) {
  matrix ex = noise(1, side, side), ey = noise(2, side, side), hz = noise(3, side, side);
  time(written, hz, steps, [&] {
    if (written == form::best) {
      tie(ex, ey, hz) = plait::iterate<1, 1>(zip(ex, ey, hz), yee_step{}, steps, plait::boundary::nearest);
      return;
    }
    for (int t = 0; t < steps; ++t) {
      slice(ex, whole, but_first) -= 0.5F * diff(hz, 1);
      slice(ey, but_first) -= 0.5F * diff(hz, 0);
      slice(hz, but_last, but_last) -=
          0.7F * (diff(slice(ex, but_last), 1) + diff(slice(ey, whole, but_last), 0));
    }
  });
}

/// A step of Chorin's projection in a box whose lid, the last row, slides. The pressure is 0 there, and has no slope at the walls.
void cavity_step(form written) {
  constexpr float dt = 0.1F, viscosity = 0.1F;  // a cell is one unit wide
  matrix u = noise(1, side, side), v = noise(2, side, side), p = plait::zeros<float>(side, side);
  matrix source = slice(p, inner, inner), next_u = u, next_v = v, next_p = p;
  slice(u, -1) = slice(next_u, -1) = 1;
  const auto mid = [](const matrix& f) { return slice(f, inner, inner); };
  const auto dx = [](const matrix& f) { return 0.5F * (slice(f, inner, after) - slice(f, inner, before)); };
  const auto dy = [](const matrix& f) { return 0.5F * (slice(f, after, inner) - slice(f, before, inner)); };
  const auto around = [](const matrix& f) {
    return slice(f, before, inner) + slice(f, after, inner) + slice(f, inner, before) +
           slice(f, inner, after);
  };
  const auto carried = [&](const matrix& f) {
    return mid(f) + dt * (viscosity * (around(f) - 4 * mid(f)) - mid(u) * (mid(f) - slice(f, inner, before)) -
                          mid(v) * (mid(f) - slice(f, before, inner)));
  };
  const auto walls = [](matrix& f) {
    slice(f, whole, 0) = slice(f, whole, 1);
    slice(f, whole, -1) = slice(f, whole, -2);
    slice(f, 0) = slice(f, 1);
  };
  const auto relax = []
      PLAIT_FN(window f, float b) { return 0.25F * (f(-1, 0) + f(1, 0) + f(0, -1) + f(0, 1) - b); };
  time(written, u, 1, [&] {
    source = (dx(u) + dy(v)) / dt - square(dx(u)) - 2 * dy(u) * dx(v) - square(dy(v));
    if (written == form::best) {
      using namespace plait::boundary;
      slice(p, inner, inner) =
          plait::iterate<1, 1>(zip(mid(p), source), relax, steps, per_axis(sides(nearest, zero), nearest));
      walls(p);
    }
    for (int k = 0; k < steps && written == form::first; ++k, swap(p, next_p)) {
      slice(next_p, inner, inner) = 0.25F * (around(p) - source);
      walls(next_p);
    }
    slice(next_u, inner, inner) = carried(u) - dt * dx(p);
    slice(next_v, inner, inner) = carried(v) - dt * dy(p);
    swap(u, next_u);
    swap(v, next_v);
  });
}

const programs grid_programs{
    {"jacobi_2d", jacobi_2d}, {"heat_3d", heat_3d}, {"fdtd_2d", fdtd_2d}, {"cavity_step", cavity_step}};

}  // namespace
}  // namespace comparison
