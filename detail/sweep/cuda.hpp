// The kernel of a sweep. tile_cuda.hpp draws its tile; the input and the results each have their own copy of that.
#pragma once

#include <plait/detail/sweep/node.hpp>
#include <plait/detail/sweep/tile_cuda.hpp>

namespace plait::detail {

/// The trees have the axes of the tiling.
template <class Space, class Step, class Input, class First, class Destination, class Epilogue>
struct sweep_args {
  Step step;
  reader_of<Input, Space> input;
  reader_of<First, Space> first;
  reader_of<Destination, Space> destination;
  reader_of<Epilogue, Space> epilogue;
  line_tiling<Input::rank> tiling;
};

template <class Carry, class In, int Loads, int Rank, class Args>
__global__ void __launch_bounds__(tuning::sweep_tile.threads, tuning::sweep_tile.blocks)
    sweep_kernel(const __grid_constant__ Args args) {
  constexpr int batch = greater_of(tuning::line_batch / register_words<In>, 1);
  const line_mover<Loads, Rank> mover(args.tiling);
  const int cells = args.tiling.shared_cells();
  const pointers_to<In> in = carve<In>(shared_memory(), cells);
  const pointers_to<Carry> out = carve<Carry>(shared_memory() + shared_bytes_for<In>(cells), cells);

  typename line_mover<Loads, Rank>::template loaded<decltype(args.input)> coming;
  mover.start(args.input, 0, coming);
  Carry carry{};

  PLAIT_NO_UNROLL
  for (int tile = 0; tile < args.tiling.tiles; ++tile) {
    mover.finish(args.input, tile, coming, in);
    if (tile + 1 < args.tiling.tiles) mover.start(args.input, tile + 1, coming);
    __syncthreads();
    mover.template for_each_line<tuning::sweep_tile.threads>([&](const dims<Rank>& first, int offset) {
      if (tile == 0) carry = read_one(args.first, first);
      in_batches<batch>(mover.cells_in(tile), [&](auto count, int done) {
        constexpr int size = decltype(count)::value;
        const auto given = gather_fields<In, size>(in, offset + done);
        packet<Carry, size> results;
        PLAIT_UNROLL
        for (int k = 0; k < size; ++k) results[k] = carry = args.step(carry, given[k]);
        scatter_fields(out, offset + done, results);
      });
    });
    __syncthreads();
    mover.template store<Carry>(args.destination, args.epilogue, tile, out);
  }
}

template <gpu_space Space, class Destination, class Epilogue, sweep_node Sweep>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue, const Sweep& sweep) {
  using carry = value_of<Sweep>;
  using in = value_of<input_of<Sweep>>;
  constexpr int loads = lesser(line_loads<input_of<Sweep>>(tuning::sweep_tile),
                               2 * line_loads<Destination, Epilogue>(tuning::sweep_tile));
  const auto [tiling, map] = tile_lines(lines_of(destination, epilogue, sweep), tuning::sweep_tile, loads,
                                        {field_bytes<in> + field_bytes<carry>, 0, widest_leaf<Destination>});
  const auto input = remap(nth<0>(sweep.children), map);
  const auto first = remap(nth<1>(sweep.children), map);
  const auto to = remap(destination, map);
  const auto around = remap(epilogue, map);
  using args = sweep_args<Space, decltype(step_in<Space>(sweep)), decltype(input), decltype(first),
                          decltype(to), decltype(around)>;
  launch(space, sweep_kernel<carry, in, loads, decltype(input)::rank, args>, tiling.blocks,
         tuning::sweep_tile.threads,
         shared_bytes_for<in>(tiling.shared_cells()) + shared_bytes_for<carry>(tiling.shared_cells()),
         {step_in<Space>(sweep), make_reader<target<Space>>(input), make_reader<target<Space>>(first),
          make_reader<target<Space>>(to), make_reader<target<Space>>(around), tiling});
}

}  // namespace plait::detail
