// What compile_time.py compiles: an add, and with PARTS == 3 also a Kronecker product and a 2-D stencil.

#include <plait/plait.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  const plait::matrix<float> a = plait::full(1.0F, 32, 32), b = plait::full(2.0F, 32, 32);
  plait::matrix<float> c = a + b;
#if PARTS == 3
  const plait::matrix<float> k = kron(a, c);
  c = plait::stencil<1, 1>(
      k, [] PLAIT_FN(plait::window<float, 1, 1> u) { return u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1); });
#endif
  return c.at(0, 0) > 0 ? 0 : 1;
}
