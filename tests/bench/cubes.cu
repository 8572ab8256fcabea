// Three-dimensional grids: on a cube, on sides that are no multiple of a tile, and on odd sides.

#include <numeric>

#include "rules.hpp"
#include "star.hpp"

namespace bench {
namespace {

using cube = plait::array<float, 3>;
using plait::range;

struct box_grid {
  cuda::std::array<int, 3> sides;
  double target;
  cube u = random(1), out = u, expected = u;

  [[nodiscard]] cube random(int seed) const {
    return plait::random_uniform<float>(seed, sides[0], sides[1], sides[2]);
  }

  /// The baseline is a kernel with one thread a cell, which also gives what is expected.
  template <class F, class... Fields>
  void race(const work& plait, const F& f, const Fields&... fields) {
    const work plain = [&] {
      plain_stencil<3><<<blocks_for(u.size()), 256>>>(f, sides, u.size(), expected.data(), fields.data()...);
    };
    plain();
    on_device({.plait = plait, .check = [&] { return is_close(out, expected); }}, {"plain", plain},
              copy_of(bytes_of(out, fields...)), target);
  }
};

using wave_star = star<float, 3, 4>;

struct leapfrog {
  PLAIT_FN float operator()(plait::window<float, 4, 4, 4> u, float old, float speed) const {
    return 2 * u(0, 0, 0) + old + speed * wave_star{}(u);
  }
};

void wave_with_values(box_grid&& g) {
  const cube old = g.random(2), speed = g.random(3);
  g.out = old;
  g.race([&] { g.out = plait::stencil<4, 4, 4>(zip(g.u, g.out, speed), leapfrog{}); }, wave_star{}, g.u, old,
         speed);
}

void wave_with_windows(box_grid&& g) {
  const cube old = g.random(2), speed = g.random(3);
  g.race([&] { g.out = plait::stencil<4, 4, 4>(zip(g.u, old, speed), wave_star{}); }, wave_star{}, g.u, old,
         speed);
}

void seven_points(box_grid&& g) {
  constexpr star<float, 3, 1> f;
  g.race([&] { g.out = plait::stencil<1, 1, 1>(g.u, f); }, f, g.u);
}

void in_place(box_grid&& g) {
  constexpr star<float, 3, 1> f;
  g.race([&] { g.out = plait::stencil<1, 1, 1>(g.out, f); }, f, g.u);
}

void slices(box_grid&& g) {
  const range low{0, -2}, middle{1, -1}, high{2, plait::none};
  constexpr star<float, 3, 1> f;
  const auto at = [&](range i, range j, range k) { return slice(g.u, i, j, k); };
  g.out = plait::stencil<1, 1, 1>(g.u, f);  // for the faces
  auto inner = slice(g.out, middle, middle, middle);
  inner = 0;
  g.race(
      [&] {
        inner = at(middle, middle, middle) +
                0.5F * (at(low, middle, middle) + at(high, middle, middle) + at(middle, low, middle) +
                        at(middle, high, middle) + at(middle, middle, low) + at(middle, middle, high));
      },
      f, g.u);
}

struct weighted_box {
  const float* weights;

  template <class Window>
  PLAIT_FN float operator()(const Window& u) const {
    float total = 0;
    PLAIT_UNROLL
    for (int k = 0; k < 27; ++k) total += weights[k] * u(k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1);
    return total;
  }
};

void correlate_27(box_grid&& g) {
  const cube weights = plait::random_uniform<float>(2, 3, 3, 3);
  g.race([&] { g.out = correlate(g.u, weights); }, weighted_box{weights.data()}, g.u);
}

template <class E>
auto smooth(const E& e) {
  return plait::stencil<1, 1, 1>(e, star<float, 3, 1>{});
}

cube plainly_smoothed(const box_grid& g, const cube& u) {
  cube out = u;
  plain_stencil<3>
      <<<blocks_for(u.size()), 256>>>(star<float, 3, 1>{}, g.sides, u.size(), out.data(), u.data());
  return out;
}

/// `finish(smooth(u))`, against the same with the stencil's values in an array.
template <class Finish>
void pipeline(const box_grid& g, const Finish& finish, const std::function<double(std::int64_t)>& expected,
              int inputs = 1) {
  cube inner = smooth(g.u);
  auto out = eval(0 * finish(inner)), other = out;
  const work apart = [&] {
    inner = smooth(g.u);
    other = finish(inner);
  };
  on_device({.plait = [&] { out = finish(smooth(g.u)); }, .check = holds(out, expected)},
            {"in arrays", apart}, copy_of(inputs * bytes_of(g.u) + bytes_of(out)));
}

void biharmonic_3d(box_grid&& g) {
  const auto twice = to_vector(plainly_smoothed(g, plainly_smoothed(g, g.u)));
  pipeline(g, [](const auto& e) { return smooth(e); }, [&](std::int64_t i) { return twice[i]; });
}

void restriction_3d(box_grid&& g) {
  const range second{0, plait::none, 2};
  const auto fine = to_vector(plainly_smoothed(g, g.u));
  const auto coarse = [&](std::int64_t i) {
    const int rows = (g.sides[1] + 1) / 2, columns = (g.sides[2] + 1) / 2;
    return fine[2 * ((i / columns / rows * g.sides[1] + i / columns % rows) * g.sides[2] + i % columns)];
  };
  pipeline(g, [=](const auto& e) { return slice(e, second, second, second); }, coarse);
}

void residual_3d(box_grid&& g) {
  const auto cells = to_vector(g.out), smoothed = to_vector(plainly_smoothed(g, g.u));
  const double squares = std::transform_reduce(cells.begin(), cells.end(), smoothed.begin(), 0.0, std::plus{},
                                               [](double a, double b) { return (a - b) * (a - b); });
  pipeline(
      g, [&](const auto& e) { return norm(g.out - e); }, [=](std::int64_t) { return std::sqrt(squares); }, 2);
}

void box_27(box_grid&& g) {
  const cube ones = plait::ones<float>(3, 3, 3);
  g.race([&] { g.out = box_sum(g.u, 1); }, weighted_box{ones.data()}, g.u);
}

/// The 19 velocities of a cubic lattice: all of -1, 0 and 1 along each axis, but for the corners.
PLAIT_FN constexpr int velocity(int number, int axis) {
  constexpr int places[] = {1, 3, 4, 5, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 19, 21, 22, 23, 25};
  return places[number] / (axis == 0 ? 9 : axis == 1 ? 3 : 1) % 3 - 1;
}

/// Each population arrives from its neighbour, and relaxes towards equilibrium.
template <int... Q>
struct stream_and_collide {
  template <int>
  using population = plait::window<float, 1, 1, 1>;

