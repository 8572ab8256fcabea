#include <malloc.h>

#include <thread>

#include "gpu.hpp"

namespace test {
namespace {

using plait::stream_guard;

constexpr int stream_cells = 1 << 16;

dense filled(double value) { return {{stream_cells}, std::vector<double>(stream_cells, value)}; }

/// Runs each kernel that these tests use, because loading one for the first time waits for the whole GPU.
void warm_up() {
  vector<int> a = plait::full(1, stream_cells);
  a = a * 2;
  a += 1;
  stall();
  plait::synchronize();
}

TEST_CASE("guards nest, and each thread has its own") {
  const own_stream outer;
  const own_stream inner;
  {
    const stream_guard first{outer};
    {
      const stream_guard second{inner};
      CHECK(plait::current_stream() == inner);
      std::thread([] { CHECK(plait::current_stream() == nullptr); }).join();
    }
    CHECK(plait::current_stream() == outer);
  }
  CHECK(plait::current_stream() == nullptr);
}

TEST_CASE("assignment does not wait for the GPU") {
  warm_up();
  const own_stream stream;
  const stream_guard guard{stream};
  vector<int> a = plait::full(1, stream_cells);
  stall();
  a = a * 2;
  CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
  CHECK(values_of(a) == filled(2));
}

TEST_CASE("reads wait for the last write, and writes for all reads, even on streams that are gone") {
  warm_up();
  vector<int> a = plait::full(1, stream_cells);
  vector<int> b = plait::full(0, stream_cells);
  {
    const own_stream stream;
    const stream_guard guard{stream};
    stall();
    a += 1;
  }
  {
    const own_stream stream;
    const stream_guard guard{stream};
    b = a * 2;
    stall();
    b += a;
  }
  a = plait::full(100, stream_cells);
  CHECK(values_of(b) == filled(6));
}

TEST_CASE("readers on different streams do not wait for each other") {
  warm_up();
  const vector<int> a = plait::full(1, stream_cells);
  vector<int> slow_result = a;
  vector<int> quick_result = a;
  plait::synchronize();
  const own_stream slow;
  const own_stream quick;
  const stream_guard first{slow};
  stall();
  slow_result = a * 2;
  const stream_guard second{quick};
  quick_result = a * 3;
  plait::synchronize();
  CHECK(cudaStreamQuery(slow) == cudaErrorNotReady);
  CHECK(values_of(slow_result) == filled(2));
}

TEST_CASE("an array that is freed while another stream reads it is not reused too early") {
  warm_up();
  const own_stream reader;
  vector<int> result = plait::full(0, stream_cells);
  {
    const vector<int> doomed = plait::full(3, stream_cells);
    const stream_guard guard{reader};
    stall();
    result = doomed * 2;
  }
  std::vector<vector<int>> newcomers(8);
  for (auto& array : newcomers) array = plait::full(-1, stream_cells);
  CHECK(values_of(result) == filled(6));
}

TEST_CASE("several host threads share an input, each on its own stream") {
  const vector<int> shared = plait::full(1, stream_cells);
  std::vector<vector<int>> results(6);
  std::vector<std::thread> threads;
  for (int k = 0; k < 6; ++k) {
    threads.emplace_back([&, k] {
      const own_stream stream;
      for (int round = 0; round < 200; ++round) {
        const stream_guard guard{k % 3 == 0 ? nullptr : cudaStream_t{stream}};
        const vector<int> part = shared * k;
        results[k] = round == 0 ? part : vector<int>(results[k] + part);
      }
    });
  }
  for (auto& thread : threads) thread.join();
  for (int k = 0; k < 6; ++k) CHECK(values_of(results[k]) == filled(200 * k));
}

TEST_CASE("a captured assignment with a temporary gives fresh results at each replay") {
  for (const unsigned flags : {cudaStreamDefault, cudaStreamNonBlocking}) {
    const own_stream stream(flags);
    matrix<int> a{{0, 1}, {2, 3}};
    const captured graph(stream, [&] { a += transpose(a); });
    a = {{1, 2}, {3, 4}};
    graph.replay();
    CHECK(values_of(a) == dense{{2, 2}, {2, 5, 5, 8}});
    graph.replay();
    CHECK(values_of(a) == dense{{2, 2}, {4, 10, 10, 16}});
  }
}

TEST_CASE("a step of conjugate gradients and a scan can be captured, so neither waits for the host") {
  const own_stream stream;
  vector<float> r = plait::full(2.0F, 300'000);
  vector<float> x = r;
  const captured graph(stream, [&] {
    x = dot(r, r) / sum(r) * r;
    x = cumsum(x);
  });
  for (const float value : {2.0F, 4.0F}) {
    r = value;
    graph.replay();
    CHECK(x.at(-1) == value * value * 300'000);
  }
}

struct left_neighbour {
  PLAIT_FN int operator()(plait::window<int, 0, 1> u) const { return u(0, -1); }
};

TEST_CASE("every kind of expression gives at each replay what it gives outside a graph") {
  matrix<int> in = plait::zeros<int>(64, 96), out = in;
  const plait::matrix<int, plait::host> weights{{1, 2}, {3, 4}};
  const vector<int> order = flip(plait::iota<int>(64), 0);
  const plait::range eight{0, 8};
  const std::function<void()> kinds[] = {
      [&] { out = kron(slice(in, eight, eight), slice(in, eight, plait::range{0, 12})); },
      [&] { out = transpose(reshape(in, 96, 64)); },
      [&] { out = take(in, order, 0) + roll(in, 1, 1); },
      [&] { out = box_sum(in, 40); },
      [&] { out = correlate(in, weights); },
      [&] { out = plait::stencil<0, 1>(in, left_neighbour{}); },
      [&] { out = plait::iterate<0, 1>(in, left_neighbour{}, 70); },
      [&] { out = in - amax(in, 1, plait::keepdims); },
      [&] { out = sum(in, 0); },
      [&] { out = cumsum(in, 0); },
      [&] { reshape(out, -1) = cumsum(in); },
      [&] { out = in; },
  };
  const own_stream stream;
  for (const auto& assign : kinds) {
    const captured graph(stream, assign);
    for (const int period : {7, 11}) {
      reshape(in, -1) = plait::iota<int>(in.size()) % period;
      assign();
      const dense expected = values_of(out);
      out = -1;
      graph.replay();
      CHECK(values_of(out) == expected);
    }
  }
}

TEST_CASE("rows for a tile and rows for a cluster are replayed too") {
  const own_stream stream;
  for (const int length : {7, 70'000}) {
    matrix<int> in = plait::zeros<int>(64, length), out = in;
    const captured graph(stream, [&] { out = in - amax(in, 1, plait::keepdims); });
    in = plait::iota<int>(length);
    graph.replay();
    CHECK(out.at(63, 0) == 1 - length);
  }
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess);
  return free;
}

TEST_CASE("a million assignments take no more memory than the first thousand") {
  const own_stream stream;
  vector<int> a{0, 0};
  const auto memory_after = [&](int assignments) {
    for (int k = 0; k < assignments; ++k) {
      const stream_guard guard{k % 1000 == 0 ? cudaStream_t{stream} : nullptr};
      k % 10 == 0 ? a = flip(a, 0) + 1 : a += 1;
    }
    plait::synchronize();
    return std::pair{mallinfo2().uordblks, free_bytes()};
  };
  const auto [host_before, free_before] = memory_after(2000);
  const auto [host_after, free_after] = memory_after(1'000'000);
  CHECK(a.at(0) == 1'002'000);
  CHECK(host_after < host_before + 1'000'000);
  CHECK(free_after >= free_before);
}

TEST_CASE("release_memory gives back what the pool has kept") {
  constexpr std::size_t bytes = std::size_t{1} << 30U;
  static_cast<void>(vector<char>::uninitialized(bytes));
  plait::synchronize();
  const std::size_t kept = free_bytes();
  plait::release_memory();
  CHECK(free_bytes() > kept + bytes / 2);
}

TEST_CASE("what cannot be captured throws first, and leaves the capture whole") {
  const own_stream stream(cudaStreamDefault);
  vector<int> a{1, 2};
  auto unrelated = std::make_unique<vector<int>>(a);
  const captured graph(stream, [&] {
    CHECK_THROWS_WITH_AS(a = plait::full(1, 3),
                         "plait::allocate: making or resizing an array cannot be captured in a CUDA graph",
                         plait::cuda_error);
    CHECK_THROWS_AS(a.at(0), plait::cuda_error);
    CHECK_THROWS_AS(to_vector(a * 2), plait::cuda_error);
    CHECK_THROWS_AS(plait::synchronize(), plait::cuda_error);
    unrelated.reset();
    a += 1;
  });
  graph.replay();
  CHECK(values_of(a) == list({2, 3}));
}

TEST_CASE("a temporary that does not fit leaves the destination as it was") {
  auto a = vector<int>::uninitialized(gpu_bytes() / 20 * 11 / sizeof(int));
  slice(a, 0) = 1;
  slice(a, -1) = 2;
  CHECK_THROWS_AS(a = flip(a, 0), plait::out_of_memory);
  CHECK(a.at(0) == 1);
  CHECK(values_of(vector<int>{1, 2} * 2) == list({2, 4}));
}

void leave_an_error_pending() {
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, std::size_t{1} << 50U) == cudaErrorMemoryAllocation);
}

TEST_CASE("the caller's pending error is neither reported nor cleared") {
  warm_up();
  const own_stream first, second;
  vector<int> a = plait::full(3, stream_cells), b = a;
  leave_an_error_pending();
  {
    const stream_guard guard{first};
    stall();
    b = a * 2;
  }
  {
    const stream_guard guard{second};  // which asks whether the other reader has finished
    CHECK(sum(cumsum(plait::cast<float>(slice(a, plait::range{0, 2})))).item() == 9);
  }
  CHECK(cudaGetLastError() == cudaErrorMemoryAllocation);
}

TEST_CASE("an integer scan, which CUB does, works after a failure that the caller has handled") {
  const vector<int> a{1, 2};
  leave_an_error_pending();
  CHECK(values_of(cumsum(a)) == list({1, 3}));
  static_cast<void>(cudaGetLastError());
}

TEST_CASE("transfers and waits leave the capture of another stream whole, from any thread") {
  const own_stream capturing, own;
  vector<int> a{1, 2};
  const std::function<void()> calls[] = {
      [&] { CHECK(a.at(1) == 2); }, [&] { CHECK(values_of(a * 2) == list({2, 4})); },
      [&] { a = {1, 2}; },          [&] { plait::synchronize(); },
      [&] { a = vector<int>(a); },
  };
  for (const auto& call : calls) {
    check_leaves_capture_whole(capturing, call);
    check_leaves_capture_whole(capturing, [&] {
      std::thread([&] {
        const stream_guard guard{own};
        CHECK_NOTHROW(call());
      }).join();
    });
  }
}

TEST_CASE("arrays whose guard ended during a capture are read and freed in order, and leave it whole") {
  warm_up();
  const own_stream stream;
  vector<int> result = plait::full(0, stream_cells);
  auto doomed = std::make_unique<vector<int>>(plait::full(3, stream_cells));
  for (const bool frees : {false, true}) {
    auto guard = std::make_unique<stream_guard>(stream);
    stall();
    result = *doomed * (frees ? 4 : 2);
    check_leaves_capture_whole(stream, [&] {
      guard.reset();
      if (frees) {
        doomed.reset();
        const vector<int> newcomer = plait::full(-1, stream_cells);
      }
      CHECK(values_of(result) == filled(frees ? 12 : 6));
    });
  }
}

TEST_CASE("copy_async returns before its copy, and both sides outlive their arrays") {
  const own_stream stream;
  const plait::stream_guard guard{stream};
  auto back = plait::pinned<int>(1000);
  back = 0;
  vector<int> sevens = plait::full(7, 1000);
  stall();
  copy_async(sevens, back);
  sevens = vector<int>();
  CHECK(cudaStreamQuery(stream) == cudaErrorNotReady);
  auto again = vector<int>::uninitialized(1000);
  copy_async(back, again);
  back = plait::vector<int, plait::host>();
  CHECK(sum(again).item() == 7000);
}

}  // namespace
}  // namespace test
