// The kernel that sorts lines in shared memory. Each thread sorts its own cells in registers, and a team then merges its
// threads' runs in pairs until one is left. With five cells a thread:
//
//     lines of 2     a a b b . | c c d d . | e e f f . |        a thread has several lines
//     lines of 13    a a a a a | a a a a a | a a a . . |        a team of three has one
//
// CUB's block sorts need a line's length when they are compiled. This one kernel takes every length.
#pragma once

#include <plait/detail/sort/job.hpp>
#include <plait/detail/sort/merge_cuda.hpp>
#include <plait/detail/sort/network.hpp>

namespace plait::detail {

/// How a tile's cells move between device memory and shared memory.
enum class tile_traffic : std::uint8_t {
  singly,
  in_packets,
  spanning,  // in packets that may span two lines, which takes a tenth longer
  abreast,   // only if a tile has several lines, and so whole ones
};

template <class Ends>
struct sort_args {
  Ends ends;
  sort_layout<typename Ends::key> layout;
  divider<int> by_lines_in_team;
  divider<int> by_lines;
  divider<int> by_length;
  divider<int> by_team_cells;
  divider<int> by_results;
  unsigned neighbours;  // a bit for each cell of a thread whose next is of the same line
  tile_traffic loads;
  tile_traffic stores;
};

template <class Ends>
class sorting_tile {
  using key = typename Ends::key;
  using before = sorts_before<Ends::is_descending>;
  using radix = radix_key<key, Ends::is_descending>;
  using slot_number = std::uint16_t;
  static constexpr int items = tuning::sort_items<key>;

 public:
  /// The keys, one more that a merge may read, and then the slot that each began in.
  PLAIT_INLINE static int key_bytes(int threads) {
    return round_up<int>((threads * items + 1) * sizeof(key), packet_bytes);
  }
  static int bytes(int threads) {
    return key_bytes(threads) +
           (Ends::needs_positions ? (threads * items + 1) * int{sizeof(slot_number)} : 0);
  }

  __device__ __forceinline__ explicit sorting_tile(const sort_args<Ends>& args)
      : args_(args), threads_(args.layout.threads()), thread_(static_cast<int>(threadIdx.x)) {
    const auto pieces = static_cast<unsigned>(args.layout.pieces);
    first_line_ = index_t{blockIdx.x / pieces} * args.layout.lines();
    first_cell_ = index_t{blockIdx.x % pieces} * args.layout.length;
    lines_ = static_cast<int>(lesser<index_t>(args.ends.lines - first_line_, args.layout.lines()));
    length_ = static_cast<int>(lesser<index_t>(args.ends.length - first_cell_, args.layout.length));
  }

  __device__ __forceinline__ void run() const {
    if (args_.loads == tile_traffic::abreast) {
      load_abreast();
    } else {
      const auto cells = split<Ends::load_width>(args_.loads, args_.ends.length);
      args_.loads == tile_traffic::spanning ? load<Ends::load_width, true>(cells.packed)
                                            : load<Ends::load_width>(cells.packed);
      load<1>(cells.loose);
    }
    __syncthreads();
    sort();
    if (args_.stores == tile_traffic::abreast) {
      store_abreast();
    } else {
      const auto cells = split<Ends::store_width>(args_.stores, args_.ends.results);
      args_.stores == tile_traffic::spanning ? store<Ends::store_width, true>(cells.packed)
                                             : store<Ends::store_width>(cells.packed);
      store<1>(cells.loose);
    }
  }

 private:
  struct cell_index {
    int line;
    int cell;
  };

  /// Some of the tile's cells, which are numbered line after line. They pass over `skipped` numbers after the first `lead`.
  struct cell_numbers {
    int count;
    int lead;
    int skipped;

    PLAIT_INLINE int operator[](int k) const { return k < lead ? k : k + skipped; }
  };

  struct split_cells {
    cell_numbers packed;
    cell_numbers loose;
  };

  /// The cells that fill aligned packets, and those before and after them, where a whole line has `length` cells.
  template <int Width>
  [[nodiscard]] PLAIT_INLINE split_cells split(tile_traffic traffic, index_t length) const {
    const int count = lines_ * static_cast<int>(lesser<index_t>(length, length_));
    const int lead = lesser(static_cast<int>(-(first_line_ * length + first_cell_) & (Width - 1)), count);
    const int packed = traffic == tile_traffic::singly ? 0 : (count - lead) & -Width;
    return {{packed, 0, lead}, {count - packed, lead, packed}};
  }

  [[nodiscard]] __device__ __forceinline__ key* keys() const {
    return reinterpret_cast<key*>(shared_memory());
  }
  [[nodiscard]] __device__ __forceinline__ slot_number* origins() const {
    return reinterpret_cast<slot_number*>(shared_memory() + key_bytes(threads_));
  }

