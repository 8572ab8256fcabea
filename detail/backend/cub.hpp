// What every call of one of CUB's device algorithms needs.
#pragma once

#include <plait/detail/expr/node.hpp>
#include <plait/detail/memory/stream.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

namespace plait::detail {

template <class Reader>
struct read_cell {
  Reader input;
  __host__ __device__ auto operator()(index_t i) const { return read_one(input, dims<1>{i}); }
};

/// An iterator over the cells of a vector, which computes each as it is read.
template <class Vector>
auto cells_of(const Vector& source) {
  return thrust::make_transform_iterator(
      thrust::counting_iterator<index_t>(0),
      read_cell<reader_of<Vector, device>>{make_reader<target<device>>(source)});
}

/// The workspace that `call(storage, bytes)` asks for.
template <class Call>
index_t workspace_bytes(const char* operation, const Call& call) {
  std::size_t bytes = 0;
  // CUB takes any error that is pending for its own, clears it and gives up. Let that be in a call that does no work.
  if (cudaPeekAtLastError() != cudaSuccess) static_cast<void>(call(nullptr, bytes));
  check(call(nullptr, bytes), operation);
  return static_cast<index_t>(bytes);
}

/// Makes that call in earnest.
template <class Call>
void call_cub(const char* operation, void* storage, std::size_t bytes, const Call& call) {
  if (cudaPeekAtLastError() != cudaSuccess) workspace_bytes(operation, call);
  check(call(storage, bytes), operation);
}

}  // namespace plait::detail
