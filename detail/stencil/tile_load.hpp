// The loader that all tile kernels share: it brings a tile and its halo into shared memory.
//
//     +--------------------------+
//     |           halo           |    The halo is whole packets wide, so the loads stay aligned with
//     |   +------------------+   |    the output. Threads take the packets that lie inside the array in
//     |   |     outputs      |   |    row-major order. In a tile at an edge, they then make the cells
//     |   +------------------+   |    that are left by the boundary rules, one each.
//     +--------------------------+
//
// The packets of a plain array are all in flight at once, and pass through no register. Those of an
// expression are computed a batch at a time.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/rebased.hpp>
#include <plait/detail/stencil/borders.hpp>

namespace plait::detail {

/// Shares the cells of a ring among the threads. Taking its slabs in turn spares each cell the search for its own.
template <int Threads, int Rank, class Visit>
__device__ __forceinline__ void for_each_in(const cell_ring<Rank>& ring, const Visit& visit) {
  cell_range<Rank> outer = ring.outer;
  const cell_range<Rank>& inner = ring.inner;
  PLAIT_NO_UNROLL
  for (int axis = 0; axis < Rank; ++axis) {
    cell_index<Rank> slab = outer.last - outer.first;
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) slab[k] -= k == axis ? inner.last[k] - inner.first[k] : 0;
    PLAIT_NO_UNROLL
    for (int number = static_cast<int>(threadIdx.x); number < product(slab); number += Threads) {
      cell_index<Rank> cell = outer.first + position_in(slab, number);
      PLAIT_UNROLL
      for (int k = 0; k < Rank; ++k)
        cell[k] += k == axis && cell[k] >= inner.first[k] ? inner.last[k] - inner.first[k] : 0;
      visit(cell);
    }
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      outer.first[k] = k == axis ? inner.first[k] : outer.first[k];
      outer.last[k] = k == axis ? inner.last[k] : outer.last[k];
    }
  }
}

/// Calls `visit(number, cell)` for this thread's packets of `grid` that start in `inside`.
template <int Threads, int Width, int Rank, class Visit>
__device__ __forceinline__ void for_each_inside(const packet_grid<Width, Rank>& grid,
                                                const cell_range<Rank>& inside, const Visit& visit) {
  PLAIT_NO_UNROLL
  for (int number = static_cast<int>(threadIdx.x); number < grid.count; number += Threads) {
    const cell_index<Rank> cell = grid[number];
    if (inside.holds(cell)) visit(number, cell);
  }
}

/// Whether each packet of a plain array, from offset `corner` on, can be copied whole.
template <int Width, class T, int Rank, class Target>
__device__ __forceinline__ bool copies_whole(const leaf_reader<T, Rank, Target>& reader, index_t corner) {
  constexpr int lanes = lesser<int>(Width, packet_bytes / sizeof(T));
  bool plain = reader.strides.back() == 1 &&
               (reinterpret_cast<std::uintptr_t>(reader.data) / sizeof(T) + corner) % lanes == 0;
  PLAIT_UNROLL
  for (int k = 0; k < Rank - 1; ++k) plain &= reader.strides[k] % lanes == 0;
  return plain;
}

template <int Width, class T>
__device__ __forceinline__ void start_packet(T* to, const T* from) {
  constexpr int lanes = lesser<int>(Width, packet_bytes / sizeof(T));
  PLAIT_UNROLL
  for (int k = 0; k < Width; k += lanes) start_copy<lanes * sizeof(T)>(to + k, from + k);
}

/// Starts a tile that lies in a plain array, as nearly all do, or returns false. With no tests and 32-bit pitches, a packet
/// takes a third of the instructions.
template <int Threads, class Reader, int Width, int Rank, class Pointers>
__device__ __forceinline__ bool start_plain_tile(const Reader& /*reader*/, const dims<Rank>& /*origin*/,
                                                 const packet_grid<Width, Rank>& /*grid*/,
                                                 const Pointers& /*tile*/) {
  return false;
}

/// The packets of a plain array from `origin` on, if `are_whole`.
template <class T, int Width, int Rank>
struct plain_packets {
  const std::byte* first;
  cell_index<Rank> pitches = splat<Rank>(int{sizeof(T)});
  bool are_whole;

  template <class Target>
  __device__ __forceinline__ plain_packets(const leaf_reader<T, Rank, Target>& reader,
                                           const dims<Rank>& origin)
      : first(reinterpret_cast<const std::byte*>(reader.address(origin))),
        are_whole(copies_whole<Width>(reader, inner_product(origin, reader.strides))) {
    PLAIT_UNROLL
    for (int k = 0; k < Rank - 1; ++k) {
      pitches[k] = static_cast<int>(reader.strides[k] * int{sizeof(T)});
      are_whole &= pitches[k] == reader.strides[k] * int{sizeof(T)};
    }
  }

  PLAIT_INLINE const T* operator[](const cell_index<Rank>& cell) const {
    return reinterpret_cast<const T*>(first +
                                      inner_product(vec_cast<index_t>(cell), vec_cast<index_t>(pitches)));
  }
};

