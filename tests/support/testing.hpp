// What every test file includes: the space under test, and arrays in awkward layouts.
#pragma once

#include <doctest/doctest.h>

#include <plait/plait.hpp>

#include "reference.hpp"

#ifdef PLAIT_TEST_EMULATED
#include "emulator.hpp"
#endif

namespace test {

#if defined(PLAIT_TEST_DEVICE)
using space = plait::device;
#elif defined(PLAIT_TEST_EMULATED)
using space = plait::detail::emulated;
#else
using space = plait::host;
#endif

template <class T, int Rank>
using array = plait::array<T, Rank, space>;
template <class T>
using scalar = array<T, 0>;
template <class T>
using vector = array<T, 1>;
template <class T>
using matrix = array<T, 2>;

using complex64 = cuda::std::complex<float>;
using complex128 = cuda::std::complex<double>;

template <class T>
double to_double(const T& value) {
  if constexpr (requires { value.real(); }) {
    return value.real();
  } else {
    return static_cast<double>(value);
  }
}

/// The shape and values of an expression.
template <plait::expression E>
dense values_of(const E& e) {
  const auto shape = e.shape();
  dense result{index(shape.begin(), shape.end()), {}};
  for (const typename E::value_type value : plait::to_vector<space>(e))
    result.values.push_back(to_double(value));
  return result;
}

inline dense list(std::initializer_list<double> values) { return {{std::ssize(values)}, values}; }

template <std::size_t Rank>
std::array<std::int64_t, Rank> to_array(const index& values) {
  std::array<std::int64_t, Rank> result{};
  for (std::size_t k = 0; k < Rank; ++k) result[k] = values[k];
  return result;
}

/// Values in a random layout, with a marker in every other cell of the buffer.
template <class T, int Rank>
class scattered {
 public:
  scattered(dice& rng, const dense& contents) : scattered(contents, rng.place(contents.shape)) {}

  scattered(dense contents, layout where)
      : data(std::move(contents)),
        layout_(std::move(where)),
        buffer_(vector<T>::uninitialized(layout_.buffer_size)) {
    const std::unique_ptr<T[]> cells(new T[layout_.buffer_size]);
    std::fill_n(cells.get(), layout_.buffer_size, marker());
    for_each_index(data.shape,
                   [&](const index& at) { cells[layout_.position(at)] = static_cast<T>(data[at]); });
    plait::detail::memory<space>::transfer(buffer_.data(), cells.get(), layout_.buffer_size * sizeof(T));
  }

  /// Random values, or a destination.
  scattered(dice& rng, const index& shape) : scattered(rng, rng.values(shape)) {}

  [[nodiscard]] plait::view<T, Rank, space> view() {
    T* const first = buffer_.data() + layout_.offset;
    if constexpr (Rank == 0) {
      return plait::make_view<space>(first);
    } else {
      return plait::make_strided_view<space>(first, to_array<Rank>(data.shape),
                                             to_array<Rank>(layout_.strides));
    }
  }

  /// What it holds now. Fails the test if anything around it was written.
  [[nodiscard]] dense now() const {
    const std::unique_ptr<T[]> cells(new T[layout_.buffer_size]);
    plait::detail::memory<space>::transfer(cells.get(), buffer_.data(), layout_.buffer_size * sizeof(T));
    dense result = tabulate(data.shape, [&](const index& at) {
      return to_double(std::exchange(cells[layout_.position(at)], marker()));
    });
    const auto untouched = [](const T& cell) { return to_double(cell) == to_double(marker()); };
    CHECK(std::all_of(cells.get(), cells.get() + layout_.buffer_size, untouched));
    return result;
  }

  dense data;  // NOLINT(misc-non-private-member-variables-in-classes): what it was made with

 private:
  static T marker() { return static_cast<T>(117.0); }

  layout layout_;
  vector<T> buffer_;
};

inline constexpr bool plain = false;
inline constexpr bool sided = true;

/// plait's name for each of these rules. Unless they are `Sided`, they must be those of `dice::rules`, which have kernels of
/// their own.
template <int Rank, bool Sided = false>
auto boundary_for(const axis_rules& rules) {
  namespace b = plait::boundary;
  const auto end = [](edge kind, double fill) {
    const std::array kinds{b::zero,    b::nearest,   b::wrap,
                           b::reflect, b::mirror,    b::valid,
                           b::fixed,   b::odd().low, b::fixed_at(false).low};
    return b::rule<int>{kinds.at(static_cast<std::size_t>(kind)).edge, static_cast<int>(fill)};
  };
  const auto one = [&](const axis_rule& rule) {
    if constexpr (Sided) {
      return b::sided_rule<int>{end(rule.kind, rule.fill), end(rule.high_kind, rule.high_fill)};
    } else {
      return end(rule.kind, rule.fill);
    }
  };
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return b::per_axis(one(rules[K])...);
  }(std::make_integer_sequence<int, Rank>{});
}

template <bool Sided>
axis_rules draw_rules(dice& rng, std::size_t rank, bool keep_shape = false) {
  return Sided ? rng.sided_rules(rank, keep_shape) : rng.rules(rank, keep_shape);
}

template <int Rank>
auto sided_boundary_for(const axis_rules& rules) {
  return boundary_for<Rank, true>(rules);
}

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

/// The emulator takes a thousand times as long over a cell.
inline constexpr bool is_emulated = plait::detail::gpu_space<space> && !std::same_as<space, plait::device>;

/// The other spaces run unoptimised under the sanitizers, and get less work.
inline constexpr bool is_device = std::same_as<space, plait::device>;

/// While this lives, the emulator may have an H100's shared memory in place of the least that a GPU has.
class large_shared_memory {
 public:
  explicit large_shared_memory(bool is_wanted = true) { set(is_wanted ? 227 : 64); }
  large_shared_memory(const large_shared_memory&) = delete;
  large_shared_memory& operator=(const large_shared_memory&) = delete;
  ~large_shared_memory() { set(64); }

 private:
  static void set([[maybe_unused]] int kibibytes) {
#ifdef PLAIT_TEST_EMULATED
    fibers::shared_capacity = kibibytes * 1024;
#endif
  }
};

template <class E, class T>
inline constexpr bool has_type = std::same_as<typename E::value_type, T>;

}  // namespace test
