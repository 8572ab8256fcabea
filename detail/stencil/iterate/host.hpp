// Several steps on the CPU, by time skewing. A thread takes a tile with its margin, and slides two buffers along its first
// axis, in rounds. Each step goes from one buffer to the other, and computes a radius less on every side. Along the first
// axis it resumes where it stopped in the last round, a radius behind the step before. At radius 1:
//
//   plane    0 1 2 3 4 5 6 7
//   input        = = # # # #    buffer A    # is loaded or computed in this round
//   step 1     = = # # # #      buffer B    = is kept from the last round
//   step 2   = = # # # #        buffer A
//   step 3     # # # #          buffer B    These planes are stored. Then planes 4 to 7 of both move to the front.
#pragma once

#include <plait/detail/stencil/host_tiles.hpp>
#include <plait/detail/stencil/iterate/edges.hpp>
#include <plait/detail/stencil/iterate/host_layout.hpp>

namespace plait::detail {

/// The input, and the cells of it that a fixed boundary does not hold still.
template <class Input, int Rank>
struct evolving_input {
  Input input;
  dims<Rank> computed_first;
  dims<Rank> computed_last;
};

/// The two buffers. They share the fields that are only read.
template <class Out, class In, class Ends, int Rank, class Evolving = field_indices<Out>>
class sliding_buffers;

template <class Out, class In, class Ends, int Rank, int... K>
class sliding_buffers<Out, In, Ends, Rank, std::integer_sequence<int, K...>> {
  using axis_type = typename decltype(decltype(Ends::input)::halo)::axis_type;

 public:
  sliding_buffers(const Ends& ends, const dims<Rank>& most)
      : ends_(ends),
        now_(cell_block<In, Rank>::allocate(most)),
        next_(cell_block<Out, Rank>::allocate(most)) {}

  /// Moves on to the input's box of `extents` at `origin`, whose first `kept` planes ended the box before it.
  void load(const dims<Rank>& origin, const dims<Rank>& extents, index_t kept) {
    slide(now_, kept);
    slide(next_, kept);
    origin_ = origin;
    extents_ = vec_cast<int>(extents);
    kept_ = kept;
    live_ = live_cells(ends_, origin, extents_);
    const dims<Rank> first{kept};
    now_.load(ends_.input, origin + first, extents - first, kept * now_.strides[0]);

    // Both buffers need the cells that never change.
    const cell_range<Rank> loaded(first, extents, extents_);
    for_each_stretch(cell_ring<Rank>{loaded, loaded.clipped(live_)}, [&](const dims<Rank>& cell,
                                                                         index_t count, index_t /*done*/) {
      const index_t offset = inner_product(cell, now_.strides);
      (std::copy_n(field<K>(now_.fields) + offset, count, field<K>(next_.fields) + offset), ...);
    });
  }

  /// Takes a round's steps. `store(tile, fill)` is given the cells that have then taken them all.
  template <class Rule, class Store>
  void take_steps(Rule rule, int steps, const Store& store) {
    const dims<Rank> radius = vec_cast<index_t>(Rule::radius());
    const dims<Rank> behind{kept_ > 0 ? 2 * radius[0] : 0};
    dims<Rank> first{kept_};
    dims<Rank> last = vec_cast<index_t>(extents_);
    for (int done = 0; done < steps; ++done, ++rule.step) {
      first = first + radius - behind;
      last = last - radius;
      step(rule, {first, last, extents_});
      if constexpr (axis_type::is_sided) hold_cells({first, last, extents_});
      for (int axis = 0; axis < Rank; ++axis)
        (renew_images<K>(axis, {first - behind, last, extents_}, radius[axis]), ...);
    }
    store(host_tile<Rank>{origin_ + first, last - first},
          [&](Out* values, const dims<Rank>& cell, index_t count) { read_row(values, first + cell, count); });
    if (steps % 2 == 1) swap_buffers();  // each step must find its kept planes where it left them
  }

 private:
  template <class T>
  void slide(const cell_block<T, Rank>& block, index_t kept) const {
    const index_t plane = block.strides[0];
    [&]<int... F>(std::integer_sequence<int, F...>) {
      (std::copy_n(field<F>(block.fields) + (extents_[0] - kept) * plane, kept * plane,
                   field<F>(block.fields)),
       ...);
    }(field_indices<T>{});
  }

  void swap_buffers() { (std::swap(field<K>(now_.fields), field<K>(next_.fields)), ...); }

  template <class Rule>
  void step(const Rule& rule, const cell_range<Rank>& wanted) {
    const auto [first, last] = wanted.clipped(live_);
    for_each_row(vec_cast<index_t>(last - first), [&](const dims<Rank>& row) {
      const index_t offset = inner_product(row + first, now_.strides);
      compute_row(rule, row + first, last.back() - first.back(), field<K>(next_.fields) + offset...);
    });
    swap_buffers();
  }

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

