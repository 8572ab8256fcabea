// Whole programs: lines with several stencils or reductions in them. Each also runs on a shape just off the usual one.

#include <cmath>
#include <numeric>

#include "rules.hpp"

namespace bench {
namespace {

using plait::range;
using cell_values = std::function<double(std::int64_t, std::int64_t)>;

/// Weights that are all positive keep the results away from 0, where a relative tolerance is of no use.
template <class T, int Down, int Across>
struct slope {
  PLAIT_FN T operator()(plait::window<T, 1, 1> u) const {
    return u(Down, Across) + T(0.5) * u(-Down, -Across);
  }
};

/// Operands, and the same stages by plain loops.
template <class T>
struct grid {
  std::int64_t rows, columns;
  double target;
  const operand<T, 2> a{1, rows, columns}, b{2, rows, columns};
  plait::matrix<T> out = a;

  static auto lap(const auto& e) { return plait::stencil<1, 1>(e, heat_2d<T>{}); }
  static auto dx(const auto& e) { return plait::stencil<1, 1>(e, slope<T, 0, 1>{}); }
  static auto dy(const auto& e) { return plait::stencil<1, 1>(e, slope<T, 1, 0>{}); }

  [[nodiscard]] cell_values cells(const operand<T, 2>& source) const {
    return [&source, this](std::int64_t i, std::int64_t j) { return source[i * columns + j]; };
  }

  template <class Weights>
  [[nodiscard]] cell_values filtered(const cell_values& source, const Weights& weights, int width = 3) const {
    return [source, weights, width, this](std::int64_t i, std::int64_t j) {
      const int count = static_cast<int>(weights.size());
      double total = 0;
      for (int k = 0; k < count; ++k) {
        const std::int64_t y = i + k / width - count / width / 2, x = j + k % width - width / 2;
        if (y >= 0 && x >= 0 && y < rows && x < columns && weights[k] != 0)
          total += weights[k] * source(y, x);
      }
      return total;
    };
  }
  using taps = std::array<double, 9>;
  [[nodiscard]] cell_values plain_lap(const cell_values& u) const {
    return filtered(u, taps{0, .1, 0, .1, .6, .1, 0, .1, 0});
  }
  [[nodiscard]] cell_values plain_dx(const cell_values& u) const {
    return filtered(u, taps{0, 0, 0, .5, 0, 1, 0, 0, 0});
  }
  [[nodiscard]] cell_values plain_dy(const cell_values& u) const {
    return filtered(u, taps{0, .5, 0, 0, 0, 0, 0, 1, 0});
  }

