// The bytes that a kernel must move, each counted once. These are templates so that only programs that call explain
// compile them.
#pragma once

#include <plait/detail/expr/region.hpp>

#include <vector>

namespace plait::detail {

/// A region's elements as a set: its axes from the widest pitch to the finest, all forwards, from its lowest element.
template <class Region>
struct footprint {
  index_t lowest;
  index_t element_bytes;
  struct axis {
    index_t pitch;  // in bytes
    index_t extent;
  };
  std::vector<axis> axes;

  explicit footprint(const Region& part) : lowest(part.bounds().first), element_bytes(part.element_bytes) {
    for (std::size_t k = 0; k < part.shape.size(); ++k) {
      if (part.shape[k] > 1 && part.strides[k] != 0)
        axes.push_back({part.pitch(k) * element_bytes, part.shape[k]});
    }
    std::ranges::sort(axes, std::greater{}, [](const axis& a) { return std::pair(a.pitch, a.extent); });
  }

  /// Whether its elements are points of one grid with those of `other`.
  [[nodiscard]] bool lines_up_with(const footprint& other) const {
    return element_bytes == other.element_bytes &&
           std::ranges::equal(axes, other.axes, {}, &axis::pitch, &axis::pitch) &&
           (lowest - other.lowest) % (axes.empty() ? max_index : axes.back().pitch) == 0;
  }
};

/// The points in the union of boxes that line up, along axes `axis` and later. `starts` are their first points.
/// This sweeps the axis: between two ends of boxes, every step has the same cross-section.
template <class Footprint>
index_t points_in(const std::vector<const Footprint*>& boxes, const std::vector<index_t>& starts,
                  std::size_t axis) {
  if (boxes.empty()) return 0;
  if (axis == boxes[0]->axes.size()) return 1;
  const index_t pitch = boxes[0]->axes[axis].pitch;
  // A start goes to the nearest step, so that a small shift backwards along a later axis stays small.
  const auto step_of = [&](std::size_t k) {
    const index_t from_first = starts[k] + (axis + 1 < boxes[0]->axes.size() ? pitch / 2 : 0);
    return from_first / pitch - (from_first % pitch < 0 ? 1 : 0);
  };
  std::vector<index_t> ends;
  for (std::size_t k = 0; k < boxes.size(); ++k)
    ends.insert(ends.end(), {step_of(k), step_of(k) + boxes[k]->axes[axis].extent});
  std::ranges::sort(ends);
  index_t points = 0;
  for (std::size_t e = 0; e + 1 < ends.size(); ++e) {
    if (ends[e] == ends[e + 1]) continue;
    std::vector<const Footprint*> present;
    std::vector<index_t> rest;
    for (std::size_t k = 0; k < boxes.size(); ++k) {
      if (ends[e] < step_of(k) || ends[e] >= step_of(k) + boxes[k]->axes[axis].extent) continue;
      present.push_back(boxes[k]);
      rest.push_back(starts[k] - step_of(k) * pitch);
    }
    points += (ends[e + 1] - ends[e]) * points_in(present, rest, axis + 1);
  }
  return points;
}

/// The bytes of these leaves. Those with the same strides in any order, as shifted slices and transposes of one array
/// have, are counted once where they overlap. A shift of half a row or more is taken for no overlap.
template <class Region>
index_t distinct_bytes(std::span<const Region> leaves) {
  using box = footprint<Region>;
  index_t bytes = 0;
  std::vector<box> parts;
  for (const region& part : leaves) {
    if (part.address == 0) {  // empty, or too large for explain to give an address
      bytes = saturating_add(bytes, saturating_multiply(part.cells(), part.element_bytes));
    } else if (!part.is_empty()) {
      parts.emplace_back(part);
    }
  }
  while (!parts.empty()) {
    const box first = parts[0];
    const auto lines_up = [&](const box& part) { return part.lines_up_with(first); };
    std::vector<const box*> boxes;
    std::vector<index_t> starts;
    for (const box& part : parts) {
      if (!lines_up(part)) continue;
      boxes.push_back(&part);
      starts.push_back(part.lowest - first.lowest);
    }
    bytes = saturating_add(bytes, saturating_multiply(points_in(boxes, starts, 0), first.element_bytes));
    std::erase_if(parts, lines_up);
  }
  return bytes;
}

}  // namespace plait::detail
