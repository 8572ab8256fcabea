// Sums over pairs and into bins.

#include "../../../samples/kmeans.hpp"
#include "trial.hpp"

namespace comparison {
namespace {

/// The pull of all bodies on each, with softened gravity.
void nbody(form written) {
  if (written == form::best) return;
  const matrix place = noise(1, 3, side);
  const plait::vector<float> mass = noise(30, side);
  matrix pull = place;
  time(written, pull, 1, [&] {
    const auto apart = [&](int axis) { return slice(place, axis) - expand_dims(slice(place, axis), 1); };
    const auto dx = apart(0), dy = apart(1), dz = apart(2);
    const auto squared = dx * dx + dy * dy + dz * dz + 0.01F;
    const auto weight = mass / (squared * sqrt(squared));
    tie(slice(pull, 0), slice(pull, 1), slice(pull, 2)) =
        zip(sum(dx * weight, 1), sum(dy * weight, 1), sum(dz * weight, 1));
  });
}

/// The mean of a detector's image on each of 1,000 rings around the beam.
void azimuthal_integration(form written) {
  if (written == form::best) return;
  constexpr int rings = 1000;
  const auto offset = plait::iota<float>(side) - side / 2;
  const matrix image = noise(1, side, side), radius = sqrt(square(offset) + square(expand_dims(offset, 1)));
  plait::vector<float> profile;
  time(written, profile, 1, [&] {
    const auto ring = plait::cast<int>(radius * (rings / 5793.0));
    profile = bincount(ring, rings, image) / bincount(ring, rings);
  });
}

void kmeans_round(form written) {
  constexpr int rounds = 4;
  const matrix points = noise(1, 1 << 20, 16);
  sample::lloyd clusters(points, noise(2, 64, 16));
  const auto recorded = plait::record([&] { clusters.round(); });
  time(written, clusters.centres, rounds, [&] {
    if (written == form::best) return recorded.run(rounds);
    for (int k = 0; k < rounds; ++k) clusters.round();
  });
}

const programs point_programs{
    {"nbody", nbody}, {"azimuthal_integration", azimuthal_integration}, {"kmeans_round", kmeans_round}};

}  // namespace
}  // namespace comparison
