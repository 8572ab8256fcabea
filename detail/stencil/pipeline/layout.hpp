// What is decided about a pipeline, from plain data: each step's halo and plane, the tile, and where to cut.
#pragma once

#include <plait/detail/stencil/borders.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace plait::detail {

/// The rows of an item.
template <int Rank>
inline constexpr int pipeline_rows = Rank > 1 ? 4 : 1;

/// Where a step's values lie relative to the tile.
template <int Rank>
struct frame {
  dims<Rank> shift{};  // from an index of the tile to one of the step's own
  unsigned wraps = 0;  // a bit for each axis along which it goes on past the edge, around to the other

  bool operator==(const frame&) const = default;
  [[nodiscard]] PLAIT_INLINE bool wraps_along(int axis) const { return has_bit(wraps, axis); }
};

enum class step_kind : std::uint8_t {
  load,     // an expression with no fused stage in it, from memory
  combine,  // an elementwise expression of planes
  apply,    // a stencil of one plane
  sink,     // the last
};

/// The kinds of rule at an axis's two ends, with no values.
using axis_outline = axis_rule<bool, bool>;

/// An end at which the fields differ counts as `odd`, which promises the least.
template <class Axis>
axis_outline outline_of(const Axis& axis) {
  axis_outline outline;
  for (const bool is_high : {false, true}) {
    const edge first = axis.rule(is_high);
    const bool is_mixed = !axis.is_all(is_high, first);
    outline.edges[is_high ? 1 : 0] = {is_mixed ? edge::odd : holds(first) ? edge::fixed : first};
  }
  return outline;
}

template <int Rank>
struct pipeline_step {
  step_kind kind;
  frame<Rank> where;
  dims<Rank> shape;
  std::vector<int> inputs;  // earlier steps
  int cell_bytes = 0;       // of its plane
  int argument_bytes = 0;
  cell_index<Rank> item{};  // what a thread computes at a time
  int stage = -1;           // that it computes, or loads
  dims<Rank> radius{};
  int weight_bytes = 0;
  vec<axis_outline, Rank> edges{};
  bool suits_rings =
      true;  // its window is centred, and no other reader of its input wants other constants around that
};

/// Where a step's values are in the tile's memory. If the tile is streamed, that is a ring of several planes.
struct plane_address {
  int first_byte = 0;
  std::uint16_t depth = 1;
  std::uint16_t reciprocal = 0;  // 2^15 / depth, rounded up

  /// The remainder of a small number.
  [[nodiscard]] PLAIT_INLINE int slot_of(int plane) const {
    return plane - (plane * reciprocal >> 15) * depth;
  }
};

/// A step as a kernel sees it.
template <int Rank>
struct step_layout {
  std::uint8_t code;  // which type of step it is
  step_kind kind;
  std::int16_t arguments;
  bool reads_a_step;  // that is no load
  std::uint8_t lead;  // the planes by which a streamed step is ahead of the sink
  std::uint16_t item_count;
  plane_address plane;
  plane_address input;
  int weights;  // their first byte
  int border;   // where a load's border is in those of a tile, or -1
  cell_range<Rank> cells;
  unraveller<int, Rank> unravel_item;
  frame<Rank> where;
  dims<Rank> shape;
};

template <int Width, int Rank>
struct pipeline_layout {
  tiling<Width, Rank> tiles;  // of the planes, which have `scale` cells for each output
  cell_index<Rank> scale;
  cell_index<Rank> outputs;
  cell_range<Rank> inner_tiles{};  // those that meet no edge
  unsigned readers_of_memory = 0;  // a bit for each step that loads cells or weights
  unsigned loads = 0;
  bool is_streamed = false;
  vec<axis_outline, Rank> edges{};  // that all the stages then have
  cell_index<Rank> radius{};        // and their largest
  int bytes = 0;
  int count = 0;
  std::byte* borders = nullptr;
  int border_bytes = 0;  // for each tile
  bool is_saving = false;
  vec<step_layout<Rank>, tuning::pipeline_steps<Rank>> steps{};

