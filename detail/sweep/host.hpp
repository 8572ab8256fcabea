// Sweeps on the CPU. A thread takes a group of lines side by side, which makes vector code and hides each step's latency.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/sweep/lines.hpp>
#include <plait/detail/sweep/node.hpp>
#include <plait/detail/sweep/tuning.hpp>

namespace plait::detail {

/// The groups of some lines, whose map has them along its first axis and side by side along its last.
template <int Rank, int From>
struct line_groups {
  axis_map<Rank, From> map;
  index_t size;

  line_groups(const line_map<Rank, From>& all, index_t most)
      : map(all.with_first(all.axis).map),
        size(lesser(all.abreast() > 1 ? most : lesser<index_t>(most, tuning::host_line_packet),
                    map.shape.back())) {}

  /// Calls `body(scratch, first cell, lines)` for each, in parallel.
  template <class MakeScratch, class Body>
  void for_each(const MakeScratch& make_scratch, const Body& body) const {
    dims<Rank> counts = map.shape;
    counts[0] = 1;
    counts.back() = ceil_div(counts.back(), size);
    const unraveller<index_t, Rank> unravel(counts);
    parallel_for(product(counts), product(map.shape), make_scratch, [&](auto& scratch, index_t number) {
      dims<Rank> first = unravel(number);
      first.back() *= size;
      body(scratch, first, lesser(size, map.shape.back() - first.back()));
    });
  }
};

template <class Destination, class Epilogue, sweep_node Sweep>
void run_kernel(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                const Sweep& sweep) {
  using carry = value_of<Sweep>;
  const line_groups groups(lines_of(destination, epilogue, sweep), tuning::host_lines);
  const auto input = remap(nth<0>(sweep.children), groups.map);
  const auto first = remap(nth<1>(sweep.children), groups.map);
  const auto to = remap(destination, groups.map);
  const auto around = remap(epilogue, groups.map);
  const auto make_carries = [&] { return std::make_unique_for_overwrite<carry[]>(groups.size); };
  groups.for_each(make_carries, [&](const auto& scratch, auto start, index_t lines) {
    // Private copies, which the compiler knows that no store can change.
    const auto step = step_in<host>(sweep);
    const auto reader = make_reader<target<host>>(input);
    const auto writer = make_reader<target<host>>(to);
    const auto through = make_reader<target<host>>(around);
    carry* const carries = scratch.get();
    const auto firsts = make_reader<target<host>>(first);
    for (index_t line = 0; line < lines; ++line) carries[line] = read_one(firsts, along_row(start, line));
    for (const index_t length = groups.map.shape[0]; start[0] < length; ++start[0]) {
      for_each_packet<tuning::host_line_packet>(lines, [&](auto lanes, index_t line) {
        const auto at = along_row(start, line);
        const auto cells = read<lanes()>(reader, at);
        auto values = load_strided<lanes()>(carries + line, 1);
        for (int lane = 0; lane < lanes(); ++lane) values[lane] = step(values[lane], cells[lane]);
        store_strided(carries + line, 1, values);
        write(writer, at, read_with<lanes()>(through, at, values));
      });
    }
  });
}

}  // namespace plait::detail
