// The kernel that finds the leading cells of a line, or a quantile, with no sort. A block has one line or one piece of it,
// and keeps its keys in shared memory. It counts them by their highest digit, and goes on with the next digit of only
// those in the bin that holds the wanted rank:
//
//     digit    0   1   2   3         Of 7 wanted, bins 0 and 1 give 5 whole.
//     count    2   3   6   1         The other 2 are the first of bin 2.
#pragma once

#include <plait/detail/backend/collectives.hpp>
#include <plait/detail/backend/launch.hpp>
#include <plait/detail/sort/job.hpp>
#include <plait/detail/sort/layout.hpp>

namespace plait::detail {

template <class Ends>
struct select_args {
  Ends ends;
  unsigned pieces;
  const index_t* origins;  // the positions that the cells stand for, if they were themselves selected
};

template <class Ends>
class selection {
  using radix = radix_key<typename Ends::key, Ends::is_descending>;
  using key = typename radix::type;
  static constexpr int threads = tuning::select_threads;
  static constexpr int width = lesser<int>(Ends::load_width, packet_bytes / sizeof(key));
  static constexpr int capacity = select_capacity<key>;
  static constexpr int bins = 1 << tuning::select_digit_bits;
  static constexpr int own_bins = bins / threads;
  static_assert(tuning::select_most_wanted <= threads, "a thread stores one of the leading cells");

  /// The wanted cells are those with keys below `low`, and `wanted` of the `found` whose keys lie in [low, low + span].
  struct bracket {
    key low;
    key span;
    int wanted;
    int found;
  };

  struct candidate {
    key own;
    int cell;
  };

 public:
  struct shared_state {
    alignas(packet_bytes) int counts[bins];
    vec<key, 3> of_warps[threads / tuning::warp_size];
    candidate chosen[Ends::needs_positions ? tuning::select_most_wanted : 1];
    bracket narrowed;
    int chosen_count;
  };

  /// The keys follow that.
  static std::size_t bytes(index_t length) {
    return sizeof(shared_state) + lesser<index_t>(length, capacity) * sizeof(key);
  }

  __device__ __forceinline__ explicit selection(const select_args<Ends>& args)
      : args_(args),
        shared_(*reinterpret_cast<shared_state*>(shared_memory())),
        thread_(static_cast<int>(threadIdx.x)),
        line_(blockIdx.x / args.pieces),
        piece_(blockIdx.x % args.pieces),
        length_(piece_ + 1 < args.pieces ? capacity : static_cast<int>(args.ends.length - piece_ * capacity)),
        kept_(lesser(length_, capacity) / width * width) {}

  __device__ __forceinline__ void run() const {
    keep_keys();
    if constexpr (Ends::needs_positions) {
      store_leading(static_cast<int>(args_.ends.results / args_.pieces));
    } else {
      store_quantile();
    }
  }

 private:
  [[nodiscard]] __device__ __forceinline__ key* kept_keys() const {
    return reinterpret_cast<key*>(shared_memory() + sizeof(shared_state));
  }

  template <int Width>
  [[nodiscard]] PLAIT_INLINE auto load(int cell) const {
    return args_.ends.template load<Width>(line_, piece_ * capacity + cell);
  }

  /// Each thread reads back only the keys that it kept, so no barrier follows.
  __device__ __forceinline__ void keep_keys() const {
    vec<packet<typename Ends::key, width>, capacity / threads / width> loaded{};
    PLAIT_UNROLL
    for (int k = 0; k < capacity / threads / width; ++k) {
      if (const int cell = (k * threads + thread_) * width; cell < kept_) loaded[k] = load<width>(cell);
    }
    PLAIT_UNROLL
    for (int k = 0; k < capacity / threads / width; ++k) {
      if ((k * threads + thread_) * width >= kept_) break;
      packet<key, width> keys;
      PLAIT_UNROLL
      for (int lane = 0; lane < width; ++lane) keys[lane] = radix::of(loaded[k][lane]);
      store_aligned(kept_keys() + (k * threads + thread_) * width, keys);
    }
  }

  /// Calls `visit(key, cell)` for this thread's cells. Those that were not kept are read again.
  template <class Visit>
  __device__ __forceinline__ void for_own_cells(const Visit& visit) const {
    for (int cell = thread_ * width; cell < kept_; cell += threads * width) {
      const packet<key, width> keys = load_aligned<width>(kept_keys() + cell);
      PLAIT_UNROLL
      for (int lane = 0; lane < width; ++lane) visit(keys[lane], cell + lane);
    }
    PLAIT_NO_UNROLL
    for (int first = kept_ + thread_; first < length_; first += tuning::select_loads * threads) {
      vec<key, tuning::select_loads> keys{};
      PLAIT_UNROLL
      for (int k = 0; k < tuning::select_loads; ++k)
        keys[k] = radix::of(load<1>(lesser(first + k * threads, length_ - 1))[0]);
      PLAIT_UNROLL
      for (int k = 0; k < tuning::select_loads; ++k) {
        if (first + k * threads < length_) visit(keys[k], first + k * threads);
      }
    }
  }

  /// `op` over the values of the threads up to this one. A barrier must pass before the next call.
  template <class T, class Op>
  __device__ __forceinline__ T scan_block(T value, Op op) const {
    constexpr int warp = tuning::warp_size;
    auto* const totals = reinterpret_cast<T*>(shared_.of_warps);
    value = scan_warp(value, op);
    if (thread_ % warp == warp - 1) totals[thread_ / warp] = value;
    __syncthreads();
    PLAIT_NO_UNROLL
    for (int k = 0; k < thread_ / warp; ++k) value = op(totals[k], value);
    return value;
  }

