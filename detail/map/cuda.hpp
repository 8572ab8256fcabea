// The elementwise kernel: a walk over Thrust's counting and transform iterators, which count packets.
//
//   destination, in row-major order:   . . a a | a a a a | a a b b | b b b b | b b b .
//                                      packet 0      1         2         3         4
//
// The packets are laid so that the destination's are aligned. One that lies within a row (1, 3) is read
// whole. One that is cut short (0, 4) or runs into the next row (2) is gathered a lane at a time. In a slice of long
// rows, which would drift out of line, each row starts a packet of its own.
//
// Very many operands are loaded a cell at a time. A packet then goes down a column, so that a warp's cells are neighbours.
//
// thrust::for_each_n moves the data just as fast,
// but takes longer to launch and compiles the expression four times.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/shared_parts.hpp>
#include <plait/detail/map/shifted/cuda.hpp>
#include <plait/detail/map/transpose_cuda.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace plait::detail {

template <class Int, int Rank>
struct packet_span {
  vec<Int, Rank> at;
  Int lanes;
};

template <int Width, class Int, int Rank, bool MayPadRows>
struct locate_packet {
  unraveller<Int, Rank> unravel;
  Int size;
  Int missing;     // lanes that the first packet lacks
  Int row_length;  // if each row is padded to whole packets, or 0

  PLAIT_INLINE packet_span<Int, Rank> operator()(Int number) const {
    if (MayPadRows && row_length > 0) {
      vec<Int, Rank> at = unravel(number * Width);
      const Int first = at.back() - missing;
      at.back() = greater_of<Int>(first, 0);
      return {at, lesser<Int>(first + Width, row_length) - at.back()};
    }
    const Int first = number * Width - missing;
    const Int begin = greater_of<Int>(first, 0);
    return {unravel(begin), lesser<Int>(first + Width, size) - begin};
  }
};

/// For trees whose last two axes may have been swapped. Neighbouring packets are then in neighbouring rows of those.
template <int Width, class Int, int Rank>
struct locate_column_packet {
  unraveller<Int, Rank> unravel;
  Int length;  // of the last axis
  bool is_swapped;

  PLAIT_INLINE packet_span<Int, Rank> operator()(Int number) const {
    vec<Int, Rank> at = unravel(number);
    const Int first = (is_swapped ? at[Rank - 2] : at.back()) * Width;
    at[Rank - 2] = is_swapped ? at.back() : at[Rank - 2];
    at.back() = first;
    return {at, lesser<Int>(length - first, Width)};
  }
};

template <int Width, class Int, int Rank, class Writer, class Reader>
struct evaluate_packet {
  Writer destination;
  Reader source;
  vec<Int, Rank> shape;
  bool contiguous;  // the destination's rows follow each other, so a store may cross from one to the next

  PLAIT_INLINE void operator()(const packet_span<Int, Rank>& span) const {
    const bool full = span.lanes == Width;
    if (Width == 1 || (full && (Rank == 1 || span.at.back() + Width <= shape.back()))) {
      write(destination, span.at, read<Width>(source, span.at));
    } else if constexpr (Width > 1) {
      gather(span, Rank > 1 && full && contiguous);
    }
  }

  PLAIT_INLINE void gather(const packet_span<Int, Rank>& span, bool store_whole) const {
    vec<Int, Rank> at = span.at;
    if (store_whole) {
      decltype(read<Width>(source, at)) values;
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane, advance(at, shape)) values[lane] = read_one(source, at);
      write(destination, span.at, values);
    } else {
      PLAIT_NO_UNROLL
      for (Int lane = 0; lane < span.lanes; ++lane, advance(at, shape))
        write(destination, at, read<1>(source, at));
    }
  }
};

template <class Spans, class Int, class Evaluate>
struct map_args {
  Spans spans;
  Int count;
  Evaluate evaluate;
};

template <class Spans, class Int, class Evaluate>
__global__ void __launch_bounds__(tuning::map_threads)
    map_kernel(const __grid_constant__ map_args<Spans, Int, Evaluate> args) {
  Int number = static_cast<Int>(blockIdx.x) * tuning::map_packets + static_cast<Int>(threadIdx.x);
  const Int end = lesser<Int>(args.count, (static_cast<Int>(blockIdx.x) + 1) * tuning::map_packets);
  PLAIT_NO_UNROLL
  for (; number < end; number += tuning::map_threads) args.evaluate(args.spans[number]);
}

template <class Destination, class Source>
inline constexpr int map_width = Destination::rank == 0 ? 1 : packet_bytes / widest_leaf<Destination, Source>;

