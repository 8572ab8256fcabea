// Test cases whose answers come from NumPy and SciPy themselves, by way of the scripts in tests/oracle.
#pragma once

#include <map>
#include <string>

#include "reference.hpp"

namespace test {

/// Named arrays. A number is an array of rank 0.
struct oracle_case {
  std::map<std::string, dense> arrays;

  [[nodiscard]] const dense& operator[](const std::string& name) const { return arrays.at(name); }
  [[nodiscard]] std::int64_t integer(const std::string& name, std::size_t position = 0) const {
    return static_cast<std::int64_t>(arrays.at(name).values.at(position));
  }
};

/// Whether PLAIT_PYTHON is unset. ctest sets it to an interpreter that has the packages, and runs in tests/.
bool no_oracle();

/// The cases that `oracle/<script>.py <topic>` prints. Throws if it fails or prints none.
std::vector<oracle_case> ask_oracle(const std::string& script, const std::string& topic);

/// `got`, with each value that is within `tolerance` of the expected one, relative to that or to 1,
/// replaced by it.
dense snapped(dense got, const dense& expected, double tolerance);

}  // namespace test
