// Matrix products in graphs, across streams and threads, and past 32-bit sizes.

#include "gpu.hpp"
#include "linalg.hpp"

namespace test {
namespace {

TEST_CASE("matmul can be captured, with its scratch and its calls to cuBLAS") {
  const matrix<float> large = 2 * plait::eye<float>(100), small{{0, 1}, {1, 0}};
  vector<float> x = plait::zeros<float>(200), y = x;
  const own_stream stream;
  const captured graph(stream, [&] { y = matmul(kron(large, small), x); });
  for (const float scale : {1.0F, 3.0F}) {
    x = scale * plait::iota<float>(200);
    graph.replay();
    CHECK(values_of(y) ==
          tabulate({200}, [&](const index& at) { return 2 * scale * static_cast<float>(at[0] ^ 1); }));
  }
}

TEST_CASE("matmul waits for factors that another stream writes") {
  const own_stream writer, reader;
  std::vector<matrix<float>> factors{plait::zeros<float>(100, 100), plait::zeros<float>(2, 2)};
  const vector<float> x = plait::ones<float>(200);
  CHECK(matmul(kron(factors), x).at(0) == 0);
  for (auto& next : factors) {
    const plait::stream_guard guard{writer};
    stall();
    next = 1;
  }
  const plait::stream_guard guard{reader};
  CHECK(matmul(kron(factors), x).at(0) == 200);
}

TEST_CASE("threads on their own streams get the same bits from cuBLAS") {
  const matrix<float> a = plait::random_normal<float>(1, 70, 5000),
                      b = plait::random_normal<float>(2, 5000, 70);
  check_same_in_threads(20, [&] { return to_vector(matmul(a, b)); });
}

TEST_CASE("matmul is right past 2^31 rows, columns and vectors" *
          doctest::skip(gpu_bytes() < 30'000'000'000)) {
  const std::int64_t n = (std::int64_t{1} << 31) + 6;
  const auto ends = [&](const vector<float>& v) { return std::array{v.at(1), v.at(n / 2 + 1), v.at(-1)}; };
  vector<float> x = plait::zeros<float>(n);
  slice(x, 1) = 1;
  slice(x, n / 2 + 1) = 2;
  slice(x, -1) = 3;
  CHECK(values_of(matmul(reshape(x, 1, n), x)) == list({14}));
  vector<float> y = matmul(reshape(x, n, 1), vector<float>{10});
  CHECK(ends(y) == std::array{10.0F, 20.0F, 30.0F});
  y = matmul(kron(plait::eye<float>(n / 2), matrix<float>{{0, 0}, {0, 5}}), x);
  CHECK(y.at(-1) == 15);
  y = matmul(kron(matrix<float>{{0, 1}, {7, 0}}, plait::eye<float>(n / 2)), x);
  CHECK(ends(y) == std::array{2.0F, 7.0F, 0.0F});
}

}  // namespace
}  // namespace test
