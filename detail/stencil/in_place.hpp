// One stencil kernel whose input may be its destination.
#pragma once

#include <plait/detail/plan/schedule.hpp>
#include <plait/detail/stencil/borders.hpp>
#include <plait/detail/stencil/host_tiles.hpp>

namespace plait::detail {

template <class Executor, class Destination, class Epilogue, class Stencil>
void emit_in_tiles(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                   const Stencil& stencil) {
  using in = value_of<input_of<Stencil>>;
  const auto& halo = stencil.op.halo;
  const auto& input = nth<0>(stencil.children);
  const auto run = [&](const auto& to, const saved_borders<Stencil::rank>& borders) {
    return [&, borders](auto space) { run_kernel(space, to, epilogue, stencil, borders); };
  };

  const bool clash = conflicts(destination, epilogue, stencil);
  const bool reads_weights = stencil.children.apply([&](const auto& /*input*/, const auto&... weights) {
    return (reads_from(destination, weights) || ...);
  });
  if (clash && !reads_weights && halo.shape == stencil.shape && !conflicts(destination, epilogue, input)) {
    const auto [tile, tiles] = [&] {
      if constexpr (gpu_space<typename Executor::space>) {
        const auto layout = tiles_for<Destination>(stencil);
        return std::pair(vec_cast<index_t>(layout.outputs), layout.blocks);
      } else {
        const host_tiling<Stencil::rank> layout(halo, true);
        return std::pair(layout.most, product(layout.counts));
      }
    }();
    bool is_safe = tiles == 1 || has_thin_border(tile, halo.before, halo.after);
    if constexpr (requires { loads_tile_once(typename Executor::space{}, stencil); })
      is_safe = is_safe && loads_tile_once(typename Executor::space{}, stencil);
    if (is_safe) {
      saved_borders<Stencil::rank> borders;
      if (tiles > 1) borders = {vec_cast<int>(tile), vec_cast<int>(halo.before), vec_cast<int>(halo.after)};
      const auto room = executor.template temporary<std::uint8_t>(
          dims<1>{borders.template bytes_for<in>(tiles)}, borders_reason);
      borders.memory = reinterpret_cast<std::byte*>(room.data);
      borders.is_in_place = true;
      if (tiles > 1) {
        borders.is_saving = true;
        executor.queue([&](auto& name) { return join(name(room), " = borders(", name(input), ")"); },
                       run(destination, borders), leaves_of(room), leaves_of(input), 2 * room.shape[0]);
        borders.is_saving = false;
      }
      return executor.step("in place", run(destination, borders), destination, epilogue, stencil);
    }
  }
  write_apart_if(clash, executor, destination,
                 [&](const auto& to) { executor.step("", run(to, {}), to, epilogue, stencil); });
}

}  // namespace plait::detail
