// Pictures as BMP files, which every viewer opens, and progress on long runs.
#pragma once

#include <fstream>

#include "sample.hpp"

namespace sample {

/// Writes an image of shape (rows, columns, 3), in red, green and blue.
inline void write_bmp(const std::string& path, const plait::array<std::uint8_t, 3>& image) {
  const auto [rows, columns, channels] = image.shape();
  const std::int64_t pitch = (columns * channels + 3) / 4 * 4;
  const std::int64_t header = 54;
  if (header + rows * pitch > INT32_MAX) throw std::runtime_error("the picture is too large for a BMP file");

  std::ofstream file(path, std::ios::binary);
  file << "BM";
  constexpr std::int64_t one_plane_of_24_bits = 1 + (24 << 16);
  for (const std::int64_t word : std::array<std::int64_t, 13>{header + rows * pitch, 0, header, 40, columns,
                                                              rows, one_plane_of_24_bits}) {
    for (int byte = 0; byte < 4; ++byte) file.put(static_cast<char>(word >> (8 * byte)));
  }
  // The format runs from the bottom row up, in blue, green and red.
  std::vector<std::uint8_t> pixels(rows * pitch);
  const auto stored =
      plait::make_strided_view<plait::host>(pixels.data(), {rows, columns, channels}, {pitch, channels, 1});
  plait::copy(image, flip(flip(stored, 0), 2));
  file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
  std::cout << "wrote " << path << '\n';
}

/// Dark blue for 0, through red, to pale yellow for 1.
struct palette {
  PLAIT_FN float operator()(float x, int channel) const {
    return 255 * (channel == 0 ? 2 * x : channel == 1 ? 1.6F * x - 0.6F : 0.3F + x * (1.9F * x - 1.5F));
  }
};

/// Writes a field whose values run from 0 to 1.
inline void write_bmp(const std::string& path, const plait::matrix<float>& field) {
  write_bmp(path, plait::array<std::uint8_t, 3>(plait::cast<std::uint8_t>(
                      plait::map(palette{}, expand_dims(field, 2), plait::iota<int>(3)))));
}

/// Calls `advance(done, count)` until `steps` are done, showing progress once that takes a while,
/// and prints the rate.
template <class Advance>
void run_steps(std::int64_t cells, std::int64_t steps, const Advance& advance) {
  double elapsed = 0;
  const std::int64_t batch = std::max<std::int64_t>(steps / 20, 16);
  for (std::int64_t done = 0; done < steps;) {
    const std::int64_t count = std::min(batch, steps - done);
    const double time = seconds([&] { advance(done, count); });
    done += count;
    elapsed += time;
    if (elapsed > 1)
      std::cerr << "\rstep " << done << " of " << steps << (done < steps ? "" : "\n") << std::flush;
  }
  if (steps == 0) return;
  std::cout << where << ": " << steps << " steps in " << elapsed << " s, "
            << static_cast<double>(cells) * static_cast<double>(steps) / elapsed << " cells a second\n";
}

}  // namespace sample
