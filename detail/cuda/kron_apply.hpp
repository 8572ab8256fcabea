// Several small factors, applied in one trip through memory.
//
// A block loads some vectors into shared memory. A cell holds one element of several of them, 16 bytes in all,
// and a plane is a cell for each element. The elements of a plane form a box with an axis for each stage:
//
//   plane 0     c c c c .      A stage multiplies each line of cells along its axis, a fibre, by its matrix.
//               c c c c .      A thread makes 4 or 8 of a fibre's new cells from all the old, and writes them
//               c c c c .      in their place. The pads (.) keep the threads of a warp in different banks.
//   plane 1     c c c c . ...
//
// Along each axis the box has the larger of its matrix's extents. The cells that are not in use hold anything,
// and their fibres are multiplied with the rest. A table gives the cell of each element that comes in or goes out.
#pragma once

#include <plait/detail/cuda/tuning.hpp>
#include <plait/detail/expr/apply.hpp>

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
  int fibres;
  divider<int> round;  // the fibres that the block takes at once
  int thread_rows;
  divider<int> padded_rows;
  int weights;  // where they start; a column's are contiguous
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
  int block_tiles;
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

/// The cell of each element of a vector of the operand (side 1) or the result (side 0).
template <class T>
__device__ void fill_table(const tiled_args<T>& args, std::uint16_t* table, int length, int side) {
  for (int element = static_cast<int>(threadIdx.x); element < length; element += tuning::apply_threads) {
    int position = 0;
    int rest = element;
    for (int k = args.stage_count - 1; k >= 0; --k) {
      const divider<int>& extent = args.stages[k].shape[side];
      const int earlier = extent.quotient(rest);
      position += (rest - earlier * extent.divisor) * args.stages[k].after.divisor;
      rest = earlier;
    }
    table[element] = static_cast<std::uint16_t>(args.cell_at(position));
  }
}

/// The scale goes into the first stage.
template <class T>
__device__ void fill_weights(const tiled_args<T>& args, T* weights) {
  for (int k = 0; k < args.stage_count; ++k) {
    const tiled_stage& part = args.stages[k];
    const int count =
        part.first_factor == part.last_factor ? 0 : part.padded_rows.divisor * part.shape[1].divisor;
    for (int position = static_cast<int>(threadIdx.x); position < count; position += tuning::apply_threads) {
      const int column = part.padded_rows.quotient(position);
      const int row = position - column * part.padded_rows.divisor;
      T weight = row < part.shape[0].divisor
                     ? args.factors.element(part.first_factor, part.last_factor, {row, column})
                     : T{0};
      if (k == 0 && args.scale != T{1}) weight = multiply_fn{}(args.scale, weight);
      weights[part.weights + position] = weight;
    }
  }
}

/// Calls `move(global, shared, first, step)` for each packet of `Width` vectors of which this thread moves the
/// elements first, first + step, and so on.
template <int Width, class T, class Side, class Move>
__device__ __forceinline__ void for_each_column(const tiled_args<T>& args, const Side& side, T* cells,
                                                index_t first_vector, const Move& move) {
  constexpr unsigned lanes = cell_lanes<T>;
  const unsigned down = 1U << side.down_bits;
  const unsigned across = threadIdx.x & ((1U << side.across_bits) - 1);
  const unsigned group = threadIdx.x >> side.across_bits;
  const auto count = static_cast<unsigned>(lesser<index_t>(args.tile_vectors, args.vectors - first_vector));
  const unsigned step = (unsigned{tuning::apply_threads} >> side.down_bits) * Width;
  for (unsigned own = (across + (group >> side.down_bits << side.across_bits)) * Width; own < count;
       own += step) {
    const index_t vector = first_vector + own;
    move(side.data + vector + side.inner.quotient(vector) * (side.length - 1) * side.inner.divisor,
         cells + own / lanes * args.plane_pitch * lanes + own % lanes, static_cast<int>(group & (down - 1)),
         static_cast<int>(down));
  }
}

