// Several steps on the CPU. A thread copies a tile and its margin, steps between two copies of that in its cache, and stores
// what is still right. Each step computes a radius less on every side.
#pragma once

#include <plait/detail/stencil/host_tiles.hpp>
#include <plait/detail/stencil/iterate/edges.hpp>
#include <plait/detail/stencil/iterate/node.hpp>
#include <plait/detail/stencil/tuning.hpp>

namespace plait::detail {

template <class Rule, class In>
struct cached_steps {
  static constexpr int rank = Rule::rank;

  /// With three axes, a tile that fits has short rows and thick margins, and single steps are faster.
  static constexpr bool possible() { return rank <= 2; }

  static dims<rank> margin(index_t steps) { return splat<rank>(steps) * Rule::radius(); }

  static dims<rank> outputs(const dims<rank>& shape, index_t steps) {
    constexpr index_t cells = tuning::host_temporal_bytes / field_bytes<In>;
    const dims<rank> largest_tile = grow_tile(splat<rank>(index_t{1}), shape, margin(2 * steps),
                                              {cells, tuning::host_temporal_row, cells});
    return cover(shape, cover(shape, largest_tile));  // as many tiles, of equal size
  }

  /// The most steps whose margins add little work, or 0 for a grid that the caches hold anyway. The kernel counts on a
  /// margin that is shorter than the array.
  static int best_steps(const dims<rank>& shape, index_t steps) {
    if (product(shape) < tuning::host_temporal_grid_bytes / field_bytes<In>) return 0;
    for (index_t count = lesser<index_t>(steps, tuning::host_temporal_steps); count > 1; --count) {
      const dims<rank> tile = outputs(shape, count);
      const double work =
          product(vec_cast<double>(tile + margin(count - 1))) / product(vec_cast<double>(tile));
      if (work <= tuning::host_temporal_work && std::ranges::min(shape - margin(count)) > 0)
        return static_cast<int>(count);
    }
    return 0;
  }
};

/// The input, and the cells of it that a fixed boundary does not hold still.
template <class Input, int Rank>
struct evolving_input {
  Input input;
  dims<Rank> computed_first;
  dims<Rank> computed_last;
};

/// The two copies of a tile. They share the fields that are only read.
template <class Out, class In, class Ends, int Rank, class Evolving = field_indices<Out>>
class cached_tile;

template <class Out, class In, class Ends, int Rank, int... K>
class cached_tile<Out, In, Ends, Rank, std::integer_sequence<int, K...>> {
 public:
  cached_tile(const Ends& ends, const dims<Rank>& most)
      : ends_(ends),
        now_(cell_block<In, Rank>::allocate(most)),
        next_(cell_block<Out, Rank>::allocate(most)) {}

  /// Cell 0 is the input's at `origin`. Both copies need the cells that never change.
  void load(const dims<Rank>& origin, const dims<Rank>& extents) {
    origin_ = origin;
    extents_ = vec_cast<int>(extents);
    live_ = live_cells(ends_, origin, extents_);
    now_.load(ends_.input, origin, extents);
    for_each_stretch(cell_ring<Rank>{cell_range<Rank>(extents_), live_},
                     [&](const dims<Rank>& cell, index_t count, index_t /*done*/) {
                       const index_t offset = inner_product(cell, now_.strides);
                       (std::copy_n(field<K>(now_.fields) + offset, count, field<K>(next_.fields) + offset),
                        ...);
                     });
  }

  /// Leaves the cells right that lie at least `lost` inside the tile.
  template <class Rule>
  void step(const Rule& rule, const dims<Rank>& lost) {
    const cell_range<Rank> wanted(lost, vec_cast<index_t>(extents_) - lost, extents_);
    const auto [first, last] = wanted.clipped(live_);
    for_each_row(vec_cast<index_t>(last - first), [&](const dims<Rank>& row) {
      const index_t offset = inner_product(row + first, now_.strides);
      compute_row(rule, row + first, last.back() - first.back(), field<K>(next_.fields) + offset...);
    });
    (std::swap(field<K>(now_.fields), field<K>(next_.fields)), ...);
    for (int axis = 0; axis < Rank; ++axis) {
      if (has_images(ends_.input.halo.edges[axis])) renew_images(axis, wanted, Rule::radius()[axis]);
    }
  }

