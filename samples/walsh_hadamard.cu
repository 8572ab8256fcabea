#include <plait/linalg.hpp>

#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(walsh_hadamard: the Walsh-Hadamard transform, as a product with H (x) H (x) ... (x) H.
  --bits N   the signal has 2^N values (24)
)";

bool walsh_hadamard(sample::arguments& args) {
  const auto bits = args.number<int>("--bits", 24, 1);
  args.expect_no_more();

  const plait::matrix<float> h{{1, 1}, {1, -1}};
  const auto hadamard = plait::kron(std::vector(bits, h.view()));
  const plait::vector<float> signal = floor(3 * plait::random_uniform<float>(1, hadamard.extent(1))) - 1;
  plait::vector<float> spectrum = matmul(hadamard, signal);
  std::cout << explain(spectrum, matmul(hadamard, signal));
  std::cout << sample::where << ": " << 1e6 * sample::seconds([&] { spectrum = matmul(hadamard, signal); })
            << " microseconds\n";

  std::vector<float> expected = plait::to_vector(signal);
  for (std::size_t half = 1; half < expected.size(); half *= 2) {
    for (std::size_t k = 0; k < expected.size(); ++k) {
      if ((k & half) == 0) expected[k] += std::exchange(expected[k + half], expected[k] - expected[k + half]);
    }
  }
  return sample::agree("a plain loop", plait::to_vector(spectrum), expected, 0);
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, walsh_hadamard); }