  [[nodiscard]] PLAIT_INLINE saved_borders<Rank> borders_of(const step_layout<Rank>& load) const {
    const cell_index<Rank> halo = tiles.before - load.cells.first;
    return {tiles.outputs, halo, halo};
  }
};

/// How far around the tile each step's values are needed. Along the row that is whole packets, and every cell of those is
/// computed from cells that are right: a user's function never sees one that is not.
template <int Rank>
std::vector<dims<Rank>> halos_of(const std::vector<pipeline_step<Rank>>& steps, index_t width) {
  std::vector<dims<Rank>> halos(steps.size());
  for (std::size_t n = steps.size(); n-- > 0;) {
    dims<Rank> needed = halos[n] + steps[n].radius;
    needed.back() = round_up(needed.back(), width);
    for (const int input : steps[n].inputs) {
      for (int k = 0; k < Rank; ++k) halos[input][k] = greater_of(halos[input][k], needed[k]);
    }
  }
  return halos;
}

/// Each step's first byte for each cell, and last the total. Loads all begin at once, and a plane is free again when
/// its last reader has ended.
template <int Rank>
std::vector<int> planes_of(const std::vector<pipeline_step<Rank>>& steps) {
  const int count = static_cast<int>(steps.size());
  std::vector<int> last_read(count);
  for (int n = 0; n < count; ++n) {
    for (const int input : steps[n].inputs) last_read[input] = n;
  }
  std::vector<int> first(count + 1);
  std::vector<int> placed;
  for (const bool loads : {true, false}) {
    for (int n = 0; n < count; ++n) {
      if ((steps[n].kind == step_kind::load) != loads) continue;
      std::erase_if(placed, [&](int other) { return !loads && last_read[other] < n; });
      auto next = placed.begin();
      for (; next != placed.end() && first[*next] < first[n] + steps[n].cell_bytes; ++next)
        first[n] = first[*next] + steps[*next].cell_bytes;
      placed.insert(next, n);
      first[count] = greater_of(first[count], first[n] + steps[n].cell_bytes);
    }
  }
  return first;
}

/// The cells that a step may compute for each output. Along an axis that one tile spans, the halo has none.
template <int Rank>
double redundancy(const dims<Rank>& tile, const dims<Rank>& shape, const dims<Rank>& margins) {
  double cells = 1;
  for (int k = 0; k < Rank; ++k) {
    if (tile[k] < shape[k]) cells *= static_cast<double>(tile[k] + margins[k]) / static_cast<double>(tile[k]);
  }
  return cells;
}

/// The tallest tile that fits the budget for each length of row, which is `unit` times a power of two, or all. With three
/// axes there are such tiles for each like number of planes.
template <int Rank>
std::vector<dims<Rank>> largest_tiles(const dims<Rank>& unit, const dims<Rank>& shape,
                                      const dims<Rank>& margins, index_t outputs, index_t cells) {
  constexpr int down = greater_of(Rank - 2, 0);
  std::vector<dims<Rank>> tiles;
  for (dims<Rank> tile = unit; tile.back() <= outputs; tile.back() *= 2) {
    tile.back() = lesser(tile.back(), round_up(shape.back(), 2 * unit.back()));
    for (index_t planes = Rank > 2 ? unit[0] : 1;; planes *= 2) {
      if constexpr (Rank > 2) tile[0] = planes;
      if constexpr (Rank > 1) {
        const index_t across = (Rank > 2 ? planes + margins[0] : 1) * (tile.back() + margins.back());
        const index_t rows = lesser(outputs / (planes * tile.back()), cells / across - margins[down]);
        tile[down] = lesser(rows / unit[down], ceil_div(shape[down], unit[down])) * unit[down];
      }
      if (tile[down] <= 0 || product(tile + margins) > cells) break;
      tiles.push_back(tile);
      if (Rank < 3 || planes >= shape[0]) break;
    }
    if (tile.back() >= shape.back()) break;
  }
  return tiles;
}

