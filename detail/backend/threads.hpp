// The one loop through which host space uses threads.
#pragma once

#include <plait/detail/core/config.hpp>

#include <algorithm>
#include <exception>
#include <mutex>

namespace plait::detail {

/// The threads that a parallel loop would get here. Inside the user's own parallel region that is usually one.
inline int thread_count() {
  int count = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : count)
#endif
  ++count;
  return count;
}

/// A task's work is known only by its address, so the parallel loop is compiled once for the whole program.
/// Thrust's for_each would do, but its headers take longer to parse than all of plait's own.
class task_runner {
 public:
  template <class Task>
  explicit task_runner(const Task& task)
      : task_(&task), call_([](const void* erased, index_t k) { (*static_cast<const Task*>(erased))(k); }) {}

  /// An exception may not leave an OpenMP region, so the first is kept for later.
  void run(index_t number) noexcept {
    try {
      call_(task_, number);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void run_all(index_t count) {
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (index_t k = 0; k < count; ++k) run(k);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const void* task_;
  void (*call_)(const void*, index_t);
  std::mutex mutex_;
  std::exception_ptr failure_;
};

inline bool is_worth_threads(index_t tasks, index_t cells) { return tasks > 1 && cells >= index_t{1} << 15; }

/// Calls `task(k)` for each k in [0, count). Together they work on so many `cells`.
template <class Task>
void parallel_for(index_t count, index_t cells, const Task& task) {
  if (is_worth_threads(count, cells)) return task_runner(task).run_all(count);
  for (index_t k = 0; k < count; ++k) task(k);
}

/// The same for tasks that need working memory, whose pages are slow to get afresh. Each thread calls `make_scratch()`
/// once, and then `task(scratch, k)`.
template <class MakeScratch, class Task>
void parallel_for(index_t count, index_t cells, const MakeScratch& make_scratch, const Task& task) {
  const index_t threads = std::min<index_t>(count, is_worth_threads(count, cells) ? thread_count() : 1);
  parallel_for(threads, cells, [&](index_t thread) {
    auto scratch = make_scratch();
    for (index_t k = count * thread / threads; k < count * (thread + 1) / threads; ++k) task(scratch, k);
  });
}

}  // namespace plait::detail
