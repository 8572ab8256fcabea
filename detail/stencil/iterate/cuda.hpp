// The kernel that takes several steps for one trip through memory.
//
//     +-------------------------+
//     | margin: steps x radius  |    A block loads a tile and keeps it in registers, a column of
//     |    +---------------+    |    packets a thread. At each step a thread gets its neighbours
//     |    |    outputs    |    |    along the row by shuffle, and those above and below through
//     |    +---------------+    |    shared memory.
//     +-------------------------+
//
// Cells near the tile's border have no true neighbours, so a wrong region grows inwards by one radius a step.
// Only what it never reaches is stored.
//
// All tiles take the same steps. Cells beyond a wrapping edge evolve rightly by themselves. At any other edge
// the cells pass through shared memory after each step,
// where those that a boundary rule governs are not overwritten.
#pragma once

#include <plait/detail/backend/warp.hpp>
#include <plait/detail/stencil/iterate/edges.hpp>
#include <plait/detail/stencil/iterate/layout.hpp>
#include <plait/detail/stencil/iterate/node.hpp>
#include <plait/detail/stencil/tile_load.hpp>
#include <plait/detail/stencil/tile_store.hpp>

namespace plait::detail {

/// One thread's part of the tile. `State` is the leading fields of `In`, which evolve.
template <class Layout, class In, class State, class Fields = field_indices<In>>
class temporal_cells;

template <class Layout, class In, class State, int... K>
class temporal_cells<Layout, In, State, std::integer_sequence<int, K...>> {
  static constexpr int rank = Layout::rank;
  static constexpr int width = Layout::width;
  static constexpr int count = product(Layout::item());
  using index = cell_index<rank>;

  /// The thread's cells and those within a radius of them.
  PLAIT_INLINE static constexpr index patch() { return Layout::radius() + Layout::item() + Layout::radius(); }
  template <int Field>
  using patch_of = vec<field_t<Field, In>, product(patch())>;

 public:
  __device__ __forceinline__ temporal_cells(const pointers_to<In>& tile, int thread)
      : tile_(tile), corner_(position_in(Layout::grid(), thread) * Layout::item()), thread_(thread) {
    load<field_count<In>>();
  }

  /// Writes the evolving cells to shared memory: all, or only the rows that other threads will read.
  __device__ __forceinline__ void publish(bool all) const {
    PLAIT_UNROLL
    for (int first = 0; first < count; first += width) {
      const index at = position_in(Layout::item(), first);
      bool wanted = all;
      PLAIT_UNROLL
      for (int k = 0; k < rank - 1; ++k)
        wanted |= at[k] < Layout::radius()[k] || at[k] >= Layout::item()[k] - Layout::radius()[k];
      if (wanted) (store_packet<K>(first), ...);
    }
  }

  /// Writes the evolving cells that lie in `live`.
  /// Shared memory keeps the values that the others were loaded with.
  __device__ __forceinline__ void publish_within(const cell_range<rank>& live) const {
    PLAIT_UNROLL
    for (int first = 0; first < count; first += width) {
      const index cell = corner_ + position_in(Layout::item(), first);
      if (live.holds(cell, item_extents<rank, 1, width>())) {
        (store_packet<K>(first), ...);
        continue;
      }
      PLAIT_UNROLL
      for (int lane = 0; lane < width; ++lane) {
        const packet<State, 1> value{convert<State>(cells_[first + lane])};
        if (live.holds(along_row(cell, lane))) store_fields(tile_, own_offset(first) + lane, value);
      }
    }
  }

  /// One step. The rule sees each cell at `index_of(cell)`.
  template <class Rule, class IndexOf>
  __device__ __forceinline__ void step(const Rule& rule, const IndexOf& index_of) {
    step_with(rule, index_of, patch_of<K>{}...);
  }

  /// Takes the leading `Fields` fields of all the cells from shared memory.
  template <int Fields>
  __device__ __forceinline__ void load() {
    PLAIT_UNROLL
    for (int first = 0; first < count; first += width) ((K < Fields ? load_packet<K>(first) : void()), ...);
  }

 private:
  PLAIT_INLINE static int offset_of(index cell) {
    PLAIT_UNROLL
    for (int k = 0; k < rank; ++k) cell[k] &= Layout::tile()[k] - 1;
    return inner_product(cell, row_major_strides(Layout::tile()));
  }

  PLAIT_INLINE int own_offset(int number) const {
    const index pitches = row_major_strides(Layout::tile());
    return inner_product(corner_, pitches) + inner_product(position_in(Layout::item(), number), pitches);
  }

  template <int Field>
  __device__ __forceinline__ void load_packet(int first) {
    const auto values = load_aligned<width>(field<Field>(tile_) + own_offset(first));
    PLAIT_UNROLL
    for (int lane = 0; lane < width; ++lane) field<Field>(cells_[first + lane]) = values[lane];
  }

