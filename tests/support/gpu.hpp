// Streams, graphs and delays for the tests that only a GPU can run.
#pragma once

#include <thread>

#include "testing.hpp"

namespace test {

inline std::size_t gpu_bytes() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.totalGlobalMem : 0;
}

/// A stream that does not wait for the default one, so that only plait's own ordering can make a test pass.
class own_stream {
 public:
  explicit own_stream(unsigned flags = cudaStreamNonBlocking) {
    REQUIRE(cudaStreamCreateWithFlags(&handle_, flags) == cudaSuccess);
  }
  own_stream(const own_stream&) = delete;
  own_stream& operator=(const own_stream&) = delete;
  ~own_stream() { cudaStreamDestroy(handle_); }

  operator cudaStream_t() const { return handle_; }  // NOLINT(google-explicit-constructor)

 private:
  cudaStream_t handle_ = nullptr;
};

template <int Cycles>
__global__ void spin() {
  for (const long long start = clock64(); clock64() - start < Cycles;) {
  }
}

/// Holds the current stream up for some tens of milliseconds.
inline void stall() { spin<50'000'000><<<1, 1, 0, plait::current_stream()>>>(); }

/// Runs `work` while `stream` is being captured in global mode, which forbids unsafe calls in all threads.
inline void check_leaves_capture_whole(cudaStream_t stream, const std::function<void()>& work) {
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(work());
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  static_cast<void>(cudaGetLastError());
}

/// Checks that `compute()` gives the same in several threads at once, each on its own stream, as it does alone.
template <class Compute>
void check_same_in_threads(int rounds, const Compute& compute) {
  const auto expected = compute();
  std::atomic<int> differences = 0;
  const std::array<own_stream, 4> streams;
  {
    std::vector<std::jthread> threads;
    for (const own_stream& stream : streams) {
      threads.emplace_back([&] {
        const plait::stream_guard guard{stream};
        for (int round = 0; round < rounds; ++round) differences += compute() != expected ? 1 : 0;
      });
    }
  }
  CHECK(differences == 0);
}

/// What `work` queues, as a graph.
class captured {
 public:
  captured(cudaStream_t stream, const std::function<void()>& work) : stream_(stream) {
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    {
      const plait::stream_guard guard{stream};
      work();
    }
    REQUIRE(cudaStreamEndCapture(stream, &graph_) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&runnable_, graph_, 0) == cudaSuccess);
  }
  captured(const captured&) = delete;
  captured& operator=(const captured&) = delete;
  ~captured() {
    cudaGraphExecDestroy(runnable_);
    cudaGraphDestroy(graph_);
  }

  void replay() const {
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaGraphLaunch(runnable_, stream_) == cudaSuccess);
    REQUIRE(cudaStreamSynchronize(stream_) == cudaSuccess);
  }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
};

}  // namespace test
