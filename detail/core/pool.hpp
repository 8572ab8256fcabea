// plait's own stream-ordered memory pool on each device.
#pragma once

#include <plait/detail/core/stream.hpp>

#include <map>
#include <vector>

namespace plait::detail {

class device_pool {
 public:
  /// The pool of the current device. Pools are never destroyed: static arrays may outlive any of them.
  PLAIT_SHARED_SYMBOL static device_pool& current() {
    static auto* const pools = new std::map<int, device_pool>;
    static std::mutex mutex;
    const int device = current_device("allocate");
    const std::lock_guard lock(mutex);
    return pools->try_emplace(device, device).first->second;
  }

  explicit device_pool(int device) : device_(device) {
    const outside_capture relaxed;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check(cudaMemPoolCreate(&pool_, &properties), "allocate");
    // By default a pool empties itself at each synchronisation, and the next temporary pays to refill it.
    std::uint64_t keep_everything = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything), "allocate");
    check(cudaStreamCreateWithFlags(&release_stream_, cudaStreamNonBlocking), "allocate");
  }

  [[nodiscard]] int device() const { return device_; }

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    const outside_capture relaxed;
    if (!is_capturing(stream)) retry_postponed();
    void* data = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, pool_, stream);
    if (status == cudaErrorMemoryAllocation) {
      succeeded(status);
      succeeded(cudaMemPoolTrimTo(pool_, 0));  // the failed attempt may have taken all that was free
      fail<out_of_memory>("allocate", "no room for ", bytes, " bytes on device ", device_);
    }
    check(status, "allocate");
    return data;
  }

  /// Frees `data` once the work of all its `users` is done, without making any of them wait.
  void release(void* data, std::vector<shared_scope> users) {
    const device_switch on_device(device_);
    const outside_capture relaxed;
    cudaStream_t stream = queue();
    if (users.size() == 1 && users[0] == current_scope() && !is_capturing(stream)) {
      succeeded(cudaFreeAsync(data, stream));
      return;
    }
    for (const shared_scope& user : users) {
      if (!succeeded(user->precede(release_stream_))) {
        const std::lock_guard lock(mutex_);
        postponed_.push_back({data, std::move(users)});
        return;
      }
    }
    succeeded(cudaFreeAsync(data, release_stream_));
  }

  /// Waits on the host for the work of `users`. What they have captured in a graph is the caller's to order.
  void await(const std::vector<shared_scope>& users) const noexcept {
    const device_switch on_device(device_);
    const outside_capture relaxed;
    for (const shared_scope& user : users) succeeded(user->precede(release_stream_));
    succeeded(cudaStreamSynchronize(release_stream_));
  }

  /// Gives what is not in use back to the driver.
  void trim() {
    retry_postponed();
    check(cudaDeviceSynchronize(), "release_memory");
    check(cudaMemPoolTrimTo(pool_, 0), "release_memory");
  }

 private:
  /// A block that was released while a stream that had used it was being captured.
  struct block {
    void* data;
    std::vector<shared_scope> users;
  };

  void retry_postponed() {
    std::vector<block> blocks;
    {
      const std::lock_guard lock(mutex_);
      blocks.swap(postponed_);
    }
    for (block& waiting : blocks) release(waiting.data, std::move(waiting.users));
  }

  int device_;
  cudaMemPool_t pool_ = nullptr;
  cudaStream_t release_stream_ = nullptr;
  std::mutex mutex_;
  std::vector<block> postponed_;
};

}  // namespace plait::detail
