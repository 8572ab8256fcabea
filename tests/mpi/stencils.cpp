#include "ranks.hpp"

namespace test {
namespace {

/// Its value depends on where and when it is, and on neighbours that differ on each side.
struct advected {
  PLAIT_FN float operator()(plait::window<float, 2, 1> u) const {
    return 0.5F * u(-2, 0) + 0.25F * u(1, 1) + 0.125F * u(2, -1) +
           static_cast<float>(u.index(0) % 5 + u.index(1) % 7 + u.step() % 3);
  }
};

TEST_CASE(
    "stencils equal those of one process under every boundary, also where the halo is deeper than a block") {
  dice rng(111);
  for (int round = 0; round < (is_device ? 60 : 24); ++round) {
    const index shape = rng.shape({60, 40}),
                taps = rng.shape({round % 4 == 0 ? 70 : 6, round % 4 == 1 ? 30 : 3});
    const auto b = sided_boundary_for<2>(rng.sided_rules(2, true));
    const auto shares = random_split(rng, shape);
    matrix<float> whole = plait::random_normal<float>(round, shape[0], shape[1]);
    const matrix<float> weights = plait::random_normal<float>(99, taps[0], taps[1]);
    spread<float, 2> a(shares, whole);

    check_block(spread<float, 2>(correlate(a, weights, b)), matrix<float>(correlate(whole, weights, b)));
    // A GPU groups a box's terms by their place in its tile, so there it gets terms whose sums are exact.
    const auto twice = [&](const auto& e) {
      return box_sum(plait::stencil<2, 1>(where(is_device || is_emulated, floor(e), e), advected{}, b),
                     {taps[0], taps[1] - 1}, b);
    };
    check_block(spread<float, 2>(twice(a)), matrix<float>(twice(whole)));
    a += plait::stencil<2, 1>(a, advected{}, b);
    whole += plait::stencil<2, 1>(whole, advected{}, b);
    check_block(a, whole);
    const std::int64_t steps = rng.between(0, 14);
    a = plait::iterate<2, 1>(a, advected{}, steps, b);
    whole = plait::iterate<2, 1>(whole, advected{}, steps, b);
    check_block(a, whole);
  }
}

#if PLAIT_TEST_WIDE
TEST_CASE("filters equal those of one process") {
  dice rng(115);
  for (int round = 0; round < 20; ++round) {
    const index shape = rng.shape({60, 12});
    const auto b = sided_boundary_for<2>(rng.sided_rules(2, true));
    const matrix<float> whole = plait::random_normal<float>(round, shape[0], shape[1]);
    const spread<float, 2> a(random_split(rng, shape), whole);
    const auto check = [&](const auto& filter) {
      check_block(spread<float, 2>(filter(a)), matrix<float>(filter(whole)));
    };
    check([&](const auto& e) { return gaussian_filter(e, {0.4 * round, 1}, b); });
    check([&](const auto& e) { return maximum_filter(e, {round, 2}, b) - plait::median_filter<1, 1>(e, b); });
  }
}
#endif

TEST_CASE("a tree of stencils is right in place or into a reduction") {
  dice rng(114);
  for (int round = 0; round < (is_device ? 40 : 20); ++round) {
    const index shape = rng.shape({60, 40});
    const auto inner = boundary_for<2>(rng.rules(2, true));
    const auto outer = rng.one_in(3) ? boundary_for<2>(rng.rules(2, true)) : inner;
    matrix<float> whole = floor(9 * plait::random_uniform<float>(round, shape[0], shape[1]));
    const matrix<float> ordinary = whole + 1;
    spread<float, 2> a(random_split(rng, shape), whole);
    const auto tree = [&](const auto& e) {
      const auto first = plait::stencil<2, 1>(e, advected{}, inner);
      return box_sum(first + ordinary, 1, outer) - first;
    };
    const matrix<float> expected = tree(whole);
    if (expected.size() > 0) CHECK(argmax(tree(a)).item() == argmax(expected).item());
    a = tree(a);
    check_block(a, expected);
  }
}

/// It reads corners, and takes two fields as plain values.
struct skewed_wave {
  PLAIT_FN int operator()(plait::window<int, 1, 1, 1> u, int before, int speed) const {
    return (u(-1, 1, -1) + 2 * u(1, 1, 1) + 3 * u(0, -1, 0) + static_cast<int>(u.index(2)) - before +
            100 / (speed * speed + 1)) %
           1000;
  }
};

TEST_CASE("three axes exchange their edges and corners, and only the fields that are read around a cell") {
  dice rng(116);
  for (int round = 0; round < (is_device ? 30 : 10); ++round) {
    const index shape = rng.shape({19, 15, is_device ? 300 : 14});
    const auto b = sided_boundary_for<3>(rng.sided_rules(3, true));
    const std::int64_t steps = rng.between(1, 14);
    array<int, 3> u =
        plait::cast<int>(99 * plait::random_uniform<float>(round, shape[0], shape[1], shape[2]));
    array<int, 3> before = u % 7;
    const array<int, 3> speed = u % 3 + 1;
    spread<int, 3> su(random_split(rng, shape), u), sbefore = su % 7;
    const spread<int, 3> sspeed = su % 3 + 1;
    const auto leap = [&](auto& now, auto& old, const auto& c) {
      old = plait::stencil<1, 1, 1>(zip(now, old, c), skewed_wave{}, b);
    };
    leap(u, before, speed);
    const traffic all = traffic_of([&] { leap(su, sbefore, sspeed); });
    check_block(sbefore, before);
    CHECK(all.bytes == traffic_of([&] { leap(su, su, su); }).bytes);
    leap(u, u, u);
    u = plait::iterate<1, 1, 1>(zip(u, before, speed), skewed_wave{}, steps, b);
    su = plait::iterate<1, 1, 1>(zip(su, sbefore, sspeed), skewed_wave{}, steps, b);
    check_block(su, u);
  }
}

TEST_CASE("a correlation in three dimensions adds in one order, on a wide block and on a thin strip") {
  const array<float, 3> whole = plait::random_normal<float>(1, 12, 40, is_device ? 300 : 70);
  for (const auto& taps : std::vector<std::array<int, 3>>{{3, 3, 3}, {5, 3, 7}, {2, 3, 4}, {3, 1, 5}}) {
    const array<float, 3> weights = plait::random_normal<float>(2, taps[0], taps[1], taps[2]);
    const spread<float, 3> a(all_blocks(), whole);
    check_block(spread<float, 3>(correlate(a, weights)), array<float, 3>(correlate(whole, weights)));
  }
}

TEST_CASE("a pipeline sends a neighbour one message, and so does a round of steps") {
  const int size = all_ranks().size;
  const auto b = boundary_for<2>({{edge::wrap}, {edge::wrap}});
  spread<float, 2> a(plait::mpi::blocks{MPI_COMM_WORLD, {1, size}}, plait::ones<float>(4, 20 * size));
  const matrix<float> ordinary = plait::ones<float>(4, 20 * size);
  const auto first = plait::stencil<2, 1>(a, advected{}, b);
  const std::int64_t neighbours = std::min(size - 1, 2);
  CHECK(traffic_of([&] { a = box_sum(first + ordinary, 1, b) - first; }).messages == neighbours);
  CHECK(traffic_of([&] { a = plait::iterate<2, 1>(a, advected{}, 12, b); }).messages == 3 * neighbours);
}

struct string_step {
  using cells = plait::window<int, 1>;
  PLAIT_FN cuda::std::tuple<int, int> operator()(cells now, cells before, cells weight) const {
    return {(now(-1) * weight(1) + now(1) - before(0)) % 1000, now(0)};
  }
};

TEST_CASE(
    "several fields evolve together under their own boundaries, and a read-only one may be a destination") {
  dice rng(112);
  for (int round = 0; round < 20; ++round) {
    const std::int64_t n = rng.between(1, 3000), steps = rng.between(1, 30);
    const axis_rules rules = round % 4 == 0 ? axis_rules{{edge::wrap}} : rng.sided_rules(1, true);
    const auto beside = [&] {
      return sided_boundary_for<1>(round % 8 == 0 ? axis_rules{{edge::odd, 1}} : rng.rules_beside(rules));
    };
    const auto b = plait::boundary::per_field(sided_boundary_for<1>(rules), beside(), beside());
    const auto shares = random_split(rng, {n});
    vector<int> u = plait::iota<int>(n) % 7, v = u * u, w = u + 1;
    spread<int, 1> su(shares, u), sv(shares, v), sw(shares, w);
    const auto advance = [&](auto& x, auto& y, auto& z) {
      plait::tie(x, round % 2 == 0 ? y : z) = plait::iterate<1>(zip(x, y, z), string_step{}, steps, b);
    };
    advance(u, v, w);
    advance(su, sv, sw);
    check_block(su, u);
    check_block(sv, v);
    check_block(sw, w);
  }
}

}  // namespace
}  // namespace test
