#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(matrix_multiply: multiplies two matrices element by element, with A = B = i * n + j.
  --rows M   (5)
  --cols N   (3)
)";

bool matrix_multiply(sample::arguments& args) {
  const auto m = args.number("--rows", 5);
  const auto n = args.number("--cols", 3);
  args.expect_no_more();

  const auto position = [n]
      PLAIT_FN(std::int64_t i, std::int64_t j) { return static_cast<double>(i * n + j); };
  const plait::matrix<double> a = plait::generate(position, m, n);
  const plait::matrix<double> b = plait::generate(position, m, n);
  const plait::matrix<double> c = a * b;
  std::cout << "A = B =\n" << a << "\nA * B (" << sample::where << ") =\n" << c << '\n';

  std::vector<double> expected;
  for (std::int64_t k = 0; k < m * n; ++k)
    expected.push_back(static_cast<double>(k) * static_cast<double>(k));
  return plait::to_vector(c) == expected;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, matrix_multiply); }
