// Checked calls into the CUDA runtime.
#pragma once

#include <plait/detail/core/error.hpp>

#include <cuda_runtime_api.h>

namespace plait::detail {

/// Whether a call worked. A failure is taken off the thread's record, so later calls do not report it.
inline bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

inline void check(cudaError_t status, const char* operation) {
  if (succeeded(status)) return;
  const std::string cause = join(cudaGetErrorString(status), " (", cudaGetErrorName(status), ")");
  if (status == cudaErrorMemoryAllocation) fail<out_of_memory>(operation, cause);
  const bool no_gpu =
      status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary;
  fail<cuda_error>(operation, no_gpu ? "no usable GPU or driver: " : "", cause);
}

inline int current_device(const char* operation) {
  int device = 0;
  check(cudaGetDevice(&device), operation);
  return device;
}

/// Whether work given to `stream` now would go into a graph, or break the capture of one.
inline bool is_capturing(cudaStream_t stream) noexcept {
  auto state = cudaStreamCaptureStatusNone;
  const cudaError_t status = cudaStreamIsCapturing(stream, &state);
  return succeeded(status) ? state != cudaStreamCaptureStatusNone : status == cudaErrorStreamCaptureImplicit;
}

/// Makes `device` current for a while. It serves destructors, so the calls that follow report any failure.
class device_switch {
 public:
  explicit device_switch(int device) noexcept
      : switched_(succeeded(cudaGetDevice(&previous_)) && previous_ != device &&
                  succeeded(cudaSetDevice(device))) {}
  device_switch(const device_switch&) = delete;
  device_switch& operator=(const device_switch&) = delete;
  ~device_switch() {
    if (switched_) succeeded(cudaSetDevice(previous_));
  }

 private:
  int previous_ = 0;
  bool switched_;
};

/// Lets this thread manage memory and events while some unrelated stream is being captured.
class outside_capture {
 public:
  outside_capture() noexcept { exchange(); }
  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;
  ~outside_capture() { exchange(); }

 private:
  void exchange() noexcept { succeeded(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace plait::detail
