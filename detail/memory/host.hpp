// Host space's memory.
#pragma once

#include <plait/detail/core/error.hpp>
#include <plait/detail/memory/plans.hpp>

#include <cstring>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace plait::detail {

class host_buffer final : public buffer {
 public:
  explicit host_buffer(std::size_t bytes) : data_(::operator new(bytes, cache_line, std::nothrow)) {
    if (data_ == nullptr) fail<out_of_memory>("allocate", "no room for ", bytes, " bytes on the host");
    ask_for_huge_pages(bytes);
  }
  ~host_buffer() override { ::operator delete(data_, cache_line); }

  [[nodiscard]] void* data() const override { return data_; }

 private:
  /// The first touch of small pages costs several times as much as writing them. This is only advice.
  void ask_for_huge_pages([[maybe_unused]] std::size_t bytes) const {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data_) % huge_page;
    if (bytes >= 2 * huge_page)
      madvise(static_cast<std::byte*>(data_) + skipped, bytes - skipped, MADV_HUGEPAGE);
#endif
  }

  static constexpr std::align_val_t cache_line{64};
  void* data_;
};

template <>
struct memory<host> {
  static shared_buffer allocate(std::size_t bytes, lifetime /*use*/) {
    return shared_buffer(new host_buffer(bytes));
  }
  static shared_buffer allocate_pinned(std::size_t bytes) { return allocate(bytes, lifetime::array); }
  template <class GiveBack>
  static shared_buffer adopt(void* data, GiveBack give_back) {
    return shared_buffer(new adopted_buffer<buffer, GiveBack>(data, give_back));
  }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void transfer(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
  static void check_transfer() { refuse_recording("copy", "reading values, or a transfer,"); }
  static void synchronize() { refuse_recording("synchronize", "waiting for the stream"); }
  static int device_number() { return 0; }
  static void choose_device(int /*turn*/) {}
  static void drain(int /*number*/) noexcept {}
  static void release_unused() {
    refuse_recording("release_memory", "waiting for the device");
    process::plans().clear(plan_cache::on_host);
  }
};

}  // namespace plait::detail
