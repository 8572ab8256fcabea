// The passes through memory that a matrix product is cut into.
#pragma once

#include <plait/detail/kron/list.hpp>

namespace plait::detail {

/// Neighbouring factors that are multiplied out and applied as one matrix. With none, it is an identity.
template <class T, class Space>
struct stage {
  dims<2> shape;
  std::vector<factor<T, Space>> factors;

  static stage identity(index_t size) { return {{size, size}, {}}; }
  static stage of(const leaf<T, 2, Space>& matrix) { return {matrix.shape, {{matrix}}}; }
  [[nodiscard]] bool is_identity() const { return factors.empty(); }
};

/// Where the vectors that a pass works on lie: element r of vector c is at
/// (c / inner * length + r) * inner + c % inner.
struct vector_layout {
  index_t length;
  index_t inner;

  bool operator==(const vector_layout&) const = default;
};

enum class pass_kind : std::uint8_t {
  tiled,      // several small stages, in shared memory
  registers,  // four or five of 8 x 8, in registers
  dense,      // one stage, by a BLAS
  move,       // no stage: only the layout changes
};

/// One trip through memory: the product of `stages` is applied to each of some vectors.
template <class T, class Space>
struct pass {
  static constexpr bool fits_registers = gpu_space<Space> && std::same_as<T, float>;

  pass_kind kind;
  std::vector<stage<T, Space>> stages;
  index_t vectors;
  vector_layout in;
  vector_layout out;
  T scale = 1;
  bool accumulates = false;
  leaf<std::uint8_t, 1, Space> workspace{};  // of the BLAS, if it gets one

  /// A block of plait's own kernels has read all of its vectors before it writes any.
  [[nodiscard]] bool runs_in_place() const {
    return kind <= pass_kind::registers && in == out && !accumulates;
  }
};

}  // namespace plait::detail
