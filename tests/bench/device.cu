#include "device.hpp"

namespace bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

cudaEvent_t make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return event;
}

double time_on_device(const work& job, int calls) {
  static cudaEvent_t start = make_event();
  static cudaEvent_t stop = make_event();
  job();  // so that the stream is busy when the clock starts
  check(cudaEventRecord(start));
  for (int call = 0; call < calls; ++call) job();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  check(cudaGetLastError());
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds * 1e-3;
}

std::string describe_gpu() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return std::string(properties.name) + ", CUDA " + std::to_string(CUDART_VERSION / 1000) + "." +
         std::to_string(CUDART_VERSION % 1000 / 10) + ". ";
}

__global__ void nothing() {}

}  // namespace

void on_device(const contest& entry) {
  [[maybe_unused]] static const auto& described = machine() += describe_gpu();
  measure(time_on_device, entry);
}

double seconds_on_device(const work& job) { return time_on_device(job, 1); }

rival copy_of(std::int64_t bytes) {
  const std::int64_t count = bytes / 2 / std::int64_t{sizeof(float)} + 1;
  const auto from = std::make_shared<plait::vector<float>>(plait::random_uniform<float>(0, count));
  const auto to = std::make_shared<plait::vector<float>>(*from);
  return {"copy",
          [=] { check(cudaMemcpyAsync(to->data(), from->data(), bytes / 2, cudaMemcpyDeviceToDevice)); }};
}

rival memset_of(void* data, std::int64_t bytes) {
  return {"memset", [=] { check(cudaMemsetAsync(data, 1, bytes)); }};
}

rival empty_launch() {
  return {"launch", [] { nothing<<<1, 1>>>(); }};
}

}  // namespace bench
