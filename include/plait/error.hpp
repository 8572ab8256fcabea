// plait::error, and under it shape_error, index_error, value_error, cuda_error, out_of_memory and io_error.
#pragma once

#include <plait/detail/core/error.hpp>