  static PLAIT_FN auto collide(const cuda::std::array<float, sizeof...(Q)>& f) {
    const float density = (f[Q] + ...);
    const auto flow = [&](int axis) {
      return ((f[Q] * static_cast<float>(velocity(Q, axis))) + ...) / density;
    };
    const float x = flow(0), y = flow(1), z = flow(2);
    const auto relaxed = [&](int q) {
      const int i = velocity(q, 0), j = velocity(q, 1), k = velocity(q, 2);
      const float along =
          3 * (static_cast<float>(i) * x + static_cast<float>(j) * y + static_cast<float>(k) * z);
      const float weight = i * i + j * j + k * k == 0   ? 1.F / 3
                           : i * i + j * j + k * k == 1 ? 1.F / 18
                                                        : 1.F / 36;
      return f[q] +
             0.8F * (weight * density * (1 + along + 0.5F * along * along - 1.5F * (x * x + y * y + z * z)) -
                     f[q]);
    };
    return cuda::std::tuple(relaxed(Q)...);
  }

  PLAIT_FN auto operator()(population<Q>... each) const {
    return collide({each(-velocity(Q, 0), -velocity(Q, 1), -velocity(Q, 2))...});
  }
};

template <int... Q>
void lattice_boltzmann(std::integer_sequence<int, Q...> /*velocities*/) {
  const std::array noise{operand<float, 3>(Q, 256, 256, 256)...};
  const std::array now{cube(noise[Q] + 1)...};
  auto next = now;
  const auto expected = [&](std::int64_t cell) {
    const auto arriving = [&](int q) {
      const std::array<std::int64_t, 3> back{-velocity(q, 0), -velocity(q, 1), -velocity(q, 2)};
      return static_cast<float>(neighbour(noise[q], cell, back, true)) + 1;
    };
    return stream_and_collide<Q...>::collide({arriving(Q)...});
  };
  const auto is_right = [&]<int K>(std::integral_constant<int, K> /*population*/) {
    return agrees(to_vector(next[K]), [&](std::int64_t cell) { return cuda::std::get<K>(expected(cell)); });
  };
  on_device({.plait =
                 [&] {
                   tie(next[Q]...) = plait::stencil<1, 1, 1>(zip(now[Q]...), stream_and_collide<Q...>{},
                                                             plait::boundary::wrap);
                 },
             .check = [&] { return (is_right(std::integral_constant<int, Q>{}) && ...); }},
            {}, copy_of(bytes_of(now[Q]..., next[Q]...)), 1.2);
}

constexpr cuda::std::array<int, 3> usual_sides{512, 512, 512}, uneven_sides{500, 510, 524},
    odd_sides{501, 511, 523};

work on(const cuda::std::array<int, 3>& sides, void (*run)(box_grid&&), double target = 0) {
  return [=] { run({sides, target}); };
}

const workloads cube_workloads{
    {"st3d_7pt_uneven", on(uneven_sides, seven_points)},
    {"st3d_7pt_odd", on(odd_sides, seven_points)},
    {"st3d_7pt_in_place", on(usual_sides, in_place)},
    {"wave25_step", on(usual_sides, wave_with_values, 1.15)},
    {"wave25_step_uneven", on(uneven_sides, wave_with_values, 1.32)},
    {"wave25_step_odd", on(odd_sides, wave_with_values, 1.5)},
    {"wave25_windows", on(usual_sides, wave_with_windows, 1.5)},
    {"wave25_windows_odd", on(odd_sides, wave_with_windows, 1.95)},
    {"heat3d_slices", on(usual_sides, slices, 1.12)},
    {"heat3d_slices_odd", on(odd_sides, slices, 1.46)},
    {"correlate_27pt", on(usual_sides, correlate_27, 1.25)},
    {"correlate_27pt_odd", on(odd_sides, correlate_27, 1.63)},
    {"box_27pt", on(usual_sides, box_27)},
    {"biharmonic_3d", on(usual_sides, biharmonic_3d)},
    {"restriction_3d", on(usual_sides, restriction_3d)},
    {"residual_norm_3d", on(usual_sides, residual_3d)},
    {"residual_norm_3d_odd", on(odd_sides, residual_3d)},
    {"lattice_boltzmann", [] { lattice_boltzmann(std::make_integer_sequence<int, 19>{}); }},
};

}  // namespace
}  // namespace bench
