// When a correlation or a box sum in three dimensions streams its planes.
#pragma once

#include <plait/detail/stencil/in_place.hpp>
#include <plait/detail/stencil/streaming/sums_layout.hpp>

#ifdef __CUDACC__
#include <plait/detail/stencil/streaming/sums_cuda.hpp>
#endif

namespace plait::detail {

/// Whether the window suits a ring, whatever the shape.
template <class Executor, class Sum>
bool can_stream_sum([[maybe_unused]] const Sum& sum) {
  if constexpr (gpu_space<typename Executor::space> && Sum::rank == 3) {
    const auto& halo = sum.op.halo;
    return halo.before == halo.after && halo.before[0] > 0 && halo.before[0] <= tuning::streamed_radius &&
           greater_of(halo.before[1], halo.before[2]) <= tuning::sum_radius &&
           sum_layout<value_of<Sum>>{vec_cast<int>(halo.before)}.bytes() <=
               lesser(tuning::ring_bytes, shared_room<Executor>());
  } else {
    return false;
  }
}

/// Queues a sum over streamed planes, or returns false if tiles suit it better.
template <class Executor, class Destination, class Epilogue, class Sum>
bool emit_streamed_sum([[maybe_unused]] Executor& executor, [[maybe_unused]] const Destination& destination,
                       [[maybe_unused]] const Epilogue& epilogue, [[maybe_unused]] const Sum& sum) {
  if constexpr (gpu_space<typename Executor::space> && Sum::rank == 3) {
    using layout = sum_layout<value_of<Sum>>;
    const auto& halo = sum.op.halo;
    const dims<2> plane = part_of<1, 2>(sum.shape);
    const dims<2> tile{layout::tile_height, layout::tile_width};
    if (!can_stream_sum<Executor>(sum) || static_cast<double>(product(cover(plane, tile) * tile)) >
                                              tuning::sum_waste * static_cast<double>(product(plane)))
      return false;
    emit_in_tiles(executor, destination, epilogue, sum.children.apply([&](const auto&... operands) {
      return make_stencil<value_of<Sum>>(sum.op.name, streamed_sum_rule<rule_of<Sum>>{sum.op.rule}, halo,
                                         operands...);
    }));
    return true;
  } else {
    return false;
  }
}

}  // namespace plait::detail
