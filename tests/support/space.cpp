// Whether the space under test exists on this machine.

#ifdef PLAIT_TEST_DEVICE
#include <cuda_runtime_api.h>
#endif

namespace test {

const char* reason_to_skip() {  // NOLINT(misc-use-internal-linkage): main calls it
#ifdef PLAIT_TEST_DEVICE
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) return "no GPU";
#endif
  return nullptr;
}

}  // namespace test
