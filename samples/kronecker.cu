#include <random>

#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(kronecker: the Kronecker product of two matrices of whole numbers from 0 to 4.
  -ah N  -aw N   the height and width of A (50, 50)
  -bh N  -bw N   the height and width of B (32, 32)
)";

std::vector<float> whole_numbers(std::int64_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(engine() % 5);
  return values;
}

bool kronecker(sample::arguments& args) {
  const auto ah = args.number("-ah", 50);
  const auto aw = args.number("-aw", 50);
  const auto bh = args.number("-bh", 32);
  const auto bw = args.number("-bw", 32);
  args.expect_no_more();

  auto a = plait::matrix<float>::uninitialized(ah, aw);
  auto b = plait::matrix<float>::uninitialized(bh, bw);
  auto c = plait::matrix<float>::uninitialized(plait::kron(a, b).shape());
  const std::vector<float> host_a = whole_numbers(a.size(), 1);
  const std::vector<float> host_b = whole_numbers(b.size(), 2);
  std::vector<float> host_c(c.size());

  const auto multiply = [&] { c = plait::kron(a, b); };
  const auto round_trip = [&] {
    plait::copy(plait::make_view<plait::host>(host_a.data(), ah, aw), a);
    plait::copy(plait::make_view<plait::host>(host_b.data(), bh, bw), b);
    multiply();
    plait::copy(c, plait::make_view<plait::host>(host_c.data(), c.shape()));
  };
  round_trip();  // the first call loads the kernel
  const double with_transfers = sample::seconds(round_trip, 10);
  const double without_transfers = sample::seconds(multiply, 10);

  std::vector<float> expected(c.size());
  const double loop_time = sample::seconds([&] {
    for (std::int64_t i = 0; i < ah * bh; ++i) {
      for (std::int64_t j = 0; j < aw * bw; ++j) {
        expected[i * aw * bw + j] = host_a[i / bh * aw + j / bw] * host_b[i % bh * bw + j % bw];
      }
    }
  });

  float largest = 0;
  for (std::size_t k = 0; k < expected.size(); ++k)
    largest = std::max(largest, std::abs(host_c[k] - expected[k]));
  std::cout << ah << " x " << aw << " (x) " << bh << " x " << bw << '\n'
            << "largest difference from the CPU: " << largest << '\n'
            << "CPU loop: " << loop_time * 1e3 << " ms\n"
            << sample::where << " with transfers: " << with_transfers * 1e3 << " ms\n"
            << sample::where << " without transfers: " << without_transfers * 1e3 << " ms\n";
  return host_c == expected;
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, kronecker); }
