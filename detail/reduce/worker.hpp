// The form in which kernels receive a reduction, and the part of it that a thread does alone.
#pragma once

#include <plait/detail/backend/slots.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/expr/region.hpp>
#include <plait/detail/expr/shared_parts.hpp>
#include <plait/detail/reduce/accumulate.hpp>
#include <plait/detail/reduce/node.hpp>
#include <plait/detail/reduce/tuning.hpp>

#include <bit>

namespace plait::detail {

/// Stands for what a reducer keeps for each lane. The members of a joint one are each about as light as `var`, or less.
template <class Reducer>
using lane_state = std::conditional_t<has_members<Reducer>, vec<std::byte, 20>, typename Reducer::state>;

/// A packet's lanes each have a state, so large states mean narrow packets.
template <class State>
inline constexpr int host_lanes = static_cast<int>(
    std::bit_floor(static_cast<unsigned>(greater_of<int>(80 / greater_of<int>(sizeof(State), 4), 1))));

template <class Space, class Input, class Reducer, class State = lane_state<Reducer>>
inline constexpr int reduce_width = static_cast<int>(std::bit_floor(static_cast<unsigned>(
    gpu_space<Space> ? lesser(packet_bytes / widest_leaf<Input>, std::clamp<int>(80 / sizeof(State), 1, 8))
                     : host_lanes<State>)));

/// Whether a tree has a stage's reader in it, which keeps enough loads in flight by itself.
template <class Node>
inline constexpr bool computes_stages = false;
template <class T, int Rank, class Op, class... Children>
inline constexpr bool computes_stages<node<T, Rank, Op, Children...>> =
    requires { Op::is_stage_reader; } || (computes_stages<Children> || ...);

/// How the work is shared out. It depends on the shapes alone, so results are repeatable.
struct reduce_layout {
  index_t chunks = 1;  // parts of each output's cells; several leave states for a second pass
  int team = 1;        // threads that share a chunk
};

/// What a layout may go by, beside the shapes.
struct reduce_traits {
  std::size_t state_bytes = 0;
  int wave_blocks = 0;     // that a multiprocessor holds, if they are slow to end
  bool is_shared = false;  // its cells come from operands that many outputs share, as for distances
  bool is_narrow = false;  // it adds narrow integers along rows, which costs less than starting a thread
};

/// A reduction with its axes in order: (reduced..., kept...) down columns, and otherwise (kept..., reduced...).
/// Down columns a packet holds cells of several outputs, rather than several of one.
template <int Width, class Reducer, class Input, class Destination, class Epilogue>
struct reduction {
  static constexpr int width = Width;
  static constexpr int kept = Destination::rank;
  static constexpr int reduced = Input::rank - kept;

  Reducer reducer;
  Input input;
  Destination destination;
  Epilogue epilogue;
  dims<reduced> extents;
  dims<reduced> position_strides;
  reduce_layout layout;
  typename Reducer::state* states;  // (kept..., chunks), if there are several chunks
};

/// Numbers some packets of the reduced axes: `count` in each row, from cell `start` on.
template <int Rank>
struct packet_walk {
  unraveller<index_t, Rank> unravel;
  index_t total;
  index_t per_chunk;
  index_t start;
  bool is_one_row;  // as when contiguous axes were merged

  packet_walk(dims<Rank> extents, index_t first_cell, index_t count, const reduce_layout& layout)
      : start(first_cell) {
    extents.back() = count;
    unravel = unraveller<index_t, Rank>(extents);
    total = product(extents);
    is_one_row = total == count;
    per_chunk = round_up<index_t>(ceil_div(total, layout.chunks), layout.team);
  }

  PLAIT_INLINE dims<Rank> at(index_t number, int step) const {
    dims<Rank> cell = Rank == 1 || is_one_row ? along_row(dims<Rank>{}, number) : unravel(number);
    cell.back() = start + cell.back() * step;
    return cell;
  }
};

/// The part of a reduction that a thread does alone, and the way from states to the destination.
/// About `Batch` packets are in flight at a time.
template <class Job, class Space, bool DownColumns, int Batch>
struct reduce_worker {
  static constexpr int width = Job::width;
  static constexpr int kept = Job::kept;
  static constexpr int reduced = Job::reduced;
  static constexpr bool computes = computes_stages<decltype(Job::input)>;
  static constexpr bool shares_loads =
      gpu_space<Space> && !computes && leaf_count<decltype(Job::input)> > tuning::reduce_many_leaves;
  using reducer_type = decltype(Job::reducer);
  using state = typename reducer_type::state;

