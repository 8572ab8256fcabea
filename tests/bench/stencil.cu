// One step of a user's function.

#include "rules.hpp"

namespace bench {
namespace {

namespace boundary = plait::boundary;

void fused_2d() {
  operand<float, 2> a(1, side, side);
  const operand<float, 2> b(2, side, side), c(3, side, side);
  plait::matrix<float> out = c;
  std::ranges::transform(a.cells, b.cells, a.cells.begin(), std::multiplies{});
  const auto make = [&] { return c + 0.5 * plait::stencil<1, 1>(a * b, heat_2d<float>{}); };
  on_device(assignment(out, make, [&](std::int64_t i) { return c[i] + 0.5 * heat_at(a, i); }), {},
            copy_of(bytes_of(a, b, c, out)), 1.08);
}

void star_2d() {
  const operand<float, 2> a(1, side, side);
  plait::matrix<float> out = a;
  const auto make = [&] { return plait::stencil<1, 1>(a, heat_2d<float>{}); };
  on_device(assignment(out, make, [&](std::int64_t i) { return heat_at(a, i); }), {},
            copy_of(bytes_of(a, out)));
}

void star_3d(bool wraps) {
  const operand<float, 3> a(1, 512, 512, 512);
  plait::array<float, 3> out = a;
  const auto with = [&](boundary::rule<> b) { return plait::stencil<1, 1, 1>(a, heat_3d<float>{}, b); };
  const auto entry = assignment(
      out, [&] { return with(wraps ? boundary::wrap : boundary::zero); },
      [&](std::int64_t i) { return heat_at(a, i, wraps); });
  const rival zero = wraps ? rival{"zero", [&] { out = with(boundary::zero); }} : rival{};
  on_device(entry, zero, copy_of(bytes_of(a, out)), wraps ? 1.10 : 1.08, wraps ? of::baseline : of::limit);
}

const workloads stencil_workloads{
    {"st2d_fused", fused_2d},
    {"st2d_5pt", star_2d},
    {"st3d_7pt", [] { star_3d(false); }},
    {"st3d_7pt_wrap", [] { star_3d(true); }},
};

}  // namespace
}  // namespace bench
