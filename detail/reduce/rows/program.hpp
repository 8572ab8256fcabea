// Reductions that are spread back over their own rows, as in softmax. A team of threads takes a row, works out
// each such result in turn, and then evaluates the expression around them, all while the row is on chip.
#pragma once

#include <plait/detail/reduce/worker.hpp>

namespace plait::detail {

/// Where the results of one row are. They lie `pitch` bytes apart.
struct row_results {
  std::byte* first;
  int pitch;

  template <class T>
  PLAIT_INLINE T* at(int cell) const {
    return reinterpret_cast<T*>(first + cell * pitch);
  }
};

template <class Reducer, class Input>
struct row_result_reader {
  static constexpr bool takes_context = true;
  static constexpr bool has_parts = true;
  using result = decltype(std::declval<Reducer>().finish({}));

  Reducer reducer;
  Input input;
  int cell;
  bool is_repeat;  // an earlier reader fills the same cell

  template <int Width, class Index, class Context>
  PLAIT_INLINE packet<result, Width> read(const Index& /*at*/, const Context& context) const {
    return splat<Width>(load_aligned<1>(context.results.template at<result>(cell))[0]);
  }

  PLAIT_INLINE void store(const row_results& results, const typename Reducer::state& all) const {
    store_aligned<1>(results.at<result>(cell), {reducer.finish(all)});
  }

  template <class Visitor>
  PLAIT_INLINE void visit(const Visitor& visitor) const {
    visit_readers(input, visitor);
    visitor(*this);
  }
};

/// Its child has its own shape, and is read only in the row that is being written.
template <class Reducer>
struct row_result_op {
  static constexpr node_role role = node_role::elementwise;
  const char* name;
  Reducer reducer;
  int cell;
  bool is_repeat;

  template <class Target, int Rank, class Child>
  auto reader(const dims<Rank>& /*shape*/, const Child& child) const {
    auto held = reducer_in<typename Target::space>(reducer);
    return row_result_reader<decltype(held), decltype(make_reader<Target>(child))>{
        held, make_reader<Target>(child), cell, is_repeat};
  }
};

template <class Reducer>
inline constexpr bool reads_own_index<row_result_op<Reducer>> = true;

/// An expression with row results in it, how many cells those take, and the size of the largest.
template <class Destination, class Source>
struct row_program {
  Destination destination;
  Source source;
  int results;
  int result_bytes;

  /// The room for the results of so many rows.
  [[nodiscard]] index_t bytes_for(index_t rows) const { return rows * results * result_bytes; }
};

/// Whether a leaf varies along the row and occurs several times, so that it is worth keeping on chip.
inline bool is_reread(const region& part, regions leaves) {
  const auto is_same = [&](const region& other) { return other.pointwise && same_elements(part, other); };
  return std::ranges::count_if(leaves, is_same) > 1 && part.strides.back() != 0;
}

/// The bytes that one cell takes in all the distinct leaves that are wanted.
template <class IsWanted>
index_t bytes_in_cell(regions leaves, const IsWanted& is_wanted) {
  index_t bytes = 0;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    const auto is_counted = [&](const region& other) {
      return is_wanted(other) && same_elements(leaves[k], other);
    };
    if (is_wanted(leaves[k]) && std::ranges::none_of(leaves.first(k), is_counted))
      bytes += leaves[k].element_bytes;
  }
  return bytes;
}

inline index_t reread_bytes(regions leaves) {
  return bytes_in_cell(leaves, [&](const region& part) { return is_reread(part, leaves); });
}

/// The context of readers that find only the row's results at hand.
struct results_only {
  row_results results;
};

/// A row of `head` single cells, as many whole packets as then fit `length`, and single cells again. A team has
///   member, size, results
///   context_of(turn)           what readers are given for the packet of a member's turn
///   merge(reducer, state)      the state of the whole team, for a member that `leads()`
///   sync()
template <int Width, class Team, class Writer, class Reader, int Rank>
PLAIT_INLINE void evaluate_row(const Team& team, const Writer& destination, const Reader& source,
                               const dims<Rank>& start, int head, int length) {
  const int packets = (length - head) / Width;
  const int singles = length - packets * Width;
  const int turns = (packets - team.member + team.size - 1) / team.size;
  const auto column_of = [&](int turn) { return head + (turn * team.size + team.member) * Width; };
  const auto for_own_singles = [&](const auto& body) {
    PLAIT_NO_UNROLL
    for (int k = team.member; k < singles; k += team.size) body(k < head ? k : k + packets * Width);
  };
  const results_only single{team.results};

  visit_readers(source, [&](const auto& part) {
    if constexpr (requires { part.reducer; }) {
      if (part.is_repeat) return;
      const auto& reducer = part.reducer;
      auto state = accumulate<Width, 1, 1>(
          reducer, 0, turns, 1,
          [&](int turn) {
            return read_with<Width>(part.input, along_row(start, column_of(turn)), team.context_of(turn));
          },
          [&](auto& states, int turn, const auto& cells) {
            add_cells(reducer, states, cells, column_of(turn), 1);
          })[0];
      if (team.member < singles) {
        const auto add_singles = [&](auto& run) {
          for_own_singles([&](int column) {
            add_cells(reducer, run, read_with<1>(part.input, along_row(start, column), single), column, 0);
          });
        };
        state = reducer.merge(state, reduce_run<1>(reducer, add_singles)[0]);
      }
      state = team.merge(reducer, state);
      if (team.leads()) part.store(team.results, state);
      team.sync();
    }
  });

  PLAIT_NO_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    const dims<Rank> at = along_row(start, column_of(turn));
    write(destination, at, read_with<Width>(source, at, team.context_of(turn)));
  }
  for_own_singles([&](int column) {
    const dims<Rank> at = along_row(start, column);
    write(destination, at, read_with<1>(source, at, single));
  });
}

}  // namespace plait::detail
