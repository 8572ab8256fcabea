// Which rank holds which cells. The ranks form a grid, and each axis of that either splits one axis of the array or is idle.
//
// An array that is made from a `split` has no idle axes. A face of it has one, along which a single coordinate holds the cells, and
// a sum down its columns has one along which all hold copies. Only two things take longer with more ranks: a binary search in an
// uneven split, and comparing the cuts along an axis of two splits that were described differently.
#pragma once

#include <plait/detail/expr/remap.hpp>
#include <plait/detail/mpi/collectives.hpp>

namespace plait::detail {

/// The indices [first, last).
struct interval {
  index_t first = 0;
  index_t last = 0;

  [[nodiscard]] index_t size() const { return last - first; }
  [[nodiscard]] interval clipped_to(const interval& other) const {
    return {std::clamp(first, other.first, other.last), std::clamp(last, other.first, other.last)};
  }
};

template <int Rank>
struct index_box {
  dims<Rank> first{};
  dims<Rank> shape{};

  [[nodiscard]] bool is_empty() const { return product(shape) == 0; }
  [[nodiscard]] interval along(int axis) const { return {first[axis], first[axis] + shape[axis]}; }
  void set(int axis, const interval& cells) {
    first[axis] = cells.first;
    shape[axis] = cells.size();
  }

  [[nodiscard]] index_box clipped_to(const index_box& other) const {
    index_box common;
    for (int k = 0; k < Rank; ++k) common.set(k, along(k).clipped_to(other.along(k)));
    return common;
  }

  /// These cells of a tree whose own first cell has the index `origin`.
  template <class Node>
  auto of(const Node& source, const dims<Rank>& origin = {}) const {
    return remap(source, box_map(first - origin, shape));
  }
};

/// Calls `visit(choice)` for each way to choose one item from each list.
template <class Item, int Rank, class Visit>
void for_each_choice(const vec<std::vector<Item>, Rank>& lists, const Visit& visit) {
  std::size_t choices = 1;
  for (const auto& list : lists) choices *= list.size();
  for (std::size_t number = 0; number < choices; ++number) {
    vec<Item, Rank> choice{};
    std::size_t rest = number;
    for (int k = Rank - 1; k >= 0; rest /= lists[k--].size()) choice[k] = lists[k][rest % lists[k].size()];
    visit(choice);
  }
}

/// How one axis is shared out. Its index i is the index `first + step * i` of an axis that was cut into a run for each coordinate.
struct axis_split {
  rank_axis ranks;
  index_t cells = 0;  // of that axis
  shared_table
      starts;  // of the runs, and then their end. With none they are even, and the longer ones come first
  index_t first = 0;
  index_t step = 1;

  [[nodiscard]] bool is_split() const { return ranks.count > 1; }

  [[nodiscard]] index_t start_of(index_t coordinate) const {
    if (starts) return (*starts)[coordinate];
    return coordinate * (cells / ranks.count) + lesser(coordinate, cells % ranks.count);
  }

  /// What a coordinate has of the first `extent` indices.
  [[nodiscard]] interval share_of(int coordinate, index_t extent) const {
    if (!is_split()) return {0, extent};
    const index_t low = start_of(coordinate) - first;
    const index_t high = start_of(coordinate + 1) - first;
    const interval all = step > 0 ? interval{ceil_div(low, step), ceil_div(high, step)}
                                  : interval{ceil_div(1 - high, -step), ceil_div(1 - low, -step)};
    return all.clipped_to({0, extent});
  }

  [[nodiscard]] int owner_of(index_t index) const {
    if (!is_split()) return 0;
    const index_t cell = first + step * index;
    if (starts) return static_cast<int>(std::ranges::upper_bound(*starts, cell) - starts->begin()) - 1;
    const index_t least = cells / ranks.count;
    const index_t longer = cells % ranks.count;
    return static_cast<int>(cell < longer * (least + 1) ? cell / (least + 1) : (cell - longer) / least);
  }

  /// Adds the coordinates that have any of these indices, and are not yet listed.
  void add_owners(std::vector<int>& owners, interval wanted, index_t extent) const {
    while (wanted.size() > 0) {
      const int owner = owner_of(wanted.first);
      if (std::ranges::count(owners, owner) == 0) owners.push_back(owner);
      wanted.first = share_of(owner, extent).last;
    }
  }

  bool operator==(const axis_split&) const = default;

  /// Two slices can be cut at the same places although they came from different axes.
  [[nodiscard]] bool shares_like(const axis_split& other, index_t extent) const {
    if (*this == other) return true;
    bool is_same = ranks == other.ranks;
    for (int coordinate = 0; is_same && coordinate < ranks.count; ++coordinate) {
      const interval own = share_of(coordinate, extent), others = other.share_of(coordinate, extent);
      is_same = own.size() == others.size() && (own.size() == 0 || own.first == others.first);
    }
    return is_same;
  }
};

struct idle_axis {
  static constexpr int all = -1;
  rank_axis ranks;
  int holder = all;

