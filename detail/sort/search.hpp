// Looking values up in a sorted vector, by bisection.
#pragma once

#include <plait/detail/expr/map.hpp>
#include <plait/detail/sort/order.hpp>

namespace plait::detail {

// Each question is asked as `(value, count, at)`, of a vector of `count` cells that `at(k)` gives.

/// The cells that sort before a value, and with `counts_equals` those equal to it too.
struct count_before {
  bool counts_equals;

  template <class T, class At>
  PLAIT_INLINE index_t operator()(const T& value, index_t count, const At& at) const {
    constexpr sorts_before<false> before;
    return first_failing(index_t{0}, count, [&](index_t k) {
      const T cell = at(k);
      return counts_equals ? !before(value, cell) : before(cell, value);
    });
  }
};

/// NaN is in no set.
struct is_member {
  template <class T, class At>
  PLAIT_INLINE bool operator()(const T& value, index_t count, const At& at) const {
    const index_t place = count_before{false}(value, count, at);
    return place < count && !is_nan(convert<compute_t<T>>(value)) &&
           !sorts_before<false>{}(value, T{at(place)});
  }
};

/// The bin between two edges, or -1. Each has its lower edge, and the last has both.
struct bin_between {
  template <class T, class At>
  PLAIT_INLINE index_t operator()(const T& value, index_t count, const At& at) const {
    if (sorts_before<false>{}(T{at(count - 1)}, value)) return -1;
    return count_before{true}(value, count - 1, at) - 1;
  }
};

template <class Question, class Int, class Sorted, class Values>
struct search_reader {
  Question question;
  Sorted sorted;
  Values values;
  index_t count;

  template <int Width, class Index>
  PLAIT_INLINE auto read(const Index& at) const {
    const auto wanted = detail::read<Width>(values, at);
    const auto cell = [&](index_t k) { return read_one(sorted, vec<Int, 1>{static_cast<Int>(k)}); };
    packet<decltype(question(wanted[0], count, cell)), Width> answers;
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane) answers[lane] = question(wanted[lane], count, cell);
    return answers;
  }
};

template <class Question>
struct search_op {
  static constexpr node_role role = node_role::indexed;
  const char* name;
  Question question;

  template <class Target, int Rank, class Sorted, class Values>
  auto reader(const dims<Rank>& /*shape*/, const Sorted& sorted, const Values& values) const {
    return search_reader<Question, typename Target::index, decltype(make_reader<Target>(sorted)),
                         decltype(make_reader<Target>(values))>{question, make_reader<Target>(sorted),
                                                                make_reader<Target>(values), sorted.shape[0]};
  }
};

/// Both operands are compared as T.
template <class Answer, class T, class Question, class Sorted, class Values>
auto make_search(const char* name, Question question, const Sorted& sorted, const Values& values) {
  static_assert(!complex_number<T>,
                "plait: complex numbers have no order; use their real parts or their abs");
  return make_node<Answer>(search_op<Question>{name, question}, values.shape, converted<T>(sorted),
                           converted<T>(values));
}

}  // namespace plait::detail
