// Operands that a kernel may choose to keep in shared memory. Strides decide which, so that is a run-time matter.
#pragma once

#include <plait/detail/backend/launch.hpp>
#include <plait/detail/expr/map.hpp>
#include <plait/detail/expr/region.hpp>

#include <vector>

namespace plait::detail {

struct shared_leaf_op {
  static constexpr node_role role = node_role::elementwise;
  static constexpr const char* name = "shared";
  int offset = -1;         // in bytes, or negative if the leaf is read where it is
  bool is_repeat = false;  // an earlier leaf fills the same bytes

  template <class Target, int Rank, class Leaf>
  auto reader(const dims<Rank>& shape, const Leaf& child) const;
};

template <>
inline constexpr bool reads_own_index<shared_leaf_op> = true;

template <class T, class Direct>
struct shared_leaf_reader {
  static constexpr bool takes_context = true;
  static constexpr bool has_parts = true;

  Direct direct;
  shared_leaf_op kept;

  /// A context that has a `cell` knows the layout in shared memory. One that `holds_all` spares the test.
  template <int Width, class Index, class Context>
  PLAIT_INLINE packet<T, Width> read(const Index& at, [[maybe_unused]] const Context& context) const {
    if constexpr (requires { context.cell; }) {
      if (Context::holds_all || kept.offset >= 0) return context.template read<Width, T>(kept.offset);
    }
    return detail::read<Width>(direct, at);
  }

  template <class Visitor>
  PLAIT_INLINE void visit(const Visitor& visitor) const {
    visitor(*this);
  }

  [[nodiscard]] PLAIT_INLINE bool needs_loading() const { return kept.offset >= 0 && !kept.is_repeat; }

  __device__ __forceinline__ T* first_kept() const {
    return reinterpret_cast<T*>(shared_memory() + kept.offset);
  }
};

template <class Target, int Rank, class Leaf>
auto shared_leaf_op::reader(const dims<Rank>& /*shape*/, const Leaf& child) const {
  return shared_leaf_reader<value_of<Leaf>, decltype(make_reader<Target>(child))>{make_reader<Target>(child),
                                                                                  *this};
}

/// Hands out shared memory, once to each distinct leaf.
class shared_leaf_offsets {
 public:
  /// Each leaf gets `cells` elements. They start at `first` and end by `capacity`, in bytes.
  shared_leaf_offsets(index_t cells, index_t first, index_t capacity)
      : cells_(cells), end_(first), capacity_(capacity) {}

  shared_leaf_op claim(const region& wanted) {
    for (const auto& [taken, offset] : claimed_) {
      if (same_elements(wanted, taken)) return {offset, true};
    }
    const index_t bytes = round_up<index_t>(cells_ * wanted.element_bytes, packet_bytes);
    if (end_ + bytes > capacity_) return {};
    claimed_.emplace_back(wanted, static_cast<int>(std::exchange(end_, end_ + bytes)));
    return {claimed_.back().second, false};
  }

  [[nodiscard]] const auto& claimed() const { return claimed_; }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(end_); }

 private:
  std::vector<std::pair<region, int>> claimed_;
  index_t cells_;
  index_t end_;
  index_t capacity_;
};

template <class IsWanted>
struct leaf_sharer {
  shared_leaf_offsets& offsets;
  const IsWanted& is_wanted;

  template <class Node>
  auto operator()(const Node& source) const {
    if constexpr (is_leaf<Node> && moves_at_once<value_of<Node>>) {
      const region part(source);
      return make_node<value_of<Node>>(is_wanted(part) ? offsets.claim(part) : shared_leaf_op{}, source.shape,
                                       source);
    } else if constexpr (has_role<Node, node_role::elementwise>) {
      return rebuild(source, source.shape, *this);
    } else {
      return source;
    }
  }
};

/// `source`, with shared memory for each leaf that is read at the root's own index and that `is_wanted`.
template <class Node, class IsWanted>
auto with_shared_leaves(const Node& source, shared_leaf_offsets& offsets, const IsWanted& is_wanted) {
  return leaf_sharer<IsWanted>{offsets, is_wanted}(source);
}

/// Starts to bring `Width` elements to shared memory, past the registers where the hardware can.
template <int Width, class T, class Direct, class Index>
__device__ __forceinline__ void start_loading(T* to, const Direct& from, const Index& at) {
  if constexpr (Width * sizeof(T) >= 4) {
    if (Width == 1 || from.template moves_whole<Width>(from.address(at)))
      return start_copy<Width * sizeof(T)>(to, from.address(at));
  }
  if constexpr (Width > 1 && sizeof(T) >= 4) {
    PLAIT_UNROLL
    for (int lane = 0; lane < Width; ++lane)
      start_copy<sizeof(T)>(to + lane, from.address(along_row(at, lane)));
  } else if constexpr (Width > 1 || sizeof(T) < 4) {
    store_aligned(to, read<Width>(from, at));
  }
}

}  // namespace plait::detail
