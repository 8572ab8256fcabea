// The header of NumPy's .npy format, versions 1.0 to 3.0:
//
//   \x93NUMPY  major  minor  length  {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }  ...\n
//
// The length has 2 bytes in version 1 and 4 in the others, the lowest first. The elements follow the text.
#pragma once

#include <plait/detail/core/types.hpp>
#include <plait/detail/io/file.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <vector>

namespace plait::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// NumPy's code for T, without a byte order.
template <number T>
std::string npy_type() {
  static_assert(!std::same_as<T, __nv_bfloat16>, "plait: NumPy has no bfloat16; cast to float first");
  const char* const letter = std::same_as<T, bool> ? "b"
                             : complex_number<T>   ? "c"
                             : real_number<T>      ? "f"
                             : std::is_signed_v<T> ? "i"
                                                   : "u";
  return join(letter, sizeof(T));
}

/// Each code of npy_type, its name, and the other spellings that numpy.dtype takes. As on 64-bit Linux, a long has 8 bytes.
struct npy_spelling {
  std::string_view code;
  std::string_view name;
  std::string_view others;
};

inline constexpr npy_spelling npy_spellings[] = {{"b1", "bool", "? bool_ bool8"},
                                                 {"i1", "int8", "b byte"},
                                                 {"u1", "uint8", "B ubyte"},
                                                 {"i2", "int16", "h short"},
                                                 {"u2", "uint16", "H ushort"},
                                                 {"i4", "int32", "i intc"},
                                                 {"u4", "uint32", "I uintc"},
                                                 {"i8", "int64", "l q n p int int_ int0 intp long longlong"},
                                                 {"u8", "uint64", "L Q N P uint uint0 uintp ulong ulonglong"},
                                                 {"f2", "float16", "e half"},
                                                 {"f4", "float32", "f single"},
                                                 {"f8", "float64", "d float float_ double"},
                                                 {"f16", "float128", "g longdouble longfloat"},
                                                 {"c8", "complex64", "F csingle singlecomplex"},
                                                 {"c16", "complex128", "D complex complex_ cdouble cfloat"},
                                                 {"c32", "complex256", "G clongdouble clongfloat"}};

/// The code for any spelling. An unknown one stays as it is, here and below.
inline std::string plain_npy_type(std::string_view spelling) {
  for (const auto& [code, name, others] : npy_spellings) {
    if (join(" ", name, " ", others, " ").find(join(" ", spelling, " ")) != std::string::npos)
      return std::string(code);
  }
  return std::string(spelling);
}

inline std::string npy_type_name(std::string_view code) {
  const auto* const found = std::ranges::find(npy_spellings, code, &npy_spelling::code);
  return std::string(found != std::end(npy_spellings) ? found->name : code);
}

struct npy_header {
  std::string type;
  bool swapped = false;  // its byte order is not this machine's
  bool fortran_order = false;
  std::vector<index_t> shape;
};

/// Reads the dictionary, which is a Python literal.
class npy_parser {
 public:
  npy_parser(const file& source, std::string_view text) : source_(source), rest_(text) {}

  npy_header parse() {
    npy_header header;
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    list("{", "}", [&] {
      const std::string_view key = quoted();
      expect(std::erase(missing, key) == 1, "descr, fortran_order or shape, once each");
      expect(take(":"), "a colon");
      if (key == "descr") {
        type(header);
      } else if (key == "shape") {
        list("(", ")", [&] { header.shape.push_back(extent()); });
      } else {
        header.fortran_order = take("True");
        expect(header.fortran_order || take("False"), "True or False");
      }
    });
    if (!missing.empty()) source_.refuse("its header has no ", missing[0]);
    skip_space();
    expect(rest_.empty(), "the end");
    return header;
  }

 private:
  void expect(bool found, std::string_view what) const {
    if (!found)
      source_.refuse("its header is malformed: expected ", what, ", ", rest_.size(), " bytes before its end");
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  template <class Item>
  void list(std::string_view open, std::string_view close, const Item& item) {
    expect(take(open), open);
    while (!take(close)) {
      item();
      if (!take(",")) return expect(take(close), close);
    }
  }

  std::string_view quoted() {
    take("u");  // as Python 2 may have written it
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(quote);
    expect(quote != '\0' && length != std::string_view::npos, "a string");
    const std::string_view text = rest_.substr(0, length);
    expect(length <= 64 && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }),
           "a short name");
    rest_.remove_prefix(length + 1);
    return text;
  }

  void type(npy_header& header) {
    if (take("[")) source_.refuse("it holds records, not numbers");
    if (take("(")) source_.refuse("its elements are subarrays, not numbers");
    std::string_view code = quoted();
    if (code.find_first_of("<>|=") == 0) {
      header.swapped = (code[0] == '<' || code[0] == '>') && code[0] != native_order;
      code.remove_prefix(1);
    }
    if (code.starts_with('O')) source_.refuse("it holds Python objects, not numbers");
    header.type = plain_npy_type(code);
  }

  index_t extent() {
    skip_space();
    index_t value = 0;
    const auto [stop, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    expect(problem == std::errc{} && value >= 0, "an extent");
    rest_.remove_prefix(static_cast<std::size_t>(stop - rest_.data()));
    take("L");  // as Python 2 wrote it
    return value;
  }

  const file& source_;
  std::string_view rest_;
};

inline npy_header read_npy_header(input_file& source) {
  constexpr index_t longest = index_t{1} << 20;
  const auto next = [&](index_t bytes) {
    std::string text(static_cast<std::size_t>(bytes), '\0');
    source.read(text.data(), bytes);
    return text;
  };
  const std::string magic = next(lesser(source.bytes_left(), std::ssize(npy_magic)));
  if (magic.starts_with("PK")) source.refuse("it is a zip or .npz archive, not a .npy file");
  if (magic != npy_magic) source.refuse("it is not a .npy file");
  const std::string version = next(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    source.refuse("format version ", static_cast<std::uint8_t>(version[0]), ".",
                  static_cast<std::uint8_t>(version[1]), " is unknown");
  index_t length = 0;
  int shift = 0;
  for (const char byte : next(version[0] == 1 ? 2 : 4))
    length |= index_t{static_cast<std::uint8_t>(byte)} << std::exchange(shift, shift + 8);
  if (length > source.bytes_left())
    source.refuse("the file is truncated within its header of ", length, " bytes");
  if (length > longest) source.refuse("its header of ", length, " bytes is too long");
  return npy_parser(source, next(length)).parse();
}

/// A header of version 1.0, padded so that the elements are aligned.
template <number T, int Rank>
std::string make_npy_header(const dims<Rank>& shape) {
  constexpr std::size_t preamble = npy_magic.size() + 4;
  std::string text = join("{'descr': '", std::string(1, sizeof(T) == 1 ? '|' : native_order), npy_type<T>(),
                          "', 'fortran_order': False, 'shape': ", shape, ", }");
  text.resize(round_up<std::size_t>(preamble + text.size() + 1, 64) - preamble, ' ');
  text.back() = '\n';
  return join(npy_magic,
              std::string{1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)},
              text);
}

}  // namespace plait::detail
