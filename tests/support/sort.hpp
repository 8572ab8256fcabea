// <plait/sort.hpp> in the space under test. The emulator has its kernels, and a plain sort in place of CUB's.
#pragma once

#include <plait/sort.hpp>

#include "differential.hpp"

#ifdef PLAIT_TEST_EMULATED

#include <plait/detail/backend/items_cuda.hpp>
#include <plait/detail/sort/extract_cuda.hpp>
#include <plait/detail/sort/nan_cuda.hpp>
#include <plait/detail/sort/scatter/private_cuda.hpp>
#include <plait/detail/sort/select_cuda.hpp>
#include <plait/detail/sort/tile_cuda.hpp>

namespace plait::detail {

template <class Job>
index_t radix_workspace(emulated /*space*/, const Job& /*job*/) {
  return 0;
}

template <class Key, class Payload, bool Descending>
void run_radix_sort(emulated /*space*/, const radix_job<Key, Payload, Descending>& job, void* /*workspace*/,
                    index_t /*bytes*/) {
  const auto rank_of = [&](index_t k) {
    if constexpr (std::is_unsigned_v<Key>) {
      return job.keys[k] & (~std::uint64_t{0} >> (64 - job.bits));
    } else {
      const auto key = convert<double>(job.keys[k]);
      return std::isnan(key) ? std::pair(std::signbit(key) ? -1 : 1, 0.0) : std::pair(0, key);
    }
  };
  std::vector<index_t> order(job.count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](index_t a, index_t b) {
    return std::pair(rank_of(Descending ? b : a), a) < std::pair(rank_of(Descending ? a : b), b);
  });
  for (index_t k = 0; k < job.count; ++k) {
    job.sorted_keys[k] = job.keys[order[k]];
    if constexpr (!std::is_void_v<Payload>)
      std::memcpy(job.sorted_payload + k, job.payload + order[k], sizeof(Payload));
  }
}

}  // namespace plait::detail

#endif
