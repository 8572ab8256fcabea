// A reader that counts from another cell. A kernel that reads or writes a few neighbours, each under its own test, then
// works out one address and not one for each.
#pragma once

#include <plait/detail/expr/map.hpp>

namespace plait::detail {

template <class Reader, int Rank>
struct rebased_reader {
  static constexpr bool takes_context = true;
  const Reader& source;
  dims<Rank> origin;

  template <int Width, class... Context>
  PLAIT_INLINE auto read(const dims<Rank>& at, const Context&... context) const {
    return read_with<Width>(source, origin + at, context...);
  }

  template <int Width, class T>
  PLAIT_INLINE void write(const dims<Rank>& at, const packet<T, Width>& values) const {
    detail::write(source, origin + at, values);
  }
};

template <class Reader, int Rank>
PLAIT_INLINE rebased_reader<Reader, Rank> rebased(const Reader& reader, const dims<Rank>& origin) {
  return {reader, origin};
}

template <class T, int Rank, class Target>
PLAIT_INLINE leaf_reader<T, Rank, Target> rebased(const leaf_reader<T, Rank, Target>& reader,
                                                  const dims<Rank>& origin) {
  return {reader.address(origin), reader.strides};
}

/// A function with much state would be copied to local memory.
template <class F, int... K, class... Readers, int Rank>
  requires(sizeof(F) <= packet_bytes)
PLAIT_INLINE auto rebased(const map_reader<F, std::integer_sequence<int, K...>, Readers...>& reader,
                          [[maybe_unused]] const dims<Rank>& origin) {
  return map_reader<F, std::integer_sequence<int, K...>,
                    decltype(rebased(nth<K>(reader.operands), origin))...>{
      reader.f, {{rebased(nth<K>(reader.operands), origin)}...}};
}

}  // namespace plait::detail
