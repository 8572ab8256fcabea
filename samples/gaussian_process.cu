#include <plait/linalg.hpp>

#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(gaussian_process: regression on a cubic grid of noisy values, by conjugate gradients.
The covariance of 256^3 points would take a petabyte. It is a Kronecker product, and is never written out.
  --size N   points along a side (256 on a GPU, or 48)
)";

constexpr float noise = 0.5F;
constexpr float length_scale = 3;  // in cells

bool gaussian_process(sample::arguments& args) {
  const auto n = args.number("--size", sample::on_gpu ? 256 : 48, 8);
  args.expect_no_more();

  const auto cell = plait::iota<float>(n);
  const auto apart = (cell - expand_dims(cell, 1)) / length_scale;
  const plait::matrix<float> line = exp(-0.5 * apart * apart);
  const auto prior = kron(line, line, line);
  const auto covariance = prior + noise * noise * plait::eye<float>(n * n * n);

  const plait::vector<float> truth = kron(sin(cell / 5), cos(cell / 7), 2 * cos(cell / 9));
  const plait::vector<float> observed = truth + noise * plait::random_normal<float>(1, truth.size());

  plait::vector<float> weights = plait::zeros<float>(truth.size()), r = observed, p = r, q = r;
  plait::scalar<float> residual = dot(r, r), previous, step;
  const float small_enough = 1e-8F * residual.item();
  std::int64_t steps = 0;
  const double time = sample::seconds([&] {
    for (; steps < 2000 && (steps % 10 != 0 || residual.item() > small_enough); ++steps) {
      q = matmul(covariance, p);
      step = residual / dot(p, q);
      tie(weights, r) = zip(weights + step * p, r - step * q);
      swap(residual, previous);
      residual = dot(r, r);
      p = r + residual / previous * p;
    }
  });
  const plait::vector<float> estimate = matmul(prior, weights);
  const float error = std::sqrt(mean((estimate - truth) * (estimate - truth)).item());
  std::cout << sample::where << ": " << steps << " steps in " << time << " s; noise of " << noise
            << " is down to " << error << '\n';

  // A few rows of the linear system, by a plain loop.
  const std::vector<float> k = plait::to_vector(line), w = plait::to_vector(weights);
  std::vector<double> left;
  std::vector<float> right;
  for (const std::int64_t row : {std::int64_t{0}, truth.size() / 3, truth.size() - 2}) {
    double total = noise * noise * w[row];
    for (std::int64_t j = 0; j < truth.size(); ++j)
      total += double{k[row / n / n * n + j / n / n]} * k[row / n % n * n + j / n % n] *
               k[row % n * n + j % n] * w[j];
    left.push_back(total);
    right.push_back(observed.at(row));
  }
  return sample::agree("the observations", left, right, 1e-2) && error < noise / 2;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, gaussian_process); }
