// The kernels of a scan. Along rows it takes one pass, whatever their length.
//
//     a tile:   | warp 0: some turns of 32 packets | warp 1 | ... |       short rows: several to a warp or a block
//
// A tile needs the total of all before it. CUB's look-back adds up whichever totals happen to be ready, so real
// sums differ from run to run. Here the grouping is fixed by the digits of the tile's number in base 32:
//
//     tile 2 * 1024 + 3 * 32 + 4 takes    2 totals of 1,024 tiles, 3 totals of 32, and 4 of single tiles
//
// A warp fetches each digit's totals. No tile waits for more than one other at each level, and the rounding
// error grows with the logarithm of the length.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/warp.hpp>
#include <plait/detail/scan/layout.hpp>
#include <plait/detail/scan/short_cuda.hpp>

namespace plait::detail {

template <class T, class F, class Reader, class Writer, class Epilogue, int Rank, int Leaves>
struct row_scanner {
  using layout_type = scan_layout<T>;
  static constexpr int width = layout_type::width;
  static constexpr int turns = layout_type::turns;
  static constexpr int warp_size = tuning::warp_size;
  static constexpr int warps = tuning::scan_threads / warp_size;
  using cells = vec<packet<T, width>, turns>;

  F f;
  Reader input;
  Writer destination;
  Epilogue epilogue;
  row_slots<Rank - 1> rows;
  index_t length;
  layout_type layout;
  divider<index_t> tiles;
  int team_bits;
  std::uint64_t* tile_states;

  __device__ __forceinline__ T combine(const T& a, const T& b) const { return convert<T>(f(a, b)); }

  /// The running value over each `group` neighbouring lanes.
  __device__ __forceinline__ T scan_lanes(const T& value, int group) const {
    struct flagged {
      T value;
      int has_head;
    };
    const flagged own{value, (static_cast<int>(threadIdx.x) & (group - 1)) == 0 ? 1 : 0};
    return scan_warp(own,
                     [&](const flagged& a, const flagged& b) {
                       return b.has_head != 0 ? b : flagged{combine(a.value, b.value), a.has_head};
                     })
        .value;
  }

  __device__ __forceinline__ void put_before(const T& earlier, packet<T, width>& values) const {
    PLAIT_UNROLL
    for (int lane = 0; lane < width; ++lane) values[lane] = combine(earlier, values[lane]);
  }

  /// Scans the cells of `group` lanes, which take turns along the row, and returns their total.
  __device__ __forceinline__ T scan_group(cells& own, int group) const {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    const bool is_first = (lane & (group - 1)) == 0;
    T total{};
    PLAIT_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      if (index_t{turn} * group * width >= length) break;
      PLAIT_UNROLL
      for (int k = 1; k < width; ++k) own[turn][k] = combine(own[turn][k - 1], own[turn][k]);
      const T upto = scan_lanes(own[turn].back(), group);
      const T before = from_lane(upto, lane - 1);
      const T all = from_lane(upto, lane | (group - 1));
      if (turn > 0 || !is_first)
        put_before(turn == 0 ? before : is_first ? total : combine(total, before), own[turn]);
      total = turn == 0 ? all : combine(total, all);
    }
    return total;
  }

  __device__ __forceinline__ std::uint64_t* state_of(index_t row, int level, index_t number) const {
    for (int lower = 0; lower < level; ++lower) number += layout.states_at(lower);
    return tile_states + row * layout.words_per_row + number * layout_type::words;
  }

  __device__ __forceinline__ static void send(std::uint64_t* to, const T& total) {
    vec<std::uint32_t, layout_type::words> words{};
    memcpy(&words, &total, sizeof(T));
    PLAIT_UNROLL
    for (int k = 0; k < layout_type::words; ++k) publish_word(to + k, std::uint64_t{1} << 32U | words[k]);
  }

  __device__ __forceinline__ static T receive(const std::uint64_t* from) {
    vec<std::uint32_t, layout_type::words> words{};
    for (bool waiting = true; waiting;) {
      waiting = false;
      PLAIT_UNROLL
      for (int k = 0; k < layout_type::words; ++k) {
        const std::uint64_t word = peek_word(from + k);
        words[k] = static_cast<std::uint32_t>(word);
        waiting |= word == 0;
      }
    }
    T total;
    memcpy(static_cast<void*>(&total), &words, sizeof(T));
    return total;
  }

  __device__ __forceinline__ static int digit_of(index_t tile, int level) {
    return static_cast<int>(tile >> (layout_type::radix_bits * level)) % warp_size;
  }

  /// Warp k leaves the total for digit k in `by_level`. Warp 0 also publishes each total that this tile completes.
  __device__ __forceinline__ void look_back(index_t row, index_t tile, T completed, T* by_level) const {
    const int lane = static_cast<int>(threadIdx.x) % warp_size;
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    PLAIT_NO_UNROLL
    for (int level = warp; level < layout.levels; ++level) {
      const index_t number = tile >> (layout_type::radix_bits * level);
      const int digit = digit_of(tile, level);
      if (threadIdx.x == 0) send(state_of(row, level, number), completed);
      if (digit == 0) return;
      const T one = lane < digit ? receive(state_of(row, level, number - digit + lane)) : T{};
      const T before = from_lane(scan_lanes(one, warp_size), digit - 1);
      if (level == warp && lane == 0) by_level[level] = before;
      if (warp > 0 || digit < warp_size - 1) return;
      completed = combine(before, completed);
    }
  }

