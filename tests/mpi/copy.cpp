// The copies that pack and unpack messages. They need no MPI, so the emulator runs their kernel.

#include "testing.hpp"

// The emulator must come first.
#include <plait/detail/mpi/copy_cuda.hpp>

namespace test {
namespace {

TEST_CASE_TEMPLATE("more boxes than one launch takes are copied, in any layouts", T, std::uint8_t, float) {
  dice rng(141);
  std::deque<scattered<T, 3>> from, to;
  std::vector<plait::detail::box_copy<3>> boxes;
  for (int k = 0; k < 70; ++k) {
    const index shape = rng.shape({4, 5, k % 8 == 0 ? 600 : 9});
    const auto read = from.emplace_back(rng, shape).view(), written = to.emplace_back(rng, shape).view();
    boxes.emplace_back(plait::detail::region(plait::detail::node_of(written)),
                       plait::detail::region(plait::detail::node_of(read)));
  }
  copy_boxes(space{}, boxes);
  for (int k = 0; k < 70; ++k) CHECK(to[k].now() == from[k].data);
}

}  // namespace
}  // namespace test
