// A pipeline on the CPU. A thread runs all the steps over one tile, whose planes stay in its cache.
#pragma once

#include <plait/detail/stencil/host_taps.hpp>
#include <plait/detail/stencil/host_tiles.hpp>
#include <plait/detail/stencil/pipeline/steps.hpp>

namespace plait::detail {

struct thread_team {
  static constexpr bool has_aligned_packets = false;
  PLAIT_INLINE static constexpr int member() { return 0; }
  PLAIT_INLINE static constexpr int size() { return 1; }
  PLAIT_INLINE static void sync() {}
};

template <int Rank>
using thread_tile = pipeline_tile<thread_team, 1, Rank>;

/// Calls `body(cell, count)` for each row of a range.
template <int Rank, class Body>
void for_each_row(const cell_range<Rank>& cells, const Body& body) {
  const dims<Rank> extents = vec_cast<index_t>(cells.last - cells.first);
  if (extents.back() > 0)
    for_each_row(extents, [&](const dims<Rank>& row) { body(cells.first + row, extents.back()); });
}

template <int Rank, class Reader, class T>
void run_step(const thread_tile<Rank>& tile, const step_layout<Rank>& step,
              const load_step<Reader, T, Rank>& load) {
  const auto border = tile.template border_of<T>(step);
  const dims<Rank> origin = tile.corner + step.where.shift;
  if (tile.layout.is_saving) return border.exists ? save_host_border(load.input, origin, border) : void();
  cell_block<T, Rank> block{
      tile.template plane<T>(step.plane), vec_cast<index_t>(tile.layout.tiles.pitches), {}};
  if (border.exists) return block.load(load.input, origin, border);
  const cell_range<Rank> cells = tile.existing(step);
  const auto copy = [&](const auto& input) {
    block.load(input, origin + cells.first, vec_cast<index_t>(cells.last - cells.first),
               tile.offset_of(cells.first));
  };
  tile.is_inner || step.where.wraps == 0 ? copy(load.input.inside) : copy(load.input);
}

template <int Rank, class Reader, class T>
void run_step(const thread_tile<Rank>& tile, const step_layout<Rank>& step,
              const combine_step<Reader, T>& combine) {
  for_each_row(tile.existing(step), [&](const cell_index<Rank>& cell, index_t count) {
    // Private copies, which the compiler knows that no store can change.
    const Reader source = combine.source;
    const auto plane = tile.template plane<T>(step.plane);
    const int first = tile.offset_of(cell);
    for_each_packet<host_width<widest_field<T>>>(count, [&](auto lanes, index_t done) {
      const int offset = first + static_cast<int>(done);
      scatter_fields(plane, offset, read_with<lanes()>(source, dims<Rank>{}, tile, offset));
    });
  });
}

template <int Rank, class Out, class Axis, class Rule>
void run_step(const thread_tile<Rank>& tile, const step_layout<Rank>& step,
              const window_step<Out, Axis, Rule>& stencil) {
  using In = typename Axis::value_type;
  const cell_ring<Rank> held = prepare_stencil(tile, step, stencil.halo);
  for_each_row(held.inner, [&](const cell_index<Rank>& cell, index_t count) {
    // Local copies, and a stride that the compiler knows, let the loop become vector code.
    const Rule own = stencil.rule;
    const dims<Rank> shape = stencil.halo.shape;
    const wrapped_rule<Rule> rule{own, shape};
    const auto input = tile.template plane<In>(step.input);
    const auto output = tile.template plane<Out>(step.plane);
    const dims<Rank> at = tile.corner + step.where.shift + stencil.halo.shift() + cell;
    dims<Rank> strides = vec_cast<index_t>(tile.layout.tiles.pitches);
    strides.back() = 1;
    const index_t first = tile.offset_of(cell);
    const auto fill = [&](Out* __restrict values, index_t from, index_t length) {
      for (index_t i = 0; i < length; ++i)
        values[i] = apply_at(rule, input, first + from + i, strides, along_row(at, from + i));
    };
    if constexpr (is_tuple<Out>) {
      for (index_t i = 0; i < count; ++i) {
        packet<Out, 1> value;
        fill(value.begin(), i, 1);
        scatter_fields(output, first + i, value);
      }
    } else {
      fill(output + first, 0, count);
    }
  });
  keep_fixed_cells<Out>(tile, step, stencil.halo, held);
}

template <int Rank, class Axis, class Weights>
void run_step(const thread_tile<Rank>& tile, const step_layout<Rank>& step,
              const weighted_step<Axis, Weights, Rank>& sum) {
  using T = typename Axis::value_type;
  const cell_ring<Rank> held = prepare_stencil(tile, step, sum.halo);
  std::vector<weighted_tap<T>> taps;
  for (cell_index<Rank> at{}; at[0] < sum.taps.extents[0]; advance(at, sum.taps.extents))
    taps.push_back({tile.offset_of(at - sum.taps.before), read_one(sum.weights, vec_cast<index_t>(at))});
  for_each_row(held.inner, [&](const cell_index<Rank>& cell, index_t count) {
    const int first = tile.offset_of(cell);
    sum_taps(tile.template plane<T>(step.plane) + first, tile.template plane<T>(step.input) + first, count,
             std::span(std::as_const(taps)));
  });
  keep_fixed_cells<T>(tile, step, sum.halo, held);
}

template <int Rank, class Sink, class Reader>
void run_step(const thread_tile<Rank>& tile, const step_layout<Rank>& step,
              const sink_step<Sink, Reader>& last) {
  const Reader source = last.source;
  last.sink(
      tile_source<thread_tile<Rank>, Reader>{tile, source, tile.first_output(), tile.outputs(step).last});
}

template <int Rank, class Writer, class Reader>
void run_step(const thread_tile<Rank>& tile, const step_layout<Rank>& step,
              const sink_step<tile_writer<Writer>, Reader>& last) {
  using value = decltype(read_with<1>(last.source, dims<Rank>{}, tile, 0)[0]);
  for_each_row(tile.outputs(step), [&](const cell_index<Rank>& cell, index_t count) {
    const auto own = last;
    const dims<Rank> first = tile.first_output() + cell;
    const int offset = tile.output_offset(cell);
    const int scale = tile.layout.scale.back();
    for_each_packet<host_width<widest_field<std::remove_cvref_t<value>>>>(
        count, [&](auto lanes, index_t done) {
          const dims<Rank> at = along_row(first, done);
          write(own.sink.destination, at,
                read_with<lanes()>(own.source, at, tile, offset + scale * static_cast<int>(done)));
        });
  });
}

template <class Steps, int Rank>
void run_pipeline(host /*space*/, Steps /*types*/, const pipeline_job<1, Rank>& job) {
  const auto& layout = job.layout;
  const index_t tiles = layout.tiles.blocks;
  const auto make_planes = [&] { return std::make_unique_for_overwrite<std::byte[]>(layout.bytes); };
  parallel_for(tiles, tiles * layout.tiles.cells(), make_planes, [&](const auto& memory, index_t number) {
    const thread_tile<Rank> tile(layout, memory.get(), number);
    for (const bool loads : {true, false}) {
      for (int n = 0; n < layout.count && (loads || !layout.is_saving); ++n) {
        const auto& step = layout.steps[n];
        if ((step.kind == step_kind::load) != loads) continue;
        const auto run = [&](const auto& own) { run_step(tile, step, own); };
        visit_step(Steps{}, step.code, job.arguments[n].data(), host_function<decltype(run)>{run});
      }
    }
  });
}

}  // namespace plait::detail
