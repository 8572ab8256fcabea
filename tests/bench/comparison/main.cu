// bench_comparison FOLDER [PROGRAM...] prints a line of JSON for each form of each program, and leaves in the folder what peers.py
// needs to check it.

#include <chrono>
#include <cstdio>
#include <plait/npy.hpp>

#include "trial.hpp"

namespace comparison {
namespace {

// Primes, so that neither pattern lines up with an array's rows.
constexpr std::int64_t pool_cells = 1'000'003;
constexpr std::int64_t sample_step = 1009;

std::filesystem::path folder;
std::string running;

auto& registry() {
  static std::vector<std::pair<const char*, void (*)(form)>> all;
  return all;
}

auto pool() { return plait::random_uniform<float>(0, pool_cells); }

/// The median of some batches, by the clock as for the peers.
double microseconds(const std::function<void()>& work) {
  const auto batch = [&](int calls) {
    plait::synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    plait::synchronize();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
           calls;
  };
  const int calls = std::clamp(static_cast<int>(1e4 / batch(1)), 1, 100);
  std::array<double, 5> times{};
  for (double& next : times) next = batch(calls);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

programs::programs(std::initializer_list<std::pair<const char*, void (*)(form)>> list) {
  registry().insert(registry().end(), list);
}

plait::vector<float> noise_cells(int seed, std::int64_t count) {
  return take(pool(), (plait::iota<std::int64_t>(count) + 1000 * seed) % pool_cells, 0);
}

void report(form written, int count, const std::function<void()>& work,
            const std::function<plait::view<const float, 1>()>& result) {
  const std::string name = written == form::first ? "first" : "best";
  work();
  save_npy(folder / (running + "." + name + ".npy"),
           slice(result(), plait::range{0, plait::none, result().size() > pool_cells ? sample_step : 1}));
  std::printf("{\"program\": \"%s\", \"form\": \"%s\", \"us\": %.1f}\n", running.c_str(), name.c_str(),
              microseconds(work) / count);
  std::fflush(stdout);
}

}  // namespace comparison

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace comparison;
  if (argc < 2)
    return std::fputs("bench_comparison FOLDER [PROGRAM...]; tests/bench/peers.py runs it\n", stderr), 2;
  folder = argv[1];
  save_npy(folder / "pool.npy", pool());
  for (const auto& [name, run] : registry()) {
    running = name;
    if (argc > 2 && std::find(argv + 2, argv + argc, running) == argv + argc) continue;
    run(form::first);
    run(form::best);
  }
}
