// The elementwise kernel for an expression of shifted slices. A block takes a tile of the last two axes, and keeps each field
// with its halo in shared memory. So a cell is loaded once, and a part that several cells read is computed once.
//
//        f                lap of f          whole expression
//     0 1 2 3 h h
//     0 1 2 3 h h         0 1 2 3 h          0 1 2 3         A thread goes down a column in packets, so that a
//     0 1 2 3 h h   ->    0 1 2 3 h    ->    0 1 2 3         warp's cells are neighbours at any shift. One more
//     0 1 2 3 h h         0 1 2 3 h                          warp takes the columns that a halo adds.
//
// There is one copy of the code for each type of field, and a barrier after it.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/backend/tiles.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/map/shifted/fields.hpp>

namespace plait::detail {

template <class Space, int Pitch>
struct tile_target : target<Space> {
  static constexpr int pitch = Pitch;
};

template <class T, int Pitch>
struct field_reader {
  int offset;

  [[nodiscard]] __device__ __forceinline__ T* address(const plane_vec& at) const {
    return reinterpret_cast<T*>(shared_memory() + offset) + (at[0] * Pitch + at[1]);
  }

  template <int Width>
  __device__ __forceinline__ packet<T, Width> read(const plane_vec& at) const {
    return load_strided<Width>(address(at), Pitch);
  }
};

/// A thread's packets in a tile of these `extents`. Where the tile is narrow, several threads take turns down a column.
struct column_share {
  plane_vec extents;
  int column;
  int first_row;
  int row_step;

  __device__ __forceinline__ column_share(const plane_vec& own_extents, int column_bits)
      : extents(own_extents) {
    const int thread = static_cast<int>(threadIdx.x);
    const bool is_in_halo = thread >= tuning::shifted_team;
    const int member = thread % tuning::shifted_team;
    const int bits = is_in_halo ? lowest_bit(tuning::shifted_halo) : column_bits;
    column = (is_in_halo ? 1 << column_bits : 0) + (member & ((1 << bits) - 1));
    first_row = (member >> bits) * tuning::shifted_lanes;
    row_step = ((is_in_halo ? tuning::warp_size : tuning::shifted_team) >> bits) * tuning::shifted_lanes;
  }

  /// Calls `visit(at, first)` for each in a field with this `halo`. The last is moved up over its neighbour, and its own lanes
  /// start at `first`.
  template <class Visit>
  __device__ __forceinline__ void for_each_packet(const plane_vec& halo, const Visit& visit) const {
    const plane_vec all = extents + halo;
    if (column >= all[1]) return;
    PLAIT_NO_UNROLL
    for (int row = first_row; row < all[0]; row += row_step) {
      const int top = lesser(row, all[0] - tuning::shifted_lanes);
      visit(plane_vec{top, column}, row - top);
    }
  }
};

/// Offsets count from the `lowest` cell of any slice. A corner that no slice has may lie outside the array; its offset then wraps
/// around or passes the `last`, and it gets that cell.
template <class T, int Rank, int Pitch>
struct array_loader {
  static constexpr bool is_load = true;
  plane_vec halo;
  field_reader<T, Pitch> kept;
  const T* lowest;
  std::uint32_t last;
  std::uint32_t start;  // the first tile's corner
  vec<std::uint32_t, Rank> strides;

  __device__ __forceinline__ void fill(const vec<int, Rank>& origin, const column_share& own) const {
    const std::uint32_t down = strides[Rank - 2];
    const std::uint32_t top =
        start + inner_product(vec_cast<std::uint32_t>(along_row(origin, own.column)), strides);
    own.for_each_packet(halo, [&](const plane_vec& at, int first) {
      T* const to = kept.address(at);
      PLAIT_UNROLL
      for (int lane = 0; lane < tuning::shifted_lanes; ++lane) {
        const T* const from = lowest + lesser(top + static_cast<std::uint32_t>(at[0] + lane) * down, last);
        if constexpr (sizeof(T) >= 4 && sizeof(T) == alignof(T)) {
          start_copy_if<sizeof(T)>(lane >= first, to + lane * Pitch, from);
        } else if (const T value = *from; lane >= first) {
          to[lane * Pitch] = value;
        }
      }
    });
  }
};

template <class T, class Reader, int Pitch>
struct part_evaluator {
  static constexpr bool is_load = false;
  plane_vec halo;
  field_reader<T, Pitch> kept;
  Reader source;

  template <class Origin>
  __device__ __forceinline__ void fill(const Origin& /*origin*/, const column_share& own) const {
    own.for_each_packet(halo, [&](const plane_vec& at, int first) {
      const auto values = read<tuning::shifted_lanes>(source, at);
      T* const to = kept.address(at);
      PLAIT_UNROLL
      for (int lane = 0; lane < tuning::shifted_lanes; ++lane) {
        if (lane >= first) to[lane * Pitch] = values[lane];
      }
    });
  }
};

/// The fields of one type.
template <class Filler>
struct field_fillers {
  int count;
  vec<Filler, tuning::most_shifted_fields> all;

