// Updates at indices on the CPU: one after the other. Only counts go to several threads, each with bins of its own.
#pragma once

#include <plait/detail/backend/threads.hpp>
#include <plait/detail/sort/scatter/node.hpp>
#include <plait/detail/sort/tuning.hpp>

#include <vector>

namespace plait::detail {

template <update_kind Update, class Destination, class Stream>
void update_in_order(const Destination& destination, const Stream& updates) {
  using T = typename Stream::value_type;
  const auto cells = make_reader<target<host>>(destination);
  const unraveller<index_t, Destination::rank> unravel(destination.shape);
  const auto apply = [&](index_t position, T value) {
    if (position == updates.cells) return;
    if constexpr (Update != update_kind::replace)
      value = promoted_fn<T, plus_fn>{}(read_one(cells, unravel(position)), value);
    write(cells, unravel(position), splat<1>(value));
  };
  const auto visit_all = [&](index_t first, index_t last, const auto& visit) {
    const host_function<std::remove_cvref_t<decltype(visit)>> call{visit};
    for (index_t k = first; k < last; ++k) updates.template finish<1>(updates.template start<1>(k), call);
  };

  if constexpr (Update == update_kind::count) {
    const index_t useful = updates.count / greater_of(updates.cells, tuning::host_chunk);
    if (const index_t threads = useful > 1 ? lesser<index_t>(useful, thread_count()) : 1; threads > 1) {
      const index_t share = ceil_div(updates.count, threads);
      std::vector<std::vector<T>> counts(threads);
      parallel_for(threads, updates.count, [&](index_t thread) {
        std::vector<T> own(updates.cells + 1);
        visit_all(thread * share, lesser((thread + 1) * share, updates.count),
                  [&](index_t bin, const T& /*one*/) { ++own[bin]; });
        counts[thread] = std::move(own);
      });
      for (const std::vector<T>& own : counts) {
        for (index_t bin = 0; bin < updates.cells; ++bin) apply(bin, own[bin]);
      }
      return;
    }
  }
  visit_all(0, updates.count, apply);
}

}  // namespace plait::detail
