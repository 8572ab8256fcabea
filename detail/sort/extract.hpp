// The cells of a vector that a mask picks. They are counted first, so that the result is all the memory that it takes.
#pragma once

#include <plait/detail/plan/transfer.hpp>
#include <plait/detail/reduce/stage.hpp>
#include <plait/detail/sort/tuning.hpp>

#ifdef __CUDACC__
#include <plait/detail/sort/cub.hpp>
#endif

#include <numeric>
#include <vector>

namespace plait::detail {

/// Room for all that the parts of a mask pick. Their counts, and a last 0, become the places where they start.
template <class T, class Space>
leaf<T, 1, Space> allocate_for(std::vector<index_t>& counts) {
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), index_t{0});
  return allocate_leaf<T, Space>(dims<1>{counts.back()}, lifetime::array);
}

/// Both are vectors with no stages. They go in parts as large as CUB takes.
template <std::same_as<device> Space, class Mask, class Cells>
auto extract_cells(Space /*space*/, const Mask& mask, const Cells& cells) {
  constexpr index_t most = index_t{1} << 30;
  const index_t parts = ceil_div(mask.shape[0], most);
  const auto part = [&](const auto& all, index_t k) {
    return remap(all, range_map(all.shape, 0, k * most, lesser(most, all.shape[0] - k * most)));
  };
  std::vector<index_t> starts(parts + 1);
  for (index_t k = 0; k < parts; ++k) {
    const reduce_op<fold_reducer<add_fn, int>, 1> count{"count_nonzero", {}, {0}};
    starts[k] = fetch<Space, false>(make_node<int>(count, dims<0>{}, converted<int>(part(mask, k))), {});
  }
  auto result = allocate_for<value_of<Cells>, Space>(starts);
  const auto copy = [&](Space /*space*/) {
    for (index_t k = 0; k < parts && starts[k] < starts.back(); ++k)
      copy_flagged(part(mask, k), part(cells, k), result.data + starts[k]);
  };
  runner<Space>{}.queue(nullptr, copy, leaves_of(result), leaves_of(mask, cells));
  return result;
}

/// On the host, a part is what a thread takes at a time.
template <class Space, class Mask, class Cells>
auto extract_cells(Space /*space*/, const Mask& mask, const Cells& cells) {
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
  auto result = allocate_for<value_of<Cells>, Space>(starts);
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