  bool operator==(const idle_axis&) const = default;
};

template <int Rank>
struct partition {
  std::shared_ptr<group> ranks;
  dims<Rank> shape{};
  vec<axis_split, Rank> axes{};  // one that is not split has its default
  std::vector<idle_axis> idle{};
  bool is_derived = true;  // it is not that of an array

  /// All the cells on one rank, or on each.
  static partition whole_on(const std::shared_ptr<group>& ranks, const dims<Rank>& shape, int holder) {
    partition made{ranks, shape};
    made.add_idle({1, ranks->size()}, holder);
    return made;
  }

  [[nodiscard]] bool is_like(const partition& other) const {
    bool is_same = shape == other.shape && idle == other.idle;
    for (int k = 0; k < Rank; ++k) is_same = is_same && axes[k].shares_like(other.axes[k], shape[k]);
    return is_same;
  }

  /// The ranks that have different cells.
  [[nodiscard]] int blocks() const {
    int count = 1;
    for (const axis_split& axis : axes) count *= axis.ranks.count;
    return count;
  }

  [[nodiscard]] index_box<Rank> block_of(int rank) const {
    index_box<Rank> block;
    for (int k = 0; k < Rank && is_holder(rank); ++k)
      block.set(k, axes[k].share_of(axes[k].ranks.coordinate_of(rank), shape[k]));
    return block;
  }
  [[nodiscard]] index_box<Rank> own() const { return block_of(ranks->rank()); }
  [[nodiscard]] bool has_cells() const { return is_holder(ranks->rank()) && !own().is_empty(); }

  /// The ranks that have copies of this one's block.
  [[nodiscard]] subgrid copies() const {
    std::vector<rank_axis> along;
    for (const idle_axis& axis : idle) {
      if (axis.holder == idle_axis::all) along.push_back(axis.ranks);
    }
    return {*ranks, along};
  }

  /// The rank with these coordinates. Where there are copies, it is the one in line with `beside`.
  [[nodiscard]] int rank_at(const vec<int, Rank>& coordinates, int beside) const {
    int rank = 0;
    for (int k = 0; k < Rank; ++k) rank += coordinates[k] * axes[k].ranks.stride;
    for (const auto& [along, holder] : idle)
      rank += (holder == idle_axis::all ? along.coordinate_of(beside) : holder) * along.stride;
    return rank;
  }

  /// Calls `visit(coordinates)` for each block that has any of these cells.
  template <class Visit>
  void for_each_owner(const index_box<Rank>& wanted, const Visit& visit) const {
    vec<std::vector<int>, Rank> owners;
    for (int k = 0; k < Rank; ++k) axes[k].add_owners(owners[k], wanted.along(k), shape[k]);
    for_each_choice(owners, visit);
  }

  /// That of the cells which `map` reads, where they are. Throws value_error if they do not form blocks.
  template <int To>
  [[nodiscard]] partition<To> mapped(const axis_map<To, Rank>& map) const {
    partition<To> result{ranks, map.shape, {}, idle};
    for (int from = 0; from < Rank; ++from) {
      const auto walks = [&](const dims<Rank>& step) { return step[from] != 0; };
      const auto to = static_cast<int>(std::ranges::find_if(map.steps, walks) - map.steps.begin());
      if (to < To &&
          (std::ranges::count_if(map.steps, walks) > 1 || std::ranges::count(map.steps[to], 0) < Rank - 1))
        fail<value_error>("mpi", "the blocks of shape ", shape, " do not form blocks of shape ", map.shape);
      const axis_split& axis = axes[from];
      if (to == To || product(map.shape) == 0) {
        result.add_idle(axis.ranks, product(map.shape) > 0 ? axis.owner_of(map.start[from]) : 0);
      } else if (axis.is_split()) {
        result.axes[to] = {axis.ranks, axis.cells, axis.starts, axis.first + axis.step * map.start[from],
                           axis.step * map.steps[to][from]};
      }
    }
    return result;
  }

  /// That of one cell along `axis`, of which all the ranks that shared the axis have copies.
  [[nodiscard]] partition collapsed(int axis) const {
    partition result{ranks, with_extent(shape, axis, 1), axes, idle};
    result.add_idle(std::exchange(result.axes[axis], {}).ranks, idle_axis::all);
    return result;
  }

  void add_idle(const rank_axis& along, int holder) {
    const auto is_later = [&](const idle_axis& other) { return other.ranks.stride > along.stride; };
    if (along.count > 1) idle.insert(std::ranges::find_if(idle, is_later), {along, holder});
  }

  /// The indices at which each axis is cut.
  [[nodiscard]] std::string cuts() const {
    std::string text;
    for (int k = 0; k < Rank; ++k) {
      std::vector<index_t> starts;
      for (int c = 0; c < axes[k].ranks.count; ++c) starts.push_back(axes[k].share_of(c, shape[k]).first);
      text += join(k > 0 ? " by " : "", starts);
    }
    return text;
  }

 private:
  [[nodiscard]] bool is_holder(int rank) const {
    return std::ranges::all_of(idle, [&](const idle_axis& axis) {
      return axis.holder == idle_axis::all || axis.holder == axis.ranks.coordinate_of(rank);
    });
  }
};

}  // namespace plait::detail
