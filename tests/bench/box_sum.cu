#include "device.hpp"

namespace bench {
namespace {

/// The textbook kernel: a block loads its cells and their halo, and each thread adds up one window.
template <class T>
__global__ void plain_box_sum(const T* in, T* out, int count, int radius) {
  extern __shared__ double memory[];
  T* const tile = reinterpret_cast<T*>(memory);
  const int thread = static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(blockIdx.x) * 256;
  for (int k = thread; k < 256 + 2 * radius; k += 256) {
    const int i = first - radius + k;
    tile[k] = i >= 0 && i < count ? in[i] : T{};
  }
  __syncthreads();
  T total{};
  for (int k = 0; k <= 2 * radius; ++k) total += tile[thread + k];
  if (first + thread < count) out[first + thread] = total;
}

template <class T>
void box_sum(int radius, double target) {
  const operand<T, 1> a(1, n);
  plait::vector<T> out = a;
  const auto plain = [&] {
    plain_box_sum<<<blocks_for(n), 256, (256 + 2 * radius) * sizeof(T)>>>(a.data(), out.data(), n, radius);
  };
  on_device(assignment(
                out, [&] { return plait::box_sum(a, radius); }, box_sum_at(a, radius)),
            radius < 100 ? rival{"plain", plain} : rival{}, copy_of(bytes_of(a, out)), target);
}

void box_sum_2d(std::int64_t radius, double target) {
  const operand<float, 2> a(1, side, side);
  plait::matrix<float> out = a;
  const auto expected = [&](std::int64_t position) {
    const auto first = [&](std::int64_t i) { return std::max<std::int64_t>(i - radius, 0); };
    const auto last = [&](std::int64_t i) { return std::min(i + radius, side - 1); };
    double total = 0;
    for (std::int64_t i = first(position / side); i <= last(position / side); ++i) {
      for (std::int64_t j = first(position % side); j <= last(position % side); ++j) total += a[i * side + j];
    }
    return total;
  };
  on_device({.plait = [&] { out = plait::box_sum(a, radius); },
             .check = holds(out, expected),
             .limit = copy_of(bytes_of(a, out)),
             .target = target});
}

const workloads box_sum_workloads{
    {"box_i32_r1", [] { box_sum<int>(1, 1.05); }},
    {"box_i32_r8", [] { box_sum<int>(8, 1.05); }},
    {"box_i32_r32", [] { box_sum<int>(32, 1.25); }},
    {"box_f32_r1", [] { box_sum<float>(1, 1.05); }},
    {"box_f32_r8", [] { box_sum<float>(8, 1.05); }},
    {"box_f32_r32", [] { box_sum<float>(32, 1.25); }},
    {"box_f32_r7", [] { box_sum<float>(7, 0); }},
    {"box_f32_r1000", [] { box_sum<float>(1000, 0); }},
    {"box_f32_r20000", [] { box_sum<float>(20'000, 0); }},
    {"box_f64_r8", [] { box_sum<double>(8, 0); }},
    {"box_2d_r2", [] { box_sum_2d(2, 0); }},
    {"box_2d_r16", [] { box_sum_2d(16, 1.5); }},
    {"box_2d_r100", [] { box_sum_2d(100, 2.6); }},
};

}  // namespace
}  // namespace bench
