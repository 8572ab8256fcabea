// The exceptions, and the one way their messages are made.
#pragma once

#include <charconv>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

#include <plait/detail/core/vec.hpp>

namespace plait {

/// The base of everything that plait throws.
struct PLAIT_SHARED_SYMBOL error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes that do not fit together, or an extent or size that no array can have.
struct PLAIT_SHARED_SYMBOL shape_error : error {
  using error::error;
};

/// An index or an axis out of range.
struct PLAIT_SHARED_SYMBOL index_error : error {
  using error::error;
};

/// Any other argument that cannot be used.
struct PLAIT_SHARED_SYMBOL value_error : error {
  using error::error;
};

/// A CUDA call failed, or would fail.
struct PLAIT_SHARED_SYMBOL cuda_error : error {
  using error::error;
};

/// An allocation failed, in either space.
struct PLAIT_SHARED_SYMBOL out_of_memory : error {
  using error::error;
};

/// A matrix is singular or not positive definite, or its decomposition failed.
struct PLAIT_SHARED_SYMBOL linalg_error : error {
  using error::error;
};

/// A file could not be read or written.
struct PLAIT_SHARED_SYMBOL io_error : error {
  using error::error;
};

namespace detail {

inline void append(std::string& text, std::string_view part) { text += part; }

template <class T>
  requires std::is_arithmetic_v<T>
void append(std::string& text, T number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, +number).ptr);
}

/// Shapes read as in NumPy: (), (3,), (3, 4).
template <class List>
  requires std::integral<std::remove_cvref_t<decltype(*std::declval<List>().begin())>> &&
           (!std::convertible_to<List, std::string_view>)
void append(std::string& text, const List& values) {
  const char* separator = "";
  text += '(';
  for (const auto value : values) {
    text += separator + std::to_string(value);
    separator = ", ";
  }
  text += values.end() - values.begin() == 1 ? ",)" : ")";
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

/// Throws "plait::<operation>: <parts>".
template <std::derived_from<error> Error, class... Parts>
[[noreturn]] __attribute__((noinline, cold)) void fail(const char* operation, const Parts&... parts) {
  throw Error(join("plait::", operation, ": ", parts...));
}

}  // namespace detail
}  // namespace plait
