// Changes of index that are not affine: roll, concatenate, take and take_along_axis.
#pragma once

#include <plait/detail/expr/merge_axes.hpp>

namespace plait::detail {

/// Reads `first` before `seam` along an axis and `second` from there on, each from an index of its own.
template <class Int, int Rank, class First, class Second>
struct splice_reader {
  First first;
  Second second;
  vec<Int, Rank> axis;  // 1 there and 0 elsewhere; an index that is not a constant would leave the registers
  Int seam;
  vec<Int, Rank> first_shift;
  vec<Int, Rank> second_shift;

  template <int Width>
  PLAIT_INLINE auto read(const vec<Int, Rank>& at) const {
    const Int position = inner_product(at, axis);
    if (position >= seam) return detail::read<Width>(second, at + second_shift);
    if constexpr (Width > 1) {
      if (position + axis.back() * Width > seam) {
        decltype(detail::read<Width>(second, at)) values;
        PLAIT_UNROLL
        for (int lane = 0; lane < Width; ++lane) values[lane] = read<1>(along_row(at, lane))[0];
        return values;
      }
    }
    return detail::read<Width>(first, at + first_shift);
  }
};

/// `seam` cells of the first child, from `start` on, and then the last child from its beginning.
/// With two children that is a concatenation, and with one a roll.
struct splice_op {
  static constexpr node_role role = node_role::indexed;
  const char* name;
  int axis;
  index_t start;
  index_t seam;

  template <class Target, int Rank, class First, class... Second>
  auto reader(const dims<Rank>& /*shape*/, const First& first, const Second&... second) const {
    using index = typename Target::index;
    const auto along_axis = [&](index_t cells) {
      vec<index, Rank> shift{};
      shift[axis] = static_cast<index>(cells);
      return shift;
    };
    auto front = make_reader<Target>(first);
    auto back = make_reader<Target>(
        *nth<sizeof...(Second)>(pack<const First*, const Second*...>{{&first}, {&second}...}));
    return splice_reader<index, Rank, decltype(front), decltype(back)>{
        front, back, along_axis(1), static_cast<index>(seam), along_axis(start), along_axis(-seam)};
  }
};

template <class Node>
auto make_concatenation(int /*axis*/, const Node& only) {
  return only;
}

/// The parts have one type and one rank.
template <class A, class B, class... Rest>
auto make_concatenation(int axis, const A& a, const B& b, const Rest&... rest) {
  auto shape = a.shape;
  shape[axis] = b.shape[axis];
  if (shape != b.shape || __builtin_add_overflow(a.shape[axis], b.shape[axis], &shape[axis]))
    fail<shape_error>("concatenate", "shapes ", a.shape, " and ", b.shape, " cannot be joined along axis ",
                      axis);
  check_shape("concatenate", shape);
  return make_concatenation(
      axis, make_node<value_of<A>>(splice_op{"concatenate", axis, 0, a.shape[axis]}, shape, a, b), rest...);
}

/// Where an index that may count from the end points. One out of range gives `extent` or more.
template <std::integral Index>
PLAIT_INLINE std::uint64_t resolve_index(Index index, index_t extent) {
  return static_cast<std::uint64_t>(static_cast<index_t>(index) + (is_negative(index) ? extent : 0));
}

/// Looks the source's first axis up. The result's axes are those of the indices, then the source's others.
template <class Int, int Rank, int IndexRank, class Source, class Indices>
struct take_reader {
  Source source;
  Indices indices;
  index_t extent;

  template <int Width>
  PLAIT_INLINE auto read(const vec<Int, IndexRank + Rank - 1>& at) const {
    const auto in_indices = part_of<0, IndexRank>(at);
    if constexpr (Rank > 1 || Width == 1) {
      return look_up<Width>(read_one(indices, in_indices), part_of<IndexRank, Rank - 1>(at));
    } else {
      const auto chosen = detail::read<Width>(indices, in_indices);
      decltype(look_up<Width>(chosen[0], {})) values;
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) values[lane] = look_up<1>(chosen[lane], {})[0];
      return values;
    }
  }

