// Arrays that are split over the ranks of an MPI communicator, by rows or in blocks along any axes.
// All ranks make, assign, reduce, move, save and load them together. The caller owns MPI_Init and MPI_Finalize.
#pragma once

#include <plait/detail/mpi/file.hpp>
#include <plait/detail/mpi/schedule.hpp>
#include <plait/detail/mpi/split.hpp>
#include <plait/npy.hpp>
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

/// Splits every axis evenly. The ranks form a grid, in row-major order.
struct blocks {
  /// The grid is that of a Cartesian communicator, and otherwise as near a cube as it can be.
  explicit blocks(MPI_Comm ranks) : comm(ranks) {}

  /// So many ranks along each axis. A 0 leaves one open.
  blocks(MPI_Comm ranks, std::initializer_list<detail::any_index> counts) : comm(ranks) {
    for (const detail::any_index count : counts) grid.push_back(count.value);
  }

  template <std::ranges::range Counts>
    requires detail::integer<std::ranges::range_value_t<Counts>>
  blocks(MPI_Comm ranks, const Counts& counts)
      : comm(ranks), grid(std::ranges::begin(counts), std::ranges::end(counts)) {}

  MPI_Comm comm;
  std::vector<std::int64_t> grid;
};

/// Who holds which cells. A communicator alone shares the rows evenly; `{comm, rows}` gives this rank so many.
struct split {
  split(MPI_Comm ranks) : comm(ranks) {}  // NOLINT(google-explicit-constructor)
  split(MPI_Comm ranks, detail::any_index own_rows) : comm(ranks), rows(own_rows.value) {}
  split(const blocks& all) : comm(all.comm), grid(all.grid) {}  // NOLINT(google-explicit-constructor)

  MPI_Comm comm;
  std::optional<std::int64_t> rows;
  std::optional<std::vector<std::int64_t>> grid;
};

/// A row-major array of which each rank holds a block. Its shape and its indices are those of the whole.
/// An ordinary array in an expression with it must have the same values on all ranks. Shapes or splits that do
/// not match throw the same shape_error on every rank.
template <detail::number T, int Rank, detail::memory_space Space = default_space>
class array : public expr<detail::node<T, Rank, detail::block_op<Rank>, detail::leaf<T, Rank, Space>>> {
  using leaf = detail::leaf<T, Rank, Space>;
  using node = detail::node<T, Rank, detail::block_op<Rank>, leaf>;
  static_assert(Rank > 0, "plait: an mpi::array needs an axis to be split along");

 public:
  using space = Space;

  /// The values of `e`, such as a generator. Each rank computes only its own block.
  template <expression_of<Rank> E>
  array(const split& shares, const E& e) : expr<node>(allocated(shares, detail::node_of(e).shape)) {
    *this = e;
  }

  /// The values of an expression of distributed arrays, split as they are. A slice or a reduction stays where it is.
  template <expression_of<Rank> E>
    requires detail::is_spread<detail::node_t<E>>
  array(const E& e) : expr<node>(allocated_like(detail::node_of(e))) {  // NOLINT(google-explicit-constructor)
    *this = e;
  }

  array(const array& other) : expr<node>(allocated_like(other.node_)) { *this = other; }

  /// What is left has no cells, and is good only to be destroyed, swapped or moved to.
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

  /// This rank's block, and the index of its first cell in the whole.
  [[nodiscard]] view<T, Rank, Space> local() { return view<T, Rank, Space>(nth<0>(this->node_.children)); }
  [[nodiscard]] view<const T, Rank, Space> local() const {
    return view<const T, Rank, Space>(nth<0>(this->node_.children));
  }
  [[nodiscard]] std::array<std::int64_t, Rank> origin() const {
    return detail::to_array(this->node_.op.split->own().first);
  }
  [[nodiscard]] std::int64_t first_row() const { return origin()[0]; }

 private:
  static constexpr const char* name = "mpi::array";

  explicit array(node block) : expr<node>(std::move(block)) {}

  static node allocated(detail::partition<Rank> shares, detail::message_key key) {
    leaf cells;
    detail::together(name, *shares.ranks, key, [&] {
      cells = detail::allocate_leaf<T, Space>(shares.own().shape, detail::lifetime::array);
    });
    shares.is_derived = false;
    node made = as_blocks(cells, shares);
    made.op.key = shares.ranks->next_key();
    detail::subgrid(*shares.ranks).broadcast(key, std::as_writable_bytes(std::span(&made.op.key, 1)));
    return made;
  }

  static node allocated(const split& shares, const detail::dims<Rank>& shape) {
    const auto made = make_partition(name, shares.comm, shape, sizeof(T), shares.rows, shares.grid);
    if (!detail::process::has_chosen_device()) choose_device<Space>(shares.comm);
    return allocated(made, 0);
  }

