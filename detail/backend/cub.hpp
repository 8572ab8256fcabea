// What every call of one of CUB's device algorithms needs.
#pragma once

#include <plait/detail/expr/node.hpp>
#include <plait/detail/memory/stream.hpp>

namespace plait::detail {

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