  template <int Width, class Index>
  PLAIT_INLINE auto look_up(Index index, const vec<Int, Rank - 1>& rest) const {
    const std::uint64_t position = resolve_index(index, extent);
    const auto at = concatenated(vec<Int, 1>{static_cast<Int>(position)}, rest);
    if (position >= static_cast<std::uint64_t>(extent)) return decltype(detail::read<Width>(source, at)){};
    return detail::read<Width>(source, at);
  }
};

struct take_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "take";

  template <class Target, int Rank, class Source, class Indices>
  auto reader(const dims<Rank>& /*shape*/, const Source& source, const Indices& indices) const {
    return take_reader<typename Target::index, Source::rank, Indices::rank,
                       decltype(make_reader<Target>(source)), decltype(make_reader<Target>(indices))>{
        make_reader<Target>(source), make_reader<Target>(indices), source.shape[0]};
  }
};

template <class Source, class Indices>
auto make_take(const Source& source, const Indices& indices, int axis) {
  constexpr int rank = Source::rank - 1 + Indices::rank;
  const auto shape_without = [&](const auto& moved) {
    const auto shape = concatenated(indices.shape, part_of<1, Source::rank - 1>(moved.shape));
    check_shape("take", shape);
    return shape;
  };
  if constexpr (Source::rank == 1) {
    return make_node<value_of<Source>>(take_op{}, shape_without(source), source, indices);
  } else {
    // The axis moves to the front, and the indices' axes then move back to its place.
    auto back = axes_in_order<rank>();
    std::rotate(back.begin(), back.begin() + Indices::rank, back.begin() + Indices::rank + axis);
    const auto moved = remap(source, move_map(source.shape, axis, 0));
    const auto taken = make_node<value_of<Source>>(take_op{}, shape_without(moved), moved, indices);
    return remap(taken, permute_map(taken.shape, back));
  }
}

/// Reads the source at the result's own index, but for one axis, which the indices give.
template <class Int, int Rank, class Source, class Indices>
struct take_along_reader {
  Source source;
  Indices indices;
  vec<Int, Rank> axis;  // 1 there and 0 elsewhere
  index_t extent;

  template <int Width>
  PLAIT_INLINE auto read(const vec<Int, Rank>& at) const {
    const auto chosen = detail::read<Width>(indices, at);
    decltype(detail::read<Width>(source, at)) values{};
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) {
      const std::uint64_t position = resolve_index(chosen[lane], extent);
      const vec<Int, Rank> own = along_row(at, lane);
      if (position < static_cast<std::uint64_t>(extent))
        values[lane] = read_one(source, own + (splat<Rank>(static_cast<Int>(position)) - own) * axis);
    }
    return values;
  }
};

struct take_along_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "take_along_axis";
  int axis;

  template <class Target, int Rank, class Source, class Indices>
  auto reader(const dims<Rank>& /*shape*/, const Source& source, const Indices& indices) const {
    vec<typename Target::index, Rank> along{};
    along[axis] = 1;
    return take_along_reader<typename Target::index, Rank, decltype(make_reader<Target>(source)),
                             decltype(make_reader<Target>(indices))>{
        make_reader<Target>(source), make_reader<Target>(indices), along, source.shape[axis]};
  }
};

template <class Source, class Indices>
auto make_take_along(const Source& source, const Indices& indices, int axis) {
  const auto shape = common_shape("take_along_axis", with_extent(source.shape, axis, 1), indices.shape);
  check_shape("take_along_axis", with_extent(shape, axis, source.shape[axis]));
  return make_node<value_of<Source>>(take_along_op{axis}, shape,
                                     broadcast(source, with_extent(shape, axis, source.shape[axis])),
                                     broadcast(indices, shape));
}

}  // namespace plait::detail
