// Fourier transforms, as numpy.fft. Device space needs cuFFT and host space FFTW's interface; the CMake target plait::fft
// brings both.
//
// Each is lazy, and takes these options in any order: an axis, or `axes{...}` for those whose name ends in n or 2;
// `fft_length{...}`, to which the input is cropped or padded with zeros; and an `fft_scaling`. Integers are taken as double, and
// 16-bit reals as float. A bad axis throws index_error, and a repeated one or a length below 1 value_error.
#pragma once

#include <plait/detail/fft/overlap_save.hpp>
#include <plait/detail/fft/stage.hpp>
#include <plait/plait.hpp>

namespace plait {

/// The length of the signal along each transformed axis.
template <std::size_t Count>
struct fft_length {
  std::array<std::int64_t, Count> values;

  template <detail::integer... Lengths>
    requires(sizeof...(Lengths) == Count)
  explicit fft_length(Lengths... list) : values{detail::to_index("fft_length", list)...} {}
};

template <class... Lengths>
fft_length(Lengths...) -> fft_length<sizeof...(Lengths)>;

/// Which direction is divided by the number of cells. Under `ortho` both are, by its square root.
enum class fft_scaling : std::uint8_t { backward, ortho, forward };

namespace detail {

/// How many axes an option speaks of, if it is a list.
template <class Option>
inline constexpr int listed_count = 0;
template <std::size_t Count>
inline constexpr int listed_count<axes<Count>> = Count;
template <std::size_t Count>
inline constexpr int listed_count<fft_length<Count>> = Count;

template <class Option>
concept fft_option = integer<Option> || std::same_as<Option, fft_scaling> || listed_count<Option> > 0;

template <int Rank, int Count>
struct fft_options {
  const char* name;
  vec<int, Count> along = axes_in_order<Count>() + splat<Count>(Rank - Count);
  std::optional<dims<Count>> lengths{};
  fft_scaling scaling = fft_scaling::backward;

  template <fft_option Option>
  void take(const Option& option) {
    if constexpr (std::same_as<Option, fft_scaling>) {
      scaling = option;
    } else if constexpr (integer<Option> && Count == 1) {
      along[0] = to_axis(name, option, Rank);
    } else if constexpr (std::same_as<Option, axes<Count>>) {
      along = listed_axes<Rank>(name, option);
    } else if constexpr (std::same_as<Option, fft_length<Count>>) {
      lengths = to_dims(name, option.values);
    } else {
      static_assert(always_false<Option>,
                    "plait: a transform takes one axis and one length for each that it transforms");
    }
  }
};

/// The number of axes of a transform that takes any: as many as its options speak of, or all.
template <class E, class... Options>
inline constexpr int axes_among = [] {
  const int most = std::max({0, (integer<Options> ? 1 : listed_count<Options>)...});
  return most > 0 ? most : E::rank;
}();

template <class E>
using fft_real_t = part_t<working_t<E>>;

/// `is_inverse` says which scaling it takes, which for hfft and ihfft is not that of its kind.
template <fft_kind Kind, int Count, class E, class... Options>
auto transform(const char* name, bool is_inverse, const E& e, const Options&... options) {
  static_assert(Count > 0 && Count <= E::rank, "plait: this transform needs more axes than its input has");
  static_assert(Kind != fft_kind::real_to_complex || !complex_number<element_t<E>>,
                "plait: this transform takes real numbers; for complex ones use fft");
  fft_options<E::rank, Count> chosen{name};
  (chosen.take(options), ...);
  dims<Count> lengths{};
  for (int k = 0; k < Count; ++k) lengths[k] = e.extent(chosen.along[k]);
  if (Kind == fft_kind::complex_to_real) lengths.back() = saturating_multiply(2, lengths.back() - 1);
  lengths = chosen.lengths.value_or(lengths);
  if (std::ranges::min(lengths) < 1)
    fail<value_error>(name, "each of the lengths ", lengths, " must be at least 1");

  const double cells = product(vec_cast<double>(lengths));
  const bool divides = is_inverse == (chosen.scaling == fft_scaling::backward);
  const double scale = chosen.scaling == fft_scaling::ortho ? 1 / std::sqrt(cells) : divides ? 1 / cells : 1;
  return expr(make_fft<Kind, fft_real_t<E>>(name, node_of(e), chosen.along, lengths, scale));
}

template <class T>
struct frequency_fn {
  index_t length;
  index_t first_negative;
  double step;