  template <int Field>
  __device__ __forceinline__ void store_packet(int first) const {
    if constexpr (Field < field_count<State>) {
      store_aligned(field<Field>(tile_) + own_offset(first),
                    field_lanes<Field>(load_strided<width>(&cells_[first], 1)));
    }
  }

  /// Fills `row` of a patch, whose first own cell is at `at` from this thread's corner.
  template <int Field, class T>
  __device__ __forceinline__ void fill_row(T* row, const index& at) const {
    constexpr int radius = Layout::radius().back();
    constexpr int length = Layout::item().back();
    bool own = true;
    PLAIT_UNROLL
    for (int k = 0; k < rank - 1; ++k) own = own && at[k] >= 0 && at[k] < Layout::item()[k];
    if (own) {
      const int first = inner_product(at, row_major_strides(Layout::item()));
      PLAIT_UNROLL
      for (int x = -radius; x < length + radius; ++x) {
        const T value = field<Field>(cells_[first + (x + length) % length]);
        row[radius + x] = x < 0        ? from_lane(value, thread_ + tuning::warp_size - 1)
                          : x < length ? value
                                       : from_lane(value, thread_ + 1);
      }
    } else if constexpr (rank > 1) {
      // Plain loads, unlike shuffles, vanish if the rule never names the cell.
      const auto values = load_aligned<width>(field<Field>(tile_) + offset_of(corner_ + at));
      PLAIT_UNROLL
      for (int x = -radius; x < width + radius; ++x) {
        row[radius + x] =
            x >= 0 && x < width ? values[x] : field<Field>(tile_)[offset_of(along_row(corner_ + at, x))];
      }
    }
  }

  /// Goes down the patch, and computes each row of cells as soon as its windows are there, so that few rows
  /// are ever in registers twice.
  template <class Rule, class IndexOf, class... Patches>
  __device__ __forceinline__ void step_with(const Rule& rule, const IndexOf& index_of, Patches... patches) {
    constexpr index radius = Layout::radius();
    constexpr index pitches = row_major_strides(patch());
    constexpr int length = Layout::item().back();
    const pointers_to<In> fields(patches.begin()...);
    PLAIT_UNROLL
    for (int first = 0; first < product(patch()); first += patch().back()) {
      const index filled = along_row(position_in(patch(), first) - radius, radius.back());
      (fill_row<K>(patches.begin() + first, filled), ...);
      const index row = along_row(filled - radius, radius.back());
      bool ready = true;
      PLAIT_UNROLL
      for (int k = 0; k < rank; ++k) ready = ready && row[k] >= 0;
      if (!ready) continue;
      PLAIT_UNROLL
      for (int x = 0; x < length; ++x) {
        const index at = along_row(row, x);
        assign_leading(cells_[inner_product(at, row_major_strides(Layout::item()))],
                       apply_at(rule, fields, inner_product(at + radius, pitches), vec_cast<index_t>(pitches),
                                index_of(corner_ + at)));
      }
    }
  }

