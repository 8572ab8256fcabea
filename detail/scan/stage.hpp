// How a scan is scheduled: one pass along contiguous rows on a GPU, and otherwise by chunks and their totals.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/plan/assign.hpp>
#include <plait/detail/scan/host.hpp>
#include <plait/detail/scan/layout.hpp>

#include <cub/version.cuh>

#ifdef __CUDACC__
#include <plait/detail/scan/cub.hpp>
#include <plait/detail/scan/cuda.hpp>
#endif

namespace plait::detail {

template <class Executor, class Destination, class Epilogue, class Scan>
void scan_along_rows(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Scan& scan) {
  const index_t length = scan.shape.back();
  const dims<1> words{product(scan.shape) / length * scan_layout<value_of<Scan>>(length).words_per_row};
  const auto tile_states =
      evaluate_to_temporary(executor, make_constant(std::uint64_t{0}, words), "the totals of a scan's tiles");
  const row_scan<decltype(scan.op.f), input_of<Scan>, Destination, Epilogue> job{
      scan.op.f, nth<0>(scan.children), destination, epilogue, tile_states.data};
  executor.step("along rows", [&](auto space) { run_scan(space, job); }, destination, epilogue, scan);
}

/// Before version 2.8, CUB's scan counts in an int.
template <class Space, class T>
inline constexpr bool scans_by_cub = std::same_as<Space, device> && std::integral<T> && CUB_VERSION >= 200800;

/// CUB keeps 16 bytes for each tile of some thousand cells. The bound needs no GPU, and CUB checks it.
template <class Executor, class Destination, class Epilogue, class Scan>
void scan_exactly(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                  const Scan& scan) {
  const dims<1> words{scan.shape[0] / 128 + 256};
  const auto tile_states = executor.template temporary<std::uint64_t>(words, "the totals of a scan's tiles");
  const row_scan<decltype(scan.op.f), input_of<Scan>, Destination, Epilogue> job{
      scan.op.f, nth<0>(scan.children), destination, epilogue, tile_states.data};
  // The one call to CUB launches two kernels. The first clears the totals, and is a step only for explain.
  executor.step("by CUB", [](device /*space*/) {}, tile_states, make_constant(std::uint64_t{0}, words));
  executor.step(
      "by CUB", [&](auto space) { run_exact_scan(space, job, words[0] * sizeof(std::uint64_t)); },
      destination, epilogue, scan);
}

/// Each level of totals is far shorter than the last, so the rounding error grows with the length's logarithm.
template <class Executor, class Destination, class Epilogue, class Scan>
void scan_down_columns(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                       const Scan& scan, bool in_packets) {
  using T = value_of<Scan>;
  const index_t length = scan.shape[0];
  const index_t usual = gpu_space<typename Executor::space> ? tuning::scan_chunk : 256;
  const index_t chunk = length <= 2 * usual ? length : usual;
  auto shape = scan.shape;
  shape[0] = chunk < length ? ceil_div(length, chunk) : 0;
  const auto totals = executor.template temporary<T>(shape, "the totals of a scan's chunks");
  column_scan<decltype(scan.op.f), input_of<Scan>, Destination, Epilogue,
              std::remove_const_t<decltype(totals)>>
      job{scan.op.f, nth<0>(scan.children), destination, epilogue, totals, chunk, in_packets, true};
  const auto run = [&](auto space) { run_scan(space, job); };
  if (chunk < length) {
    executor.step("totals of chunks", run, totals, placeholder_for(scan), scan);
    const auto of_totals = make_node<T>(scan.op, shape, totals);
    scan_down_columns(executor, totals, placeholder_for(of_totals), of_totals, true);
  }
  job.totals_only = false;
  executor.step("in chunks", run, destination, epilogue, scan);
}

template <class Executor, class Destination, class Epilogue, class Input, class F>
void scan_directly(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                   const Input& input, const scan_op<F>& op) {
  constexpr int rank = Input::rank;
  constexpr bool on_gpu = gpu_space<typename Executor::space>;
  const auto scan_of = [&](const auto& cells) { return make_node<value_of<Input>>(op, cells.shape, cells); };
  if constexpr (rank == 1 && scans_by_cub<typename Executor::space, value_of<Input>>) {
    scan_exactly(executor, destination, epilogue, scan_of(input));
  } else if constexpr (rank == 1 && on_gpu) {
    scan_along_rows(executor, destination, epilogue, scan_of(input));
  } else if constexpr (rank == 1) {
    scan_down_columns(executor, destination, epilogue, scan_of(input), false);
  } else {
    const dims<rank> pitches = pitches_of(input);
    const auto others =
        merge_in_order(input.shape, by_pitch(other_axes<rank>(vec<int, 1>{op.scanned}), pitches), input,
                       destination, epilogue);
    axis_map<1, rank> along;
    along.walk(0, op.scanned, input.shape[op.scanned]);
    const bool is_tiny = !on_gpu && along.shape[0] < 4;  // too short to pay for the start of a walk
    const bool in_packets = others.shape.back() > 1 &&
                            (is_tiny || inner_product(others.steps.back(), pitches) < pitches[op.scanned]);
    if constexpr (on_gpu) {
      if (!in_packets) {
        const auto map = side_by_side(others, along);
        return scan_along_rows(executor, remap(destination, map), remap(epilogue, map),
                               scan_of(remap(input, map)));
      }
    }
    const auto map = side_by_side(along, others);
    scan_down_columns(executor, remap(destination, map), remap(epilogue, map), scan_of(remap(input, map)),
                      in_packets);
  }
}

/// A line is needed from its start.
template <scan_node Scan>
auto narrowed(const Scan& scan, lattice<Scan::rank>& cells) {
  cells.widen(scan.op.scanned, 0, cells.last(scan.op.scanned) + 1);
  return rebuild(scan, cells.count, [&](const auto& input) { return remap<true>(input, cells.as_map()); });
}

/// Each cell is read by the thread that then writes it, so `x = cumsum(x)` runs in place.
template <class Executor, class Destination, class Epilogue, scan_node Scan>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const Scan& scan) {
  const auto& input = nth<0>(scan.children);
  write_apart_if(conflicts(destination, epilogue, input), executor, destination,
                 [&](const auto& to) { scan_directly(executor, to, epilogue, input, scan.op); });
}

}  // namespace plait::detail
