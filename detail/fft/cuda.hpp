// Fourier transforms on the GPU, by cuFFT. A plan has no workspace of its own, so all streams can share it.
#pragma once

#include <plait/detail/fft/job.hpp>
#include <plait/detail/memory/handles.hpp>

#include <cufftXt.h>

namespace plait::detail {

inline void check(cufftResult status, const fft_job& job) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) fail<out_of_memory>(job.name, "cuFFT could not allocate its plan");
  if (status == CUFFT_INVALID_SIZE || status == CUFFT_NOT_SUPPORTED) {
    fail<shape_error>(job.name, "cuFFT does not take ", job.batches, " transforms of lengths ",
                      std::span(job.lengths.begin(), job.rank));
  }
  fail<cuda_error>(job.name, "cuFFT failed with status ", static_cast<int>(status));
}

class cufft_transform final : public buffer {
 public:
  cufft_transform(const fft_job& job, const cuda_context& context) : context_(context) {
    check(cufftCreate(&handle_), job);
  }

  /// Its tables may still be in use.
  ~cufft_transform() override {
    const outside_capture relaxed;
    if (const context_switch there{context_}; there && !is_in_users_graph_) {
      succeeded(wait_for_device());
      cufftDestroy(handle_);
    }
  }

  void prepare(const fft_job& job) {
    const bool is_complex = job.kind == fft_kind::forward || job.kind == fft_kind::backward;
    const cufftType type = is_complex                              ? (job.is_double ? CUFFT_Z2Z : CUFFT_C2C)
                           : job.kind == fft_kind::real_to_complex ? (job.is_double ? CUFFT_D2Z : CUFFT_R2C)
                                                                   : (job.is_double ? CUFFT_Z2D : CUFFT_C2R);
    auto lengths = vec_cast<long long>(job.lengths);
    auto in = vec_cast<long long>(job.extents(false));
    auto out = vec_cast<long long>(job.extents(true));
    check(cufftSetAutoAllocation(handle_, 0), job);
    check(cufftMakePlanMany64(handle_, job.rank, lengths.begin(), job.is_interleaved ? in.begin() : nullptr,
                              job.stride(), job.distance(false), job.is_interleaved ? out.begin() : nullptr,
                              job.stride(), job.distance(true), type, job.batches, &workspace_bytes_),
          job);
  }

  [[nodiscard]] void* data() const override { return nullptr; }
  [[nodiscard]] index_t workspace_bytes() const { return static_cast<index_t>(workspace_bytes_); }

  void run(const fft_job& job, void* in, void* out, void* workspace) const {
    const std::lock_guard lock(mutex_);
    // A recording owns its plans. Nothing tells when any other graph is gone.
    is_in_users_graph_ |= !is_recording() && is_capturing(queue());
    const bool is_forward = job.kind == fft_kind::forward || job.kind == fft_kind::real_to_complex;
    check(cufftSetStream(handle_, library_stream()), job);
    if (workspace != nullptr) check(cufftSetWorkArea(handle_, workspace), job);
    check(cufftXtExec(handle_, in, out, is_forward ? CUFFT_FORWARD : CUFFT_INVERSE), job);
  }

 private:
  cuda_context context_;
  cufftHandle handle_ = 0;
  std::size_t workspace_bytes_ = 0;
  mutable std::mutex mutex_;
  mutable bool is_in_users_graph_ = false;
};

/// For a length with a large prime factor cuFFT waits for the whole device while it plans, which would break a capture.
inline fft_plan plan_fft(device /*space*/, const fft_job& job, const void* /*in*/, void* /*out*/) {
  const cuda_context context = cuda_context::current(job.name);
  const auto resume = [](recorder* interrupted) { interrupted->resume(); };
  const std::unique_ptr<recorder, decltype(resume)> recording(process::active_recorder(), resume);
  const shared_buffer plan =
      process::plans().find(job.key(context.device, static_cast<index_t>(context.id)), [&] {
        if (recording) recording->interrupt();
        if (is_capturing(queue()))
          fail<cuda_error>(
              job.name,
              "planning cannot be captured in a CUDA graph; run this transform once before, or use record");
        const outside_capture relaxed;
        auto* const made = new cufft_transform(job, context);
        shared_buffer owner(made);
        made->prepare(job);
        return owner;
      });
  return {plan, static_cast<const cufft_transform*>(plan.get())->workspace_bytes()};
}

inline void run_fft(device /*space*/, const fft_job& job, const shared_buffer& plan, void* in, void* out,
                    void* workspace) {
  const outside_capture relaxed;
  plan.order(access::read);
  static_cast<const cufft_transform*>(plan.get())->run(job, in, out, workspace);
}

}  // namespace plait::detail
