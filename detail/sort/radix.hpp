// A radix sort as a step of a plan. Each space that has kernels provides
//   radix_workspace(space, job)                 the bytes that it needs
//   run_radix_sort(space, job, workspace, bytes)
#pragma once

#include <plait/detail/core/types.hpp>
#include <plait/detail/core/vec.hpp>

namespace plait::detail {

/// A stable sort by the lowest `bits` of each key's order. -0 equals 0, and a NaN goes by its sign, beyond that infinity.
/// A payload is only moved, so its type is an unsigned integer, or void.
template <class Key, class Payload, bool Descending>
struct radix_job {
  const Key* keys;
  Key* sorted_keys;
  const Payload* payload;
  Payload* sorted_payload;
  index_t count;
  int bits = 8 * sizeof(Key);
};

/// Keys that were sorted so, room for as many, and room to count the NaNs that came first.
template <class Key>
struct rotation_args {
  Key* keys;
  Key* spare;
  index_t* misplaced;
  index_t count;
};

/// Memory for a job, or for several like it in turn. It has room for the keys. CUB says how much it needs only with a GPU,
/// so explain shows an estimate.
template <class Executor, class Key, class Payload, bool Descending>
auto make_radix_workspace(Executor& executor, const radix_job<Key, Payload, Descending>& job) {
  index_t bytes = job.count * index_t{sizeof(Key)};
  if constexpr (Executor::runs) {
    bytes = greater_of(bytes, radix_workspace(typename Executor::space{}, job));
  } else if constexpr (!std::is_void_v<Payload>) {
    bytes += job.count * index_t{sizeof(Payload)};
  }
  return executor.template temporary<std::uint8_t>(dims<1>{bytes}, "a radix sort's workspace");
}

}  // namespace plait::detail
