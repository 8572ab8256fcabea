// A plain C++ program that hands arrays to two CUDA libraries. They must share its streams, pool and exceptions.

#include <doctest/doctest.h>

#include "library.hpp"

namespace test {

const char* reason_to_skip() { return nullptr; }  // NOLINT(misc-use-internal-linkage): main calls it

namespace {

bool no_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) != cudaSuccess || count == 0;
}

TEST_CASE("host arrays pass between C++ and CUDA files") {
  plait::vector<int> numbers{1, 2, 3};
  in_left(numbers);
  numbers = 2 * flip(numbers, 0);
  in_right(numbers);
  CHECK(to_vector(numbers) == std::vector{24, 16, 8});
}

TEST_CASE("device arrays, the current stream and exceptions pass between libraries" *
          doctest::skip(no_gpu())) {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  plait::vector<int, plait::device> numbers{1, 2, 3, 4}, few{1};
  {
    const plait::stream_guard guard{stream};
    CHECK(in_left(numbers) == stream);
    CHECK(in_right(numbers) == stream);
  }
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  CHECK(numbers.at(0) == 28);
  CHECK(numbers.at(3) == 40);
  CHECK_THROWS_AS(in_left(few), plait::index_error);
}

}  // namespace
}  // namespace test