template <int Width, class T>
__device__ __forceinline__ void load_vectors(const tiled_args<T>& args, T* cells, const std::uint16_t* table,
                                             index_t first_vector) {
  for_each_column<Width>(
      args, args.in, cells, first_vector, [&](const T* global, T* shared, int first, int step) {
        const index_t stride = step * args.in.inner.divisor;
        index_t offset = first * args.in.inner.divisor;
        for (int element = first; element < args.in.length; element += step, offset += stride)
          start_copy<Width * sizeof(T)>(shared + table[element] * cell_lanes<T>, global + offset);
      });
}

template <int Width, class T>
__device__ __forceinline__ void store_vectors(const tiled_args<T>& args, T* cells, const std::uint16_t* table,
                                              index_t first_vector) {
  for_each_column<Width>(
      args, args.out, cells, first_vector, [&](T* global, const T* shared, int first, int step) {
        const index_t stride = step * args.out.inner.divisor;
        index_t offset = first * args.out.inner.divisor;
        const auto value = [&](int element) {
          return load_aligned<Width>(shared + table[element] * cell_lanes<T>);
        };
        if (!args.accumulates) {
          for (int element = first; element < args.out.length; element += step, offset += stride)
            store_aligned(global + offset, value(element));
          return;
        }
        // The compiler would not start a load before the store that comes before it.
        constexpr int batch = tuning::apply_loads;
        for (int element = first; element < args.out.length;
             element += batch * step, offset += batch * stride) {
          vec<packet<T, Width>, batch> present;
          PLAIT_UNROLL
          for (int k = 0; k < batch; ++k) {
            if (element + k * step < args.out.length)
              present[k] = load_aligned<Width>(global + offset + k * stride);
          }
          PLAIT_UNROLL
          for (int k = 0; k < batch; ++k) {
            if (element + k * step < args.out.length)
              store_aligned(global + offset + k * stride, add_lanes(present[k], value(element + k * step)));
          }
        }
      });
}

