// What a stage needs in order to call a library: operands that lie in memory, and somewhere contiguous for the result.
#pragma once

#include <plait/detail/plan/runner.hpp>
#include <plait/detail/plan/schedule.hpp>

#include <optional>

namespace plait::detail {

/// `source`, if it is contiguous memory of type T.
template <class T, class Space, class Node>
std::optional<leaf<T, Node::rank, Space>> contiguous_cells([[maybe_unused]] const Node& source) {
  if constexpr (std::same_as<Node, leaf<T, Node::rank, Space>>) {
    if (region(source).is_contiguous()) return source;
  }
  return std::nullopt;
}

/// `source`, if it is memory of type T that `suits(leaf)`, and otherwise a contiguous copy.
template <class T, class Executor, class Node, class Suits>
leaf<T, Node::rank, typename Executor::space> in_memory(Executor& executor, const Node& source,
                                                        [[maybe_unused]] const Suits& suits) {
  if constexpr (std::same_as<Node, leaf<T, Node::rank, typename Executor::space>>) {
    if (suits(source)) return source;
  }
  return evaluate_to_temporary(executor, converted<T>(source),
                               "an operand in the form that its kernel takes");
}

template <class T, class Executor, class Node>
auto in_memory(Executor& executor, const Node& source) {
  return in_memory<T>(executor, source, [](const auto& cells) { return region(cells).is_contiguous(); });
}

/// Has `fill(cells)` write a stage's values, and stores those through the epilogue. The cells are contiguous. They are the
/// destination's own if that allows it, unless the caller needs them `apart`.
template <class T, class Executor, class Destination, class Epilogue, class Fill>
void fill_and_store(Executor& executor, const Destination& destination, const Epilogue& epilogue, bool apart,
                    const Fill& fill) {
  const auto own = contiguous_cells<T, typename Executor::space>(destination);
  const bool is_direct = own && !apart && !reads_from(destination, epilogue);
  const auto cells =
      is_direct ? *own : executor.template temporary<T>(destination.shape, "a result before it is stored");
  fill(cells);
  if (!is_direct || !is_placeholder<Epilogue>)
    emit_safely(executor, destination, fill_placeholder(epilogue, cells));
}

/// A library's scratch memory.
template <class Space>
using workspace_in = leaf<std::uint8_t, 1, Space>;

template <class Space>
std::span<std::uint8_t> bytes_in(const workspace_in<Space>& workspace) {
  return {workspace.data, static_cast<std::size_t>(workspace.shape[0])};
}

}  // namespace plait::detail
