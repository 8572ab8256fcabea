// Real and complex arrays as the oracle gives them, and comparisons to within rounding.
#pragma once

#include <complex>

#include "oracle.hpp"
#include "testing.hpp"

namespace test {

/// A complex array is its real part and then its imaginary part, along a first axis of 2.
template <plait::expression E>
dense parts_of(const E& e) {
  const auto shape = e.shape();
  const auto cells = plait::to_vector<space>(e);
  dense parts{{2}, std::vector<double>(2 * cells.size())};
  parts.shape.insert(parts.shape.end(), shape.begin(), shape.end());
  for (std::size_t k = 0; k < cells.size(); ++k) {
    parts.values[k] = to_double(cells[k]);
    if constexpr (requires { cells[k].imag(); }) parts.values[cells.size() + k] = cells[k].imag();
  }
  return parts;
}

/// Such an array as a view, in a random layout.
template <class T, int Rank>
class given_array {
 public:
  given_array(dice& rng, const dense& parts)
      : shape_(parts.shape.begin() + 1, parts.shape.end()),
        layout_(rng.place(shape_)),
        buffer_(vector<T>::uninitialized(layout_.buffer_size)) {
    std::vector<T> cells(layout_.buffer_size);
    std::size_t k = 0;
    for_each_index(shape_, [&](const index& at) {
      const complex128 value(parts.values[k], parts.values[parts.values.size() / 2 + k]);
      if constexpr (std::floating_point<T>) {
        cells[layout_.position(at)] = static_cast<T>(value.real());
      } else {
        cells[layout_.position(at)] = T(value);
      }
      ++k;
    });
    plait::detail::memory<space>::transfer(buffer_.data(), cells.data(), cells.size() * sizeof(T));
  }

  [[nodiscard]] plait::view<const T, Rank, space> view() const {
    return plait::make_strided_view<space>(buffer_.data() + layout_.offset, to_array<Rank>(shape_),
                                           to_array<Rank>(layout_.strides));
  }

 private:
  index shape_;
  layout layout_;
  vector<T> buffer_;
};

/// What rounding may do to a well-conditioned result of type T.
template <class T>
inline constexpr double tolerance_of = plait::detail::real_size<T> == 8 ? 1e-10 : 5e-4;

template <plait::expression E>
void check_near(const E& e, const dense& expected_parts,
                double tolerance = tolerance_of<typename E::value_type>) {
  CHECK(snapped(parts_of(e), expected_parts, tolerance) == expected_parts);
}

/// The same for real values.
template <plait::expression E>
void check_rounded(const E& e, const dense& expected) {
  CHECK(snapped(values_of(e), expected, tolerance_of<typename E::value_type>) == expected);
}

/// The oracle's topic for a type.
template <class T>
const char* field_of() {
  return std::floating_point<T> ? "real" : "complex";
}

}  // namespace test
