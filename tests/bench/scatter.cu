// Counting into bins, and adding at indices.

#include <cub/device/device_reduce.cuh>
#include <plait/sort.hpp>

#include "device.hpp"

namespace bench {
namespace {

/// Random indices below `cells`, or one and the same.
struct indices_below {
  plait::vector<int> on_device;
  std::vector<int> on_host;

  explicit indices_below(int cells, bool are_equal = false)
      : on_device(plait::cast<int>(plait::random_uniform<double>(2, n) * (are_equal ? 0 : cells)) +
                  (are_equal ? cells / 2 : 0)),
        on_host(plait::to_vector(on_device)) {}

  [[nodiscard]] std::function<double(std::int64_t)> totals(
      int cells, const std::function<double(std::int64_t)>& weight) const {
    std::vector<double> sums(cells);
    for (std::int64_t i = 0; i < n; ++i) sums[on_host[i]] += weight(i);
    return [sums = std::move(sums)](std::int64_t cell) { return sums[cell]; };
  }
};

void count_bins(int bins, bool by_edges, bool are_equal, double target) {
  const indices_below indices(bins, are_equal);
  const plait::vector<float> values = (plait::cast<float>(indices.on_device) + 0.5F) / bins;
  plait::vector<std::int64_t> out;
  on_device(
      {.plait =
           [&] { by_edges ? out = histogram(values, bins, 0, 1) : out = bincount(indices.on_device, bins); },
       .check = holds(out, indices.totals(bins, [](std::int64_t) { return 1; }), 0)},
      {}, copy_of(bytes_of(values)), target);
}

__global__ void plain_add_at(float* out, const int* indices, const float* values) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  atomicAdd(out + indices[i], values[i]);
}

/// In order, the baseline sorts by only the bits that the indices have.
void add_into(int cells, bool is_unordered, double target, of against = of::baseline) {
  const indices_below indices(cells);
  const operand<float, 1> values(1, n);
  plait::vector<float> out = plait::zeros<float>(cells), moved = values;
  plait::vector<int> sorted = indices.on_device, keys = plait::zeros<int>(cells + 1);
  const auto add = [&] {
    out = 0;
    is_unordered ? add_at(out, indices.on_device, values, plait::unordered)
                 : add_at(out, indices.on_device, values);
  };
  const auto plain = [&] {
    out = 0;
    plain_add_at<<<blocks_for(n), 256>>>(out.data(), indices.on_device.data(), values.data());
  };
  const rival sort = with_scratch([&](void* scratch, std::size_t& bytes) {
    cub::DeviceRadixSort::SortPairs(scratch, bytes, indices.on_device.data(), sorted.data(), values.data(),
                                    moved.data(), int{n}, 0, static_cast<int>(std::bit_width(cells - 1U)));
  });
  const rival reduce = with_scratch([&](void* scratch, std::size_t& bytes) {
    cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted.data(), keys.data(), moved.data(), out.data(),
                                   keys.data() + cells, cuda::std::plus<>{}, int{n});
  });
  const auto by_cub = [&] {
    sort.run();
    reduce.run();
  };
  on_device({.plait = add,
             .check = holds(out, indices.totals(cells, [&](std::int64_t i) { return values[i]; }), 1e-4)},
            is_unordered ? rival{"plain", plain} : rival{"CUB", by_cub},
            copy_of(bytes_of(indices.on_device, values)), target, against);
}

void add_rows_into(int rows, int row_cells) {
  const std::int64_t count = n / row_cells;
  const indices_below indices(rows);
  const auto used = slice(indices.on_device, plait::range{0, count});
  const operand<float, 2> values(1, count, row_cells);
  plait::matrix<float> out = plait::zeros<float>(rows, row_cells);
  std::vector<double> sums(out.size());
  for (std::int64_t i = 0; i < values.size(); ++i)
    sums[std::int64_t{indices.on_host[i / row_cells]} * row_cells + i % row_cells] += values[i];
  on_device({.plait =
                 [&] {
                   out = 0;
                   add_at(out, used, values);
                 },
             .check = holds(
                 out, [&](std::int64_t cell) { return sums[cell]; }, 1e-4)},
            {}, copy_of(bytes_of(used, values)));
}

const workloads scatter_workloads{
    {"histogram_256", [] { count_bins(256, true, false, 1.3); }},
    {"histogram_256_equal", [] { count_bins(256, true, true, 1.3); }},
    {"bincount_256", [] { count_bins(256, false, false, 1.3); }},
    {"bincount_256_equal", [] { count_bins(256, false, true, 1.3); }},
    {"bincount_50257", [] { count_bins(50'257, false, false, 0); }},
    {"add_at_64", [] { add_into(64, false, 2, of::limit); }},
    {"add_at_300", [] { add_into(300, false, 0); }},
    {"add_at_1001", [] { add_into(1001, false, 0); }},
    {"add_at_12288", [] { add_into(12'288, false, 0); }},
    {"add_at_2^20", [] { add_into(1 << 20, false, 1.1); }},
    {"add_at_64x16", [] { add_rows_into(64, 16); }},
    {"add_at_50x131", [] { add_rows_into(50, 131); }},
    {"add_at_unordered_64", [] { add_into(64, true, 1.05); }},
    {"add_at_unordered_2^20", [] { add_into(1 << 20, true, 1.05); }},
};

}  // namespace
}  // namespace bench
