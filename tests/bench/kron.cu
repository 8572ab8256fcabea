#include "device.hpp"

namespace bench {
namespace {

template <class T>
__global__ void plain_kron(const T* a, const T* b, T* out, unsigned a_side, unsigned b_side) {
  const unsigned position = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned i = position / (a_side * b_side);
  const unsigned j = position % (a_side * b_side);
  if (i < a_side * b_side)
    out[position] = a[i / b_side * a_side + j / b_side] * b[i % b_side * b_side + j % b_side];
}

template <class T = float>
void kron(unsigned a_side, unsigned b_side, double target) {
  const operand<T, 2> a(1, a_side, a_side), b(2, b_side, b_side);
  auto out = plait::matrix<T>::uninitialized(a_side * b_side, a_side * b_side);
  const auto plain = [&] {
    plain_kron<<<blocks_for(out.size()), 256>>>(a.data(), b.data(), out.data(), a_side, b_side);
  };
  on_device(assignment(
                out, [&] { return plait::kron(a, b); }, kron_at(a, b)),
            {"plain", plain}, memset_of(out.data(), bytes_of(out)), target);
}

void kron_fused() {
  const operand<float, 2> a(1, 256, 256), b(2, 32, 32), d(3, side, side);
  plait::matrix<float> out = d;
  const auto expected = [&, product = kron_at(a, b)](std::int64_t i) { return 2 * product(i) + d[i]; };
  on_device(assignment(
                out, [&] { return 2 * plait::kron(a, b) + d; }, expected),
            {}, copy_of(bytes_of(d, out)), 1.05);
}

void kron_three() {
  const operand<float, 2> a(1, 16, 16), b(2, 32, 32), c(3, 32, 32);
  auto out = plait::matrix<float>::uninitialized(16 * 32 * 32, 16 * 32 * 32);
  const auto expected = [&](std::int64_t position) {
    const std::int64_t i = position / out.extent(1), j = position % out.extent(1);
    return a[i / 1024 * 16 + j / 1024] * b[i / 32 % 32 * 32 + j / 32 % 32] * c[i % 32 * 32 + j % 32];
  };
  on_device(assignment(
                out, [&] { return plait::kron(a, b, c); }, expected),
            {}, memset_of(out.data(), bytes_of(out)), 1.15);
}

const workloads kron_workloads{
    {"kron_50_32", [] { kron(50, 32, 1.3); }},
    {"kron_512_32", [] { kron(512, 32, 1.05); }},
    {"kron_32_512", [] { kron(32, 512, 1.10); }},
    {"kron_5001_3", [] { kron(5001, 3, 1.25); }},
    {"kron_511_33", [] { kron(511, 33, 0); }},
    {"kron_double", [] { kron<double>(384, 32, 0); }},
    {"kron_three", kron_three},
    {"kron_fused", kron_fused},
};

}  // namespace
}  // namespace bench
