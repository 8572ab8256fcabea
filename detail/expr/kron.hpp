// The Kronecker product as a change of index: out[i] = a[i / b.shape] * b[i % b.shape].
#pragma once

#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/arithmetic.hpp>
#include <plait/detail/expr/remap.hpp>

namespace plait::detail {

template <class T, class I, int Rank, class ReaderA, class ReaderB>
struct kron_reader {
  ReaderA a;
  ReaderB b;
  vec<divider<I>, Rank> block;  // b's shape

  template <int Width>
  PLAIT_INLINE packet<T, Width> read(const vec<I, Rank>& at) const {
    vec<I, Rank> in_a{};
    vec<I, Rank> in_b{};
    PLAIT_UNROLL
    for (int k = 0; k < Rank; ++k) {
      in_a[k] = block[k].quotient(at[k]);
      in_b[k] = at[k] - in_a[k] * block[k].divisor;
    }

    const promoted_fn<T, multiply_fn> times;
    packet<T, Width> values;
    if (Width == 1 || in_b.back() + Width <= block.back().divisor) {
      const auto scale = read_one(a, in_a);
      const auto row = detail::read<Width>(b, in_b);
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) values[lane] = times(scale, row[lane]);
    } else {
      // The packet runs into the next block.
      PLAIT_UNROLL
      for (int lane = 0; lane < Width; ++lane) {
        values[lane] = times(read_one(a, in_a), read_one(b, in_b));
        if (++in_b.back() == block.back().divisor) {
          in_b.back() = 0;
          ++in_a.back();
        }
      }
    }
    return values;
  }
};

struct kron_op {
  static constexpr role plays = role::indexed;
  static constexpr const char* name = "kron";

  template <class Target, int Rank, class A, class B>
  auto reader(const dims<Rank>& /*shape*/, const A& a, const B& b) const {
    using index = typename Target::index;
    vec<divider<index>, Rank> block{};
    for (int k = 0; k < Rank; ++k) block[k] = divider<index>(b.shape[k]);
    return kron_reader<promote_t<value_of<A>, value_of<B>>, index, Rank, decltype(make_reader<Target>(a)),
                       decltype(make_reader<Target>(b))>{make_reader<Target>(a), make_reader<Target>(b),
                                                         block};
  }
};

/// As in NumPy, the factor of lower rank gains leading axes of extent 1.
template <class A, class B>
auto make_kron(const char* name, const A& a, const B& b) {
  constexpr int rank = greater_of(A::rank, B::rank);
  auto left = with_rank<rank>(a);
  auto right = with_rank<rank>(b);
  dims<rank> shape{};
  index_t size = 1;
  for (int k = 0; k < rank; ++k) {
    if (__builtin_mul_overflow(left.shape[k], right.shape[k], &shape[k]) ||
        __builtin_mul_overflow(size, greater_of<index_t>(shape[k], 1), &size)) {
      fail<shape_error>(name, "the product of shapes ", a.shape, " and ", b.shape, " overflows 64 bits");
    }
  }
  return make_node<promote_t<value_of<A>, value_of<B>>>(kron_op{}, shape, std::move(left), std::move(right));
}

}  // namespace plait::detail
