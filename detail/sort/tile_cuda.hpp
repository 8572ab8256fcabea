// The kernel that sorts lines in shared memory. Each thread sorts its own cells in registers, and a team then merges its
// threads' runs in pairs until one is left. With five cells a thread:
//
//     lines of 2     a a b b . | c c d d . | e e f f . |        a thread has several lines
//     lines of 13    a a a a a | a a a a a | a a a . . |        a team of three has one
//
// CUB's block sorts need a line's length when they are compiled. This one kernel takes every length.
#pragma once

#include <plait/detail/sort/merge_cuda.hpp>
#include <plait/detail/sort/network.hpp>
#include <plait/detail/sort/node.hpp>

namespace plait::detail {

template <class Ends>
struct sort_args {
  Ends ends;
  sort_layout<typename Ends::key> layout;
  divider<int> by_lines_in_team;
  divider<int> by_lines;
  divider<int> by_length;
  divider<int> by_results;
  unsigned neighbours;  // a bit for each cell of a thread whose next is of the same line
  bool loads_abreast;   // only if a tile has several lines, and so whole ones
  bool stores_abreast;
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
    const int results = args_.by_results.divisor;
    const auto fills = [&](int cells, int width) { return cells % width == 0 && length_ % width == 0; };
    if (args_.loads_abreast) {
      load_abreast();
    } else {
      fills(args_.layout.length, Ends::load_width) ? load<Ends::load_width>() : load<1>();
    }
    __syncthreads();
    sort();
    if (args_.stores_abreast) {
      store_abreast();
    } else {
      fills(results, Ends::store_width) ? store<Ends::store_width>() : store<1>();
    }
  }

 private:
  struct cell_index {
    int line;
    int cell;
  };

  [[nodiscard]] __device__ __forceinline__ key* keys() const {
    return reinterpret_cast<key*>(shared_memory());
  }
  [[nodiscard]] __device__ __forceinline__ slot_number* origins() const {
    return reinterpret_cast<slot_number*>(shared_memory() + key_bytes(threads_));
  }

  [[nodiscard]] PLAIT_INLINE int first_slot(int line) const {
    const int team = args_.by_lines_in_team.quotient(line);
    return team * args_.layout.team * items +
           (line - team * args_.layout.lines_in_team) * args_.layout.length;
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

  template <int Width>
  __device__ __forceinline__ void load() const {
    constexpr int batch = tuning::sort_loads;
    PLAIT_NO_UNROLL
    for (int first = thread_ * Width; first < args_.layout.lines() * args_.layout.length;
         first += batch * threads_ * Width) {
      vec<packet<key, Width>, batch> loaded{};
      vec<int, batch> slot{};
      PLAIT_UNROLL
      for (int k = 0; k < batch; ++k) {
        const auto [line, cell] = locate(first + k * threads_ * Width, args_.by_length);
        slot[k] = line < lines_ && cell < length_ ? first_slot(line) + cell : -1;
        if (slot[k] >= 0) loaded[k] = args_.ends.template load<Width>(first_line_ + line, first_cell_ + cell);
      }
      PLAIT_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (slot[k] >= 0) store_strided(keys() + slot[k], 1, loaded[k]);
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

  template <int Width>
  __device__ __forceinline__ void store_at(int line, int cell) const {
    const int first = first_slot(line);
    const auto value_at = [&](index_t j) { return keys()[first + static_cast<int>(j)]; };
    const auto position_at = [&](index_t j) {
      return first_cell_ + (origins()[first + static_cast<int>(j)] - first);
    };
    packet<decltype(args_.ends.pick(0, value_at, position_at)), Width> picked;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      picked[lane] = args_.ends.pick(cell + lane, value_at, position_at);
    args_.ends.store(first_line_ + line, first_cell_ + cell, picked);
  }

  template <int Width>
  __device__ __forceinline__ void store() const {
    PLAIT_NO_UNROLL
    for (int number = thread_ * Width; number < lines_ * args_.by_results.divisor;
         number += threads_ * Width) {
      const auto [line, cell] = locate(number, args_.by_results);
      if (cell < length_) store_at<Width>(line, cell);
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
          divider<int>(layout.length), divider<int>(lesser<index_t>(job.results(), layout.length)),
          neighbours, has_several && lies_abreast(job.input), has_several && lies_abreast(job.destination)});
}

}  // namespace plait::detail
