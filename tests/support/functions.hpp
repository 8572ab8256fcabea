// A case of tests/oracle/functions.py, with its operands in awkward layouts.
#pragma once

#include "oracle.hpp"
#include "testing.hpp"

namespace test {

template <class T>
struct function_case {
  const oracle_case& given;
  scattered<T, 3> a;
  scattered<T, 3> b;
  std::int64_t axis = given.integer("axis");
  std::int64_t n = given.integer("n");

  function_case(dice& rng, const oracle_case& answers)
      : given(answers), a(rng, given["a"]), b(rng, given["b"]) {}

  template <plait::expression E>
  void check(const std::string& name, const E& e) const {
    CAPTURE(name);
    CHECK(snapped(values_of(e), given[name], 1e-12) == given[name]);
  }
};

/// Calls `body(function_case)` for the reals, and in a wide build for the integers too.
template <class Body>
void for_each_function_case(const std::string& topic, const Body& body) {
  dice rng(190);
  for (const oracle_case& given : ask_oracle("functions", topic)) {
    if (given.integer("is_real") != 0) {
      body(function_case<double>(rng, given));
    } else if constexpr (PLAIT_TEST_WIDE) {
      body(function_case<int>(rng, given));
    }
  }
}

}  // namespace test
