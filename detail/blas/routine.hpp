// Libraries have a routine for each type, and each has types of its own for complex numbers.
#pragma once

#include <plait/detail/core/types.hpp>

namespace plait::detail {

/// The one for T, of those for float, double, complex<float> and complex<double>.
template <class T, class... Routines>
auto routine_for(Routines... routines) {
  return cuda::std::get<(complex_number<T> ? 2 : 0) + (real_size<T> == 8 ? 1 : 0)>(
      cuda::std::tuple(routines...));
}

/// Becomes the pointer that a routine takes.
struct untyped {
  const void* address;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(const_cast<void*>(address));
  }
};

}  // namespace plait::detail
