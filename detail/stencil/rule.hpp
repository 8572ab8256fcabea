// A user's function, and how it takes each field: as a window of the stencil's radii, a smaller one, or a plain value.
#pragma once

#include <plait/detail/backend/planes.hpp>
#include <plait/detail/expr/function.hpp>
#include <plait/detail/stencil/window.hpp>

#include <functional>

namespace plait::detail {

/// A field that is taken as the value of the window's centre.
template <class T>
struct argument {
  template <int Rank>
  PLAIT_INLINE static constexpr vec<int, Rank> radius() {
    return {};
  }

  template <int Rank>
  PLAIT_INLINE static T make(const window_cells<T, Rank>& cells, const dims<Rank>& /*index*/,
                             index_t /*step*/) {
    return *cells.centre;
  }
};

template <class T, int... Radius>
struct argument<window<T, Radius...>> {
  template <int Rank>
  PLAIT_INLINE static constexpr vec<int, Rank> radius() {
    return {Radius...};
  }

  template <int Rank>
  PLAIT_INLINE static window<T, Radius...> make(const window_cells<T, Rank>& cells, const dims<Rank>& index,
                                                index_t step) {
    return {cells, index, step};
  }
};

/// What a function is called with, one type for each field.
template <class... Arguments>
struct argument_list {
  template <class F>
  using result = std::invoke_result<const F&, const Arguments&...>;

  template <int Rank>
  PLAIT_INLINE static constexpr vec<int, Rank> radius_of(int field) {
    return vec<vec<int, Rank>, sizeof...(Arguments)>{argument<Arguments>::template radius<Rank>()...}[field];
  }

  template <class F, int Rank, class... Cells>
  PLAIT_INLINE static auto call(const F& f, const dims<Rank>& index, index_t step, const Cells&... cells) {
    return f(argument<Arguments>::make(cells, index, step)...);
  }
};

/// The argument for a parameter of this type, where `Full` is the field's whole window. A window that is no part of that
/// gets the whole, which it will refuse.
template <class Parameter, class Full>
struct argument_for {
  using type = typename Full::value_type;
};
template <class U, int... Own, class T, int... Radius>
struct argument_for<window<U, Own...>, window<T, Radius...>> {
  static constexpr bool is_part = [] {
    if constexpr (sizeof...(Own) == sizeof...(Radius))
      return std::same_as<U, T> && ((Own >= 0 && Own <= Radius) && ...);
    return false;
  }();
  using type = std::conditional_t<is_part, window<T, Own...>, window<T, Radius...>>;
};

template <class... Full, class Result, class... Parameters>
  requires(sizeof...(Full) == sizeof...(Parameters))
argument_list<typename argument_for<std::remove_cvref_t<Parameters>, Full>::type...> arguments_for(
    argument_list<Full...>, std::function<Result(Parameters...)>);

/// A function that accepts whole windows gets those. Any other gets what its one signature asks for.
template <class F, class... Full>
consteval auto choose_arguments() {
  if constexpr (std::is_invocable_v<const F&, const Full&...>) {
    return argument_list<Full...>{};
  } else if constexpr (requires(F f) { arguments_for(argument_list<Full...>{}, std::function(f)); }) {
    return decltype(arguments_for(argument_list<Full...>{}, std::function(std::declval<F>()))){};
  } else {
    return argument_list<Full...>{};
  }
}

template <class F, class T, int... Radius>
struct window_arguments {
  using type = decltype(choose_arguments<F, window<T, Radius...>>());
};
template <class F, class... Ts, int... Radius>
struct window_arguments<F, cuda::std::tuple<Ts...>, Radius...> {
  using type = decltype(choose_arguments<F, window<Ts, Radius...>...>());
};

/// Whether a function's one signature has a window that reaches further than the stencil.
template <class Parameter, int... Radius>
inline constexpr bool is_larger_window = false;
template <class T, int... Own, int... Radius>
  requires(sizeof...(Own) == sizeof...(Radius))
inline constexpr bool is_larger_window<window<T, Own...>, Radius...> = ((Own > Radius) || ...);

template <int... Radius, class Result, class... Parameters>
std::bool_constant<(is_larger_window<std::remove_cvref_t<Parameters>, Radius...> || ...)> has_larger_window(
    std::function<Result(Parameters...)>);

template <class F, int... Radius>
concept reaches_too_far = decltype(has_larger_window<Radius...>(std::function(std::declval<F>())))::value;

/// A user's function. `Radius...` is the stencil's, and no field's is larger.
template <class F, class Arguments, int... Radius>
struct window_rule {
  static constexpr int rank = sizeof...(Radius);
  F f;
  index_t step = 0;
  dims<rank> first{};  // the index that the function is told for the input's first cell

  PLAIT_INLINE static constexpr vec<int, rank> radius() { return {Radius...}; }
  PLAIT_INLINE static constexpr vec<int, rank> radius_of(int field) {
    return Arguments::template radius_of<rank>(field);
  }

  /// The function's value at the input's cell `at`, from the cells of each field around that.
  template <class... Cells>
  PLAIT_INLINE auto operator()(const dims<rank>& at, const Cells&... cells) const {
    return Arguments::call(f, first + at, step, cells...);
  }

  template <class Space>
  [[nodiscard]] window_rule<function_in<Space, F>, Arguments, Radius...> in() const {
    return {{f}, step, first};
  }
};

template <class Rule, class Pointers, int Rank, int... K>
PLAIT_INLINE auto apply_at(const Rule& rule, const Pointers& fields, index_t offset,
                           const dims<Rank>& strides, const dims<Rank>& at,
                           std::integer_sequence<int, K...> /*fields*/) {
  return rule(at, window_cells<std::remove_pointer_t<field_t<K, Pointers>>, Rank>{field<K>(fields) + offset,
                                                                                  strides}...);
}

/// A rule's value at the cell that lies `offset` elements past `fields`, which share a layout.
template <class Rule, class Pointers, int Rank>
PLAIT_INLINE auto apply_at(const Rule& rule, const Pointers& fields, index_t offset,
                           const dims<Rank>& strides, const dims<Rank>& at) {
  return apply_at(rule, fields, offset, strides, at, field_indices<Pointers>{});
}

}  // namespace plait::detail
