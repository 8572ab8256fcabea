// Nodes whose values are a function of their index.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/function.hpp>
#include <plait/detail/expr/node.hpp>

namespace plait::detail {

template <class F, class Axes>
struct generate_reader;

template <class F, int... Axis>
struct generate_reader<F, std::integer_sequence<int, Axis...>> {
  F f;

  template <int Width, class Index>
  PLAIT_INLINE auto read(Index at) const {
    packet<decltype(f(index_t{at[Axis]}...)), Width> values;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane, ++at.back()) values[lane] = f(index_t{at[Axis]}...);
    return values;
  }
};

template <class F>
struct generate_op {
  static constexpr node_role role = node_role::indexed;
  const char* name;
  F f;

  template <class Target, int Rank>
  auto reader(const dims<Rank>& /*shape*/) const {
    return generate_reader<function_in<typename Target::space, F>, std::make_integer_sequence<int, Rank>>{
        {f}};
  }
};

/// What `F` returns for `Rank` indices.
template <class F, int Rank, class... Indices>
struct generated : generated<F, Rank - 1, const index_t&, Indices...> {};
template <class F, class... Indices>
struct generated<F, 0, Indices...> : std::invoke_result<const F&, Indices...> {};

template <class F, int Rank>
auto make_generator(const char* name, F f, const dims<Rank>& shape) {
  static_assert(
      requires { typename generated<F, Rank>::type; },
      "plait: generate's function must take one integer index for each extent");
  return make_node<std::remove_cvref_t<typename generated<F, Rank>::type>>(generate_op<F>{name, std::move(f)},
                                                                           shape);
}

template <class T>
struct iota_fn {
  PLAIT_INLINE T operator()(index_t i) const { return convert<T>(i); }
};

template <class T>
struct eye_fn {
  PLAIT_INLINE T operator()(index_t row, index_t column) const { return convert<T>(row == column); }
};

/// 1 where column - row lies in [lowest, highest], and 0 elsewhere.
template <class T>
struct band_fn {
  index_t lowest;
  index_t highest;

  PLAIT_INLINE T operator()(index_t row, index_t column) const {
    return convert<T>(column - row >= lowest && column - row <= highest);
  }
};

/// `Wide` is an integer that wraps, or double.
template <class T, class Wide>
struct arange_fn {
  Wide first;
  Wide step;

  PLAIT_INLINE T operator()(index_t i) const {
    return convert<T>(plus_fn{}(first, multiply_fn{}(static_cast<Wide>(i), step)));
  }
};

template <class T>
using range_bound = std::conditional_t<std::integral<T>, any_index, double>;

template <std::integral T>
auto make_arange(any_index start, any_index stop, any_index step) {
  if (step.value == 0) fail<value_error>("arange", "the step is 0");
  const bool rises = step.value > 0;
  const auto distance = [](index_t from, index_t to) {
    return from < to ? static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from) : 0;
  };
  const auto count = rises ? ceil_div(distance(start.value, stop.value), distance(0, step.value))
                           : ceil_div(distance(stop.value, start.value), distance(step.value, 0));
  const auto shape = make_shape("arange", count);
  if (count > 0) {
    convert_scalar<T>("arange", start.value);
    convert_scalar<T>("arange", arange_fn<index_t, index_t>{start.value, step.value}(shape[0] - 1));
  }
  return make_generator("arange", arange_fn<T, index_t>{start.value, step.value}, shape);
}

/// As in NumPy, the step is the distance between the first two values, once those are rounded.
template <class T>
auto make_arange(double start, double stop, double step) {
  const double count = std::ceil((stop - start) / step);
  if (step == 0 || !is_finite(count) || count >= 0x1p63)
    fail<value_error>("arange", "there is no range from ", start, " to ", stop, " by ", step);
  const dims<1> shape{
      static_cast<index_t>(greater_of(count, start != stop && (start < stop) == (step > 0) ? 1.0 : 0.0))};
  return make_generator("arange", arange_fn<T, double>{start, shape[0] > 1 ? (start + step) - start : 0},
                        shape);
}

/// NumPy's formula: in double, with the last value exact and integers rounded down.
template <class T>
struct linspace_fn {
  double first;  // in units, like the step
  double step;
  double unit;
  double last;
  index_t last_index;

  PLAIT_INLINE T operator()(index_t i) const {
    const double value =
        i == last_index ? last : rounded_product(rounded_product(static_cast<double>(i), step) + first, unit);
    return convert<T>(integer<T> ? cuda::std::floor(value) : value);
  }
};

/// The unit is 1, unless the distance between the ends would overflow or the step vanish.
template <class T>
linspace_fn<T> make_linspace(double first, double last, index_t count) {
  if (count < 2) return {first, 0, 1, last, -1};
  const auto gaps = static_cast<double>(count - 1);
  const double distance = last - first;
  const double unit = is_infinite(distance) ? 2 : distance != 0 && distance / gaps == 0 ? 0x1p-200 : 1;
  return {first / unit, (last / unit - first / unit) / gaps, unit, last, count - 1};
}

}  // namespace plait::detail