  [[nodiscard]] PLAIT_INLINE int first_slot(int line) const {
    return line * args_.layout.length + args_.by_lines_in_team.quotient(line) * args_.layout.spare_slots;
  }

  /// The cell of this number, in a full tile whose lines have `by_cells` cells.
  [[nodiscard]] PLAIT_INLINE static cell_index locate(int number, const divider<int>& by_cells) {
    const int line = by_cells.quotient(number);
    return {line, number - line * by_cells.divisor};
  }

  /// Neighbouring threads take neighbouring lines. Calls `body(line, cell, step)` for each line of which this thread has
  /// every `step`th cell, from `cell` on.
  template <class Body>
  __device__ __forceinline__ void for_lines_abreast(const Body& body) const {
    const auto [cell, first] = locate(thread_, args_.by_lines);
    const int step = greater_of(args_.by_lines.quotient(threads_), 1);
    PLAIT_NO_UNROLL
    for (int line = first; line < lines_ && cell < step; line += threads_) body(line, cell, step);
  }

  __device__ __forceinline__ void load_abreast() const {
    constexpr int batch = tuning::sort_abreast_loads;
    for_lines_abreast([&](int line, int first, int step) {
      key* const own = keys() + first_slot(line);
      PLAIT_NO_UNROLL
      for (; first < length_; first += batch * step) {
        vec<key, batch> loaded{};
        PLAIT_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (first + k * step < length_)
            loaded[k] = args_.ends.load(first_line_ + line, first + k * step)[0];
        }
        PLAIT_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (first + k * step < length_) own[first + k * step] = loaded[k];
        }
      }
    });
  }

  template <int Width, bool Spans = false>
  __device__ __forceinline__ void load(const cell_numbers& cells) const {
    constexpr int batch = tuning::sort_loads;
    const int step = threads_ * Width;
    PLAIT_NO_UNROLL
    for (int first = thread_ * Width; first < cells.count; first += batch * step) {
      vec<packet<key, Width>, batch> loaded{};
      PLAIT_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k * step >= cells.count) break;
        const auto [line, cell] = locate(cells[first + k * step], args_.by_length);
        loaded[k] = args_.ends.template load<Width>(first_line_ + line, first_cell_ + cell);
      }
      PLAIT_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (first + k * step >= cells.count) break;
        const int number = cells[first + k * step];
        const int team = args_.by_team_cells.quotient(number);
        const int room = (team + 1) * args_.by_team_cells.divisor - number;
        key* const own = keys() + number + team * args_.layout.spare_slots;
        PLAIT_UNROLL
        for (int lane = 0; lane < Width; ++lane)
          (Spans && lane > 0 && lane >= room ? own + args_.layout.spare_slots : own)[lane] = loaded[k][lane];
      }
    }
  }

  /// Odd-even transposition, which exchanges only neighbours and so is stable. Lines of `rounds` cells need no more.
  PLAIT_INLINE static void sort_own(vec<key, items>& own, vec<int, items>& from, unsigned neighbours,
                                    int rounds) {
    PLAIT_UNROLL
    for (int round = 0; round < items; ++round) {
      if (round >= rounds) break;
      PLAIT_UNROLL
      for (int k = round % 2; k + 1 < items; k += 2) {
        const bool swaps = (int{has_bit(neighbours, k)} & int{before{}(own[k + 1], own[k])}) != 0;
        const auto exchange = [&](auto& all) {
          const auto first = all[k];
          all[k] = swaps ? all[k + 1] : first;
          all[k + 1] = swaps ? first : all[k + 1];
        };
        exchange(own);
        exchange(from);
      }
    }
  }

  /// A network takes a quarter of the instructions. It serves if nothing can tell equal keys apart, and there is no NaN.
  PLAIT_INLINE static bool sort_by_network(vec<key, items>& own, int count) {
    if constexpr (Ends::needs_positions || short_real<key>) {
      return false;
    } else {
      int is_special = 0;
      vec<key, items> plain;
      PLAIT_UNROLL
      for (int k = 0; k < items; ++k) {
        plain[k] = k < count
                       ? own[k]
                       : identity_of<std::conditional_t<Ends::is_descending, maximum_fn, minimum_fn>, key>();
        if constexpr (std::floating_point<key>)
          is_special |= int{is_nan(plain[k])} | int{copy_bits<real_bits<key>>(plain[k]) == radix::top_bit};
      }
      if (is_special != 0) return false;
      plain = sorted_by_runs<1>(plain);
      PLAIT_UNROLL
      for (int k = 0; k < items; ++k) own[k] = plain[Ends::is_descending ? items - 1 - k : k];
      return true;
    }
  }

  __device__ __forceinline__ void sort() const {
    const auto& layout = args_.layout;
    const int team = thread_ / layout.team;
    const int member = thread_ - team * layout.team;
    const int team_cells = lesser(lines_ - team * layout.lines_in_team, layout.lines_in_team) * length_;
    const int count = team_cells - member * items;

    // Cells that are missing take a key that a stable sort leaves behind all the others.
    vec<key, items> own;
    vec<int, items> from;
    PLAIT_UNROLL
    for (int k = 0; k < items; ++k) {
      from[k] = thread_ * items + k;
      own[k] = k < count ? keys()[from[k]] : radix::value(radix::last);
    }
    if (layout.lines_in_team > 1) {
      sort_own(own, from, args_.neighbours, layout.length);
    } else if (!sort_by_network(own, count)) {
      sort_own(own, from, ~0U, items);
    }

    PLAIT_NO_UNROLL
    for (int run = 1;; run *= 2) {
      store_strided(keys() + thread_ * items, 1, own);
      if constexpr (Ends::needs_positions)
        store_strided(origins() + thread_ * items, 1, vec_cast<slot_number>(from));
      __syncthreads();
      if (run * items >= length_) return;
      if (count > 0) {
        const int earlier = member & (2 * run - 1);
        const int first = (thread_ - earlier) * items;
        const int end = thread_ * items + count;
        const run_pair<key, before, int> runs{keys(), first, lesser(first + run * items, end),
                                              lesser(first + 2 * run * items, end)};
        runs.merge(earlier * items, own, from);
        if constexpr (Ends::needs_positions) {
          PLAIT_UNROLL
          for (int& slot : from) slot = origins()[slot];
        }
      }
      __syncthreads();
    }
  }

  template <int Width, bool Spans = false>
  __device__ __forceinline__ void store_at(int line, int cell) const {
    const auto result = [&](int lane) {
      const bool runs_on = Spans && lane > 0 && cell + lane >= args_.by_results.divisor;
      const int first = runs_on ? first_slot(line + 1) : first_slot(line);
      return args_.ends.pick(
          (runs_on ? cell - args_.by_results.divisor : cell) + lane,
          [&](index_t j) { return keys()[first + static_cast<int>(j)]; },
          [&](index_t j) { return first_cell_ + (origins()[first + static_cast<int>(j)] - first); });
    };
    packet<decltype(result(0)), Width> picked;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) picked[lane] = result(lane);
    args_.ends.store(first_line_ + line, first_cell_ + cell, picked);
  }

  template <int Width, bool Spans = false>
  __device__ __forceinline__ void store(const cell_numbers& cells) const {
    PLAIT_NO_UNROLL
    for (int k = thread_ * Width; k < cells.count; k += threads_ * Width) {
      const auto [line, cell] = locate(cells[k], args_.by_results);
      store_at<Width, Spans>(line, cell);
    }
  }

  __device__ __forceinline__ void store_abreast() const {
    for_lines_abreast([&](int line, int cell, int step) {
      PLAIT_NO_UNROLL
      for (; cell < args_.by_results.divisor; cell += step) store_at<1>(line, cell);
    });
  }

  const sort_args<Ends>& args_;
  int threads_;
  int thread_;
  int lines_;
  int length_;
  index_t first_line_;
  index_t first_cell_;
};

