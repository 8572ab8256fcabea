// Arrays in NumPy's .npy files.
#pragma once

#include <plait/array.hpp>
#include <plait/detail/io/npy_elements.hpp>

namespace plait {

/// What a .npy file holds.
struct npy_description {
  std::string
      type;  ///< NumPy's name, such as "float32"; for other things than numbers its code, such as "U8"
  std::vector<std::int64_t> shape;
};

/// Lets load_npy cast the numbers that it finds.
inline constexpr struct converting_t {
} converting;

namespace detail {

/// The header's shape, once it is known to describe an array of this rank that the file holds.
template <int Rank>
dims<Rank> checked_npy_shape(const input_file& source, const npy_header& header, index_t element_bytes) {
  if (std::ssize(header.shape) != Rank) source.refuse("it has rank ", header.shape.size(), ", not ", Rank);
  dims<Rank> shape{};
  std::ranges::copy(header.shape, shape.begin());
  index_t bytes = element_bytes;
  for (const index_t extent : shape) {
    if (__builtin_mul_overflow(bytes, greater_of<index_t>(extent, 1), &bytes))
      source.refuse("the size of shape ", shape, " overflows 64 bits");
  }
  if (product(shape) > 0 && bytes > source.bytes_left())
    source.refuse("the file is truncated: shape ", shape, " needs ", bytes, " bytes, and ",
                  source.bytes_left(), " follow the header");
  return shape;
}

template <class T, int Rank, class Space, bool Converts>
array<T, Rank, Space> load_npy_as(const std::filesystem::path& path) {
  input_file source("load_npy", path);
  const npy_header header = read_npy_header(source);
  const auto decoder = decoder_for<T, Converts>(source, header.type);
  const auto shape = checked_npy_shape<Rank>(source, header, decoder.element_bytes);
  auto stored = allocate_leaf<T, host>(shape, lifetime::array);
  decoder.read([&](void* to, index_t bytes) { source.read(to, bytes); }, header.swapped,
               std::span(stored.data, product(shape)));
  if (header.fortran_order) {
    stored.strides = strides_in_order(shape, axes_in_reverse<Rank>());
    stored = materialise<T, host>(stored, lifetime::array);
  }
  return array<T, Rank, Space>(contiguous_in<Space, host>(stored, lifetime::array));
}

}  // namespace detail

/// Reads only the header. Throws io_error if the file cannot be read, or is no .npy file.
template <detail::nothing... None>
npy_description npy_info(const std::filesystem::path& path, None... /*none*/) {
  detail::input_file source("npy_info", path);
  const detail::npy_header header = read_npy_header(source);
  return {detail::npy_type_name(header.type), header.shape};
}

/// The array in a .npy file of any version, byte order and layout. Throws io_error if the file cannot be read,
/// is not whole, or has another element type or rank; nothing large is allocated before those checks.
template <detail::number T, int Rank, detail::memory_space Space = default_space>
array<T, Rank, Space> load_npy(const std::filesystem::path& path) {
  return detail::load_npy_as<T, Rank, Space, false>(path);
}

/// The same for a file of any type that an array can have. Each number is converted as by `cast<T>`.
template <detail::number T, int Rank, detail::memory_space Space = default_space>
array<T, Rank, Space> load_npy(const std::filesystem::path& path, converting_t /*converting*/) {
  return detail::load_npy_as<T, Rank, Space, true>(path);
}

/// Writes the values of `e` to a .npy file, which appears whole or not at all. This waits for the stream.
/// Throws io_error, and then leaves an old file as it was.
template <detail::memory_space Fallback = default_space, expression E>
void save_npy(const std::filesystem::path& path, const E& e) {
  using T = typename E::value_type;
  using from = detail::space_of<E, Fallback>;
  const auto& source = detail::node_of(e);
  const std::string header = detail::make_npy_header<T>(source.shape);
  detail::replacing_file out("save_npy", path);
  const auto values = detail::contiguous_in<host, from>(source, detail::lifetime::temporary);
  out.write(header.data(), header.size());
  out.write(values.data, e.size() * sizeof(T));
  out.commit();
}

}  // namespace plait
