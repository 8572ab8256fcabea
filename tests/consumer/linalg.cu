// Links only plait::linalg. Like main.cu it runs in host space, and under nvcc is built for the device too.

#include <plait/linalg.hpp>

template <class Space>
bool works() {  // NOLINT(misc-use-internal-linkage): the device's is linked, but never called
  const plait::matrix<float, Space> a{{1, 2}, {3, 4}};
  return plait::to_vector(matmul(a, a)) == std::vector<float>{7, 10, 15, 22};
}
template bool works<plait::default_space>();

int main() {  // NOLINT(bugprone-exception-escape)
  return works<plait::host>() ? 0 : 1;
}
