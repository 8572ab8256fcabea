#include "kmeans.hpp"

#include "sample.hpp"

namespace {

constexpr const char* usage =
    R"(kmeans: finds clusters that were planted among random points.
  --points N   how many (1000000 on a GPU, 50000 in host space)
)";

constexpr std::int64_t clusters = 8;
constexpr std::int64_t dimensions = 4;

bool kmeans(sample::arguments& args) {
  const auto n = args.number("--points", sample::on_gpu ? 1'000'000 : 50'000, 1000);
  args.expect_no_more();

  // Cluster k lies at the corner of a cube that the bits of k name.
  const plait::matrix<float> planted = plait::generate(
      [] PLAIT_FN(std::int64_t k, std::int64_t axis) { return 12.0F * static_cast<float>(k >> axis & 1); },
      clusters, dimensions);
  const plait::matrix<float> points =
      take(planted, plait::iota<int>(n) % clusters, 0) + plait::random_normal<float>(1, n, dimensions);

  sample::lloyd found(points, broadcast_to(slice(points, 0), clusters, dimensions));
  plait::matrix<float>& centres = found.centres;
  plait::matrix<float> earlier = centres - 1;

  // Each further centre starts at the point that is furthest from all the others.
  for (std::int64_t k = 1; k < clusters; ++k)
    slice(centres, k) = take(points, argmax(amin(found.distances(), 1)), 0);

  auto round = plait::record([&] {
    earlier = centres;
    found.round();
  });
  std::int64_t rounds = 0;
  const double time =
      sample::seconds([&] { rounds = round.run_while(any_of(centres != earlier), 100).item(); });
  std::cout << sample::where << ": " << rounds << " rounds in " << time << " s\n";

  // Point k was drawn around centre k. The mean of m such points strays by about 1 / sqrt(m).
  const auto in_order = take(centres, slice(found.labels, plait::range{0, clusters}), 0);
  const auto expected = plait::to_vector(plait::cast<double>(planted));
  return sample::agree("the planted centres", plait::to_vector(in_order), expected,
                       5 / std::sqrt(static_cast<double>(n) / clusters));
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, kmeans); }
