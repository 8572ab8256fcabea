// Links only plait::fft. Like main.cu it runs in host space, and under nvcc is built for the device too.

#include <plait/fft.hpp>

template <class Space>
bool works() {  // NOLINT(misc-use-internal-linkage): the device's is linked, but never called
  const plait::vector<float, Space> v{1, 3, 4, 2};
  return plait::to_vector(rfft(v))[1] == cuda::std::complex<float>(-3, -1);
}
template bool works<plait::default_space>();

int main() {  // NOLINT(bugprone-exception-escape)
  return works<plait::host>() ? 0 : 1;
}