  /// Adds what the team's earlier warps and the row's earlier tiles hold.
  __device__ __forceinline__ void add_earlier(cells& own, const T& warp_total, index_t row,
                                              index_t tile) const {
    const int warp = static_cast<int>(threadIdx.x) / warp_size;
    T* const by_warp = reinterpret_cast<T*>(shared_memory());
    T* const by_level = by_warp + warps;
    if (threadIdx.x % warp_size == 0) by_warp[warp] = warp_total;
    __syncthreads();

    T earlier{};
    bool any = false;
    const auto take = [&](const T& part) {
      earlier = any ? combine(earlier, part) : part;
      any = true;
    };
    if (layout.tiles > 1) {
      T tile_total = by_warp[0];
      for (int k = 1; k < warps && warp == 0; ++k) tile_total = combine(tile_total, by_warp[k]);
      look_back(row, tile, tile_total, by_level);
      __syncthreads();
      PLAIT_NO_UNROLL
      for (int level = layout.levels - 1; level >= 0; --level) {
        if (digit_of(tile, level) > 0) take(by_level[level]);
      }
    }
    PLAIT_NO_UNROLL
    for (int k = warp & -(layout.team / warp_size); k < warp; ++k) take(by_warp[k]);
    PLAIT_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      if (any) put_before(earlier, own[turn]);
    }
  }

  __device__ __forceinline__ void operator()() const {
    const int member = static_cast<int>(threadIdx.x) & (layout.team - 1);
    const int group = lesser(layout.team, warp_size);
    const index_t item =
        index_t{block_order()} * (tuning::scan_threads >> team_bits) + (threadIdx.x >> team_bits);
    const index_t row = tiles.quotient(item);
    const index_t tile = item - row * layout.tiles;
    const index_t first = ((tile * layout.team + (member & -group)) * turns + (member & (group - 1))) * width;
    const dims<Rank> start = concatenated(rows.unravel(row), dims<1>{first});
    const int step = group * width;
    const int left = row < rows.count ? static_cast<int>(lesser<index_t>(length - first, turns * step)) : 0;

    // At most one packet is cut short. It goes a cell at a time, in code that is not repeated for each turn.
    const int short_turn = left > 0 && left % step < width ? left / step : turns;
    const int short_cells = short_turn < turns ? left % step : 0;
    packet<T, width> partial{};
    PLAIT_UNROLL
    for (int k = 0; k < width - 1; ++k) {
      if (k < short_cells) partial[k] = read_one(input, along_row(start, short_turn * step + k));
    }
    cells own;
    constexpr int batch = greater_of(turns / greater_of(Leaves, 1), 1);
    vec<decltype(start_read<width>(input, start)), turns> loaded{};
    PLAIT_UNROLL
    for (int turn = 1 - batch; turn < turns; ++turn) {
      if (const int ahead = turn + batch - 1; ahead < turns && ahead * step + width <= left)
        loaded[ahead] = start_read<width>(input, along_row(start, ahead * step));
      if (turn >= 0)
        own[turn] = turn * step + width <= left ? finish_read<width>(input, loaded[turn]) : partial;
    }

    const T total = scan_group(own, group);
    if (layout.team > warp_size) add_earlier(own, total, row, tile);

    PLAIT_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      const dims<Rank> at = along_row(start, turn * step);
      if (turn * step + width <= left) write(destination, at, read_with<width>(epilogue, at, own[turn]));
      if (turn == short_turn) partial = own[turn];
    }
    PLAIT_UNROLL
    for (int k = 0; k < width - 1; ++k) {
      const dims<Rank> at = along_row(start, short_turn * step + k);
      if (k < short_cells) write(destination, at, read_with<1>(epilogue, at, packet<T, 1>{partial[k]}));
    }
  }
};

template <class Scanner>
__global__ void __launch_bounds__(tuning::scan_threads, tuning::scan_resident)
    scan_rows_kernel(const __grid_constant__ Scanner scanner) {
  scanner();
}

template <gpu_space Space, class F, class Input, class Destination, class Epilogue>
void run_scan(Space space, const row_scan<F, Input, Destination, Epilogue>& job) {
  using T = value_of<Input>;
  using scanner =
      row_scanner<T, function_in<Space, F>, reader_of<Input, Space>, reader_of<Destination, Space>,
                  reader_of<Epilogue, Space>, Input::rank, leaf_count<Input>>;
  if constexpr (Input::rank > 1) {
    if (run_if_short(space, job, scanner::width)) return;
  }
  const index_t length = job.input.shape.back();
  const scan_layout<T> layout(length);
  const row_slots<Input::rank - 1> rows(part_of<0, Input::rank - 1>(job.input.shape), 1);
  launch(space, scan_rows_kernel<scanner>,
         ceil_div<index_t>(rows.count * layout.tiles, tuning::scan_threads / layout.team),
         tuning::scan_threads, 2 * scanner::warps * sizeof(T),
         {{job.f},
          make_reader<target<Space>>(job.input),
          make_reader<target<Space>>(job.destination),
          make_reader<target<Space>>(job.epilogue),
          rows,
          length,
          layout,
          divider<index_t>(layout.tiles),
          std::countr_zero(static_cast<unsigned>(layout.team)),
          job.tile_states});
}

template <class Scanner>
__global__ void __launch_bounds__(tuning::scan_threads)
    scan_columns_kernel(const __grid_constant__ Scanner scanner) {
  const index_t number = index_t{blockIdx.x} * tuning::scan_threads + threadIdx.x;
  if (number < scanner.count) scanner(number);
}

template <gpu_space Space, class... Parts>
void run_scan(Space space, const column_scan<Parts...>& job) {
  const column_scanner<column_scan<Parts...>, Space> scanner(job);
  launch(space, scan_columns_kernel<std::remove_const_t<decltype(scanner)>>,
         ceil_div<index_t>(scanner.count, tuning::scan_threads), tuning::scan_threads, 0, scanner);
}

}  // namespace plait::detail
