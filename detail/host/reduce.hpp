// Reductions, row programs and scans on the CPU. Each thread is a team of one.
#pragma once

#include <plait/detail/host/map.hpp>
#include <plait/detail/work/rows.hpp>
#include <plait/detail/work/scan.hpp>

namespace plait::detail {

/// Calls `body(k)` for each of `count` items of `cells` cells, in tasks of a useful size.
template <class Body>
void for_each_item(index_t count, index_t cells, const Body& body) {
  const index_t per_task = ceil_div(index_t{1} << 15, greater_of<index_t>(cells, 1));
  parallel_for(ceil_div(count, per_task), count * lesser(cells, max_index / count), [&](index_t task) {
    for (index_t k = task * per_task; k < lesser((task + 1) * per_task, count); ++k) body(k);
  });
}

/// Down columns, a chunk is short so that the next packet's pages are still at hand. The number of threads
/// plays no part, so it cannot change a result.
template <int Rank>
reduce_layout lay_out_reduction(host /*space*/, bool down_columns, const row_slots<Rank>& /*outputs*/,
                                index_t length, std::size_t /*state_bytes*/) {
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

struct lone_thread {
  static constexpr int member = 0;
  static constexpr int size = 1;
  row_results results;

  [[nodiscard]] PLAIT_INLINE static bool leads() { return true; }
  [[nodiscard]] PLAIT_INLINE results_only place(int /*turn*/) const { return {results}; }
  template <class Reducer, class State>
  PLAIT_INLINE State merge(const Reducer& /*reducer*/, const State& state) const {
    return state;
  }
  PLAIT_INLINE void sync() const {}
};

/// The row stays in the core's cache between the passes.
template <class Destination, class Source>
void run_rows(host /*space*/, const row_program<Destination, Source>& program) {
  constexpr int rank = Source::rank;
  constexpr int width = lesser(host_width<widest_leaf<Destination, Source>>, 16);
  const auto length = static_cast<int>(program.source.shape.back());
  const row_slots<rank - 1> rows(part_of<0, rank - 1>(program.source.shape), 1);
  const auto writer = make_reader<target<host>>(program.destination);
  const auto reader = make_reader<target<host>>(program.source);
  for_each_item(rows.count, length, [&](index_t row) {
    alignas(packet_bytes) std::byte results[node_count<Source> * packet_bytes];
    evaluate_row<width>(lone_thread{{results, packet_bytes}}, writer, reader,
                        concatenated(rows.unravel(row), dims<1>{}), length / width, length);
  });
}

template <class... Parts>
void run_scan(host /*space*/, const column_scan<Parts...>& job) {
  const column_scanner<column_scan<Parts...>, host> scanner(job);
  for_each_item(scanner.count, job.chunk_length * scanner.columns.width, scanner);
}

}  // namespace plait::detail