  PLAIT_INLINE T operator()(index_t i) const {
    return convert<T>(static_cast<double>(i < first_negative ? i : i - length) * step);
  }
};

template <class T>
auto make_frequencies(const char* name, index_t length, double spacing, bool is_halved) {
  static_assert(real_number<T>, "plait: frequencies are real numbers");
  if (length < 1 || spacing == 0)
    fail<value_error>(name, "there are no frequencies of ", length, " cells that are ", spacing, " apart");
  const index_t count = is_halved ? length / 2 + 1 : length;
  const frequency_fn<T> frequency{length, is_halved ? count : length - length / 2,
                                  1 / (static_cast<double>(length) * spacing)};
  return expr(make_generator(name, frequency, dims<1>{count}));
}

/// `e`, rolled by half of each of these axes, forwards or backwards.
template <int Done = 0, class E, int Count>
auto half_rolled(const E& e, const vec<int, Count>& along, int direction) {
  if constexpr (Done == Count) {
    return expr(node_of(e));
  } else {
    return half_rolled<Done + 1>(plait::roll(e, direction * (e.extent(along[Done]) / 2), along[Done]), along,
                                 direction);
  }
}

/// Around a circle, a correlation is the product with the conjugate spectrum of the conjugate weights.
template <class E, class Weights, class Boundary>
auto convolve_by_tiles(const E& e, const Weights& weights, const Boundary& b) {
  constexpr const char* name = "fftconvolve";
  constexpr int rank = E::rank;
  static_assert(rank > 0 && Weights::rank == rank, "plait: the weights need as many axes as the input");
  using T = working_t<E, Weights>;
  constexpr fft_kind there = complex_number<T> ? fft_kind::forward : fft_kind::real_to_complex;
  constexpr fft_kind back = complex_number<T> ? fft_kind::backward : fft_kind::complex_to_real;

  const auto input = converted<T>(node_of(e));
  const auto [taps, halo] = taps_and_halo<T>(name, input.shape, node_of(weights), b, true);
  const overlapping_tiles<rank> tiling(halo.output_shape(), taps.shape);
  const auto within = axes_in_order<rank>();
  const auto response =
      make_fft<there, part_t<T>>(name, node_of(plait::conj(expr(taps))), within, tiling.extents,
                                 1 / product(vec_cast<double>(tiling.extents)));
  const auto spectra = make_fft<there, part_t<T>>(name, tiling.cut(input, halo), within + splat<rank>(rank),
                                                  tiling.extents, 1);
  const auto tiles = make_fft<back, part_t<T>>(name, node_of(expr(spectra) * plait::conj(expr(response))),
                                               within + splat<rank>(rank), tiling.extents, 1);
  using axis = typename std::remove_const_t<decltype(halo)>::axis_type;
  return expr(make_node<T>(untile_op<axis, rank>{tiling.steps, halo}, halo.output_shape(), tiles, input));
}

}  // namespace detail

/// The discrete Fourier transform along one axis, the last by default.
template <expression E, detail::fft_option... Options>
auto fft(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::forward, 1>("fft", false, e, options...);
}

template <expression E, detail::fft_option... Options>
auto ifft(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::backward, 1>("ifft", true, e, options...);
}

/// The first n / 2 + 1 frequencies of a real signal of n cells.
template <expression E, detail::fft_option... Options>
auto rfft(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::real_to_complex, 1>("rfft", false, e, options...);
}

/// The real signal that has such a spectrum of m cells. Its length is 2 (m - 1) unless it is given.
template <expression E, detail::fft_option... Options>
auto irfft(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::complex_to_real, 1>("irfft", true, e, options...);
}

/// The same over two axes, the last two by default. A real transform halves the last that is named.
template <expression E, detail::fft_option... Options>
auto fft2(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::forward, 2>("fft2", false, e, options...);
}

template <expression E, detail::fft_option... Options>
auto ifft2(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::backward, 2>("ifft2", true, e, options...);
}

template <expression E, detail::fft_option... Options>
auto rfft2(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::real_to_complex, 2>("rfft2", false, e, options...);
}

template <expression E, detail::fft_option... Options>
auto irfft2(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::complex_to_real, 2>("irfft2", true, e, options...);
}

/// The same over all axes, or over as many of the last as there are lengths.
template <expression E, detail::fft_option... Options>
auto fftn(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::forward, detail::axes_among<E, Options...>>("fftn", false, e,
                                                                                         options...);
}

template <expression E, detail::fft_option... Options>
auto ifftn(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::backward, detail::axes_among<E, Options...>>("ifftn", true, e,
                                                                                          options...);
}

template <expression E, detail::fft_option... Options>
auto rfftn(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::real_to_complex, detail::axes_among<E, Options...>>(
      "rfftn", false, e, options...);
}

template <expression E, detail::fft_option... Options>
auto irfftn(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::complex_to_real, detail::axes_among<E, Options...>>(
      "irfftn", true, e, options...);
}

/// The real spectrum of a Hermitian signal, of which the first half is given.
template <expression E, detail::fft_option... Options>
auto hfft(const E& e, const Options&... options) {
  return detail::transform<detail::fft_kind::complex_to_real, 1>("hfft", false, plait::conj(e), options...);
}

template <expression E, detail::fft_option... Options>
auto ihfft(const E& e, const Options&... options) {
  return plait::conj(detail::transform<detail::fft_kind::real_to_complex, 1>("ihfft", true, e, options...));
}

/// The frequencies of `fft`'s results, for n cells that are `spacing` apart. Throws value_error for no cells or no spacing.
template <class T = double, detail::nothing... None>
auto fftfreq(detail::any_index n, double spacing = 1, None... /*none*/) {
  return detail::make_frequencies<T>("fftfreq", n.value, spacing, false);
}

template <class T = double, detail::nothing... None>
auto rfftfreq(detail::any_index n, double spacing = 1, None... /*none*/) {
  return detail::make_frequencies<T>("rfftfreq", n.value, spacing, true);
}

/// Frequency 0 moved to the middle: of every axis, of one, or of some `axes`.
template <expression E, class... Along>
  requires detail::reduce_spec<Along...> && (!detail::reduce_option<Along> && ...)
auto fftshift(const E& e, const Along&... along) {
  return detail::half_rolled(e, detail::chosen_axes<E::rank>("fftshift", along...), 1);
}

template <expression E, class... Along>
  requires detail::reduce_spec<Along...> && (!detail::reduce_option<Along> && ...)
auto ifftshift(const E& e, const Along&... along) {
  return detail::half_rolled(e, detail::chosen_axes<E::rank>("ifftshift", along...), -1);
}

/// `convolve`, by transforms of tiles, which pays for large weights. The rounding error is relative to the largest cells of a
/// tile, and a cell that is not finite spoils all of its tile. Throws shape_error if the weights are empty.
template <expression E, expression Weights, detail::boundary_spec Boundary = boundary::rule<>,
          detail::nothing... None>
auto fftconvolve(const E& e, const Weights& weights, const Boundary& b = boundary::zero, None... /*none*/) {
  return detail::convolve_by_tiles(e, weights, b);
}

}  // namespace plait
