#include <plait/fft.hpp>

#include "near.hpp"

namespace test {
namespace {

TEST_CASE("lengths are cropped, padded and scaled as in NumPy") {
  const vector<float> odd{1, 2, 3};
  check_rounded(irfft(rfft(odd), plait::fft_length{3}), list({1, 2, 3}));
  check_rounded(irfft(rfft(odd)), list({2.25, 3.75}));
  check_near(rfft(vector<float>{2, 4}, plait::fft_length{4}, plait::fft_scaling::ortho),
             {{2, 3}, {3, 1, -1, 0, -2, 0}});
  check_near(rfft(vector<float>(), plait::fft_length{2}), {{2, 2}, {0, 0, 0, 0}});
  CHECK_THROWS_WITH_AS(fft(vector<float>()), "plait::fft: each of the lengths (0,) must be at least 1",
                       plait::value_error);
  CHECK_THROWS_AS(irfft(vector<complex64>{1}), plait::value_error);
  CHECK_THROWS_AS(fft(odd, 1), plait::index_error);
  CHECK_THROWS_AS(fft2(matrix<float>{{1}}, plait::axes{0, -2}), plait::value_error);
  static_assert(has_type<decltype(fft(vector<int>())), complex128>);
}

TEST_CASE("imaginary parts that a real signal cannot have are ignored") {
  vector<complex64> spectrum = plait::zeros<complex64>(4097);
  slice(spectrum, 0) = complex64(8192, 100);
  slice(spectrum, -1) = complex64(0, 50);
  check_rounded(irfft(spectrum), {{8192}, std::vector(8192, 1.0)});
}

TEST_CASE("a transform reads and writes the user's memory, in place too, and is right under any overlap") {
  vector<complex64> z{1, 2, 3, 4, 0, 0};
  const auto first = slice(z, plait::range{0, 4}), last = slice(z, plait::range{2, 6});
  const plait::plan steps = explain(first, fft(first));
  CHECK(steps.kernels() == 1);
  CHECK(steps.temporary_bytes() == 0);
  first = fft(first);
  check_near(first, {{2, 4}, {10, -2, -2, -2, 0, 2, 0, -2}});
  last = ifft(first);
  check_rounded(last, list({1, 2, 3, 4}));
  const auto unaligned = slice(z, plait::range{1, 5});
  unaligned = fft(last);
  unaligned = ifft(unaligned) + unaligned;
  check_near(unaligned, {{2, 4}, {11, 0, 1, 2, 0, 2, 0, -2}});
}

TEST_CASE("plans are kept up to a limit and released, but a recording keeps its own") {
  const auto& plans = plait::detail::process::plans();
  vector<complex64> z = plait::ones<complex64>(1009);
  for (int n = 1; n <= 70; ++n) CHECK(fft(z, plait::fft_length{n}).at(0).real() == doctest::Approx(n));
  const auto step = plait::record<space>([&] {
    z *= 2;
    z = fft(z, plait::fft_scaling::ortho);
  });
  CHECK(plans.size() == plans.capacity);
  plait::release_memory<space>();
  CHECK(plans.size() == 0);
  CHECK(step.run_while(plait::full(true), 2).item() == 2);
  check_rounded(z, {{1009}, std::vector(1009, 4.0)});
}

TEST_CASE("fftconvolve has the shapes, boundaries and values of a plain loop") {
  dice rng(203);
  for (int round = 0; round < 40; ++round) {
    CAPTURE(round);
    scattered<double, 2> a(rng, rng.shape({round % 2 == 0 ? 150 : 9, round % 4 < 2 ? 150 : 9})),
        w(rng, rng.shape({6, 9}));
    const axis_rules rules = rng.sided_rules(2);
    // A convolution is a correlation with the weights reversed, which for an even width are also moved by one.
    const index& widths = w.data.shape;
    const index before{(widths[0] - 1) / 2, (widths[1] - 1) / 2}, after{widths[0] / 2, widths[1] / 2};
    const auto offsets = window_offsets(widths, before);
    const dense expected =
        naive_stencil(a.data, before, after, rules, [&](const neighbours& near, const index& /*cell*/) {
          double total = 0;
          for (std::size_t k = 0; k < offsets.size(); ++k)
            total += w.data.values[offsets.size() - 1 - k] * near(offsets[k]);
          return total;
        });
    check_rounded(fftconvolve(a.view(), w.view(), sided_boundary_for<2>(rules)), expected);
  }
}

TEST_CASE("fftconvolve takes complex weights, and refuses none") {
  const vector<complex64> z{1, complex64(0, 1), 0}, w{complex64(0, 1), 2, 0};
  check_near(fftconvolve(z, w), {{2, 3}, {1, 0, 0, 0, 2, 0}});
  CHECK_THROWS_AS(fftconvolve(z, vector<complex64>()), plait::shape_error);
}

}  // namespace
}  // namespace test
