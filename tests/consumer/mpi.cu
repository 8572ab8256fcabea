// Links only plait::mpi. Like main.cu it runs in host space, and under nvcc is built for the device too.

#include <plait/mpi.hpp>

template <class Space>
bool works() {  // NOLINT(misc-use-internal-linkage): the device's is linked, but never called
  const plait::mpi::array<int, 1, Space> v(MPI_COMM_WORLD, plait::iota<int>(3));
  return plait::to_vector(gather(v)) == std::vector{0, 1, 2};
}
template bool works<plait::default_space>();

int main() {  // NOLINT(bugprone-exception-escape)
  MPI_Init(nullptr, nullptr);
  const bool is_right = works<plait::host>();
  MPI_Finalize();
  return is_right ? 0 : 1;
}
