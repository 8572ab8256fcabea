// Copies of boxes of cells, without their types: into messages, out of them, and between a block and its strips.
#pragma once

#include <plait/detail/backend/host_loops.hpp>
#include <plait/detail/core/divider.hpp>
#include <plait/detail/expr/region.hpp>

namespace plait::detail {

/// A run of contiguous bytes for each index of `shape`. Strides are in bytes.
template <int Rank>
struct box_copy {
  std::byte* to;
  const std::byte* from;
  dims<Rank> shape{};
  dims<Rank> to_strides{};
  dims<Rank> from_strides{};
  index_t run;

  /// Between leaves of one shape and type.
  box_copy(const region& written, const region& read)
      : to(reinterpret_cast<std::byte*>(written.address)),       // NOLINT(performance-no-int-to-ptr)
        from(reinterpret_cast<const std::byte*>(read.address)),  // NOLINT(performance-no-int-to-ptr)
        run(read.element_bytes) {
    bool continues = true;
    for (int k = Rank - 1; k >= 0; --k) {
      shape[k] = read.shape[k];
      if (shape[k] == 1) continue;
      to_strides[k] = written.strides[k] * read.element_bytes;
      from_strides[k] = read.strides[k] * read.element_bytes;
      continues = continues && to_strides[k] == run && from_strides[k] == run;
      if (continues) run *= std::exchange(shape[k], 1);
    }
  }

  [[nodiscard]] index_t bytes() const { return product(shape) * run; }
};

/// A run at a time. A GPU has a kernel instead, in files that nvcc compiles.
template <class Space, int Rank>
void copy_boxes(Space /*space*/,
                std::vector<box_copy<Rank>> boxes) {  // NOLINT(performance-unnecessary-value-param)
  for (const box_copy<Rank>& box : boxes) {
    const auto copy_run = [&](const dims<Rank>& at) {
      memory<Space>::copy(box.to + inner_product(at, box.to_strides),
                          box.from + inner_product(at, box.from_strides), box.run);
    };
    dims<Rank> at{};
    for (index_t left = product(box.shape); left > 0; --left, advance(at, box.shape)) copy_run(at);
  }
}

}  // namespace plait::detail
