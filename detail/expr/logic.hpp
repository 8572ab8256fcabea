// Comparing, choosing and shifting, with the same defined result in both spaces.
#pragma once

#include <plait/detail/expr/arithmetic.hpp>

#include <cuda/std/functional>

namespace plait::detail {

/// `Compare` of two numbers of any types, as mathematics has it. Only a 64-bit integer needs care: no type
/// holds both it and a real number, or it and an integer of the other sign.
template <class Compare>
struct exact_comparison {
  template <class A, class B>
  PLAIT_INLINE bool operator()(const A& a, const B& b) const {
    using common = compute_t<promote_t<A, B>>;
    static_assert(!complex_number<common> || std::same_as<Compare, cuda::std::equal_to<>> ||
                      std::same_as<Compare, cuda::std::not_equal_to<>>,
                  "plait: complex numbers have no order; compare their real parts or their abs");
    const common x = convert<common>(a);
    const common y = convert<common>(b);
    if (hides_nan(x, y)) return std::same_as<Compare, cuda::std::not_equal_to<>>;
    if constexpr (!std::integral<common> && (is_long<A> || is_long<B>)) {
      if (x == y) return Compare{}(rounded_away(a, x), rounded_away(b, y));
    }
    return Compare{}(x, y);
  }

 private:
  template <class T>
  static constexpr bool is_long = std::integral<T> && sizeof(T) == 8;

  /// `exact - rounded`, which is small. Halves of 32 bits keep every step exact.
  template <class T, class Common>
  PLAIT_INLINE static double rounded_away([[maybe_unused]] const T& exact,
                                          [[maybe_unused]] const Common& rounded) {
    if constexpr (is_long<T>) {
      const T low = exact & T{0xffffffff};
      return static_cast<double>(exact - low) - convert<double>(rounded) + static_cast<double>(low);
    } else {
      return 0;
    }
  }
};

/// `Compare` with an integer scalar, done in the array's own type: `nearest` is the T next to the scalar.
template <class Compare, class T, bool ScalarFirst>
struct scalar_comparison {
  T nearest;
  bool result_at_nearest;

  PLAIT_INLINE bool operator()(const T& x) const {
    if (exact_comparison<cuda::std::equal_to<>>{}(x, nearest)) return result_at_nearest;
    return ScalarFirst ? exact_comparison<Compare>{}(nearest, x) : exact_comparison<Compare>{}(x, nearest);
  }
};

/// The nearest finite To; halves go to the even integer. NaN stays so, or becomes the integer 0.
template <class To>
struct saturate_fn {
  template <class From>
  PLAIT_INLINE To operator()(const From& x) const {
    using limits = limits_of<To>;
    if constexpr (std::integral<To> && real_number<From>) {
      using whole = std::conditional_t<std::same_as<To, bool>, std::uint8_t, To>;
      return convert<To>(convert<whole>(cuda::std::rint(convert<compute_t<From>>(x))));
    } else {
      const exact_comparison<cuda::std::less<>> less;
      return less(x, limits::lowest()) ? limits::lowest()
             : less(limits::max(), x)  ? limits::max()
                                       : convert<To>(x);
    }
  }
};

/// The argument that `Before` puts first. NaN wins over everything.
template <class Before>
struct extreme_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& b) const {
    static_assert(!complex_number<T>,
                  "plait: complex numbers have no order; use their real parts or their abs");
    if (hides_nan(a)) return a;
    return Before{}(b, a) || is_nan(b) ? b : a;
  }
};

using minimum_fn = extreme_fn<cuda::std::less<>>;
using maximum_fn = extreme_fn<cuda::std::greater<>>;

/// `Op` where the order of its operands is not fixed, so that it may give either zero, or any NaN. A GPU has one instruction
/// for such an extreme.
template <class Op, class T>
PLAIT_INLINE T in_any_order(const T& a, const T& b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::same_as<T, float> && std::same_as<Op, minimum_fn>) {
    float least = 0;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(least) : "f"(a), "f"(b));
    return least;
  } else if constexpr (std::same_as<T, float> && std::same_as<Op, maximum_fn>) {
    float greatest = 0;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(greatest) : "f"(a), "f"(b));
    return greatest;
  } else
#endif
    return Op{}(a, b);
}

/// The value that `Op` leaves every other unchanged with.
template <class Op, class T>
PLAIT_INLINE T identity_of() {
  using limits = limits_of<T>;
  if constexpr (std::same_as<Op, minimum_fn> && std::floating_point<T>) {
    return infinity_of<T>();
  } else if constexpr (std::same_as<Op, maximum_fn> && std::floating_point<T>) {
    return -infinity_of<T>();
  } else if constexpr (std::same_as<Op, minimum_fn>) {
    return limits::max();
  } else if constexpr (std::same_as<Op, maximum_fn>) {
    return limits::lowest();
  } else {
    return T(std::same_as<Op, multiply_fn> ? 1 : 0);
  }
}

struct clamp_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& x, const T& low, const T& high) const {
    return minimum_fn{}(maximum_fn{}(x, low), high);
  }
};

template <class T>
struct where_fn {
  static constexpr bool is_cheap = true;

  template <class Condition, class A, class B>
  PLAIT_INLINE T operator()(const Condition& condition, const A& a, const B& b) const {
    return convert<bool>(condition) ? convert<T>(a) : convert<T>(b);
  }
};

/// `Op` on the bits of integers, without C++'s promotion to int.
template <class Op>
struct bitwise_fn {
  template <class T, class... Rest>
  PLAIT_INLINE T operator()(const T& a, const Rest&... rest) const {
    static_assert(std::integral<T>, "plait: bitwise operators need integers or bools");
    if constexpr (std::same_as<T, bool> && sizeof...(Rest) == 0) {
      return !a;
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(Op{}(a, rest...));
    }
  }
};

/// A count that is negative, or not less than the width, shifts all the bits out.
template <bool Left>
struct shift_fn {
  template <class T>
  PLAIT_INLINE T operator()(const T& a, const T& count) const {
    static_assert(std::integral<T> && !std::same_as<T, bool>, "plait: shifts need integers");
    const bool too_far = static_cast<std::make_unsigned_t<T>>(count) >= 8 * sizeof(T);
    if constexpr (Left) {
      return too_far ? T{0} : static_cast<T>(static_cast<wrapping_t<T>>(a) << count);
    } else {
      return static_cast<T>(too_far ? (is_negative(a) ? -1 : 0) : a >> count);
    }
  }
};

}  // namespace plait::detail
