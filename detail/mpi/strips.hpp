// The parts of the grid that a rank runs its stencils on.
//
// On any part of the grid a stencil is right at the grid's own edges, and wrong within its depth of a cut. So it runs on the whole
// block while the halos travel, and then on a strip for each axis, whose middle cells replace the wrong ones. Along its own axis a
// strip has the cells around both cuts, with those between them left out:
//
//     neighbour | block                                 | neighbour
//               | x x . . . . . . . . . . . . . . . x x |
//           h h | o o h h                       h h o o | h h
//
// Along later axes it has the block and its halo, and so covers the corners. Along earlier ones it has the block.
#pragma once

#include <plait/detail/mpi/partition.hpp>

namespace plait::detail {

/// Some cells of an axis, in their order. Any end of the axis that they include is thus their own, also if they go around a
/// wrapping edge, and the boundary rules apply to them as they are.
class axis_part {
 public:
  axis_part() = default;
  explicit axis_part(const interval& cells) : runs_{cells}, count_(1) {}

  /// The cells within `depth` of these, which are in order.
  axis_part(std::initializer_list<interval> cores, index_t depth, index_t extent, bool wraps) {
    for (const index_t shift : {-extent, index_t{0}, extent}) {
      for (const interval& core : cores) {
        if (core.size() > 0 && (wraps || shift == 0))
          append(interval{core.first - depth + shift, core.last + depth + shift}.clipped_to({0, extent}));
      }
    }
  }

  [[nodiscard]] std::span<const interval> runs() const { return {runs_.begin(), runs_.begin() + count_}; }
  [[nodiscard]] index_t size() const { return position_of(max_index); }

  /// How many of its cells come before this index of the grid.
  [[nodiscard]] index_t position_of(index_t index) const {
    index_t before = 0;
    for (const interval& run : runs()) before += run.clipped_to({0, index}).size();
    return before;
  }

  [[nodiscard]] PLAIT_INLINE index_t index_at(index_t position) const {
    index_t index = runs_[0].first + position;
    PLAIT_UNROLL
    for (int k = 1; k < most_runs; ++k)
      index += k < count_ && index >= runs_[k - 1].last ? runs_[k].first - runs_[k - 1].last : 0;
    return index;
  }

 private:
  static constexpr int most_runs = 3;  // one at each cut, of which one may go around

  void append(const interval& run) {
    if (run.size() == 0) return;
    if (count_ > 0 && run.first <= runs_[count_ - 1].last) {
      runs_[count_ - 1].last = greater_of(runs_[count_ - 1].last, run.last);
    } else {
      runs_[count_++] = run;
    }
  }

  vec<interval, most_runs> runs_{};
  int count_ = 0;
};

template <int Rank>
struct grid_part {
  vec<axis_part, Rank> axes;

  static grid_part of(const index_box<Rank>& box) {
    grid_part part;
    for (int k = 0; k < Rank; ++k) part.axes[k] = axis_part(box.along(k));
    return part;
  }

  [[nodiscard]] dims<Rank> shape() const {
    dims<Rank> extents{};
    for (int k = 0; k < Rank; ++k) extents[k] = axes[k].size();
    return extents;
  }

  [[nodiscard]] bool has(const index_box<Rank>& box) const {
    for (int k = 0; k < Rank; ++k) {
      if (axes[k].position_of(box.along(k).last) - axes[k].position_of(box.first[k]) < box.shape[k])
        return false;
    }
    return true;
  }

  /// A box of the grid, in a tree that has the cells of this part.
  template <class Node>
  auto cells_of(const Node& source, index_box<Rank> box) const {
    for (int k = 0; k < Rank; ++k) box.first[k] = axes[k].position_of(box.first[k]);
    return box.of(source);
  }

