// The node of everything that is read off sorted lines. What is read is said by its pick, which has
//   needs_positions                     whether it asks where a value came from
//   is_whole                            whether it gives a result for every cell
//   (j, value_at, position_at)          result j of a line, from the value and the position of any rank
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/expr/same_values.hpp>
#include <plait/detail/sort/order.hpp>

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