template <int Threads, class T, class Target, int Width, int Rank>
  requires(sizeof(T) * Width >= 4)
__device__ __forceinline__ bool start_plain_tile(const leaf_reader<T, Rank, Target>& reader,
                                                 const dims<Rank>& origin,
                                                 const packet_grid<Width, Rank>& grid, T* const& tile) {
  const plain_packets<T, Width, Rank> packets(reader, origin);
  if (!packets.are_whole) return false;
  PLAIT_UNROLL_TWICE
  for (int number = static_cast<int>(threadIdx.x); number < grid.count; number += Threads)
    start_packet<Width>(tile + number * Width, packets[grid[number]]);
  return true;
}

/// A function of narrow elements, such as the cast of an image, in a tile of one plane. They stay packed until all of a batch
/// are in flight. A thread that has too few repeats its first, since the compiler would move the loads behind any branch.
template <int Threads, class F, class Indices, class T, class Target, int Width, int Rank, class Pointers>
  requires(sizeof(T) < 4 && moves_at_once<T>)
__device__ __forceinline__ bool start_plain_tile(
    const map_reader<F, Indices, leaf_reader<T, Rank, Target>>& reader, const dims<Rank>& origin,
    const packet_grid<Width, Rank>& grid, const Pointers& tile) {
  using bits = bits_of<T, Width>;
  constexpr int batch = tuning::narrow_tile_loads;
  constexpr int down = greater_of(Rank - 2, 0);
  const plain_packets<T, Width, Rank> packets(nth<0>(reader.operands), origin);
  if (!packets.are_whole || product(part_of<0, down>(grid.extents)) > 1) return false;
  const auto& row = grid.unravel.inner.back();
  const int skip = packets.pitches[down] - grid.extents.back() * int{sizeof(T)};
  PLAIT_NO_UNROLL
  for (int first = static_cast<int>(threadIdx.x); first < grid.count; first += batch * Threads) {
    const auto number = [&](int k) { return first + k * Threads < grid.count ? first + k * Threads : first; };
    vec<bits, batch> loaded;
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      const index_t gaps = Rank > 1 ? index_t{row.quotient(number(k))} * skip : 0;
      loaded[k] = reinterpret_cast<const bits*>(packets.first + gaps)[number(k)];
    }
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k)
      store_fields(tile, number(k) * Width,
                   reader.template apply<Width>(copy_bits<packet<T, Width>>(loaded[k])));
  }
  return true;
}

/// Any expression. All the reads of a batch are issued before its first store waits for one. None is in a branch, at
/// whose end narrow elements would be unpacked.
template <int Threads, class Reader, int Width, int Rank, class Pointers>
__device__ __forceinline__ void load_inside(const Reader& reader, const dims<Rank>& origin,
                                            const packet_grid<Width, Rank>& grid,
                                            const cell_range<Rank>& inside, const Pointers& tile) {
  if (!inside.holds(inside.first)) return;
  if (inside.holds({}, grid.extents) && start_plain_tile<Threads>(reader, origin, grid, tile)) return;
  const auto source = rebased(reader, origin);
  using raw = decltype(start_read<Width>(source, origin));
  constexpr int batch = tuning::tile_loads;
  PLAIT_NO_UNROLL
  for (int first = static_cast<int>(threadIdx.x); first < grid.count; first += batch * Threads) {
    vec<raw, batch> loaded;
    vec<bool, batch> wanted;
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      cell_index<Rank> cell = grid[first + k * Threads];
      wanted[k] = inside.holds(cell);
      PLAIT_UNROLL
      for (int axis = 0; axis < Rank; ++axis) cell[axis] = wanted[k] ? cell[axis] : inside.first[axis];
      loaded[k] = start_read<Width>(source, vec_cast<index_t>(cell));
    }
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (wanted[k]) store_fields(tile, (first + k * Threads) * Width, finish_read<Width>(source, loaded[k]));
    }
  }
}

/// A plain array of wide elements, which are copied one by one where a packet cannot be.
template <int Threads, class T, class Target, int Width, int Rank>
  requires(sizeof(T) >= 4)
__device__ __forceinline__ void load_inside(const leaf_reader<T, Rank, Target>& reader,
                                            const dims<Rank>& origin, const packet_grid<Width, Rank>& grid,
                                            const cell_range<Rank>& inside, T* const& tile) {
  if (inside.holds({}, grid.extents) && start_plain_tile<Threads>(reader, origin, grid, tile)) return;
  const index_t corner = inner_product(origin, reader.strides);
  const bool plain = copies_whole<Width>(reader, corner);
  for_each_inside<Threads>(grid, inside, [&](int number, const cell_index<Rank>& cell) {
    const T* const from = reader.data + (corner + inner_product(cell, reader.strides));
    if (plain) return start_packet<Width>(tile + number * Width, from);
    // Each quarter of a warp starts at another lane, and so in other banks.
    PLAIT_UNROLL
    for (unsigned k = 0; k < Width; ++k) {
      const unsigned lane = (k + threadIdx.x / 8) % Width;
      start_copy<sizeof(T)>(tile + number * Width + lane, from + lane * reader.strides.back());
    }
  });
}

