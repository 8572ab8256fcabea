#include "sample.hpp"

namespace {

constexpr const char* usage = R"(softmax: over each row of a matrix, written with amax, exp and sum.
  --rows N   (4096)
  --cols N   (4096)
)";

bool softmax(sample::arguments& args) {
  const auto rows = args.number("--rows", 4096, 1);
  const auto columns = args.number("--cols", 4096, 1);
  args.expect_no_more();

  const plait::matrix<float> x = 100 + 3 * plait::random_normal<float>(1, rows, columns);
  const auto weights = exp(x - amax(x, 1, plait::keepdims));
  const auto shares = weights / sum(weights, 1, plait::keepdims);
  plait::matrix<float> y = shares;

  const double time = sample::seconds([&] { y = shares; }, 10);
  std::cout << explain(y, shares) << sample::where << ": " << time * 1e6 << " microseconds\n";

  const std::vector<float> cells = plait::to_vector(x);
  std::vector<double> expected;
  for (std::int64_t first = 0; first < x.size(); first += columns) {
    double total = 0;
    for (std::int64_t k = first; k < first + columns; ++k) total += std::exp(double{cells[k]});
    for (std::int64_t k = first; k < first + columns; ++k)
      expected.push_back(std::exp(double{cells[k]}) / total);
  }
  return sample::agree("a plain loop", plait::to_vector(y), expected, 1e-5);
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, softmax); }
