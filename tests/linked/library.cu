// Built twice, as two shared libraries with hidden symbols.

#include "library.hpp"

void PLAIT_TEST_FUNCTION(plait::vector<int, plait::host>& numbers) { numbers = 2 * flip(numbers, 0); }

cudaStream_t PLAIT_TEST_FUNCTION(plait::vector<int, plait::device>& numbers) {
  numbers = 2 * flip(numbers, 0);
  numbers = plait::vector<int>(numbers + numbers.at(3));
  return plait::current_stream();
}
