// Files whose every failure is an io_error that names them.
#pragma once

#include <plait/detail/core/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

namespace plait::detail {

class file {
 public:
  file(const file&) = delete;
  file& operator=(const file&) = delete;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail<io_error>(operation_, "'", name_, "': ", cause...);
  }

 protected:
  file(const char* operation, const std::filesystem::path& path)
      : operation_(operation), name_(path.string()) {}
  ~file() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  void expect(bool succeeded) const {
    if (!succeeded) refuse(std::generic_category().message(errno));
  }

  /// Calls `move`, which is read or write, until all the bytes have gone through it.
  template <class Move, class Byte>
  void move_all(Move move, Byte* data, std::size_t bytes) const {
    while (bytes > 0) {
      const auto moved = move(descriptor_, data, bytes);
      if (moved < 0 && errno == EINTR) continue;
      expect(moved >= 0);
      if (moved == 0) refuse("the file is truncated");
      data += moved;
      bytes -= static_cast<std::size_t>(moved);
    }
  }

  int descriptor_ = -1;

 private:
  const char* operation_;
  std::string name_;
};

class input_file : public file {
 public:
  input_file(const char* operation, const std::filesystem::path& path) : file(operation, path) {
    descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // opening a pipe would wait
    struct stat status{};
    expect(descriptor_ >= 0 && ::fstat(descriptor_, &status) == 0);
    if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
    left_ = status.st_size;
  }

  [[nodiscard]] index_t bytes_left() const { return left_; }

  void read(void* data, index_t bytes) {
    move_all(::read, static_cast<char*>(data), static_cast<std::size_t>(bytes));
    left_ -= bytes;
  }

 private:
  index_t left_ = 0;
};

/// A new file beside `path`, which takes its place only once it is whole. A link is followed.
class replacing_file : public file {
 public:
  replacing_file(const char* operation, const std::filesystem::path& path)
      : file(operation, path), target_(path) {
    struct stat old{};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    expect(exists || errno == ENOENT);
    if (exists) {
      if (!S_ISREG(old.st_mode)) refuse("it is not a regular file");
      expect(::access(path.c_str(), W_OK) == 0);
    }
    // The last link may name a file that is yet to be made. Had the links formed a loop, stat would have said so.
    for (std::error_code no_link;;) {
      const auto next = std::filesystem::read_symlink(target_, no_link);
      if (no_link) break;
      target_ = target_.parent_path() / next;
    }
    draft_ = target_.parent_path() / join(".plait-", ::getpid(), "-", std::random_device{}());
    descriptor_ =
        ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777 : 0666);
    expect(descriptor_ >= 0);
    if (exists) ::fchmod(descriptor_, old.st_mode & 0777);  // past the umask, where the file system has modes
  }

  ~replacing_file() {
    if (!draft_.empty()) ::unlink(draft_.c_str());
  }

  [[nodiscard]] std::filesystem::path draft() const { return std::filesystem::absolute(draft_); }

  void write(const void* data, std::size_t bytes) {
    move_all(::write, static_cast<const char*>(data), bytes);
  }

  void commit() {
    expect(::fsync(descriptor_) == 0);
    expect(::close(std::exchange(descriptor_, -1)) == 0);
    expect(::rename(draft_.c_str(), target_.c_str()) == 0);
    draft_.clear();
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace plait::detail