/// A block's time, in rounds of one item a thread. Starting a step takes about as long as a round.
template <int Rank>
double rounds_for(const std::vector<pipeline_step<Rank>>& steps, const std::vector<dims<Rank>>& halos,
                  const dims<Rank>& tile, const dims<Rank>& margins) {
  const auto row_cells = static_cast<double>(product(along_row(tile + margins, tuning::pipeline_row_cost)));
  double rounds = row_cells / tuning::pipeline_threads / product(steps.back().item);
  for (std::size_t n = 0; n < steps.size(); ++n) {
    const index_t items = product(cover(halos[n] + tile + halos[n], vec_cast<index_t>(steps[n].item)));
    rounds += 1;
    if (steps[n].kind != step_kind::load)
      rounds += static_cast<double>(ceil_div<index_t>(items, tuning::pipeline_threads));
  }
  return rounds;
}

/// The quickest tile whose halos are not too wide to pay. `cells_in(bytes)` fit so much memory.
template <int Width, int Rank, class CellsIn>
std::optional<dims<Rank>> best_tile(const std::vector<pipeline_step<Rank>>& steps,
                                    const std::vector<dims<Rank>>& halos, const dims<Rank>& scale,
                                    const dims<Rank>& margins, bool on_gpu, const CellsIn& cells_in) {
  const dims<Rank> shape = steps.back().shape * scale;
  std::optional<dims<Rank>> best;
  double least = 0;
  const auto consider = [&](index_t outputs, int bytes, const auto& cost_of) {
    for (const dims<Rank>& tile : largest_tiles(scale * item_extents<Rank, pipeline_rows<Rank>, Width>(),
                                                shape, margins, outputs, cells_in(bytes))) {
      if (redundancy(tile, shape, margins) > tuning::pipeline_redundancy) continue;
      const double cost = static_cast<double>(product(cover(shape, tile))) * cost_of(tile);
      if (best && cost >= least) continue;
      best = tile;
      least = cost;
    }
  };
  if (!on_gpu) {
    consider(tuning::host_pipeline_cells, tuning::host_pipeline_bytes, [&](const dims<Rank>& tile) {
      return static_cast<double>(product(along_row(tile + margins, tuning::host_pipeline_row_cost)));
    });
    return best;
  }
  for (const auto& share : tuning::pipeline_shares) {
    consider(tuning::pipeline_packets * Width, share.bytes,
             [&](const dims<Rank>& tile) { return rounds_for(steps, halos, tile, margins) / share.speed; });
  }
  return best;
}

/// The tiles in which no step comes near an edge of its array. A load takes its whole plane.
template <int Width, int Rank>
cell_range<Rank> inner_tiles_of(const pipeline_layout<Width, Rank>& layout,
                                const std::vector<pipeline_step<Rank>>& steps) {
  const auto& tiles = layout.tiles;
  dims<Rank> from{};
  dims<Rank> to = splat<Rank>(max_index);
  for (int n = 0; n < layout.count - 1; ++n) {
    const auto& step = steps[n];
    const auto cells =
        step.kind == step_kind::load ? cell_range(tiles.padded.extents) : layout.steps[n].cells;
    for (int k = 0; k < Rank; ++k) {
      const index_t corner = step.where.shift[k] - tiles.before[k];
      const index_t tile = tiles.outputs[k];
      from[k] = greater_of(from[k], ceil_div(step.radius[k] - corner - cells.first[k], tile));
      to[k] = lesser(to[k], (step.shape[k] - corner - cells.last[k] - step.radius[k] + tile) / tile);
    }
  }
  return {from, to, splat<Rank>(INT32_MAX)};
}

template <int Rank>
bool arguments_fit(const std::vector<pipeline_step<Rank>>& steps) {
  int bytes = 0;
  for (const auto& step : steps) bytes += round_up(step.argument_bytes, packet_bytes);
  return std::ssize(steps) <= tuning::pipeline_steps<Rank> && bytes <= tuning::pipeline_argument_bytes;
}

