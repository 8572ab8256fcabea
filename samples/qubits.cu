#include <plait/linalg.hpp>
#include <ranges>

#include "sample.hpp"

namespace {

constexpr const char* usage = R"(qubits: a circuit with a different rotation on each qubit in each layer.
  --qubits N   (26 on a GPU, or 22)
  --layers N   (4)
)";

using complex = cuda::std::complex<float>;
using gate = std::array<complex, 4>;

gate rotation(std::int64_t layer, std::int64_t qubit) {
  const float turn = 0.3F + 0.05F * static_cast<float>(qubit - 2 * layer);
  const complex phase = cuda::std::polar(1.0F, 0.7F * static_cast<float>(qubit + layer));
  return {std::cos(turn), -std::sin(turn) * phase, std::sin(turn), std::cos(turn) * phase};
}

bool qubits(sample::arguments& args) {
  const auto count = args.number<int>("--qubits", sample::on_gpu ? 26 : 22, 1);
  const auto layers = args.number<int>("--layers", 4, 1);
  args.expect_no_more();

  // No gate joins two qubits, so each can also be followed alone.
  std::vector<std::array<complex, 2>> alone(count, {1, 0});
  std::vector<std::vector<plait::matrix<complex>>> circuit(layers);
  for (int layer = 0; layer < layers; ++layer) {
    for (int qubit = 0; qubit < count; ++qubit) {
      const auto [a, b, c, d] = rotation(layer, qubit);
      const auto [zero, one] = alone[qubit];
      circuit[layer].push_back({{a, b}, {c, d}});
      alone[qubit] = {a * zero + b * one, c * zero + d * one};
    }
  }

  plait::vector<complex> state = plait::iota<std::int64_t>(plait::kron(circuit[0]).extent(1)) == 0;
  const double time = sample::seconds([&] {
    for (const auto& gates : circuit) state = matmul(plait::kron(gates), state);
  });
  std::cout << sample::where << ": " << count * layers << " gates in " << 1e3 * time << " ms\n";

  // The first qubit is the highest bit.
  std::vector<complex> known{1};
  for (const auto& [zero, one] : alone | std::views::reverse) {
    const std::size_t half = known.size();
    known.resize(2 * half);
    for (std::size_t k = 0; k < half; ++k) known[half + k] = one * std::exchange(known[k], zero * known[k]);
  }
  const float distance = norm(state - plait::to_device<plait::default_space>(
                                          plait::make_view<plait::host>(known.data(), known.size())))
                             .item();
  std::cout << "distance from the known state: " << distance << '\n';
  return distance < 1e-6F * static_cast<float>(count * layers);
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, qubits); }
