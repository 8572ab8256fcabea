#include "fibers.hpp"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <memory>
#include <span>
#include <stdexcept>
#include <tuple>
#include <vector>

// AddressSanitizer must be told of each change of stack. These are null without it.
extern "C" {
__attribute__((weak)) void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                          std::size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom,
                                                           std::size_t* size);
}

namespace test::fibers {
namespace {

constexpr int warp_size = 32;
constexpr std::size_t stack_bytes = std::size_t{256} << 10U;

enum class state : std::uint8_t { ready, at_warp_barrier, at_block_barrier, at_cluster_barrier, done };

struct context {
  ucontext_t entry{};
  void* resume[5]{};  // what __builtin_setjmp keeps
  bool has_run = false;
  void* fake_stack = nullptr;  // not a local: the optimiser does not know that __builtin_setjmp returns twice
  const void* stack = nullptr;
  std::size_t stack_size = 0;
};

struct fiber {
  context saved;
  std::unique_ptr<std::byte[]> stack{new std::byte[stack_bytes]};
  state now = state::done;
  std::array<std::uint32_t, 2>
      offers{};  // two, because a lane may offer its next value before all have read the last
  unsigned exchanges = 0;
  std::deque<std::vector<std::tuple<void*, const void*, std::size_t>>> copies{
      1};  // in groups; the last is open
};

context scheduler;
std::vector<std::unique_ptr<fiber>> threads;
unsigned running = 0;                        // its place among the threads
std::vector<std::vector<std::byte>> shared;  // for each block of the cluster
const std::function<void()>* current_kernel = nullptr;

void arrive(void* fake_stack, context* from) {
  if (__sanitizer_finish_switch_fiber == nullptr) return;
  __sanitizer_finish_switch_fiber(fake_stack, from != nullptr ? &from->stack : nullptr,
                                  from != nullptr ? &from->stack_size : nullptr);
}

[[noreturn]] __attribute__((noinline, no_sanitize_address)) void jump_to(context& to) {
  if (to.has_run) __builtin_longjmp(to.resume, 1);
  setcontext(&to.entry);
  __builtin_trap();
}

// swapcontext makes a system call. With it, as with longjmp, AddressSanitizer forgets the guards on the stack.
__attribute__((noinline, no_sanitize_address)) void switch_to(context& from, context& to) {
  from.has_run = true;
  if (__builtin_setjmp(from.resume) == 0) {
    if (__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(&from.fake_stack, to.stack, to.stack_size);
    jump_to(to);
  }
  arrive(from.fake_stack, nullptr);
}

void wait(state reason) {
  fiber& self = *threads[running];
  self.now = reason;
  switch_to(self.saved, scheduler);
}

void thread_main() {
  arrive(nullptr, &scheduler);
  for (;;) {
    (*current_kernel)();
    wait(state::done);
  }
}

std::unique_ptr<fiber> make_fiber() {
  auto result = std::make_unique<fiber>();
  context& saved = result->saved;
  saved.stack = result->stack.get();
  saved.stack_size = stack_bytes;
  getcontext(&saved.entry);
  saved.entry.uc_stack.ss_sp = result->stack.get();
  saved.entry.uc_stack.ss_size = stack_bytes;
  makecontext(&saved.entry, thread_main, 0);
  return result;
}

/// The state that all these threads have stopped in. They are made ready again unless they are done.
state release(int first, int count, state barrier) {
  const auto group = std::span(threads).subspan(first, count);
  const state reached = group[0]->now;
  if (std::ranges::any_of(group, [&](const auto& other) { return other->now != reached; })) {
    threads.clear();
    throw std::logic_error("the threads of a block stopped at different barriers");
  }
  for (const auto& member : group) member->now = reached == barrier ? state::ready : reached;
  return reached;
}

void run_warp(int block_start, int first, int lanes, bool backwards) {
  do {
    for (int k = 0; k < lanes; ++k) {
      thread_index.x = first + (backwards ? lanes - 1 - k : k);
      running = block_start + thread_index.x;
      switch_to(scheduler, threads[running]->saved);
    }
  } while (release(block_start + first, lanes, state::at_warp_barrier) == state::at_warp_barrier);
}

/// Runs a block of the cluster to its end, or to the cluster's barrier.
void run_block(int block, int thread_count, bool backwards) {
  state reached = state::ready;
  do {
    const int warps = (thread_count + warp_size - 1) / warp_size;
    for (int k = 0; k < warps; ++k) {
      const int first = (backwards ? warps - 1 - k : k) * warp_size;
      run_warp(block * thread_count, first, std::min(warp_size, thread_count - first), backwards);
    }
    reached = release(block * thread_count, thread_count, state::at_block_barrier);
  } while (reached == state::at_block_barrier);
  if (reached == state::done) shared[block] = std::vector<std::byte>();
}

}  // namespace

void run_grid(std::int64_t blocks, int thread_count, std::size_t shared_bytes,
              const std::function<void()>& kernel, int cluster) {
  if (blocks < 1 || blocks % cluster != 0 || thread_count < 1 || thread_count > 1024 ||
      shared_bytes > static_cast<std::size_t>(shared_capacity)) {
    throw std::logic_error("this GPU would not accept this launch");
  }
  const int cluster_threads = cluster * thread_count;
  while (std::ssize(threads) < cluster_threads) threads.push_back(make_fiber());
  static unsigned launches = 0;
  ++launches;
  current_kernel = &kernel;
  grid_size.x = static_cast<unsigned>(blocks);
  shared.resize(cluster);
  for (unsigned k = 0; k < grid_size.x; k += cluster) {
    blocks_before = k;
    const unsigned first_block = launches % 2 == 0 ? k : grid_size.x - cluster - k;
    for (auto& memory : shared)  // as on a GPU, it has an address even if it has no size
      memory = std::vector<std::byte>(std::max<std::size_t>(shared_bytes, 1), std::byte{0x5a});
    const bool backwards = (launches / 2 + k / cluster) % 2 == 1;
    do {
      for (int turn = 0; turn < cluster; ++turn) {
        const int block = backwards ? cluster - 1 - turn : turn;
        block_index.x = first_block + block;
        run_block(block, thread_count, backwards);
      }
    } while (release(0, cluster_threads, state::at_cluster_barrier) != state::done);
  }
}

std::byte* shared_memory() { return shared[block_index.x % shared.size()].data(); }

std::byte* shared_memory_of(int block_in_cluster) { return shared.at(block_in_cluster).data(); }

void sync_block() { wait(state::at_block_barrier); }

void sync_cluster() { wait(state::at_cluster_barrier); }

void start_copy(void* to, const void* from, std::size_t bytes) {
  if ((reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from)) % bytes != 0)
    __builtin_trap();
  threads[running]->copies.back().emplace_back(to, from, bytes);
}

void commit_copies() { threads[running]->copies.emplace_back(); }

void await_copies(std::size_t pending) {
  for (auto& groups = threads[running]->copies; groups.size() > pending + 1; groups.pop_front()) {
    for (const auto& [to, from, bytes] : groups.front()) std::memcpy(to, from, bytes);
  }
}

std::uint32_t exchange(std::uint32_t value, int source) {
  fiber& self = *threads[running];
  const unsigned slot = self.exchanges++ % 2;
  self.offers[slot] = value;
  wait(state::at_warp_barrier);
  return threads[running / warp_size * warp_size + static_cast<unsigned>(source) % warp_size]->offers[slot];
}

}  // namespace test::fibers
