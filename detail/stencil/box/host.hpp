// Sums, minima and maxima over a box on the CPU. Nothing is ever subtracted, so a value affects only the windows that hold it.
#pragma once

#include <plait/detail/stencil/box/runs.hpp>
#include <plait/detail/stencil/host_taps.hpp>
#include <plait/detail/stencil/host_tiles.hpp>

#include <algorithm>
#include <vector>

namespace plait::detail {

/// to[i] += from[i]. The two may overlap if `from` is the later.
template <class Rule, class T>
void add_cells(T* to, const T* from, index_t count) {
  PLAIT_SIMD
  for (index_t i = 0; i < count; ++i) to[i] = Rule{}(to[i], from[i]);
}

/// Makes each of the first `count - (width - 1) * stride` cells the sum of `width` cells, `stride` apart, and
/// returns that number. Sums of 2, 4, 8 ... cells are each made from two of the size before, and the window
/// from one of these for each bit of its width.
template <class Rule, class T, int Rank>
index_t sum_by_doubling(cell_block<T, Rank>& block, index_t count, index_t stride, index_t width) {
  const index_t outputs = count - (width - 1) * stride;
  auto sums = cell_block<T, 1>::allocate({outputs});
  std::copy_n(block.fields, outputs, sums.fields);  // the width is odd
  for (index_t span = 2, done = 1; span <= width; span *= 2) {
    count -= span / 2 * stride;
    add_cells<Rule>(block.fields, block.fields + span / 2 * stride, count);
    if ((width & span) == 0) continue;
    add_cells<Rule>(sums.fields, block.fields + done * stride, outputs);
    done += span;
  }
  block.fields = sums.fields;
  block.storage = std::move(sums.storage);
  return outputs;
}

/// The sum of the input's cells [first, last) in the row of `at`.
template <class Rule, class T, class Reader, class Axis, int Rank>
T sum_gap(const extended_reader<Reader, Axis, Rank>& input, dims<Rank> at, index_t first, index_t last) {
  T total = Rule::template identity<T>();
  for (const run& part : runs_of(input.halo.axes.back(), input.halo.shape.back(), first, last)) {
    if (part.times <= 0) continue;
    batched_total<Rule, T> sum;
    for (at.back() = part.first; at.back() < part.first + part.count; ++at.back()) sum.add(input.cell(at));
    total = Rule{}(total, Rule::of_equal(sum.value(), part.times));
  }
  return total;
}

/// A row of outputs whose windows are far longer than it. Only the stretches where they begin and end are
/// copied; the gap between those is in every window.
template <class Rule, class T, class Work, int Rank>
void sum_long_windows(const Work& work, const host_tile<Rank>& row, index_t radius) {
  const auto input = work.input();
  const index_t length = round_up<index_t>(row.extents.back(), 2);
  dims<Rank> stretch = row.extents;
  stretch.back() = length;
  const dims<Rank> left = work.footprint(row).origin;
  auto block = cell_block<T, Rank>::allocate(along_row(stretch, length));
  block.load(input, left, stretch);
  block.load(input, along_row(left, 2 * radius), stretch, length);
  sum_by_doubling<Rule>(block, 2 * length, 1, length + 1);
  const T gap = sum_gap<Rule, T>(input, left, left.back() + length, left.back() + 2 * radius);
  work.store(row, [&](T* sums, const dims<Rank>& cell, index_t count) {
    for (index_t i = 0; i < count; ++i) sums[i] = Rule{}(block.fields[cell.back() + i], gap);
  });
}

template <class Rule, class T>
struct plain_tap {
  index_t offset;

  static T start() { return Rule::template identity<T>(); }
  T operator()(const T& total, const T* cells) const { return Rule{}(total, cells[offset]); }
};

template <class Destination, class Epilogue, box_node Box>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue, const Box& box,
                const saved_borders<Box::rank>& borders) {
  using T = value_of<Box>;
  using Rule = rule_of<Box>;
  constexpr int rank = Box::rank;
  // Up to here, adding a row's cells in registers beats passes over the tile.
  constexpr index_t few_taps = 20;
  const dims<rank> radius = box.op.halo.before;
  dims<rank> passes = radius;
  if (2 * radius.back() < few_taps) passes.back() = 0;
  const bool rows_only = along_row(radius, -radius.back()) == dims<rank>{};

  std::vector<plain_tap<Rule, T>> taps;
  for (index_t k = 0; k <= 2 * (radius.back() - passes.back()); ++k) taps.push_back({k});

  const host_stencil work(destination, epilogue, box, borders);
  work.for_each_tile([&](const host_tile<rank>& tile) {
    if (rows_only && radius.back() > greater_of<index_t>(box.shape.back(), few_taps)) {
      return for_each_row(tile.extents, [&](const dims<rank>& row) {
        sum_long_windows<Rule, T>(
            work,
            host_tile<rank>{tile.origin + row, along_row(splat<rank>(index_t{1}), tile.extents.back() - 1)},
            radius.back());
      });
    }
    auto block = passes == dims<rank>{} ? work.cells(tile) : work.copy_cells(tile);
    index_t count = product(work.footprint(tile).extents);
    for (int k = 0; k < rank; ++k) {
      if (passes[k] > 0) count = sum_by_doubling<Rule>(block, count, block.strides[k], 2 * passes[k] + 1);
    }
    work.store(tile, [&](T* sums, const dims<rank>& cell, index_t length) {
      sum_taps(sums, block.fields + inner_product(cell, block.strides), length,
               std::span(std::as_const(taps)));
    });
  });
}

}  // namespace plait::detail
