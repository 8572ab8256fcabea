#include "sample.hpp"

namespace {

constexpr const char* usage = R"(vector_add: adds two vectors of ints, each with v[i] = i, and times it.
  --size N     elements (67108864)
  --runs N     runs to take the mean of (10)
  --device N   the GPU to use (0)
)";

void select_device(int device) {
#ifdef __CUDACC__
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return;  // plait will say why
  if (cudaSetDevice(device) == cudaSuccess) return;
#else
  if (device == 0) return;
#endif
  throw sample::usage_error("there is no device " + std::to_string(device));
}

bool vector_add(sample::arguments& args) {
  const auto size = args.number("--size", 1 << 26);
  const auto runs = args.number("--runs", 10, 1);
  const int device = args.number<int>("--device", 0);
  args.expect_no_more();
  select_device(device);

  const plait::vector<int> a = plait::iota<int>(size);
  const plait::vector<int> b = plait::iota<int>(size);
  plait::vector<int> sum = a + b;
  const double plait_time = sample::seconds([&] { sum = a + b; }, runs);

  std::vector<int> x(size);
  for (std::int64_t i = 0; i < size; ++i) x[i] = static_cast<int>(i);
  const std::vector<int> y = x;
  std::vector<int> expected(size);
  const auto loop = [&] {
    for (std::int64_t i = 0; i < size; ++i) expected[i] = static_cast<int>(std::int64_t{x[i]} + y[i]);
  };
  const double loop_time = sample::seconds(loop, runs);

  const double gigabytes = 3e-9 * sizeof(int) * static_cast<double>(size);
  std::cout << size << " ints, mean of " << runs << " runs\n"
            << "CPU loop: " << loop_time * 1e3 << " ms, " << gigabytes / loop_time << " GB/s\n"
            << sample::where << ": " << plait_time * 1e3 << " ms, " << gigabytes / plait_time << " GB/s\n";
  return plait::to_vector(sum) == expected;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, vector_add); }
