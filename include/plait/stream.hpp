// Which stream device work goes to, waiting for it, and the memory pool.
#pragma once

#include <plait/detail/memory/spaces.hpp>

namespace plait {

/// Waits for the current stream. Host space has nothing to wait for. Throws cuda_error if queued work failed.
template <detail::memory_space Space = default_space>
void synchronize() {
  detail::memory<Space>::synchronize();
}

/// Waits for the current device, and gives back the memory that plait's pool keeps there for later arrays and
/// temporaries, and the plans of its Fourier transforms. Host space keeps only plans.
template <detail::memory_space Space = default_space>
void release_memory() {
  detail::memory<Space>::release_unused();
}

#if PLAIT_HAS_CUDA_RUNTIME

/// The stream that this thread's device work is queued on.
inline cudaStream_t current_stream() noexcept { return detail::queue(); }

/// Makes `stream` this thread's current stream for as long as the guard lives. The stream must outlive the
/// guard; the arrays that were used on it may outlive both.
class [[nodiscard]] stream_guard {
 public:
  explicit stream_guard(cudaStream_t stream)
      : scope_(stream == current_stream() ? detail::current_scope()
                                          : std::make_shared<detail::stream_scope>(stream)),
        is_new_(stream != current_stream()) {}

  stream_guard(const stream_guard&) = delete;
  stream_guard& operator=(const stream_guard&) = delete;

  ~stream_guard() {
    if (is_new_) scope_->close();
  }

 private:
  detail::shared_scope scope_;
  bool is_new_;
  detail::scope_switch current_{scope_};
};

#endif

}  // namespace plait
