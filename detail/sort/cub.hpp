// Radix sorts and the selection of flagged cells, by CUB.
#pragma once

#include <plait/detail/backend/cub.hpp>
#include <plait/detail/sort/radix.hpp>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

namespace plait::detail {

template <class Key, class Payload, bool Descending>
auto radix_call(const radix_job<Key, Payload, Descending>& job) {
  return [&job](void* storage, std::size_t& bytes) {
    using cub::DeviceRadixSort;
    if constexpr (std::is_void_v<Payload> && Descending) {
      return DeviceRadixSort::SortKeysDescending(storage, bytes, job.keys, job.sorted_keys, job.count, 0,
                                                 job.bits, queue());
    } else if constexpr (std::is_void_v<Payload>) {
      return DeviceRadixSort::SortKeys(storage, bytes, job.keys, job.sorted_keys, job.count, 0, job.bits,
                                       queue());
    } else if constexpr (Descending) {
      return DeviceRadixSort::SortPairsDescending(storage, bytes, job.keys, job.sorted_keys, job.payload,
                                                  job.sorted_payload, job.count, 0, job.bits, queue());
    } else {
      return DeviceRadixSort::SortPairs(storage, bytes, job.keys, job.sorted_keys, job.payload,
                                        job.sorted_payload, job.count, 0, job.bits, queue());
    }
  };
}

template <class Job>
index_t radix_workspace(device /*space*/, const Job& job) {
  return workspace_bytes("sort", radix_call(job));
}

template <class Job>
void run_radix_sort(device /*space*/, const Job& job, void* workspace, index_t bytes) {
  call_cub("sort", workspace, static_cast<std::size_t>(bytes), radix_call(job));
}

/// Copies the cells of a vector that the flags pick. Before version 2.7, CUB counts them in an int.
template <class Flags, class Cells>
void copy_flagged(const Flags& flags, const Cells& cells, value_of<Cells>* out) {
  const auto found = allocate_leaf<index_t, device>(dims<0>{}, lifetime::temporary);
  const auto call = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(storage, bytes, cells_of(cells), cells_of(flags), out, found.data,
                                      static_cast<int>(cells.shape[0]), queue());
  };
  const auto workspace =
      allocate_leaf<std::uint8_t, device>(dims<1>{workspace_bytes("extract", call)}, lifetime::temporary);
  call_cub("extract", workspace.data, static_cast<std::size_t>(workspace.shape[0]), call);
}

}  // namespace plait::detail
