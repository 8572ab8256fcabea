// What a reduction computes, apart from the order in which kernels go about it. A reducer has
//   state                          what it knows of the cells so far
//   start()                        the state of no cells
//   add(state&, cell, position)    one more cell; only a reducer that has `needs_position` is given a true one
//   merge(a, b)                    the state of two sets of cells, in either order
//   finish(state)                  the result
// A reducer that is `in_runs` has a `run` in place of `add`; accumulate.hpp says what that is.
#pragma once

#include <plait/detail/core/shape.hpp>
#include <plait/detail/expr/function.hpp>
#include <plait/detail/expr/logic.hpp>

namespace plait::detail {

/// Integers that wrap are gathered without a sign. At -O3, g++ 12.2 drops a part of the terms from a vectorised loop whose
/// running values are cast to unsigned and back.
template <class Op, class T>
struct fold_state : std::type_identity<T> {};
template <class Op, std::signed_integral T>
  requires std::same_as<Op, add_fn> || std::same_as<Op, multiply_fn>
struct fold_state<Op, T> : std::make_unsigned<T> {};

template <class Op, class T>
struct fold_reducer {
  static constexpr bool is_wide_and_exact = std::integral<T> && sizeof(T) == 8;
  using state = typename fold_state<Op, T>::type;

  PLAIT_INLINE state start() const { return identity_of<Op, state>(); }
  PLAIT_INLINE void add(state& so_far, const T& cell, index_t /*position*/) const {
    so_far = merge(so_far, static_cast<const state&>(cell));  // with a copy, nvcc branches for each extreme
  }
  PLAIT_INLINE state merge(const state& a, const state& b) const { return in_any_order<Op>(a, b); }
  PLAIT_INLINE T finish(const state& all) const { return static_cast<T>(all); }
};

/// The first position of the value that `Before` puts first. NaN comes before everything.
template <class Before, class T>
struct position_reducer {
  static constexpr bool needs_position = true;
  static constexpr bool is_wide_and_exact = true;
  struct state {
    T value;
    index_t position;
  };

  PLAIT_INLINE state start() const { return {identity_of<extreme_fn<Before>, T>(), max_index}; }
  PLAIT_INLINE void add(state& so_far, const T& cell, index_t position) const {
    so_far = merge(so_far, {cell, position});
  }
  PLAIT_INLINE state merge(const state& a, const state& b) const {
    if (hides_nan(a.value) != hides_nan(b.value)) return is_nan(a.value) ? a : b;
    const bool tie = a.value == b.value || (is_nan(a.value) && is_nan(b.value));
    return (tie ? b.position < a.position : Before{}(b.value, a.value) || is_nan(b.value)) ? b : a;
  }
  PLAIT_INLINE index_t finish(const state& all) const { return all.position; }
};

/// A user's operation. It need have no identity, and `init` is used once.
template <class F, class T>
struct user_reducer {
  struct state {
    T value;
    bool present;
  };
  F f;
  T init;

  PLAIT_INLINE state start() const { return {}; }
  PLAIT_INLINE void add(state& so_far, const T& cell, index_t /*position*/) const {
    so_far = merge(so_far, {cell, true});
  }
  PLAIT_INLINE state merge(const state& a, const state& b) const {
    if (!a.present || !b.present) return a.present ? a : b;
    return {convert<T>(f(a.value, b.value)), true};
  }
  PLAIT_INLINE T finish(const state& all) const { return merge({init, true}, all).value; }
};

/// The reducer as a kernel holds it.
template <class Space, class Reducer>
Reducer reducer_in(const Reducer& reducer) {
  return reducer;
}

template <class Space, class F, class T>
user_reducer<function_in<Space, F>, T> reducer_in(const user_reducer<F, T>& reducer) {
  return {{reducer.f}, reducer.init};
}

/// The second pass of a reduction, whose cells are the states that the first left.
template <class Reducer>
struct merging_reducer : Reducer {
  static constexpr bool in_runs = false;
  using state = typename Reducer::state;
  PLAIT_INLINE void add(state& so_far, const state& cell, index_t /*position*/) const {
    so_far = this->merge(so_far, cell);
  }
};

}  // namespace plait::detail
