// One stencil kernel whose input may be its destination.
#pragma once

#include <plait/detail/plan/schedule.hpp>
#include <plait/detail/stencil/borders.hpp>
#include <plait/detail/stencil/host_tiles.hpp>
#include <plait/detail/stencil/streaming/layout.hpp>

namespace plait::detail {

/// Whether writing `destination` could change what a stencil has yet to use. An array that a function takes as plain
/// values may be the destination: tiles may load the cells of their neighbours, but never look at them.
template <class Destination, class Epilogue, class Stencil>
bool overwrites_input(const Destination& destination, const Epilogue& epilogue, const Stencil& stencil) {
  if constexpr (window_node<Stencil>) {
    const auto is_overwritten = [&]<class Field>(const Field& values, int number) {
      const bool is_in_step = is_leaf<Field> && largest(rule_of<Stencil>::radius_of(number)) == 0;
      return conflict(leaves_of(destination), leaves_of(values), is_in_step);
    };
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return conflicts(destination, epilogue) ||
             (is_overwritten(field_node<K>(nth<0>(stencil.children)), K) || ...);
    }(field_indices<value_of<input_of<Stencil>>>{});
  } else {
    return conflicts(destination, epilogue, stencil);
  }
}

template <class Executor, class Destination, class Epilogue, class Stencil>
void emit_in_tiles(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                   const Stencil& stencil) {
  using in = value_of<input_of<Stencil>>;
  const auto& halo = stencil.op.halo;
  const auto& input = nth<0>(stencil.children);
  const auto run = [&](const auto& to, const saved_borders<Stencil::rank>& borders) {
    return [&, borders](auto space) { run_kernel(space, to, epilogue, stencil, borders); };
  };

  const bool clash = overwrites_input(destination, epilogue, stencil);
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
    // A single tile reads all its cells before it writes any, unless it is streamed.
    const bool has_borders = tiles > 1 || (gpu_space<typename Executor::space> && streams_planes<Stencil>);
    bool is_safe = !has_borders || has_thin_border(tile, halo.before, halo.after);
    if constexpr (requires { loads_tile_once(typename Executor::space{}, stencil); })
      is_safe = is_safe && loads_tile_once(typename Executor::space{}, stencil);
    if (is_safe) {
      saved_borders<Stencil::rank> borders;
      if (has_borders) borders = {vec_cast<int>(tile), vec_cast<int>(halo.before), vec_cast<int>(halo.after)};
      const auto room = executor.template temporary<std::uint8_t>(
          dims<1>{borders.template bytes_for<in>(tiles)}, borders_reason);
      borders.memory = reinterpret_cast<std::byte*>(room.data);
      borders.is_in_place = true;
      if (has_borders) {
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