  /// Narrows a bracket of `bits` bits a digit at a time, until all that it holds are wanted, or equal.
  template <class KeyOf>
  __device__ __forceinline__ bracket narrow(bracket range, int bits, const KeyOf& key_of) const {
    PLAIT_NO_UNROLL
    while (bits > 0 && range.found > range.wanted) {
      bits = greater_of(bits - tuning::select_digit_bits, 0);
      store_aligned(shared_.counts + thread_ * own_bins, packet<int, own_bins>{});
      __syncthreads();
      for_own_cells([&](key own, int cell) {
        if (const key offset = key_of(own, cell) - range.low; offset <= range.span)
          add_atomically(shared_.counts + (offset >> bits), 1);
      });
      __syncthreads();

      const packet<int, own_bins> counts = load_aligned<own_bins>(shared_.counts + thread_ * own_bins);
      const int own_total = inner_product(counts, splat<own_bins>(1));
      int wanted = range.wanted - (scan_block(own_total, add_fn{}) - own_total);
      PLAIT_UNROLL
      for (int k = 0; k < own_bins; wanted -= counts[k++]) {
        if (wanted > 0 && wanted <= counts[k])
          shared_.narrowed = {range.low + (static_cast<key>(thread_ * own_bins + k) << bits),
                              (key{1} << bits) - 1, wanted, counts[k]};
      }
      __syncthreads();
      range = shared_.narrowed;
    }
    return range;
  }

  [[nodiscard]] __device__ __forceinline__ bracket bracket_of(int wanted) const {
    return narrow({0, radix::last, wanted, length_}, radix::bits, [](key own, int /*cell*/) { return own; });
  }

  __device__ __forceinline__ void store_leading(int count) const {
    if (thread_ == 0) shared_.chosen_count = 0;
    const bracket keys = bracket_of(count);
    // Among equal keys the position serves as further digits.
    constexpr int cell_bits = 2 * tuning::select_digit_bits;
    const bracket cells =
        narrow({0, (key{1} << cell_bits) - 1, keys.wanted, keys.found}, cell_bits,
               [&](key own, int cell) { return own == keys.low ? static_cast<key>(cell) : ~key{0}; });
    __syncthreads();
    for_own_cells([&](key own, int cell) {
      if (own <= keys.low + keys.span && (own < keys.low || static_cast<key>(cell) <= cells.low + cells.span))
        shared_.chosen[add_atomically(&shared_.chosen_count, 1)] = {own, cell};
    });
    __syncthreads();

    if (thread_ >= count) return;
    const candidate mine = shared_.chosen[thread_];
    int rank = 0;
    for (int k = 0; k < count; ++k) {
      const candidate other = shared_.chosen[k];
      rank += other.own < mine.own || (other.own == mine.own && other.cell < mine.cell) ? 1 : 0;
    }
    const index_t position = piece_ * capacity + mine.cell;
    const auto value_at = [&](index_t /*j*/) { return load<1>(mine.cell)[0]; };
    const auto position_at = [&](index_t /*j*/) {
      return args_.origins != nullptr ? args_.origins[line_ * args_.ends.length + position] : position;
    };
    args_.ends.store(line_, piece_ * count + rank, splat<1>(args_.ends.pick(rank, value_at, position_at)));
  }

  /// Of the greatest wanted key, the least other one and the greatest of all.
  struct merge_extremes {
    PLAIT_INLINE vec<key, 3> operator()(const vec<key, 3>& a, const vec<key, 3>& b) const {
      return {greater_of(a[0], b[0]), lesser(a[1], b[1]), greater_of(a[2], b[2])};
    }
  };

  __device__ __forceinline__ void store_quantile() const {
    const bracket keys = bracket_of(static_cast<int>(args_.ends.pick.rank) + 1);
    vec<key, 3> extremes{0, radix::last, 0};
    for_own_cells([&](key own, int /*cell*/) {
      const bool is_wanted = own <= keys.low + keys.span;
      extremes = merge_extremes{}(extremes, {is_wanted ? own : 0, is_wanted ? radix::last : own, own});
    });
    extremes = scan_block(extremes, merge_extremes{});
    if (thread_ < threads - 1) return;
    const auto value = [&](int k) { return convert<double>(radix::value(extremes[k])); };
    const bool has_tie = keys.found > keys.wanted;
    args_.ends.store(line_, 0,
                     splat<1>(args_.ends.pick.between(value(0), has_tie ? value(0) : value(1), value(2))));
  }

  const select_args<Ends>& args_;
  shared_state& shared_;
  int thread_;
  index_t line_;
  index_t piece_;
  int length_;
  int kept_;
};

template <class Ends>
__global__ void __launch_bounds__(tuning::select_threads)
    select_kernel(const __grid_constant__ select_args<Ends> args) {
  selection<Ends>(args).run();
}

/// Each of a line's pieces gives its share of the results.
template <gpu_space Space, class Job>
void run_selection(Space space, const Job& job, index_t pieces, const index_t* origins) {
  using ends = line_ends<Job, Space>;
  launch(space, select_kernel<ends>, job.lines() * pieces, tuning::select_threads,
         selection<ends>::bytes(job.length()), {ends(job), static_cast<unsigned>(pieces), origins});
}

}  // namespace plait::detail
