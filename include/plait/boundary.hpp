// What a stencil finds beyond an array's edges. The names and values are those of scipy.ndimage, where it has them.
#pragma once

#include <plait/detail/expr/halo.hpp>

#include <tuple>

namespace plait {

namespace boundary {

/// One rule, for one axis or for all.
template <detail::element T = bool>
struct rule {
  detail::edge edge;
  T value{};
};

inline constexpr rule<> zero{detail::edge::constant};    ///< 0 0 0 | a b c d | 0 0 0
inline constexpr rule<> nearest{detail::edge::nearest};  ///< a a a | a b c d | d d d
inline constexpr rule<> wrap{detail::edge::wrap};        ///< b c d | a b c d | a b c
inline constexpr rule<> reflect{detail::edge::reflect};  ///< c b a | a b c d | d c b
inline constexpr rule<> mirror{detail::edge::mirror};    ///< d c b | a b c d | c b a
inline constexpr rule<> valid{detail::edge::valid};      ///< the result has only the cells whose window fits
inline constexpr rule<> fixed{detail::edge::fixed};  ///< cells whose window does not fit keep their values

/// v v v | a b c d | v v v. A stencil throws value_error if its integer cells cannot hold the value.
template <detail::element T>
constexpr rule<T> constant(T value) {
  return {detail::edge::constant, value};
}

/// What `sides`, `odd` and `fixed_at` return.
template <detail::element Low, detail::element High = Low>
struct sided_rule {
  rule<Low> low;
  rule<High> high;
};
template <class Low, class High>
sided_rule(rule<Low>, rule<High>) -> sided_rule<Low, High>;

/// 2v - c, 2v - b, 2v - a | a b c: the value `v` lies on the face, half a cell outside.
template <detail::number T = bool>
constexpr sided_rule<T> odd(T value = {}) {
  return {{detail::edge::odd, value}, {detail::edge::odd, value}};
}

/// The cells whose window does not fit give `v`, in the type of the result.
template <detail::element T>
constexpr sided_rule<T> fixed_at(T value) {
  return {{detail::edge::fixed_at, value}, {detail::edge::fixed_at, value}};
}

}  // namespace boundary

namespace detail {

/// The rule for one end.
template <bool IsHigh, class T>
constexpr boundary::rule<T> end_of(const boundary::rule<T>& both) {
  return both;
}

template <bool IsHigh, class Low, class High>
constexpr auto end_of(const boundary::sided_rule<Low, High>& both) {
  if constexpr (IsHigh) {
    return both.high;
  } else {
    return both.low;
  }
}

template <class B>
concept axis_boundary = requires(const B& b) { end_of<false>(b); };

/// A plain `rule` is named by the type of its value.
template <class B>
struct named_boundary {
  using type = B;
};
template <number T>
struct named_boundary<T> {
  using type = boundary::rule<T>;
};

template <class B>
struct boundary_name {
  using type = B;
};
template <number T>
struct boundary_name<boundary::rule<T>> {
  using type = T;
};

}  // namespace detail

namespace boundary {

/// What `per_axis` returns.
template <class... Ts>
struct rules {
  std::tuple<typename detail::named_boundary<Ts>::type...> axes;
};

/// What `per_field` returns.
template <class... Boundaries>
struct field_rules {
  std::tuple<Boundaries...> fields;
};

}  // namespace boundary

namespace detail {

template <class B>
inline constexpr bool is_boundary = axis_boundary<B>;
template <class... Ts>
inline constexpr bool is_boundary<boundary::rules<Ts...>> = true;
template <class... Bs>
inline constexpr bool is_boundary<boundary::field_rules<Bs...>> = true;

template <class B>
concept boundary_spec = is_boundary<B>;

}  // namespace detail

namespace boundary {

/// A rule for each end of an axis, the one at index 0 first. Throws value_error for `wrap` and `valid`.
template <detail::axis_boundary Low, detail::axis_boundary High>
constexpr auto sides(const Low& low, const High& high) {
  const auto first = detail::end_of<false>(low);
  const auto last = detail::end_of<true>(high);
  if (first.edge == wrap.edge || first.edge == valid.edge || last.edge == wrap.edge ||
      last.edge == valid.edge)
    detail::fail<value_error>("sides", "`wrap` and `valid` are rules for both ends of an axis");
  return sided_rule{first, last};
}

/// A rule for each axis. They apply in order, so where two constants meet in a corner, the later wins, as in numpy.pad.
template <detail::boundary_spec... Boundaries>
constexpr rules<typename detail::boundary_name<Boundaries>::type...> per_axis(const Boundaries&... axes) {
  return {{axes...}};
}

/// A rule for each field of a `zip`. A stencil throws value_error unless they have `valid`, `fixed` and `fixed_at` at the
/// same ends.
template <detail::boundary_spec... Boundaries>
constexpr field_rules<Boundaries...> per_field(const Boundaries&... fields) {
  return {{fields...}};
}

}  // namespace boundary
}  // namespace plait
