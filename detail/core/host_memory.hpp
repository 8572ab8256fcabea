// Host space's memory.
#pragma once

#include <plait/detail/core/buffer.hpp>
#include <plait/detail/core/error.hpp>

#include <cstring>
#include <new>

namespace plait::detail {

class host_buffer final : public buffer {
 public:
  explicit host_buffer(std::size_t bytes) : data_(::operator new(bytes, cache_line, std::nothrow)) {
    if (data_ == nullptr) fail<out_of_memory>("allocate", "no room for ", bytes, " bytes on the host");
  }
  ~host_buffer() override { ::operator delete(data_, cache_line); }

  [[nodiscard]] void* data() const override { return data_; }

 private:
  static constexpr std::align_val_t cache_line{64};
  void* data_;
};

template <>
struct memory<host> {
  static shared_buffer allocate(std::size_t bytes, lifetime /*use*/) {
    return shared_buffer(new host_buffer(bytes));
  }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }
  static void upload(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
  static void download(void* to, const void* from, std::size_t bytes) { copy(to, from, bytes); }
  static void check_transfer() {}
  static void synchronize() {}
};

}  // namespace plait::detail