  template <bool Loads, class Origin>
  __device__ __forceinline__ void fill(const Origin& origin, const column_share& own) const {
    if constexpr (Filler::is_load == Loads) {
      PLAIT_NO_UNROLL
      for (int k = 0; k < count; ++k) Filler(all[k]).fill(origin, own);
      if constexpr (!Loads) __syncthreads();
    }
  }
};

template <class Writer, class Reader, int Rank, class... Fillers>
struct shifted_args {
  Writer destination;
  Reader source;
  pack<Fillers...> fields;
  plane_vec plane;
  vec<int, Rank> tile;
  unraveller<int, Rank> unravel;
};

template <class Args, std::size_t... K>
__global__ void __launch_bounds__(tuning::shifted_threads) shifted_kernel(const __grid_constant__ Args args) {
  constexpr int down = sizeof(args.tile) / sizeof(int) - 2;
  const auto origin = args.tile * args.unravel(static_cast<int>(blockIdx.x));
  const column_share own({lesser(args.tile[down], args.plane[0] - origin[down]),
                          lesser(args.tile.back(), args.plane[1] - origin.back())},
                         lowest_bit(static_cast<unsigned>(args.tile.back())));
  (nth<K>(args.fields).template fill<true>(origin, own), ...);
  finish_copies();
  __syncthreads();
  (nth<K>(args.fields).template fill<false>(origin, own), ...);

  own.for_each_packet({}, [&](const plane_vec& at, int first) {
    const auto values = read<tuning::shifted_lanes>(args.source, at);
    PLAIT_UNROLL
    for (int lane = 0; lane < tuning::shifted_lanes; ++lane) {
      if (lane >= first)
        write(args.destination, origin + concatenated(vec<int, down>{}, at + plane_vec{lane, 0}),
              splat<1>(values[lane]));
    }
  });
}

template <class Target, class T, int Rank, class Space>
array_loader<T, Rank, Target::pitch> make_filler(const array_field<leaf<T, Rank, Space>>& array,
                                                 const tile_field& laid) {
  const auto& [number, slice, bounds] = array;
  const index_t before = (region(slice).address - bounds.first) / index_t{sizeof(T)};
  const index_t corner = before + inner_product(laid.low, part_of<Rank - 2, 2>(slice.strides));
  const index_t last = (bounds.second - bounds.first) / index_t{sizeof(T)} - 1;
  return {laid.halo(),
          {laid.first_byte},
          slice.data - before,
          static_cast<std::uint32_t>(last),
          static_cast<std::uint32_t>(corner),
          vec_cast<std::uint32_t>(slice.strides)};
}

template <class Target, class Tree>
auto make_filler(const part_field<Tree>& part, const tile_field& laid) {
  auto source = make_reader<Target>(part.tree);
  return part_evaluator<value_of<Tree>, decltype(source), Target::pitch>{
      laid.halo(), {laid.first_byte}, source};
}

/// A function may have no default value, so the last field of the list fills the spare places.
template <class Target, class Field, std::size_t... K>
auto make_fillers(const std::vector<Field>& list, const shifted_layout& layout,
                  std::index_sequence<K...> /*places*/) {
  const auto filler = [&](std::size_t place) {
    const Field& own = list[lesser(place, list.size() - 1)];
    return make_filler<Target>(own, layout.fields[own.number]);
  };
  return field_fillers<decltype(filler(0))>{static_cast<int>(list.size()), {filler(K)...}};
}

template <gpu_space Space, class Destination, class Source, std::size_t... K>
void run_shifted(Space space, const Destination& destination, const shifted_fields<Source>& found,
                 std::index_sequence<K...> /*types*/) {
  constexpr int rank = Source::rank;
  using compiled_for = tile_target<Space, tuning::shifted_pitch(widest_leaf<Source>)>;
  const shifted_layout& layout = found.layout();
  auto source = make_root_reader<compiled_for>(found.whole());
  const auto fillers = [&](const auto& list) {
    return make_fillers<compiled_for>(list, layout, std::make_index_sequence<tuning::most_shifted_fields>{});
  };
  using args = shifted_args<reader_of<Destination, Space, int>, decltype(source), rank,
                            decltype(fillers(std::get<K>(found.lists())))...>;
  const auto tile = concatenated(splat<rank - 2>(1), layout.tile);
  const dims<rank> grid = cover(destination.shape, vec_cast<index_t>(tile));
  launch(space, shifted_kernel<args, K...>, product(grid), tuning::shifted_threads, layout.shared_bytes,
         {make_reader<target<Space, int>>(destination),
          source,
          {{fillers(std::get<K>(found.lists()))}...},
          vec_cast<int>(part_of<rank - 2, 2>(destination.shape)),
          tile,
          unraveller<int, rank>(grid)});
}

}  // namespace plait::detail
