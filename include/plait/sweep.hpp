// Work that goes along each line in order: recurrences and tridiagonal systems. The operands and the elementwise expression
// around the result are fused into it. An axis may count from the end; one out of range throws index_error.
#pragma once

#include <plait/detail/sweep/stage.hpp>
#include <plait/detail/sweep/tridiagonal/stage.hpp>
#include <plait/elementwise.hpp>

#include <tuple>

namespace plait {

namespace detail {

template <class T>
inline constexpr bool is_number_tuple = false;
template <number... Ts>
inline constexpr bool is_number_tuple<cuda::std::tuple<Ts...>> = true;
template <number... Ts>
inline constexpr bool is_number_tuple<std::tuple<Ts...>> = true;

template <class Init>
concept first_carry = operand<Init> || is_number_tuple<Init>;

/// The carry that `f` is first tried with. As in arithmetic, a C++ number takes the type of the cells if it is of their kind.
template <class Init, class In>
struct tried_carry {
  using type = element_t<Init>;
};
template <number Init, number In>
struct tried_carry<Init, In> {
  using type = promote_scalar_t<In, Init>;
};
template <class... Ts, class In>
struct tried_carry<std::tuple<Ts...>, In> {
  using type = cuda::std::tuple<Ts...>;
};

template <class F, class Carry, class In>
struct carried : std::invoke_result<const F&, const Carry&, const In&> {};
template <class F, class Carry, class... Fields>
struct carried<F, Carry, cuda::std::tuple<Fields...>>
    : std::invoke_result<const F&, const Carry&, const Fields&...> {};

/// The first carries, repeated along the axis.
template <class Carry, first_carry Init, int Rank>
auto make_first_carries(const Init& init, const dims<Rank>& shape, [[maybe_unused]] int axis) {
  if constexpr (expression<Init>) {
    static_assert(Init::rank < Rank,
                  "plait: sweep starts from a number, a tuple, or an expression without the swept axis");
    const auto others = other_axes<Rank>(vec<int, 1>{axis});
    dims<Rank - 1> across{};
    for (int k = 0; k < Rank - 1; ++k) across[k] = shape[others[k]];
    check_broadcast("sweep", node_of(init).shape, across);
    axis_map<Rank, Rank - 1> repeat{shape};
    for (int k = 0; k < Rank - 1; ++k) repeat.walk(others[k], k, across[k]);
    return converted<Carry>(remap(broadcast(node_of(init), across), repeat));
  } else if constexpr (number<Init>) {
    return make_constant(convert_scalar<Carry>("sweep", init), shape);
  } else {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      using std::get;
      return make_constant(from_fields<Carry>(convert_scalar<field_t<K, Carry>>("sweep", get<K>(init))...),
                           shape);
    }(field_indices<Carry>{});
  }
}

template <class Coefficient>
concept is_line = number<Coefficient> || Coefficient::rank <= 1;

/// A coefficient of each row, in the shape of the right side.
template <class T, operand Coefficient, int Rank>
auto make_coefficient(const Coefficient& given, const dims<Rank>& shape, [[maybe_unused]] int axis) {
  constexpr const char* name = "solve_tridiagonal";
  const auto source = converted<T>(operand_node<T>(name, given));
  constexpr int rank = decltype(source)::rank;
  static_assert(rank <= 1 || rank == Rank,
                "plait: a coefficient is a number, a vector along the axis, or has the right side's rank");
  if constexpr (rank == 1) {
    if (source.shape[0] != shape[axis] && source.shape[0] != 1) {
      fail<shape_error>(name, "a diagonal of ", source.shape[0], " values does not match lines of ",
                        shape[axis], "; each has one for every row, also where it is not read");
    }
    axis_map<Rank, 1> along{shape};
    along.walk(axis, 0, shape[axis], source.shape[0] == 1 ? 0 : 1);
    return remap(source, along);
  } else {
    check_broadcast(name, source.shape, shape);
    return broadcast(source, shape);
  }
}

}  // namespace detail

/// y[i] = f(y[i - 1], e[i]) in order along `axis`, from y[-1] = `init`, in the type that `f` returns. `init` is a number, a
/// tuple of them, or an expression that broadcasts to the other axes. With `zip(e...)` as input, `f` takes the carry and then
/// a value for each field. For device space, mark it with PLAIT_FN. `flip(sweep(flip(e, k), ...), k)` runs backwards.
template <expression E, detail::first_carry Init, std::copy_constructible F, detail::integer Axis,
          detail::nothing... None>
auto sweep(const E& e, const Init& init, F f, Axis axis, const None&... /*none*/) {
  static_assert(E::rank > 0, "plait: a sweep needs an input that has an axis");
  using in = typename E::value_type;
  using result = detail::carried<F, typename detail::tried_carry<Init, in>::type, in>;
  static_assert(
      requires { typename result::type; },
      "plait: sweep's function must take the carry, and then one value for each field");
  using carry = std::remove_cvref_t<typename result::type>;
  static_assert(
      detail::field_count<carry> == detail::field_count<typename detail::tried_carry<Init, in>::type>,
      "plait: sweep's function must return as many fields as its first carry has");
  const auto& input = detail::node_of(e);
  const int k = detail::to_axis("sweep", axis, E::rank);
  return expr(detail::make_node<carry>(detail::sweep_op<F>{std::move(f), k}, input.shape, input,
                                       detail::make_first_carries<carry>(init, input.shape, k)));
}

/// The x with lower[i] x[i - 1] + diagonal[i] x[i] + upper[i] x[i + 1] = rhs[i] in each line along `axis`, with partial
/// pivoting. A singular system gives inf or NaN. A coefficient is a number, a vector along the axis, or has the rank of `rhs`
/// and broadcasts to it; any other shape throws shape_error. lower[0] and upper[n - 1] are not read.
template <operand Lower, operand Diagonal, operand Upper, expression Rhs, detail::integer Axis,
          detail::nothing... None>
auto solve_tridiagonal(const Lower& lower, const Diagonal& diagonal, const Upper& upper, const Rhs& rhs,
                       Axis axis, const None&... /*none*/) {
  static_assert(Rhs::rank > 0, "plait: solve_tridiagonal needs a right side that has an axis");
  using result = detail::inexact_t<detail::common_element_t<Rhs, Lower, Diagonal, Upper>>;
  using T = detail::compute_t<result>;
  const auto& right = detail::node_of(rhs);
  const int k = detail::to_axis("solve_tridiagonal", axis, Rhs::rank);
  return expr(detail::converted<result>(detail::make_node<T>(
      detail::tridiagonal_op < (Rhs::rank > 1) &&
          (detail::is_line<Lower> && detail::is_line<Diagonal> && detail::is_line<Upper>) > {k},
      right.shape, detail::make_coefficient<T>(lower, right.shape, k),
      detail::make_coefficient<T>(diagonal, right.shape, k),
      detail::make_coefficient<T>(upper, right.shape, k), detail::converted<T>(right))));
}

}  // namespace plait
