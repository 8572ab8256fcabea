// <plait/linalg.hpp> for the space under test. The emulator runs plait's own kernels, and leaves the rest to the CPU's BLAS.
#pragma once

#include <plait/linalg.hpp>

#include "testing.hpp"

#ifdef PLAIT_TEST_EMULATED
#include <plait/detail/backend/items_cuda.hpp>
#include <plait/detail/kron/apply/cuda.hpp>
#include <plait/detail/kron/apply/registers_cuda.hpp>

namespace plait::detail {

template <class T>
void run_blas(emulated /*space*/, const gemm<T>& job) {
  run_blas(host{}, job);
}

}  // namespace plait::detail
#endif