template <class Ends>
__global__ void __launch_bounds__(tuning::sort_most_threads, tuning::sort_resident)
    sort_kernel(const __grid_constant__ sort_args<Ends> args) {
  sorting_tile<Ends>(args).run();
}

/// A packet is aligned and has at most four cells, so it spans at most two lines.
template <class Tree, class... Others>
tile_traffic traffic_of(bool has_several_lines, int width, const Tree& tree, const Others&... others) {
  if (has_several_lines && lies_abreast(tree)) return tile_traffic::abreast;
  if (!has_several_lines || tree.shape.back() % width == 0) return tile_traffic::in_packets;
  return lies_end_to_end(tree, others...) ? tile_traffic::spanning : tile_traffic::singly;
}

/// Sorts each line, or each piece of one that is longer than a tile.
template <gpu_space Space, class Job>
void run_sort(Space space, const Job& job) {
  using ends = line_ends<Job, Space>;
  const sort_layout<typename Job::key> layout(job.length(),
                                              lies_abreast(job.input) || lies_abreast(job.destination));
  unsigned neighbours = 0;
  for (int k = 0; k < layout.items; ++k) neighbours |= (k + 1) % layout.length != 0 ? 1U << k : 0;
  const bool has_several = layout.lines() > 1;
  launch(space, sort_kernel<ends>, ceil_div<index_t>(job.lines(), layout.lines()) * layout.pieces,
         layout.threads(), sorting_tile<ends>::bytes(layout.threads()),
         {ends(job), layout, divider<int>(layout.lines_in_team), divider<int>(layout.lines()),
          divider<int>(layout.length), divider<int>(layout.lines_in_team * layout.length),
          divider<int>(lesser<index_t>(job.results(), layout.length)), neighbours,
          traffic_of(has_several, ends::load_width, job.input),
          traffic_of(has_several, ends::store_width, job.destination, job.epilogue)});
}

}  // namespace plait::detail
