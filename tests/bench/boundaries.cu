// The boundaries that have kernels of their own, against the same work under the zero boundary.

#include "rules.hpp"

namespace bench {
namespace {

namespace boundary = plait::boundary;

constexpr int wall_steps = 48;

enum class wall : std::uint8_t { sides, odd, fixed_at };

/// All have one type, and so one kernel.
boundary::sided_rule<float> rule_for(wall kind) {
  if (kind == wall::sides) return {boundary::constant(1.0F), {boundary::nearest.edge}};
  return kind == wall::odd ? boundary::odd(1.0F) : boundary::fixed_at(1.0F);
}

/// One step of the heat equation at a position, where every wall has the value 1.
template <class A>
double walled_heat_at(const A& a, std::int64_t position, wall kind) {
  double total = heat_at(a, position);
  std::int64_t rest = position;
  for (int k = A::rank - 1; k >= 0; rest /= a.extent(k--)) {
    const std::int64_t i = rest % a.extent(k);
    if (i > 0 && i < a.extent(k) - 1) continue;
    if (kind == wall::fixed_at) return 1;
    total += 0.1 * (kind == wall::odd ? 2 - a[position] : i == 0 ? 1 : a[position]);
  }
  return total;
}

/// Several steps must equal single ones bit for bit, and one step a plain loop.
template <int... Radius, class F, class... Extents>
void walled(F f, wall kind, bool is_blocked, Extents... extents) {
  const operand<float, sizeof...(Radius)> a(1, extents...);
  plait::array<float, sizeof...(Radius)> out = a, single = a;
  const auto b = rule_for(kind);
  const int count = is_blocked ? wall_steps : 1;
  for (int step = 0; step < count; ++step) single = plait::stencil<Radius...>(single, f, b);
  const auto run = [&](const auto& rule) {
    is_blocked ? out = plait::iterate<Radius...>(a, f, wall_steps, rule)
               : out = plait::stencil<Radius...>(a, f, rule);
  };
  const auto by_hand = holds(out, [&](std::int64_t i) { return walled_heat_at(a, i, kind); });
  on_device({.plait = [&] { run(b); },
             .check = [&] { return is_blocked ? all_of(out == single).item() : by_hand(); },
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
  const operand<float, 2> a(1, side, side), b(2, side, side);
  plait::matrix<float> u = a, v = b, single = a;
  for (int step = 0; step < count; ++step)
    single =
        plait::stencil<1, 1>(single, heat_2d<float>{}, rule_for(step % 2 == 0 ? wall::odd : wall::sides));
  const auto run = [&](const auto& rule) {
    tie(u, v) = plait::iterate<1, 1>(zip(a, b), exchange{}, count, rule);
  };
  on_device({.plait = [&] { run(boundary::per_field(rule_for(wall::odd), rule_for(wall::sides))); },
             .check = [&] { return allclose(count % 2 == 0 ? u : v, single); },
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
