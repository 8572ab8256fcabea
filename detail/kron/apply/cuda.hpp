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
// Where neighbouring vectors are neighbours in global memory, the planes are interleaved cell by cell instead.
// Along each axis the box has the larger of its matrix's extents. The cells that are not in use hold anything,
// and their fibres are multiplied with the rest. A table gives the cell of each element that is moved.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/kron/apply/layout.hpp>

namespace plait::detail {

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
    for (int position = static_cast<int>(threadIdx.x); position < part.weight_count;
         position += tuning::apply_threads) {
      const int strip = position >> part.row_bits;
      const int chunk = part.shape[1].quotient(strip);
      const vec<index_t, 2> at{((chunk - strip) << part.row_bits) + position,
                               strip - chunk * part.shape[1].divisor};
      T weight = at[0] < part.shape[0].divisor ? args.factors.element(part.first_factor, part.last_factor, at)
                                               : T{0};
      if (k == 0 && args.scale != T{1}) weight = multiply_fn{}(args.scale, weight);
      weights[part.weights + position] = weight;
    }
  }
}

/// Calls `put(global, shared, take(global, shared))` for this thread's share of a tile, in packets of `Width`
/// vectors. The calls of a batch do not wait for each other.
template <int Width, class T, class Side, class Take, class Put>
__device__ __forceinline__ void move_tile(const tiled_args<T>& args, const Side& side, T* cells,
                                          const std::uint16_t* table, index_t first_vector, const Take& take,
                                          const Put& put) {
  constexpr unsigned lanes = cell_lanes<T>;
  constexpr int batch = tuning::apply_batch;
  const int down = 1 << side.down_bits;
  const unsigned across = threadIdx.x & ((1U << side.across_bits) - 1);
  const unsigned group = threadIdx.x >> side.across_bits;
  const auto count = static_cast<unsigned>(lesser<index_t>(args.tile_vectors, args.vectors - first_vector));
  const unsigned step = (unsigned{tuning::apply_threads} >> side.down_bits) * Width;
  const index_t stride = side.inner.divisor << side.down_bits;
  PLAIT_NO_UNROLL
  for (unsigned own = (across + (group >> side.down_bits << side.across_bits)) * Width; own < count;
       own += step) {
    const index_t vector = first_vector + own;
    int element = static_cast<int>(group) & (down - 1);
    index_t position =
        vector + (side.inner.quotient(vector) * (side.length - 1) + element) * side.inner.divisor;
    T* const plane = cells + own / lanes * args.plane_pitch * lanes + own % lanes;
    const auto move = [&]<int Count>(std::integral_constant<int, Count>) {
      PLAIT_NO_UNROLL
      for (; element + (Count - 1) * down < side.length;
           element += Count * down, position += Count * stride) {
        auto* const global = side.data + position;
        vec<T*, Count> shared;
        vec<decltype(take(global, cells)), Count> taken;
        PLAIT_UNROLL
        for (int k = 0; k < Count; ++k) {
          shared[k] = plane + table[element + k * down] * lanes;
          taken[k] = take(global + k * stride, shared[k]);
        }
        PLAIT_UNROLL
        for (int k = 0; k < Count; ++k) put(global + k * stride, shared[k], taken[k]);
      }
    };
    move(std::integral_constant<int, batch>{});
    move(std::integral_constant<int, 1>{});
  }
}

template <int Width, class T>
__device__ __forceinline__ void load_vectors(const tiled_args<T>& args, T* cells, const std::uint16_t* table,
                                             index_t first_vector) {
  move_tile<Width>(
      args, args.in, cells, table, first_vector, [](const T*, const T*) { return 0; },
      [](const T* global, T* shared, int) { start_copy<Width * sizeof(T)>(shared, global); });
}

template <int Width, class T>
__device__ __forceinline__ void store_vectors(const tiled_args<T>& args, T* cells, const std::uint16_t* table,
                                              index_t first_vector) {
  const auto put = [](T* global, const T*, const packet<T, Width>& values) { store_aligned(global, values); };
  const auto alone = [](const T*, const T* shared) { return load_aligned<Width>(shared); };
  const auto added = [](const T* global, const T* shared) {
    packet<T, Width> sums = load_aligned<Width>(global);
    const packet<T, Width> terms = load_aligned<Width>(shared);
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) sums[lane] = add_fn{}(sums[lane], terms[lane]);
    return sums;
  };
  args.accumulates ? move_tile<Width>(args, args.out, cells, table, first_vector, added, put)
                   : move_tile<Width>(args, args.out, cells, table, first_vector, alone, put);
}

template <class T, int Rows, int Lanes>
PLAIT_INLINE void add_outer_product(vec<packet<T, Lanes>, Rows>& sums, const vec<T, Rows>& weights,
                                    const packet<T, Lanes>& cell) {
  PLAIT_UNROLL
  for (int k = 0; k < Rows * Lanes; ++k)
    sums[k / Lanes][k % Lanes] =
        multiply_add(weights[k / Lanes], cell[k % Lanes], sums[k / Lanes][k % Lanes]);
}

