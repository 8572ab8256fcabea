// Reductions on the CPU. Each thread is a team of one.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/reduce/tuning.hpp>
#include <plait/detail/reduce/worker.hpp>

namespace plait::detail {

/// Down columns, a chunk is whole runs. The number of threads plays no part, so it cannot change a result.
template <int Rank>
reduce_layout lay_out_reduction(host /*space*/, bool down_columns, const row_slots<Rank>& /*outputs*/,
                                index_t length, const reduce_traits& /*traits*/) {
  const index_t rows = greater_of(length / tuning::host_reduce_chunks, tuning::host_reduce_rows);
  const index_t chunks = down_columns ? ceil_div(length, round_up<index_t>(rows, run_length))
                                      : lesser<index_t>(length / tuning::host_reduce_packets, 65536);
  return {greater_of<index_t>(chunks, 1), 1};
}

template <class Job>
void run_reduction(host /*space*/, const Job& job, std::false_type /*down_columns*/) {
  const reduce_worker<Job, host, false, 1> worker(job);
  const index_t cells = (worker.packets.per_chunk + 1) * Job::width;
  for_each_item(worker.outputs.count * worker.chunks, cells, [&](index_t item) {
    const auto output = worker.outputs.unravel(item / worker.chunks);
    const index_t chunk = item % worker.chunks;
    worker.template store<1>(output, chunk, {worker.along_rows(output, chunk, 0, 1)});
  });
}

/// A thread takes a strip of columns, and goes across it with one run of rows at a time. The prefetcher can follow so
/// few rows, and each cache line is used up before it is evicted.
template <class Job>
void run_reduction(host /*space*/, const Job& job, std::true_type /*down_columns*/) {
  constexpr int strip = tuning::host_reduce_strip / Job::width;
  reduce_worker<Job, host, true, 1> worker(job);
  const index_t rows = greater_of<index_t>(worker.packets.per_chunk, 1);
  const index_t runs = ceil_div<index_t>(rows, run_length);
  worker.packets.per_chunk = run_length;

  const index_t across = worker.outputs.count;
  const index_t strips = ceil_div<index_t>(across, strip);
  const index_t cells = rows * lesser<index_t>(across, strip) * worker.outputs.width;
  for_each_item(strips * worker.chunks, cells, [&](index_t item) {
    const index_t chunk = item / strips;
    const index_t first = item % strips * strip;
    vec<packet<typename decltype(worker)::state, Job::width>, strip> totals;
    for (index_t run = 0; run < runs; ++run) {
      for (int k = 0; k < lesser<index_t>(across - first, strip); ++k) {
        const auto output = worker.outputs[first + k];
        auto all = worker.down_columns(output, chunk * runs + run, 0, 1);
        for (int lane = 0; run > 0 && lane < Job::width; ++lane)
          all[lane] = worker.reducer.merge(totals[k][lane], all[lane]);
        if (run + 1 < runs) {
          totals[k] = all;
        } else {
          worker.store(output, chunk, all);
        }
      }
    }
  });
}

}  // namespace plait::detail
