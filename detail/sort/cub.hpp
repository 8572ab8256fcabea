// Radix sorts, by CUB.
#pragma once

#include <plait/detail/backend/cub.hpp>
#include <plait/detail/sort/radix.hpp>

#include <cub/device/device_radix_sort.cuh>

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

}  // namespace plait::detail
