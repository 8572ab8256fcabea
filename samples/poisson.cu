#include <numbers>
#include <plait/fft.hpp>
#include <plait/solve.hpp>

#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(poisson: solves u - lap(u) = f in a periodic cube with no iteration, by a Kronecker sum and by Fourier transforms.
The solution is manufactured, so the error of each is known: of second order for differences, and rounding for the spectrum.
  --size N   cells along a side (256 on a GPU, or 64)
)";

bool poisson(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 256 : 64, 24);
  args.expect_no_more();
  const double h = 2 * std::numbers::pi / static_cast<double>(n);

  // u = g(x) g(y) g(z), where g = exp(sin) and so g'' = (cos^2 - sin) g.
  const auto x = plait::iota<double>(n) * h;
  const plait::vector<double> g = exp(sin(x)), bend = cos(x) * cos(x) - sin(x);
  const auto over_axes = [](const plait::vector<double>& v) {
    return reshape(v, -1, 1, 1) + expand_dims(v, 1) + v;
  };
  const plait::array<double, 3> exact = reshape(g, -1, 1, 1) * expand_dims(g, 1) * g;
  const plait::array<double, 3> f = (1 - over_axes(bend)) * exact;

  plait::array<double, 3> u = f;
  const auto report = [&](const char* method, const auto& work) {
    work();
    const double time = sample::seconds(work);
    const double error = (amax(abs(u - exact)) / amax(exact)).item();
    std::cout << sample::where << ", " << method << ": " << time * 1e3 << " ms, with a relative error of "
              << error << '\n';
    return error;
  };

  // Any symmetric matrix would do along each axis, such as one with walls or with a coefficient that varies.
  const auto identity = plait::eye<double>(n);
  const plait::matrix<double> d2 = (roll(identity, 1, 0) - 2 * identity + roll(identity, -1, 0)) / (h * h);
  const auto factors = factorize(plait::eye<double>(f.size()) - kron_sum(d2, d2, d2));
  const double of_differences =
      report("Kronecker sum", [&] { reshape(u, -1) = solve(factors, reshape(f, -1)); });

  const plait::vector<double> k2 = square(plait::fftfreq(n) * n);
  const auto response = 1 + slice(over_axes(k2), plait::whole, plait::whole, plait::range{0, n / 2 + 1});
  const double of_spectrum =
      report("Fourier transforms", [&] { u = irfftn(rfftn(f) / response, plait::fft_length{n, n, n}); });

  return of_differences < h * h / 3 && of_spectrum < 1e-9;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, poisson); }
