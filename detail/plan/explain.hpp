// The executor that writes a plan down and runs nothing.
#pragma once

#include <plait/detail/expr/overlap.hpp>
#include <plait/detail/plan/notation.hpp>
#include <plait/detail/plan/traffic.hpp>

#include <ostream>

namespace plait {

namespace detail {
template <class Space>
struct explainer;
}

/// What an assignment would do. Printing it names the arrays, and then lists each temporary and each kernel in order.
class plan {
 public:
  [[nodiscard]] std::int64_t kernels() const { return kernels_; }

  /// The sizes of all temporaries together. Like bytes_moved, it stops at the largest std::int64_t.
  [[nodiscard]] std::int64_t temporary_bytes() const { return temporary_bytes_; }

  /// The traffic that no cache can save: each kernel reads each of its operands once, and writes its result.
  [[nodiscard]] std::int64_t bytes_moved() const { return bytes_moved_; }

  friend std::ostream& operator<<(std::ostream& out, const plan& p) {
    out << p.arrays_;
    for (const auto& [text, first, last] : p.steps_) {
      if (first > 0)
        out << (first == last ? detail::join("kernel ", first)
                              : detail::join("kernels ", first, " to ", last, ", each"))
            << ": ";
      out << text << '\n';
    }
    return out << detail::join(p.kernels_, p.kernels_ == 1 ? " kernel, " : " kernels, ", p.bytes_moved_,
                               " bytes moved, ", p.temporary_bytes_, " bytes of temporaries\n");
  }

 private:
  template <class Space>
  friend struct detail::explainer;

  struct step {
    std::string text;
    std::int64_t first_kernel = 0;  // 0 for a temporary
    std::int64_t last_kernel = 0;
  };

  void add_kernel(std::string text) {
    ++kernels_;
    if (steps_.empty() || steps_.back().text != text) steps_.push_back({std::move(text), kernels_});
    steps_.back().last_kernel = kernels_;
  }

  std::int64_t kernels_ = 0;
  std::int64_t temporary_bytes_ = 0;
  std::int64_t bytes_moved_ = 0;
  std::string arrays_;
  std::vector<step> steps_;
};

namespace detail {

template <class Space>
struct explainer {
  using space = Space;
  static constexpr bool runs = false;
  plan notes;
  notation<Space> names;

  /// Memory that is only imagined, at addresses that no array can have.
  template <class T, int Rank>
  leaf<T, Rank, Space> imagined(const dims<Rank>& shape) {
    check_shape("explain", shape, sizeof(T));
    const index_t bytes = product(shape) * index_t{sizeof(T)};
    const bool has_room = bytes > 0 && bytes < -unused_ / 2;
    const index_t address = has_room ? std::exchange(unused_, unused_ + round_up<index_t>(bytes, 256)) : 0;
    T* const data = reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
    return {data, shape, row_major_strides(shape), {}};
  }

  template <class T, int Rank>
  leaf<T, Rank, Space> temporary(const dims<Rank>& shape, const char* reason) {
    const auto made = imagined<T>(shape);
    const index_t bytes = product(shape) * index_t{sizeof(T)};
    notes.temporary_bytes_ = saturating_add(notes.temporary_bytes_, bytes);
    if (bytes > 0) {
      notes.steps_.push_back({join("temporary ", names.add_temporary(region(made)), ": ", element_name<T>(),
                                   shape, ", ", bytes, " bytes, for ", reason)});
    }
    return made;
  }

  template <class Destination, class... Sources>
  void kernel(const Destination& destination, const Sources&... sources) {
    step("", nullptr, destination, sources...);
  }

  template <class Run, class Destination, class... Sources>
  void step(std::string_view how, const Run& run, const Destination& destination, const Sources&... sources) {
    const auto text = [&](notation<Space>& name) {
      const std::string value = name(sources...);
      return join(name(destination), " = ", value, how.empty() ? "" : ", ", how);
    };
    queue(text, run, leaves_of(destination), leaves_of(sources...));
  }

  template <class Text, class Run>
  void queue(const Text& text, const Run& /*run*/, regions written, regions read, index_t bytes = -1) {
    if (bytes < 0) bytes = saturating_add(distinct_bytes(written), distinct_bytes(read));
    notes.bytes_moved_ = saturating_add(notes.bytes_moved_, bytes);
    notes.add_kernel(join(text(names), ", ", bytes, " bytes moved"));
    notes.arrays_ = names.legend();
  }

 private:
  index_t unused_ = -(index_t{1} << 62);
};

/// Stands in for an executor to give `explain` a destination that is no temporary.
template <class Space>
struct new_memory {
  explainer<Space>& executor;

  template <class T, int Rank>
  leaf<T, Rank, Space> temporary(const dims<Rank>& shape, const char* /*reason*/) {
    return executor.template imagined<T>(shape);
  }
};

}  // namespace detail
}  // namespace plait
