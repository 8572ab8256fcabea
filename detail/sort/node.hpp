// The node of everything that is read off sorted lines. What is read is said by its pick, which has
//   needs_positions                     whether it asks where a value came from
//   is_whole                            whether it gives a result for every cell
//   (j, value_at, position_at)          result j of a line, from the value and the position of any rank
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/merge_axes.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/expr/same_values.hpp>
#include <plait/detail/sort/order.hpp>

#include <plait/detail/core/divider.hpp>

namespace plait::detail {

struct pick_values {
  static constexpr bool needs_positions = false;
  static constexpr bool is_whole = true;

  template <class Values, class Positions>
  PLAIT_INLINE auto operator()(index_t j, const Values& value_at, const Positions& /*position_at*/) const {
    return value_at(j);
  }
};

struct pick_positions {
  static constexpr bool needs_positions = true;
  static constexpr bool is_whole = true;

  template <class Values, class Positions>
  PLAIT_INLINE index_t operator()(index_t j, const Values& /*value_at*/, const Positions& position_at) const {
    return position_at(j);
  }
};

/// Both, for as many ranks as the node has results in a line.
template <class Position = index_t>
struct pick_leading {
  static constexpr bool needs_positions = true;
  static constexpr bool is_whole = false;

  template <class Values, class Positions>
  PLAIT_INLINE auto operator()(index_t j, const Values& value_at, const Positions& position_at) const {
    return from_fields<cuda::std::tuple<decltype(value_at(j)), Position>>(
        value_at(j), static_cast<Position>(position_at(j)));
  }
};

/// The value that lies `fraction` of the way from one rank to the next, or NaN if the last is.
template <class Result>
struct pick_quantile {
  static constexpr bool needs_positions = false;
  static constexpr bool is_whole = false;
  index_t rank;
  index_t last_rank;
  double fraction;

  template <class Values, class Positions>
  PLAIT_INLINE Result operator()(index_t /*j*/, const Values& value_at,
                                 const Positions& /*position_at*/) const {
    return between(convert<double>(value_at(rank)), convert<double>(value_at(lesser(rank + 1, last_rank))),
                   convert<double>(value_at(last_rank)));
  }

  [[nodiscard]] PLAIT_INLINE Result between(double low, double high, double last) const {
    if (is_nan(last)) return convert<Result>(last);
    if (fraction == 0 || low == high) return convert<Result>(low);
    const double gap = high - low;
    if (fraction == 0.5 || !is_finite(gap))
      return convert<Result>(rounded_product(low, 1 - fraction) + rounded_product(high, fraction));
    return convert<Result>(fraction < 0.5 ? low + rounded_product(gap, fraction)
                                          : high - rounded_product(gap, 1 - fraction));
  }

  bool operator==(const pick_quantile&) const = default;
};

template <class Pick>
concept picks_quantile = requires(const Pick& pick) { pick.fraction; };

/// The node has its input's shape with another extent along the axis, or without that axis.
template <bool Descending, class Pick>
struct sort_op {
  static constexpr node_role role = node_role::staged;
  static constexpr bool is_descending = Descending;
  const char* name;
  int sorted_axis;
  Pick pick;

  [[nodiscard]] std::string options() const {
    return join("axis ", sorted_axis, Descending ? ", descending" : "");
  }
};

template <bool Descending, class Pick>
bool same_object(const sort_op<Descending, Pick>& a, const sort_op<Descending, Pick>& b) {
  return a.sorted_axis == b.sorted_axis && same_object(a.pick, b.pick);
}

template <class Node>
concept sort_node = requires { Node::op_type::is_descending; };

/// What kernels are given: trees of one rank whose last axis runs along the lines.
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

/// Applies a pick to lines that lie sorted in memory.
template <class Pick, class Values, class Positions>
struct picked_reader {
  Pick pick;
  Values values;
  Positions positions;

  template <int Width, class Index>
  PLAIT_INLINE auto read(const Index& at) const {
    const auto of_rank = [&](index_t j) {
      return along_row(at, static_cast<std::remove_cvref_t<decltype(at[0])>>(j - at.back()));
    };
    const auto value_at = [&](index_t j) { return read_one(values, of_rank(j)); };
    const auto position_at = [&](index_t j) { return index_t{read_one(positions, of_rank(j))}; };
    packet<decltype(pick(0, value_at, position_at)), Width> results;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) results[lane] = pick(at.back() + lane, value_at, position_at);
    return results;
  }
};

template <class Pick>
struct picked_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "pick";
  Pick pick;

  template <class Target, int Rank, class Values, class Positions>
  auto reader(const dims<Rank>& /*shape*/, const Values& values, const Positions& positions) const {
    return picked_reader<Pick, decltype(make_reader<Target>(values)),
                         decltype(make_reader<Target>(positions))>{pick, make_reader<Target>(values),
                                                                   make_reader<Target>(positions)};
  }
};

}  // namespace plait::detail
