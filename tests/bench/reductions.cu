#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>

#include "device.hpp"

namespace bench {
namespace {

/// Partial results take a little scratch memory, so unlike `assignment` this allows temporaries.
template <class Out, class Make>
contest reducing(Out& out, Make make, std::function<double(std::int64_t)> expected) {
  return {.plait = [&out, make] { out = make(); }, .check = holds(out, std::move(expected))};
}

/// `of(cells)` for each line of a matrix along `axis`, worked out when first asked for.
template <class A>
std::function<double(std::int64_t)> per_line(const A& a, int axis, double (*of)(const std::vector<double>&)) {
  return [&a, axis, of, known = std::map<std::int64_t, double>()](std::int64_t line) mutable {
    const auto [entry, is_new] = known.try_emplace(line);
    if (!is_new) return entry->second;
    std::vector<double> cells(a.extent(axis));
    for (std::int64_t k = 0; k < a.extent(axis); ++k)
      cells[k] = a[axis == 0 ? k * a.extent(1) + line : line * a.extent(1) + k];
    return entry->second = of(cells);
  };
}

double total(const std::vector<double>& cells) { return std::accumulate(cells.begin(), cells.end(), 0.0); }

struct product_at {
  const float* a;
  const float* b;
  __host__ __device__ float operator()(int i) const { return a[i] * b[i]; }
};

void dot_product() {
  const operand<float, 1> a(1, n), b(2, n);
  plait::scalar<float> out;
  const double expected = std::inner_product(a.cells.begin(), a.cells.end(), b.cells.begin(), 0.0);
  const auto products =
      thrust::make_transform_iterator(thrust::counting_iterator<int>(0), product_at{a.data(), b.data()});
  on_device(reducing(
                out, [&] { return dot(a, b); }, [=](std::int64_t) { return expected; }),
            with_scratch([&](void* scratch, std::size_t& bytes) {
              cub::DeviceReduce::Sum(scratch, bytes, products, out.data(), int{n});
            }),
            copy_of(bytes_of(a, b)), 1.03, of::baseline);
}

void sum_all() {
  const operand<float, 2> a(1, 1, n);
  plait::scalar<float> out;
  on_device(reducing(
                out, [&] { return sum(a); }, per_line(a, 1, total)),
            with_scratch([&](void* scratch, std::size_t& bytes) {
              cub::DeviceReduce::Sum(scratch, bytes, a.data(), out.data(), int{n});
            }),
            copy_of(bytes_of(a)), 1.03, of::baseline);
}

void sum_along(std::int64_t rows, std::int64_t columns, int axis, double target) {
  const operand<float, 2> a(1, rows, columns);
  auto out = plait::vector<float>::uninitialized(a.extent(1 - axis));
  on_device(reducing(
                out, [&] { return sum(a, axis); }, per_line(a, axis, total)),
            {}, copy_of(bytes_of(a, out)), target);
}

template <class T>
void sum_narrow() {
  const operand<T, 2> a(1, 4 * side / std::int64_t{sizeof(T)}, side);
  auto out = plait::vector<std::int64_t>::uninitialized(a.extent(0));
  on_device(reducing(
                out, [&] { return sum(a, 1); }, per_line(a, 1, total)),
            {}, copy_of(bytes_of(a, out)), sizeof(T) == 1 ? 1.25 : 0);
}

void var_along(int axis) {
  const operand<float, 2> a(1, side, side);
  auto out = plait::vector<float>::uninitialized(side);
  const auto variance = [](const std::vector<double>& cells) {
    return std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0) / side -
           std::pow(total(cells) / side, 2);
  };
  on_device(reducing(
                out, [&] { return var(a, axis); }, per_line(a, axis, variance)),
            {}, copy_of(bytes_of(a, out)), axis == 0 ? 1.12 : 0);
}

void norm_of_rows(std::int64_t columns) {
  const operand<float, 2> a(1, n / columns, columns);
  auto out = plait::vector<float>::uninitialized(a.extent(0));
  const auto length = [](const std::vector<double>& cells) {
    return std::sqrt(std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0));
  };
  on_device(reducing(out, [&] { return norm(a, 1); }, per_line(a, 1, length)), {}, copy_of(bytes_of(a, out)));
}

void argmax_all() {
  const operand<float, 1> a(1, n);
  plait::scalar<std::int64_t> out;
  const auto place = static_cast<double>(std::ranges::max_element(a.cells) - a.cells.begin());
  on_device(reducing(
                out, [&] { return argmax(a); }, [=](std::int64_t) { return place; }),
            {}, copy_of(bytes_of(a)), 1.25);
}

