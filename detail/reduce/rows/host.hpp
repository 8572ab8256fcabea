// Row programs on the CPU. Each thread is a team of one.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/reduce/rows/program.hpp>

namespace plait::detail {

struct lone_thread {
  static constexpr int member = 0;
  static constexpr int size = 1;
  row_results results;

  [[nodiscard]] PLAIT_INLINE static bool leads() { return true; }
  [[nodiscard]] PLAIT_INLINE results_only context_of(int /*turn*/) const { return {results}; }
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
                        concatenated(rows.unravel(row), dims<1>{}), 0, length);
  });
}

}  // namespace plait::detail