template <int Rows, class T>
__device__ __forceinline__ void multiply_fibres(const tiled_args<T>& args, const tiled_stage& part, T* cells,
                                                const T* weights) {
  constexpr int lanes = cell_lanes<T>;
  const int rows = part.shape[0].divisor;
  const int chunk = part.round.quotient(static_cast<int>(threadIdx.x));
  const int first_row = chunk * Rows;
  const int stride =
      (part.after.divisor + args.cell_at.row.quotient(part.after.divisor) * args.cell_at.row_pad) * lanes;
  for (int done = 0; done < part.fibres; done += part.round.divisor) {
    const int fibre = done + static_cast<int>(threadIdx.x) - chunk * part.round.divisor;
    const bool has_work = first_row < rows && fibre < part.fibres;
    const int start =
        lanes * args.cell_at(fibre + part.after.quotient(fibre) * (part.extent - 1) * part.after.divisor);
    vec<packet<T, lanes>, Rows> sums{};
    if (has_work) {
      PLAIT_UNROLL_TWICE
      for (int column = 0; column < part.shape[1].divisor; ++column) {
        const auto cell = load_aligned<lanes>(cells + start + column * stride);
        const auto weight =
            load_aligned<Rows>(weights + part.weights + column * part.padded_rows.divisor + first_row);
        PLAIT_UNROLL
        for (int row = 0; row < Rows; ++row) {
          PLAIT_UNROLL
          for (int lane = 0; lane < lanes; ++lane)
            sums[row][lane] = multiply_add(weight[row], cell[lane], sums[row][lane]);
        }
      }
    }
    if (rows > Rows) __syncthreads();  // other threads read this fibre too
    PLAIT_UNROLL
    for (int row = 0; row < Rows; ++row) {
      if (has_work && first_row + row < rows)
        store_aligned(cells + start + (first_row + row) * stride, sums[row]);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(tuning::apply_threads, tuning::apply_resident)
    kron_apply_kernel(const __grid_constant__ tiled_args<T> args) {
  constexpr int lanes = cell_lanes<T>;
  T* const cells = reinterpret_cast<T*>(shared_memory());
  T* const weights = cells + args.cell_count * lanes;
  auto* const in_table = reinterpret_cast<std::uint16_t*>(weights + args.weight_count);
  auto* const out_table = in_table + args.in.length;
  fill_table(args, in_table, args.in.length, 1);

  index_t first = index_t{blockIdx.x} * args.block_tiles * args.tile_vectors;
  for (int tile = 0; tile < args.block_tiles && first < args.vectors; ++tile, first += args.tile_vectors) {
    __syncthreads();
    args.in.in_packets ? load_vectors<lanes>(args, cells, in_table, first)
                       : load_vectors<1>(args, cells, in_table, first);
    if (tile == 0) {
      fill_weights(args, weights);
      fill_table(args, out_table, args.out.length, 0);
    }
    finish_copies();
    __syncthreads();
    for (int k = 0; k < args.stage_count; ++k) {
      const tiled_stage& part = args.stages[k];
      if (part.first_factor == part.last_factor) continue;
      part.thread_rows == 4 ? multiply_fibres<4>(args, part, cells, weights)
                            : multiply_fibres<8>(args, part, cells, weights);
      __syncthreads();
    }
    args.out.in_packets ? store_vectors<lanes>(args, cells, out_table, first)
                        : store_vectors<1>(args, cells, out_table, first);
  }
}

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

template <gpu_space Space, class T>
void run_tiled(Space space, const pass<T, Space>& job, T* to, const T* from) {
  tiled_args<T> args{};
  args.vectors = job.vectors;
  args.scale = job.scale;
  args.accumulates = job.accumulates;
  args.stage_count = static_cast<int>(job.stages.size());

  int box = 1;
  int factors = 0;
  for (int k = args.stage_count - 1; k >= 0; --k) {
    const auto [rows, columns] = vec_cast<int>(job.stages[k].shape).items;
    tiled_stage& part = args.stages[k];
    part.shape = {divider<int>(rows), divider<int>(columns)};
    part.first_factor = factors;
    part.last_factor = factors += static_cast<int>(job.stages[k].factors.size());
    args.factors.set(part.first_factor, std::span(job.stages[k].factors));
    part.extent = greater_of(rows, columns);
    part.after = divider<int>(box);
    box *= part.extent;
    if (part.first_factor == part.last_factor) continue;
    part.thread_rows = rows <= tuning::apply_short_rows && round_up(rows, 4) < round_up(rows, 8) ? 4 : 8;
    part.padded_rows = divider<int>(round_up(rows, part.thread_rows));
    part.round = divider<int>(tuning::apply_threads / ceil_div(rows, part.thread_rows));
    part.weights = args.weight_count;
    args.weight_count += part.padded_rows.divisor * columns;
  }

  // A quarter of a warp shares the banks, eight cells wide. It spans some planes, and rows fill the gaps.
  constexpr int banks = 8;
  const int row = args.stages[args.stage_count - 1].extent;
  const int row_pad = row % 2 == 0 ? 1 : 0;
  const int padded_box = box + box / row * row_pad;
  const auto set_planes = [&](int planes) {
    args.plane_pitch =
        planes >= banks ? padded_box | 1 : round_up(padded_box, banks) + banks / planes % banks;
    args.cell_count = planes * args.plane_pitch;
    args.tile_vectors = planes * cell_lanes<T>;
    return args.cell_count * packet_bytes + args.weight_count * sizeof(T) +
           (job.in.length + job.out.length) * sizeof(std::uint16_t);
  };
  int planes = greater_of(static_cast<int>(std::bit_floor(static_cast<unsigned>(tuning::apply_cells / box))),
                          tuning::apply_least_planes);
  while (planes > 1 && (std::cmp_greater(set_planes(planes), shared_capacity(space)) ||
                        planes / 2 * cell_lanes<T> >= job.vectors))
    planes /= 2;
  const std::size_t shared_bytes = set_planes(planes);
  args.cell_at = {divider<int>(row), divider<int>(box), row_pad, args.plane_pitch - padded_box};
  for (int k = 0; k < args.stage_count; ++k) args.stages[k].fibres = planes * box / args.stages[k].extent;
  args.in = make_side(from, job.in, args.tile_vectors);
  args.out = make_side(to, job.out, args.tile_vectors);

  const index_t tiles = ceil_div<index_t>(job.vectors, args.tile_vectors);
  args.block_tiles =
      static_cast<int>(std::clamp<index_t>(tiles / tuning::apply_blocks, 1, tuning::apply_block_tiles));
  launch(space, kron_apply_kernel<T>, ceil_div<index_t>(tiles, args.block_tiles), tuning::apply_threads,
         shared_bytes, args);
}

}  // namespace plait::detail
