// Boxes of cells on their way between ranks, from and to the memory of either space. All that goes from one rank to another is
// one message.
//
//   the caller's stream   fork -- its own work ---------------------------------------------------- join
//   the side stream          `-- copy -- pack -- to the host      to the GPU -- unpack -- more work --'
//   MPI                                                `-- send and receive --'
#pragma once

#include <plait/detail/mpi/copy.hpp>
#include <plait/detail/mpi/side_stream.hpp>
#include <plait/detail/mpi/staging.hpp>
#include <plait/detail/plan/runner.hpp>

#ifdef __CUDACC__
#include <plait/detail/mpi/copy_cuda.hpp>
#endif

#include <map>

namespace plait::detail {

/// Two ranks list the boxes between them in the same order. The caller keeps their memory alive.
template <class Space, int Rank>
class exchange {
 public:
  exchange(const group& ranks, message_key key) : comm_(ranks.comm()), tag_(ranks.tag_for(key)) {}
  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;

  /// After an exception, MPI and the GPU must still be done with the memory before that goes.
  ~exchange() {
    wait();
    try {
      if (is_forked_) side_.join();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is on its way
    }
  }

  template <class T>
  void send(const leaf<T, Rank, Space>& cells, int peer) {
    const auto packed = next_in(outgoing_[peer], cells);
    outgoing_[peer].boxes.emplace_back(region(packed), region(cells));
    cells.owner.order(access::read);
  }

  template <class T>
  void receive(const leaf<T, Rank, Space>& cells, int peer) {
    const auto packed = next_in(incoming_[peer], cells);
    incoming_[peer].boxes.emplace_back(region(cells), region(packed));
    cells.owner.order(access::write);
  }

  /// Within this rank, before anything is packed.
  template <class T>
  void copy(const leaf<T, Rank, Space>& to, const leaf<T, Rank, Space>& from) {
    if (!same_elements(region(to), region(from))) copies_.emplace_back(region(to), region(from));
    from.owner.order(access::read);
    to.owner.order(access::write);
  }

  /// Takes the memory for the messages. That of one which `recurs` is kept for the next.
  void reserve(bool recurs) {
    for (auto* const way : {&outgoing_, &incoming_}) {
      sent_bytes_ = bytes_;
      for (auto& [peer, next] : *way) next.offset = std::exchange(bytes_, bytes_ + next.bytes);
    }
    if (bytes_ > 0) staging_ = make_staging(Space{}, bytes_, recurs);
  }

  /// Moves the boxes, while `beside()` queues the caller's work. If that `overwrites` what is copied, it waits for that. Then
  /// `after()` queues work on what has arrived.
  template <class Beside, class After>
  void run(bool overwrites, const Beside& beside, const After& after) {
    side_.fork();
    is_forked_ = true;
    side_.run([&] { copy_boxes(Space{}, std::move(copies_)); });
    if (overwrites) side_.join();
    side_.run([&] {
      copy_boxes(Space{}, boxes_of(outgoing_));
      stage(staging_.sent.get(), staging_.packed.get(), 0, sent_bytes_);
    });

    // A GPU gets its work before the host waits for the packing. The host posts before it is busy itself.
    if constexpr (gpu_space<Space>) beside();
    if (bytes_ > 0) side_.run(memory<Space>::synchronize);
    post(incoming_, MPI_Irecv);
    post(outgoing_, MPI_Isend);
    if constexpr (!gpu_space<Space>) beside();
    check_mpi(wait(), "mpi");

    side_.run([&] {
      stage(staging_.packed.get(), staging_.sent.get(), sent_bytes_, bytes_);
      copy_boxes(Space{}, boxes_of(incoming_));
      after();
    });
    is_forked_ = false;
    side_.join();
  }

  void run() {
    const auto nothing = [] {};
    run(false, nothing, nothing);
  }

 private:
  struct message {
    std::vector<box_copy<Rank>> boxes;  // whose packed side has no address yet
    std::vector<std::size_t> starts;
    std::size_t bytes = 0;
    std::size_t offset = 0;  // in the staging memory
  };
  using messages = std::map<int, message>;

  template <class T>
  static leaf<T, Rank, Space> next_in(message& packed, const leaf<T, Rank, Space>& cells) {
    packed.starts.push_back(packed.bytes);
    packed.bytes += round_up<std::size_t>(product(cells.shape) * sizeof(T), packet_bytes);
    return {nullptr, cells.shape, row_major_strides(cells.shape), {}};
  }

  [[nodiscard]] std::vector<box_copy<Rank>> boxes_of(const messages& all) const {
    std::vector<box_copy<Rank>> boxes;
    for (const auto& [peer, next] : all) {
      for (std::size_t k = 0; k < next.boxes.size(); ++k) {
        box_copy<Rank>& box = boxes.emplace_back(next.boxes[k]);
        std::byte* const packed = staging_.packed.get() + next.offset + next.starts[k];
        if (box.to == nullptr) box.to = packed;
        if (box.from == nullptr) box.from = packed;
      }
    }
    return boxes;
  }

  static void stage(std::byte* to, const std::byte* from, std::size_t first, std::size_t last) {
    if (to != from && first < last) memory<Space>::copy(to + first, from + first, last - first);
  }

  template <class Call>
  void post(const messages& all, Call call) {
    for (const auto& entry : all) {
      pass_in_parts({staging_.sent.get() + entry.second.offset, entry.second.bytes},
                    [&](std::byte* first, int count) {
                      return call(first, count, MPI_BYTE, entry.first, tag_, comm_,
                                  &requests_.emplace_back(MPI_REQUEST_NULL));
                    });
    }
  }

  /// Gives the first failure.
  int wait() noexcept {
    int status = MPI_SUCCESS;
    for (MPI_Request& request : requests_) {
      const int own = MPI_Wait(&request, MPI_STATUS_IGNORE);
      if (status == MPI_SUCCESS) status = own;
    }
    requests_.clear();
    return status;
  }

  MPI_Comm comm_;
  int tag_;
  side_stream<Space> side_;
  bool is_forked_ = false;
  messages outgoing_;
  messages incoming_;
  std::vector<box_copy<Rank>> copies_;
  std::size_t sent_bytes_ = 0;  // which come first
  std::size_t bytes_ = 0;
  staging staging_;
  std::vector<MPI_Request> requests_;
};

}  // namespace plait::detail
