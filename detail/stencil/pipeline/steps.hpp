// A pipeline's steps as kernels receive them, and what they do at the grid's edges, which is the same in both spaces.
//
// All planes have the layout of the tile with its widest halo. A step computes the cells that later ones need and that
// exist. Just before a stencil reads a plane, it fills the cells beyond the edge by its own boundary rules:
//
//     . . | a b c d e f g h      the load                     So each stage is rounded to its type and padded as it
//       0 | a b c d e f g h      padded for the first stage   would be in memory.
//     . . | p q r s t u v .      the first stage
//       p | p q r s t u v .      padded for the second
#pragma once

#include <plait/detail/core/type_list.hpp>
#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/stencil/pipeline/layout.hpp>

namespace plait::detail {

template <class Reader, class T, int Rank>
struct load_step {
  extended_reader<Reader, axis_rule<T>, Rank> input;
};

template <class Reader, class T>
struct combine_step {
  Reader source;
};

template <class Out, class Axis, class Rule>
struct window_step {
  Rule rule;
  halo_rules<Axis, Rule::rank> halo;
};

/// Where weights lie in a tile's memory: their rows are padded in front, so that whole packets of them meet the plane's.
template <int Rank>
struct padded_taps {
  cell_index<Rank> before;
  cell_index<Rank> extents;
  int padding;
  int pitch;

  template <class Axis>
  padded_taps(const halo_rules<Axis, Rank>& halo, int width)
      : before(vec_cast<int>(halo.before)),
        extents(vec_cast<int>(window_extents(halo.before, halo.after))),
        padding(-before.back() & (width - 1)),
        pitch(round_up(padding + extents.back(), width)) {}

  [[nodiscard]] PLAIT_INLINE int offset_of(const cell_index<Rank>& tap) const {
    return (Rank > 1 ? tap[0] * pitch : 0) + padding + tap.back();
  }
  [[nodiscard]] int size() const { return product(extents) / extents.back() * pitch; }
};

template <class Axis, class Weights, int Rank>
struct weighted_step {
  Weights weights;
  halo_rules<Axis, Rank> halo;
  padded_taps<Rank> taps;
};

template <class Sink, class Reader>
struct sink_step {
  Sink sink;
  Reader source;
};

/// The sink that stores its values.
template <class Writer>
struct tile_writer {
  Writer destination;
};

/// Reads a step's plane. It is `Strided` where the outputs may be further apart than the plane's cells.
template <class T, bool Strided>
struct plane_op {
  static constexpr node_role role = node_role::elementwise;
  static constexpr const char* name = "plane";
  static constexpr bool takes_context = true;
  int step;
  plane_address plane;

  [[nodiscard]] std::string text() const { return join("s", step + 1); }

  template <class Target, int Rank>
  plane_op reader(const dims<Rank>& /*shape*/) const {
    return *this;
  }

  template <int Width, class Index, class Tile>
  PLAIT_INLINE packet<T, Width> read(const Index& /*at*/, const Tile& tile, int offset) const {
    const auto fields = tile.template plane<T>(plane);
    if constexpr (Tile::has_aligned_packets && !Strided) {
      return load_fields<T, Width>(fields, offset);
    } else {
      return gather_fields<T, Width>(fields, offset, Strided ? tile.layout.scale.back() : 1);
    }
  }
};

template <class T, bool Strided>
inline constexpr bool reads_own_index<plane_op<T, Strided>> = true;
template <class T, bool Strided>
inline constexpr bool needs_origin<plane_op<T, Strided>> = false;

/// One tile, and the team that computes it.
template <class Team, int Width, int Rank>
struct pipeline_tile : Team {
  static constexpr int rank = Rank;
  static constexpr int width = Width;
  const pipeline_layout<Width, Rank>& layout;
  std::byte* memory;
  index_t number;
  dims<Rank> corner;  // the tile's index of a plane's cell 0
  bool is_inner;      // no step comes near an edge, as in nearly all tiles of a large grid