  void read_row(Out* __restrict values, const dims<Rank>& cell, index_t count) const {
    const index_t offset = inner_product(cell, now_.strides);
    for (index_t i = 0; i < count; ++i) values[i] = from_fields<Out>(field<K>(now_.fields)[offset + i]...);
  }

 private:
  /// Local copies, a stride that the compiler knows, and a function that is inlined let the loop become vector code.
  template <class Rule>
  __attribute__((flatten)) void compute_row(Rule rule, dims<Rank> cell, index_t count,
                                            field_t<K, Out>* __restrict... to) const {
    const auto fields = now_.fields;
    dims<Rank> strides = now_.strides;
    strides.back() = 1;
    const index_t centre = inner_product(cell, strides);
    for (index_t i = 0; i < count; ++i) {
      const Out value =
          apply_at(rule, fields, centre + i, strides, visible_index(ends_, along_row(origin_ + cell, i)));
      ((to[i] = field<K>(value)), ...);
    }
  }

  void renew_images(int axis, const cell_range<Rank>& wanted, int radius) {
    const auto& halo = ends_.input.halo;
    for (int distance = 1; distance <= radius; ++distance) {
      for (const index_t image : {index_t{-distance}, halo.shape[axis] - 1 + distance}) {
        dims<Rank> first = vec_cast<index_t>(wanted.first);
        dims<Rank> slab = vec_cast<index_t>(wanted.last - wanted.first);
        first[axis] = image - origin_[axis];
        slab[axis] = 1;
        if (first[axis] < wanted.first[axis] || first[axis] >= wanted.last[axis]) continue;
        const index_t away = (fold(halo.edges[axis], image, halo.shape[axis]) - image) * now_.strides[axis];
        for_each_row(slab, [&](const dims<Rank>& row) {
          const index_t offset = inner_product(first + row, now_.strides);
          (std::copy_n(field<K>(now_.fields) + offset + away, slab.back(), field<K>(now_.fields) + offset),
           ...);
        });
      }
    }
  }

  const Ends& ends_;
  dims<Rank> origin_{};
  cell_index<Rank> extents_{};
  cell_range<Rank> live_;
  cell_block<In, Rank> now_;
  cell_block<Out, Rank> next_;
};

template <class Destination, class Epilogue, temporal_block_node Steps>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                const Steps& blocked) {
  constexpr int rank = Steps::rank;
  using in = value_of<input_of<Steps>>;
  using layout = cached_steps<decltype(blocked.op.rule.first_step), in>;
  const int steps = blocked.op.rule.steps;
  const saved_borders<rank> none;
  const host_stencil work(destination, epilogue, blocked, none);
  const auto [first, last] = blocked.op.halo.computed_outputs();
  const evolving_input<decltype(work.input()), rank> ends{work.input(), first, last};
  const dims<rank> outputs = layout::outputs(blocked.shape, steps);
  const dims<rank> counts = cover(blocked.shape, outputs);
  const unraveller<index_t, rank> unravel(counts);
  const index_t per_task = ceil_div<index_t>(product(counts), tuning::host_temporal_tasks);

  parallel_for(ceil_div(product(counts), per_task), product(blocked.shape), [&](index_t task) {
    cached_tile<value_of<Steps>, in, decltype(ends), rank> cells(ends, outputs + layout::margin(2 * steps));
    for (index_t number = task * per_task; number < lesser((task + 1) * per_task, product(counts));
         ++number) {
      host_tile<rank> tile{unravel(number) * outputs, outputs};
      for (int k = 0; k < rank; ++k) tile.extents[k] = lesser(outputs[k], blocked.shape[k] - tile.origin[k]);
      cells.load(tile.origin - layout::margin(steps), tile.extents + layout::margin(2 * steps));
      auto rule = blocked.op.rule.first_step.template in<host>();
      for (int done = 1; done <= steps; ++done, ++rule.step) cells.step(rule, layout::margin(done));
      work.store(tile, [&](value_of<Steps>* values, const dims<rank>& cell, index_t count) {
        cells.read_row(values, cell + layout::margin(steps), count);
      });
    }
  });
}

}  // namespace plait::detail
