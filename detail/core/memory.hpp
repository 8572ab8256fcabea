// The memory of every space that this compiler can reach.
#pragma once

#include <plait/detail/core/host_memory.hpp>

#if PLAIT_HAS_CUDA_RUNTIME
#include <plait/detail/core/device_memory.hpp>
#endif
