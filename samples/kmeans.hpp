// Lloyd's algorithm, for the sample and for the benchmark.
#pragma once

#include <plait/plait.hpp>
#include <plait/sort.hpp>

namespace sample {

struct lloyd {
  plait::view<const float, 2> points;
  plait::matrix<float> centres;
  plait::matrix<float> sums = centres;
  plait::vector<std::int64_t> labels = plait::vector<std::int64_t>::uninitialized(points.extent(0));

  lloyd(const plait::matrix<float>& all, plait::matrix<float> first_centres)
      : points(all), centres(std::move(first_centres)) {}

  /// The squared ones from each point to each centre. They are never stored.
  [[nodiscard]] auto distances() const { return sum(square(expand_dims(points, 1) - centres), 2); }

  /// Moves each centre to the mean of the points that are nearest to it.
  void round() {
    labels = argmin(distances(), 1);
    sums = 0;
    add_at(sums, labels, points);
    centres = sums / plait::cast<float>(expand_dims(bincount(labels, centres.extent(0)), 1));
  }
};

}  // namespace sample
