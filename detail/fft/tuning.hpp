// The numbers that fftconvolve's tiles go by. None affects whether a result is right.
#pragma once

#include <plait/detail/core/config.hpp>

namespace plait::detail::tuning {

/// A transform is bound by memory, so a tile twice as long costs each cell only this much more.
inline constexpr double fft_doubling_cost = 0.1;

/// Shorter tiles would be a batch of tiny transforms, which the libraries do less well.
inline constexpr index_t fft_least_tile = 64;

}  // namespace plait::detail::tuning
