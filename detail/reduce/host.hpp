// Reductions on the CPU. Each thread is a team of one.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/reduce/worker.hpp>

namespace plait::detail {

/// Down columns, a chunk is short so that the next packet's pages are still at hand. The number of threads
/// plays no part, so it cannot change a result.
template <int Rank>
reduce_layout lay_out_reduction(host /*space*/, bool down_columns, const row_slots<Rank>& /*outputs*/,
                                index_t length, const reduce_traits& /*traits*/) {
  const index_t chunks =
      down_columns ? lesser<index_t>(length / 256, 1024) : lesser<index_t>(length / 4096, 65536);
  return {down_columns, greater_of<index_t>(chunks, 1), 1};
}

template <bool DownColumns, class Job>
void run_reduction(host /*space*/, const Job& job, std::bool_constant<DownColumns> /*direction*/) {
  const reduce_worker<Job, host, DownColumns, 1> worker(job);
  const index_t outputs = worker.outputs.count;
  for_each_item(outputs * worker.chunks, (worker.packets.per_chunk + 1) * Job::width, [&](index_t item) {
    if constexpr (DownColumns) {
      const auto output = worker.outputs[item % outputs];
      worker.store(output, item / outputs, worker.down_columns(output, item / outputs, 0, 1));
    } else {
      const auto output = worker.outputs.unravel(item / worker.chunks);
      const index_t chunk = item % worker.chunks;
      worker.template store<1>(output, chunk, {worker.along_rows(output, chunk, 0, 1)});
    }
  });
}

}  // namespace plait::detail
