// The use of a cuSOLVER handle on the current stream.
#pragma once

#include <plait/detail/solve/batch_cuda.hpp>

#include <cusolverDn.h>

namespace plait::detail {

inline void check(cusolverStatus_t status, const char* operation) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail<out_of_memory>(operation, "cuSOLVER could not allocate");
  if (status == CUSOLVER_STATUS_INVALID_VALUE || status == CUSOLVER_STATUS_NOT_SUPPORTED)
    fail<shape_error>(operation, "cuSOLVER does not take a matrix of this size (status ",
                      static_cast<int>(status), ")");
  fail<cuda_error>(operation, "cuSOLVER failed with status ", static_cast<int>(status));
}

/// A handle has memory of its own on the device, which its work uses after the call has returned. So it serves another stream only
/// once that work is done.
struct solver_handle {
  cusolverDnHandle_t handle = nullptr;
  cudaEvent_t last_use = nullptr;
  unsigned long long stream_id = 0;

  explicit solver_handle(const char* name) {
    check(cusolverDnCreate(&handle), name);
    check(cudaEventCreateWithFlags(&last_use, cudaEventDisableTiming), name);
  }

  [[nodiscard]] bool can_serve(unsigned long long wanted) const {
    return stream_id == wanted || succeeded(cudaEventQuery(last_use));
  }
};

class solver_lease {
 public:
  explicit solver_lease(const char* name)
      : name_(name),
        stream_id_(current_stream_id(name)),
        lease_(
            name, "cuSOLVER", [&](solver_handle** made) { *made = new solver_handle(name); },
            [&](const solver_handle* idle) { return idle->can_serve(stream_id_); }) {
    check(cusolverDnSetStream(handle(), library_stream()), name);
    lease_.handle()->stream_id = stream_id_;
  }
  solver_lease(const solver_lease&) = delete;
  solver_lease& operator=(const solver_lease&) = delete;
  ~solver_lease() { succeeded(cudaEventRecord(lease_.handle()->last_use, library_stream())); }

  [[nodiscard]] cusolverDnHandle_t handle() const { return lease_.handle()->handle; }

  /// Calls a routine of the 64-bit interface for each of `count` matrices. `with(k, call)` gives `call` the arguments for one,
  /// from the third to the last type.
  template <class Query, class Routine, class With>
  void for_each(index_t count, int* info, Query query, Routine routine, const With& with) const {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    with(0, [&](auto... given) { check(query(handle(), nullptr, given..., &on_device, &on_host), name_); });
    const auto device_bytes = scratch_of<std::uint8_t>(static_cast<index_t>(on_device));
    std::vector<std::byte> host_bytes(on_host);
    for (index_t k = 0; k < count; ++k) {
      with(k, [&](auto... given) {
        check(routine(handle(), nullptr, given..., device_bytes.data, on_device, host_bytes.data(), on_host,
                      info + k),
              name_);
      });
    }
    if (on_host > 0) memory<device>::synchronize();
  }

 private:
  /// Unlike its address, this is never used again.
  static unsigned long long current_stream_id(const char* name) {
    unsigned long long id = 0;
    check(cudaStreamGetId(library_stream(), &id), name);
    return id;
  }

  const char* name_;
  unsigned long long stream_id_;
  handle_lease<solver_handle*> lease_;
};

}  // namespace plait::detail
