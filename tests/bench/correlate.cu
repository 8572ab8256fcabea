// Weights that are known only at run time.

#include "device.hpp"

namespace bench {
namespace {

namespace boundary = plait::boundary;

void filter_1d(int radius, double target) {
  const operand<float, 1> a(1, n), w(2, 2 * radius + 1);
  plait::vector<float> out = a;
  on_device(assignment(
                out, [&] { return plait::correlate(a, w); }, correlation_at(a, w)),
            {}, copy_of(bytes_of(a, out)), target);
}

template <class T = float>
void filter_2d(int width, double target) {
  const operand<T, 2> a(1, side, side), w(2, width, width);
  plait::matrix<T> out = a;
  on_device(assignment(
                out, [&] { return plait::correlate(a, w); }, correlation_at(a, w)),
            {}, copy_of(bytes_of(a, out)), target);
}

/// Against the same filter at 8192 x 8192 with the zero boundary. Cells that an edge reaches are checked
/// under `zero` and `wrap`; the tests cover the other rules.
template <class Boundary>
void filter_variant(int width, std::int64_t skew, const Boundary& b, double target) {
  const operand<float, 2> square(1, side, side), a(1, side - skew, side + skew), w(2, width, width);
  plait::matrix<float> out = a;
  plait::matrix<float> square_out = square;
  const bool wraps = b.edge == boundary::wrap.edge;
  const auto expected = correlation_at(a, w, wraps);
  contest entry = assignment(out, [&] { return plait::correlate(a, w, b); }, expected);
  if (!wraps && skew == 0) {
    const auto inner = [=](std::int64_t i) { return (i / (side - 16) + 8) * side + i % (side - 16) + 8; };
    entry.check = [&, inner] {
      return holds(slice(out, plait::range{8, -8}, plait::range{8, -8}),
                   [&](std::int64_t i) { return expected(inner(i)); })();
    };
  }
  on_device(entry, {"square, zero", [&] { square_out = plait::correlate(square, w); }},
            copy_of(bytes_of(a, out)), target, of::baseline);
}

/// An 8-bit image, filtered in float and stored in 8 bits.
template <class... Channels>
void filter_image(double target, Channels... channels) {
  constexpr int rank = 2 + sizeof...(Channels);
  const operand<std::uint8_t, rank> a(1, side, side, channels...);
  const operand<float, rank> w(2, 3, 3, (0 * channels + 1)...);
  plait::array<std::uint8_t, rank> out = a;
  const auto exact = correlation_at(a, w);
  const auto check = [&] {
    const auto got = plait::to_vector(out);
    return agrees(
        out.size(), [&](std::int64_t i) { return std::abs(got[i] + 0.5 - exact(i) / 4) < 0.501; },
        [](std::int64_t) { return 1; }, 0);
  };
  on_device({.plait = [&] { out = plait::cast<std::uint8_t>(plait::correlate(a, w) * 0.25F); },
             .check = check,
             .limit = copy_of(bytes_of(a, out)),
             .target = target});
}

const workloads correlate_workloads{
    {"st1d_r1", [] { filter_1d(1, 1.05); }},
    {"st1d_r8", [] { filter_1d(8, 1.05); }},
    {"st1d_r32", [] { filter_1d(32, 1.5); }},
    {"st2d_3x3", [] { filter_2d(3, 1.08); }},
    {"st2d_5x5", [] { filter_2d(5, 1.15); }},
    {"st2d_9x9", [] { filter_2d(9, 1.7); }},
    {"st2d_15x15", [] { filter_2d(15, 0); }},
    {"st2d_4x4", [] { filter_2d(4, 0); }},
    {"st2d_5x5_double", [] { filter_2d<double>(5, 0); }},
    {"st2d_3x3_wrap", [] { filter_variant(3, 0, boundary::wrap, 1.10); }},
    {"st2d_3x3_fixed", [] { filter_variant(3, 0, boundary::fixed, 1.10); }},
    {"st2d_9x9_reflect", [] { filter_variant(9, 0, boundary::reflect, 1.10); }},
    {"st2d_3x3_odd", [] { filter_variant(3, 1, boundary::zero, 1.15); }},
    {"st2d_9x9_odd", [] { filter_variant(9, 1, boundary::zero, 1.15); }},
    {"image_u8_grey", [] { filter_image(2); }},
    {"image_u8_rgb", [] { filter_image(2.5, 3); }},
};

}  // namespace
}  // namespace bench
