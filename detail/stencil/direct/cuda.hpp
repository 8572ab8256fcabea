// The kernel with no shared memory: windows point into the arrays, and the caches serve the cells that they share.
//
// Nearly all cells are plain: they are indexed in 32 bits, and an edge costs a comparison for each neighbour. A thread
// has a few of those, whose loads are in flight together. The others lie in a shell, where a cell is held still, or sees
// images or another constant than the first axis's. They have blocks of their own, so that no warp takes both ways.
// Arrays that allow no plain cells are all shell.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/stencil/direct/edge_tables.hpp>
#include <plait/detail/stencil/direct/node.hpp>
#include <plait/detail/stencil/tiling.hpp>

#include <algorithm>

namespace plait::detail {

/// How plain outputs are indexed.
template <int Rank>
struct compact_layout {
  int size = 0;  // 0 if the arrays do not allow it
  unraveller<int, Rank> unravel;
  cell_index<Rank> strides;
  cell_index<Rank> shift;
  cell_index<Rank> shape;  // of the input
  cell_ring<Rank> shell;
};

template <class Writer, class Epilogue, class Fields, class Rule, class Axis>
struct direct_args {
  Writer destination;
  Epilogue epilogue;
  Fields fields;  // a leaf's reader for each
  Rule rule;
  halo_rules<Axis, Rule::rank> halo;
  index_t shell_size;
  index_t shell_blocks;  // which come first
  unraveller<index_t, Rule::rank> unravel;
  compact_layout<Rule::rank> compact;
};

template <class Out, bool IsPadded, class In, class Args, class Fields = field_indices<In>>
struct direct_cells;

template <class Out, bool IsPadded, class In, class Args, int... K>
struct direct_cells<Out, IsPadded, In, Args, std::integer_sequence<int, K...>> {
  using rule = decltype(Args::rule);
  using axis_type = typename decltype(Args::halo)::axis_type;
  static constexpr int rank = rule::rank;
  static constexpr int radius = IsPadded ? 0 : largest(rule::radius());
  template <int Field>
  using lookup = cell_lookup<field_t<Field, In>, rank>;
  const Args& args;

  [[nodiscard]] __device__ __forceinline__ Out plain_value(const cell_index<rank>& output) const {
    const compact_layout<rank>& layout = args.compact;
    const cell_index<rank> at = output + layout.shift;
    cell_index<rank> strides = layout.strides;
    strides.back() = 1;  // known to the compiler
    const In fill = args.halo.axes[0].value();
    const pack<lookup<K>...> lookups{{{.has_ends = !IsPadded,
                                       .before = at,
                                       .onwards = layout.shape - at,
                                       .fill_before = splat<rank>(field<K>(fill)),
                                       .fill_after = splat<rank>(field<K>(fill))}}...};
    return apply(vec_cast<index_t>(at),
                 window_cells<field_t<K, In>, rank>{nth<K>(args.fields).data + inner_product(at, strides),
                                                    vec_cast<index_t>(strides), &nth<K>(lookups)}...);
  }

  PLAIT_INLINE static constexpr cell_index<rank> patch() {
    return rule::radius() + splat<rank>(1) + rule::radius();
  }

  /// Small windows are copied to registers. That makes the compiler unroll a loop over one, and it then reads only the
  /// cells that are named.
  template <class... Cells>
  [[nodiscard]] __device__ __forceinline__ Out apply(const dims<rank>& at, const Cells&... cells) const {
    if constexpr (radius > 0 &&
                  product(vec_cast<index_t>(patch())) * register_words<In> <= tuning::direct_patch_words) {
      constexpr dims<rank> pitches = vec_cast<index_t>(row_major_strides(patch()));
      return args.rule(at, Cells{copy_of(cells).begin() + product(patch()) / 2, pitches}...);
    } else {
      return args.rule(at, cells...);
    }
  }

  template <class T>
  PLAIT_INLINE static auto copy_of(const window_cells<T, rank>& cells) {
    vec<T, product(patch())> copy;
    PLAIT_UNROLL
    for (int k = 0; k < product(patch()); ++k)
      copy[k] = cells[vec_cast<index_t>(position_in(patch(), k) - rule::radius())];
    return copy;
  }