  PLAIT_INLINE pipeline_tile(const pipeline_layout<Width, Rank>& all, std::byte* planes, index_t tile)
      : layout(all),
        memory(planes),
        number(tile),
        corner(all.tiles.origin_of(tile) - all.tiles.before),
        is_inner(all.inner_tiles.holds(vec_cast<int>(all.tiles.number_of(tile)))) {}

  template <class T>
  [[nodiscard]] PLAIT_INLINE pointers_to<T> plane(const plane_address& address) const {
    return carve<T>(memory + address.first_byte, layout.tiles.cells());
  }

  [[nodiscard]] PLAIT_INLINE int offset_of(const cell_index<Rank>& cell) const {
    cell_index<Rank> pitches = layout.tiles.pitches;
    pitches.back() = 1;
    return inner_product(cell, pitches);
  }

  /// Where a step's whole array lies, as cells of a plane. An edge that is far away, or that it wraps around, is moved to
  /// where no window can get.
  [[nodiscard]] PLAIT_INLINE cell_range<Rank> array_of(const step_layout<Rank>& step) const {
    constexpr index_t far = 1 << 20;
    cell_range<Rank> whole;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      const index_t first = -corner[k] - step.where.shift[k];
      const bool wraps = step.where.wraps_along(k);
      whole.first[k] = static_cast<int>(wraps ? -far : greater_of(lesser(first, far), -far));
      whole.last[k] = static_cast<int>(wraps ? far : greater_of(lesser(first + step.shape[k], far), -far));
    }
    return whole;
  }

  [[nodiscard]] PLAIT_INLINE cell_range<Rank> existing(const step_layout<Rank>& step) const {
    return is_inner ? step.cells : step.cells.clipped(array_of(step));
  }

  template <class T>
  [[nodiscard]] PLAIT_INLINE tile_border<T, Rank> border_of(const step_layout<Rank>& load) const {
    if (load.border < 0) return {};
    saved_borders<Rank> borders = layout.borders_of(load);
    borders.memory = layout.borders + number * layout.border_bytes + load.border;
    return borders.template of<T>(0, layout.tiles.before, load.shape - corner - layout.tiles.before);
  }

  /// The index of the first output, and how many there are.
  [[nodiscard]] PLAIT_INLINE dims<Rank> first_output() const {
    return layout.tiles.number_of(number) * layout.outputs;
  }
  [[nodiscard]] PLAIT_INLINE cell_range<Rank> outputs(const step_layout<Rank>& sink) const {
    return {{}, sink.shape - first_output(), layout.outputs};
  }
  [[nodiscard]] PLAIT_INLINE int output_offset(const cell_index<Rank>& output) const {
    return offset_of(layout.tiles.before + output * layout.scale);
  }

  template <class Visit>
  PLAIT_INLINE void for_each_in(const cell_ring<Rank>& ring, const Visit& visit) const {
    PLAIT_NO_UNROLL
    for (int next = this->member(); next < ring.size(); next += this->size()) visit(ring[next]);
  }
};

/// Pads a stencil's input. Gives the cells that a fixed edge holds still, around those that its rule is applied to.
template <class Tile, class Axis, int Rank>
PLAIT_INLINE cell_ring<Rank> prepare_stencil(const Tile& tile, const step_layout<Rank>& step,
                                             const halo_rules<Axis, Rank>& halo) {
  using In = typename Axis::value_type;
  if (tile.is_inner) return {step.cells, step.cells};
  cell_range<Rank> input_array = tile.array_of(step);
  cell_range<Rank> moving = input_array;
  const cell_range<Rank> existing = step.cells.clipped(input_array);
  if (product(existing.last - existing.first) == 0) return {existing, existing};
  cell_range<Rank> covered = existing;
  PLAIT_UNROLL
  for (int k = 0; k < Rank; ++k) {
    const auto before = static_cast<int>(halo.before[k]);
    const auto after = static_cast<int>(halo.after[k]);
    covered.first[k] -= greater_of(before, after);
    covered.last[k] += greater_of(before, after);
    moving.first[k] += static_cast<int>(halo.held_cells(k, false));
    moving.last[k] -= static_cast<int>(halo.held_cells(k, true));
    if (halo.axes[k].rule() == edge::valid) {
      input_array.first[k] -= before;
      input_array.last[k] += after;
    }
  }

  const cell_ring<Rank> outside{covered, covered.clipped(input_array)};
  if (outside.size() > 0) {
    const auto input = tile.template plane<In>(step.input);
    tile.for_each_in(outside, [&](const cell_index<Rank>& cell) {
      const packet<In, 1> value{extend_tile(halo, input_array, cell, [&](const cell_index<Rank>& from) {
        return load_cell<In>(input, tile.offset_of(from))[0];
      })};
      scatter_fields(input, tile.offset_of(cell), value);
    });
    tile.sync();
  }
  return {existing, existing.clipped(moving)};
}

