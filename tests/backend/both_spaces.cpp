// nvcc compiles host space too, with a front end of its own.

#include "testing.hpp"

namespace test {
namespace {

struct cross {
  PLAIT_FN int operator()(plait::window<int, 1, 1> u) const { return (u(-1, 0) + u(0, 1) - u(1, 0)) % 100; }
};

TEST_CASE("one CUDA file runs each family of kernels in both spaces, with equal results") {
  const plait::matrix<int> on_device = reshape(plait::iota<int>(35 * 41), 35, 41) % 7;
  const plait::matrix<int, plait::host> on_host = to_host(on_device);
  const auto check = [&](const auto& of) { CHECK(to_vector(of(on_host)) == to_vector(of(on_device))); };
  check([](const auto& a) { return plait::stencil<1, 1>(a, cross{}); });
  check([](const auto& a) { return plait::iterate<1, 1>(a, cross{}, 3); });
  check([](const auto& a) { return box_sum(a, 2); });
  check([](const auto& a) { return correlate(a, slice(a, plait::range{0, 3}, plait::range{0, 3})); });
  check([](const auto& a) { return box_sum(plait::stencil<1, 1>(a, cross{}), 1); });
  check([](const auto& a) { return a - amax(a, 1, plait::keepdims); });
  check([](const auto& a) { return sum(box_sum(a, 1), 1); });
  check([](const auto& a) { return cumsum(a, 0); });
  check([](const auto& a) { return kron(transpose(a), slice(a, plait::range{0, 2}, plait::range{0, 3})); });
}

}  // namespace
}  // namespace test
