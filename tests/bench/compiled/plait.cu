// What compile_time.py compiles: an add, with only its topics' headers if PARTS == 0. With 2 there is also Harris's corner
// measure, and with 3 a Kronecker product and a 2-D stencil.

#if PARTS == 0
#include <plait/array.hpp>
#include <plait/generators.hpp>
#include <plait/operators.hpp>
#else
#include <plait/plait.hpp>
#endif

int main() {  // NOLINT(bugprone-exception-escape)
  const plait::matrix<float> a = plait::full(1.0F, 32, 32), b = plait::full(2.0F, 32, 32);
  plait::matrix<float> c = a + b;
#if PARTS == 2
  using cells = plait::window<float, 1, 1>;
  const auto x = plait::stencil<1, 1>(a, [] PLAIT_FN(cells u) { return u(0, 1) - u(0, -1); });
  const auto y = plait::stencil<1, 1>(a, [] PLAIT_FN(cells u) { return u(1, 0) - u(-1, 0); });
  const auto xx = box_sum(x * x, 1);
  const auto yy = box_sum(y * y, 1);
  const auto xy = box_sum(x * y, 1);
  c = xx * yy - xy * xy - 0.04F * (xx + yy) * (xx + yy);
#elif PARTS == 3
  const plait::matrix<float> k = kron(a, c);
  c = plait::stencil<1, 1>(
      k, [] PLAIT_FN(plait::window<float, 1, 1> u) { return u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1); });
#endif
  return c.at(0, 0) > 0 ? 0 : 1;
}
