// The boundaries that have kernels of their own, against the same work under the zero boundary.

#include "heat.hpp"
#include "rules.hpp"

namespace bench {
namespace {

namespace boundary = plait::boundary;

constexpr int wall_steps = 48;

/// All have one type, and so one kernel.
boundary::sided_rule<float> rule_for(wall kind) {
  if (kind == wall::sides) return {boundary::constant(1.0F), {boundary::nearest.edge}};
  return kind == wall::odd ? boundary::odd(1.0F) : boundary::fixed_at(1.0F);
}

/// Several steps must also equal single ones bit for bit.
template <int... Radius, class F, class... Extents>
void walled(F f, wall kind, bool is_blocked, Extents... extents) {
  const plait::array<float, sizeof...(Radius)> a = plait::random_uniform<float>(1, extents...);
  plait::array<float, sizeof...(Radius)> out = a, single = a;
  const auto b = rule_for(kind);
  const int count = is_blocked ? wall_steps : 1;
  for (int step = 0; step < count; ++step) single = plait::stencil<Radius...>(single, f, b);
  const auto run = [&](const auto& rule) {
    is_blocked ? out = plait::iterate<Radius...>(a, f, wall_steps, rule)
               : out = plait::stencil<Radius...>(a, f, rule);
  };
  on_device(
      {.plait = [&] { run(b); },
       .check =
           [&] { return all_of(out == single).item() && is_near(out, after_plain_steps(a, count, kind)); },
       .steps = count},
      {"zero", [&] { run(boundary::zero); }, count}, copy_of(bytes_of(a, out)), 1.05, of::baseline);
}

template <wall Kind, bool IsBlocked>
void on_square() {
  walled<1, 1>(heat_2d<float>{}, Kind, IsBlocked, side, side);
}

template <wall Kind, bool IsBlocked>
void on_cube() {
  walled<1, 1, 1>(heat_3d<float>{}, Kind, IsBlocked, 512, 512, 512);
}

struct exchange {
  using field = plait::window<float, 1, 1>;
  PLAIT_FN cuda::std::tuple<float, float> operator()(field u, field v) const {
    return {heat_2d<float>{}(v), heat_2d<float>{}(u)};
  }
};

/// The two fields trade places at each step, and with them their boundaries.
void two_fields(int count) {
  const plait::matrix<float> a = plait::random_uniform<float>(1, side, side),
                             b = plait::random_uniform<float>(2, side, side);
  plait::matrix<float> u = a, v = b, plain = a;
  for (int step = 0; step < count; ++step)
    plain = after_plain_steps(plain, 1, step % 2 == 0 ? wall::odd : wall::sides);
  const auto run = [&](const auto& rule) {
    tie(u, v) = plait::iterate<1, 1>(zip(a, b), exchange{}, count, rule);
  };
  on_device({.plait = [&] { run(boundary::per_field(rule_for(wall::odd), rule_for(wall::sides))); },
             .check = [&] { return is_near(count % 2 == 0 ? u : v, plain); },
             .steps = count},
            {"zero", [&] { run(boundary::zero); }, count}, copy_of(bytes_of(a, b, u, v)), 1.05, of::baseline);
}

const workloads boundary_workloads{
    {"wall_2d_sides", on_square<wall::sides, false>},
    {"wall_2d_odd", on_square<wall::odd, false>},
    {"wall_2d_fixed_at", on_square<wall::fixed_at, false>},
    {"wall_2d_per_field", [] { two_fields(1); }},
    {"wall_2d_steps_sides", on_square<wall::sides, true>},
    {"wall_2d_steps_odd", on_square<wall::odd, true>},
    {"wall_2d_steps_fixed_at", on_square<wall::fixed_at, true>},
    {"wall_2d_steps_per_field", [] { two_fields(wall_steps); }},
    {"wall_3d_sides", on_cube<wall::sides, false>},
    {"wall_3d_odd", on_cube<wall::odd, false>},
    {"wall_3d_fixed_at", on_cube<wall::fixed_at, false>},
    {"wall_3d_steps_sides", on_cube<wall::sides, true>},
    {"wall_3d_steps_odd", on_cube<wall::odd, true>},
    {"wall_3d_steps_fixed_at", on_cube<wall::fixed_at, true>},
};

}  // namespace
}  // namespace bench
