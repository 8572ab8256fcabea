#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(stencil_1d [NUMBER...]: adds up each whole number and its neighbours (1 3 4 2 8 1 2).
  --radius R   neighbours on each side (1)
)";

bool stencil_1d(sample::arguments& args) {
  const std::int64_t radius = args.number<int>("--radius", 1);
  std::vector<std::int64_t> numbers;
  for (const std::string& word : args.rest()) numbers.push_back(sample::parse<int>(word));
  if (numbers.empty()) numbers = {1, 3, 4, 2, 8, 1, 2};
  const std::int64_t n = std::ssize(numbers);

  auto v = plait::vector<std::int64_t>::uninitialized(n);
  plait::copy(plait::make_view<plait::host>(numbers.data(), n), v);
  const plait::vector<std::int64_t> sums = plait::box_sum(v, radius);
  std::cout << "input:  " << v << "\noutput: " << sums << " (" << sample::where << ")\n";

  std::vector<std::int64_t> expected(n);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = std::max<std::int64_t>(i - radius, 0); j <= std::min(i + radius, n - 1); ++j)
      expected[i] += numbers[j];
  }
  return plait::to_vector(sums) == expected;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, stencil_1d); }
