// Sorting on the CPU. A thread takes whole lines, unless there are too few to go round.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/sort/job.hpp>
#include <plait/detail/sort/tuning.hpp>

#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#ifdef _OPENMP
#include <thrust/system/omp/execution_policy.h>
#endif

#include <numeric>
#include <vector>

namespace plait::detail {

/// A copy of one line, and the position of each of its ranks.
template <class Ends>
class line_sorter {
  using radix = radix_key<typename Ends::key, Ends::is_descending>;
  using entry = std::pair<typename radix::type, index_t>;  // no two are equal, so any sort of them is stable

 public:
  explicit line_sorter(const Ends& ends) : ends_(ends), values_(ends.length) {}

  void run(index_t line, bool on_all_threads) {
    for (index_t k = 0; k < ends_.length; ++k) values_[k] = ends_.load(line, k)[0];
    if (4 * ends_.results > ends_.length && ends_.length >= tuning::host_radix_line) {
      sort_by_radix(on_all_threads);
      store(line, [&](index_t j) { return positions_[j]; });
    } else {
      sort_by_comparisons();
      store(line, [&](index_t j) { return entries_[j].second; });
    }
  }

 private:
  void sort_by_radix([[maybe_unused]] bool on_all_threads) {
    keys_.resize(values_.size());
    positions_.resize(values_.size());
    std::ranges::transform(values_, keys_.begin(), radix::of);
    std::iota(positions_.begin(), positions_.end(), 0);
    const auto sort = [&](const auto& policy) {
      thrust::stable_sort_by_key(policy, keys_.data(), keys_.data() + keys_.size(), positions_.data());
    };
#ifdef _OPENMP
    if (on_all_threads) return sort(thrust::omp::par);
#endif
    sort(thrust::seq);
  }

  /// Only the ranks that will be asked for are put in their places.
  void sort_by_comparisons() {
    entries_.resize(values_.size());
    for (index_t k = 0; k < ends_.length; ++k) entries_[k] = {radix::of(values_[k]), k};
    const auto [first, last] = std::pair(entries_.begin(), entries_.end());
    if constexpr (picks_quantile<decltype(ends_.pick)>) {
      const auto next = first + ends_.pick.rank + 1;
      std::nth_element(first, next - 1, last);
      if (next == last) return;
      std::iter_swap(next, std::min_element(next, last));
      std::iter_swap(last - 1, std::max_element(next, last));
    } else {
      std::nth_element(first, first + ends_.results, last);
      std::sort(first, first + ends_.results);
    }
  }

  template <class PositionAt>
  void store(index_t line, const PositionAt& position_at) const {
    const auto value_at = [&](index_t j) { return values_[position_at(j)]; };
    const host_function<decltype(value_at)> values{value_at};
    const host_function<PositionAt> positions{position_at};
    for (index_t j = 0; j < ends_.results; ++j)
      ends_.store(line, j, splat<1>(ends_.pick(j, values, positions)));
  }

  const Ends& ends_;
  std::vector<typename Ends::key> values_;
  std::vector<entry> entries_;
  std::vector<typename radix::type> keys_;
  std::vector<index_t> positions_;
};

template <class Job>
void run_sort(host /*space*/, const Job& job) {
  using ends_type = line_ends<Job, host>;
  const ends_type ends(job);
  const auto make_sorter = [&] { return line_sorter<ends_type>(ends); };
  if (Job::pick_type::is_whole && ends.length >= tuning::host_chunk && ends.lines < thread_count()) {
    auto sorter = make_sorter();
    for (index_t line = 0; line < ends.lines; ++line) sorter.run(line, true);
  } else {
    parallel_for(ends.lines, ends.lines * ends.length, make_sorter,
                 [](line_sorter<ends_type>& sorter, index_t line) { sorter.run(line, false); });
  }
}

}  // namespace plait::detail
