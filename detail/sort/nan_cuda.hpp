// A radix sort puts the NaNs of one sign first. Giving them the other beforehand would cost every sort a pass, so these
// kernels move them to the end afterwards, and return at once if there are none.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/sort/order.hpp>
#include <plait/detail/sort/radix.hpp>
#include <plait/detail/sort/tuning.hpp>

namespace plait::detail {

template <class Key, bool Descending, bool Returns>
__global__ void __launch_bounds__(tuning::sort_threads)
    rotate_nan_kernel(const __grid_constant__ rotation_args<Key> args) {
  using radix = radix_key<Key, Descending>;
  const auto is_misplaced = [&](index_t k) {
    const bool is_negative = copy_bits<typename radix::stored>(args.keys[k]) >= radix::top_bit;
    return radix::of(args.keys[k]) == radix::last && is_negative != Descending;
  };
  const index_t first = index_t{blockIdx.x} * tuning::sort_threads + threadIdx.x;
  const index_t misplaced = Returns           ? *args.misplaced
                            : is_misplaced(0) ? first_failing(index_t{0}, args.count, is_misplaced)
                                              : 0;
  if (!Returns && first == 0) *args.misplaced = misplaced;
  if (misplaced == 0) return;
  for (index_t k = first; k < args.count; k += index_t{gridDim.x} * tuning::sort_threads) {
    if constexpr (Returns) {
      args.keys[k] = args.spare[k];
    } else {
      args.spare[k] = args.keys[k + misplaced - (k + misplaced < args.count ? 0 : args.count)];
    }
  }
}

template <bool Descending, gpu_space Space, class Key>
void move_nans_last(Space space, const rotation_args<Key>& args) {
  launch(space, rotate_nan_kernel<Key, Descending, false>, tuning::idle_blocks, tuning::sort_threads, 0,
         args);
  launch(space, rotate_nan_kernel<Key, Descending, true>, tuning::idle_blocks, tuning::sort_threads, 0, args);
}

}  // namespace plait::detail
