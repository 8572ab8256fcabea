// Broadcasts and reductions over some of the ranks, on binomial trees. MPI's own have no tag, so threads could not run them side
// by side, and they do not promise an order of merging.
#pragma once

#include <plait/detail/mpi/group.hpp>

#include <bit>
#include <span>

namespace plait::detail {

/// One axis of a grid of ranks. They are numbered in row-major order, as in MPI's Cartesian topologies.
struct rank_axis {
  int stride = 1;
  int count = 1;

  [[nodiscard]] int coordinate_of(int rank) const { return rank / stride % count; }
  bool operator==(const rank_axis&) const = default;
};

/// The ranks that differ from this one only along some axes, numbered from 0.
class subgrid {
 public:
  subgrid(const group& ranks, std::vector<rank_axis> axes) : ranks_(&ranks), axes_(std::move(axes)) {
    for (const rank_axis& axis : axes_)
      own_ += axis.coordinate_of(ranks.rank()) * std::exchange(size_, size_ * axis.count);
  }
  explicit subgrid(const group& all) : subgrid(all, {{1, all.size()}}) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_first() const { return own_ == 0; }
  bool operator==(const subgrid&) const = default;

  /// Gives all of them the bytes of the first.
  void broadcast(message_key key, std::span<std::byte> bytes) const {
    int step = is_first() ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size_))) : own_ & -own_;
    if (!is_first()) move(key, access::write, bytes, own_ - step);
    while ((step /= 2) > 0) {
      if (own_ + step < size_) move(key, access::read, bytes, own_ + step);
    }
  }

  /// `merge(own, later)` takes in the bytes of later ranks. All end with the same.
  template <class Merge>
  void all_reduce(message_key key, std::span<std::byte> bytes, const Merge& merge) const {
    std::vector<std::byte> later;
    for (int step = 1; (own_ & step) == 0 && own_ + step < size_; step *= 2) {
      later.resize(bytes.size());
      move(key, access::write, later, own_ + step);
      merge(bytes.data(), later.data());
    }
    if (!is_first()) move(key, access::read, bytes, own_ & (own_ - 1));
    broadcast(key, bytes);
  }

  /// For bytes of which each is zero on all ranks but those that know it.
  void overlay(message_key key, std::span<std::byte> bytes) const {
    all_reduce(key, bytes, [&](std::byte* own, const std::byte* later) {
      std::transform(own, own + bytes.size(), later, own, std::bit_or{});
    });
  }

  /// The greatest of the ranks' values.
  [[nodiscard]] index_t greatest(message_key key, index_t value) const {
    all_reduce(key, std::as_writable_bytes(std::span(&value, 1)), [&](std::byte*, const std::byte* later) {
      index_t other = 0;
      std::memcpy(&other, later, sizeof other);
      value = greater_of(value, other);
    });
    return value;
  }

  /// The text of the one rank whose own is not empty.
  [[nodiscard]] std::string shared_text(message_key key, std::string text) const {
    text.resize(greatest(key, std::ssize(text)));
    overlay(key, std::as_writable_bytes(std::span(text)));
    return text;
  }

 private:
  void move(message_key key, access use, std::span<std::byte> bytes, int member) const {
    int peer = ranks_->rank();
    for (const rank_axis& axis : axes_)
      peer +=
          (std::exchange(member, member / axis.count) % axis.count - axis.coordinate_of(peer)) * axis.stride;
    const int tag = ranks_->tag_for(key);
    pass_in_parts(bytes, [&](std::byte* first, int count) {
      return use == access::read
                 ? MPI_Send(first, count, MPI_BYTE, peer, tag, ranks_->comm())
                 : MPI_Recv(first, count, MPI_BYTE, peer, tag, ranks_->comm(), MPI_STATUS_IGNORE);
    });
  }

  const group* ranks_;
  std::vector<rank_axis> axes_;
  int size_ = 1;
  int own_ = 0;
};

/// Calls `work`. If memory or a file fails it on any rank, all throw what the first of those did, so that none is left waiting.
template <class Work>
void together(const char* operation, const group& ranks, message_key key, const Work& work) {
  require_mpi(operation);
  const auto no_memory = [&] {
    return join("m", "plait::", operation, ": rank ", ranks.rank(), " is out of memory");
  };
  std::string failure;  // a letter for its type, and its message
  try {
    work();
  } catch (const out_of_memory&) {
    failure = no_memory();
  } catch (const std::bad_alloc&) {
    failure = no_memory();
  } catch (const io_error& cause) {
    failure = join("f", cause.what(), ranks.rank() > 0 ? join(" (on rank ", ranks.rank(), ")") : "");
  }
  const subgrid all(ranks);
  const index_t first = ranks.size() - all.greatest(key, failure.empty() ? 0 : ranks.size() - ranks.rank());
  if (first == ranks.size()) return;
  failure = all.shared_text(key, first == ranks.rank() ? failure : "");
  if (failure[0] == 'm') throw out_of_memory(failure.substr(1));
  throw io_error(failure.substr(1));
}

}  // namespace plait::detail
