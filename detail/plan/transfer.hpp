// Copies within and between spaces.
#pragma once

#include <plait/detail/plan/assign.hpp>
#include <plait/detail/plan/library.hpp>

namespace plait::detail {

/// `source` as contiguous memory of type T in `Space`: itself if it is that already,
/// and otherwise a copy.
template <class T, class Space, class Source>
leaf<T, Source::rank, Space> as_contiguous(const Source& source, lifetime use = lifetime::temporary) {
  if (const auto own = contiguous_cells<T, Space>(source)) return *own;
  return materialise<T, Space>(source, use);
}

/// A copy within a space that has no graphs.
template <class Leaf>
class recorded_copy final : public recorded_step {
 public:
  recorded_copy(Leaf to, Leaf from) : to_(std::move(to)), from_(std::move(from)) {}

  void run() const override { copy_bytes(to_, from_); }
  [[nodiscard]] bool writes(const region& elements) const override {
    return may_overlap(region(to_), elements);
  }

 private:
  Leaf to_;
  Leaf from_;
};

/// Copies between contiguous leaves of one shape. No kernel is involved, so any compiler can build it.
template <class T, int Rank, class To, class From>
void copy_bytes(const leaf<T, Rank, To>& to, const leaf<T, Rank, From>& from) {
  const auto bytes = static_cast<std::size_t>(product(from.shape)) * sizeof(T);
  if (bytes == 0) return;
  if constexpr (std::same_as<To, From>) {
    note_work_in<To>();
    if constexpr (!std::same_as<To, device>) {
      if (is_recording()) return record_step<recorded_copy<leaf<T, Rank, To>>>(To::name, to, from);
    }
  }
  from.owner.order(access::read);
  to.owner.order(access::write);
  if constexpr (std::same_as<To, From>) {
    memory<To>::copy(to.data, from.data, bytes);
  } else {
    memory<std::conditional_t<std::same_as<From, host>, To, From>>::transfer(to.data, from.data, bytes);
  }
}

/// New memory in `To` with the values of `source`, which is evaluated in `From`.
template <class To, class From, class Source>
leaf<value_of<Source>, Source::rank, To> transferred(const Source& source, lifetime use) {
  using T = value_of<Source>;
  if constexpr (std::same_as<To, From>) {
    return materialise<T, To>(source, use);
  } else {
    memory<From>::check_transfer();
    memory<To>::check_transfer();
    auto result = allocate_leaf<T, To>(source.shape, use);
    copy_bytes(result, as_contiguous<T, From>(source));
    return result;
  }
}

/// Like `transferred`, but memory that is already contiguous in `To` is not copied.
template <class To, class From, class Source>
leaf<value_of<Source>, Source::rank, To> contiguous_in(const Source& source, lifetime use) {
  if constexpr (std::same_as<To, From>) {
    refuse_recording("copy", "reading values");
    return as_contiguous<value_of<Source>, To>(source, use);
  } else {
    return transferred<To, From>(source, use);
  }
}

/// Like assign, but `source` may be in another space.
template <class Destination, class Source>
void transfer(const Destination& destination, const Source& source) {
  using to = typename Destination::space;
  using from = space_or<typename Source::space, to>;
  using T = value_of<Source>;
  if constexpr (std::same_as<to, from>) {
    assign("copy", destination, source);
  } else if constexpr (check_types<Destination, leaf<T, Source::rank, to>>()) {
    check_broadcast("copy", source.shape, destination.shape);
    if constexpr (std::same_as<Destination, leaf<T, Source::rank, to>>) {
      if (destination.shape == source.shape && region(destination).is_contiguous()) {
        memory<from>::check_transfer();
        return copy_bytes(destination, as_contiguous<T, from>(source));
      }
    }
    assign("copy", destination, transferred<to, from>(source, lifetime::temporary));
  }
}

/// One value of `source`, on the host. It `Selects` unless that is the only one.
template <class Space, bool Selects, class Source>
value_of<Source> fetch(const Source& source, const dims<Source::rank>& at) {
  using T = value_of<Source>;
  static_assert(!is_tuple<T>,
                "plait: only an expression of numbers can be read; assign a zip to tie(...) first");
  memory<Space>::check_transfer();
  const auto cell = remap<Selects>(source, axis_map<0, Source::rank>{{}, at, {}});
  T value{};
  const leaf<T, 0, host> result{&value, {}, {}, {}};
  if constexpr (is_leaf<Source>) {
    copy_bytes(result, cell);
  } else {
    copy_bytes(result, materialise<T, Space>(cell, lifetime::temporary));
  }
  return value;
}

}  // namespace plait::detail
