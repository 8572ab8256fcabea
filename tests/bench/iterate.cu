// Time stepping. Times are for one step, and each result must be near a plain kernel's, and equal that of single
// steps bit for bit.

#include "heat.hpp"
#include "rules.hpp"
#include "star.hpp"

namespace bench {
namespace {

namespace boundary = plait::boundary;

constexpr int steps = 96;

template <class Array>
std::function<bool()> equals(const Array& out, const Array& single, const Array& plain) {
  return [&] { return all_of(out == single).item() && is_near(out, plain); };
}

boundary::rule<> rule_of(wall kind) {
  return std::array<boundary::rule<>, 4>{boundary::zero, boundary::wrap, boundary::mirror, boundary::fixed}
      .at(static_cast<std::size_t>(kind));
}

/// With a shape or boundary of its own, a workload is held against the square array with the zero boundary.
template <class T, int... Radius, class F, class... Extents>
void diffuse(F f, wall kind, double target, of against, Extents... extents) {
  using array = plait::array<T, sizeof...(Radius)>;
  const array a = plait::random_uniform<T>(1, extents...);
  const array plain = after_plain_steps(a, steps, kind);
  const auto b = rule_of(kind);
  array out = a;
  array single = a;
  for (int step = 0; step < steps; ++step) single = plait::stencil<Radius...>(single, f, b);
  contest entry{.plait = [&] { out = plait::iterate<Radius...>(a, f, steps, b); },
                .check = equals(out, single, plain),
                .steps = steps};
  if (against == of::limit) {
    return on_device(entry, {"single step", [&] { single = plait::stencil<Radius...>(a, f, b); }},
                     copy_of(bytes_of(a, out)), target);
  }
  const array square = plait::random_uniform<T>(1, (0 * extents + side)...);
  array square_out = square;
  on_device(entry, {"square, zero", [&] { square_out = plait::iterate<Radius...>(square, f, steps); }, steps},
            copy_of(bytes_of(a, out)), target, against);
}

void heat(wall kind, std::int64_t skew, double target, of against) {
  const auto rule = [] PLAIT_FN(plait::window<float, 1, 1> u) {
    return 0.6F * u(0, 0) + 0.1F * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  };
  diffuse<float, 1, 1>(rule, kind, target, against, side - skew, side + skew);
}

template <class T>
void heat_in_3d(double target, int planes, int rows, int columns) {
  diffuse<T, 1, 1, 1>(heat_3d<T>{}, wall::zero, target, of::limit, planes, rows, columns);
}

struct heat_1d {
  PLAIT_FN float operator()(plait::window<float, 1> u) const { return 0.8F * u(0) + 0.1F * (u(-1) + u(1)); }
};

struct leapfrog_2d {
  template <class Window>
  PLAIT_FN float operator()(const Window& u, const Window& old, const Window& speed) const {
    const float curvature = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0);
    return 2 * u(0, 0) - old(0, 0) + speed(0, 0) * curvature;
  }
};

struct wave_rule {
  using field = plait::window<float, 1, 1>;
  PLAIT_FN cuda::std::tuple<float, float> operator()(field u, field old, field speed) const {
    return {leapfrog_2d{}(u, old, speed), u(0, 0)};
  }
};

void wave() {
  const plait::matrix<float> start = plait::random_uniform<float>(1, side, side);
  const plait::matrix<float> start_old = plait::random_uniform<float>(1, side, side);
  const plait::matrix<float> speed = plait::random_uniform<float>(2, side, side) / 4;
  plait::matrix<float> u = start, old = start, single = start, single_old = start;
  plait::matrix<float> plain = start, plain_old = start;
  for (int step = 0; step < steps; ++step, std::swap(plain, plain_old)) {
    tie(single, single_old) = plait::stencil<1, 1>(zip(single, single_old, speed), wave_rule{});
    plain_stencil<2><<<blocks_for(n), 256>>>(leapfrog_2d{}, {side, side}, n, plain_old.data(), plain.data(),
                                             plain_old.data(), speed.data());
  }
  const auto fields = zip(start, start_old, speed);
  on_device({.plait = [&] { tie(u, old) = plait::iterate<1, 1>(fields, wave_rule{}, steps); },
             .check = equals(u, single, plain),
             .baseline = {"single step",
                          [&] { tie(single, single_old) = plait::stencil<1, 1>(fields, wave_rule{}); }},
             .limit = copy_of(bytes_of(u, old, speed, u)),
             .steps = steps});
}

const workloads iterate_workloads{
    {"heat_step", [] { heat(wall::zero, 0, 0.18, of::limit); }},
    {"heat_step_double",
     [] { diffuse<double, 1, 1>(heat_2d<double>{}, wall::zero, 0.19, of::limit, side, side); }},
    {"heat_step_wrap", [] { heat(wall::wrap, 0, 1.10, of::baseline); }},
    {"heat_step_mirror", [] { heat(wall::mirror, 0, 1.10, of::baseline); }},
    {"heat_step_fixed", [] { heat(wall::fixed, 0, 1.10, of::baseline); }},
    {"heat_step_odd", [] { heat(wall::zero, 1, 1.15, of::baseline); }},
    {"heat_step_1d", [] { diffuse<float, 1>(heat_1d{}, wall::zero, 0, of::limit, n); }},
    {"heat_step_3d", [] { heat_in_3d<float>(0.42, 512, 512, 512); }},
    {"heat_step_3d_uneven", [] { heat_in_3d<float>(0.48, 500, 510, 524); }},
    {"heat_step_3d_odd", [] { heat_in_3d<float>(0.55, 501, 511, 523); }},
    {"heat_step_3d_double", [] { heat_in_3d<double>(0.55, 512, 512, 512); }},
    {"wave_step", wave},
};

}  // namespace
}  // namespace bench
