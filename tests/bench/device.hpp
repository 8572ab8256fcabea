// Timing and limits on the GPU.
#pragma once

#include "data.hpp"

namespace bench {

/// Times a contest with CUDA events.
void on_device(const contest& entry);

/// The time of one call, after one to warm up: enough to choose between baselines.
double seconds_on_device(const work& job);

/// A device-to-device copy that reads and writes `bytes` in all.
rival copy_of(std::int64_t bytes);
rival memset_of(void* data, std::int64_t bytes);
rival empty_launch();

template <class... Arrays>
std::int64_t bytes_of(const Arrays&... arrays) {
  return ((arrays.size() * std::int64_t{sizeof(typename Arrays::value_type)}) + ...);
}

/// Whether two arrays differ nowhere by more than this part of the largest cell.
template <class A, class B>
bool is_near(const A& a, const B& b, double tolerance = 1e-4) {
  return (amax(abs(a - b)) / amax(abs(b))).item() < tolerance;
}

/// Blocks of 256 threads, with a thread for each element: how the plain kernels are launched.
inline unsigned blocks_for(std::int64_t elements) { return static_cast<unsigned>((elements + 255) / 256); }

/// A CUB algorithm, `call(scratch, bytes)`, with its scratch memory allocated beforehand.
template <class Call>
rival with_scratch(Call call) {
  std::size_t needed = 0;
  call(nullptr, needed);
  const auto scratch =
      std::make_shared<plait::vector<std::uint8_t>>(plait::vector<std::uint8_t>::uninitialized(needed + 1));
  return {"CUB", [=] {
            std::size_t bytes = needed;
            call(scratch->data(), bytes);
          }};
}

/// The contest for `out = make()`, whose check also fails if the assignment takes a temporary.
template <class Out, class Make>
contest assignment(Out& out, Make make, std::function<double(std::int64_t)> expected,
                   double tolerance = 1e-5) {
  const bool allocates = plait::explain(out, make()).temporary_bytes() > 0;
  return {.plait = [&out, make] { out = make(); },
          .check = [allocates,
                    right = holds(out, std::move(expected), tolerance)] { return !allocates && right(); }};
}

inline void on_device(contest entry, rival baseline, rival limit, double target = 0, of against = of::limit) {
  entry.baseline = std::move(baseline);
  entry.limit = std::move(limit);
  entry.target = target;
  entry.against = against;
  on_device(entry);
}

}  // namespace bench
