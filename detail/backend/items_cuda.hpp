// Work that needs no more than a thread for each item.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/backend/tuning.hpp>
#include <plait/detail/core/space.hpp>
#include <plait/detail/core/vec.hpp>

namespace plait::detail {

template <class Body>
struct item_args {
  Body body;
  index_t count;
};

template <class Body>
__global__ void __launch_bounds__(tuning::item_threads)
    item_kernel(const __grid_constant__ item_args<Body> args) {
  const index_t item = index_t{blockIdx.x} * tuning::item_threads + threadIdx.x;
  if (item < args.count) args.body(item);
}

template <gpu_space Space, class Body>
void run_items(Space space, index_t count, index_t /*cells*/, const Body& body) {
  launch(space, item_kernel<Body>, ceil_div<index_t>(count, tuning::item_threads), tuning::item_threads, 0,
         {body, count});
}

}  // namespace plait::detail