template <class Out, class Tile, class Axis, int Rank>
PLAIT_INLINE void keep_fixed_cells(const Tile& tile, const step_layout<Rank>& step,
                                   const halo_rules<Axis, Rank>& halo, const cell_ring<Rank>& held) {
  using In = typename Axis::value_type;
  if (tile.is_inner || held.size() == 0) return;
  tile.sync();
  tile.for_each_in(held, [&](const cell_index<Rank>& cell) {
    const int offset = tile.offset_of(cell);
    const packet<Out, 1> value{
        held_value<Out>(halo, tile.corner + step.where.shift + cell,
                        load_cell<In>(tile.template plane<In>(step.input), offset)[0])};
    scatter_fields(tile.template plane<Out>(step.plane), offset, value);
  });
}

/// A user's rule that is told the cell inside for one that was reached around the edge.
template <class Rule>
struct wrapped_rule {
  static constexpr int rank = Rule::rank;
  const Rule& rule;
  const dims<rank>& shape;

  template <class... Cells>
  PLAIT_INLINE auto operator()(dims<rank> at, const Cells&... cells) const {
    PLAIT_UNROLL
    for (int k = 0; k < rank; ++k) {
      if (at[k] < 0 || at[k] >= shape[k]) at[k] = fold(edge::wrap, at[k], shape[k]);
    }
    return rule(at, cells...);
  }
};

/// The outputs of a tile, as a sink reads them.
template <class Tile, class Reader>
struct tile_source {
  const Tile& tile;
  const Reader& reader;
  dims<Tile::rank> origin;
  cell_index<Tile::rank> extents;

  template <int Width>
  PLAIT_INLINE auto start(const cell_index<Tile::rank>& cell) const {
    return start_read<Width>(reader, origin + cell, tile, tile.output_offset(cell));
  }

  template <int Width, class Loaded>
  PLAIT_INLINE auto finish(const Loaded& loaded) const {
    return finish_read<Width>(reader, loaded);
  }
};

/// Calls `visit` on a step's arguments, as the type that its code says.
template <class Visit, class... Steps>
PLAIT_INLINE void visit_step(type_list<Steps...> /*types*/, int code, const void* arguments,
                             const Visit& visit) {
  static_cast<void>(((code-- == 0 && (visit(*static_cast<const Steps*>(arguments)), true)) || ...));
}

/// What the planner hands to a space's launcher.
template <int Width, int Rank>
struct pipeline_job {
  pipeline_layout<Width, Rank> layout;
  vec<std::span<const std::byte>, tuning::pipeline_steps<Rank>> arguments{};
};

/// The same as a kernel's argument.
template <class Steps, int Width, int Rank>
struct pipeline_args {
  pipeline_layout<Width, Rank> layout;
  alignas(packet_bytes) std::byte arguments[tuning::pipeline_argument_bytes]{};

  explicit pipeline_args(const pipeline_job<Width, Rank>& job) : layout(job.layout) {
    static_assert(sizeof(pipeline_args) <= 4096);
    for (int n = 0; n < layout.count; ++n)
      std::ranges::copy(job.arguments[n], arguments + layout.steps[n].arguments);
  }
};

}  // namespace plait::detail
