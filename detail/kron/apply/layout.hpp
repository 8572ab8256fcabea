// Where the tile of cuda.hpp lies in shared memory, and how its threads share the work.
#pragma once

#include <plait/detail/kron/apply/pass.hpp>
#include <plait/detail/kron/tuning.hpp>

#include <algorithm>

namespace plait::detail {

template <class T>
inline constexpr int cell_lanes = packet_bytes / sizeof(T);

/// Where the box's cells lie in shared memory.
struct cell_map {
  divider<int> row;
  divider<int> plane;
  int row_pad;
  int plane_pad;

  PLAIT_INLINE int operator()(int position) const {
    return position + row.quotient(position) * row_pad + plane.quotient(position) * plane_pad;
  }
};

struct tiled_stage {
  vec<divider<int>, 2> shape;
  int first_factor;
  int last_factor;
  int extent;
  divider<int> after;  // the size of the box's later axes
  int stride;          // between a fibre's cells, in elements
  int fibres;
  divider<int> round;  // the fibres that the block takes at once
  int row_bits;        // a thread makes 4 or 8 rows, a chunk
  int weights;         // where they start. They are in the order (chunk, column, row of the chunk)
  int weight_count;
};

/// The operand or the result, and how the threads share its loads or stores: first `across` vectors, or packets
/// of them, then `down` their elements.
template <class T>
struct tiled_side {
  T* data;
  int length;
  divider<index_t> inner;
  bool in_packets;
  int across_bits;
  int down_bits;
};

template <class T>
struct tiled_args {
  tiled_side<const T> in;
  tiled_side<T> out;
  index_t vectors;
  int tile_vectors;
  int second_tile;  // its offset from the first, or 0 if there is no room for one
  int plane_pitch;
  int cell_count;
  int weight_count;
  cell_map cell_at;
  int stage_count;
  vec<tiled_stage, tuning::apply_stages> stages;
  factors_reader<T, index_t, tuning::apply_factors> factors;
  T scale;
  bool accumulates;
};

template <class T>
tiled_side<T> make_side(T* data, const vector_layout& layout, int tile_vectors) {
  constexpr int lanes = cell_lanes<T>;
  const bool in_packets = layout.inner % lanes == 0 && is_packet_aligned<lanes>(data);
  const auto width = static_cast<unsigned>(in_packets ? lanes : 1);
  const unsigned packets = static_cast<unsigned>(tile_vectors) / width;
  const auto contiguous = static_cast<unsigned>(lesser<index_t>(layout.inner / width, tuning::warp_size));
  const unsigned across = std::clamp(std::bit_floor(contiguous), lanes / width, packets);
  const unsigned rest_of_warp =
      lesser(tuning::warp_size / across, std::bit_ceil(static_cast<unsigned>(layout.length)));
  const unsigned down = greater_of(tuning::apply_threads / packets, rest_of_warp);
  return {data,       static_cast<int>(layout.length), divider<index_t>(layout.inner),
          in_packets, std::countr_zero(across),        std::countr_zero(down)};
}

/// Fills in the stages, as far as they do not depend on the tile, and gives the size of their box.
template <class T, class Space>
int set_stages(tiled_args<T>& args, const std::vector<stage<T, Space>>& stages) {
  int box = 1;
  int factors = 0;
  args.stage_count = static_cast<int>(stages.size());
  for (int k = 0; k < args.stage_count; ++k) {
    const auto [rows, columns] = vec_cast<int>(stages[k].shape).items;
    tiled_stage& part = args.stages[k];
    part.shape = {divider<int>(rows), divider<int>(columns)};
    part.extent = greater_of(rows, columns);
    box *= part.extent;
    if (stages[k].factors.empty()) continue;
    part.first_factor = factors;
    part.last_factor = factors += static_cast<int>(stages[k].factors.size());
    args.factors.set(part.first_factor, std::span(stages[k].factors));
    part.row_bits = rows <= tuning::apply_short_rows && round_up(rows, 4) < round_up(rows, 8) ? 2 : 3;
    const int chunks = ceil_div(rows, 1 << part.row_bits);
    part.round = divider<int>(tuning::apply_threads / chunks);
    part.weights = args.weight_count;
    part.weight_count = chunks * columns << part.row_bits;
    args.weight_count += part.weight_count;
  }
  return box;
}

/// Lays the tile out, and gives the block's shared bytes. A quarter of a warp shares the banks, which are eight
/// cells wide. An asynchronous copy is many times slower unless neighbours in global memory stay neighbours.
template <class T, class Space>
std::size_t set_tile(tiled_args<T>& args, const pass<T, Space>& job, int box, int planes) {
  constexpr int banks = 8;
  constexpr int lanes = cell_lanes<T>;
  const bool interleaved = job.in.inner >= 2 * lanes;
  const int unit = interleaved ? planes : 1;
  const int last_extent = args.stages[args.stage_count - 1].extent;
  const int row = last_extent * unit;
  const int row_pad = last_extent % 2 == 0 && unit < banks ? unit : 0;
  const int padded_box = box * unit + box / last_extent * row_pad;
  const int pitch = planes >= banks ? padded_box | 1 : round_up(padded_box, banks) + banks / planes % banks;
  args.plane_pitch = interleaved ? 1 : pitch;
  args.cell_count = interleaved ? padded_box : planes * pitch;
  args.cell_at = {divider<int>(row), divider<int>(box * unit), row_pad, interleaved ? 0 : pitch - padded_box};
  for (int k = args.stage_count - 1, after = unit; k >= 0; after *= args.stages[k--].extent) {
    args.stages[k].after = divider<int>(after);
    args.stages[k].stride = (after + after / row * row_pad) * lanes;
    args.stages[k].fibres = planes * box / args.stages[k].extent;
  }
  args.tile_vectors = planes * lanes;
  return args.cell_count * packet_bytes + args.weight_count * sizeof(T) +
         (job.in.length + job.out.length) * sizeof(std::uint16_t);
}

}  // namespace plait::detail
