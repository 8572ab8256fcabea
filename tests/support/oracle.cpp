#include "oracle.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace test {

bool no_oracle() { return std::getenv("PLAIT_PYTHON") == nullptr; }

std::vector<oracle_case> ask_oracle(const std::string& script, const std::string& topic) {
  const std::string command = "\"$PLAIT_PYTHON\" -B oracle/" + script + ".py " + topic;
  FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::string output;
  std::array<char, 4096> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), pipe))
    output.append(chunk.data(), count);
  if (pclose(pipe) != 0 || output.empty()) throw std::runtime_error(command + " failed");

  std::vector<oracle_case> cases;
  std::istringstream words(output);
  for (std::string name; words >> name;) {
    if (name == "case") {
      cases.emplace_back();
      continue;
    }
    dense& array = cases.back().arrays[name];
    std::size_t rank = 0;
    words >> rank;
    array.shape.resize(rank);
    for (std::int64_t& extent : array.shape) words >> extent;
    std::string value;
    while (std::ssize(array.values) < size_of(array.shape) && words >> value)
      array.values.push_back(std::strtod(value.c_str(), nullptr));
  }
  return cases;
}

dense snapped(dense got, const dense& expected, double tolerance) {
  for (std::size_t k = 0; k < std::min(got.values.size(), expected.values.size()); ++k) {
    const double wanted = expected.values[k];
    if (std::isfinite(wanted) &&
        std::abs(got.values[k] - wanted) <= tolerance * std::max(std::abs(wanted), 1.0))
      got.values[k] = wanted;
  }
  return got;
}

}  // namespace test