  template <class Source>
  static node allocated_like(const Source& source) {
    detail::statement<Space> line;
    line.add_keys(source);
    return allocated(partition_of(source), line.key);
  }
};

/// An expression whose cells are spread over the ranks.
template <class E>
concept distributed = expression<E> && detail::is_spread<detail::node_t<E>>;

template <distributed E>
array(const E&) -> array<typename E::value_type, E::rank, typename detail::node_t<E>::space>;

/// Gives each rank its block of `whole`, which only `root` need have: the others may pass an empty array.
/// Throws shape_error unless it has the destination's shape, and value_error for a bad root.
template <expression E, class T, int Rank, class Space>
void scatter(const E& whole, array<T, Rank, Space>& destination, int root = 0) {
  static_assert(!detail::has_blocks<detail::node_t<E>>,
                "plait: mpi::scatter evaluates its source on one rank, so that cannot read an mpi::array");
  const auto& block = detail::node_of(destination);
  const auto shape = detail::agree_on_root("mpi::scatter", block.op, root, detail::node_of(whole).shape);
  if (shape != block.shape)
    detail::fail<shape_error>("mpi::scatter", "rank ", root, " has shape ", shape, ", not ", block.shape);
  using from = detail::space_of<E, Space>;
  detail::move_whole("mpi::scatter", block, root, detail::access::read, [&] {
    return detail::contiguous_in<Space, from>(detail::as_contiguous<T, from>(detail::node_of(whole)),
                                              detail::lifetime::temporary);
  });
}

/// The whole array on `root`, and an empty one on the others. Throws value_error for a bad root.
template <class T, int Rank, class Space>
plait::array<T, Rank, Space> gather(const array<T, Rank, Space>& source, int root = 0) {
  const auto& block = detail::node_of(source);
  const auto shape = detail::agree_on_root("mpi::gather", block.op, root, block.shape);
  return plait::array<T, Rank, Space>(
      detail::move_whole("mpi::gather", block, root, detail::access::write,
                         [&] { return detail::allocate_leaf<T, Space>(shape, detail::lifetime::array); }));
}

/// Writes one ordinary .npy file, which appears whole or not at all. Every rank must reach the folder that rank 0 names.
/// Throws io_error or out_of_memory on all ranks, and then leaves an old file as it was.
template <class T, int Rank, class Space>
void save_npy(const std::filesystem::path& path, const array<T, Rank, Space>& source) {
  detail::save_blocks("mpi::save_npy", path, detail::node_of(source));
}

/// The same two for an expression, such as a slice. It is first assigned to a new array.
template <distributed E, detail::nothing... None>
auto gather(const E& e, int root = 0, None... /*none*/) {
  return mpi::gather(array(e), root);
}

template <distributed E, detail::nothing... None>
void save_npy(const std::filesystem::path& path, const E& e, None... /*none*/) {
  mpi::save_npy(path, array(e));
}

/// The array in a .npy file that plait::load_npy would take, with `converting` too, under any split. Throws what that would, on
/// all ranks.
template <detail::number T, int Rank, detail::memory_space Space = default_space,
          std::same_as<converting_t>... Converting>
array<T, Rank, Space> load_npy(const split& shares, const std::filesystem::path& path,
                               Converting... /*converting*/) {
  constexpr const char* name = "mpi::load_npy";
  detail::npy_header header;
  detail::npy_decoder<T> decoder{};
  detail::dims<Rank> shape{};
  std::int64_t offset = 0;
  detail::together(name, *detail::group::of(shares.comm), 0, [&] {
    detail::input_file source(name, path);
    offset = source.bytes_left();
    header = read_npy_header(source);
    offset -= source.bytes_left();
    decoder = detail::decoder_for<T, (sizeof...(Converting) > 0)>(source, header.type);
    shape = detail::checked_npy_shape<Rank>(source, header, decoder.element_bytes);
  });
  auto loaded = array<T, Rank, Space>::uninitialized(shares, shape);
  const auto order = header.fortran_order ? detail::axes_in_reverse<Rank>() : detail::axes_in_order<Rank>();
  detail::load_blocks(name, path, offset, header.swapped, decoder,
                      viewed(detail::node_of(loaded), permute_map(shape, order)));
  return loaded;
}

}  // namespace mpi

/// The cells of a diagonal do not form blocks.
template <expression E>
  requires mpi::distributed<std::remove_cvref_t<E>>
auto diagonal(E&& e, detail::any_index /*offset*/ = 0) {
  detail::not_offered<E>();
  return slice(std::forward<E>(e), 0);
}

namespace detail {

template <class Node>
  requires is_spread<Node>
auto trace_of(const Node& source, index_t offset) {
  return plait::sum(plait::diagonal(expr(source), offset), -1);
}

}  // namespace detail

template <class T, int Rank, class Space>
inline constexpr bool detail::is_writable<mpi::array<T, Rank, Space>> = true;

}  // namespace plait