  pointers_to<In> tile_;
  index corner_;
  int thread_;
  vec<In, count> cells_;
};

/// Renews the images within a radius of the array, which has the cells `inside`. Inlined, its loop invariants would take the
/// registers that the steps need.
template <class Layout, class State, class Axis, int Rank>
__device__ __attribute__((noinline)) void renew_images(vec<Axis, Rank> axes, cell_range<Rank> inside) {
  using In = typename Axis::value_type;
  const pointers_to<In> tile = carve<In>(shared_memory(), product(Layout::tile()));
  const auto offset_of = [](const cell_index<Rank>& cell) {
    return inner_product(cell, row_major_strides(Layout::tile()));
  };
  const halo_rules<Axis, Rank> halo{{}, {}, {}, axes};
  const cell_ring<Rank> images = images_around(inside, axes, Layout::radius(), Layout::tile());
  for_each_in<product(Layout::grid())>(images, [&](const cell_index<Rank>& cell) {
    const In value = extend_tile(halo, inside, cell, [&](const cell_index<Rank>& from) {
      return load_cell<In>(tile, offset_of(from))[0];
    });
    store_fields(tile, offset_of(cell), packet<State, 1>{convert<State>(value)});
  });
}

/// Gives the cells around the `live` ones of the tile at `origin` the values of `fixed_at`.
template <class Layout, class State, class Axis, int Rank>
__device__ __attribute__((noinline)) void hold_cells(const halo_rules<Axis, Rank>& halo, dims<Rank> origin,
                                                     cell_range<Rank> live) {
  const auto tile = carve<typename Axis::value_type>(shared_memory(), product(Layout::tile()));
  const cell_range<Rank> inside = array_cells(halo, origin, Layout::tile());
  for_each_in<product(Layout::grid())>(
      cell_ring<Rank>{inside, inside.clipped(live)}, [&](const cell_index<Rank>& cell) {
        const int offset = inner_product(cell, row_major_strides(Layout::tile()));
        const packet<State, 1> value{halo.held_value(origin + cell, load_cell<State>(tile, offset)[0])};
        store_fields(tile, offset, value);
      });
}

template <class Ends, class Rule, int Width>
struct temporal_args {
  Ends ends;
  Rule rule;
  int steps;
  unsigned last_tiles;
  bool has_images;
  bool gives_values;  // by `fixed_at`
  tiling<Width, Rule::rank> tiles;
};

template <class State, class In, class Ends, class Rule, class Layout = temporal_layout<Rule, In>>
__global__ void __launch_bounds__(product(Layout::grid()),
                                  tuning::temporal_resident_threads / product(Layout::grid()))
    temporal_block_kernel(const __grid_constant__ temporal_args<Ends, Rule, Layout::width> args) {
  constexpr int rank = Rule::rank;
  constexpr int threads = product(Layout::grid());
  constexpr int width = Layout::width;
  const auto& tiles = args.tiles;
  const int thread = static_cast<int>(threadIdx.x);
  // The last tiles, which are at an edge and slower, go first: at the end they would leave the GPU half idle.
  const int block = static_cast<int>((blockIdx.x + gridDim.x - args.last_tiles) % gridDim.x);
  const dims<rank> origin = tiles.origin_of(block) - tiles.before;
  const pointers_to<In> tile = carve<In>(shared_memory(), product(Layout::tile()));

  load_tile<threads>(args.ends.input, origin, tiles.padded, tile);
  temporal_cells<Layout, In, State> cells(tile, thread);

  Rule rule = args.rule;
  const auto step = [&] {
    cells.step(rule, [&](const cell_index<rank>& cell) { return visible_index(args.ends, origin + cell); });
    ++rule.step;
    __syncthreads();
  };
  const cell_range<rank> live = live_cells(args.ends, origin, Layout::tile());
  if (live.holds({}, Layout::tile())) {
    // After two steps each cell can be back in the register that it started in.
    PLAIT_UNROLL_TWICE
    for (int left = args.steps; left > 0; --left) {
      step();
      cells.publish(false);
      __syncthreads();
    }
    cells.publish(true);
    __syncthreads();
  } else {
    PLAIT_NO_UNROLL
    for (int left = args.steps; left > 0; --left) {
      step();
      cells.publish_within(live);
      __syncthreads();
      const auto& halo = args.ends.input.halo;
      if constexpr (std::remove_cvref_t<decltype(halo)>::axis_type::is_sided) {
        if (args.gives_values && left == args.steps) {
          hold_cells<Layout, State>(halo, origin, live);
          __syncthreads();
        }
      }
      if (args.has_images) {
        renew_images<Layout, State>(halo.axes, array_cells(halo, origin, Layout::tile()));
        __syncthreads();
      }
      cells.template load<field_count<State>>();
    }
  }

  auto bounds = args.ends.bounds_of(tiles, block);
  bounds.computed = bounds.stored;  // fixed cells are in the tile already
  for (int number = thread; number < tiles.item_count; number += threads) {
    const auto cell = tiles.item_at(number);
    if (!bounds.stored.holds(cell)) continue;
    vec<packet<State, width>, Layout::stored_rows> rows;
    PLAIT_UNROLL
    for (int row = 0; row < Layout::stored_rows; ++row) {
      const int offset =
          inner_product(down_rows(cell + tiles.before, row), row_major_strides(Layout::tile()));
      rows[row] = load_fields<State, width>(tile, offset);
    }
    args.ends.store(bounds, cell, rows);
  }
}

template <gpu_space Space, class Destination, class Epilogue, temporal_block_node Steps>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Steps& blocked) {
  using in = value_of<input_of<Steps>>;
  auto ends = make_stencil_ends<Space>(destination, epilogue, blocked);
  auto rule = blocked.op.rule.first_step.template in<Space>();
  using layout = temporal_layout<decltype(rule), in>;

  const int steps = blocked.op.rule.steps;
  const auto margin = layout::margin(steps);
  const tiling<layout::width, Steps::rank> tiles(
      blocked.shape, vec_cast<index_t>(layout::tile()) - margin - margin, margin, margin,
      item_extents<Steps::rank, layout::stored_rows, layout::width>());
  launch(space, temporal_block_kernel<value_of<Steps>, in, decltype(ends), decltype(rule)>, tiles.blocks,
         product(layout::grid()), shared_bytes_for<in>(tiles.cells()),
         {ends, rule, steps,
          static_cast<unsigned>(tiles.blocks / ceil_div<index_t>(blocked.shape[0], tiles.outputs[0])),
          blocked.op.halo.any(has_images), blocked.op.halo.has(edge::fixed_at), tiles});
}

}  // namespace plait::detail
