// What the GPU's routines for batches take: pointers, scratch memory, and a limited number of matrices.
#pragma once

#include <plait/detail/blas/cuda.hpp>
#include <plait/detail/expr/leaf.hpp>
#include <plait/detail/solve/job.hpp>

namespace plait::detail {

template <class T>
struct fill_pointers {
  const void** pointers;
  const T* first;
  index_t stride;

  PLAIT_INLINE void operator()(index_t k) const { pointers[k] = first + k * stride; }
};

template <class T>
untyped point_to(const void** pointers, const T* first, index_t stride, index_t count) {
  run_items(device{}, count, 1, fill_pointers<T>{pointers, first, stride});
  return untyped{static_cast<const void*>(pointers)};
}

/// Calls `call(first, count)` for parts of a batch.
template <class Call>
void for_each_part(index_t count, const Call& call, index_t most = tuning::batch_part) {
  for (index_t first = 0; first < count; first += most)
    call(first, static_cast<int>(lesser(count - first, most)));
}

template <class T>
leaf<T, 1, device> scratch_of(index_t count) {
  return allocate_leaf<T, device>(dims<1>{count}, lifetime::temporary);
}

/// A flag for each matrix, which a kernel is to set.
inline leaf<int, 1, device> cleared_flags(const char* name, index_t count) {
  auto flags = scratch_of<int>(count);
  check(cudaMemsetAsync(flags.data, 0, count * sizeof(int), queue()), name);
  return flags;
}

}  // namespace plait::detail
