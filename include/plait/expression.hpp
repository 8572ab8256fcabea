// What arrays, views and lazy expressions have in common.
#pragma once

#include <plait/detail/core/returned.hpp>
#include <plait/detail/plan/transfer.hpp>

namespace plait {

namespace detail {
struct node_access;
}

/// An expression. Every lazy function returns one, and `array` and `view` derive from one.
/// It keeps the arrays in it alive, and reads their values each time it is evaluated.
template <class Node>
class expr {
 public:
  using value_type = typename Node::value_type;
  static constexpr int rank = Node::rank;

  explicit expr(Node node) : node_(std::move(node)) {}
  expr(const expr&) = default;
  expr(expr&&) = default;  // NOLINT(performance-noexcept-move-constructor): a user's function may throw
  ~expr() = default;

  template <class Other>
  void operator=(const Other& /*other*/) const {  // NOLINT(misc-unconventional-assign-operator)
    static_assert(detail::always_false<Other>,
                  "plait: a lazy expression is read-only; assign to an array or a view");
  }
  expr& operator=(const expr&) volatile = delete;  // leaves the sentence above as the best match

  [[nodiscard]] std::array<std::int64_t, rank> shape() const { return detail::to_array(node_.shape); }

  /// The length of `axis`, which may count from the end. Throws index_error; in a kernel nothing is checked.
  template <detail::integer Axis>
  [[nodiscard]] PLAIT_FN std::int64_t extent(Axis axis) const {
    return node_.shape[axis_number("extent", axis)];
  }

  [[nodiscard]] PLAIT_FN std::int64_t size() const { return product(node_.shape); }

  /// One value, brought to the host; this waits for the stream. Indices may count from the end.
  /// Throws index_error.
  template <class Fallback = default_space, detail::integer... Indices>
  [[nodiscard]] detail::returned<value_type,
                                 "plait: this is a copy; to write an element, use slice(z, 0) = ...">
  at(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "plait: at takes one index for each axis");
    detail::dims<rank> at{detail::to_index<index_error>("at", indices)...};
    for (int k = 0; k < rank; ++k) at[k] = detail::wrap_index("at", at[k], k, node_.shape[k]);
    return detail::fetch<detail::space_or<typename Node::space, Fallback>, true>(checked_node(), at);
  }

  /// The only value, brought to the host. Throws shape_error unless the size is 1.
  template <class Fallback = default_space>
  [[nodiscard]] detail::returned<value_type,
                                 "plait: this is a copy; to write an element, use slice(z, 0) = ...">
  item() const {
    if (size() != 1)
      detail::fail<shape_error>("item", "shape ", node_.shape, " does not hold exactly one value");
    return detail::fetch<detail::space_or<typename Node::space, Fallback>, false>(checked_node(), {});
  }

  template <class Self = expr>
  explicit operator bool() const {
    static_assert(detail::always_false<Self>,
                  "plait: an expression is no condition; write (amax(e) > tolerance).item(), which waits for "
                  "the value");
    return false;
  }

  /// A `scalar<T>` is made from a number, so a conversion the other way would be ambiguous for one.
  template <detail::number T>
    requires(rank == 0 && !detail::is_leaf<Node> && !std::same_as<T, bool>)
  operator T() const {  // NOLINT(google-explicit-constructor)
    static_assert(detail::always_false<T>,
                  "plait: an expression is no number; call .item() on the host, and in a function of "
                  "elements take a scalar<T> as an operand, or capture s.view() and read s()");
    return {};
  }

 protected:
  friend detail::node_access;

  template <detail::integer Axis>
  PLAIT_FN static int axis_number([[maybe_unused]] const char* operation, Axis axis) {
#ifdef __CUDA_ARCH__
    return static_cast<int>(axis) + (detail::is_negative(axis) ? rank : 0);
#else
    return detail::to_axis(operation, axis, rank);
#endif
  }

  /// Any other array that was moved from is empty, but a scalar cannot be.
  [[nodiscard]] const Node& checked_node() const {
    if constexpr (detail::is_leaf<Node> && rank == 0) {
      if (node_.data == nullptr) detail::fail<value_error>("scalar", "its value was moved away");
    }
    return node_;
  }

  Node node_;  // NOLINT(misc-non-private-member-variables-in-classes): array and view rebind it
};

namespace detail {

template <class Node>
inline constexpr bool is_lazy<expr<Node>> = true;

struct node_access {
  template <class Node>
  static const Node& get(const expr<Node>& e) {
    return e.checked_node();
  }

  template <class Node>
  static Node& get_mutable(expr<Node>& e) {
    return e.node_;
  }
};

template <class Node>
const Node& node_of(const expr<Node>& e) {
  return node_access::get(e);
}

template <class E>
using node_t = std::remove_cvref_t<decltype(node_of(std::declval<const E&>()))>;

template <class E>
inline constexpr bool is_writable = false;

/// A function that was added after the first release ends in a pack of these, or of options. A user's own function of the
/// same name is then the better match.
template <class T>
concept nothing = always_false<T>;

/// The space that `E` is evaluated in.
template <class E, class Fallback>
using space_of = space_or<typename node_t<E>::space, Fallback>;

}  // namespace detail

/// An array, a view or a lazy expression.
template <class E>
concept expression = requires { typename detail::node_t<std::remove_cvref_t<E>>; };

template <class E, int Rank>
concept expression_of = expression<E> && std::remove_cvref_t<E>::rank == Rank;

/// An expression whose elements can be assigned to: an array that is not const,
/// or a view of elements that are not.
template <class E>
concept writable = expression<E> && detail::is_writable<std::remove_reference_t<E>>;

/// An expression or a C++ number.
template <class E>
concept operand =
    expression<E> || detail::number<std::remove_cvref_t<E>> || detail::std_complex<std::remove_cvref_t<E>>;

namespace detail {

/// A C++ number or a struct. Only functions that have no arithmetic take the second, so that a user's own operators
/// for one are still called.
template <class E>
concept plain_value = !expression<E> && (operand<E> || user_type<E>);

template <class E>
concept any_value = expression<E> || plain_value<E>;

/// What may be assigned to elements of type T.
template <class E, class T>
concept source_for = operand<E> || std::same_as<E, std::remove_const_t<T>>;

template <class E>
struct operand_traits {
  using value_type = E;
};
template <std_complex E>
struct operand_traits<E> {
  using value_type = cuda::std::complex<typename E::value_type>;
};
template <expression E>
struct operand_traits<E> {
  using value_type = typename E::value_type;
};
template <class E>
using element_t = typename operand_traits<std::remove_cvref_t<E>>::value_type;

/// An operand's node. A C++ scalar becomes a constant of type T, and throws if it does not fit.
template <class T, any_value E>
decltype(auto) operand_node([[maybe_unused]] const char* operation, const E& e) {
  if constexpr (expression<E>) {
    return node_of(e);
  } else {
    return make_constant(to_element<element_t<T>>(operation, e));
  }
}

/// The right side of an assignment to elements of type T.
/// A scalar of a higher kind stays so, and is refused later.
template <class T, any_value E>
decltype(auto) source_node(const E& e) {
  if constexpr (number<E> && number<T>) {
    return operand_node<std::conditional_t<kind_of<E> <= kind_of<T>, T, E>>("assign", e);
  } else {
    return operand_node<E>("assign", e);
  }
}

}  // namespace detail
}  // namespace plait
