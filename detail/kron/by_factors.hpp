// A number whose value for a Kronecker product is the product of its values for the factors. Its measure has
//   name
//   allows(shape)    whether that holds where a factor has this shape
//   (node)           a node of rank 0 with the number for all of a tree
#pragma once

#include <plait/detail/kron/list.hpp>
#include <plait/detail/plan/schedule.hpp>

namespace plait::detail {

/// The elements of a product of integers wrap around, which those of its factors would not.
template <class Node>
concept is_inexact_kron = is_kron_product<Node> && !std::integral<value_of<Node>>;

template <class Measure>
struct by_factors_op : Measure {
  static constexpr node_role role = node_role::staged;
};

template <class Result, class Measure, class Product>
auto make_by_factors(const Measure& measure, const Product& source) {
  return converted<Result>(make_node<compute_t<Result>>(by_factors_op<Measure>{measure}, dims<0>{}, source));
}

/// Calls `visit` on the smallest parts of a product that the measure allows.
template <class Measure, class Node, class Visit>
void for_each_factor(const Measure& measure, const Node& source, const Visit& visit) {
  if constexpr (is_inexact_kron<Node> && is_kron_list<Node>) {
    const auto factors = source.op.leaves();
    if (std::ranges::all_of(factors, [&](const auto& next) { return measure.allows(next.shape); })) {
      for (const leaf<value_of<Node>, 2, typename Node::space>& next : factors) visit(next);
      return;
    }
  } else if constexpr (is_inexact_kron<Node>) {
    if (measure.allows(nth<0>(source.children).shape) && measure.allows(nth<1>(source.children).shape)) {
      for_each_factor(measure, nth<0>(source.children), visit);
      return for_each_factor(measure, nth<1>(source.children), visit);
    }
  }
  visit(source);
}

template <class Executor, class Destination, class Epilogue, class T, class Measure, class Product>
void schedule_staged(Executor& executor, const Destination& destination, const Epilogue& epilogue,
                     const node<T, 0, by_factors_op<Measure>, Product>& stage) {
  const Measure& measure = stage.op;
  const auto total = evaluate_to_temporary(executor, make_constant(T{1}), "a product over the factors");
  for_each_factor(measure, nth<0>(stage.children), [&](const auto& part) {
    const auto own = measure(converted<compute_t<value_of<Product>>>(part));
    schedule(executor, total, make_map("multiply", multiply_fn{}, dims<0>{}, total, converted<T>(own)));
  });
  emit_safely(executor, destination, fill_placeholder(epilogue, total));
}

}  // namespace plait::detail
