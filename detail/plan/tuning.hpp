// When a stage is computed where it is read. None of these numbers affects whether a result is right.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

/// One thread computes a value from at most so many cells.
inline constexpr index_t inlined_cells = 128;

/// A slice that leaves one cell in so many is not worth a tile.
inline constexpr index_t sparse_slice = 64;

/// A result this many times smaller than an operand costs little to store, and its own kernel reads memory better.
inline constexpr index_t small_result = 8;

}  // namespace plait::detail::tuning
