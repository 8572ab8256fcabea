// Runs in host space, so that it needs no GPU. Under nvcc the device's kernels are compiled as well.

#include <plait/plait.hpp>

#ifdef PACKAGE_MINOR
static_assert(PACKAGE_MINOR == PLAIT_VERSION_MINOR);
#endif

void triple(const plait::view<int, 1>& v) {  // NOLINT(misc-use-internal-linkage): compiled, but never called
  v = plait::map([] PLAIT_FN(int x) { return 3 * x; }, abs(v));
}

int main() {  // NOLINT(bugprone-exception-escape)
  const plait::vector<int, plait::host> v{1, 3, 4, 2};
  return plait::to_vector(plait::box_sum(v, 1)) == std::vector{4, 8, 9, 6} ? 0 : 1;
}