/// Sets what a layout says of each step, apart from its cells and its memory.
template <int Width, int Rank>
void describe_steps(pipeline_layout<Width, Rank>& layout, const std::vector<pipeline_step<Rank>>& steps) {
  layout.count = static_cast<int>(steps.size());
  for (int n = 0, arguments = 0; n < layout.count; ++n) {
    const auto& step = steps[n];
    auto& laid = layout.steps[n];
    laid.kind = step.kind;
    laid.arguments = static_cast<std::int16_t>(
        std::exchange(arguments, arguments + round_up(step.argument_bytes, packet_bytes)));
    laid.reads_a_step = !step.inputs.empty() && steps[step.inputs[0]].kind != step_kind::load;
    laid.border = -1;
    laid.where = step.where;
    laid.shape = step.shape;
    if (step.kind == step_kind::load) layout.loads |= 1U << n;
    if (step.kind == step_kind::load || step.weight_bytes > 0) layout.readers_of_memory |= 1U << n;
  }
}

/// Nothing if the steps do not fit, or their halos are too wide to pay.
template <int Width, int Rank>
std::optional<pipeline_layout<Width, Rank>> lay_out(const std::vector<pipeline_step<Rank>>& steps,
                                                    const dims<Rank>& scale, bool on_gpu) {
  using tiling_type = tiling<Width, Rank>;
  const int count = static_cast<int>(steps.size());
  const auto halos = halos_of(steps, Width);
  const auto planes = planes_of(steps);
  dims<Rank> margin{};
  int weight_bytes = 0;
  for (int n = 0; n < count; ++n) {
    for (int k = 0; k < Rank; ++k) margin[k] = greater_of(margin[k], halos[n][k]);
    weight_bytes += round_up(steps[n].weight_bytes, packet_bytes);
  }
  if (!arguments_fit(steps) ||
      (Rank > 2 && std::ranges::min(steps.front().shape) < tuning::host_pipeline_side))
    return {};

  margin = tiling_type::padded_radius(margin);
  const auto chosen = best_tile<Width>(steps, halos, scale, margin + margin, on_gpu, [&](int bytes) {
    return (bytes - weight_bytes) / planes[count] / packet_bytes * packet_bytes;
  });
  if (!chosen) return {};
  const dims<Rank> tile = *chosen;
  const index_t cells = product(margin + tile + margin);

  pipeline_layout<Width, Rank> layout{
      {steps.back().shape * scale, tile, margin, margin, item_extents<Rank, pipeline_rows<Rank>, Width>()},
      vec_cast<int>(scale),
      vec_cast<int>(cover(tile, scale))};
  const int plane_cells = round_up(static_cast<int>(cells), packet_bytes);
  layout.bytes = planes[count] * plane_cells;
  describe_steps(layout, steps);
  for (int n = 0; n < count; ++n) {
    const auto& step = steps[n];
    auto& laid = layout.steps[n];
    laid.plane.first_byte = planes[n] * plane_cells;
    if (!step.inputs.empty()) laid.input = layout.steps[step.inputs[0]].plane;
    laid.weights = std::exchange(layout.bytes, layout.bytes + round_up(step.weight_bytes, packet_bytes));
    laid.cells = {margin - halos[n], margin + tile + halos[n], layout.tiles.padded.extents};
    const auto extents = step.kind == step_kind::sink ? layout.outputs : laid.cells.last - laid.cells.first;
    const dims<Rank> items = cover(vec_cast<index_t>(extents), vec_cast<index_t>(step.item));
    laid.item_count = on_gpu ? static_cast<std::uint16_t>(product(items)) : 0;
    laid.unravel_item = unraveller<int, Rank>(items);
  }
  layout.inner_tiles = inner_tiles_of(layout, steps);
  return layout;
}

/// The stage to leave out of steps that cannot be laid out: the one whose input is needed furthest around the tile.
template <int Rank>
int stage_to_cut(const std::vector<pipeline_step<Rank>>& steps) {
  const auto halos = halos_of(steps, 1);
  int stage = -1;
  index_t widest = -1;
  for (std::size_t n = 0; n < steps.size(); ++n) {
    const index_t width = inner_product(halos[n] + steps[n].radius, splat<Rank>(1));
    if (steps[n].kind != step_kind::apply || width <= widest) continue;
    stage = steps[n].stage;
    widest = width;
  }
  return stage;
}

}  // namespace plait::detail
