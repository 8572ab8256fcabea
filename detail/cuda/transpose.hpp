// The elementwise kernel for operands that are read across their rows. A block takes a tile of two axes.
//
//     loading a crosswise operand        evaluating
//       0 4 8 ...                          0 0 0 0 1 1 1 1 ...      The operand goes down the columns of
//       1 5 9                              ...                      shared memory, in its own order. Rows are
//       2 6 .                                                       one cell longer than the tile, so that a
//       3 7 .                                                       column lies across all the banks.
//
// The other operands and the destination move in packets, as they always do.
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/cuda/shared_leaves.hpp>
#include <plait/detail/cuda/tuning.hpp>
#include <plait/detail/work/crosswise.hpp>
#include <plait/detail/work/tiling.hpp>

#include <bit>

namespace plait::detail {

struct transposed_place {
  static constexpr bool holds_all = false;
  int cell;

  template <int Width, class T>
  __device__ __forceinline__ packet<T, Width> read(int offset) const {
    return load_strided<Width>(reinterpret_cast<const T*>(shared_memory() + offset) + cell, 1);
  }
};

template <class Writer, class Reader, int Rank>
struct transpose_args {
  Writer destination;
  Reader source;
  dims<Rank> shape;
  dims<Rank> tile;
  vec<int, Rank> down;  // 1 on the tile's other axis
  unraveller<int, Rank> unravel;
  int row_bits;
  int column_bits;
};

template <int Width, class Writer, class Reader, int Rank>
__global__ void __launch_bounds__(tuning::transpose_threads)
    transpose_kernel(const __grid_constant__ transpose_args<Writer, Reader, Rank> args) {
  constexpr int threads = tuning::transpose_threads;
  const int thread = static_cast<int>(threadIdx.x);
  const dims<Rank> origin = args.tile * args.unravel(static_cast<int>(blockIdx.x));
  const int rows =
      static_cast<int>(lesser<index_t>(inner_product(args.shape - origin, args.down), 1 << args.row_bits));
  const int columns = static_cast<int>(lesser(args.shape.back() - origin.back(), args.tile.back()));
  const int pitch = (1 << args.column_bits) + 1;
  const auto index_of = [&](int row, int column) {
    return along_row(origin + splat<Rank>(row) * args.down, column);
  };

  visit_readers(args.source, [&](const auto& part) {
    const int row = thread & ((1 << args.row_bits) - 1);
    if (!part.needs_loading() || row >= rows) return;
    auto* const to = part.first_kept() + row * pitch;
    using T = std::remove_pointer_t<decltype(part.first_kept())>;
    const int step = threads >> args.row_bits;
    int column = thread >> args.row_bits;
    const T* from = part.direct.address(index_of(row, column));
    const index_t stride = step * part.direct.strides.back();
    if constexpr (sizeof(T) >= 4) {
      for (; column < columns; column += step, from += stride) start_copy<sizeof(T)>(to + column, from);
    } else {
      constexpr int batch = tuning::transpose_loads;
      for (; column + (batch - 1) * step < columns; column += batch * step, from += batch * stride)
        store_strided(to + column, step, load_strided<batch>(from, stride));
      for (; column < columns; column += step, from += stride) to[column] = *from;
    }
  });
  finish_copies();
  __syncthreads();

  PLAIT_NO_UNROLL
  for (int cell = thread * Width; cell >> args.column_bits < rows; cell += threads * Width) {
    const int row = cell >> args.column_bits;
    int column = cell & (pitch - 2);
    const auto evaluate = [&](auto lanes) {
      const dims<Rank> at = index_of(row, column);
      write(args.destination, at,
            read_around<lanes>(args.source, at, transposed_place{row * pitch + column}));
    };
    if (column + Width <= columns) {
      evaluate(cuda::std::integral_constant<int, Width>{});
    } else if constexpr (Width > 1) {
      PLAIT_NO_UNROLL
      for (; column < columns; ++column) evaluate(cuda::std::integral_constant<int, 1>{});
    }
  }
}

template <gpu_space Space, class Destination, class Source>
void run_transposed(Space space, const Destination& destination, const Source& source, int axis) {
  constexpr int rank = Source::rank;
  constexpr int widest = widest_leaf<Destination, Source>;
  constexpr int width = packet_bytes / widest;
  const dims<rank>& shape = source.shape;
  const auto bits_for = [](index_t extent, int most) {
    return lesser(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent - 1))), most);
  };
  // A square, unless one axis is short; then the other makes up for it. A warp's loads span at most a column.
  const int area_bits = bits_for(tuning::transpose_bytes / widest, 30);
  const int short_row = bits_for(shape.back(), area_bits - area_bits / 2);
  const int row_bits =
      bits_for(shape[axis], lesser(area_bits - short_row, bits_for(tuning::transpose_threads, 30)));
  const int column_bits = greater_of(bits_for(shape.back(), area_bits - row_bits), bits_for(width, 30));
  auto tile = splat<rank>(index_t{1});
  tile[axis] <<= row_bits;
  tile.back() <<= column_bits;
  vec<int, rank> down{};
  down[axis] = 1;

  shared_leaf_places places(tile[axis] * (tile.back() + 1), 0, tuning::transpose_capacity);
  const auto tiled =
      with_shared_leaves(source, places, [&](const region& part) { return finest_axis(part) == axis; });
  const dims<rank> grid = cover(shape, tile);
  launch(space,
         transpose_kernel<width, reader_of<Destination, Space>, reader_of<decltype(tiled), Space>, rank>,
         product(grid), tuning::transpose_threads, places.bytes(),
         {make_reader<target<Space>>(destination), make_reader<target<Space>>(tiled), shape, tile, down,
          unraveller<int, rank>(grid), row_bits, column_bits});
}

}  // namespace plait::detail
