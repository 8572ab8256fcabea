// Sorting and selection.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_segmented_sort.cuh>
#include <map>
#include <plait/sort.hpp>

#include "device.hpp"

namespace bench {
namespace {

/// The cell of a rank in a line of a matrix. Each line is sorted when it is first asked for.
class ranked_cells {
 public:
  ranked_cells(const operand<float, 2>& a, int axis) : a_(a), axis_(axis) {}

  double operator()(std::int64_t line, std::int64_t rank) {
    std::vector<float>& cells = lines_[line];
    if (!cells.empty()) return cells[rank];
    for (std::int64_t k = 0; k < a_.extent(axis_); ++k)
      cells.push_back(a_.cells[axis_ == 0 ? k * a_.extent(1) + line : line * a_.extent(1) + k]);
    std::ranges::sort(cells);
    return cells[rank];
  }

 private:
  const operand<float, 2>& a_;
  int axis_;
  std::map<std::int64_t, std::vector<float>> lines_;
};

/// Whether the cells of each row never fall, and have the sum and the sum of squares of the input's row. The input has 24
/// bits, so those are exact.
bool has_sorted_rows(const operand<float, 2>& a, const std::vector<float>& sorted) {
  const std::int64_t length = a.extent(1);
  const auto digest = [&](const float* cells) {
    std::pair<std::uint64_t, std::uint64_t> sums;
    for (const float cell : std::span(cells, length)) {
      const auto whole = static_cast<std::uint64_t>(cell * 0x1p24F);
      sums = {sums.first + whole, sums.second + whole * whole};
    }
    return sums;
  };
  for (std::int64_t first = 0; first < a.size(); first += length) {
    if (!std::is_sorted(&sorted[first], &sorted[first] + length) ||
        digest(&sorted[first]) != digest(&a.cells[first]))
      return false;
  }
  return true;
}

struct row_start {
  int length;
  __host__ __device__ int operator()(int row) const { return row * length; }
};

/// CUB gives a long segment one block, so past 2^18 cells the baseline is its radix sort of each row.
void sort_rows(std::int64_t length, double target, of against = of::baseline) {
  const operand<float, 2> a(1, n / length, length);
  plait::matrix<float> out = a;
  const auto starts =
      thrust::make_transform_iterator(thrust::counting_iterator<int>(0), row_start{static_cast<int>(length)});
  const auto by_cub = [&](void* scratch, std::size_t& bytes) {
    if (length <= 1 << 18) {
      cub::DeviceSegmentedSort::StableSortKeys(scratch, bytes, a.data(), out.data(),
                                               static_cast<int>(a.size()), static_cast<int>(a.extent(0)),
                                               starts, starts + 1);
      return;
    }
    for (std::int64_t first = 0; first < a.size(); first += length)
      cub::DeviceRadixSort::SortKeys(scratch, bytes, a.data() + first, out.data() + first, length);
  };
  on_device(
      {.plait = [&] { out = sort(a); }, .check = [&] { return has_sorted_rows(a, plait::to_vector(out)); }},
      with_scratch(by_cub), copy_of(bytes_of(a, out)), target, against);
}

void sort_columns(std::int64_t length) {
  const operand<float, 2> a(1, length, n / length);
  plait::matrix<float> out = a;
  const plait::matrix<float> rows = transpose(a);
  ranked_cells ranked(a, 0);
  on_device({.plait = [&] { out = sort(a, 0); },
             .check = holds(
                 out, [&](std::int64_t i) { return ranked(i % a.extent(1), i / a.extent(1)); }, 0)},
            {"rows", [&] { reshape(out, rows.shape()) = sort(rows); }}, copy_of(bytes_of(a, out)), 1.3,
            of::baseline);
}

/// The baseline is given its positions ready made.
void argsort_all() {
  const operand<float, 1> a(1, n);
  const plait::vector<std::int64_t> positions = plait::iota<std::int64_t>(n);
  plait::vector<std::int64_t> out = positions;
  plait::vector<float> keys = a;
  const auto is_stable_order = [&] {
    const auto order = plait::to_vector(out);
    const auto is_not_before = [&](std::int64_t i, std::int64_t j) {
      return std::pair(a[i], i) >= std::pair(a[j], j);
    };
    return std::ranges::adjacent_find(order, is_not_before) == order.end();
  };
  on_device({.plait = [&] { out = argsort(a); }, .check = is_stable_order},
            with_scratch([&](void* scratch, std::size_t& bytes) {
              cub::DeviceRadixSort::SortPairs(scratch, bytes, a.data(), keys.data(), positions.data(),
                                              out.data(), n);
            }),
            copy_of(bytes_of(a, out)), 1.05, of::baseline);
}

void top_of_rows(std::int64_t length, std::int64_t k, double target = 0) {
  const operand<float, 2> a(1, n / length, length);
  plait::matrix<float> values;
  plait::matrix<std::int64_t> indices;
  ranked_cells ranked(a, 1);
  on_device({.plait = [&] { tie(values, indices) = top_k(a, k); },
             .check = holds(
                 values, [&](std::int64_t i) { return ranked(i / k, length - 1 - i % k); }, 0)},
            {}, copy_of(bytes_of(a)), target);
}

void median_of_rows(std::int64_t length, double target = 0) {
  const operand<float, 2> a(1, n / length, length);
  plait::vector<float> out;
  ranked_cells ranked(a, 1);
  on_device({.plait = [&] { out = median(a, 1); },
             .check = holds(out,
                            [&](std::int64_t row) {
                              return (ranked(row, (length - 1) / 2) + ranked(row, length / 2)) / 2;
                            })},
            {}, copy_of(bytes_of(a)), target);
}

struct above_half {
  __host__ __device__ bool operator()(float x) const { return x > 0.5F; }
};

void extract_half() {
  const operand<float, 1> a(1, n);
  plait::vector<float> out, room = a;
  plait::scalar<int> found;
  std::vector<float> expected;
  std::ranges::copy_if(a.cells, std::back_inserter(expected), above_half{});
  on_device({.plait = [&] { out = extract(a > 0.5F, a); },
             .check = [&] { return plait::to_vector(out) == expected; }},
            with_scratch([&](void* scratch, std::size_t& bytes) {
              cub::DeviceSelect::If(scratch, bytes, a.data(), room.data(), found.data(), int{n},
                                    above_half{});
            }),
            copy_of(bytes_of(a) * 3 / 2), 1.75, of::baseline);
}

void sweep_sort() {
  const std::string name = running();
  for (const std::int64_t length :
       {2, 3, 7, 9, 17, 18, 100, 111, 257, 1000, 4400, 8705, 50'257, 1 << 18, 1 << 20, 1 << 22}) {
    running() = name + "_" + std::to_string(length);
    sort_rows(length, 1);
  }
}

const workloads sort_workloads{
    {"sort_all", [] { sort_rows(n, 1.05); }},
    {"argsort_all", argsort_all},
    {"sort_rows_32", [] { sort_rows(32, 1.5, of::limit); }},
    {"sort_rows_8192", [] { sort_rows(side, 11, of::limit); }},
    {"sort_cols_32", [] { sort_columns(32); }},
    {"sort_cols_8192", [] { sort_columns(side); }},
    {"top_8_of_8192", [] { top_of_rows(side, 8, 2); }},
    {"top_50_of_50257", [] { top_of_rows(50'257, 50); }},
    {"top_2_of_60", [] { top_of_rows(60, 2); }},
    {"median_of_8192", [] { median_of_rows(side, 5); }},
    {"median_of_1025", [] { median_of_rows(1025); }},
    {"median_of_100001", [] { median_of_rows(100'001); }},
    {"median_of_9", [] { median_of_rows(9); }},
    {"extract_half", extract_half},
    {"sweep_sort", sweep_sort},
};

}  // namespace
}  // namespace bench
