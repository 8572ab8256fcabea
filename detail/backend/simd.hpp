// A loop over lanes that is vector code on a CPU. Where a lane has more than one running value, g++ would vectorise the
// loop around it instead, and spend most of its time on shuffles. clang++ does better when it is left alone.
#pragma once

#include <plait/detail/core/packet.hpp>

#include <concepts>

namespace plait::detail {

/// Lane `k`. A packet of one lane stands for any number of equal ones.
template <class Packet>
PLAIT_INLINE auto& lane_or_only(Packet& lanes, int k) {
  return lanes[sizeof(lanes) == sizeof(lanes[0]) ? 0 : k];
}

/// Calls `body` with each lane of `cells` and that lane of the `others`, which it may change. For real numbers, each
/// argument may be a vector of lanes instead.
template <class Body, class T, int Width, class... Packets>
PLAIT_INLINE void for_each_lane(const Body& body, const packet<T, Width>& cells, Packets&... others) {
  PLAIT_UNROLL
  for (int lane = 0; lane < Width; ++lane) body(cells[lane], lane_or_only(others, lane)...);
}

#if !defined(__CUDA_ARCH__) && !defined(__clang__)
/// The compiler's vector, of a size that every 64-bit CPU has registers for. A packet is aligned only as its elements are.
template <class T>
struct simd {
  using vector [[gnu::vector_size(packet_bytes)]] = T;
  using in_packet [[gnu::vector_size(packet_bytes), gnu::aligned(alignof(T)), gnu::may_alias]] = T;
};

template <class T, int Width>
PLAIT_INLINE auto load_vector(const packet<T, Width>& lanes, int first) {
  if constexpr (Width == 1) {
    return lanes[0];
  } else {
    return typename simd<T>::vector(*reinterpret_cast<const typename simd<T>::in_packet*>(&lanes[first]));
  }
}

template <class T, int Width, class Vector>
PLAIT_INLINE void store_vector(packet<T, Width>& lanes, int first, const Vector& vector) {
  *reinterpret_cast<typename simd<T>::in_packet*>(&lanes[first]) = vector;
}

template <class T, int Width, class Vector>
PLAIT_INLINE void store_vector(const packet<T, Width>& /*only_read*/, int /*first*/,
                               const Vector& /*vector*/) {}

/// g++ keeps the packets in registers only if the body is inlined early, as PLAIT_INLINE makes it.
template <class Body, std::floating_point T, int Width, class... Packets>
  requires(Width * sizeof(T) % packet_bytes == 0)
PLAIT_INLINE void for_each_lane(const Body& body, const packet<T, Width>& cells, Packets&... others) {
  for (int first = 0; first < Width; first += packet_bytes / sizeof(T)) {
    [&](auto... vectors) __attribute__((always_inline)) {
      body(load_vector(cells, first), vectors...);
      (store_vector(others, first, vectors), ...);
    }(load_vector(others, first)...);
  }
}
#endif

}  // namespace plait::detail
