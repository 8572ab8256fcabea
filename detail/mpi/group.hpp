// The ranks that share an array: plait's own duplicate of the caller's communicator, and who holds which rows.
#pragma once

#include <plait/detail/core/memory.hpp>
#include <plait/detail/core/shape.hpp>

#include <mpi.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace plait::detail {

inline void check_mpi(int status, const char* operation) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail<error>(operation, "MPI failed: ", text);
}

inline bool mpi_is_running() noexcept {
  int started = 0;
  int ended = 0;
  return MPI_Initialized(&started) == MPI_SUCCESS && MPI_Finalized(&ended) == MPI_SUCCESS && started != 0 &&
         ended == 0;
}

class group {
 public:
  /// The duplicate is made once, by all ranks together, and is kept as an attribute of the original.
  PLAIT_SHARED_SYMBOL static std::shared_ptr<group> of(MPI_Comm original) {
    using holder = std::shared_ptr<group>;
    if (!mpi_is_running()) fail<error>("mpi", "MPI_Init has not been called, or MPI_Finalize has");
    if (original == MPI_COMM_NULL) fail<value_error>("mpi", "the communicator is MPI_COMM_NULL");
    static const int key = [] {
      const auto drop = [](MPI_Comm, int, void* held, void*) {
        delete static_cast<holder*>(held);
        return MPI_SUCCESS;
      };
      int made = 0;
      check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drop, &made, nullptr), "mpi");
      return made;
    }();
    holder* held = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(original, key, static_cast<void*>(&held), &found), "mpi");
    if (found != 0) return *held;
    auto made = std::make_shared<group>(original);
    check_mpi(MPI_Comm_set_attr(original, key, new holder(made)), "mpi");
    return made;
  }

  explicit group(MPI_Comm original) {
    int is_inter = 0;
    check_mpi(MPI_Comm_test_inter(original, &is_inter), "mpi");
    if (is_inter != 0) fail<value_error>("mpi", "an intercommunicator cannot hold an array");
    check_mpi(MPI_Comm_dup(original, &comm_), "mpi");
    check_mpi(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), "mpi");
    check_mpi(MPI_Comm_rank(comm_, &rank_), "mpi");
    check_mpi(MPI_Comm_size(comm_, &size_), "mpi");
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node), "mpi");
    check_mpi(MPI_Comm_rank(node, &node_rank_), "mpi");
    check_mpi(MPI_Comm_free(&node), "mpi");
  }
  group(const group&) = delete;
  group& operator=(const group&) = delete;
  ~group() {
    if (mpi_is_running()) MPI_Comm_free(&comm_);
  }

  [[nodiscard]] MPI_Comm comm() const { return comm_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int node_rank() const { return node_rank_; }

  /// Each rank's `own`, on all of them.
  template <class T>
  [[nodiscard]] std::vector<T> from_each(const char* operation, const T& own) const {
    if (!mpi_is_running()) fail<error>(operation, "MPI_Finalize has been called");
    std::vector<T> all(size_);
    check_mpi(MPI_Allgather(&own, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, comm_), operation);
    return all;
  }

  /// Calls `work`. If it runs out of memory on any rank, all throw, so that none is left waiting.
  template <class Work>
  void allocate_together(const char* operation, const Work& work) const {
    int failed = 0;
    try {
      work();
    } catch (const out_of_memory&) {
      failed = 1;
    }
    const std::vector<int> all = from_each(operation, failed);
    if (const auto first = std::ranges::find(all, 1); first != all.end())
      fail<out_of_memory>(operation, "rank ", first - all.begin(), " is out of memory");
  }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int node_rank_ = 0;
};

/// Rows [first, last) of axis 0.
struct row_range {
  index_t first = 0;
  index_t last = 0;

  [[nodiscard]] index_t size() const { return last - first; }
};

struct partition {
  std::shared_ptr<group> ranks;
  std::vector<index_t> starts;  // of each rank's rows, and then their end

  [[nodiscard]] row_range rows_of(int rank) const { return {starts[rank], starts[rank + 1]}; }
  [[nodiscard]] row_range own() const { return rows_of(ranks->rank()); }
  [[nodiscard]] int owner_of(index_t row) const {
    return static_cast<int>(std::ranges::upper_bound(starts, row) - starts.begin()) - 1;
  }
};

using shared_partition = std::shared_ptr<const partition>;

/// Each rank says what it was asked for, and then all judge the same facts. `rows` is null for an even split.
template <int Rank>
shared_partition make_partition(MPI_Comm comm, const dims<Rank>& shape, std::size_t element_bytes,
                                const index_t* rows) {
  constexpr const char* name = "mpi::array";
  struct request {
    dims<Rank> shape;
    index_t rows;
    index_t is_even;
  };
  auto result = std::make_shared<partition>(partition{group::of(comm), {0}});
  const auto all =
      result->ranks->from_each(name, request{shape, rows != nullptr ? *rows : 0, rows == nullptr});
  const auto count = std::ssize(all);
  std::vector<index_t> shares;
  for (index_t k = 0; k < count; ++k) {
    if (all[k].shape != all[0].shape)
      fail<shape_error>(name, "rank 0 has shape ", all[0].shape, ", but rank ", k, " has ", all[k].shape);
    shares.push_back(all[k].is_even != 0 ? all[0].shape[0] / count + (k < all[0].shape[0] % count ? 1 : 0)
                                         : all[k].rows);
  }
  check_shape(name, shape, element_bytes);
  for (const index_t share : shares) {
    if (share >= 0 && share <= shape[0] - result->starts.back())
      result->starts.push_back(result->starts.back() + share);
  }
  if (std::ssize(result->starts) <= count || result->starts.back() != shape[0])
    fail<shape_error>(name, "the split ", shares, " does not cover the rows of shape ", shape);
  return result;
}

inline void check_same_split(const partition& a, const partition& b) {
  if (a.ranks != b.ranks) fail<value_error>("mpi", "the arrays are on different communicators");
  if (a.starts != b.starts)
    fail<shape_error>("mpi", "one array is split at rows ", a.starts, ", and another at ", b.starts);
}

}  // namespace plait::detail