  /// `result` is written by `run`, which must move at least so many matrices.
  template <class Result>
  void time(const work& run, const Result& result, double matrices, const cell_values& expected,
            double tolerance = 1e-4) const {
    const std::int64_t width = Result::rank == 2 ? result.shape().back() : result.size();
    on_device({.plait = run,
               .check = holds(
                   result, [&](std::int64_t k) { return expected(k / width, k % width); }, tolerance)},
              {}, copy_of(static_cast<std::int64_t>(matrices * static_cast<double>(bytes_of(a)))), target);
  }
};

template <class T>
void jacobi_slices(grid<T>&& g) {
  const range low{0, -2}, middle{1, -1}, high{2, plait::none};
  const auto& a = g.a;
  auto inner = slice(g.out, middle, middle);
  const auto sums = g.filtered(g.cells(a), std::array{0., .25, 0., .25, 0., .25, 0., .25, 0.});
  g.time(
      [&] {
        inner = 0.25F * (slice(a, low, middle) + slice(a, high, middle) + slice(a, middle, low) +
                         slice(a, middle, high));
      },
      inner, 2, [&](auto i, auto j) { return sums(i + 1, j + 1); });
}

template <class T>
void heat_in_place(grid<T>&& g) {
  const auto u = g.cells(g.a), change = g.plain_lap(u);
  g.time([&] { g.out = g.out + 0.1F * g.lap(g.out); }, g.out, 2,
         [&](auto i, auto j) { return u(i, j) + 0.1 * change(i, j); });
}

template <class T>
void biharmonic(grid<T>&& g) {
  g.time([&] { g.out = g.lap(g.lap(g.a)); }, g.out, 2, g.plain_lap(g.plain_lap(g.cells(g.a))));
}

template <class T>
void biharmonic_slices(grid<T>&& g) {
  const range low{0, -2}, middle{1, -1}, high{2, plait::none}, core{2, -2};
  const auto lap = [&](const auto& u) {
    return 0.6 * slice(u, middle, middle) + 0.1 * (slice(u, low, middle) + slice(u, high, middle) +
                                                   slice(u, middle, low) + slice(u, middle, high));
  };
  auto inner = slice(g.out, core, core);
  g.time([&] { inner = lap(lap(g.a)); }, inner, 2,
         [plain = g.plain_lap(g.plain_lap(g.cells(g.a)))](auto i, auto j) { return plain(i + 2, j + 2); });
}

template <class T>
void stencil_cubed(grid<T>&& g) {
  const auto l = g.lap(g.a);
  g.time([&] { g.out = l * l * l; }, g.out, 2,
         [plain = g.plain_lap(g.cells(g.a))](auto i, auto j) { return std::pow(plain(i, j), 3); });
}

template <class T>
void divergence(grid<T>&& g) {
  const auto x = g.plain_dx(g.cells(g.a)), y = g.plain_dy(g.cells(g.b));
  g.time([&] { g.out = g.dx(g.a) + g.dy(g.b); }, g.out, 3, [&](auto i, auto j) { return x(i, j) + y(i, j); });
}

template <class T>
void runge_kutta(grid<T>&& g) {
  const auto& u = g.a;
  const auto k1 = g.lap(u);
  const auto k2 = g.lap(u + 0.5F * k1);
  const auto k3 = g.lap(u + 0.5F * k2);
  const auto k4 = g.lap(u + k3);
  const auto v = g.cells(u);
  const auto next = [&](const cell_values& k, double h) {
    return g.plain_lap([=](auto i, auto j) { return v(i, j) + h * k(i, j); });
  };
  const auto p1 = g.plain_lap(v), p2 = next(p1, 0.5), p3 = next(p2, 0.5), p4 = next(p3, 1);
  g.time([&] { g.out = u + (k1 + 2 * k2 + 2 * k3 + k4) * (1 / 6.F); }, g.out, 2,
         [&](auto i, auto j) { return v(i, j) + (p1(i, j) + 2 * p2(i, j) + 2 * p3(i, j) + p4(i, j)) / 6; });
}

template <class T>
void residual_norm(grid<T>&& g) {
  double squares = 0;
  for (std::int64_t k = 0; k < g.a.size(); ++k) squares += std::pow(g.b[k] - heat_at(g.a, k), 2);
  plait::scalar<T> length;
  g.time([&] { length = norm(g.b - g.lap(g.a)); }, reshape(length, 1), 2,
         [&](auto, auto) { return std::sqrt(squares); });
}

template <class T>
void stencil_row_sums(grid<T>&& g) {
  auto sums = plait::vector<T>::uninitialized(g.rows);
  g.time([&] { sums = sum(g.lap(g.a), 1); }, sums, 1,
         [&](auto, auto i) {
           double total = 0;
           for (std::int64_t j = 0; j < g.columns; ++j) total += heat_at(g.a, i * g.columns + j);
           return total;
         });
}

template <class T>
void restriction(grid<T>&& g) {
  const operand<T, 2> w(3, 3, 3);
  const range second{0, plait::none, 2};
  plait::matrix<T> coarse = slice(g.a, second, second);
  g.time([&] { coarse = slice(correlate(g.a, w), second, second); }, coarse, 1.25,
         [fine = g.filtered(g.cells(g.a), w.cells)](auto i, auto j) { return fine(2 * i, 2 * j); });
}

template <class T>
void gauss_17_separable(grid<T>&& g) {
  const operand<T, 1> w(3, 17);
  g.time([&] { g.out = correlate1d(correlate1d(g.a, w, 0), w, 1); }, g.out, 2,
         g.filtered(g.filtered(g.cells(g.a), w.cells, 1), w.cells, 17));
}

template <class T>
void sobel_magnitude(grid<T>&& g) {
  const operand<T, 2> across(3, 3, 3), down(4, 3, 3);
  const auto x = correlate(g.a, across), y = correlate(g.a, down);
  const auto p = g.filtered(g.cells(g.a), across.cells), q = g.filtered(g.cells(g.a), down.cells);
  g.time([&] { g.out = sqrt(x * x + y * y); }, g.out, 2,
         [&](auto i, auto j) { return std::hypot(p(i, j), q(i, j)); });
}

template <class T>
void harris(grid<T>&& g) {
  const auto x = g.dx(g.a);
  const auto y = g.dy(g.a);
  const auto xx = box_sum(x * x, 1);
  const auto yy = box_sum(y * y, 1);
  const auto xy = box_sum(x * y, 1);
  const float k = -0.04F;
  const auto box_of = [&](const cell_values& p, const cell_values& q) {
    return g.filtered([=](auto i, auto j) { return p(i, j) * q(i, j); }, std::vector(9, 1.0));
  };
  const auto p = g.plain_dx(g.cells(g.a)), q = g.plain_dy(g.cells(g.a)), pp = box_of(p, p), qq = box_of(q, q),
             pq = box_of(p, q);
  g.time([&] { g.out = xx * yy - xy * xy - k * (xx + yy) * (xx + yy); }, g.out, 2,
         [&](auto i, auto j) {
           return pp(i, j) * qq(i, j) - std::pow(pq(i, j), 2) - k * std::pow(pp(i, j) + qq(i, j), 2);
         });
}

template <class T>
double product_of(const operand<T, 2>& a, const operand<T, 2>& b) {
  return std::inner_product(a.cells.begin(), a.cells.end(), b.cells.begin(), 0.0);
}

template <class T>
void min_max_mean_var(grid<T>&& g) {
  const auto& a = g.a;
  const auto count = static_cast<double>(a.size());
  const double average = std::accumulate(a.cells.begin(), a.cells.end(), 0.0) / count;
  const std::array<double, 4> expected{std::ranges::min(a.cells), std::ranges::max(a.cells), average,
                                       product_of(a, a) / count - average * average};
  auto four = plait::vector<T>::uninitialized(4);
  g.time(
      [&] {
        tie(slice(four, 0), slice(four, 1), slice(four, 2), slice(four, 3)) =
            zip(amin(a), amax(a), mean(a), var(a));
      },
      four, 1, [&](auto, auto k) { return expected.at(k); });
}

template <class T>
void standardise_cols(grid<T>&& g) {
  std::vector<double> sums(g.columns), squares(g.columns);
  for (std::int64_t k = 0; k < g.a.size(); ++k) {
    sums[k % g.columns] += g.a[k] / static_cast<double>(g.rows);
    squares[k % g.columns] += g.a[k] * g.a[k] / static_cast<double>(g.rows);
  }
  g.time([&] { g.out = (g.a - mean(g.a, 0)) / sqrt(var(g.a, 0)); }, g.out + 2, 3,
         [&](auto i, auto j) {
           return (g.a[i * g.columns + j] - sums[j]) / std::sqrt(squares[j] - sums[j] * sums[j]) + 2;
         });
}

template <class T>
void cosine(grid<T>&& g) {
  const double expected = product_of(g.a, g.b) / std::sqrt(product_of(g.a, g.a) * product_of(g.b, g.b));
  plait::scalar<T> result;
  g.time([&] { result = dot(g.a, g.b) / (norm(g.a) * norm(g.b)); }, reshape(result, 1), 2,
         [&](auto, auto) { return expected; });
}

/// The nearest centre is checked by its distance, since two may be all but equally near.
void nearest_centre(std::int64_t count, std::int64_t length) {
  const operand<float, 2> points(1, 1 << 20, length), centres(2, count, length);
  const auto d = expand_dims(points, 1) - centres;
  auto nearest = plait::vector<std::int64_t>::uninitialized(1 << 20);
  const auto distance = [&](std::int64_t point, std::int64_t centre) {
    double total = 0;
    for (std::int64_t k = 0; k < length; ++k)
      total += std::pow(points[point * length + k] - centres[centre * length + k], 2);
    return total;
  };
  const auto check = [&] {
    const auto found = to_vector(nearest);
    return agrees(
        nearest.size(), [&](auto point) { return distance(point, found[point]); },
        [&](auto point) {
          double least = distance(point, 0);
          for (std::int64_t centre = 1; centre < count; ++centre)
            least = std::min(least, distance(point, centre));
          return least;
        },
        1e-5);
  };
  on_device({.plait = [&] { nearest = argmin(sum(d * d, 2), 1); }, .check = check}, {},
            copy_of(bytes_of(points, nearest)));
}

work usual(void (*program)(grid<float>&&), double target) {
  return [=] { program({side, side, target}); };
}
work odd(void (*program)(grid<float>&&)) {
  return [=] { program({side + 1, side - 3, 0}); };
}

const workloads program_workloads{
    {"jacobi_slices", usual(jacobi_slices, 1.08)},
    {"heat_in_place", usual(heat_in_place, 1.35)},
    {"heat_in_place_odd", odd(heat_in_place)},
    {"biharmonic", usual(biharmonic, 1.2)},
    {"biharmonic_odd", odd(biharmonic)},
    {"biharmonic_narrow", [] { biharmonic<float>({n / 100, 100, 0}); }},
    {"biharmonic_double", [] { biharmonic<double>({side, side, 0}); }},
    {"biharmonic_slices", usual(biharmonic_slices, 1.2)},
    {"biharmonic_slices_odd", odd(biharmonic_slices)},
    {"biharmonic_slices_narrow", [] { biharmonic_slices<float>({n / 40, 40, 0}); }},
    {"biharmonic_slices_double", [] { biharmonic_slices<double>({side, side, 0}); }},
    {"stencil_cubed", usual(stencil_cubed, 1.08)},
    {"divergence", usual(divergence, 1.08)},
    {"runge_kutta", usual(runge_kutta, 0)},
    {"residual_norm", usual(residual_norm, 1.12)},
    {"residual_norm_odd", odd(residual_norm)},
    {"stencil_row_sums", usual(stencil_row_sums, 0)},
    {"restriction", usual(restriction, 1.2)},
    {"restriction_odd", odd(restriction)},
    {"gauss_17_separable", usual(gauss_17_separable, 1.5)},
    {"sobel_magnitude", usual(sobel_magnitude, 1.2)},
    {"harris", usual(harris, 2.2)},
    {"harris_odd", odd(harris)},
    {"min_max_mean_var", usual(min_max_mean_var, 1.35)},
    {"standardise_cols", usual(standardise_cols, 1.12)},
    {"standardise_cols_odd", odd(standardise_cols)},
    {"cosine", usual(cosine, 1.08)},
    {"nearest_centre", [] { nearest_centre(64, 16); }},
    {"nearest_centre_odd", [] { nearest_centre(61, 3); }},
};

}  // namespace
}  // namespace bench
