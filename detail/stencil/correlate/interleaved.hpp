// A small correlation over interleaved channels on a GPU. A row of pixels is taken as one long row, which moves a packet
// at a time, and the window's taps are a pixel apart:
//
//     r g b r g b r g b r g b
//     w . . w . . w
#pragma once

#include <plait/detail/stencil/channels.hpp>
#include <plait/detail/stencil/correlate/layout.hpp>

namespace plait::detail {

/// Beyond the ends of such a row stand the images of whole pixels.
template <class Reader, class Axis, int Rank>
struct interleaved_reader : extended_reader<Reader, Axis, Rank> {
  int channels;
  index_t pixels;

  PLAIT_INLINE auto cell(dims<Rank> at) const {
    const index_t end = at.back() < 0 ? 0 : this->halo.shape.back();
    typename Axis::change_type made;
    if (channels > 1 && (at.back() < 0 || at.back() >= end)) {
      const int beyond = static_cast<int>(at.back() - end);
      const int channel = (beyond % channels + channels) % channels;
      index_t pixel = (end > 0 ? pixels : 0) + (beyond - channel) / channels;
      made = this->halo.axes.back().trace(pixel, pixels);
      if (made.how == change::replace) return made.value;
      at.back() = pixel * channels + channel;
    }
    return made(extended_reader<Reader, Axis, Rank>::cell(at));
  }
};

template <class Space, correlate_node Correlate>
  requires(Correlate::rank > 2)
auto extended_input(Space /*space*/, const Correlate& correlate) {
  const auto& halo = correlate.op.halo;
  const int channels = greater_of(correlate.op.rule.spacing, 1);
  return interleaved_reader<root_reader_of<input_of<Correlate>, Space>, axis_of<Correlate>, Correlate::rank>{
      make_extended_reader<Space>(nth<0>(correlate.children), halo), channels, halo.shape.back() / channels};
}

/// A strided tree with its last two axes as one, and an axis of extent 1 in front.
template <class Node>
Node pixels_in_a_row(const Node& source) {
  constexpr int rank = Node::rank;
  auto map = permute_map(source.shape, rotated(axes_in_order<rank>()));
  map.steps[0] = map.steps.back() = {};
  map.walk(0, 0, 1);
  map.walk(rank - 1, rank - 1, source.shape[rank - 2] * source.shape.back());
  return remap(source, map);
}

/// One kernel, over rows of pixels if they lie so in memory. Otherwise the channels become planes, whose taps are added in
/// the same order.
template <class Executor, class Destination, class Epilogue, correlate_node Correlate>
void emit_correlation(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                      Correlate sum) {
  using space = typename Executor::space;
  constexpr int rank = Correlate::rank;
  if constexpr (gpu_space<space> && rank > 2) {
    const index_t channels = sum.shape.back();
    auto halo = rotated(sum.op.halo);
    const index_t taps = halo.before.back() + 1 + halo.after.back();
    if (!has_channels<space>(sum) || channels == 1 || taps > tuning::interleaved_taps ||
        product(part_of<0, rank - 3>(nth<1>(sum.children).shape)) > 1)
      return emit_stencil(executor, destination, epilogue, sum);
    halo.shape[0] = 1;
    halo.shape.back() *= channels;
    halo.before.back() *= channels;
    halo.after.back() *= channels;
    sum.op.rule.spacing = product(pieces_of(halo).counts) == 1 ? 1 : 0;

    if constexpr (is_strided<Destination> && is_strided<Epilogue> && is_strided<input_of<Correlate>>) {
      const auto& input = nth<0>(sum.children);
      const auto has_rows = [&](const region& part) {
        return part.strides[rank - 2] == channels * part.strides[rank - 1];
      };
      if (sum.op.rule.spacing > 0 && std::ranges::all_of(leaves_of(destination, epilogue, input), has_rows)) {
        return emit_in_tiles(
            executor, pixels_in_a_row(destination), pixels_in_a_row(epilogue),
            make_stencil<value_of<Correlate>>(sum.op.name, correlate_rule{static_cast<int>(channels)}, halo,
                                              pixels_in_a_row(input), channels_first(nth<1>(sum.children))));
      }
    }
  }
  emit_stencil(executor, destination, epilogue, sum);
}

}  // namespace plait::detail
