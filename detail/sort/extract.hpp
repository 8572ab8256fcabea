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

/// Both are vectors with no stages. They go in parts: for a thread each, or as large as CUB takes.
template <class Space, class Mask, class Cells>
leaf<value_of<Cells>, 1, Space> extract_cells(const Mask& mask, const Cells& cells) {
  constexpr bool by_cub = std::same_as<Space, device>;
  constexpr index_t most = by_cub ? index_t{1} << 30 : tuning::host_chunk;
  const index_t size = mask.shape[0];
  const index_t parts = ceil_div(size, most);
  std::vector<index_t> starts(parts + 1);
  const auto make_result = [&] {
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), index_t{0});
    return allocate_leaf<value_of<Cells>, Space>(dims<1>{starts.back()}, lifetime::array);
  };

  if constexpr (by_cub) {
    const auto part = [&](const auto& all, index_t k) {
      return remap(all, box_map<1>({k * most}, {lesser(most, size - k * most)}));
    };
    for (index_t k = 0; k < parts; ++k) {
      const reduce_op<fold_reducer<add_fn, int>, 1> count{"count_nonzero", {}, {0}};
      starts[k] = fetch<Space, false>(make_node<int>(count, dims<0>{}, converted<int>(part(mask, k))), {});
    }
    const auto result = make_result();
    runner<Space>{}.queue(
        nullptr,
        [&](Space /*space*/) {
          for (index_t k = 0; k < parts && starts[k] < starts.back(); ++k)
            copy_flagged(part(mask, k), part(cells, k), result.data + starts[k]);
        },
        leaves_of(result), leaves_of(mask, cells));
    return result;
  } else {
    const auto flags = make_reader<target<host>>(mask);
    const auto values = make_reader<target<host>>(cells);
    const auto for_cells_of = [&](index_t k, const auto& visit) {
      for (dims<1> at{k * most}; at[0] < lesser((k + 1) * most, size); ++at[0])
        visit(read_one(flags, at), at);
    };
    parallel_for(parts, size, [&](index_t k) {
      index_t count = 0;
      for_cells_of(k, [&](bool is_picked, const dims<1>& /*at*/) { count += is_picked ? 1 : 0; });
      starts[k] = count;
    });
    const auto result = make_result();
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
}

}  // namespace plait::detail
