// The benchmark's frame. A workload checks plait's result, then times it in turn with the best baseline and
// with the limit: a copy or a memset of the fewest bytes that the job must move.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace bench {

using work = std::function<void()>;

/// Runs `job` this many times, and returns the seconds that took.
using stopwatch = double (*)(const work& job, int calls);

struct rival {
  std::string name;
  work run;
  int steps = 1;
};

enum class of : std::uint8_t { baseline, limit };

struct contest {
  work plait;
  std::function<bool()> check;
  rival baseline{};
  rival limit{};
  double target = 0;  // the most that plait may take, as a ratio; 0 if there is none
  of against = of::limit;
  int steps = 1;  // time steps in one call; the report is for one
};

/// Times a contest, and adds it to the report under the running workload's name.
void measure(stopwatch time, const contest& entry);

/// A file lists its workloads in a static object of this type.
struct workloads {
  workloads(std::initializer_list<std::pair<const char*, work>> list);
};

/// The name that the next contest is reported under.
std::string& running();

/// What the report was measured on.
std::string& machine();

/// Whether `values[i]` is `expected(i)` at both ends and at many places between, within a relative tolerance.
bool agrees(std::int64_t size, const std::function<double(std::int64_t)>& value,
            const std::function<double(std::int64_t)>& expected, double tolerance);

template <class T>
bool agrees(const std::vector<T>& values, const std::function<double(std::int64_t)>& expected,
            double tolerance = 1e-5) {
  return agrees(
      std::ssize(values), [&](std::int64_t i) { return static_cast<double>(values[i]); }, expected,
      tolerance);
}

}  // namespace bench