/// A thread takes `tuning::apply_fibres` fibres at once, which share each load of weights.
template <int Rows, class T>
__device__ __forceinline__ void multiply_fibres(const tiled_args<T>& args, const tiled_stage& part, T* cells,
                                                const T* weights) {
  constexpr int lanes = cell_lanes<T>;
  constexpr int fibres = tuning::apply_fibres;
  const int rows = part.shape[0].divisor;
  const int round = part.round.divisor;
  const int chunk = part.round.quotient(static_cast<int>(threadIdx.x));
  const int first_row = chunk * Rows;
  for (int done = 0; done < part.fibres; done += fibres * round) {
    const int own = first_row < rows ? done + static_cast<int>(threadIdx.x) - chunk * round : part.fibres;
    vec<T*, fibres> start;
    PLAIT_UNROLL
    for (int k = 0; k < fibres; ++k) {
      const int fibre = own + k * round < part.fibres ? own + k * round : own;
      start[k] = cells + lanes * args.cell_at(fibre + part.after.quotient(fibre) * (part.extent - 1) *
                                                          part.after.divisor);
    }
    vec<vec<packet<T, lanes>, Rows>, fibres> sums{};
    const int columns = own < part.fibres ? part.shape[1].divisor : 0;
    const T* const own_weights = weights + part.weights + first_row * columns;
    const auto add_column = [&](int column) {
      const auto weight = load_aligned<Rows>(own_weights + column * Rows);
      PLAIT_UNROLL
      for (int k = 0; k < fibres; ++k)
        add_outer_product(sums[k], weight, load_aligned<lanes>(start[k] + column * part.stride));
    };
    int column = 0;
    PLAIT_NO_UNROLL
    for (; column + tuning::apply_batch <= columns; column += tuning::apply_batch) {
      PLAIT_UNROLL
      for (int k = 0; k < tuning::apply_batch; ++k) add_column(column + k);
    }
    PLAIT_NO_UNROLL
    for (; column < columns; ++column) add_column(column);
    if (rows > Rows) __syncthreads();  // other threads read these fibres too
    PLAIT_UNROLL
    for (int k = 0; k < fibres * Rows; ++k) {
      if (own + k / Rows * round < part.fibres && first_row + k % Rows < rows)
        store_aligned(start[k / Rows] + (first_row + k % Rows) * part.stride, sums[k / Rows][k % Rows]);
    }
  }
}

/// A block takes every gridDim.x-th tile. Given room for two, it loads each while it works on the one before.
template <class T>
__global__ void __launch_bounds__(tuning::apply_threads, tuning::apply_resident)
    kron_apply_kernel(const __grid_constant__ tiled_args<T> args) {
  constexpr int lanes = cell_lanes<T>;
  T* const weights = reinterpret_cast<T*>(shared_memory());
  T* const tiles = weights + args.weight_count;
  auto* const in_table = reinterpret_cast<std::uint16_t*>(tiles + args.second_tile + args.cell_count * lanes);
  auto* const out_table = in_table + args.in.length;
  fill_table(args, in_table, args.in.length, 1);

  const index_t first = index_t{blockIdx.x} * args.tile_vectors;
  const index_t stride = index_t{gridDim.x} * args.tile_vectors;
  const index_t lag = args.second_tile > 0 ? stride : 0;
  int offset = 0;
  for (index_t loaded = first; loaded - lag < args.vectors; loaded += stride) {
    finish_copies();
    __syncthreads();
    if (loaded < args.vectors) {
      args.in.in_packets ? load_vectors<lanes>(args, tiles + offset, in_table, loaded)
                         : load_vectors<1>(args, tiles + offset, in_table, loaded);
    }
    offset = args.second_tile - offset;
    if (loaded == first) {
      fill_weights(args, weights);
      fill_table(args, out_table, args.out.length, 0);
      if (lag > 0) continue;
    }
    if (lag == 0) {
      finish_copies();
      __syncthreads();
    }
    T* const cells = tiles + offset;
    for (int k = 0; k < args.stage_count; ++k) {
      const tiled_stage& part = args.stages[k];
      if (part.weight_count == 0) continue;
      part.row_bits == 2 ? multiply_fibres<4>(args, part, cells, weights)
                         : multiply_fibres<8>(args, part, cells, weights);
      __syncthreads();
    }
    args.out.in_packets ? store_vectors<lanes>(args, cells, out_table, loaded - lag)
                        : store_vectors<1>(args, cells, out_table, loaded - lag);
  }
}

template <gpu_space Space, class T>
void run_tiled(Space space, const pass<T, Space>& job, T* to, const T* from) {
  tiled_args<T> args{};
  args.vectors = job.vectors;
  args.scale = job.scale;
  args.accumulates = job.accumulates;
  const int box = set_stages(args, job.stages);
  auto planes = static_cast<int>(std::bit_floor(static_cast<unsigned>(tuning::apply_cells / box)));
  while (planes > 1 && (planes / 2 * cell_lanes<T> >= job.vectors ||
                        std::cmp_greater(set_tile(args, job, box, planes), shared_capacity(space))))
    planes /= 2;
  std::size_t shared_bytes = set_tile(args, job, box, planes);
  args.in = make_side(from, job.in, args.tile_vectors);
  args.out = make_side(to, job.out, args.tile_vectors);

  const auto at_once = [&](std::size_t bytes) {
    return std::cmp_greater(bytes, shared_capacity(space))
               ? 0
               : blocks_at_once(space, kron_apply_kernel<T>, tuning::apply_threads, bytes);
  };
  index_t blocks = at_once(shared_bytes);
  // A second tile pays only if it costs few of the blocks.
  const std::size_t doubled_bytes = shared_bytes + args.cell_count * packet_bytes;
  if (const index_t fewer = args.in.in_packets ? at_once(doubled_bytes) : 0; 4 * fewer >= 3 * blocks) {
    args.second_tile = args.cell_count * cell_lanes<T>;
    shared_bytes = doubled_bytes;
    blocks = fewer;
  }
  launch(space, kron_apply_kernel<T>, lesser(ceil_div<index_t>(job.vectors, args.tile_vectors), blocks),
         tuning::apply_threads, shared_bytes, args);
}

}  // namespace plait::detail
