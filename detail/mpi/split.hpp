// From what each rank asks for to the partition of a new array.
#pragma once

#include <plait/detail/expr/merge_axes.hpp>
#include <plait/detail/mpi/partition.hpp>

#include <optional>

namespace plait::detail {

template <int Rank>
struct split_request {
  static constexpr index_t even = std::numeric_limits<index_t>::min();
  dims<Rank> shape;
  index_t rows;     // of this rank
  index_t axes;     // that it gave a number of ranks for
  dims<Rank> grid;  // those numbers. 0 leaves one open
};

/// The ranks along each axis. Those of a Cartesian communicator stand, unless others are given. The open ones are balanced by MPI,
/// and the longest axis gets the most.
template <int Rank>
vec<int, Rank> grid_for(const char* name, const group& ranks, const split_request<Rank>& wanted) {
  if (wanted.axes != Rank)
    fail<shape_error>(name, "shape ", wanted.shape, " needs a number of ranks for each axis, but has ",
                      wanted.axes);
  vec<int, Rank> grid{};
  int topology = MPI_UNDEFINED;
  int topology_axes = 0;
  check_mpi(MPI_Topo_test(ranks.comm(), &topology), name);
  if (topology == MPI_CART) check_mpi(MPI_Cartdim_get(ranks.comm(), &topology_axes), name);
  if (topology_axes == Rank && wanted.grid == dims<Rank>{}) {
    vec<int, Rank> periods{};
    vec<int, Rank> coordinates{};
    check_mpi(MPI_Cart_get(ranks.comm(), Rank, grid.begin(), periods.begin(), coordinates.begin()), name);
    return grid;
  }

  index_t left = ranks.size();
  std::vector<int> open;
  for (const int k : by_pitch(axes_in_order<Rank>(), wanted.shape)) {
    const index_t count = wanted.grid[k];
    if (count == 0) open.push_back(k);
    if (count != 0) left = count > 0 && left % count == 0 ? left / count : 0;
    grid[k] = static_cast<int>(count);
  }
  if (left == 0 || (open.empty() && left != 1))
    fail<shape_error>(name, "a grid of ", wanted.grid, " ranks does not fit a communicator of ",
                      ranks.size());
  vec<int, Rank> balanced{};
  if (!open.empty())
    check_mpi(MPI_Dims_create(static_cast<int>(left), static_cast<int>(open.size()), balanced.begin()), name);
  for (int k = 0; k < std::ssize(open); ++k) grid[open[k]] = balanced[k];
  return grid;
}

/// Where each rank's rows start, if any has asked for other than its even share.
template <int Rank>
shared_table starts_for(const char* name, group& ranks, const axis_split& even,
                        const std::vector<split_request<Rank>>& all) {
  std::vector<index_t> shares;
  std::vector<index_t> starts{0};
  bool is_even = true;
  for (int k = 0; k < ranks.size(); ++k) {
    const index_t usual = even.start_of(k + 1) - even.start_of(k);
    const index_t share = shares.emplace_back(all[k].rows == all[k].even ? usual : all[k].rows);
    is_even = is_even && share == usual;
    if (share >= 0 && share <= even.cells - starts.back()) starts.push_back(starts.back() + share);
  }
  if (std::ssize(starts) <= ranks.size() || starts.back() != even.cells)
    fail<shape_error>(name, "the split ", shares, " does not cover the rows of shape ", all[0].shape);
  return is_even ? nullptr : ranks.interned(std::move(starts));
}

/// All ranks judge the same facts, and so throw the same. With no `grid`, all are along the first axis.
template <int Rank>
partition<Rank> make_partition(const char* name, MPI_Comm comm, const dims<Rank>& shape,
                               std::size_t element_bytes, std::optional<index_t> rows,
                               const std::optional<std::vector<index_t>>& grid) {
  using request = split_request<Rank>;
  partition<Rank> made{group::of(comm), shape};
  request own{shape,
              rows ? greater_of(*rows, request::even + 1) : request::even,
              grid && !grid->empty() ? std::ssize(*grid) : Rank,
              {}};
  if (!grid) own.grid = with_extent(splat<Rank>(index_t{1}), 0, made.ranks->size());
  if (grid && std::ssize(*grid) == Rank) std::ranges::copy(*grid, own.grid.begin());

  std::vector<request> all(made.ranks->size());
  check_mpi(MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, made.ranks->comm()),
            name);
  for (int k = 0; k < made.ranks->size(); ++k) {
    if (all[k].shape != all[0].shape)
      fail<shape_error>(name, "rank 0 has shape ", all[0].shape, ", but rank ", k, " has ", all[k].shape);
    if (all[k].axes != all[0].axes || all[k].grid != all[0].grid)
      fail<shape_error>(name, "rank 0 asks for a grid of ", all[0].grid, " ranks, but rank ", k, " for ",
                        all[k].grid);
  }
  check_shape(name, shape, element_bytes);

  const vec<int, Rank> counts = grid_for(name, *made.ranks, own);
  for (int k = Rank - 1, stride = 1; k >= 0; stride *= counts[k--]) {
    axis_split axis{{stride, counts[k]}, shape[k], nullptr};
    if (k == 0 && counts[k] == made.ranks->size()) axis.starts = starts_for(name, *made.ranks, axis, all);
    if (axis.is_split()) made.axes[k] = axis;
  }
  return made;
}

}  // namespace plait::detail
