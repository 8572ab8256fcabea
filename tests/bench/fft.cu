// Fourier transforms, against cuFFT's own call on memory that is already there.

#include <plait/fft.hpp>

#include "device.hpp"

namespace bench {
namespace {

using spectrum = plait::matrix<cuda::std::complex<float>>;

/// `batches` transforms of these lengths, which are the last axes, or the first if they are `interleaved`.
rival by_cufft(cufftType type, std::vector<int> lengths, int batches, const void* in, void* out,
               bool interleaved = false) {
  const std::shared_ptr<cufftHandle> plan(new cufftHandle, [](const cufftHandle* own) {
    cufftDestroy(*own);
    delete own;
  });
  int* const embedded = interleaved ? lengths.data() : nullptr;
  if (cufftPlanMany(plan.get(), static_cast<int>(lengths.size()), lengths.data(), embedded, batches, 1,
                    embedded, batches, 1, type, batches) != CUFFT_SUCCESS)
    throw std::runtime_error("cuFFT failed");
  return {"cuFFT", [=] {
            cufftXtExec(*plan, const_cast<void*>(in), out, type == CUFFT_C2R ? CUFFT_INVERSE : CUFFT_FORWARD);
          }};
}

spectrum random_spectrum(int rows, int columns) {
  return plait::random_normal<float>(1, rows, columns) +
         cuda::std::complex<float>(0, 1) * plait::random_normal<float>(2, rows, columns);
}

template <class Out, class Make, class Expected>
void against_cufft(Out& out, const Make& make, const rival& baseline, const Expected& expected,
                   double target = 1.05) {
  const auto check = [&] {
    baseline.run();
    return is_near(out, expected);
  };
  on_device({.plait = [&] { out = make(); }, .check = check}, baseline, {}, target, of::baseline);
}

void fft_along(int axis, int length) {
  const int lines = static_cast<int>(n / 2 / length);
  const spectrum z = axis == 0 ? random_spectrum(length, lines) : random_spectrum(lines, length);
  spectrum out, expected = z;
  against_cufft(
      out, [&] { return fft(z, axis); },
      by_cufft(CUFFT_C2C, {length}, lines, z.data(), expected.data(), axis == 0), expected);
}

/// cuFFT does not scale, so its forward transform stands in for the same work.
void inverse_rows() {
  const spectrum z = random_spectrum(side, 4096), conjugate = conj(z);
  spectrum out, expected = z;
  against_cufft(
      out, [&] { return ifft(z); }, by_cufft(CUFFT_C2C, {4096}, side, conjugate.data(), expected.data()),
      conj(expected) / 4096);
}

void real_forward(int rows, int columns) {
  const plait::matrix<float> x = plait::random_normal<float>(1, rows, columns);
  spectrum out, expected = random_spectrum(rows, columns / 2 + 1);
  against_cufft(
      out, [&] { return rfft2(x); }, by_cufft(CUFFT_R2C, {rows, columns}, 1, x.data(), expected.data()),
      expected);
}

/// cuFFT overwrites its input, so the baseline copies that first.
void real_inverse() {
  const plait::matrix<float> x = plait::random_normal<float>(1, side, side);
  const spectrum z = rfft2(x);
  spectrum spare = z;
  plait::matrix<float> out, other = x;
  const rival alone = by_cufft(CUFFT_C2R, {side, side}, 1, spare.data(), other.data());
  const auto with_copy = [&] {
    spare = z;
    alone.run();
  };
  against_cufft(out, [&] { return irfft2(z); }, {"copy, cuFFT", with_copy}, x);
}

template <int Rank>
void fft_convolution(const std::array<std::int64_t, Rank>& shape, std::int64_t width, double target = 0) {
  std::array<std::int64_t, Rank> widths{};
  widths.fill(width);
  const operand<float, Rank> a(1, shape), flipped(2, widths);
  const plait::array<float, Rank> w = reshape(flip(reshape(flipped, flipped.size()), 0), widths);
  plait::array<float, Rank> out, other;
  on_device(
      {.plait = [&] { out = fftconvolve(a, w); }, .check = holds(out, correlation_at(a, flipped), 1e-4)},
      {"convolve", [&] { other = convolve(a, w); }}, copy_of(2 * bytes_of(a)), target);
}

const workloads fft_workloads{
    {"fft_rows_4096", [] { fft_along(1, 4096); }},
    {"fft_rows_1009", [] { fft_along(1, 1009); }},
    {"fft_columns_1024", [] { fft_along(0, 1024); }},
    {"ifft_rows_4096", inverse_rows},
    {"rfft2", [] { real_forward(side, side); }},
    {"rfft2_uneven", [] { real_forward(4000, 6075); }},
    {"irfft2", real_inverse},
    {"fftconvolve_31x31", [] { fft_convolution<2>({side, side}, 31, 12.3); }},
    {"fftconvolve_31x31_odd", [] { fft_convolution<2>({side - 1, side + 1}, 31); }},
    {"fftconvolve_101x101", [] { fft_convolution<2>({3000, 4000}, 101); }},
    {"fftconvolve_1d_1001", [] { fft_convolution<1>({n}, 1001); }},
};

}  // namespace
}  // namespace bench
