// Stars of many ranks and radii on awkward shapes, against a kernel with one thread a cell that calls the same function.

#include "device.hpp"
#include "star.hpp"

namespace bench {
namespace {

template <int Rank>
using shape = std::array<std::int64_t, Rank>;

/// About 2^24 cells each: odd sides, then one side of 3 in each place, then a last axis of 1.
template <int Rank>
std::vector<shape<Rank>> awkward_shapes() {
  if constexpr (Rank == 1) {
    return {{16777217}};
  } else if constexpr (Rank == 2) {
    return {{4095, 4097}, {3, 5592405}, {5592405, 3}, {16777217, 1}};
  } else {
    return {{255, 257, 253}, {3, 2365, 2367}, {2365, 3, 2367}, {2365, 2367, 3}, {4095, 4097, 1}};
  }
}

template <class T, int Fields, int... Radius>
void star_on(const shape<sizeof...(Radius)>& extents) {
  constexpr int rank = sizeof...(Radius);
  using array = plait::array<T, rank>;
  const auto random = [&](int seed) {
    return std::apply([&](auto... each) { return array(plait::random_uniform<T>(seed, each...)); }, extents);
  };
  const array u = random(1), old = random(2), speed = random(3);
  array out = u, expected = u;
  const star<T, rank, std::max({Radius...})> f;
  cuda::std::array<int, rank> sides{};
  std::ranges::copy(extents, sides.begin());

  const auto race = [&](const auto& input, const auto&... fields) {
    const work plain = [&] {
      plain_stencil<rank>
          <<<blocks_for(u.size()), 256>>>(f, sides, u.size(), expected.data(), fields.data()...);
    };
    plain();
    on_device({.plait = [&] { out = plait::stencil<Radius...>(input, f); },
               .check = [&] { return is_close(out, expected); },
               .baseline = {"plain", plain},
               .limit = copy_of(bytes_of(out, fields...)),
               .target = 1.05,
               .against = of::baseline});
  };
  if constexpr (Fields == 1) {
    race(u, u);
  } else {
    race(zip(u, old, speed), u, old, speed);
  }
}

template <class T, int Fields, int... Radius>
void sweep() {
  const std::string name = running();
  int number = 0;
  for (const auto& extents : awkward_shapes<sizeof...(Radius)>()) {
    running() = name + "_" + std::to_string(number++);
    star_on<T, Fields, Radius...>(extents);
  }
}

const workloads star_workloads{
    {"sweep_star1d_r1", sweep<float, 1, 1>},
    {"sweep_star1d_r1_wave_double", sweep<double, 3, 1>},
    {"sweep_star1d_r2_wave", sweep<float, 3, 2>},
    {"sweep_star1d_r2_double", sweep<double, 1, 2>},
    {"sweep_star1d_r4", sweep<float, 1, 4>},
    {"sweep_star1d_r4_wave_double", sweep<double, 3, 4>},
    {"sweep_star1d_r8_wave", sweep<float, 3, 8>},
    {"sweep_star1d_r8_double", sweep<double, 1, 8>},
    {"sweep_star2d_r1_wave", sweep<float, 3, 1, 1>},
    {"sweep_star2d_r1_double", sweep<double, 1, 1, 1>},
    {"sweep_star2d_r2", sweep<float, 1, 2, 2>},
    {"sweep_star2d_r2_wave_double", sweep<double, 3, 2, 2>},
    {"sweep_star2d_r4_wave", sweep<float, 3, 4, 4>},
    {"sweep_star2d_r4_double", sweep<double, 1, 4, 4>},
    {"sweep_star2d_r8", sweep<float, 1, 8, 8>},
    {"sweep_star2d_r8_wave_double", sweep<double, 3, 8, 8>},
    {"sweep_star3d_r1", sweep<float, 1, 1, 1, 1>},
    {"sweep_star3d_r1_wave_double", sweep<double, 3, 1, 1, 1>},
    {"sweep_star3d_r2_wave", sweep<float, 3, 2, 2, 2>},
    {"sweep_star3d_r2_double", sweep<double, 1, 2, 2, 2>},
    {"sweep_star3d_r4", sweep<float, 1, 4, 4, 4>},
    {"sweep_star3d_r4_wave_double", sweep<double, 3, 4, 4, 4>},
    {"sweep_star3d_r8_wave", sweep<float, 3, 8, 8, 8>},
    {"sweep_star3d_r8_double", sweep<double, 1, 8, 8, 8>},
};

}  // namespace
}  // namespace bench
