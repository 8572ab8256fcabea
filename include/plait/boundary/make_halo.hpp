// Checks a user's boundary, and turns it into the rules that kernels read.
#pragma once

#include <plait/boundary.hpp>
#include <plait/detail/core/convert.hpp>
#include <plait/detail/expr/same_values.hpp>

namespace plait::detail {

/// Whether a boundary needs more than one plain rule for each axis, and more than one for all fields.
template <class B>
inline constexpr bool has_sides = !number<typename boundary_name<B>::type>;
template <class... Ts>
inline constexpr bool has_sides<boundary::rules<Ts...>> = (has_sides<Ts> || ...);

template <class B>
inline constexpr bool has_fields = false;
template <class... Ts>
inline constexpr bool has_fields<boundary::rules<Ts...>> = (has_fields<Ts> || ...);
template <class... Bs>
inline constexpr bool has_fields<boundary::field_rules<Bs...>> = true;

/// The part of a boundary that governs one axis of one field.
template <int Axis, int Rank, int Field, int Fields, class B>
auto part_for(const B& b) {
  if constexpr (requires { b.axes; }) {
    static_assert(std::tuple_size_v<decltype(b.axes)> == Rank,
                  "plait: per_axis takes one boundary for each axis");
    return part_for<Axis, Rank, Field, Fields>(std::get<Axis>(b.axes));
  } else if constexpr (requires { b.fields; }) {
    static_assert(std::tuple_size_v<decltype(b.fields)> == Fields,
                  "plait: per_field takes one boundary for each field of the zip");
    return part_for<Axis, Rank, Field, Fields>(std::get<Field>(b.fields));
  } else {
    return b;
  }
}

/// The rules that have no value carry `false`, which for a struct stands for one whose members are zero.
template <user_type T, class Value>
T fill_value([[maybe_unused]] const char* operation, const Value& value) {
  if constexpr (std::same_as<Value, bool>) {
    if (value)
      fail<value_error>(operation, "an array of structs takes a struct as its boundary value, not `true`");
    return T{};
  } else {
    return convert<T>(value);
  }
}

template <class T, class Value>
T fill_value(const char* operation, const Value& value) {
  static_assert(complex_number<T> || !complex_number<Value>, "plait: a complex boundary needs complex cells");
  const T result = convert_scalar<T>(operation, value);
  if constexpr (std::integral<T> && real_number<Value>) {
    if (convert<double>(result) != convert<double>(value)) {
      fail<value_error>(operation, "the boundary value ", convert<double>(value), " does not fit in ",
                        type_name<T>());
    }
  }
  return result;
}

/// Sets one end of an axis, from each field's rule. A field of the result is held at the value of the input's field of the
/// same number, or of its last.
template <class Axis, class... Rules>
void set_end(const char* operation, Axis& axis, int side, const Rules&... given) {
  const std::tuple<const Rules&...> of_field(given...);
  const edge edges[] = {given.edge...};
  std::copy_n(edges, Axis::sets, axis.edges[side].begin());
  for (const edge own : edges) {
    if (own != edges[0] && (stops(own) || stops(edges[0])))
      fail<value_error>(operation, "the fields must have `valid`, `fixed` and `fixed_at` at the same ends");
  }
  const auto refuse_odd_structs = [&]<int... K>(std::integer_sequence<int, K...>) {
    if (((user_type<field_t<K, typename Axis::value_type>> &&
          edges[lesser<int>(K, sizeof...(Rules) - 1)] == edge::odd) ||
         ...))
      fail<value_error>(operation, "`odd` subtracts, which structs cannot");
  };
  refuse_odd_structs(field_indices<typename Axis::value_type>{});
  const auto set_fields = [&]<class T, int... K>(T& values, std::integer_sequence<int, K...>) {
    ((field<K>(values) = fill_value<field_t<K, T>>(
          operation, std::get<lesser<int>(K, sizeof...(Rules) - 1)>(of_field).value)),
     ...);
  };
  if constexpr (Axis::is_sided) {
    using held = std::remove_reference_t<decltype(axis.held_values[0])>;
    if (edges[0] == edge::fixed_at) {
      set_fields(axis.held_values[side], field_indices<held>{});
      if constexpr (!is_tuple<held>) {
        if (!(same_object(fill_value<held>(operation, given.value), axis.held_values[side]) && ...))
          fail<value_error>(operation,
                            "the fields give a result of one field different values by `fixed_at`");
      }
      return;
    }
  }
  set_fields(axis.values[side], field_indices<typename Axis::value_type>{});
}

/// A window that leaves an axis which does not repeat is followed back one reflection at a time.
inline constexpr index_t most_reflections = 1024;

/// The rules of a stencil that takes cells of type T and gives `Out`.
template <class T, class Out = T, int Rank, class Boundary>
auto make_halo(const char* operation, const dims<Rank>& shape, const dims<Rank>& before,
               const dims<Rank>& after, const Boundary& b) {
  constexpr int fields = field_count<T>;
  using axis = std::conditional_t<has_sides<Boundary>, axis_rule<T, Out, has_fields<Boundary> ? fields : 1>,
                                  axis_rule<T>>;
  halo_rules<axis, Rank> halo{shape, before, after, {}};
  const auto set_axis = [&]<int K, int... Set>(std::integer_sequence<int, Set...>) {
    set_end(operation, halo.axes[K], 0, end_of<false>(part_for<K, Rank, Set, fields>(b))...);
    if constexpr (axis::is_sided)
      set_end(operation, halo.axes[K], 1, end_of<true>(part_for<K, Rank, Set, fields>(b))...);
  };
  [&]<int... K>(std::integer_sequence<int, K...>) {
    (set_axis.template operator()<K>(std::make_integer_sequence<int, axis::sets>{}), ...);
  }(std::make_integer_sequence<int, Rank>{});

  for (int k = 0; k < Rank; ++k) {
    const index_t radius = greater_of(before[k], after[k]);
    if (!halo.axes[k].is_regular() && radius > greater_of(shape[k], most_reflections)) {
      fail<value_error>(operation, "under `odd`, or `sides` that reflect, a radius of ", radius,
                        " is past both the extent ", shape[k], " and the limit of ", most_reflections);
    }
  }
  return halo;
}

}  // namespace plait::detail
