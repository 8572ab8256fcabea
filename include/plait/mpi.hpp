// Arrays that are split over the ranks of an MPI communicator, in slabs along axis 0.
// All ranks make, assign, reduce, scatter and gather them together. The caller owns MPI_Init and MPI_Finalize.
#pragma once

#include <plait/detail/mpi/scatter.hpp>
#include <plait/detail/mpi/schedule.hpp>
#include <plait/plait.hpp>

#include <optional>

namespace plait {

namespace detail::process {

/// Whether this process has settled which GPU it uses.
PLAIT_SHARED_SYMBOL inline std::atomic<bool>& has_chosen_device() {
  static std::atomic<bool> chosen = false;
  return chosen;
}

}  // namespace detail::process

namespace mpi {

/// Makes the GPU current whose number is this process's number on its node, modulo the GPUs there. The first
/// distributed device array does this too; call it earlier if you make other device arrays before that.
template <detail::memory_space Space = default_space>
void choose_device(MPI_Comm comm) {
  detail::memory<Space>::choose_device(detail::group::of(comm)->node_rank());
  if (!std::same_as<Space, host>) detail::process::has_chosen_device() = true;
}

/// Says that you have made a GPU current yourself, so that plait does not choose one.
inline void keep_device() { detail::process::has_chosen_device() = true; }

/// Who holds which rows. A communicator alone shares them evenly; `{comm, rows}` gives this rank so many.
struct split {
  split(MPI_Comm ranks) : comm(ranks) {}  // NOLINT(google-explicit-constructor)
  split(MPI_Comm ranks, detail::any_index own_rows) : comm(ranks), rows(own_rows.value) {}

  MPI_Comm comm;
  std::optional<std::int64_t> rows;
};

/// A row-major array of which each rank holds some rows. Its shape and its indices are those of the whole.
/// An ordinary array in an expression with it must have the same values on all ranks. Shapes or splits that do
/// not match throw the same shape_error on every rank.
template <detail::number T, int Rank, detail::memory_space Space = default_space>
class array : public expr<detail::node<T, Rank, detail::slab_op, detail::leaf<T, Rank, Space>>> {
  using leaf = detail::leaf<T, Rank, Space>;
  using node = detail::node<T, Rank, detail::slab_op, leaf>;
  static_assert(Rank > 0, "plait: an mpi::array needs an axis to be split along");

 public:
  using space = Space;

  /// The values of `e`, such as a generator. Each rank computes only its own rows.
  template <expression_of<Rank> E>
  array(const split& shares, const E& e) : expr<node>(allocated(shares, detail::node_of(e).shape)) {
    *this = e;
  }

  /// The values of an expression of distributed arrays, split as they are.
  template <expression_of<Rank> E>
    requires detail::is_spread<detail::node_t<E>>
  array(const E& e) : expr<node>(allocated_like(detail::node_of(e))) {  // NOLINT(google-explicit-constructor)
    *this = e;
  }

  array(const array& other) : expr<node>(allocated_like(other.node_)) { *this = other; }

  /// What is left has no rows, and is good only to be destroyed, swapped or moved to.
  array(array&& other) noexcept : expr<node>(node{other.node_.op, {}, {}}) { swap(*this, other); }
  ~array() = default;

  template <class... Extents>
    requires detail::extent_list<Extents...>
  static array uninitialized(const split& shares, const Extents&... extents) {
    return array(allocated(shares, detail::to_dims("uninitialized", extents...)));
  }

  /// Evaluates `e`, which must broadcast to this shape: a distributed array keeps its shape and its split.
  template <operand E>
  array& operator=(const E& e) {
    detail::assign("assign", this->node_, detail::source_node<T>(e));
    return *this;
  }

  array& operator=(const array& other) {
    if (this != &other) detail::assign("assign", this->node_, other.node_);
    return *this;
  }

  array& operator=(array&& other) noexcept {
    swap(*this, other);
    return *this;
  }

  friend void swap(array& a, array& b) noexcept { std::swap(a.node_, b.node_); }

  /// This rank's rows, and the index of the first of them in the whole.
  [[nodiscard]] view<T, Rank, Space> local() { return view<T, Rank, Space>(nth<0>(this->node_.children)); }
  [[nodiscard]] view<const T, Rank, Space> local() const {
    return view<const T, Rank, Space>(nth<0>(this->node_.children));
  }
  [[nodiscard]] std::int64_t first_row() const { return this->node_.op.split->own().first; }

 private:
  explicit array(node slab) : expr<node>(std::move(slab)) {}

  static node allocated(const detail::shared_partition& shares, const detail::dims<Rank>& shape) {
    leaf rows;
    shares->ranks->allocate_together("mpi::array", shares->key, [&] {
      rows = detail::allocate_leaf<T, Space>(detail::with_extent(shape, 0, shares->own().size()),
                                             detail::lifetime::array);
    });
    return as_slabs(rows, with_key(*shares, shares->ranks->new_key("mpi::array", shares->key)));
  }

  static node allocated(const split& shares, const detail::dims<Rank>& shape) {
    const auto made = make_partition(shares.comm, shape, sizeof(T), shares.rows ? &*shares.rows : nullptr);
    if (!detail::process::has_chosen_device()) choose_device<Space>(shares.comm);
    return allocated(made, shape);
  }

  template <class Source>
  static node allocated_like(const Source& source) {
    return allocated(split_of(source), source.shape);
  }
};

/// Gives each rank its rows of `whole`, which only `root` need have: the others may pass an empty array.
/// Throws shape_error unless it has the destination's shape, and value_error for a bad root.
template <expression E, class T, int Rank, class Space>
void scatter(const E& whole, array<T, Rank, Space>& destination, int root = 0) {
  const auto& slab = detail::node_of(destination);
  const detail::partition& shares = *slab.op.split;
  const detail::group& ranks = *shares.ranks;
  const auto shape = detail::agree_on_root("mpi::scatter", shares, root, detail::node_of(whole).shape);
  if (shape != slab.shape)
    detail::fail<shape_error>("mpi::scatter", "rank ", root, " has shape ", shape, ", not ", slab.shape);
  using from = detail::space_of<E, Space>;
  detail::leaf<T, Rank, Space> cells;
  ranks.allocate_together("mpi::scatter", shares.key, [&] {
    if (ranks.rank() != root) return;
    const auto values = detail::as_contiguous<T, from>(detail::node_of(whole));
    cells = detail::contiguous_in<Space, from>(values, detail::lifetime::temporary);
  });
  detail::move_slabs(slab, cells, root, detail::access::read);
}

/// The whole array on `root`, and an empty one on the others. Throws value_error for a bad root.
template <class T, int Rank, class Space>
plait::array<T, Rank, Space> gather(const array<T, Rank, Space>& source, int root = 0) {
  const auto& slab = detail::node_of(source);
  const detail::partition& shares = *slab.op.split;
  const detail::group& ranks = *shares.ranks;
  const auto shape = detail::agree_on_root("mpi::gather", shares, root, slab.shape);
  plait::array<T, Rank, Space> whole;
  ranks.allocate_together("mpi::gather", shares.key, [&] {
    if (ranks.rank() == root)
      whole = plait::array<T, Rank, Space>(detail::allocate_leaf<T, Space>(shape, detail::lifetime::array));
  });
  detail::move_slabs(slab, detail::node_of(whole), root, detail::access::write);
  return whole;
}

}  // namespace mpi

template <class T, int Rank, class Space>
inline constexpr bool detail::is_writable<mpi::array<T, Rank, Space>> = true;

}  // namespace plait
