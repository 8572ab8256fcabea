// What is decided about a pipeline that a GPU streams along the first of three axes. Its threads keep to the same cells in
// every step, so all its stages have one shape and one rule at each edge.
#pragma once

#include <plait/detail/stencil/pipeline/layout.hpp>
#include <plait/detail/stencil/streaming/layout.hpp>

namespace plait::detail {

/// A plane of the tile, with its margins.
struct streamed_plane {
  static constexpr int rows = 8;  // of a thread
  static constexpr int width = tuning::pipeline_plane.width;
  static constexpr int height = tuning::pipeline_plane.height;
  static constexpr int groups = height / rows;
  static constexpr int threads = width * groups;
  static constexpr int pitch = width + 1;
  static constexpr int cells = round_up(height * pitch, packet_bytes);
  static_assert(rows * pitch % tuning::warp_size == width % tuning::warp_size, "a warp reads each bank once");
};

/// Which of their cells a row of threads gives in each plane of a step. The masks have a bit for each row.
struct alignas(4) row_plan {
  std::uint8_t wanted;
  std::uint8_t computed;  // those that no fixed boundary holds still
  std::uint8_t together;  // those that are computed in one go, counted from `top`
  std::int8_t top;        // a row, counted from their first
};

/// Gives each step a ring of the planes from its newest to the oldest that is still to be read, and then its weights.
/// Before all that come the plans of rows. Returns the bytes in all.
inline int place_rings(const std::vector<pipeline_step<3>>& steps, const std::vector<dims<3>>& halos,
                       std::vector<plane_address>& rings) {
  std::vector<index_t> behind(steps.size());
  for (std::size_t n = 0; n < steps.size(); ++n) {
    for (const int input : steps[n].inputs)
      behind[input] = greater_of(behind[input], halos[input][0] - halos[n][0] + steps[n].radius[0]);
  }
  int bytes =
      round_up(static_cast<int>(steps.size() * sizeof(row_plan)) * streamed_plane::groups, 2 * packet_bytes);
  for (std::size_t n = 0; n < steps.size(); ++n) {
    const auto& step = steps[n];
    const int depth =
        static_cast<int>(behind[n]) + 1 + (step.kind == step_kind::load ? tuning::pipeline_ahead : 0);
    rings.push_back(
        {bytes, static_cast<std::uint16_t>(depth), static_cast<std::uint16_t>(ceil_div(1 << 15, depth))});
    bytes += depth * streamed_plane::cells * step.cell_bytes +
             (step.weight_bytes > 0 ? tuning::pipeline_taps * packet_bytes : 0);
  }
  return bytes;
}

/// The microseconds that a block takes for one plane.
inline double plane_time(const std::vector<pipeline_step<3>>& steps) {
  constexpr double times[] = {tuning::pipeline_load_time, tuning::pipeline_combine_time,
                              tuning::pipeline_stencil_time, tuning::pipeline_sink_time};
  double time = 0;
  for (const auto& step : steps) {
    time += times[static_cast<int>(step.kind)];
    if (step.weight_bytes > 0)
      time +=
          tuning::pipeline_tap_time * static_cast<double>(product(window_extents(step.radius, step.radius)));
  }
  return time;
}

/// And those that the stages take one at a time. Each reads its input and writes its values. A sink reads them again, unless
/// it stores all of one stage's as they come.
inline double time_apart(const std::vector<pipeline_step<3>>& steps, bool stores_all) {
  const auto bytes_read = [&](const pipeline_step<3>& reader) {
    int bytes = 0;
    for (const int input : reader.inputs) bytes += steps[input].cell_bytes;
    return bytes;
  };
  int bytes = bytes_read(steps.back()) - (stores_all ? steps[steps.back().inputs[0]].cell_bytes : 0);
  int launches = 0;
  for (const auto& step : steps) {
    if (step.kind != step_kind::apply) continue;
    const auto& input = steps[step.inputs[0]];
    bytes += step.cell_bytes + (input.kind == step_kind::combine ? bytes_read(input) : input.cell_bytes);
    ++launches;
  }
  return launches * tuning::stage_launch_time +
         bytes * tuning::stage_byte_time * static_cast<double>(product(steps.front().shape));
}

/// Nothing if the steps do not suit rings of `capacity` bytes in all, or would be faster one at a time. A sink that
/// does not `store` reduces.
inline std::optional<pipeline_layout<1, 3>> lay_out_streamed(const std::vector<pipeline_step<3>>& steps,
                                                             const dims<3>& scale, int capacity,
                                                             bool stores) {
  constexpr dims<3> plane{tuning::pipeline_column_planes, streamed_plane::height, streamed_plane::width};
  const auto halos = halos_of(steps, 1);
  const pipeline_step<3>& first = steps.front();
  dims<3> margin{};
  dims<3> radius{};
  auto edges = splat<3>(axis_outline::of(edge::fixed));
  for (std::size_t n = 0; n + 1 < steps.size(); ++n) {
    const auto& step = steps[n];
    if (step.shape != first.shape || step.where.shift != first.where.shift || !step.suits_rings) return {};
    for (int k = 0; k < 3; ++k) {
      margin[k] = greater_of(margin[k], halos[n][k]);
      if (step.radius[k] == 0) continue;
      if (radius[k] > 0 && edges[k].edges != step.edges[k].edges) return {};
      radius[k] = greater_of(radius[k], step.radius[k]);
      edges[k] = step.edges[k];
    }
  }
  if (!arguments_fit(steps) || largest(margin) > tuning::pipeline_margin ||
      first.shape[1] < streamed_plane::rows || largest(first.shape) > INT32_MAX / 2)
    return {};

  margin[2] = tuning::pipeline_margin;  // which leaves whole sectors of outputs
  dims<3> longest = plane - margin - margin;
  for (int k = 0; k < 3; ++k) longest[k] = (k == 0 ? plane[0] : longest[k] + scale[k] - 1) / scale[k];
  const dims<3>& shape = steps.back().shape;
  std::vector<plane_address> rings;
  const int bytes = place_rings(steps, halos, rings);
  if (bytes > capacity) return {};
  const int resident = lesser(tuning::blocks_that_fit(bytes), tuning::streamed_pipeline_blocks);
  const index_t at_once = tuning::multiprocessors * resident;
  const index_t overlap = 2 * margin[0] + tuning::pipeline_ahead + 1;
  const column_tiling columns = quickest_columns(shape, longest, overlap, at_once);
  const cell_index<3>& outputs = columns.outputs;
  // Of a slice, half of the planes in between are skipped.
  const index_t turns = ceil_div(columns.blocks, at_once) * (outputs[0] * (scale[0] + 1) / 2 + overlap);
  const double time =
      static_cast<double>(turns) * plane_time(steps) * (1 + (resident - 2) * tuning::pipeline_crowding);
  if (time > time_apart(steps, stores && product(scale) == 1)) return {};

  pipeline_layout<1, 3> layout{
      {shape, vec_cast<index_t>(outputs), margin, margin, splat<3>(1)}, vec_cast<int>(scale), outputs};
  layout.is_streamed = true;
  layout.bytes = bytes;
  layout.edges = edges;
  layout.radius = vec_cast<int>(radius);
  describe_steps(layout, steps);
  const dims<3> spanned = (vec_cast<index_t>(outputs) - splat<3>(1)) * scale + splat<3>(1);
  for (int n = 0; n < layout.count; ++n) {
    layout.steps[n].plane = rings[n];
    if (!steps[n].inputs.empty()) layout.steps[n].input = rings[steps[n].inputs[0]];
    layout.steps[n].weights =
        rings[n].first_byte + rings[n].depth * streamed_plane::cells * steps[n].cell_bytes;
    layout.steps[n].lead = static_cast<std::uint8_t>(halos[n][0]);
    layout.steps[n].cells = {margin - halos[n], margin + spanned + halos[n],
                             vec_cast<int>(margin + spanned + margin)};
  }
  return layout;
}

}  // namespace plait::detail
