// Tridiagonal systems on the CPU. A thread eliminates a group of lines side by side, and keeps their rows in its cache.
#pragma once

#include <plait/detail/sweep/host.hpp>
#include <plait/detail/sweep/tridiagonal/node.hpp>

namespace plait::detail {

/// Does nothing if there are `findings`, and they have allowed the partition method.
template <class Destination, class Epilogue, tridiagonal_node Solve>
void run_elimination(host /*space*/, const Destination& destination, const Epilogue& epilogue,
                     const Solve& solve, const std::uint8_t* findings) {
  using T = value_of<Solve>;
  if (findings != nullptr && allow_partition(findings)) return;
  const index_t length = solve.shape[solve.op.swept];
  const index_t fitting = tuning::host_line_bytes / sizeof(equation<T>) / length;
  const line_groups groups(line_map<Solve::rank>{box_map({}, solve.shape), solve.op.swept},
                           std::clamp<index_t>(fitting, 2 * tuning::host_line_packet, tuning::host_lines));
  const auto arranged = remap_system(solve, groups.map, 0);
  const auto to = remap(destination, groups.map);
  const auto around = remap(epilogue, groups.map);
  const auto make_rows = [&] {
    return allocate_leaf<equation<T>, host>(dims<1>{length * groups.size}, lifetime::temporary);
  };
  groups.for_each(make_rows, [&](const auto& scratch, auto start, index_t lines) {
    // Private copies, which the compiler knows that no store can change.
    const system_reader<host, std::remove_const_t<decltype(arranged)>> system(arranged);
    const auto writer = make_reader<target<host>>(to);
    const auto through = make_reader<target<host>>(around);
    equation<T>* row = scratch.data;

    vec<elimination<T>, tuning::host_lines> down;
    for (; start[0] < length; ++start[0], row += lines) {
      for (int line = 0; line < lines; ++line)
        row[line] =
            down[line].take(system.row(along_row(start, line), start[0] == 0, start[0] == length - 1)).pivot;
    }
    vec<substitution<T>, tuning::host_lines> up;
    for (int line = 0; line < lines; ++line) up[line] = {divide_fn{}(down[line].right, down[line].first)};
    while (--start[0] >= 0) {
      row -= lines;
      for (int line = 0; line < lines; ++line) {
        const auto at = along_row(start, line);
        write(writer, at, read_with<1>(through, at, packet<T, 1>{up[line].take(row[line])}));
      }
    }
  });
}

}  // namespace plait::detail
