// The Kronecker product of matrices whose number is known only at run time.
#pragma once

#include <plait/detail/kron/node.hpp>

#include <memory>
#include <span>
#include <vector>

namespace plait::detail {

/// With more factors than this that are not 1 x 1, the size would overflow.
inline constexpr int most_factors = 64;

/// A matrix in memory that may stand for its conjugate.
template <class T, class Space>
struct factor : leaf<T, 2, Space> {
  bool conjugated = false;
};

template <class T, class Space>
inline constexpr bool is_leaf<factor<T, Space>> = true;

/// Reads the product of up to `Most` factors.
template <class T, class Int, int Most>
struct factors_reader {
  struct item {
    const T* data;
    vec<Int, 2> strides;
    vec<divider<Int>, 2> block;  // the shape of the product of the factors after this one
  };
  vec<item, Most> items;
  std::uint64_t conjugated;  // a bit for each

  /// Fills in the items from number `first` on.
  template <class Space>
  void set(int first, std::span<const factor<T, Space>> factors) {
    dims<2> block{1, 1};
    for (int k = static_cast<int>(factors.size()) - 1; k >= 0; block = block * factors[k--].shape) {
      items[first + k] = {factors[k].data,
                          vec_cast<Int>(factors[k].strides),
                          {divider<Int>(block[0]), divider<Int>(block[1])}};
      conjugated |= std::uint64_t{factors[k].conjugated} << (first + k);
    }
  }

  /// Factor k's share of element `at` of the product from k on. `at` becomes the index into the later ones.
  PLAIT_INLINE T take(int k, vec<Int, 2>& at) const {
    const item& part = items[k];
    const vec<Int, 2> own{part.block[0].quotient(at[0]), part.block[1].quotient(at[1])};
    at = at - own * vec<Int, 2>{part.block[0].divisor, part.block[1].divisor};
    const T value = part.data[inner_product(own, part.strides)];
    if constexpr (complex_number<T>) {
      if ((conjugated >> k & 1U) != 0) return T(value.real(), -value.imag());
    }
    return value;
  }

  /// `total` times element `at` of the product of factors [first, last), multiplied from left to right.
  PLAIT_INLINE T times(T total, int first, int last, vec<Int, 2> at) const {
    PLAIT_NO_UNROLL
    for (int k = first; k < last; ++k) total = kron_product::combine(total, take(k, at), at, at);
    return total;
  }

  PLAIT_INLINE T element(int first, int last, vec<Int, 2> at) const {
    const T leading = take(first, at);
    return times(leading, first + 1, last, at);
  }
};

template <class T, class Int>
struct kron_list_reader {
  factors_reader<T, Int, most_factors> factors;
  int count;

  /// The lanes share the factors in whose blocks they lie together.
  template <int Width>
  PLAIT_INLINE packet<T, Width> read(vec<Int, 2> at) const {
    const auto is_shared = [&](int k) {
      const divider<Int>& block = factors.items[k].block[1];
      return block.quotient(at[1]) == block.quotient(at[1] + (Width - 1));
    };
    packet<T, Width> values;
    if (!is_shared(0)) {
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) values[lane] = factors.element(0, count, along_row(at, lane));
      return values;
    }
    T shared = factors.take(0, at);
    int k = 1;
    for (; k < count && is_shared(k); ++k)
      shared = kron_product::combine(shared, factors.take(k, at), at, at);
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      values[lane] = factors.times(shared, k, count, along_row(at, lane));
    return values;
  }
};

/// The node's only child is the first factor, which gives it a space.
template <class T, class Space>
struct kron_list_op {
  static constexpr node_role role = node_role::indexed;
  static constexpr const char* name = "kron of a list";
  static constexpr int most_leaves = most_factors;
  std::shared_ptr<const std::vector<factor<T, Space>>> factors;

  [[nodiscard]] std::span<const factor<T, Space>> leaves() const { return *factors; }

  template <class Target, class First>
  auto reader(const dims<2>& /*shape*/, const First& /*first*/) const {
    kron_list_reader<T, typename Target::index> result{{}, static_cast<int>(factors->size())};
    result.factors.set(0, leaves());
    return result;
  }
};

template <class Node>
concept is_kron_list = has_op<Node, kron_list_op<value_of<Node>, typename Node::space>>;

template <class Node>
concept is_kron_product = has_op<Node, kron_op<kron_product>> || is_kron_list<Node>;

template <class T, class Space>
auto make_kron_list(std::vector<factor<T, Space>> factors) {
  if (factors.empty()) fail<shape_error>("kron", "the list has no factors");
  dims<2> shape{1, 1};
  for (const auto& next : factors) shape = kron_shape("kron", shape, next.shape);
  if (factors.size() > most_factors)
    fail<shape_error>("kron", "a list holds at most ", most_factors, " factors, not ", factors.size());
  const leaf<T, 2, Space> first = factors[0];
  return make_node<T>(kron_list_op<T, Space>{std::make_shared<decltype(factors)>(std::move(factors))}, shape,
                      first);
}

}  // namespace plait::detail
