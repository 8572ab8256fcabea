// A function as a reader holds it.
#pragma once

#include <plait/detail/core/space.hpp>

namespace plait::detail {

/// Host space takes any callable, but readers are compiled for both sides. This call is the one place where
/// nvcc is told not to mind, and the device never reaches it.
template <class F>
struct host_function {
  // The node outlives the evaluation. A plain copy is only easier on the optimiser.
  std::conditional_t<std::is_trivially_copyable_v<F>, F, const F&> f;

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <class... Args>
  PLAIT_INLINE auto operator()(const Args&... args) const {
    return f(args...);
  }
};

/// In its host pass, nvcc gives a device lambda a type that lists what it captures.
template <class F>
inline constexpr bool captures_scalar = false;
#ifdef __NVCC__
template <class T>
concept owned_scalar = T::rank == 0 && requires { T::uninitialized().view(); };

template <template <bool, bool, bool, class, class, class...> class Closure, bool A, bool B, bool C,
          class Tag, class Signature, class... Captured>
inline constexpr bool captures_scalar<Closure<A, B, C, Tag, Signature, Captured...>> =
    (owned_scalar<Captured> || ...);
#endif

// nvcc only warns when a kernel calls a host function, and then drops the call.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif
template <class F>
struct device_function {
  static_assert(!captures_scalar<F>,
                "plait: a function of elements cannot use a scalar<T> that it captures; pass that as an "
                "operand, or capture s.view() and read s()");
  F f;

  template <class... Args>
  PLAIT_INLINE auto operator()(const Args&... args) const {
    return f(args...);  // an error here means that the function needs PLAIT_FN
  }
};
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

template <class Space, class F>
using function_in = std::conditional_t<gpu_space<Space>, device_function<F>, host_function<F>>;

template <class F, class... Args>
using result_of = std::remove_cvref_t<std::invoke_result_t<const F&, const Args&...>>;

}  // namespace plait::detail