  reducer_type reducer;
  root_reader_of<decltype(Job::input), Space, shares_loads> input;
  reader_of<decltype(Job::destination), Space> destination;
  reader_of<decltype(Job::epilogue), Space> epilogue;
  packet_walk<reduced> packets;
  packet_walk<reduced> leftovers;  // the cells at the end of each row that fill no packet
  dims<reduced> position_strides;
  dims<kept> output_strides;
  row_slots<kept> outputs;
  index_t chunks;
  state* states;

  explicit reduce_worker(const Job& job)
      : reducer(job.reducer),
        input(make_root_reader<target<Space>, shares_loads>(job.input)),
        destination(make_reader<target<Space>>(job.destination)),
        epilogue(make_reader<target<Space>>(job.epilogue)),
        packets(job.extents, 0, job.extents.back() / (DownColumns ? 1 : width), job.layout),
        leftovers(job.extents, job.extents.back() / width * width, job.extents.back() % width, job.layout),
        position_strides(job.position_strides),
        output_strides(row_major_strides(job.destination.shape)),
        outputs(job.destination.shape, DownColumns ? width : 1),
        chunks(job.layout.chunks),
        states(job.states) {}

  /// The state of each output among `Width` lanes, over the share of a chunk that falls to one member of a team.
  template <int Width, int Outputs = DownColumns ? Width : 1>
  PLAIT_INLINE packet<state, Outputs> gather(const packet_walk<reduced>& walk, const dims<kept>& output,
                                             index_t chunk, int member, int team) const {
    constexpr int step = DownColumns ? 1 : Width;
    constexpr int loads = Width < width && !DownColumns ? 1
                          : Width == 1                  ? 2 * Batch
                          : Width > 4 && shares_state<reducer_type> && !DownColumns
                              ? 2 * Batch / widest_leaf<decltype(Job::input)>
                          : Width > 4 ? Batch / 2
                                      : Batch;
    constexpr int in_flight = loads * (has_members<reducer_type> ? 2 : 1);  // with half as many threads
    constexpr int batch = Batch == 1 || computes
                              ? 1
                              : greater_of(in_flight / greater_of(leaf_count<decltype(Job::input)>, 1), 1);
    const index_t first = chunk * walk.per_chunk;
    return accumulate<Width, Outputs, batch>(
        reducer, first + member, lesser(first + walk.per_chunk, walk.total), index_t{team},
        [&](index_t number) {
          const dims<reduced> cell = walk.at(number, step);
          return start_read<Width>(input,
                                   DownColumns ? concatenated(cell, output) : concatenated(output, cell));
        },
        [&](auto& run, index_t number, const auto& loaded) {
          add_cells(reducer, run, finish_read<Width>(input, loaded),
                    inner_product(walk.at(number, step), position_strides),
                    DownColumns ? 0 : position_strides.back());
        });
  }

  PLAIT_INLINE state along_rows(const dims<kept>& output, index_t chunk, int member, int team) const {
    const state most = gather<width>(packets, output, chunk, member, team)[0];
    if constexpr (width > 1) {
      if (leftovers.total > 0)
        return reducer.merge(most, gather<1>(leftovers, output, chunk, member, team)[0]);
    }
    return most;
  }

  /// A packet that the row's end cuts short is moved back over its neighbour, so that no thread of a warp takes
  /// a path of its own. The cells of a slot are always in the last lanes.
  PLAIT_INLINE packet<state, width> down_columns(const slot<kept>& output, index_t chunk, int member,
                                                 int team) const {
    if constexpr (width > 1) {
      if (outputs.width == 1) return splat<width>(gather<1>(packets, output.at, chunk, member, team)[0]);
    }
    return gather<width>(packets, along_row(output.at, output.cells - width), chunk, member, team);
  }

  template <int Width>
  PLAIT_INLINE void store(const dims<kept>& output, index_t chunk, const packet<state, Width>& all) const {
    if (chunks > 1) {
      state* const first = states + inner_product(output, output_strides) * chunks + chunk;
      return store_strided(first, chunks, all);
    }
    packet<decltype(reducer.finish(all[0])), Width> results;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) results[lane] = reducer.finish(all[lane]);
    write(destination, output, read_with<Width>(epilogue, output, results));
  }

  PLAIT_INLINE void store(const slot<kept>& output, index_t chunk, packet<state, width> all) const {
    if (output.cells == width) return store(output.at, chunk, all);
    PLAIT_NO_UNROLL
    for (int cell = output.cells - 1; cell >= 0; --cell) {
      store(along_row(output.at, cell), chunk, packet<state, 1>{all.back()});
      PLAIT_UNROLL  // an index that is not a constant would take the states out of the registers
      for (int lane = width - 1; lane > 0; --lane) all[lane] = all[lane - 1];
    }
  }
};

}  // namespace plait::detail
