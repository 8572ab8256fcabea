// Links only plait::solve. Like main.cu it runs in host space, and under nvcc is built for the device too.

#include <plait/solve.hpp>

template <class Space>
bool works() {  // NOLINT(misc-use-internal-linkage): the device's is linked, but never called
  const plait::matrix<float, Space> a{{4, 2}, {2, 10}};
  return plait::to_vector(cholesky(a)) == std::vector<float>{2, 0, 1, 3};
}
template bool works<plait::default_space>();

int main() {  // NOLINT(bugprone-exception-escape)
  return works<plait::host>() ? 0 : 1;
}
