#include "picture.hpp"

namespace {

constexpr const char* usage =
    R"(image_filters: blur, Sobel and median filters on a noisy RGB test image, each checked against a plain loop.
  --size N     pixels along a side (384)
  --out FILE   the image and the three results, side by side (image_filters.bmp)
)";

using image = plait::array<std::uint8_t, 3>;
using pixels = plait::window<std::uint8_t, 1, 1, 0>;  // a radius of 0 keeps the channels apart

/// Three overlapping discs, one a channel.
struct discs {
  std::int64_t n;
  PLAIT_FN std::uint8_t operator()(std::int64_t i, std::int64_t j, std::int64_t channel) const {
    const std::int64_t y = i - n * (channel == 1 ? 3 : 5) / 8;
    const std::int64_t x = j - n * (3 + channel) / 8;
    return 13 * (x * x + y * y) < n * n ? 220 : 30;
  }
};

struct speckle {
  PLAIT_FN std::uint8_t operator()(std::uint8_t value, float chance) const {
    return chance < 0.02F ? 255 - value : value;
  }
};

struct sobel {
  PLAIT_FN float operator()(pixels p) const {
    const int x = p(-1, 1, 0) + 2 * p(0, 1, 0) + p(1, 1, 0) - p(-1, -1, 0) - 2 * p(0, -1, 0) - p(1, -1, 0);
    const int y = p(1, -1, 0) + 2 * p(1, 0, 0) + p(1, 1, 0) - p(-1, -1, 0) - 2 * p(-1, 0, 0) - p(-1, 1, 0);
    return sqrtf(static_cast<float>(x * x + y * y)) / 4;
  }
};

struct median {
  PLAIT_FN std::uint8_t operator()(pixels p) const {
    // Five rounds of bubbling, with no branch on the data, keep the nine values in registers.
    auto v = p.to_array();
    for (int round = 0; round < 5; ++round) {
      for (int k = 0; k < 8 - round; ++k) {
        const std::uint8_t low = v[k] < v[k + 1] ? v[k] : v[k + 1];
        v[k + 1] = v[k] < v[k + 1] ? v[k + 1] : v[k];
        v[k] = low;
      }
    }
    return v[4];
  }
};

/// Times a filter, and compares its result with `plain` of each pixel's nine neighbours.
template <class Filter>
bool apply(const char* name, const Filter& filter, const image& in, const plait::view<std::uint8_t, 3>& out,
           double (*plain)(std::array<int, 9>)) {
  out = filter;
  const double time = sample::seconds([&] { out = filter; }, 5);
  std::cout << name << " (" << sample::where << "): " << static_cast<double>(in.size()) / time
            << " cells a second; ";

  const std::int64_t n = in.extent(0);
  const auto cells = plait::to_vector(in);
  const auto inside = [n](std::int64_t i) { return std::clamp<std::int64_t>(i, 0, n - 1); };
  std::vector<double> expected;
  for (std::int64_t k = 0; k < in.size(); ++k) {
    std::array<int, 9> v{};
    for (int t = 0; t < 9; ++t)
      v[t] = cells[(inside(k / 3 / n + t / 3 - 1) * n + inside(k / 3 % n + t % 3 - 1)) * 3 + k % 3];
    expected.push_back(std::min(std::floor(plain(v)), 255.0));
  }
  return sample::agree("a plain loop", plait::to_vector(out), expected, 0);
}

double plain_blur(std::array<int, 9> v) {
  return (v[0] + v[2] + v[6] + v[8] + 2 * (v[1] + v[3] + v[5] + v[7]) + 4 * v[4]) / 16.0;
}

double plain_sobel(std::array<int, 9> v) {
  return std::hypot(v[2] + 2 * v[5] + v[8] - v[0] - 2 * v[3] - v[6],
                    v[6] + 2 * v[7] + v[8] - v[0] - 2 * v[1] - v[2]) /
         4;
}

double plain_median(std::array<int, 9> v) {
  std::ranges::sort(v);
  return v[4];
}

bool image_filters(sample::arguments& args) {
  const auto n = args.number("--size", 384, 1);
  const auto path = args.text("--out", "image_filters.bmp");
  args.expect_no_more();

  const image in =
      plait::map(speckle{}, plait::generate(discs{n}, n, n, 3), plait::random_uniform<float>(1, n, n, 3));
  auto sheet = image::uninitialized(n, 4 * n, 3);
  const auto panel = [&](int k) { return slice(sheet, plait::whole, plait::range{k * n, (k + 1) * n}); };
  panel(0) = in;

  using plait::cast;
  using plait::boundary::nearest;
  const plait::matrix<float> binomial{{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
  const std::array right{
      apply("blur", plait::cast<std::uint8_t>(correlate(in, expand_dims(binomial / 16, 2), nearest)), in,
            panel(1), plain_blur),
      apply("Sobel", plait::cast<std::uint8_t>(plait::stencil<1, 1, 0>(in, sobel{}, nearest)), in, panel(2),
            plain_sobel),
      apply("median", plait::stencil<1, 1, 0>(in, median{}, nearest), in, panel(3), plain_median)};
  sample::write_bmp(path, sheet);
  return right == std::array{true, true, true};
}

}  // namespace

int main(int argc, char** argv) { return sample::run(argc, argv, usage, image_filters); }
