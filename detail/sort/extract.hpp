// The cells of a vector that a mask picks. They are counted first, so that the result takes no more memory than it needs.
#pragma once

#include <plait/detail/plan/transfer.hpp>
#include <plait/detail/scan/stage.hpp>
#include <plait/detail/sort/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/sort/extract_cuda.hpp>
#endif

#include <numeric>
#include <vector>

namespace plait::detail {

/// Both are vectors with no stages.
template <gpu_space Space, class Mask, class Cells>
leaf<value_of<Cells>, 1, Space> extract_cells(Space /*space*/, const Mask& mask, const Cells& cells) {
  constexpr index_t warp = tuning::warp_size;
  const index_t warps = ceil_div(mask.shape[0], warp * warp);
  if (warps == 0) return allocate_leaf<value_of<Cells>, Space>(dims<1>{}, lifetime::array);
  runner<Space> executor;
  const auto words = allocate_leaf<std::uint32_t, Space>(dims<1>{warps * warp}, lifetime::temporary);
  const auto counts = allocate_leaf<index_t, Space>(dims<1>{warps}, lifetime::temporary);
  executor.queue(
      nullptr, [&](auto where) { mark_cells(where, mask, words, counts); }, leaves_of(words, counts),
      leaves_of(mask));
  schedule(executor, counts, make_node<index_t>(scan_op<add_fn>{"cumsum", {}, 0}, counts.shape, counts));
  auto result = allocate_leaf<value_of<Cells>, Space>(dims<1>{fetch<Space, false>(counts, {warps - 1})},
                                                      lifetime::array);
  executor.queue(
      nullptr, [&](auto where) { copy_marked(where, cells, words, counts, result.data); }, leaves_of(result),
      leaves_of(cells, words, counts));
  return result;
}

/// On the host, a part is what a thread takes at a time.
template <class Mask, class Cells>
leaf<value_of<Cells>, 1, host> extract_cells(host /*space*/, const Mask& mask, const Cells& cells) {
  const index_t size = mask.shape[0];
  const index_t parts = ceil_div(size, tuning::host_chunk);
  const auto flags = make_reader<target<host>>(mask);
  const auto values = make_reader<target<host>>(cells);
  const auto for_cells_of = [&](index_t k, const auto& visit) {
    const index_t end = lesser((k + 1) * tuning::host_chunk, size);
    for (dims<1> at{k * tuning::host_chunk}; at[0] < end; ++at[0]) visit(read_one(flags, at), at);
  };
  std::vector<index_t> starts(parts + 1);
  parallel_for(parts, size, [&](index_t k) {
    index_t count = 0;
    for_cells_of(k, [&](bool is_picked, const dims<1>& /*at*/) { count += is_picked ? 1 : 0; });
    starts[k] = count;
  });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), index_t{0});
  auto result = allocate_leaf<value_of<Cells>, host>(dims<1>{starts.back()}, lifetime::array);
  // A cell that is not picked is stored too, and then overwritten: a branch would often be mispredicted.
  parallel_for(parts, size, [&](index_t k) {
    index_t next = starts[k];
    for_cells_of(k, [&, end = starts[k + 1]](bool is_picked, const dims<1>& at) {
      if (next < end) result.data[next] = read_one(values, at);
      next += is_picked ? 1 : 0;
    });
  });
  return result;
}

}  // namespace plait::detail