  /// Calls `visit(box)` for the boxes that it has of `cells`.
  template <class Visit>
  void for_each_piece(const index_box<Rank>& cells, const Visit& visit) const {
    index_box<Rank> piece;
    const auto choose = [&](const auto& self, int axis) -> void {
      if (axis == Rank) return visit(std::as_const(piece));
      for (const interval& run : axes[axis].runs()) {
        piece.set(axis, run.clipped_to(cells.along(axis)));
        if (piece.shape[axis] > 0) self(self, axis + 1);
      }
    };
    choose(choose, 0);
  }
};

/// How deep a tree reads along each axis, and whether around its ends.
template <int Rank>
struct halo_depth {
  dims<Rank> cells{};
  vec<bool, Rank> wraps{};
};

template <int Rank>
struct strip {
  grid_part<Rank> part;
  vec<index_box<Rank>, 2> patches;  // the cells that it is needed for. Either may be empty
};

/// How one block is covered.
template <int Rank>
struct block_cover {
  index_box<Rank> inner;  // what the block alone gets right
  grid_part<Rank> halo;   // the block and all that it reads
  std::vector<strip<Rank>> strips;

  block_cover(const index_box<Rank>& block, const dims<Rank>& shape, const halo_depth<Rank>& depth)
      : inner(block), halo(grid_part<Rank>::of(block)) {
    if (block.is_empty()) return;
    const auto around = [&](int k, std::initializer_list<interval> cores) {
      return axis_part(cores, depth.cells[k], shape[k], depth.wraps[k]);
    };
    for (int k = 0; k < Rank; ++k) halo.axes[k] = around(k, {block.along(k)});

    grid_part<Rank> part = halo;
    for (int k = 0; k < Rank && !inner.is_empty(); ++k) {
      const interval own = block.along(k);
      const auto wrong = [&](bool is_edge) {
        return own.size() == shape[k] || (is_edge && !depth.wraps[k]) ? 0 : depth.cells[k];
      };
      const interval low{own.first, lesser(own.first + wrong(own.first == 0), own.last)};
      const interval high{greater_of(own.last - wrong(own.last == shape[k]), low.last), own.last};
      if (low.size() + high.size() > 0) {
        part.axes[k] = around(k, {low, high});
        strip<Rank>& next = strips.emplace_back(strip<Rank>{part, {inner, inner}});
        next.patches[0].set(k, low);
        next.patches[1].set(k, high);
      }
      inner.set(k, {low.last, high.first});
      part.axes[k] = axis_part(own);
    }
  }
};

/// A box of the grid, the rank that it comes from or goes to, and a strip of this rank's that has it.
template <int Rank>
struct halo_piece {
  int peer;
  std::size_t strip;
  index_box<Rank> cells;
};

/// This rank's cover, and the pieces that it gets and gives. Only neighbours are looked at.
template <int Rank>
struct halo_plan : block_cover<Rank> {
  std::vector<halo_piece<Rank>> needed;  // its own among them
  std::vector<halo_piece<Rank>> sent;

  halo_plan(const partition<Rank>& split, const halo_depth<Rank>& depth)
      : block_cover<Rank>(split.own(), split.shape, depth) {
    if (this->strips.empty()) return;
    vec<std::vector<int>, Rank> neighbours;
    for (int k = 0; k < Rank; ++k) {
      for (const interval& run : this->halo.axes[k].runs())
        split.axes[k].add_owners(neighbours[k], run, split.shape[k]);
    }
    const int self = split.ranks->rank();
    const index_box<Rank> own = split.own();
    for_each_choice(neighbours, [&](const vec<int, Rank>& coordinates) {
      const int peer = split.rank_at(coordinates, self);
      const index_box<Rank> block = split.block_of(peer);
      for (std::size_t k = 0; k < this->strips.size(); ++k)
        this->strips[k].part.for_each_piece(
            block, [&](const index_box<Rank>& cells) { needed.push_back({peer, k, cells}); });
      if (peer == self) return;
      for (const strip<Rank>& theirs : block_cover<Rank>(block, split.shape, depth).strips)
        theirs.part.for_each_piece(
            own, [&](const index_box<Rank>& cells) { sent.push_back({peer, strip_with(cells), cells}); });
    });
  }

 private:
  /// Cells that another rank needs lie near a cut, and so in a strip.
  [[nodiscard]] std::size_t strip_with(const index_box<Rank>& cells) const {
    std::size_t k = 0;
    while (!this->strips[k].part.has(cells)) ++k;
    return k;
  }
};

}  // namespace plait::detail
