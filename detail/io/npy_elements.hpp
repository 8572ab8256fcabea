// The elements of a .npy file, as they follow its header.
#pragma once

#include <plait/detail/core/convert.hpp>
#include <plait/detail/io/npy_header.hpp>

#include <cmath>
#include <functional>
#include <memory>
#include <span>

namespace plait::detail {

/// A float16 as it is stored, for programs that have no toolkit and so no __half.
struct stored_half {
  std::uint16_t bits;

  [[nodiscard]] float value() const {
    const unsigned exponent = bits >> 10U & 31U;
    const unsigned fraction = bits & 1023U;
    const float size =
        exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                      : copy_bits<float>((exponent == 31 ? 255 : exponent + 112) << 23U | fraction << 13U);
    return bits >> 15U != 0 ? -size : size;
  }
};

/// Gives the next so many bytes.
using byte_source = std::function<void(void*, index_t)>;

/// Reads elements of type `Stored` as T. Those of another type pass through a small buffer.
template <class T, class Stored>
void read_npy_elements(const byte_source& source, bool swapped, std::span<T> out) {
  if constexpr (std::same_as<T, Stored>) {
    const std::span bytes(reinterpret_cast<std::uint8_t*>(out.data()), out.size_bytes());
    source(bytes.data(), std::ssize(bytes));
    if constexpr (std::same_as<T, bool>) {
      for (std::uint8_t& byte : bytes) byte = byte != 0 ? 1 : 0;
    }
    constexpr std::size_t word = sizeof(T) / (complex_number<T> ? 2 : 1);
    for (std::size_t k = 0; swapped && k < bytes.size(); k += word)
      std::ranges::reverse(bytes.subspan(k, word));
  } else {
    constexpr std::size_t most = 1U << 14U;
    const auto buffer = std::make_unique<Stored[]>(most);
    for (std::size_t done = 0; done < out.size(); done += most) {
      const std::span part(buffer.get(), lesser(most, out.size() - done));
      read_npy_elements<Stored, Stored>(source, swapped, part);
      for (std::size_t k = 0; k < part.size(); ++k) {
        if constexpr (std::same_as<Stored, stored_half>) {
          out[done + k] = convert<T>(part[k].value());
        } else {
          out[done + k] = convert<T>(part[k]);
        }
      }
    }
  }
}

template <class T>
struct npy_decoder {
  index_t element_bytes;
  void (*read)(const byte_source&, bool, std::span<T>);
};

template <class T, class Stored>
inline constexpr npy_decoder<T> decoder_of{sizeof(Stored), read_npy_elements<T, Stored>};

/// For a file that must hold T, or that may hold any number if it `Converts`.
template <class T, bool Converts>
  requires(!Converts)
npy_decoder<T> decoder_for(const input_file& source, const std::string& code) {
  if (code != npy_type<T>())
    source.refuse("it holds '", code, "', not '", npy_type<T>(), "' (", type_name<T>(), ")");
  return decoder_of<T, T>;
}

template <class T, bool Converts>
npy_decoder<T> decoder_for(const input_file& source, const std::string& code) {
  const std::pair<std::string_view, npy_decoder<T>> decoders[] = {
      {"b1", decoder_of<T, bool>},
      {"i1", decoder_of<T, std::int8_t>},
      {"u1", decoder_of<T, std::uint8_t>},
      {"i2", decoder_of<T, std::int16_t>},
      {"u2", decoder_of<T, std::uint16_t>},
      {"i4", decoder_of<T, std::int32_t>},
      {"u4", decoder_of<T, std::uint32_t>},
      {"i8", decoder_of<T, std::int64_t>},
      {"u8", decoder_of<T, std::uint64_t>},
      {"f2", decoder_of<T, stored_half>},
      {"f4", decoder_of<T, float>},
      {"f8", decoder_of<T, double>},
      {"c8", decoder_of<T, cuda::std::complex<float>>},
      {"c16", decoder_of<T, cuda::std::complex<double>>}};
  for (const auto& [own, decoder] : decoders) {
    if (own == code) return decoder;
  }
  source.refuse("it holds ", npy_type_name(code), ", which no array can");
}

}  // namespace plait::detail
