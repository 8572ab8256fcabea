// What stages are made of: temporaries, and single kernels that are safe under overlap.
#pragma once

#include <plait/detail/backend/tuning.hpp>
#include <plait/detail/expr/merge_axes.hpp>
#include <plait/detail/expr/overlap.hpp>
#include <plait/detail/expr/placeholder.hpp>
#include <plait/detail/expr/transposed.hpp>
#include <plait/detail/map/shifted/fields.hpp>

namespace plait::detail {

template <class Executor, class Destination, class Source>
void schedule(Executor& executor, const Destination& destination, const Source& source);

/// The shared memory that a block may have. A plan that is only explained is that of a GPU with the most.
template <class Executor>
int shared_room() {
  if constexpr (Executor::runs && gpu_space<typename Executor::space>) {
    return shared_capacity(typename Executor::space{});
  } else {
    return tuning::most_shared_bytes;
  }
}

/// Somewhere to put values of type T: a leaf, or a zip of one for each field.
template <class T, class Executor, int Rank>
auto make_temporary(Executor& executor, const dims<Rank>& shape, const char* reason) {
  if constexpr (is_tuple<T>) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return make_map("zip", zip_fn{}, shape, executor.template temporary<field_t<K, T>>(shape, reason)...);
    }(field_indices<T>{});
  } else {
    return executor.template temporary<T>(shape, reason);
  }
}

template <class Node, class Executor>
using temporary_for =
    decltype(make_temporary<value_of<Node>>(std::declval<Executor&>(), dims<Node::rank>{}, ""));

template <class Executor, class Source>
auto evaluate_to_temporary(Executor& executor, const Source& source, const char* reason) {
  auto temporary = make_temporary<value_of<Source>>(executor, source.shape, reason);
  schedule(executor, temporary, source);
  return temporary;
}

/// Whether writing `destination` could change what `sources` have yet to read.
template <class Destination, class... Sources>
bool conflicts(const Destination& destination, const Sources&... sources) {
  return conflict(leaves_of(destination), leaves_of(sources...), true);
}

/// Whether `source` reads any element of `destination` at all.
template <class Destination, class Source>
bool reads_from(const Destination& destination, const Source& source) {
  return conflict(leaves_of(destination), leaves_of(source), false);
}

/// Calls `run(to, from)` on the same elements, with their axes merged and in the destination's order in memory.
template <class Destination, class Source, class Run>
void with_merged_axes(const Destination& destination, const Source& source, const Run& run) {
  if constexpr (Destination::rank > 1 && is_strided<Destination> && is_strided<Source>) {
    const auto map = merged_axes(destination, source);
    run(remap(destination, map), remap(source, map));
  } else {
    run(destination, source);
  }
}

/// Which elementwise kernel runs, for explain.
template <class Executor, class Destination, class Source>
const char* kind_of_map([[maybe_unused]] const Destination& destination,
                        [[maybe_unused]] const Source& source) {
  if constexpr (!Executor::runs) {
    if (transposed_axis(leaves_of(source)) >= 0) return "in tiles";
    if constexpr (gpu_space<typename Executor::space> && may_be_shifted<Destination, Source>) {
      if (shifted_fields<Source>::find(destination, source)) return "as a stencil";
    }
  }
  return "";
}

/// One kernel, whose operands are known not to conflict with its destination.
template <class Executor, class Destination, class Source>
void emit_directly(Executor& executor, const Destination& destination, const Source& source) {
  with_merged_axes(destination, source, [&](const auto& to, const auto& from) {
    // explain keeps the shapes that the user knows.
    executor.step(
        kind_of_map<Executor>(to, from), [&](auto space) { run_kernel(space, to, from); }, destination,
        source);
  });
}

/// Calls `write(to)` for the destination itself, or, if that would `clash`, for a temporary that is then copied.
/// Its axes lie in the destination's order, so that the copy need not transpose.
template <class Executor, class Destination, class Write>
void write_apart_if(bool clash, Executor& executor, const Destination& destination, const Write& write) {
  if (!clash) return write(destination);
  auto temporary = make_temporary<value_of<Destination>>(executor, destination.shape,
                                                         "a destination that overlaps an operand");
  if constexpr (is_leaf<Destination> && Destination::rank > 1)
    temporary.strides = strides_in_order(destination.shape, axes_by_pitch(destination));
  write(std::as_const(temporary));
  with_merged_axes(destination, temporary, [&](const auto& to, const auto& from) {
    executor.step("", [&](auto space) { run_copy(space, to, from); }, destination, temporary);
  });
}

/// One kernel, by way of a temporary if its operands conflict with its destination.
template <class Executor, class Destination, class Source>
void emit_safely(Executor& executor, const Destination& destination, const Source& source) {
  write_apart_if(conflicts(destination, source), executor, destination,
                 [&](const auto& to) { emit_directly(executor, to, source); });
}

}  // namespace plait::detail