template <class T>
void softmax_rows(std::int64_t columns, double target) {
  const operand<T, 2> a(1, n / columns, columns);
  plait::matrix<T> out = a;
  const auto softmax = [&] {
    const auto weights = exp(a - amax(a, 1, plait::keepdims));
    return weights / sum(weights, 1, plait::keepdims);
  };
  const auto totals = per_line(a, 1, [](const std::vector<double>& cells) {
    return std::accumulate(cells.begin(), cells.end(), 0.0,
                           [](double sum, double x) { return sum + std::exp(x); });
  });
  const auto expected = [&](std::int64_t i) { return std::exp(a[i]) / totals(i / columns); };
  on_device({.plait = [&] { out = softmax(); }, .check = holds(out, expected, sizeof(T) == 2 ? 3e-3 : 1e-5)},
            {}, copy_of(bytes_of(a, out)), target);
}

template <class A>
std::function<double(std::int64_t)> running_sums(const A& a, std::int64_t length, std::int64_t stride) {
  std::vector<double> sums(a.cells.begin(), a.cells.end());
  for (std::int64_t first = 0; first < a.size(); first += length * stride) {
    for (std::int64_t i = first + stride; i < first + length * stride; ++i) sums[i] += sums[i - stride];
  }
  return [sums = std::move(sums)](std::int64_t i) { return sums[i]; };
}

template <class T, class Sum>
void cumsum_vector(double target) {
  const operand<T, 1> a(1, n);
  auto out = plait::vector<Sum>::uninitialized(n);
  on_device(reducing(
                out, [&] { return cumsum(a); }, running_sums(a, n, 1)),
            with_scratch([&](void* scratch, std::size_t& bytes) {
              cub::DeviceScan::InclusiveScanInit(scratch, bytes, a.data(), out.data(), cuda::std::plus<>{},
                                                 Sum{0}, int{n});
            }),
            copy_of(bytes_of(a, out)), target, of::baseline);
}

void cumsum_along(std::int64_t columns, int axis, double target) {
  const operand<float, 2> a(1, n / columns, columns);
  plait::matrix<float> out = a;
  on_device(
      reducing(
          out, [&] { return cumsum(a, axis); }, running_sums(a, a.extent(axis), axis == 0 ? columns : 1)),
      {}, copy_of(bytes_of(a, out)), target);
}

/// Runs `workload(length, target)` for each row length, under a name that ends in it.
void sweep(void (*workload)(std::int64_t, double)) {
  const std::string name = running();
  for (const std::int64_t length :
       {1,   2,   3,    4,    5,      7,      8,      13,      16,      32,      33,      64,     100,
        127, 256, 1001, 4096, 16'384, 50'257, 65'537, 128'256, 1 << 18, 1 << 20, 1 << 24, 1 << 26}) {
    running() = name + "_" + std::to_string(length);
    workload(length, 1.5);
  }
}

template <int Axis>
void sum_rows_of(std::int64_t length, double target) {
  sum_along(n / length, length, Axis, target);
}

void cumsum_rows(std::int64_t length, double target) { cumsum_along(length, 1, target); }

const workloads reduction_workloads{
    {"dot", dot_product},
    {"sum_all", sum_all},
    {"sum_rows", [] { sum_along(side, side, 1, 1.12); }},
    {"sum_cols", [] { sum_along(side, side, 0, 1.12); }},
    {"sum_rows_8", [] { sum_along(n / 8, 8, 1, 1.12); }},
    {"sum_cols_8", [] { sum_along(n / 8, 8, 0, 1.12); }},
    {"sum_8_rows_along", [] { sum_along(8, n / 8, 1, 1.12); }},
    {"sum_8_rows_down", [] { sum_along(8, n / 8, 0, 1.12); }},
    {"sum_rows_u8", sum_narrow<std::uint8_t>},
    {"sum_rows_i32", sum_narrow<int>},
    {"var_rows", [] { var_along(1); }},
    {"var_cols", [] { var_along(0); }},
    {"norm_all", [] { norm_of_rows(n); }},
    {"norm_rows_3", [] { norm_of_rows(3); }},
    {"argmax_all", argmax_all},
    {"softmax_rows", [] { softmax_rows<float>(side, 1.10); }},
    {"softmax_half", [] { softmax_rows<__half>(side, 1.25); }},
    {"softmax_half_128", [] { softmax_rows<__half>(128, 1.25); }},
    {"softmax_half_1001", [] { softmax_rows<__half>(1001, 1.25); }},
    {"cumsum_i32", [] { cumsum_vector<int, std::int64_t>(1.05); }},
    {"cumsum_i64", [] { cumsum_vector<std::int64_t, std::int64_t>(1.05); }},
    {"cumsum_f32", [] { cumsum_vector<float, float>(1.5); }},
    {"cumsum_cols", [] { cumsum_along(side, 0, 0); }},
    {"sweep_sum_rows", [] { sweep(sum_rows_of<1>); }},
    {"sweep_sum_cols", [] { sweep(sum_rows_of<0>); }},
    {"sweep_softmax", [] { sweep(softmax_rows<float>); }},
    {"sweep_cumsum", [] { sweep(cumsum_rows); }},
};

}  // namespace
}  // namespace bench
