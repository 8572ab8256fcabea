#include <cub/device/device_transform.cuh>

#include "device.hpp"

namespace bench {
namespace {

template <class F, class T, class... Inputs>
rival cub_transform(F f, std::int64_t count, T* out, const Inputs*... inputs) {
  return {"CUB", [=] { cub::DeviceTransform::Transform(cuda::std::make_tuple(inputs...), out, count, f); }};
}

struct two_products {
  __device__ float operator()(float a, float b, float c, float d) const { return a * b + c * d; }
};

/// The three pointers are `offset` times 1, 2 and 3 elements past an aligned address.
template <class T>
void add(std::int64_t count, int offset, double target) {
  const operand<T, 1> a(1, count + 3), b(2, count + 3);
  auto memory = plait::vector<T>::uninitialized(count + 3);
  const auto x = plait::make_view(a.data() + offset, count);
  const auto y = plait::make_view(b.data() + 2 * offset, count);
  const auto out = plait::make_view(memory.data() + 3 * offset, count);
  const auto entry = assignment(
      out, [&] { return x + y; }, [&](std::int64_t i) { return a[i + offset] + b[i + 2 * offset]; });
  on_device(entry, cub_transform(cuda::std::plus<T>{}, count, out.data(), x.data(), y.data()),
            copy_of(bytes_of(x, y, out)), target, of::baseline);
}

/// Types that the check cannot read as they are: it compares real parts, after whole numbers are added.
template <class T>
void add_as() {
  const std::int64_t count = 4 * n / std::int64_t{sizeof(T)};
  const operand<std::uint8_t, 1> x(1, count), y(2, count);
  const plait::vector<T> a = x, b = y;
  plait::vector<T> out = a;
  const auto parts = plait::cast<float>(out);
  on_device(
      {.plait = [&] { out = a + b; }, .check = holds(parts, [&](std::int64_t i) { return x[i] + y[i]; })}, {},
      copy_of(bytes_of(a, b, out)), 1.05);
}

void add_1k() {
  const operand<float, 1> a(1, 1024), b(2, 1024);
  plait::vector<float> out = a;
  on_device(assignment(
                out, [&] { return a + b; }, [&](std::int64_t i) { return a[i] + b[i]; }),
            cub_transform(cuda::std::plus<float>{}, 1024, out.data(), a.data(), b.data()), empty_launch(),
            1.4);
}

void multiply(std::int64_t rows, std::int64_t columns, double target) {
  const operand<float, 2> a(1, rows, columns), b(2, rows, columns);
  plait::matrix<float> out = a;
  on_device(assignment(
                out, [&] { return a * b; }, [&](std::int64_t i) { return a[i] * b[i]; }),
            cub_transform(cuda::std::multiplies<float>{}, a.size(), out.data(), a.data(), b.data()),
            copy_of(bytes_of(a, b, out)), target, of::baseline);
}

void fused4() {
  const operand<float, 1> a(1, n), b(2, n), c(3, n), d(4, n);
  plait::vector<float> out = a;
  on_device(
      assignment(
          out, [&] { return a * b + c * d; }, [&](std::int64_t i) { return a[i] * b[i] + c[i] * d[i]; }),
      cub_transform(two_products{}, n, out.data(), a.data(), b.data(), c.data(), d.data()),
      copy_of(bytes_of(a, b, c, d, out)), 1.03, of::baseline);
}

void row_broadcast(std::int64_t rows, std::int64_t columns, double target) {
  const operand<float, 2> a(1, rows, columns);
  const operand<float, 1> row(2, columns);
  plait::matrix<float> out = a;
  on_device(assignment(
                out, [&] { return a + row; }, [&](std::int64_t i) { return a[i] + row[i % columns]; }),
            {}, copy_of(bytes_of(a, out)), target);
}

const workloads elementwise_workloads{
    {"add_i32", [] { add<int>(n, 0, 1.03); }},
    {"add_u8", [] { add<std::uint8_t>(4 * n, 0, 1.03); }},
    {"add_offset", [] { add<float>(n, 1, 1.03); }},
    {"add_offset_u8", [] { add<std::uint8_t>(4 * n, 1, 0); }},
    {"add_half", add_as<__half>},
    {"add_double", add_as<double>},
    {"add_complex", add_as<cuda::std::complex<float>>},
    {"add_1k", add_1k},
    {"mul_2d", [] { multiply(side, side, 1.03); }},
    {"mul_2d_odd", [] { multiply(side - 1, side + 1, 0); }},
    {"fused4", fused4},
    {"row_broadcast", [] { row_broadcast(side, side, 1.05); }},
    {"row_broadcast_odd", [] { row_broadcast(side - 1, side + 1, 0); }},
    {"row_broadcast_3", [] { row_broadcast(n / 3, 3, 0); }},
};

}  // namespace
}  // namespace bench
