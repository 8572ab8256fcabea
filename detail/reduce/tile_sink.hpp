// A reduction of the cells that a pipeline gives. Each tile leaves a state, or one for each of its rows or columns, and a
// second kernel merges those.
#pragma once

#include <plait/detail/expr/merge_axes.hpp>
#include <plait/detail/plan/tiled.hpp>
#include <plait/detail/reduce/tuning.hpp>
#include <plait/detail/reduce/worker.hpp>

namespace plait::detail {

template <class Space, class Reducer, int Rank, bool IsWhole>
struct tile_reducer {
  static_assert(IsWhole || Rank == 2);
  using state = typename Reducer::state;
  using cell = vec<int, Rank>;
  static constexpr int batch = gpu_space<Space> ? tuning::reduce_batch : 1;

  Reducer reducer;
  state* states;  // (kept, chunks)
  index_t chunks;
  int axis;
  dims<Rank> position_strides;

  template <class Source>
  PLAIT_INLINE void operator()(const Source& source) const {
    const auto& tile = source.tile;
    constexpr int width =
        gpu_space<Space> ? std::remove_cvref_t<decltype(tile)>::width : host_lanes<lane_state<Reducer>>;
    const int rows = product(part_of<0, Rank - 1>(source.extents));
    if constexpr (IsWhole && gpu_space<Space>) {
      state all = along_rows<width>(source, 0, rows, tile.member(), tile.size());
      all = merge_block(Space{}, reducer, all, tile.size());
      if (tile.member() == 0) states[tile.number] = all;
    } else if constexpr (IsWhole) {
      state all = reducer.start();
      for (int row = 0; row < rows; ++row) all = reducer.merge(all, along_rows<width>(source, row, 1, 0, 1));
      states[tile.number] = all;
    } else if (axis == 1) {
      // A warp takes several rows at a time, so that its threads have a few packets each before they merge.
      constexpr int team = gpu_space<Space> ? 8 : 1;
      const index_t chunk = tile.number % chunks;
      for (int first = 0; first < rows; first += tile.size() / team) {
        const int row = first + tile.member() / team;
        const bool exists = row < rows;
        state all = along_rows<width>(source, row, exists ? 1 : 0, tile.member() % team, team);
        if constexpr (gpu_space<Space>) all = merge_block(Space{}, reducer, all, team);
        if (exists && tile.member() % team == 0) states[(source.origin[0] + row) * chunks + chunk] = all;
      }
    } else {
      constexpr int lanes = gpu_space<Space> ? 1 : width;
      const int whole = source.extents[1] / lanes * lanes;
      for (int column = tile.member() * lanes; column < whole; column += tile.size() * lanes)
        down_columns<lanes>(source, column);
      for (int column = whole; lanes > 1 && column < source.extents[1]; ++column)
        down_columns<1>(source, column);
    }
  }

  /// `total`, and the first `count` of the cells from `at` down. A thread of a streamed tile has such a column in each plane.
  template <class T, int Rows>
  [[nodiscard]] PLAIT_INLINE state with_column(const state& total, const vec<packet<T, 1>, Rows>& cells,
                                               int count, const dims<Rank>& at) const {
    const auto run = reduce_run<1>(reducer, [&](auto& lanes) {
      PLAIT_UNROLL
      for (int k = 0; k < Rows; ++k) {
        if (k < count)
          add_cells(reducer, lanes, cells[k], inner_product(at, position_strides) + k * position_strides[1],
                    0);
      }
    });
    return reducer.merge(total, run[0]);
  }

  /// Leaves one state for the warp of the `thread` with this number in the grid. The whole warp must call this.
  PLAIT_INLINE void end_warp(const state& total, index_t thread) const {
    const state all = merge_block(Space{}, reducer, total, tuning::warp_size);
    if (thread % tuning::warp_size == 0) states[thread / tuning::warp_size] = all;
  }

 private:
  /// A member's share of some rows of one plane.
  template <int Width, class Source>
  PLAIT_INLINE state along_rows(const Source& source, int first_row, int rows, int member, int team) const {
    const int plane = Rank > 2 ? first_row / source.extents[Rank / 2] : 0;
    if constexpr (Rank > 2) first_row -= plane * source.extents[1];
    const auto part = [&]<int Lanes>(std::integral_constant<int, Lanes>, int first, int count) {
      return gather<Lanes, 1>(source, member, rows * count, team, [=](int number) {
        cell at{plane};
        const int row = Rank > 1 && IsWhole && gpu_space<Space>
                            ? static_cast<int>(static_cast<unsigned>(number) / count)
                            : 0;
        at[greater_of(Rank - 2, 0)] = first_row + row;
        at.back() = first + (number - row * count) * Lanes;
        return at;
      })[0];
    };
    const int left = source.extents.back() % Width;
    const state most = part(std::integral_constant<int, Width>{}, 0, source.extents.back() / Width);
    return left == 0 ? most
                     : reducer.merge(
                           most, part(std::integral_constant<int, 1>{}, source.extents.back() - left, left));
  }

  template <int Width, class Source>
  PLAIT_INLINE void down_columns(const Source& source, int column) const {
    const auto all =
        gather<Width, Width>(source, 0, source.extents[0], 1, [=](int row) { return cell{row, column}; });
    const index_t chunk = source.tile.layout.tiles.number_of(source.tile.number)[0];
    store_strided(states + (source.origin[1] + column) * chunks + chunk, chunks, all);
  }

  template <int Width, int Outputs, class Source, class CellOf>
  PLAIT_INLINE auto gather(const Source& source, int first, int last, int step, const CellOf& cell_of) const {
    return accumulate<Width, Outputs, batch>(
        reducer, first, last, step, [&](int number) { return source.template start<Width>(cell_of(number)); },
        [&](auto& run, int number, const auto& loaded) {
          add_cells(reducer, run, source.template finish<Width>(loaded),
                    inner_product(source.origin + cell_of(number), position_strides),
                    position_strides.back());
        });
  }
};

/// Of three axes, tiles reduce all or none.
template <class Reduce>
concept reduces_tiles = tiled_stages<input_of<Reduce>> > 0 &&
                        (input_of<Reduce>::rank <= 2 || input_of<Reduce>::rank == Reduce::op_type::reduced);

template <class Executor, class Reduce>
struct tile_sink {
  using space = typename Executor::space;
  using reducer = decltype(reducer_in<space>(std::declval<Reduce>().op.reducer));
  using state = typename reducer::state;
  static constexpr int scratch_bytes = tuning::warp_size * sizeof(state);

  static constexpr int rank = input_of<Reduce>::rank;
  static constexpr int kept = rank - Reduce::op_type::reduced;

  Executor& executor;
  const Reduce& reduce;
  leaf<state, kept + 1, space> states{};

  /// There are so many tiles along each axis.
  leaf<state, kept + 1, space> start(const dims<rank>& tiles) {
    auto shape = splat<kept + 1>(product(reduce.shape));
    shape.back() = kept == 0 ? product(tiles) : tiles[reduce.op.axes[0]];
    return states = executor.template temporary<state>(shape, "a reduction's partial results");
  }

  [[nodiscard]] tile_reducer<space, reducer, rank, kept == 0> reader() const {
    return {reducer_in<space>(reduce.op.reducer), states.data, states.shape.back(), reduce.op.axes[0],
            strides_in_order(nth<0>(reduce.children).shape, reduce.op.axes)};
  }

  template <class Input>
  [[nodiscard]] auto shown(const Input& input) const {
    return make_node<value_of<Reduce>>(reduce.op, reduce.shape, input);
  }
};

}  // namespace plait::detail
