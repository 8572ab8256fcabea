// The node of everything that updates cells at indices: put, add_at, bincount and histogram.
//
// Its children are the array before, a vector of targets along that array's first axis, and a row of values for each
// target. A target is unsigned, and one past the axis is skipped.
#pragma once

#include <plait/detail/expr/gather.hpp>
#include <plait/detail/expr/generate.hpp>
#include <plait/detail/expr/reshape.hpp>
#include <plait/detail/expr/same_values.hpp>

namespace plait::detail {

enum class update_kind : std::uint8_t {
  replace,
  add,
  add_unordered,
  count,  // adds values that are all 1
};

/// One that is `InPlace` is only ever assigned to its own first child.
template <update_kind Update, bool InPlace>
struct scatter_op {
  static constexpr node_role role = node_role::staged;
  static constexpr update_kind how = Update;
  static constexpr bool is_in_place = InPlace;
  const char* name;
};

template <class Node>
concept scatter_node = requires { Node::op_type::is_in_place; };

/// The target of an index that may count from the end.
struct resolve_fn {
  static constexpr bool is_cheap = true;
  index_t extent;

  template <class Index>
  PLAIT_INLINE std::uint64_t operator()(const Index& index) const {
    return resolve_index(index, extent);
  }
};

/// The row-major position that a value goes to, from its target and its place in the row.
struct position_fn {
  std::uint64_t extent;
  std::uint64_t row_cells;

  PLAIT_INLINE std::uint64_t operator()(std::uint64_t target, std::uint64_t place) const {
    return lesser(target, extent) * row_cells + place;
  }
};

/// The updates as two vectors: row-major positions in an array of this shape, or past it, and values.
template <class Targets, class Values>
auto positions_of(const Targets& targets, const Values& values, const dims<Values::rank>& shape) {
  if constexpr (Values::rank == 1) {
    return targets;
  } else {
    const dims<2> rows{values.shape[0], product(shape) / shape[0]};
    axis_map<2, 1> down{rows};
    down.walk(0, 0, rows[0]);
    const auto places = make_generator("iota", iota_fn<std::uint64_t>{}, dims<1>{rows[1]});
    const position_fn position{static_cast<std::uint64_t>(shape[0]), static_cast<std::uint64_t>(rows[1])};
    return flattened(make_map("position", position, rows, remap(targets, down), broadcast(places, rows)));
  }
}

/// Those two vectors, as a kernel reads them.
template <class Space, class Positions, class Values>
struct update_stream {
  using value_type = value_of<Values>;
  static constexpr int width = lesser(packet_bytes / widest_leaf<Positions, Values>, 8);

  reader_of<Positions, Space> positions;
  reader_of<Values, Space> values;
  index_t count;
  index_t cells;  // of the destination

  /// Calls `visit(position, value)` for `Width` updates. One that is to be skipped has the position `cells`.
  template <int Width, class Loaded, class Visit>
  PLAIT_INLINE void finish(const Loaded& loaded, const Visit& visit) const {
    const auto where = finish_read<Width>(positions, nth<0>(loaded));
    const auto what = finish_read<Width>(values, nth<1>(loaded));
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      visit(static_cast<index_t>(lesser<std::uint64_t>(where[lane], cells)), what[lane]);
  }

  template <int Width>
  [[nodiscard]] PLAIT_INLINE auto start(index_t first) const {
    const dims<1> at{first};
    return pack<decltype(start_read<Width>(positions, at)), decltype(start_read<Width>(values, at))>{
        {start_read<Width>(positions, at)}, {start_read<Width>(values, at)}};
  }
};

template <class Space, class Positions, class Values>
update_stream<Space, Positions, Values> make_update_stream(const Positions& positions, const Values& values,
                                                           index_t cells) {
  return {make_reader<target<Space>>(positions), make_reader<target<Space>>(values), positions.shape[0],
          cells};
}

}  // namespace plait::detail
