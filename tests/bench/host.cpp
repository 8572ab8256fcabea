// Host space against hand-written OpenMP loops.

#include <chrono>
#include <numeric>
#include <thread>

#include "data.hpp"

namespace bench {
namespace {

double time_on_host(const work& job, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) job();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The loop must pass the same check as plait.
void on_host(const work& plait, const work& loop, const std::function<bool()>& check, double target = 1.15) {
  [[maybe_unused]] static const auto& described = machine() +=
      std::to_string(std::thread::hardware_concurrency()) + " CPU threads. ";
  loop();
  if (!check()) throw std::logic_error("the hand-written loop is wrong");
  measure(time_on_host, {.plait = plait,
                         .check = check,
                         .baseline = {"OpenMP", loop},
                         .target = target,
                         .against = of::baseline});
}

void add() {
  const operand<float, 1> a(1, n), b(2, n);
  plait::vector<float> out = a;
  const auto loop = [x = a.data(), y = b.data(), z = out.data()] {
#pragma omp parallel for simd
    for (std::int64_t i = 0; i < n; ++i) z[i] = x[i] + y[i];
  };
  on_host([&] { out = a + b; }, loop, holds(out, [&](std::int64_t i) { return a[i] + b[i]; }));
}

void power() {
  const operand<float, 1> a(1, n);
  plait::vector<float> out = a;
  const auto loop = [x = a.data(), z = out.data()] {
#pragma omp parallel for simd
    for (std::int64_t i = 0; i < n; ++i) z[i] = x[i] * x[i];
  };
  on_host([&] { out = pow(a, 2); }, loop, holds(out, [&](std::int64_t i) { return a[i] * a[i]; }));
}

void kron(std::int64_t p, std::int64_t q) {
  const operand<float, 2> a(1, p, p), b(2, q, q);
  auto out = plait::matrix<float>::uninitialized(p * q, p * q);
  const auto loop = [=, x = a.data(), y = b.data(), z = out.data()] {
#pragma omp parallel for
    for (std::int64_t i = 0; i < p * q; ++i) {
      const float* const row = y + i % q * q;
      for (std::int64_t j = 0; j < p; ++j) {
        const float scale = x[i / q * p + j];
#pragma omp simd
        for (std::int64_t k = 0; k < q; ++k) z[(i * p + j) * q + k] = scale * row[k];
      }
    }
  };
  on_host([&] { out = plait::kron(a, b); }, loop, holds(out, kron_at(a, b)));
}

/// The loop knows its radius at compile time; plait does not.
template <int Radius>
void box_sum() {
  const operand<float, 1> a(1, n);
  plait::vector<float> out = a;
  const auto loop = [x = a.data(), z = out.data(), at_edge = box_sum_at(a, Radius)] {
#pragma omp parallel for simd
    for (std::int64_t i = Radius; i < n - Radius; ++i) {
      float total = 0;
#pragma GCC unroll 65
      for (int k = -Radius; k <= Radius; ++k) total += x[i + k];
      z[i] = total;
    }
    for (std::int64_t i = 0; i < Radius; ++i) {
      z[i] = static_cast<float>(at_edge(i));
      z[n - 1 - i] = static_cast<float>(at_edge(n - 1 - i));
    }
  };
  on_host([&] { out = plait::box_sum(a, Radius); }, loop, holds(out, box_sum_at(a, Radius)));
}

void filter_3x3() {
  const operand<float, 2> a(1, side, side), w(2, 3, 3);
  plait::matrix<float> out = a;
  const auto loop = [x = a.data(), z = out.data(), weights = w.data(), at_edge = correlation_at(a, w)] {
    std::array<float, 9> k{};
    std::copy_n(weights, 9, k.begin());
#pragma omp parallel for firstprivate(k)
    for (std::int64_t i = 1; i < side - 1; ++i) {
      const float* const row = x + i * side;
#pragma omp simd
      for (std::int64_t j = 1; j < side - 1; ++j) {
        z[i * side + j] = k[0] * row[j - side - 1] + k[1] * row[j - side] + k[2] * row[j - side + 1] +
                          k[3] * row[j - 1] + k[4] * row[j] + k[5] * row[j + 1] + k[6] * row[j + side - 1] +
                          k[7] * row[j + side] + k[8] * row[j + side + 1];
      }
    }
#pragma omp parallel for
    for (std::int64_t i = 0; i < side; ++i) {
      for (const std::int64_t cell : {i, n - 1 - i, i * side, i * side + side - 1})
        z[cell] = static_cast<float>(at_edge(cell));
    }
  };
  on_host([&] { out = plait::correlate(a, w); }, loop, holds(out, correlation_at(a, w)));
}

/// `step(from, to)` is one step by hand, which leaves the edges as they are.
template <int... Radius, class Step, class Rule>
void heat_steps(std::int64_t extent, const Step& step, const Rule& heat) {
  constexpr int steps = 32;
  const operand<float, sizeof...(Radius)> a(1, (Radius * extent)...);
  plait::array<float, sizeof...(Radius)> out = a, scratch = a;
  const auto loop = [&] {
    step(a.data(), scratch.data());
    for (int k = 1; k < steps; ++k)
      k % 2 == 1 ? step(scratch.data(), out.data()) : step(out.data(), scratch.data());
  };
  loop();
  const std::vector<float> expected = plait::to_vector(out);
  on_host([&] { out = plait::iterate<Radius...>(a, heat, steps, plait::boundary::fixed); }, loop,
          holds(out, [&](std::int64_t i) { return expected[i]; }), 0.5);
}

void heat_2d() {
  const auto step = [](const float* x, float* z) {
#pragma omp parallel for
    for (std::int64_t i = 1; i < side - 1; ++i) {
#pragma omp simd
      for (std::int64_t j = i * side + 1; j < (i + 1) * side - 1; ++j) {
        z[j] = 0.6F * x[j] + 0.1F * (x[j - side] + x[j + side] + x[j - 1] + x[j + 1]);
      }
    }
  };
  heat_steps<1, 1>(side, step, [](plait::window<float, 1, 1> u) {
    return 0.6F * u(0, 0) + 0.1F * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  });
}

void heat_3d() {
  constexpr std::int64_t m = 400;
  const auto step = [](const float* x, float* z) {
#pragma omp parallel for collapse(2)
    for (std::int64_t i = 1; i < m - 1; ++i) {
      for (std::int64_t j = 1; j < m - 1; ++j) {
#pragma omp simd
        for (std::int64_t k = (i * m + j) * m + 1; k < (i * m + j + 1) * m - 1; ++k)
          z[k] =
              0.4F * x[k] + 0.1F * (x[k - m * m] + x[k + m * m] + x[k - m] + x[k + m] + x[k - 1] + x[k + 1]);
      }
    }
  };
  heat_steps<1, 1, 1>(m, step, [](plait::window<float, 1, 1, 1> u) {
    return 0.4F * u(0, 0, 0) +
           0.1F * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
  });
}

/// Calls `row(i, above, middle, below)` in parallel, with zeros beyond the first and last rows.
template <class Row>
void for_each_row(const float* cells, const Row& row) {
  const std::vector<float> zeros(side);
#pragma omp parallel for
  for (std::int64_t i = 0; i < side; ++i) {
    const float* const middle = cells + i * side;
    row(i, i > 0 ? middle - side : zeros.data(), middle, i + 1 < side ? middle + side : zeros.data());
  }
}

void sobel_magnitude() {
  const operand<float, 2> a(1, side, side), across(2, 3, 3), down(3, 3, 3);
  plait::matrix<float> out = a;
  const auto expected = [x = correlation_at(a, across), y = correlation_at(a, down)](std::int64_t i) {
    return std::hypot(x(i), y(i));
  };
  const auto loop = [&] {
    for_each_row(a.data(), [&](std::int64_t i, const float* above, const float* middle, const float* below) {
      std::array<float, 9> p{}, q{};
      std::ranges::copy(across.cells, p.begin());
      std::ranges::copy(down.cells, q.begin());
      float* const z = out.data() + i * side;
#pragma omp simd
      for (std::int64_t j = 1; j < side - 1; ++j) {
        const auto by = [&](const std::array<float, 9>& k) {
          return k[0] * above[j - 1] + k[1] * above[j] + k[2] * above[j + 1] + k[3] * middle[j - 1] +
                 k[4] * middle[j] + k[5] * middle[j + 1] + k[6] * below[j - 1] + k[7] * below[j] +
                 k[8] * below[j + 1];
        };
        z[j] = by(p) * by(p) + by(q) * by(q);
      }
      // A root may set errno, which would keep the loop above from becoming vector code.
      for (std::int64_t j = 1; j < side - 1; ++j) z[j] = std::sqrt(z[j]);
      for (const std::int64_t j : {std::int64_t{0}, side - 1})
        z[j] = static_cast<float>(expected(i * side + j));
    });
  };
  const auto x = correlate(a, across), y = correlate(a, down);
  on_host([&] { out = sqrt(x * x + y * y); }, loop, holds(out, expected));
}

void residual_norm() {
  const operand<float, 2> a(1, side, side), b(2, side, side);
  plait::scalar<float> length;
  const auto loop = [&] {
    std::vector<double> rows(side);
    for_each_row(a.data(), [&](std::int64_t i, const float* above, const float* middle, const float* below) {
      const float* const wanted = b.data() + i * side;
      const auto square = [&](std::int64_t j, float beside) {
        const float residual = wanted[j] - (0.6F * middle[j] + 0.1F * (above[j] + below[j] + beside));
        return residual * residual;
      };
      float total = square(0, middle[1]) + square(side - 1, middle[side - 2]);
#pragma omp simd reduction(+ : total)
      for (std::int64_t j = 1; j < side - 1; ++j) total += square(j, middle[j - 1] + middle[j + 1]);
      rows[i] = total;
    });
    length = std::sqrt(std::accumulate(rows.begin(), rows.end(), 0.0));
  };
  loop();
  const double expected = length.item();
  const auto heat = [](plait::window<float, 1, 1> u) {
    return 0.6F * u(0, 0) + 0.1F * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  };
  on_host([&] { length = norm(b - plait::stencil<1, 1>(a, heat)); }, loop,
          holds(length, [=](std::int64_t) { return expected; }, 1e-4));
}

const workloads host_workloads{
    {"host_add", add},
    {"host_pow_2", power},
    {"host_kron", [] { kron(256, 32); }},
    {"host_box_r1", box_sum<1>},
    {"host_box_r8", box_sum<8>},
    {"host_box_r32", box_sum<32>},
    {"host_st2d_3x3", filter_3x3},
    {"host_heat_32_steps", heat_2d},
    {"host_heat_32_steps_3d", heat_3d},
    {"host_sobel_magnitude", sobel_magnitude},
    {"host_residual_norm", residual_norm},
};

}  // namespace
}  // namespace bench
