#pragma once

#include <plait/plait.hpp>

// Each doubles and reverses the numbers. On the device it then adds the fourth, and gives the stream that it used.
PLAIT_SHARED_SYMBOL void in_left(plait::vector<int, plait::host>& numbers);
PLAIT_SHARED_SYMBOL void in_right(plait::vector<int, plait::host>& numbers);
PLAIT_SHARED_SYMBOL cudaStream_t in_left(plait::vector<int, plait::device>& numbers);
PLAIT_SHARED_SYMBOL cudaStream_t in_right(plait::vector<int, plait::device>& numbers);
