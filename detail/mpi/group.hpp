// The ranks that share an array: plait's own duplicate of the caller's communicator.
#pragma once

#include <plait/detail/core/shape.hpp>
#include <plait/detail/memory/spaces.hpp>

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace plait::detail {

inline std::string mpi_error_text(int status) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(status, text, &length);
  return text;
}

inline void check_mpi(int status, const char* operation) {
  if (status != MPI_SUCCESS) fail<error>(operation, "MPI failed: ", mpi_error_text(status));
}

inline bool mpi_is_running() noexcept {
  int started = 0;
  int ended = 0;
  return MPI_Initialized(&started) == MPI_SUCCESS && MPI_Finalized(&ended) == MPI_SUCCESS && started != 0 &&
         ended == 0;
}

inline void require_mpi(const char* operation) {
  refuse_recording(operation, "work on a distributed array");
  if (!mpi_is_running()) fail<error>(operation, "MPI_Init has not been called, or MPI_Finalize has");
}

/// Tells apart the messages of operations that threads run at the same time. An array has a key of its own, and an
/// operation's key is made of those of its arrays.
using message_key = std::uint64_t;

using shared_table = std::shared_ptr<const std::vector<index_t>>;

/// MPI counts in ints, so a long message goes in parts. `pass(first, count)` sends or receives each, and gives MPI's status.
template <class Pass>
void pass_in_parts(std::span<std::byte> bytes, const Pass& pass) {
  constexpr std::size_t longest = std::size_t{1} << 30U;
  for (std::size_t done = 0; done < bytes.size(); done += longest)
    check_mpi(pass(&bytes[done], static_cast<int>(lesser(bytes.size() - done, longest))), "mpi");
}

class group;

namespace process {

/// The attribute under which a communicator keeps its group.
PLAIT_SHARED_SYMBOL inline int group_attribute() {
  static const int attribute = [] {
    const auto drop = [](MPI_Comm, int, void* held, void*) {
      delete static_cast<std::shared_ptr<group>*>(held);
      return MPI_SUCCESS;
    };
    int made = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drop, &made, nullptr), "mpi");
    return made;
  }();
  return attribute;
}

}  // namespace process

class group {
 public:
  /// The duplicate is made once, by all ranks together, and is kept as an attribute of the original.
  static std::shared_ptr<group> of(MPI_Comm original) {
    using holder = std::shared_ptr<group>;
    require_mpi("mpi");
    if (original == MPI_COMM_NULL) fail<value_error>("mpi", "the communicator is MPI_COMM_NULL");
    holder* held = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(original, process::group_attribute(), static_cast<void*>(&held), &found),
              "mpi");
    if (found != 0) return *held;
    auto made = std::make_shared<group>(original);
    check_mpi(MPI_Comm_set_attr(original, process::group_attribute(), new holder(made)), "mpi");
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
    int* highest_tag = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest_tag), &found), "mpi");
    if (found != 0) tags_ = *highest_tag;
    node_rank_ = find_node_rank();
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

  [[nodiscard]] int tag_for(message_key key) const { return static_cast<int>(key % tags_); }

  /// A key that no array has had. Rank 0's is the one that counts.
  message_key next_key() { return ++keys_; }

  /// One copy of each table, so that comparing two does not take longer with more ranks.
  shared_table interned(std::vector<index_t> table) {
    std::erase_if(tables_, [](const auto& known) { return known.expired(); });
    for (const auto& known : tables_) {
      if (shared_table alive = known.lock(); alive && *alive == table) return alive;
    }
    auto made = std::make_shared<const std::vector<index_t>>(std::move(table));
    tables_.push_back(made);
    return made;
  }

 private:
  /// This process's number among all of the job's on its node. A part of the job cannot ask the rest, but launchers
  /// say it. Without one, ranks are taken to fill each node in turn.
  [[nodiscard]] int find_node_rank() const {
    int number = 0;
    check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &number), "mpi");
    if (size_ >= number) {
      MPI_Comm node = MPI_COMM_NULL;
      check_mpi(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node), "mpi");
      check_mpi(MPI_Comm_rank(node, &number), "mpi");
      check_mpi(MPI_Comm_free(&node), "mpi");
      return number;
    }
    for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                             "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
      if (const char* told = std::getenv(name)) return static_cast<int>(std::strtol(told, nullptr, 10));
    }
    check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &number), "mpi");
    return number;
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int node_rank_ = 0;
  int tags_ = 32767;  // the least that MPI allows
  std::atomic<message_key> keys_ = 0;
  std::vector<std::weak_ptr<const std::vector<index_t>>> tables_;
};

}  // namespace plait::detail