  /// Gives those of the `computed` cells that are not live the values of `fixed_at`.
  void hold_cells(const cell_range<Rank>& computed) {
    const auto& halo = ends_.input.halo;
    if (!halo.has(edge::fixed_at)) return;
    const cell_range<Rank> inside = computed.clipped(array_cells(halo, origin_, extents_));
    for_each_stretch(cell_ring<Rank>{inside, inside.clipped(live_)}, [&](dims<Rank> cell, index_t count,
                                                                         index_t /*done*/) {
      for (; count > 0; --count, ++cell.back()) {
        const index_t offset = inner_product(cell, now_.strides);
        const packet<Out, 1> value{halo.held_value(origin_ + cell, load_cell<Out>(now_.fields, offset)[0])};
        scatter_fields(now_.fields, offset, value);
      }
    });
  }

  /// A window that covers an image also covers its source, so only such pairs within the `current` cells matter. An odd
  /// image of an earlier axis spoils the constants of a later one, so under such rules those are renewed too.
  template <int Field>
  void renew_images(int axis, const cell_range<Rank>& current, index_t radius) {
    const auto& halo = ends_.input.halo;
    const auto is_current = [&](index_t at) { return at >= current.first[axis] && at < current.last[axis]; };
    for (index_t distance = 1; distance <= radius; ++distance) {
      for (const index_t image : {-distance, halo.shape[axis] - 1 + distance}) {
        const edge rule = halo.axes[axis].rule(image > 0, set_of<axis_type>(Field));
        if (!has_images(rule) && !(axis_type::is_sided && rule == edge::constant)) continue;
        dims<Rank> first = vec_cast<index_t>(current.first);
        dims<Rank> slab = vec_cast<index_t>(current.last - current.first);
        first[axis] = image - origin_[axis];
        slab[axis] = 1;
        index_t source = image;
        const auto whole = halo.axes[axis].trace(source, halo.shape[axis], set_of<axis_type>(Field));
        const cell_change<field_t<Field, In>, axis_type::is_sided> changed{whole.how,
                                                                           field<Field>(whole.value)};
        source -= origin_[axis];
        if (!is_current(first[axis]) || !is_current(source)) continue;
        const index_t away = (source - first[axis]) * now_.strides[axis];
        for_each_row(slab, [&](const dims<Rank>& row) {
          auto* const to = field<Field>(now_.fields) + inner_product(first + row, now_.strides);
          std::transform(to + away, to + away + slab.back(), to, changed);
        });
      }
    }
  }

  void read_row(Out* __restrict values, const dims<Rank>& cell, index_t count) const {
    const index_t offset = inner_product(cell, now_.strides);
    for (index_t i = 0; i < count; ++i) values[i] = from_fields<Out>(field<K>(now_.fields)[offset + i]...);
  }

  const Ends& ends_;
  dims<Rank> origin_{};
  cell_index<Rank> extents_{};
  index_t kept_ = 0;
  cell_range<Rank> live_;
  cell_block<In, Rank> now_;
  cell_block<Out, Rank> next_;
};

template <temporal_block_node Steps>
using host_layout_of = cached_steps<decltype(rule_of<Steps>::first_step), value_of<input_of<Steps>>>;

/// Runs tiles of `outputs` through buffers of `planes`. Those are a whole tile's, or at least the layout's `least_planes`.
template <class Destination, class Epilogue, temporal_block_node Steps>
void run_skewed_tiles(const Destination& destination, const Epilogue& epilogue, const Steps& blocked,
                      const dims<Steps::rank>& outputs, index_t planes) {
  constexpr int rank = Steps::rank;
  using layout = host_layout_of<Steps>;
  const int steps = blocked.op.rule.steps;
  const saved_borders<rank> none;
  const host_stencil work(destination, epilogue, blocked, none);
  const auto [first, last] = blocked.op.halo.computed_outputs();
  const evolving_input<decltype(work.input()), rank> ends{work.input(), first, last};
  const dims<rank> counts = cover(blocked.shape, outputs);
  const unraveller<index_t, rank> unravel(counts);

  const auto make_buffers = [&] {
    dims<rank> most = outputs + layout::margin(2 * steps);
    most[0] = planes;
    return sliding_buffers<value_of<Steps>, value_of<input_of<Steps>>, decltype(ends), rank>(ends, most);
  };
  parallel_for(product(counts), product(blocked.shape), make_buffers, [&](auto& buffers, index_t number) {
    dims<rank> origin = unravel(number) * outputs;
    dims<rank> extents = layout::margin(2 * steps);
    for (int k = 0; k < rank; ++k) extents[k] += lesser(outputs[k], blocked.shape[k] - origin[k]);
    origin = origin - layout::margin(steps);
    const index_t end = origin[0] + extents[0];
    for (index_t kept = 0; origin[0] + kept < end; origin[0] += extents[0] - kept) {
      extents[0] = lesser(planes, end - origin[0]);
      buffers.load(origin, extents, kept);
      buffers.take_steps(blocked.op.rule.first_step.template in<host>(), steps,
                         [&](const host_tile<rank>& tile, const auto& fill) { work.store(tile, fill); });
      kept = layout::kept_planes(steps);
    }
  });
}

template <class Destination, class Epilogue, temporal_block_node Steps>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                const Steps& blocked) {
  using layout = host_layout_of<Steps>;
  const auto outputs = layout::outputs(blocked.shape, blocked.op.rule.steps);
  run_skewed_tiles(destination, epilogue, blocked, outputs, layout::planes(outputs, blocked.op.rule.steps));
}

}  // namespace plait::detail