/// The fields of a zip, each in its own best way.
template <int Threads, int... K, class... Readers, int Width, int Rank, class Pointers>
__device__ __forceinline__ void load_inside(
    const map_reader<device_function<zip_fn>, std::integer_sequence<int, K...>, Readers...>& zip,
    const dims<Rank>& origin, const packet_grid<Width, Rank>& grid, const cell_range<Rank>& inside,
    const Pointers& tile) {
  (load_inside<Threads>(nth<K>(zip.operands), origin, grid, inside, field<K>(tile)), ...);
}

/// Moves each cell of a ring, with several loads in flight.
template <int Threads, int Rank, class Load, class Store>
__device__ __forceinline__ void move_ring(const cell_ring<Rank>& ring, const Load& load, const Store& store) {
  constexpr int batch = tuning::border_loads;
  const int count = ring.size();
  PLAIT_NO_UNROLL
  for (int first = static_cast<int>(threadIdx.x); first < count; first += batch * Threads) {
    vec<decltype(load(0)), batch> loaded;
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (first + k * Threads < count) loaded[k] = load(first + k * Threads);
    }
    PLAIT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (first + k * Threads < count) store(first + k * Threads, loaded[k]);
    }
  }
}

/// Puts aside the cells around a tile whose cell 0 is the input's at `origin`.
template <int Threads = tuning::tile_threads, class Input, class T, int Rank>
__device__ __forceinline__ void save_border(const Input& input, const dims<Rank>& origin,
                                            const tile_border<T, Rank>& border) {
  const auto store = [&](int number, const packet<T, 1>& value) {
    store_fields(border.saved, number, value);
  };
  const auto& [first, last] = border.ring.outer;
  if (cell_range<Rank>(dims<Rank>{} - origin, input.halo.shape - origin, last).holds(first, last - first)) {
    return move_ring<Threads>(
        border.ring, [&](int number) { return read<1>(input.inside, origin + border.ring[number]); }, store);
  }
  PLAIT_NO_UNROLL
  for (int number = static_cast<int>(threadIdx.x); number < border.ring.size(); number += Threads)
    store(number, {input.cell(origin + border.ring[number])});
}

/// Begins to fill `tile` with the input's cells from `origin` on. They are there after finish_copies and a barrier. If the
/// cells that are `wanted` are known to be in the array, no others are loaded.
template <int Threads = tuning::tile_threads, int Width, int Rank, class Input, class Pointers>
__device__ __forceinline__ void start_tile(const Input& input, const dims<Rank>& origin,
                                           const packet_grid<Width, Rank>& grid, const Pointers& tile,
                                           bool are_inside = false, const cell_range<Rank>& wanted = {}) {
  using T = decltype(input.cell(origin));
  cell_ring<Rank> rest{wanted, wanted};
  if (!are_inside)
    rest = {cell_range(grid.extents), {dims<Rank>{} - origin, input.halo.shape - origin, grid.extents}};
  cell_range<Rank>& inside = rest.inner;
  inside.first.back() = (inside.first.back() + Width - 1) / Width * Width;
  inside.last.back() = greater_of(inside.last.back() / Width * Width, inside.first.back());
  load_inside<Threads>(input.inside, origin, grid, inside, tile);
  if (inside.holds({}, grid.extents)) return;
  for_each_in<Threads>(rest, [&](const cell_index<Rank>& cell) {
    store_fields(tile, inner_product(cell, row_major_strides(grid.extents)),
                 packet<T, 1>{input.cell(origin + cell)});
  });
}

/// Puts a saved border, if there is one, around a tile's own cells.
template <int Threads = tuning::tile_threads, class T, int Rank, class Pointers>
__device__ __forceinline__ void load_border(const tile_border<T, Rank>& border,
                                            const cell_index<Rank>& extents, const Pointers& tile) {
  if (!border.exists) return;
  move_ring<Threads>(
      border.ring, [&](int number) { return load_cell<T>(border.saved, number); },
      [&](int number, const packet<T, 1>& value) {
        store_fields(tile, inner_product(border.ring[number], row_major_strides(extents)), value);
      });
}

/// Fills `tile`, for all threads to read.
template <int Threads = tuning::tile_threads, class Reader, class Axis, int Width, int Rank, class Pointers>
__device__ __forceinline__ void load_tile(const extended_reader<Reader, Axis, Rank>& input,
                                          const dims<Rank>& origin, const packet_grid<Width, Rank>& grid,
                                          const Pointers& tile,
                                          const tile_border<typename Axis::value_type, Rank>& border = {}) {
  start_tile<Threads>(input, origin, grid, tile, border.exists, border.ring.inner);
  load_border<Threads>(border, grid.extents, tile);
  finish_copies();
  __syncthreads();
}

}  // namespace plait::detail
