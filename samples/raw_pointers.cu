#include <memory>

#include "sample.hpp"

namespace {

constexpr const char* usage = R"(raw_pointers: one line of plait on memory that it does not own.
  --count N   elements (1000000)
)";

void add(const float* a, const float* b, int count, float* sum) {
  plait::make_view(sum, count) = plait::make_view(a, count) + plait::make_view(b, count);
}

// The rest is the program that you already have.

#ifdef __CUDACC__
void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::shared_ptr<float[]> allocate(int count) {
  float* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(float)));
  return {memory, cudaFree};
}

void transfer(const float* from, int count, float* to) {
  check(cudaMemcpy(to, from, count * sizeof(float), cudaMemcpyDefault));
}
#else
std::shared_ptr<float[]> allocate(int count) { return std::make_shared<float[]>(count); }
void transfer(const float* from, int count, float* to) { std::copy_n(from, count, to); }
#endif

bool raw_pointers(sample::arguments& args) {
  const int count = args.number<int>("--count", 1'000'000);
  args.expect_no_more();
  plait::synchronize();  // says so plainly if there is no GPU

  std::vector<float> a(count);
  std::vector<float> b(count);
  std::vector<float> expected(count);
  for (int i = 0; i < count; ++i) {
    a[i] = 0.5F * static_cast<float>(i);
    b[i] = static_cast<float>(i % 7);
    expected[i] = a[i] + b[i];
  }

  const auto d_a = allocate(count);
  const auto d_b = allocate(count);
  const auto d_sum = allocate(count);
  transfer(a.data(), count, d_a.get());
  transfer(b.data(), count, d_b.get());
  add(d_a.get(), d_b.get(), count, d_sum.get());
  std::vector<float> sum(count);
  transfer(d_sum.get(), count, sum.data());

  std::cout << sample::where << ": " << plait::make_view(d_sum.get(), count) << '\n';
  return sum == expected;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, raw_pointers); }