/// `locate(number)` gives each of `count` packets.
template <class Int, gpu_space Space, class Destination, class Source, class Locate>
void launch_map(Space space, const Destination& destination, const Source& source, const Locate& locate,
                Int count, bool contiguous) {
  using compiled_for = target<Space, Int, has_few_leaves<Source>>;
  auto writer = make_reader<compiled_for>(destination);
  auto reader = make_root_reader<compiled_for>(source);
  using evaluate = evaluate_packet<map_width<Destination, Source>, Int, Destination::rank, decltype(writer),
                                   decltype(reader)>;
  auto spans = thrust::make_transform_iterator(thrust::counting_iterator<Int>(0), locate);
  launch(space, map_kernel<decltype(spans), Int, evaluate>, ceil_div<Int>(count, tuning::map_packets),
         tuning::map_threads, 0,
         {spans, count, {writer, reader, vec_cast<Int>(destination.shape), contiguous}});
}

template <class Int, gpu_space Space, class Destination, class Source>
  requires(Destination::rank > 1 && !has_few_leaves<Source> && is_strided<Destination> && is_strided<Source>)
void run_map(Space space, const Destination& destination, const Source& source) {
  constexpr int rank = Destination::rank;
  constexpr index_t width = map_width<Destination, Source>;
  const bool swaps = destination.shape[rank - 2] >= tuning::map_long_column * width;
  const int along = swaps ? rank - 2 : rank - 1;
  const auto map = swap_map(destination.shape, along, rank - 1);
  const auto packets = with_extent(destination.shape, along, ceil_div(map.shape.back(), width));
  const locate_column_packet<width, Int, rank> locate{unraveller<Int, rank>(packets),
                                                      static_cast<Int>(map.shape.back()), swaps};
  launch_map(space, remap(destination, map), remap(source, map), locate, static_cast<Int>(product(packets)),
             false);
}

template <class Int, gpu_space Space, class Destination, class Source>
void run_map(Space space, const Destination& destination, const Source& source) {
  constexpr int rank = Destination::rank;
  constexpr int width = map_width<Destination, Source>;
  constexpr bool may_pad_rows = rank > 1 && width > 1 && is_strided<Destination> && is_strided<Source>;

  bool contiguous = is_strided<Destination>;
  bool rows_line_up = may_pad_rows;
  Int missing = 0;
  for (const region& part : leaves_of(destination)) {
    contiguous = contiguous && part.is_contiguous();
    missing = static_cast<Int>(part.address / part.element_bytes % width);
    for (int k = 0; k < rank; ++k)
      rows_line_up = rows_line_up && (k < rank - 1 ? part.strides[k] % width == 0 : part.strides[k] == 1);
  }

  dims<rank> walked = destination.shape;
  Int row_length = 0;
  if constexpr (may_pad_rows) {
    if (rows_line_up && !contiguous && walked.back() >= tuning::map_long_row * width &&
        product(walked) < std::numeric_limits<Int>::max() / 2) {
      row_length = static_cast<Int>(walked.back());
      walked.back() = round_up<index_t>(walked.back() + missing, width);
    }
  }
  const auto size = static_cast<Int>(product(walked));
  const locate_packet<width, Int, rank, may_pad_rows> locate{unraveller<Int, rank>(walked), size, missing,
                                                             row_length};
  launch_map(space, destination, source, locate, ceil_div<Int>(size + (row_length > 0 ? 0 : missing), width),
             contiguous);
}

template <gpu_space Space, class Destination, class Source>
void run_kernel(Space space, const Destination& destination, const Source& source) {
  if constexpr (may_be_transposed<Source>) {
    if (const int axis = transposed_axis(leaves_of(source)); axis >= 0)
      return run_transposed(space, destination, source, axis);
  }
  if constexpr (may_be_shifted<Destination, Source>) {
    if (const auto found = shifted_fields<Source>::find(destination, source))
      return run_shifted(space, destination, *found, typename shifted_fields<Source>::type_numbers{});
  }
  // Index arithmetic is all the work of a kron or a broadcast, and takes a third of the instructions in 32
  // bits. With one axis and plain strides there is hardly any, and one kernel less to compile is worth more.
  if constexpr (Destination::rank > 1 || (Destination::rank == 1 && !is_strided<Source>)) {
    if (fits_32_bits(destination) && fits_32_bits(source))
      return run_map<std::int32_t>(space, destination, source);
  }
  run_map<index_t>(space, destination, source);
}

/// Nearly every assignment compiles the copy that an overlap would take, and few run it. So it has one variant.
template <gpu_space Space, class Destination, class Source>
void run_copy(Space space, const Destination& destination, const Source& source) {
  run_map<index_t>(space, destination, source);
}

}  // namespace plait::detail
