// Assignments as named ranges in Nsight, for programs that define PLAIT_NVTX.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include <plait/detail/plan/notation.hpp>

namespace plait::detail {

/// Lasts while an assignment queues its kernels. Its name is the assignment, as explain writes it.
class nvtx_range {
 public:
  template <class Destination, class Source>
  nvtx_range(const Destination& destination, const Source& source) {
    notation<typename Destination::space> name;
    const std::string value = name(source);
    nvtxRangePushA(join(name(destination), " = ", value, ", shape ", destination.shape).c_str());
  }

  nvtx_range(const nvtx_range&) = delete;
  nvtx_range& operator=(const nvtx_range&) = delete;
  ~nvtx_range() { nvtxRangePop(); }
};

}  // namespace plait::detail
