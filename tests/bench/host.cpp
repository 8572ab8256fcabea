// Host space against hand-written OpenMP loops.

#include <chrono>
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
void on_host(const work& plait, const work& loop, const std::function<bool()>& check, int steps = 1) {
  [[maybe_unused]] static const auto& described = machine() += std::to_string(std::thread::hardware_concurrency()) + " CPU threads. ";
  loop();
  if (steps == 1 && !check()) throw std::logic_error("the hand-written loop is wrong");
  measure(time_on_host, {.plait = plait, .check = check, .baseline = {"OpenMP", loop}, .target = 1.15, .against = of::baseline, .steps = steps});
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

const workloads all{
    {"host_add", add},
    {"host_kron", [] { kron(256, 32); }},
    {"host_box_r1", box_sum<1>},
    {"host_box_r8", box_sum<8>},
    {"host_box_r32", box_sum<32>},
};

}  // namespace
}  // namespace bench
