#include <numbers>
#include <plait/solve.hpp>

#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(gaussian_process: exact regression on a cubic grid of noisy values, at the length scale that makes them most likely.
The covariance of 256^3 points would take petabytes. It is a Kronecker product, and is never written out.
  --size N   points along a side (256 on a GPU, or 48)
)";

constexpr double noise = 0.5;
constexpr double true_scale = 3;  // in cells

/// The covariance along one axis.
plait::matrix<double> covariance(std::int64_t n, double scale) {
  const auto cell = plait::iota<double>(n);
  const auto apart = (cell - expand_dims(cell, 1)) / scale;
  return exp(-0.5 * apart * apart);
}

/// The covariance of the observations.
auto with_noise(const plait::matrix<double>& line) {
  const auto prior = kron(line, line, line);
  return prior + noise * noise * plait::eye<double>(prior.extent(0));
}

template <class Factors>
double log_likelihood(const Factors& k, const plait::vector<double>& y) {
  const double constant = static_cast<double>(y.size()) * std::log(2 * std::numbers::pi);
  return -0.5 * ((dot(y, solve(k, y)) + slogdet(k).logabsdet).item() + constant);
}

bool gaussian_process(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 256 : 48, 8);
  args.expect_no_more();

  // A field that is drawn from the prior, by a square root of its covariance.
  const plait::matrix<double> root = cholesky(eval(covariance(n, true_scale) + 1e-9 * plait::eye<double>(n)));
  const plait::vector<double> truth =
      matmul(kron(root, root, root), plait::random_normal<double>(1, n * n * n));
  const plait::vector<double> y = truth + noise * plait::random_normal<double>(2, truth.size());

  // Each step drops the end of the interval that the likelihood slopes away from.
  const auto likelihood = [&](double scale) {
    return log_likelihood(factorize(with_noise(covariance(n, scale))), y);
  };
  double low = 1;
  double high = 8;
  const double time = sample::seconds([&] {
    while (high - low > 0.01) {
      const double middle = (low + high) / 2;
      (likelihood(middle - 0.001) > likelihood(middle + 0.001) ? high : low) = middle;
    }
  });

  const plait::matrix<double> line = covariance(n, low);
  const plait::vector<double> estimate =
      matmul(kron(line, line, line), solve(factorize(with_noise(line)), y));
  const double error = norm(estimate - truth).item() / std::sqrt(truth.size());
  std::cout << sample::where << ": in " << time << " s, found a length scale of " << low << " for "
            << true_scale << "; noise of " << noise << " is down to " << error << '\n';

  // A grid of 6^3 is small enough for Cholesky's factor of the covariance written out.
  const auto small = with_noise(covariance(6, low));
  const plait::vector<double> some = slice(y, plait::range{0, small.extent(0)});
  const std::vector structured{log_likelihood(factorize(small), some)};
  const std::vector dense{log_likelihood(factorize(eval(small), plait::positive_definite), some)};
  return sample::agree("the dense likelihood", structured, dense, 1e-8) &&
         std::abs(low - true_scale) < 0.2 * true_scale && error < noise / 2;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, gaussian_process); }
