// What is asked of cuFFT and of FFTW. Each space provides
//   plan_fft(space, job, in, out)                    a plan from the cache, and the bytes of workspace that it needs
//   run_fft(space, job, plan, in, out, workspace)    which may overwrite the input of a complex_to_real
#pragma once

#include <plait/detail/core/shape.hpp>
#include <plait/detail/memory/plans.hpp>

#include <span>

namespace plait::detail {

enum class fft_kind : std::uint8_t { forward, backward, real_to_complex, complex_to_real };

/// The libraries transform up to so many axes at once.
inline constexpr int most_fft_axes = 3;

/// Unscaled transforms of contiguous memory that is aligned for a packet. A real one halves the last of its axes.
struct fft_job {
  const char* name;
  fft_kind kind;
  bool is_double;
  int rank;
  dims<most_fft_axes> lengths;  // the first `rank` of them, and then 1
  index_t batches;
  bool is_interleaved;  // the batch is the last axis in memory, and not the first

  [[nodiscard]] dims<most_fft_axes> extents(bool of_output) const {
    const bool is_halved = kind == (of_output ? fft_kind::real_to_complex : fft_kind::complex_to_real);
    return with_extent(lengths, rank - 1, is_halved ? lengths[rank - 1] / 2 + 1 : lengths[rank - 1]);
  }

  /// Between neighbouring cells of the last axis, and between neighbouring transforms.
  [[nodiscard]] index_t stride() const { return is_interleaved ? batches : 1; }
  [[nodiscard]] index_t distance(bool of_output) const {
    return is_interleaved ? 1 : product(extents(of_output));
  }

  /// `variant` is whatever else tells a space's plans apart.
  [[nodiscard]] plan_cache::key key(index_t device, index_t variant) const {
    return {device,
            variant,
            static_cast<index_t>(kind),
            is_double ? 8 : 4,
            rank,
            lengths[0],
            lengths[1],
            lengths[2],
            batches,
            stride()};
  }
};

struct fft_plan {
  shared_buffer plan;
  index_t workspace_bytes = 0;
};

}  // namespace plait::detail
