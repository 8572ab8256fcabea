// The checks that come before any assignment.
#pragma once

#include <plait/detail/plan/runner.hpp>
#include <plait/detail/plan/schedule.hpp>

#ifdef PLAIT_NVTX
#include <plait/detail/plan/nvtx.hpp>

#include <optional>
#endif

namespace plait::detail {

template <class To, class From>
inline constexpr bool keeps_kind = true;  // `convert` says what is wrong with a struct
template <number To, number From>
inline constexpr bool keeps_kind<To, From> = kind_of<From> <= kind_of<To>;
template <class... To, class From>
inline constexpr bool keeps_kind<cuda::std::tuple<To...>, From> = false;
template <class To, class... From>
inline constexpr bool keeps_kind<To, cuda::std::tuple<From...>> = false;
template <class... To, class... From>
inline constexpr bool keeps_kind<cuda::std::tuple<To...>, cuda::std::tuple<From...>> =
    (keeps_kind<To, From> && ...);

/// Whether the types allow the assignment. If not, the compiler says why, and the caller goes no further.
template <class Destination, class Source>
consteval bool check_types() {
  using to = value_of<Destination>;
  using from = value_of<Source>;
  constexpr bool fields_match = is_tuple<to> == is_tuple<from> && field_count<to> == field_count<from>;
  static_assert(fields_match,
                "plait: the left side needs one array for each field of the right; use tie(u, v) = ...");
  static_assert(Source::rank <= Destination::rank,
                "plait: the right side has more axes than the destination");
  if constexpr (fields_match) {
    static_assert(
        keeps_kind<to, from>,
        "plait: this assignment narrows (complex to real, real to integer, or integer to bool); use cast<T>");
    return keeps_kind<to, from> && Source::rank <= Destination::rank &&
           std::same_as<common_space_t<typename Destination::space, typename Source::space>,
                        typename Destination::space>;
  }
  return false;
}

template <int From, int To>
void check_broadcast(const char* operation, const dims<From>& from, const dims<To>& to) {
  if (!broadcasts_to(from, to)) fail<shape_error>(operation, "shape ", from, " does not broadcast to ", to);
}

/// Evaluates `source` into memory that the caller knows to have its shape and no repeated elements.
template <class Executor, class Destination, class Source>
void assign_same_shape(Executor& executor, const Destination& destination, const Source& source) {
#ifdef PLAIT_NVTX
  std::optional<nvtx_range> marked;
  if constexpr (Executor::runs) marked.emplace(destination, source);
#endif
  if constexpr (!check_types<Destination, Source>()) {
    return;
  } else if constexpr (std::same_as<value_of<Destination>, value_of<Source>>) {
    schedule(executor, destination, source);
  } else {
    schedule(executor, destination, converted<value_of<Destination>>(source));
  }
}

/// Evaluates `source`, broadcast, into any destination.
template <class Executor, class Destination, class Source>
void assign(Executor& executor, const char* operation, const Destination& destination, const Source& source) {
  if constexpr (check_types<Destination, Source>()) {
    check_broadcast(operation, source.shape, destination.shape);
    check_distinct_elements(operation, leaves_of(destination));
    assign_same_shape(executor, destination, broadcast(source, destination.shape));
  }
}

template <class Destination, class Source>
void assign(const char* operation, const Destination& destination, const Source& source) {
  runner<typename Destination::space> executor;
  assign(executor, operation, destination, source);
}

/// New memory that holds the values of `source`.
template <class T, class Space, class Source>
leaf<T, Source::rank, Space> materialise(const Source& source, lifetime use) {
  auto result = allocate_leaf<T, Space>(source.shape, use);
  refuse_recording("copy", "reading values");
  runner<Space> executor;
  assign_same_shape(executor, result, source);
  return result;
}

}  // namespace plait::detail
