// Results past 2^32 elements. These need about 14 GB on the GPU.

#include <plait/sort.hpp>

#include "gpu.hpp"

namespace test {
namespace {

constexpr std::int64_t huge_size = (std::int64_t{1} << 32) + 1001;

/// Its period is prime, so an index that lost its high bits gives another value.
struct pattern {
  PLAIT_FN std::uint8_t operator()(std::int64_t i) const { return static_cast<std::uint8_t>(i % 251); }
};

struct ends_of_window {
  PLAIT_FN std::uint8_t operator()(plait::window<std::uint8_t, 2> u) const { return u(-2) ^ u(2); }
};

bool gpu_is_small() { return gpu_bytes() < 15'000'000'000; }

/// Compares the stretches around 0, 2^31, 2^32 and the end.
template <class T>
void check_stretches(const T* data, std::int64_t size, const std::function<double(std::int64_t)>& expected) {
  for (const std::int64_t start :
       {std::int64_t{0}, (std::int64_t{1} << 31) - 300, (std::int64_t{1} << 32) - 300, size - 600}) {
    CHECK(values_of(plait::make_view(data + start, 600)) ==
          tabulate({600}, [&](const index& at) { return expected(start + at[0]); }));
  }
}

int pattern_at(std::int64_t i) { return i >= 0 && i < huge_size ? static_cast<int>(i % 251) : 0; }

TEST_CASE("arithmetic and stencils are right past 2^32 elements" * doctest::skip(gpu_is_small())) {
  const vector<std::uint8_t> a = plait::generate(pattern{}, huge_size);
  vector<std::uint8_t> out = a + flip(a, 0);
  check_stretches(out.data(), huge_size,
                  [](std::int64_t i) { return (pattern_at(i) + pattern_at(huge_size - 1 - i)) % 256; });
  out = plait::stencil<2>(a, ends_of_window{});
  check_stretches(out.data(), huge_size,
                  [](std::int64_t i) { return pattern_at(i - 2) ^ pattern_at(i + 2); });
  out = plait::cast<std::uint8_t>(box_sum(a, 1));
  check_stretches(out.data(), huge_size, [](std::int64_t i) {
    return (pattern_at(i - 1) + pattern_at(i) + pattern_at(i + 1)) % 256;
  });
}

TEST_CASE("kron and broadcasts are right past 2^32 elements" * doctest::skip(gpu_is_small())) {
  const vector<std::uint8_t> cells = plait::generate(pattern{}, 70'000);
  const auto a = plait::make_view(cells.data(), 259, 263);
  const auto b = plait::make_view(cells.data() + 1, 257, 255);
  const std::int64_t columns = std::int64_t{263} * 255;
  const matrix<std::uint8_t> out = kron(a, b) + plait::make_view(cells.data(), columns);
  check_stretches(out.data(), out.size(), [&](std::int64_t position) {
    const std::int64_t i = position / columns;
    const std::int64_t j = position % columns;
    return (pattern_at(i / 257 * 263 + j / 255) * pattern_at(1 + i % 257 * 255 + j % 255) + pattern_at(j)) %
           256;
  });
}

struct ramp {
  PLAIT_FN double operator()(std::int64_t i) const { return static_cast<double>(i); }
};

TEST_CASE("reductions count past 2^31 and 2^32 generated cells") {
  CHECK(argmax(plait::generate(ramp{}, (std::int64_t{1} << 31) + 5)).item() == (std::int64_t{1} << 31) + 4);
  CHECK(sum(plait::ones<float>(std::int64_t{1} << 34)).item() == 0x1p34F);
  CHECK(values_of(sum(plait::ones<float>(std::int64_t{1} << 33, 2), 0)) == list({0x1p33, 0x1p33}));
}

TEST_CASE("sums, scans and transposes are right past 2^32 elements" * doctest::skip(gpu_is_small())) {
  const vector<std::uint8_t> a = plait::generate(pattern{}, huge_size);
  const auto total_up_to = [](std::int64_t i) {
    return (i + 1) / 251 * (251 * 125) + (i + 1) % 251 * ((i + 1) % 251 - 1) / 2;
  };
  CHECK(sum(a).item() == static_cast<std::uint64_t>(total_up_to(huge_size - 1)));
  vector<std::uint8_t> out = plait::cast<std::uint8_t>(cumsum(a));
  check_stretches(out.data(), huge_size, [&](std::int64_t i) { return total_up_to(i) % 256; });

  const std::int64_t rows = 65'536, columns = 65'536 + 1;
  out = vector<std::uint8_t>();
  const matrix<std::uint8_t> turned =
      transpose(plait::make_strided_view(a.data(), {rows, columns}, {columns - 1, 1}));
  check_stretches(turned.data(), turned.size(),
                  [&](std::int64_t i) { return pattern_at(i % rows * (columns - 1) + i / rows); });
}

TEST_CASE("selection and updates at indices are right past 2^32 elements" * doctest::skip(gpu_is_small())) {
  vector<std::uint8_t> a = plait::generate(pattern{}, huge_size);
  const vector<std::int64_t> places{5, (std::int64_t{1} << 31) + 5, huge_size - 1};
  put(a, places, 252);
  add_at(a, places, vector<std::uint8_t>{3, 1, 2});
  CHECK(values_of(flatnonzero(a > 250)) == values_of(places));
  CHECK(values_of(plait::get<1>(top_k(a, 3))) == values_of(take(places, vector<int>{0, 2, 1}, 0)));
  CHECK(values_of(bincount(a > 250, 2)) == list({huge_size - 3, 3}));
}

}  // namespace
}  // namespace test
