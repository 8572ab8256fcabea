// The form in which kernels receive lines to sort or select from.
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/merge_axes.hpp>
#include <plait/detail/sort/node.hpp>

namespace plait::detail {

/// Trees of one rank whose last axis runs along the lines.
template <bool Descending, class Pick, class Input, class Destination, class Epilogue>
struct line_job {
  using key = value_of<Input>;
  using pick_type = Pick;
  static constexpr bool is_descending = Descending;

  Pick pick;
  Input input;
  Destination destination;
  Epilogue epilogue;

  [[nodiscard]] index_t length() const { return input.shape.back(); }
  [[nodiscard]] index_t lines() const { return product(input.shape) / length(); }
  [[nodiscard]] index_t results() const { return destination.shape.back(); }
};

template <bool Descending, class Pick, class Input, class Destination, class Epilogue>
line_job<Descending, Pick, Input, Destination, Epilogue> make_line_job(const Pick& pick, const Input& input,
                                                                       const Destination& destination,
                                                                       const Epilogue& epilogue) {
  return {pick, input, destination, epilogue};
}

/// Whether neighbouring lines of such a tree lie closer in memory than neighbouring cells of one.
template <class Tree>
bool lies_abreast([[maybe_unused]] const Tree& tree) {
  if constexpr (Tree::rank > 1) {
    const auto pitches = pitches_of(tree);
    return tree.shape[Tree::rank - 2] > 1 && pitches[Tree::rank - 2] > 0 &&
           pitches[Tree::rank - 2] < pitches.back();
  } else {
    return false;
  }
}

/// Whether each line of such trees begins where the one before ends, so that a packet may run on into it.
template <class Tree, class... Others>
bool lies_end_to_end(const Tree& tree, const Others&... others) {
  const auto merged = merge_in_order(tree.shape, axes_in_order<Tree::rank>(), tree, others...);
  return tree.shape.back() > 1 && merged.shape.back() == product(tree.shape);
}

/// Its readers, which find a cell by the number of its line.
template <class Job, class Space>
struct line_ends {
  using key = typename Job::key;
  using input_type = decltype(Job::input);
  static constexpr int rank = input_type::rank;
  static constexpr bool is_descending = Job::is_descending;
  static constexpr bool needs_positions = Job::pick_type::needs_positions;
  static constexpr int load_width = lesser(packet_bytes / widest_leaf<input_type>, 4);
  static constexpr int store_width =
      lesser(packet_bytes / widest_leaf<decltype(Job::destination), decltype(Job::epilogue)>, 4);

  typename Job::pick_type pick;
  reader_of<input_type, Space> input;
  reader_of<decltype(Job::destination), Space> destination;
  reader_of<decltype(Job::epilogue), Space> epilogue;
  unraveller<index_t, rank - 1> unravel;
  index_t lines;
  index_t length;
  index_t results;

  explicit line_ends(const Job& job)
      : pick(job.pick),
        input(make_reader<target<Space>>(job.input)),
        destination(make_reader<target<Space>>(job.destination)),
        epilogue(make_reader<target<Space>>(job.epilogue)),
        unravel(part_of<0, rank - 1>(job.input.shape)),
        lines(job.lines()),
        length(job.length()),
        results(job.results()) {}

  template <int Width = 1>
  [[nodiscard]] PLAIT_INLINE packet<key, Width> load(index_t line, index_t cell) const {
    return read<Width>(input, concatenated(unravel(line), dims<1>{cell}));
  }

  template <class Result, int Width>
  PLAIT_INLINE void store(index_t line, index_t cell, const packet<Result, Width>& values) const {
    const dims<rank> at = concatenated(unravel(line), dims<1>{cell});
    write(destination, at, read_with<Width>(epilogue, at, values));
  }
};

}  // namespace plait::detail