  [[nodiscard]] __device__ __forceinline__ Out any_value(const dims<rank>& output) const {
    const auto& halo = args.halo;
    const dims<rank> at = output + halo.shift();
    if (halo.holds_still(output))
      return held_value<Out>(halo, output, from_fields<In>(*nth<K>(args.fields).address(at)...));
    const auto apply_with = [&](const lookup<K>&... lookups) {
      return args.rule(at, window_cells<field_t<K, In>, rank>{nth<K>(args.fields).address(at),
                                                              nth<K>(args.fields).strides, &lookups}...);
    };
    if constexpr (IsPadded) {
      return apply_with(lookup<K>{}...);
    } else if constexpr (axis_type::sets > 1) {
      return apply_with(edge_tables<axis_type, rank, radius>(halo, at, K).template lookup<K>()...);
    } else {
      const edge_tables<axis_type, rank, radius> tables(halo, at, 0);
      return apply_with(tables.template lookup<K>()...);
    }
  }
};

/// The code for a shell takes many registers, so arrays that have none get a kernel without it.
template <class Out, bool IsPadded, bool HasShell, class Writer, class Epilogue, class Fields, class Rule,
          class Axis>
__global__ void __launch_bounds__(tuning::direct_threads,
                                  HasShell || Rule::rank > 2 ? tuning::direct_blocks : 0)
    direct_kernel(const __grid_constant__ direct_args<Writer, Epilogue, Fields, Rule, Axis> args) {
  using In = typename Axis::value_type;
  constexpr int rank = Rule::rank;
  constexpr int threads = tuning::direct_threads;
  constexpr int count = direct_count<Rule, In>;
  const direct_cells<Out, IsPadded, In, direct_args<Writer, Epilogue, Fields, Rule, Axis>> cells{args};
  const auto through_epilogue = [&](const dims<rank>& at, const Out& value) {
    return read_with<1>(args.epilogue, at, packet<Out, 1>{value});
  };
  const compact_layout<rank>& layout = args.compact;
  if constexpr (HasShell) {
    if (blockIdx.x < args.shell_blocks) {
      const index_t number = index_t{blockIdx.x} * threads + threadIdx.x;
      if (number >= args.shell_size) return;
      const dims<rank> at =
          layout.size > 0 ? vec_cast<index_t>(layout.shell[static_cast<int>(number)]) : args.unravel(number);
      return write(args.destination, at, through_epilogue(at, cells.any_value(at)));
    }
  }

  const auto plain_result = [&](const cell_index<rank>& cell) {
    return through_epilogue(vec_cast<index_t>(cell), cells.plain_value(cell));
  };
  const int start = static_cast<int>(blockIdx.x - args.shell_blocks) * (count * threads);
  const int first = start + static_cast<int>(threadIdx.x);
  if constexpr (!HasShell && count > 1) {
    if (start + count * threads <= layout.size) {
      vec<decltype(plain_result({})), count> results;
      PLAIT_UNROLL
      for (int k = 0; k < count; ++k) results[k] = plain_result(layout.unravel(first + k * threads));
      PLAIT_UNROLL
      for (int k = 0; k < count; ++k)
        write(args.destination, vec_cast<index_t>(layout.unravel(first + k * threads)), results[k]);
      return;
    }
  }
  PLAIT_NO_UNROLL
  for (int k = 0; k < count && first + k * threads < layout.size; ++k) {
    const cell_index<rank> cell = layout.unravel(first + k * threads);
    if (!HasShell || layout.shell.inner.holds(cell))
      write(args.destination, vec_cast<index_t>(cell), plain_result(cell));
  }
}

template <class Input, class Axis, int Rank>
compact_layout<Rank> compact_layout_of(const Input& input, const halo_rules<Axis, Rank>& halo,
                                       bool is_padded) {
  const dims<Rank> shape = halo.output_shape();
  const auto margin_at = [&](bool is_high) {
    dims<Rank> margin{};
    for (int k = 0; k < Rank; ++k) {
      const Axis& axis = halo.axes[k];
      const bool is_special =
          axis.any(is_high, folds) ||
          (axis.rule(is_high) == edge::constant && !same_fill(axis.value(is_high), halo.axes[0].value()));
      if (holds(axis.rule(is_high)) || (is_special && !is_padded)) margin[k] = halo.before[k];
    }
    return margin;
  };
  const dims<Rank> low = margin_at(false);
  const dims<Rank> high = margin_at(true);
  if (!is_compact(input, halo.before) || std::ranges::min(shape - low - high) <= 0) return {};
  // The ends of rows cost whole sectors a second time. With many fields, that takes longer than finding every cell's images.
  if (low.back() + high.back() > 0 && field_count<value_of<Input>> > tuning::few_fields) return {};
  const cell_index<Rank> outputs = vec_cast<int>(shape);
  return {product(outputs),
          unraveller<int, Rank>(shape),
          vec_cast<int>(field_node<0>(input).strides),
          vec_cast<int>(halo.shift()),
          vec_cast<int>(halo.shape),
          {cell_range<Rank>(outputs), {low, shape - high, outputs}}};
}

template <gpu_space Space, class Destination, class Epilogue, direct_node Stencil>
void run_kernel(Space space, const Destination& destination, const Epilogue& epilogue,
                const Stencil& stencil) {
  constexpr int rank = Stencil::rank;
  constexpr bool is_padded = rule_of<Stencil>::is_padded;
  using in = value_of<input_of<Stencil>>;
  const auto& halo = stencil.op.halo;
  auto writer = make_reader<target<Space>>(destination);
  auto around = make_root_reader<target<Space>>(epilogue);
  auto rule = stencil.op.rule.each_cell.template in<Space>();
  const auto& input = nth<0>(stencil.children);
  auto fields = [&]<int... K>(std::integer_sequence<int, K...>) {
    return pack<leaf_reader<field_t<K, in>, rank, target<Space>>...>{
        {{field_node<K>(input).data, field_node<K>(input).strides}}...};
  }(field_indices<in>{});
  const auto compact = compact_layout_of(input, halo, is_padded);
  const index_t shell_size = compact.size > 0 ? compact.shell.size() : product(stencil.shape);
  const index_t shell_blocks = ceil_div<index_t>(shell_size, tuning::direct_threads);
  launch(space,
         shell_size > 0 ? direct_kernel<value_of<Stencil>, is_padded, true, decltype(writer),
                                        decltype(around), decltype(fields), decltype(rule), axis_of<Stencil>>
                        : direct_kernel<value_of<Stencil>, is_padded, false, decltype(writer),
                                        decltype(around), decltype(fields), decltype(rule), axis_of<Stencil>>,
         shell_blocks +
             ceil_div<index_t>(compact.size, direct_count<decltype(rule), in> * tuning::direct_threads),
         tuning::direct_threads, 0,
         {writer, around, fields, rule, halo, shell_size, shell_blocks,
          unraveller<index_t, rank>(stencil.shape), compact});
}

}  // namespace plait::detail
