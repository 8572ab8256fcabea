// Printing, in NumPy's layout.
#pragma once

#include <plait/detail/io/format.hpp>
#include <plait/expression.hpp>

namespace plait {

/// Prints the values in aligned columns, using the stream's precision and flags. This waits for the device.
/// Past 1,000 elements only three at each end of an axis are shown.
template <detail::memory_space Fallback = default_space, expression E>
std::ostream& operator<<(std::ostream& out, const E& e) {
  constexpr int rank = E::rank;
  constexpr std::int64_t shown = detail::printed_at_each_end;
  const auto& source = detail::node_of(e);

  // Each axis becomes two: which end, and the place within it.
  detail::axis_map<2 * rank, rank> ends;
  std::vector<detail::printed_axis> axes;
  for (int k = 0; k < rank; ++k) {
    const std::int64_t extent = source.shape[k];
    const bool elided = e.size() > detail::printed_in_full && extent > 2 * shown;
    ends.walk(2 * k, k, elided ? 2 : 1, extent - shown);
    ends.walk(2 * k + 1, k, elided ? shown : extent);
    axes.push_back({elided ? 2 * shown : extent, elided});
  }
  const auto values = detail::transferred<host, detail::space_of<E, Fallback>>(detail::remap(source, ends),
                                                                               detail::lifetime::temporary);

  std::vector<std::string> cells;
  for (std::int64_t k = 0; k < product(ends.shape); ++k)
    cells.push_back(detail::format_value(out, values.data[k]));
  return out << detail::lay_out(cells, axes);
}

}  // namespace plait
