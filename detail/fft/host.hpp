// Fourier transforms on the CPU, by whichever library provides <fftw3.h>.
#pragma once

#include <plait/detail/blas/routine.hpp>
#include <plait/detail/fft/job.hpp>

#if __has_include(<fftw3.h>)
#include <fftw3.h>

namespace plait::detail {

inline constexpr bool has_fftw = true;

namespace process {

/// FFTW's planner serves one thread at a time.
PLAIT_SHARED_SYMBOL inline std::mutex& fftw_planner() {
  static auto* const mutex = new std::mutex;
  return *mutex;
}

}  // namespace process

/// It is estimated, which touches no data and gives the same plan in every run.
template <class Real>
class fftw_transform final : public buffer {
 public:
  fftw_transform(const fft_job& job, untyped in, untyped out) : kind_(job.kind) {
    const auto in_strides = row_major_strides(job.extents(false));
    const auto out_strides = row_major_strides(job.extents(true));
    vec<fftw_iodim64, most_fft_axes> axes{};
    for (int k = 0; k < job.rank; ++k)
      axes[k] = {job.lengths[k], in_strides[k] * job.stride(), out_strides[k] * job.stride()};
    const fftw_iodim64 batch{job.batches, job.distance(false), job.distance(true)};
    const auto make = [&](auto for_float, auto for_double, auto... sign) {
      const std::lock_guard lock(process::fftw_planner());
      return routine_for<Real>(for_float, for_double)(job.rank, axes.begin(), 1, &batch, in, out, sign...,
                                                      FFTW_ESTIMATE);
    };
    plan_ = kind_ == fft_kind::real_to_complex ? make(fftwf_plan_guru64_dft_r2c, fftw_plan_guru64_dft_r2c)
            : kind_ == fft_kind::complex_to_real
                ? make(fftwf_plan_guru64_dft_c2r, fftw_plan_guru64_dft_c2r)
                : make(fftwf_plan_guru64_dft, fftw_plan_guru64_dft,
                       kind_ == fft_kind::forward ? FFTW_FORWARD : FFTW_BACKWARD);
    if (plan_ == nullptr)
      fail<shape_error>(job.name, "FFTW has no plan for lengths ", std::span(job.lengths.begin(), job.rank));
  }

  ~fftw_transform() override {
    const std::lock_guard lock(process::fftw_planner());
    routine_for<Real>(fftwf_destroy_plan, fftw_destroy_plan)(plan_);
  }

  [[nodiscard]] void* data() const override { return plan_; }

  void run(untyped in, untyped out) const {
    if (kind_ == fft_kind::real_to_complex)
      return routine_for<Real>(fftwf_execute_dft_r2c, fftw_execute_dft_r2c)(plan_, in, out);
    if (kind_ == fft_kind::complex_to_real)
      return routine_for<Real>(fftwf_execute_dft_c2r, fftw_execute_dft_c2r)(plan_, in, out);
    routine_for<Real>(fftwf_execute_dft, fftw_execute_dft)(plan_, in, out);
  }

 private:
  fft_kind kind_;
  std::conditional_t<std::same_as<Real, float>, fftwf_plan, fftw_plan> plan_;
};

template <class In, class Out>
fft_plan plan_fft(host /*space*/, const fft_job& job, const In* in, Out* out) {
  const bool in_place = static_cast<const void*>(in) == out;
  return {process::plans().find(job.key(plan_cache::on_host, in_place ? 1 : 0), [&] {
    return shared_buffer(new fftw_transform<part_t<Out>>(job, untyped{in}, untyped{out}));
  })};
}

template <class In, class Out>
void run_fft(host /*space*/, const fft_job& /*job*/, const shared_buffer& plan, In* in, Out* out,
             void* /*workspace*/) {
  static_cast<const fftw_transform<part_t<Out>>*>(plan.get())->run(untyped{in}, untyped{out});
}

}  // namespace plait::detail

#else

namespace plait::detail {
inline constexpr bool has_fftw = false;
}

#endif
