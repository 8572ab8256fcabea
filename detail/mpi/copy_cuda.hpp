// Many box copies in one launch. A halo has dozens, of which most are edges and corners that would not be worth their own.
//
// Each box is moved in the widest words that its addresses allow, and has some consecutive blocks of threads.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/mpi/copy.hpp>
#include <plait/detail/mpi/tuning.hpp>

namespace plait::detail {

/// The last axis is the words of a run.
template <int Rank>
struct word_box {
  std::byte* to;
  const std::byte* from;
  dims<Rank> to_strides;
  dims<Rank> from_strides;
  unraveller<int, Rank> index_of;
  int word_bytes;
  int words;
};

template <int Rank>
struct copy_args {
  static constexpr int most =
      greater_of<int>(tuning::copy_argument_bytes / (sizeof(word_box<Rank>) + sizeof(int)), 1);
  vec<word_box<Rank>, most> boxes;
  vec<int, most + 1> first_blocks;
  int count;
};

template <class Word, int Rank>
__device__ __forceinline__ void copy_words(const word_box<Rank>& box, int first) {
  vec<Word, tuning::copy_words> words;
  vec<index_t, tuning::copy_words> offsets;
  PLAIT_UNROLL
  for (int k = 0; k < tuning::copy_words; ++k) {
    const auto at = box.index_of(lesser(first + k * tuning::copy_threads, box.words - 1));
    words[k] = *reinterpret_cast<const Word*>(box.from + inner_product(box.from_strides, at));
    offsets[k] = inner_product(box.to_strides, at);
  }
  PLAIT_UNROLL
  for (int k = 0; k < tuning::copy_words; ++k) {
    if (first + k * tuning::copy_threads < box.words)
      *reinterpret_cast<Word*>(box.to + offsets[k]) = words[k];
  }
}

template <int Rank>
__global__ void __launch_bounds__(tuning::copy_threads)
    copy_boxes_kernel(const __grid_constant__ copy_args<Rank> args) {
  const auto block = static_cast<int>(blockIdx.x);
  int number = 0;
  while (args.first_blocks[number + 1] <= block) ++number;
  const word_box<Rank>& box = args.boxes[number];
  const int first = (block - args.first_blocks[number]) * tuning::copy_threads * tuning::copy_words +
                    static_cast<int>(threadIdx.x);
  switch (box.word_bytes) {
    case 1:
      return copy_words<std::uint8_t>(box, first);
    case 2:
      return copy_words<std::uint16_t>(box, first);
    case 4:
      return copy_words<std::uint32_t>(box, first);
    case 8:
      return copy_words<std::uint64_t>(box, first);
    default:
      return copy_words<uint128_t>(box, first);
  }
}

template <gpu_space Space, int Rank>
void copy_boxes(Space space, std::vector<box_copy<Rank>> boxes) {
  copy_args<Rank + 1> args{};
  const auto flush = [&] {
    if (args.count > 0)
      launch(space, copy_boxes_kernel<Rank + 1>, args.first_blocks[args.count], tuning::copy_threads, 0,
             args);
    args.count = 0;
  };
  for (std::size_t k = 0; k < boxes.size(); ++k) {
    const box_copy<Rank> box = boxes[k];
    auto bits =
        reinterpret_cast<index_t>(box.to) | reinterpret_cast<index_t>(box.from) | box.run | packet_bytes;
    for (int axis = 0; axis < Rank; ++axis)
      bits |= box.shape[axis] > 1 ? box.to_strides[axis] | box.from_strides[axis] : 0;
    const dims<1> word{bits & -bits};
    auto shape = concatenated(box.shape, dims<1>{box.run / word[0]});
    const auto to_strides = concatenated(box.to_strides, word);
    const auto from_strides = concatenated(box.from_strides, word);

    // The kernel counts in ints, so a larger box leaves halves of itself for later.
    while (product(shape) > INT32_MAX / 2) {
      const auto axis = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
      auto rest = with_extent(shape, axis, shape[axis] / 2);
      shape[axis] -= rest[axis];
      box_copy<Rank>& later = boxes.emplace_back(box);
      later.to += shape[axis] * to_strides[axis];
      later.from += shape[axis] * from_strides[axis];
      later.shape = part_of<0, Rank>(rest);
      later.run = rest.back() * word[0];
    }
    const auto words = static_cast<int>(product(shape));
    args.boxes[args.count] = {box.to,
                              box.from,
                              to_strides,
                              from_strides,
                              unraveller<int, Rank + 1>(shape),
                              static_cast<int>(word[0]),
                              words};
    args.first_blocks[args.count + 1] =
        args.first_blocks[args.count] + ceil_div(words, tuning::copy_threads * tuning::copy_words);
    if (++args.count == args.most) flush();
  }
  flush();
}

}  // namespace plait::detail
