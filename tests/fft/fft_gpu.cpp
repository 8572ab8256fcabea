// Fourier transforms in graphs, across streams and threads, and past 32-bit sizes.

#include <plait/fft.hpp>

#include "gpu.hpp"
#include "near.hpp"

namespace test {
namespace {

TEST_CASE("a transform can be captured once it has been planned, and its graph outlives the cache") {
  const matrix<float> x = plait::random_normal<float>(1, 211, 10'007);
  matrix<float> y = plait::zeros_like(x);
  const auto there_and_back = [&] { y = irfft2(rfft2(x), plait::fft_length{211, 10'007}); };
  const own_stream stream;
  check_leaves_capture_whole(stream, [&] {
    const plait::stream_guard guard{stream};
    CHECK_THROWS_AS(there_and_back(), plait::cuda_error);
  });
  there_and_back();
  y = 0;
  const captured graph(stream, there_and_back);
  plait::release_memory();
  graph.replay();
  CHECK(allclose(y, x, 0, 1e-4));
}

TEST_CASE("threads on their own streams share a plan, and get the same bits") {
  const matrix<float> x = plait::random_normal<float>(1, 30, 100'003);
  check_same_in_threads(6, [&] { return to_vector(rfft2(x)); });
}

TEST_CASE("cuFFT leaves an input that it reads directly as it was") {
  for (const auto& [rows, columns] :
       std::vector<std::pair<int, int>>{{4096, 1000}, {3, 1 << 20}, {1 << 18, 6}, {1009, 2003}}) {
    const auto noise = plait::random_normal<float>(1, rows, columns);
    const matrix<float> x = noise;
    const matrix<complex64> z = noise;
    for (const int axis : {0, 1}) {
      const matrix<complex64> half = rfft(x, axis), all = fft(z, axis);
      CHECK(allclose(half, slice(all, plait::range{0, half.extent(0)}, plait::range{0, half.extent(1)}), 0,
                     1e-2));
    }
    CHECK(allclose(slice(rfft2(x), 1, 1), slice(fft2(z), 1, 1), 0, 0.1));
    CHECK(all_of(x == noise && z == noise).item());
  }
}

TEST_CASE("a batch may have more than 2^31 cells" * doctest::skip(gpu_bytes() < 60'000'000'000)) {
  matrix<complex64> z = plait::ones<complex64>((1 << 23) + 1, 256);
  z = fft(z);
  CHECK(z.at(-1, 0) == complex64(256));
  CHECK(count_nonzero(z).item() == z.extent(0));
}

}  // namespace
}  // namespace test
