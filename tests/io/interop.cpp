#include "testing.hpp"

// Without a toolkit, Thrust must come after plait.
#include <thrust/copy.h>
#include <thrust/host_vector.h>
#include <thrust/sort.h>

#include <cuda/std/mdspan>

#ifdef PLAIT_TEST_DEVICE
#include <thrust/device_vector.h>

#include <cub/device/device_reduce.cuh>
#endif

namespace test {
namespace {

TEST_CASE("a view of a host container refers to its elements") {
  std::vector<int> plain{1, 2, 3};
  const thrust::host_vector<int> tens(3, 10);
  static_assert(std::same_as<decltype(plait::make_view(tens)), plait::view<const int, 1, plait::host>>);
  plait::make_view(plain) *= plait::make_view(tens);
  CHECK(plain == std::vector{10, 20, 30});
  std::vector<int> hollow;
  CHECK(plait::make_view(hollow).size() == 0);
}

TEST_CASE(
    "a std::array and a std::span are viewed on the host, and one of Thrust's pointers in its own space") {
  std::array<int, 3> cells{1, 2, 3};
  plait::make_view(std::span(cells).first(2)) += plait::make_view(std::as_const(cells)).at(2);
  CHECK(cells == std::array{4, 5, 3});
  static_assert(
      std::same_as<decltype(plait::make_view(thrust::device_ptr<const int>(), {2, 3})),
                   plait::view<const int, 2, plait::detail::space_of_pointer<thrust::device_ptr<int>>>>);
#ifdef PLAIT_TEST_DEVICE
  thrust::device_vector<int> fours(6, 4);
  CHECK(sum(plait::make_view(fours.data(), 2, 3)).item() == 24);
#endif
}

TEST_CASE("an array is passed where a view is wanted") {
  const auto add = [](const plait::view<const int, 1, space>& from, const plait::view<int, 1, space>& to) {
    to += from;
  };
  const vector<int> ones{1, 1};
  vector<int> totals{2, 3};
  add(ones, totals);
  add(totals, totals);
  CHECK(values_of(totals) == list({6, 8}));
  flip(totals, 0) = totals;
  CHECK(values_of(totals) == list({8, 6}));
  static_assert(!std::is_convertible_v<const vector<int>&, plait::view<int, 1, space>>);
}

TEST_CASE("copies that are not waited for go to and from pinned memory") {
  auto there = plait::pinned<int, space>(2, 2), back = plait::pinned<int, space>({2, 2});
  plait::copy(plait::matrix<int, plait::host>{{1, 2}, {3, 4}}, there);
  auto m = matrix<float>::uninitialized(2, 2);
  copy_async(there, transpose(m));
  copy_async(plait::cast<int>(m) * 10, back);
  plait::synchronize<space>();
  CHECK(values_of(back) == dense{{2, 2}, {10, 30, 20, 40}});
  CHECK_THROWS_AS(copy_async(slice(there, plait::range{1}), m), plait::shape_error);
#ifdef PLAIT_TEST_DEVICE
  CHECK_THROWS_AS(copy_async(plait::eval(there), m), plait::value_error);
  CHECK_THROWS_AS(copy_async(transpose(there), m), plait::value_error);
#endif
}

TEST_CASE("a view of an mdspan follows its layout") {
  vector<int> cells{0, 1, 2, 3, 4, 5};
  const cuda::std::mdspan<int, cuda::std::dextents<unsigned, 2>, cuda::std::layout_left> span(cells.data(), 2,
                                                                                              3);
  CHECK(values_of(plait::make_view<space>(span)) == dense{{2, 3}, {0, 2, 4, 1, 3, 5}});
  CHECK(plait::make_view<space>(cuda::std::mdspan<const int, cuda::std::extents<int>>(cells.data() + 4))
            .item() == 4);
}

TEST_CASE("a strided view is sorted in place") {
  matrix<int> a{{9, 1, 7}, {3, 2, 8}};
  const auto corners = slice(a, plait::whole, plait::range{2, plait::none, -2});
#ifdef PLAIT_TEST_DEVICE
  thrust::sort(begin(corners), end(corners));
#else
  std::sort(begin(corners), end(corners));  // UBSan objects to the scratch memory of Thrust's
#endif
  CHECK(values_of(a) == dense{{2, 3}, {7, 1, 3, 9, 2, 8}});
}

struct is_odd {
  PLAIT_FN bool operator()(int x) const { return x % 2 != 0; }
};

TEST_CASE("Thrust reads an expression, which its iterator keeps alive") {
  const auto first = begin(transpose(matrix<int>{{1, 2}, {3, 5}}) * 3);
  vector<int> out = plait::zeros<int>(4);
  CHECK(thrust::copy_if(first, first + 4, begin(out), is_odd{}) - begin(out) == 3);
  CHECK(values_of(out) == list({3, 9, 15, 0}));
  CHECK(end(plait::iota<int>(7)) - begin(plait::iota<int>(7)) == 7);
}

#ifdef PLAIT_TEST_DEVICE

__global__ void number_cells(plait::view<float, 2> cells) {
  const int row = static_cast<int>(threadIdx.x);
  for (int column = 0; row < cells.extent(0) && column < cells.extent(-1); ++column)
    cells(row, column) = static_cast<float>(10 * row + column);
}

TEST_CASE("a user's kernel indexes a view of pitched memory") {
  float* memory = nullptr;
  std::size_t pitch = 0;
  REQUIRE(cudaMallocPitch(&memory, &pitch, 3 * sizeof(float), 2) == cudaSuccess);
  const auto cells = plait::make_pitched_view(memory, 2, 3, pitch);
  number_cells<<<1, 32>>>(transpose(cells));
  CHECK(values_of(cells) == dense{{2, 3}, {0, 10, 20, 1, 11, 21}});
  CHECK(cudaFree(memory) == cudaSuccess);
}

TEST_CASE("CUB reduces an expression of a device_vector") {
  thrust::device_vector<int> numbers(1000, 2);
  const auto e = plait::make_view(numbers) * plait::iota<int>(1000);
  scalar<int> total;
  auto scratch = vector<char>::uninitialized(1 << 16);
  std::size_t bytes = scratch.size();
  REQUIRE(cub::DeviceReduce::Sum(scratch.data(), bytes, begin(e), total.data(), 1000) == cudaSuccess);
  CHECK(total.item() == 999'000);
}

#endif

}  // namespace
}  // namespace test
