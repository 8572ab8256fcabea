// What the programs of the comparison share. ../peers.py has the same programs for torch.compile, JAX and CuPy, and runs both.
#pragma once

#include <functional>
#include <plait/plait.hpp>

namespace comparison {

using matrix = plait::matrix<float>;
using cube = plait::array<float, 3>;

inline constexpr std::int64_t side = 8192;
inline constexpr std::int64_t cube_side = 512;
inline constexpr int steps = 24;

// NumPy's [1:-1], [:-2], [2:], [:-1] and [1:].
inline const plait::range inner{1, -1}, before{0, -2}, after{2}, but_last{0, -1}, but_first{1};

/// So many numbers in [0, 1). The peers read the same ones from a file.
plait::vector<float> noise_cells(int seed, std::int64_t count);

template <class... Extents>
plait::array<float, sizeof...(Extents)> noise(int seed, Extents... extents) {
  return reshape(noise_cells(seed, (extents * ...)), extents...);
}

enum class form : std::uint8_t { first, best };

/// Runs `work`, saves some cells of what `result()` then gives, and prints the time of each of its `count` steps.
void report(form written, int count, const std::function<void()>& work,
            const std::function<plait::view<const float, 1>()>& result);

template <int Rank>
void time(form written, const plait::array<float, Rank>& result, int count,
          const std::function<void()>& work) {
  report(written, count, work, [&] { return plait::make_view(result.data(), result.size()); });
}

/// A file lists its programs in a static object of this type. One that has no other form ignores `form::best`.
struct programs {
  programs(std::initializer_list<std::pair<const char*, void (*)(form)>> list);
};

}  // namespace comparison
